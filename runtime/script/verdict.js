/**
 * What was asked for, and what the server said.
 *
 * @typedef {object} Visit
 * @property {string} host The requested host.
 * @property {string} path The requested path.
 * @property {string} domain The template's domain.
 * @property {number} status
 * @property {number[] | null} allowStatus
 * @property {boolean} challenged A response header announced a bot check.
 */

/**
 * Decides whether the current document is the page that was asked for, so that an error
 * page, a sign-in form or a bot check never becomes data.
 *
 * @param {Visit} visit
 * @returns {string} Empty for a good page, else `<error code>:<message>`.
 */
function judgePage(visit) {
  const { status } = visit;
  const host = location.hostname;
  const path = location.pathname;
  // The query is left out of messages because it may hold a token.
  const place = () => location.origin + path;

  function isChallenge() {
    if (visit.challenged) return true;
    const marked =
      document.querySelector(
        "#challenge-form, #cf-challenge-running, #px-captcha, #sec-if-cpt-container, form[action*=validateCaptcha], " +
          "iframe[src*='captcha-delivery.com'], script[src*='captcha-delivery.com'], iframe[src*=_Incapsula_Resource]",
      ) !== null ||
      [
        "just a moment",
        "attention required! | cloudflare",
        "checking your browser",
        "verify you are human",
        "are you a robot",
        "robot check",
        "pardon our interruption",
      ].some((opening) => title.startsWith(opening));
    // An article may carry such a title or widget, but it has more to say than a bot check.
    return marked && (status >= 400 || proseLength() < 1000);
  }

  function proseLength() {
    let length = 0;
    for (const element of document.querySelectorAll("p, li, td")) length += (element.textContent ?? "").length;
    return length;
  }

  function isSignIn() {
    const address = /(^|[/._-])(log[-_]?[io]n|sign[-_]?[io]n|sso|auth|oauth2?|authorize|sessions?)([/._-]|$)/i;
    if (address.test(visit.path) && host === visit.host) return false;
    const byAddress = address.test(path) || (host !== visit.host && address.test(host));
    if (document.querySelector("input[type=password]") === null) {
      return byAddress && document.querySelector("input[autocomplete~=username], input[name=identifier]") !== null;
    }
    // Many ordinary pages have a sign-in box in their header.
    const heading = `${title} ${document.querySelector("h1")?.textContent ?? ""}`;
    return byAddress || /\b(log|sign)[ -]?[io]n\b/i.test(heading) || (proseLength() < 200 && document.links.length < 10);
  }

  /** @param {string} domain */
  const within = (domain) => `.${host.replace(/^\[|\]$|\.$/g, "")}`.endsWith(`.${domain}`);

  // An <img name="title"> takes the place of document.title.
  const title = String(document.title).toLowerCase();
  if (isChallenge()) {
    return `blocked:${place()} answered with a bot check (HTTP ${status}) instead of the page. Pass the cookies of a browser session that the site accepts, or use its API.`;
  }
  const moved = host !== visit.host || (path !== visit.path && path !== `${visit.path}/`);
  if (moved && isSignIn()) {
    return `login_required:The request was redirected to a sign-in form at ${place()}. Pass the cookies of a signed-in session.`;
  }
  if (host !== visit.host && !within(visit.domain) && !within(visit.host.replace(/^www\./, ""))) {
    return `off_domain:The request was redirected to ${place()}, outside the template's domain ${visit.domain}. If that is the page you want, run its URL directly.`;
  }
  if (status < 400 || visit.allowStatus?.includes(status)) return "";
  if (status === 401) {
    return `login_required:${place()} answered HTTP 401. Pass the cookies of a signed-in session.`;
  }
  return `http_error:${place()} answered HTTP ${status}. Check the URL, or list ${status} in allowStatus if that page is the data.`;
}
