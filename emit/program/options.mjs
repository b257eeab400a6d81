import net from "node:net";
import querystring from "node:querystring";
import util from "node:util";
import { Failure, reason, show } from "./failure.mjs";
import { shared, template } from "./generated.mjs";

/**
 * @typedef {object} Options
 * @property {URL} url Without its login.
 * @property {string} domainMatched The template's domain if it covers the URL, else "".
 * @property {number} timeoutMs
 * @property {number[]} allowStatus
 * @property {string} [browser]
 * @property {Parameters<import("playwright").BrowserContext["addCookies"]>[0]} cookies
 * @property {import("playwright").HTTPCredentials} [login]
 * @property {import("playwright").BrowserContextOptions["proxy"]} [proxy]
 */

export function help() {
  return `Usage: node ${template.templateId}.mjs ${template.fixedTargetUrl ? "[url]" : "<url>"} [options]

Runs the template on a page of ${template.domainPattern} and prints its data as JSON.

  --download             also save the result's images in ./${template.templateId}-images/
  --meta                 print the whole envelope, not only the data
  --timeout DURATION     limit for the run, and for each image (default ${template.timeoutMs / 1000}s)
  --cookie COOKIES       as in a Cookie header: 'a=1; b=2' [$APIMEMCP_COOKIE]
  --proxy URL            an HTTP or SOCKS5 proxy [$APIMEMCP_PROXY]
  --allow-status STATUS  treat a page with this error status as data (repeatable)
  --browser PATH         Chrome, Chromium or Edge, if not the one installed [$${shared.browserVariable}]
  --help                 show this text

Exit status: 0 done, 1 failed, 2 input missing or wrong, 3 login needed.
The Go runner has more options: apimemcp build ${template.templateId}`;
}

/** @param {string[]} args */
export function parseArguments(args) {
  try {
    return util.parseArgs({
      args,
      allowPositionals: true,
      options: {
        download: { type: "boolean" },
        meta: { type: "boolean" },
        timeout: { type: "string" },
        proxy: { type: "string" },
        cookie: { type: "string" },
        "allow-status": { type: "string", multiple: true },
        browser: { type: "string" },
        help: { type: "boolean", short: "h" },
      },
    });
  } catch (error) {
    throw new Failure("invalid_input", `${reason(error).split(". ")[0]}. See --help.`);
  }
}

/**
 * @param {ReturnType<typeof parseArguments>} parsed
 * @returns {Options}
 */
export function readOptions({ values, positionals }) {
  if (positionals.length > 1) throw new Failure("invalid_input", "Give one URL, in quotes if it has spaces. See --help.");
  const url = parseTarget(positionals[0] || template.fixedTargetUrl);
  const login = url.username ? { ...loginOf(url), origin: url.origin } : undefined;
  url.username = url.password = "";

  const host = url.hostname.replace(/^\[|\]$|\.$/g, "");
  const domain = template.domainPattern;
  const domainMatched = host === domain || (!net.isIP(host) && host.endsWith(`.${domain}`)) ? domain : "";
  const proxy = (values.proxy ?? process.env.APIMEMCP_PROXY)?.trim();
  return {
    url,
    login,
    domainMatched,
    timeoutMs: values.timeout ? parseTimeout(values.timeout) : template.timeoutMs,
    allowStatus: [...(template.allowStatus ?? []), ...parseStatuses(values["allow-status"] ?? [])],
    browser: values.browser ?? process.env[shared.browserVariable],
    cookies: parseCookies(values.cookie ?? process.env.APIMEMCP_COOKIE ?? "", url, domainMatched || host),
    proxy: proxy ? parseProxy(proxy) : undefined,
  };
}

/** @param {string | undefined} text */
function parseTarget(text) {
  if (!text) {
    throw new Failure("invalid_input", `Template "${template.templateId}" has no fixedTargetUrl, so it needs the URL of a page on ${template.domainPattern}.`);
  }
  if (!URL.canParse(text) || !/^https?:$/.test(new URL(text).protocol)) {
    throw new Failure("invalid_input", `${JSON.stringify(show(text).slice(0, 200))} is not an absolute http:// or https:// URL.`);
  }
  return new URL(text);
}

/** @param {URL} url */
function loginOf(url) {
  return { username: querystring.unescape(url.username), password: querystring.unescape(url.password) };
}

/** @param {string} text A duration as Go writes it, such as 1m30s, or a number of milliseconds. */
function parseTimeout(text) {
  /** @type {Record<string, number>} */
  const units = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
  let total = 0;
  const rest = text.replace(/^\d+$/, "$&ms").replace(/(\d*\.?\d+)(ms|s|m|h)/g, (_, amount, unit) => {
    total += amount * units[unit];
    return "";
  });
  if (rest || total < 1 || total > shared.maxTimeoutMs) {
    throw new Failure("invalid_input", `--timeout must be a duration such as 45s, or a number of milliseconds, between 1 ms and ${shared.maxTimeoutMs / 60_000} minutes.`);
  }
  return Math.ceil(total);
}

/** @param {string[]} texts */
function parseStatuses(texts) {
  if (texts.every((text) => /^\d{3}$/.test(text))) return texts.map(Number);
  throw new Failure("invalid_input", "--allow-status must be an HTTP status such as 404.");
}

/** @param {string} text A URL, or the host:port of an HTTP proxy. */
function parseProxy(text) {
  const address = text.includes("://") ? text : `http://${text}`;
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (!url?.hostname || !/^(https?|socks5):$/.test(url.protocol)) {
    throw new Failure("invalid_input", "The proxy must be an http://, https:// or socks5:// URL, such as http://user:password@host:3128.");
  }
  return { server: `${url.protocol}//${url.host}`, ...(url.username && loginOf(url)) };
}

/**
 * Reads a Cookie header into cookies for every path of domain and its subdomains.
 *
 * @param {string} text A secret, so no message quotes it.
 * @param {URL} site
 * @param {string} domain
 */
function parseCookies(text, site, domain) {
  const hasSubdomains = !net.isIP(domain) && (domain.includes(".") || domain !== site.hostname);
  const pairs = text.trim().replace(/^cookie:/i, "").split(";");
  return pairs.flatMap((pair, index) => {
    if (!pair.trim()) return [];
    const [name, value] = pair.split(/=(.*)/s).map((part) => part.trim());
    if (!name || value === undefined || /\p{Cc}/u.test(name + value)) {
      throw new Failure("invalid_input", `Cookie ${index + 1} is not name=value on one line. Give cookies as in a Cookie header: a=1; b=2.`);
    }
    // Browsers refuse a cookie whose prefix promises attributes that it lacks.
    const secure = site.protocol === "https:" || /^__(host|secure)-/i.test(name);
    return { name, value, secure, path: "/", domain: hasSubdomains && !/^__host-/i.test(name) ? `.${domain}` : site.hostname };
  });
}
