import net from "node:net";
import { isWithin } from "./options.mjs";
import { isTrustworthy } from "./route.mjs";

/**
 * Names and values have a character for each byte, as Node gives headers. A domain that starts with a dot covers its subdomains.
 *
 * @typedef {{name: string, value: string, domain: string, path: string, secure: boolean, expires: number}} JarCookie
 */

/** The cookies of one run, oldest first, by Chromium's rules. */
export class Jar {
  /** @param {readonly {name: string, value: string, domain?: string, path?: string, secure?: boolean}[]} given */
  constructor(given) {
    const bytes = (/** @type {string} */ text) => Buffer.from(text).toString("latin1");
    /** @type {JarCookie[]} */
    this.cookies = [];
    for (const { name, value, domain = "", path = "/", secure = false } of given) {
      this.#store({ name: bytes(name), value: bytes(value), domain, path, secure, expires: Infinity });
    }
  }

  /**
   * What is sent to a URL, in the order of the Cookie header.
   *
   * @param {URL} url
   */
  for(url) {
    const fits = (/** @type {JarCookie} */ { domain, path, secure, expires }) =>
      (domain[0] === "." ? isWithin(url, domain.slice(1)) : url.hostname === domain) &&
      coversPath(path, url.pathname) &&
      (!secure || isTrustworthy(url)) &&
      expires > Date.now();
    return this.cookies.filter(fits).sort((a, b) => b.path.length - a.path.length);
  }

  /** @param {URL} url */
  header(url) {
    return Buffer.from(
      this.for(url)
        .map(({ name, value }) => (name ? `${name}=${value}` : value))
        .join("; "),
      "latin1",
    );
  }

  /**
   * @param {URL} url
   * @param {import("node:http").IncomingHttpHeaders} reply
   */
  receive(url, reply) {
    const isKin = (/** @type {string} */ a, /** @type {string} */ b) =>
      [
        [a, b],
        [b, a],
      ].some(([inner, outer]) => `.${inner}`.endsWith(outer.replace(/^\.?/, ".")));
    for (const header of reply["set-cookie"] ?? []) {
      const cookie = parseSetCookie(url, header, reply.date ?? "");
      if (!cookie) continue;
      // Plain http may not replace or hide a Secure cookie.
      const shadows = (/** @type {JarCookie} */ old) =>
        old.secure && old.name === cookie.name && isKin(old.domain, cookie.domain) && coversPath(old.path, cookie.path);
      if (isTrustworthy(url) || !this.cookies.some(shadows)) this.#store(cookie);
      // Once a site has more than 180, Chromium leaves it 150, and drops the Secure ones last.
      const ofSite = this.cookies.filter(({ domain }) => isKin(domain, url.hostname));
      const evicted = ofSite.length > 180 ? ofSite.sort((a, b) => Number(a.secure) - Number(b.secure)).slice(0, -150) : [];
      this.cookies = this.cookies.filter((held) => !evicted.includes(held));
    }
    if (isTrustworthy(url) && /"(cookies|\*)"/.test(String(reply["clear-site-data"]))) {
      this.cookies = this.cookies.filter(({ domain }) => !isKin(domain, url.hostname));
    }
  }

  /**
   * Puts a cookie in the place of its namesake. Only one whose value stays the same keeps its age.
   *
   * @param {JarCookie} cookie
   */
  #store(cookie) {
    const old = this.cookies.find(({ name, domain, path }) => name === cookie.name && domain === cookie.domain && path === cookie.path);
    if (old?.value === cookie.value) Object.assign(old, cookie);
    else this.cookies = [...this.cookies.filter((held) => held !== old), cookie];
    this.cookies = this.cookies.filter(({ expires }) => expires > Date.now());
  }
}

/**
 * @param {string} scope
 * @param {string} path
 */
const coversPath = (scope, path) => path === scope || path.startsWith(scope.replace(/\/?$/, "/"));

/**
 * @param {URL} url
 * @param {string} header
 * @param {string} date The reply's Date header.
 * @returns {JarCookie | undefined} Undefined if Chromium would refuse it.
 */
function parseSetCookie(url, header, date) {
  // trim() would also take the last byte of a letter such as à.
  const [first, ...rest] = header.split(";").map((pair) => pair.split(/=(.*)/s, 2).map((part) => part.replace(/^[ \t]+|[ \t]+$/g, "")));
  const [name, value] = first.length > 1 ? first : ["", first[0]];
  const attributes = new Map(rest.filter(([, text = ""]) => text.length <= 1024).map(([key, text = ""]) => [key.toLowerCase(), text]));
  const secure = attributes.has("secure");
  const scope = attributes.get("domain")?.toLowerCase().replace(/^\./, "");
  // Node has no list of public suffixes, so only a single label is taken for one.
  const isWide = Boolean(scope?.includes(".") && !net.isIP(scope) && isWithin(url, scope));
  const refused =
    /[^ -~\x80-\xff]/.test(name + value) ||
    name.length + value.length > 4096 ||
    (!name && /^$|=|^__(host|secure|http)-/i.test(value)) ||
    (scope && !isWide && scope !== url.hostname) ||
    (secure
      ? !isTrustworthy(url)
      : /^__(host|secure|http)-/i.test(name) || attributes.has("partitioned") || /^none$/i.test(attributes.get("samesite") ?? "")) ||
    (/^__host-/i.test(name) && (isWide || attributes.get("path") !== "/")) ||
    (/^__(host-)?http-/i.test(name) && !attributes.has("httponly"));
  if (refused) return;
  const [path = "", maxAge = ""] = [attributes.get("path"), attributes.get("max-age")];
  // The date is by the server's clock, which may be wrong.
  const lifetime = /^[+-]?\d+$/.test(maxAge) ? Number(maxAge) * 1000 : parseCookieDate(attributes.get("expires") ?? "") - (parseCookieDate(date) || Date.now());
  return {
    name,
    value,
    secure,
    domain: isWide ? `.${scope}` : url.hostname,
    path: path.startsWith("/") ? path : url.pathname.replace(/\/[^/]*$/, "") || "/",
    expires: Number.isNaN(lifetime) ? Infinity : Date.now() + lifetime,
  };
}

/**
 * Finds the parts of a date in any order, and takes every zone for GMT (RFC 6265, section 5.1.1).
 *
 * @param {string} text
 * @returns {number} NaN if it is no date.
 */
function parseCookieDate(text) {
  const MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
  const tokens = text.toLowerCase().split(/[\t -/;-@[-`{-~]+/);
  const month = tokens.map((token) => MONTHS.indexOf(token.slice(0, 3))).find((index) => index >= 0) ?? NaN;
  const [hour, minute, second] = tokens
    .find((token) => /^\d+:\d+:\d+/.test(token))
    ?.split(":")
    .map((part) => parseInt(part)) ?? [NaN];
  const numbers = tokens.filter((token) => /^\d[^:]{0,4}$/.test(token));
  const dayAt = numbers.findIndex((token) => token.length <= 2);
  const [day, year] = [parseInt(numbers[dayAt]), parseInt(numbers[dayAt === 0 ? 1 : 0])];
  const date = new Date(Date.UTC(year < 70 ? year + 2000 : year, month, day, hour, minute, second));
  return date.getUTCDate() === day && date.getUTCHours() === hour && date.getUTCMinutes() === minute ? date.getTime() : NaN;
}
