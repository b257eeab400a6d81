import net from "node:net";
import querystring from "node:querystring";
import util from "node:util";
import { Failure, reason } from "./failure.mjs";
import { shared, template } from "./generated.mjs";

/**
 * @typedef {object} Options
 * @property {URL} url Without its login.
 * @property {string} domainMatched The template's domain if it covers the URL, else "".
 * @property {number} timeoutMs
 * @property {Parameters<import("playwright").BrowserContext["addCookies"]>[0]} cookies
 * @property {import("playwright").HTTPCredentials} [login]
 * @property {import("playwright").BrowserContextOptions["proxy"]} [proxy]
 */

export function help() {
  return `Usage: node ${template.templateId}.mjs ${template.fixedTargetUrl ? "[url]" : "<url>"} [options]

Runs the template on a page of ${template.domainPattern} and prints its data as JSON.

  --download       also save the result's images in ./${template.templateId}-images/
  --meta           print {success, data, meta} instead of the bare data
  --timeout 30s    limit for the run, and for each image (default ${template.timeoutMs / 1000}s)
  --proxy URL      an http, https or socks5 proxy; or set APIMEMCP_PROXY
  --cookie TEXT    a Cookie header such as 'a=1; b=2'; or set APIMEMCP_COOKIE
  --help           show this text

${shared.browserVariable} names the browser; else an installed Chromium, Chrome or Edge is used.
Exit status: 0 done, 1 failed, 2 input missing or wrong, 3 login needed.
For runs without Node, build the Go runner: apimemcp build ${template.templateId}`;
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
  const proxy = values.proxy ?? process.env.APIMEMCP_PROXY;
  return {
    url,
    login,
    domainMatched,
    timeoutMs: values.timeout === undefined ? template.timeoutMs : parseTimeout(values.timeout),
    cookies: parseCookies(values.cookie ?? process.env.APIMEMCP_COOKIE ?? "", url, domainMatched || host),
    proxy: proxy ? parseProxy(proxy.trim()) : undefined,
  };
}

/** @param {string | undefined} text */
function parseTarget(text) {
  if (!text) {
    throw new Failure("input_required", `This template needs a URL: node ${template.templateId}.mjs URL, for a page of ${template.domainPattern}.`);
  }
  if (!URL.canParse(text) || !/^https?:$/.test(new URL(text).protocol)) {
    throw new Failure("invalid_input", "The URL must be absolute, and start with http:// or https://.");
  }
  return new URL(text);
}

/** @param {URL} url */
function loginOf(url) {
  return { username: querystring.unescape(url.username), password: querystring.unescape(url.password) };
}

/** @param {string} text A duration as Go writes it, such as 1m30s. */
function parseTimeout(text) {
  /** @type {Record<string, number>} */
  const units = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
  let total = 0;
  const rest = text.replace(/(\d*\.?\d+)(ms|s|m|h)/g, (_, amount, unit) => {
    total += amount * units[unit];
    return "";
  });
  if (rest || total <= 0 || total > shared.maxTimeoutMs) {
    throw new Failure("invalid_input", `--timeout takes a duration with a unit, such as 45s or 2m, of at most ${shared.maxTimeoutMs / 60_000}m.`);
  }
  return Math.ceil(total);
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
