import buffer from "node:buffer";
import vm from "node:vm";
import { Failure } from "./failure.mjs";
import { calling, script, shared, template } from "./generated.mjs";
import { compactJson, isEmptyJson, jsonAt } from "./json.mjs";
import { advise, parseAnswer } from "./progress.mjs";
/** @import { Capture } from "./generated.mjs" */
/** @import { Value } from "./progress.mjs" */
/** @import { Incoming } from "./session.mjs" */

/** jsdom, if the template reads HTML. It is loaded before any request, so that a write is never followed by this failure. */
export async function loadParser() {
  // By a variable, so that a bundler leaves it alone.
  const name = "jsdom";
  try {
    return calling.readsHtml ? /** @type {typeof import("jsdom")} */ (await import(name)) : undefined;
  } catch (error) {
    if (/** @type {NodeJS.ErrnoException} */ (error).code !== "ERR_MODULE_NOT_FOUND") throw error;
    throw new Failure("unsupported", "This template reads HTML, for which it needs jsdom. Run `npm install jsdom` in this file's folder or one above it.");
  }
}

/**
 * @param {Buffer} body
 * @param {string} contentType
 */
function decodeBody(body, contentType) {
  const byMark = { efbb: "utf-8", fffe: "utf-16le", feff: "utf-16be" }[body.toString("hex", 0, 2)];
  const labelIn = (/** @type {string} */ text) => /charset\s*=\s*["']?([\w:.-]+)/i.exec(text)?.[1];
  const label = byMark ?? labelIn(contentType) ?? (buffer.isUtf8(body) ? "utf-8" : (labelIn(body.toString("latin1", 0, 1024)) ?? "windows-1252"));
  try {
    // Some versions of Node read windows-1252 as Latin-1 unless they stream.
    return new TextDecoder(label).decode(body, { stream: true });
  } catch {
    return body.toString();
  }
}

/** A response, read for what it is rather than for what it is labelled. */
export class Reply {
  /** @type {import("jsdom").JSDOM | undefined} */
  #page;
  /** The address that was requested. */
  asked = "";

  /**
   * @param {Incoming} response
   * @param {Awaited<ReturnType<typeof loadParser>>} parser
   */
  constructor(response, parser) {
    const contentType = response.headers["content-type"]?.[0] ?? "";
    this.response = response;
    this.parser = parser;
    this.place = response.url.origin + response.url.pathname;
    this.type = contentType.split(";")[0].trim().toLowerCase();
    this.text = decodeBody(response.body, contentType);
    // The prefix keeps other sites from loading the reply as a script.
    const text = this.text.trim().replace(/^\)\]\}',?\s*/, "");
    this.json = this.type.endsWith("json") || /^[{[]/.test(text) ? compactJson(text) : undefined;
    this.isHtml = !this.json && text !== "" && (this.type.includes("html") || /^<(!doctype html|html)/i.test(text));
  }

  /** The reply as a script sees it. None of its own scripts run, and nothing is loaded for it. */
  get page() {
    if (!this.parser) throw new Failure("unsupported", "The template reads no HTML.");
    const markup = this.isHtml || !this.text.trim() ? this.text : `<pre>\n${(this.json ?? this.text).replaceAll("&", "&amp;").replaceAll("<", "&lt;")}`;
    return (this.#page ??= new this.parser.JSDOM(markup, {
      url: this.response.url.href,
      runScripts: "outside-only",
      virtualConsole: new this.parser.VirtualConsole(),
    }));
  }

  /** It is true of a sign-in form, and not of one that changes a password. */
  get asksForPassword() {
    if (!this.isHtml) return false;
    return (
      (this.parser ? this.page.window.document.querySelectorAll("input[type=password]") : (this.text.match(/<input\s[^>]*\btype=["']?password/gi) ?? []))
        .length === 1
    );
  }

  /**
   * The verdict's second look, at a script's answer.
   *
   * @type {((answer: string) => string) | undefined}
   */
  #refusalOf;

  /** What the verdict asks of a document, for a template that does without a parser. */
  #outline() {
    const markup = this.isHtml ? this.text : "";
    const textOf = (/** @type {string} */ tag) => new RegExp(`<${tag}\\b[^>]*>([^<]*)`, "i").exec(markup)?.[1].trim();
    /** @type {Record<string, unknown>} */
    const found = { "input[type=password]": this.asksForPassword || null, h1: { textContent: textOf("h1") } };
    const body = { textContent: markup.replace(/<(script|style)\b.*?<\/\1>|<[^<>]*>/gis, ""), querySelectorAll: () => [] };
    return {
      title: textOf("title") ?? "",
      body,
      links: markup.match(/<a\s/gi) ?? [],
      querySelector: (/** @type {string} */ css) => found[css] ?? null,
      querySelectorAll: () => [],
    };
  }

  /**
   * Is `<error code>:<message>` for an error, a sign-in form, a bot check and a redirect off the site, and else empty.
   *
   * @param {URL} target
   * @param {import("./options.mjs").Options} options
   * @returns {string}
   */
  verdict(target, { allowStatus, cookies, hasSession }) {
    const { url, status, headers } = this.response;
    this.asked = target.href;
    const challenged = shared.challengeHeaders.some((name) => headers[name]?.[0]);
    const visit = {
      host: target.hostname,
      path: target.pathname + target.search,
      domain: template.domainPattern,
      status,
      allowStatus,
      challenged,
      hasSession,
      doubt: cookies.length > 0 ? "any" : "fruitless",
    };
    const document = this.parser && this.isHtml ? this.page.window.document : this.#outline();
    const judge = calling.verdict(document, url);
    const verdict = judge(visit);
    this.#refusalOf = (answer) => judge(visit, answer);
    return verdict + (verdict.startsWith("http_error") && this.json ? ` It said: ${this.json.slice(0, 300)}` : "");
  }

  /** @param {string} [cursor] What the reply says around its data. */
  evidence(cursor) {
    const [total, link] = ["x-total-count", "link"].map((name) => this.response.headers[name]?.[0]);
    return {
      json: this.json && JSON.parse(this.json),
      isBlank: !this.text.trim(),
      total,
      link,
      lacksCursor: Boolean(cursor && this.json && !this.cursor(cursor)),
    };
  }

  /** @param {string} path The JSON at it, or for the Link header the next page's URL, which is empty on the last page. */
  cursor(path) {
    if (path !== "header:Link") return jsonAt(this.json, path);
    return JSON.stringify(/<([^>]*)>[^<]*;\s*rel\s*=\s*("[^"]*\s|")?next\b/i.exec(this.response.headers.link?.join() ?? "")?.[1] ?? "");
  }

  /** Refuses a reply that has errors in place of data. */
  checkGraphQL() {
    const first = jsonAt(this.json, "errors.0");
    if (!first || !isEmptyJson(jsonAt(this.json, "data"))) return;
    const answered = `${this.place} answered with a GraphQL error: ${first.slice(0, 300)}`;
    throw jsonAt(first, "extensions.code") === '"UNAUTHENTICATED"' ? advise("login_required", answered) : new Failure("http_error", answered);
  }

  /**
   * @param {Capture} capture
   * @returns {string | undefined} JSON.
   */
  find({ json, header, between, selector = "", attribute }) {
    if (json) return jsonAt(this.json, json)?.replace(/^null$/, "") || undefined;
    if (header) return JSON.stringify(this.response.headers[header.toLowerCase()]?.[0]);
    if (between) {
      const start = this.text.indexOf(between[0]);
      const end = this.text.indexOf(between[1], start + between[0].length);
      return start < 0 || end < 0 ? undefined : JSON.stringify(this.text.slice(start + between[0].length, end));
    }
    const element = this.isHtml ? this.page.window.document.querySelector(selector) : null;
    const text = element?.textContent?.replace(/^[ \t\r\n]+|[ \t\r\n]+$/g, "");
    return JSON.stringify(
      (attribute ? element?.getAttribute(attribute) : (element?.getAttribute("value") ?? element?.getAttribute("content") ?? text)) ?? undefined,
    );
  }

  /**
   * The failure of a reply without what the template wants of it.
   *
   * @param {string} code
   * @param {string} what
   */
  lacks(code, what) {
    if (this.asksForPassword) return advise("login_required", `${this.place} answered with a sign-in form.`);
    return new Failure(code, `The reply of ${this.place} ${what}`);
  }

  /**
   * The value of a template that has no script.
   *
   * @param {import("./generated.mjs").Call} call
   * @returns {Value}
   */
  data({ data: path = "", writes, method }) {
    let json = jsonAt(this.json, path);
    if (this.json && !json) throw this.lacks("not_verified", `has nothing at ${path}. It said: ${this.json.slice(0, 300)}`);
    if (this.isHtml) throw this.lacks("not_verified", "is an HTML page, not data. If that is the page you want, give the template a script that reads it.");
    // A write, or a request that asks for no body, is answered by its status.
    if (!this.text.trim()) json = !path && (writes || /^(HEAD|OPTIONS)$/.test(method)) ? `{"status":${this.response.status}}` : "null";
    if (!json && (path || /[/+]json$/.test(this.type))) throw this.lacks("not_verified", "is not valid JSON.");
    // eslint-disable-next-line no-control-regex
    if (!json && /[\0-\x03\x1a]/.test(this.text))
      throw this.lacks("unsupported", "is a file, not data. Save it with batch_download_assets or `apimemcp download`.");
    json ??= JSON.stringify(this.text);
    return { json, empty: isEmptyJson(json) };
  }

  /**
   * @param {string} argument JSON.
   * @param {number} timeout
   * @param {string} param The one that counts pages.
   * @returns {Promise<{value: Value, observed?: Observed}>}
   */
  async runScript(argument, timeout, param) {
    const context = this.page.getInternalVMContext();
    context.__main = vm.runInContext(`(${script.code}\n)`, context, { filename: shared.fileName });
    try {
      const { counts, stop } = vm.runInContext(`(${calling.lookups})(false)`, context);
      const answer = await vm.runInContext(`(${calling.wrapper})()(__main, JSON.parse(${JSON.stringify(argument)}))`, context, { timeout });
      stop();
      const summary = vm.runInContext(`(${calling.summary})`, context)({ param, next: Boolean(template.paginate?.next), withText: true });
      return { value: parseAnswer(this.#refusalOf?.(answer) || answer), observed: { lookups: counts, summary } };
    } catch (error) {
      throw error instanceof Failure ? error : new Failure("timeout", "The run passed its limit while running the script.");
    }
  }

  /**
   * The address of the first usable link that a selector names.
   *
   * @param {string} selector
   */
  link(selector) {
    const CONTROL = "a, button, input, link";
    const UNUSABLE = "[aria-disabled=true], .disabled, [disabled], [hidden], [inert], [style*='display:none'], [style*='display: none']";
    for (const match of this.page.window.document.querySelectorAll(selector)) {
      const inner = match.querySelectorAll(CONTROL);
      const control = match.closest(CONTROL) ?? (inner.length === 1 ? inner[0] : match);
      if (control.localName !== "link" && control.closest(UNUSABLE)) continue;
      if (control.matches("button, input"))
        throw new Failure("unsupported", `The next page is reached by a click on ${JSON.stringify(selector)}, not by a link. Page by param instead.`);
      return /^\s*($|#|javascript:)/i.test(control.getAttribute("href") ?? "") ? "" : /** @type {HTMLAnchorElement} */ (control).href;
    }
    return "";
  }
}
