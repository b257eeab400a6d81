/** @type {(cookie: chrome.cookies.Cookie) => string} */
const keyOf = ({ domain, path, name }) => JSON.stringify([domain, path, name]);

/** @type {(url: string) => string} The domain that the template will have. */
export const siteOf = (url) => new URL(url).hostname.replace(/^www\./, "");

/** @param {string} url */
async function cookiesOfSite(url) {
  const site = `.${siteOf(url)}`;
  const all = await chrome.cookies.getAll({});
  return all.filter(({ domain, hostOnly }) => (hostOnly ? `.${domain}` : domain).endsWith(site) || (!hostOnly && site.endsWith(domain)));
}

/** @type {(url: string) => Promise<string[]>} */
export const cookieKeys = async (url) => (await cookiesOfSite(url)).map(keyOf);

/**
 * The present values of the cookies that were there at the start. One that a step brought,
 * such as that of a consent banner, would take the step's element away from a replay.
 *
 * @param {import("./steps.js").Recording} recording
 */
export const cookiesOf = async ({ startUrl, cookieKeys }) => (await cookiesOfSite(startUrl)).filter((cookie) => cookieKeys.includes(keyOf(cookie)));
