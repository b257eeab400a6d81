/**
 * @typedef {object} Site
 * @property {string} host The page's.
 * @property {string} [domain] The template's.
 */

/**
 * Says what a request's address shows of it.
 *
 * @param {string} method
 * @param {string} address
 * @param {Site} site
 */
function classifyRequest(method, address, site) {
  const [, host = "", path = ""] = /^https?:\/\/(?:[^/@]*@)?(\[[^\]]*\]|[^/:?#]*)[^/?#]*([^?#]*)/.exec(address) ?? [];
  const page = site.host.replace(/^www\./, "");
  // The last two labels, or three under a name such as co.uk, so that api. counts beside www.
  const registered = /^[\d.]+$/.test(page) ? page : (/[^.]+\.((com?|org?|net?|ac|gov?|edu)\.[a-z]{2}|[^.]+)$/.exec(page)?.[0] ?? page);
  const words = `${host.split(".").slice(0, -2).join(" ")} ${path}`.toLowerCase().split(/[^a-z]+/);
  const names = (/** @type {RegExp} */ pattern) => words.some((word) => pattern.test(word));
  const polls = names(/^((long)?poll(ing)?|cometd?|sse|eventsource|socket|sockjs|signalr|ping|heartbeat|keepalive)$/);
  return {
    /** The same for the same call on another page. */
    key: `${method} ${host}${path.replace(/[^/]*\d\d[^/]*|\b\d\b|[^/]{40,}/g, "*").slice(0, 200)}`,
    own: host !== "" && [registered, site.domain].some((domain) => domain && `.${host}`.endsWith(`.${domain}`)),
    /** It is named as a long poll, or as that or a tracker. */
    polls,
    incidental:
      polls || names(/^(track(ing|er)?|analytics|telemetry|collect|beacon|pixel|metrics|rum|sentry|matomo|piwik|gtm|gtag|csp|logs?|impressions?|pageviews?)$/),
    /** Its name fits a long poll as well as data. */
    live: names(/^(events?|stream|updates?|notifications?|live|wait|watch|subscribe|listen|changes|sync|bus)$/),
    /** It asks who the visitor is, which a site refuses to one who is not signed in. */
    personal: names(/^(me|user|whoami|session|auth|account|profile|token|login|cart|notifications?|favou?rites|wishlist)$/),
  };
}
