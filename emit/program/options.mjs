import net from "node:net";
import util from "node:util";
import { Failure, reason, show } from "./failure.mjs";
import { parts, shared, template } from "./generated.mjs";
import { loginOf, parseProxy } from "./proxy.mjs";

/**
 * @typedef {object} Options
 * @property {URL} url Without its login.
 * @property {import("./inputs.mjs").Inputs} [input] Absent if the template has none.
 * @property {import("./generated.mjs").Step[]} steps
 * @property {boolean} watch
 * @property {string} domainMatched The template's domain if it covers the URL, else "".
 * @property {number} timeoutMs
 * @property {number[]} allowStatus
 * @property {boolean} allowEmpty
 * @property {number} [maxPages] Set for a control run.
 * @property {Arguments["values"]} flags
 * @property {string} [browser]
 * @property {Parameters<import("playwright").BrowserContext["addCookies"]>[0]} cookies
 * @property {import("./signin.mjs").SharedSession} [session] That of a signIn, whose cookies those are.
 * @property {boolean} [hasSession] A page that shows nobody to be signed in is refused.
 * @property {import("playwright").HTTPCredentials} [login]
 * @property {import("playwright").BrowserContextOptions["proxy"]} [proxy]
 */

/** @typedef {ReturnType<typeof parseArguments>} Arguments */

export function help() {
  const ways = ["--set NAME=VALUE\tgive any input (repeatable)", "--input JSON\tgive inputs as an object"];
  const inputLines = parts.inputs ? [...parts.inputs.declared.map(({ help }) => help), ...ways] : [];
  const inputHelp = inputLines.map((line) => `  ${line.replace(/(.*)\t/, (_, flag) => `${flag.padEnd(21)}  `)}\n`).join("");
  const text = `Usage: node ${template.templateId}.mjs ${parts.runCalls ? "" : template.fixedTargetUrl ? "[url] " : "<url> "}[options]

Runs the template on ${parts.runCalls ? "" : "a page of "}${template.domainPattern} and prints its data as JSON.

${inputHelp}  --watch                run in a visible browser
  --download             also save the result's images in ./${template.templateId}-images/
  --meta                 print the whole envelope, not only the data
  --timeout DURATION     limit for the run, and for each image (default ${template.timeoutMs / 1000}s)
  --cookie COOKIES       as in a Cookie header: 'a=1; b=2' [$APIMEMCP_COOKIE]
  --proxy URL            an HTTP or SOCKS5 proxy [$APIMEMCP_PROXY]
${parts.follow ? `  --host-rate N          start at most N details a second on a host; 0 for no limit (default ${shared.hostRate})\n` : ""}\
  --allow-empty          accept an empty result
  --allow-status STATUS  treat a page with this error status as data (repeatable)
  --browser PATH         Chrome, Chromium or Edge, if not the one installed [$${shared.browserVariable}]
  --help                 show this text

Exit status: 0 done, 1 failed, 2 input missing or wrong, 3 login needed, 4 data not verified.
Batches, output formats, schema checks and MCP belong to the Go runner: apimemcp build ${template.templateId}`;
  return parts.runCalls ? text.replace(/^ {2}--(watch|download|browser) .*\n|, and for each image/gm, "") : text;
}

/** @param {string[]} given */
export function parseArguments(given) {
  const flagged = parts.inputs?.declared.filter(({ flag }) => flag) ?? [];
  // A switch may also be given a value, as in --exact=false.
  const args = given.map((word) => (flagged.some(({ name, flag }) => flag === "switch" && word === `--${name}`) ? `${word}=true` : word));
  const repeatable = /** @type {const} */ ({ type: "string", multiple: true });
  try {
    return util.parseArgs({
      args,
      allowPositionals: true,
      options: {
        ...Object.fromEntries(flagged.map(({ name }) => [name, repeatable])),
        set: repeatable,
        input: { type: "string" },
        watch: { type: "boolean" },
        download: { type: "boolean" },
        meta: { type: "boolean" },
        timeout: { type: "string" },
        proxy: { type: "string" },
        cookie: { type: "string" },
        "host-rate": { type: "string" },
        "allow-empty": { type: "boolean" },
        "allow-status": repeatable,
        browser: { type: "string" },
        help: { type: "boolean", short: "h" },
      },
    });
  } catch (error) {
    throw new Failure("invalid_input", `${reason(error).split(". ")[0]}. See --help.`);
  }
}

/**
 * @param {Arguments} given
 * @param {Options["input"]} inputs Takes the values.
 * @returns {Promise<Options>}
 */
