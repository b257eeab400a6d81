/**
 * What was asked for, and what the server said.
 *
 * @typedef {object} Visit
 * @property {string} host The requested host.
 * @property {string} path The requested path and query.
 * @property {string} domain The template's domain. Empty for a visit that may end on any site.
 * @property {number} status
 * @property {number[] | null} allowStatus
 * @property {boolean} challenged A response header announced a bot check.
 * @property {boolean} [rewritten] The document loaded at the requested address and changed it by script.
 * @property {"" | "fruitless" | "any" | "typed"} [doubt] Which answers are not believed if the page is a sign-in form.
 * @property {boolean} [hasSession] The run has the site's shared session, so a page for those who have none is not the one asked for.
 */

/**
 * Decides whether the current document is the page that was asked for, so that an error
 * page, a sign-in form or a bot check never becomes data.
 *
 * @param {Visit} visit
 * @param {string} [answer] The wrapper's, for a second look: a sign-in form or an error page may also be served
 *   at the requested address with status 200, where only the answer tells whether the caller was after something else.
 * @param {(stage: "served" | "rendered") => string} [howSignedOut]
 * @returns {string} Empty for a good page, else `<error code>:<what happened>`. The code http_error is followed by a space and
 *   the status that the page means. The caller adds what to do.
 */
function judgePage(visit, answer, howSignedOut) {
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
      /^(just a moment|attention required! \| cloudflare|checking your browser|verify you are human|are you a robot|robot check|pardon our interruption)\b/.test(
        title,
      );
    // An article may carry such a title or widget, but it has more to say than a bot check.
    return marked && (status >= 400 || textLength() < 1000);
  }

  /** @param {string} [frame] Selects further elements whose text does not count. */
  function textLength(frame) {
    const lengthOf = (/** @type {Node | null} */ node) => (node?.textContent ?? "").replace(/\s+/g, " ").length;
    let length = lengthOf(document.body);
    const left = `script, style, noscript${frame ? `, ${frame}` : ""}`;
    for (const part of document.body?.querySelectorAll(left) ?? []) if (!part.parentElement?.closest(left)) length -= lengthOf(part);
    return length;
  }

  /**
   * Splits a path and query into words, without extensions. A slug stays one word.
   *
   * @param {string} address
   */
  const wordsOf = (address) =>
    address
      .toLowerCase()
      .split(/[/?&=;:]|%2f|%3a|\.(?:php|aspx?|html?|jsp|do|action)\b/)
      .filter(Boolean);

  const signIn = /^((user|customer|account|member|secure|wp)s?[-_.]?)?(log|sign)[-_]?[io]n([-_]?(form|page))?$/;
  const [askedPath, askedQuery = ""] = visit.path.split("?");
  const hasPassword = () => document.querySelector("input[type=password]") !== null;
  // Only the markup is asked, so that an engine without styles judges alike.
  const firstShown = (/** @type {string} */ css) =>
    [...document.querySelectorAll(css)].find(
      (each) => !each.closest("[hidden], dialog:not([open]), [style*='display:none'], [style*='display: none'], .hidden, .d-none"),
    );
  const isBare = () => textLength() < 200 && document.links.length < 10;

  function wantsForm() {
    return (
      visit.allowStatus?.includes(401) || (host === visit.host && [wordsOf(askedPath).pop() ?? "", ...wordsOf(askedQuery)].some((word) => signIn.test(word)))
    );
  }

  function isHeadedSignIn() {
    const headings = [...title.split(/ [-|·–—:] /), document.querySelector("h1")?.textContent ?? ""];
    return headings.some((heading) => /^\s*(\w+ )?(log|sign)[ -]?[io]n( to [^?]{1,30}| required)?\s*$/i.test(heading) && !/^\s*(cannot|cant)/i.test(heading));
  }

  function isSignIn() {
    const words = [...wordsOf(path + location.search), ...(host === visit.host ? [] : host.split(".").slice(0, -2))];
    const byAddress = words.some((word) => signIn.test(word) || /^(sso|auth|oauth2?|authorize|authenticate|sessions?)$/.test(word));
    const byHeading = isHeadedSignIn();
    if (!hasPassword()) {
      const asksForName = `input[autocomplete~=username], input[name=identifier]${byHeading ? ", input[type=email], input[name=username]" : ""}`;
      return byAddress && document.querySelector(asksForName) !== null;
    }
    // Many ordinary pages have a sign-in box in their header, and some rewrite their own address.
    return byAddress || byHeading || (!visit.rewritten && path !== askedPath && isBare());
  }

  /** @param {boolean} fruitless */
  function isSignInInPlace(fruitless) {
    if (visit.doubt !== "any" && !(visit.doubt && fruitless)) return false;
    // A page with much to say may have the form and its heading in a closed dialog.
    return hasPassword() && !wantsForm() && (isHeadedSignIn() ? textLength() < 3000 : fruitless && isBare());
  }

  /**
   * The status that a heading means if it only announces an error, or 0.
   *
   * @param {string} heading
   * @param {boolean} lacking Lets a status count whatever the words after it, so in any language.
   * @param {boolean} isRecord The script took the heading for a record's.
   */
  function announcedBy(heading, lacking, isRecord) {
    const words = heading
      .toLowerCase()
      .replace(/[\s!.,:|·–—-]+/g, " ")
      .trim();
    const [, number, rest = ""] = /^(?:(?:oops|sorry|error|http) )*([45]\d\d)?\s*(?:error\b\s*)?(.*)$/.exec(words) ?? [];
    /** @type {[number, RegExp][]} */
    const phrases = [
      [
        404,
        /^((page|product|item|article) not found|seite nicht gefunden|page (introuvable|non trouvée)|p[aá]gina (no encontrada|não encontrada|non trovata))$/,
      ],
      [404, /^(pagina niet gevonden|страница не найдена|页面不存在|页面未找到|ページが見つかりません)$/],
      [429, /^(too many requests|rate limit (exceeded|reached)|(please )?slow down|zu viele anfragen|trop de requêtes|demasiadas solicitudes)$/],
      [500, /^(something went wrong|(internal )?server error)$/],
      [502, /^bad gateway$/],
      [503, /^(service (temporarily )?unavailable|(down for|under) maintenance)$/],
    ];
    const byPhrase = phrases.find(([, phrase]) => phrase.test(rest))?.[0];
    const byNumber = () => /^\s*(?:(?:err[^\s]*|fehler|fout|ошибка)\s*)?(40[34]|410|429|50[023])\s*($|[-–—:|.!]\s)/i.exec(heading)?.[1];
    const isStated = number && (rest === "not found" || (rest === "" && /error/.test(words)));
    const isGone = () =>
      words.length < 60 && /\bnot found\b|(can.?t|cannot|could ?n.?t|could not) (be found|find)|no longer exists|does(n.t| not) exist|\(404\)/.test(words);
    // "Not found" alone over an empty list is how some searches say that they have no hits.
    const meant = byPhrase || isStated ? Number(number ?? byPhrase) : lacking ? Number(byNumber() ?? (isGone() && isRecord ? 404 : 0)) : 0;
    // An article about the error, or a search for it, has its words in the address.
    return meant && (rest || number || "").split(" ").every((word) => visit.path.toLowerCase().includes(word)) ? 0 : meant;
  }

  /**
   * The status that a short page means by its title or its heading, or 0.
   *
   * @param {string} answer
   * @param {boolean} fruitless
   */
  function statusInWords(answer, fruitless) {
    const lacking = fruitless || (answer.length < 2000 && /:(null|"")/.test(answer));
    const heading = firstShown("h1")?.textContent?.trim() ?? "";
    // An app may keep such a heading hidden for the day it fails, so it counts only if the script found little else.
    const isAnswer = answer.length < heading.length + location.href.length + 60 && answer.includes(heading.split(/\s*\n/)[0]);
    const parts = title.split(/ [-|·–—:] /);
    const candidates = [parts.length > 1 ? title : "", ...parts, lacking || isAnswer ? heading : ""];
    const meant = candidates
      .map((candidate) =>
        candidate ? announcedBy(candidate, lacking || (isAnswer && candidate === heading), candidate === heading && answer.includes(heading)) : 0,
      )
      .find(Boolean);
    return meant && textLength("nav, header, footer, aside") < (lacking ? 3000 : 1000) ? meant : 0;
  }

  /** @param {string} domain */
  const within = (domain) => `.${host.replace(/^\[|\]$|\.$/g, "")}`.endsWith(`.${domain}`);

  // An <img name="title"> takes the place of document.title.
  const title = String(document.title).toLowerCase();
  /** @param {"served" | "rendered"} stage */
  const lackOfSession = (stage) => (visit.hasSession && howSignedOut?.(stage) ? `login_required:${place()} shows that nobody is signed in.` : "");
  if (answer !== undefined) {
    const fruitless = /^(empty|script_error):/.test(answer);
    if (
      visit.doubt === "typed" &&
      answer.startsWith("empty:") &&
      firstShown("input[type=password]") &&
      !visit.allowStatus?.includes(401) &&
      (isHeadedSignIn() || isBare())
    ) {
      return `login_required:${place()} still asks for the password that the steps typed, so the saved login may be wrong.`;
    }
    if (isSignInInPlace(fruitless)) return `login_required:${place()} answered with a sign-in form instead of the page.`;
    const lack = lackOfSession("rendered");
    if (lack) return lack;
    const meant = visit.doubt && status < 400 ? statusInWords(answer, fruitless) : 0;
    return meant && !visit.allowStatus?.includes(meant) ? `http_error ${meant}:${place()} answered HTTP ${status} with an error page that means ${meant}.` : "";
  }
  if (isChallenge()) {
    return `blocked:${place()} answered with a bot check (HTTP ${status}) instead of the page.`;
  }
  const moved = host !== visit.host || path.replace(/\/$/, "") + location.search !== visit.path.replace(/\/?(\?|$)/, "$1");
  if (moved && !wantsForm() && isSignIn()) {
    return `login_required:The request was redirected to a sign-in form at ${place()}.`;
  }
  if (visit.domain && host !== visit.host && !within(visit.domain) && !within(visit.host.replace(/^www\./, ""))) {
    return `off_domain:The request was redirected to ${place()}, outside the template's domain ${visit.domain}.`;
  }
  // A site may hide a private page behind a 404.
  const lack = status < 429 && status !== 401 ? lackOfSession("served") : "";
  if (lack || status < 400 || visit.allowStatus?.includes(status)) return lack;
  return `${status === 401 ? "login_required" : `http_error ${status}`}:${place()} answered HTTP ${status}.`;
}