export async function readOptions({ values, positionals }, inputs) {
  if (positionals.length > 1) throw new Failure("invalid_input", "Give one URL, in quotes if it has spaces. See --help.");
  if (values.watch && template.engine === "static")
    throw new Failure("invalid_input", "A static template runs none of the page's code, so there is nothing to watch.");
  if (parts.runCalls && (positionals[0] || values.watch || values.download)) {
    throw new Failure(
      "invalid_input",
      `Template "${template.templateId}" makes its own requests with no browser, so it takes inputs but no URL, --watch or --download.`,
    );
  }
  const input = readInput(values, inputs, positionals[0]);
  const fillTokens = parts.fillTokens ?? String;
  const fixed = template.fixedTargetUrl ?? "";
  const url = parseTarget(positionals[0] || fillTokens(input?.url(fixed) ?? fixed));
  const login = url.username ? { ...loginOf(url), origin: url.origin } : undefined;
  url.username = url.password = "";

  const domainMatched = isOnSite(url) ? template.domainPattern : "";
  if (parts.replay && positionals[0] && !domainMatched) {
    throw new Failure("invalid_input", `The steps of "${template.templateId}" are for ${template.domainPattern}, so they do not start on ${url.hostname}.`);
  }
  const proxy = (values.proxy ?? process.env.APIMEMCP_PROXY)?.trim();
  const steps = (await parts.listSteps?.(input)) ?? [];
  for (const step of steps) step.url &&= fillTokens(step.url);
  return {
    url,
    input,
    steps,
    watch: Boolean(values.watch),
    login,
    domainMatched,
    timeoutMs: values.timeout ? parseTimeout(values.timeout) : template.timeoutMs,
    allowStatus: [...(template.allowStatus ?? []), ...parseStatuses(values["allow-status"] ?? [])],
    allowEmpty: Boolean(template.allowEmpty || values["allow-empty"]),
    flags: values,
    browser: values.browser ?? process.env[shared.browserVariable],
    cookies: parseCookies(values.cookie ?? process.env.APIMEMCP_COOKIE ?? "", url, domainMatched || bareHost(url)),
    proxy: proxy ? parseProxy(proxy) : undefined,
  };
}

/**
 * The options of a control run, which is made as the same caller. There are none for a page on another origin.
 *
 * @param {Control} page
 * @param {Options} options
 * @returns {Promise<Options | undefined>}
 */
export async function optionsFor({ url, input, maxPages }, options) {
  if (input === options.input?.argument)
    return url && new URL(url).origin !== options.url.origin ? undefined : { ...options, url: new URL(url ?? options.url), maxPages };
  const isSecret = (/** @type {string} */ pair) => parts.inputs?.declared.some(({ name, variable }) => variable && pair.startsWith(`${name}=`));
  const values = { input, set: options.flags.set?.filter(isSecret), watch: false };
  const other = await readOptions({ values, positionals: url ? [url] : [] }, parts.inputs?.blank()).catch(() => undefined);
  if (other?.url.origin === options.url.origin) return { ...options, url: other.url, input: other.input, steps: other.steps, maxPages };
}

/** @param {URL} url */
export const bareHost = (url) => url.hostname.replace(/^\[|\]$|\.$/g, "");

/**
 * @param {URL} url
 * @param {string} domain
 */
export function isWithin(url, domain) {
  const host = bareHost(url);
  return host === domain || (!net.isIP(host) && host.endsWith(`.${domain}`));
}

/** @param {URL} url */
export const isOnSite = (url) => isWithin(url, template.domainPattern);

/**
 * Joins --input, --set and the inputs' own flags, each replacing the one before.
 *
 * @param {Record<string, any>} values
 * @param {Options["input"]} inputs
 * @param {string} [namedUrl]
 */
function readInput(values, inputs, namedUrl) {
  if (!parts.inputs || !inputs) {
    if (values.set || values.input) throw new Failure("invalid_input", `Template "${template.templateId}" has no inputs.`);
    return;
  }
  /** @type {Map<string, string[]>} */
  const texts = new Map();
  for (const pair of values.set ?? []) {
    const [name, text] = pair.split(/=(.*)/s);
    // The word is not quoted, since it may be half of a secret.
    if (!name || text === undefined) throw new Failure("invalid_input", "--set takes a name and a value, such as --set query=tea.");
    texts.set(name, [...(texts.get(name) ?? []), text]);
  }
  for (const { name, flag } of parts.inputs.declared) if (flag && Object.hasOwn(values, name)) texts.set(name, values[name]);
  inputs.resolve(values.input, texts, !namedUrl, !namedUrl || isOnSite(parseTarget(namedUrl)));
  return inputs;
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

/** @param {string} text A duration as Go writes it, such as 1m30s, or a number of milliseconds. */
function parseTimeout(text) {
  /** @type {Record<string, number>} */
  const units = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
  if (/^\d+$/.test(text) && Number(text) > 0 && Number(text) < 200) {
    throw new Failure("invalid_input", `--timeout ${text} would be ${text} milliseconds. Write ${text}s for seconds, or ${text}ms.`);
  }
  let total = 0;
  const rest = text.replace(/^\d+$/, "$&ms").replace(/(\d*\.?\d+)(ms|s|m|h)/g, (_, amount, unit) => {
    total += amount * units[unit];
    return "";
  });
  if (rest || total < 1 || total > shared.maxTimeoutMs) {
    throw new Failure(
      "invalid_input",
      `--timeout must be a duration such as 45s, or a number of milliseconds, between 1 ms and ${shared.maxTimeoutMs / 60_000} minutes.`,
    );
  }
  return Math.ceil(total);
}

/** @param {string[]} texts Each may hold a list. */
function parseStatuses(texts) {
  const words = texts.join(" ").match(/[^\s,]+/g) ?? [];
  if (words.every((word) => /^\d{3}$/.test(word))) return words.map(Number);
  throw new Failure("invalid_input", "--allow-status must be an HTTP status such as 404.");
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
  const pairs = text
    .trim()
    .replace(/^cookie:/i, "")
    .split(";");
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
