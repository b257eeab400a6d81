import crypto from "node:crypto";
import { escapeComponent, Failure } from "./failure.mjs";
import { calling, parts, template } from "./generated.mjs";
import { textsOf } from "./json.mjs";
import { membersOf } from "./members.mjs";
/** @import { Call } from "./generated.mjs" */

/** @typedef {{method: string, url: URL, headers: Record<string, string>, body?: string}} Outgoing */

/** @type {Record<string, string>} */
const XML_ESCAPES = { "&": "&amp;", "'": "&#39;", "<": "&lt;", ">": "&gt;", '"': "&#34;" };

/** @type {Record<string, string>} */
const SEPARATORS = { text: ",", spaces: " ", pipes: "|" };

/**
 * Names members as in a[b], a[] and a[0][b]. Without a name, those of an object stand alone, and a list among them repeats.
 *
 * @param {string} name
 * @param {string} json
 * @param {(text: string) => string} escape
 * @returns {string[][]}
 */
function deepPairs(name, json, escape) {
  const isContainer = (/** @type {string} */ value) => /^[{[]/.test(value);
  if (!isContainer(json)) return json === "null" ? [] : [[name, escape(textsOf(json)[0])]];
  return membersOf(json).flatMap(([key, member], i) => {
    const inner = json[0] === "{" ? JSON.parse(key) : isContainer(member) ? String(i) : "";
    if (!name && /^\[(?!\s*\{)/.test(member)) return textsOf(member).map((text) => [escape(inner), escape(text)]);
    return deepPairs(name + escape(name ? `[${inner}]` : inner), member, escape);
  });
}

/** Makes one call into a request, encoding each value for its place. */
export class Filler {
  /**
   * @param {Call} call
   * @param {Map<string, string | undefined>} values As JSON. A name that is known but has no value is there too.
   */
  constructor(call, values) {
    this.call = call;
    this.values = values;
  }

  /**
   * @param {string[]} slot A match of the slot pattern.
   * @returns {string | undefined | null} Null if the braces are only text.
   */
  lookUp([, vault, name, as]) {
    if (!vault && !this.values.has(name)) return null;
    if (vault && template.allowlist) throw new Failure("denied", "A template from the registry may not read a saved login.");
    const value = vault ? JSON.stringify(parts.loginValue?.(new URL(this.call.url).origin, name)) : this.values.get(name);
    return value && as === "json" ? JSON.stringify(value) : value;
  }

  /** @param {string} text One slot and nothing else. A value that is to be joined is left to text(). */
  whole(text) {
    const slot = new RegExp(`^${calling.slot}$`).exec(text);
    const value = slot && this.lookUp(slot);
    return value && SEPARATORS[slot[3]] ? null : value;
  }

  /**
   * @param {string} pattern
   * @param {(text: string) => string} [escape]
   */
  text(pattern, escape = String) {
    return pattern.replace(new RegExp(calling.slot, "g"), (...slot) => {
      const value = this.lookUp(slot);
      // A bare comma tells items apart, since one within an item is escaped.
      const separator = SEPARATORS[slot[3]] ?? ",";
      return value === null
        ? slot[0]
        : textsOf(value)
            .map((text) => escape(text))
            .join(separator === "," ? separator : escape(separator));
    });
  }

  /**
   * The values of a parameter or field: none for an absent input, and several for a list.
   *
   * @param {string} pattern
   * @param {(text: string) => string} [escape]
   */
  each(pattern, escape = String) {
    const value = this.whole(pattern);
    return value === null ? [this.text(pattern, escape)] : textsOf(value).map(escape);
  }

  /**
   * The same, with the name that goes with every value.
   *
   * @param {string} name
   * @param {string} pattern
   * @param {(text: string) => string} [escape]
   */
  pairs(name, pattern, escape = String) {
    const value = pattern.endsWith(":deep}") && this.whole(pattern);
    return value ? deepPairs(name, value, escape) : this.each(pattern, escape).map((text) => [name, text]);
  }

  url() {
    const [path, query = ""] = this.call.url.split(/\?(.*)/s);
    const segments = path.split("/").map((segment) => {
      const filled = this.text(segment, escapeComponent);
      // Each would name another resource, however it was escaped.
      if (filled !== segment && /^\.{0,2}$/.test(filled)) throw new Failure("invalid_input", `A value in a URL's path cannot be empty, "." or "..".`);
      return filled;
    });
    const pairs = query.split("&").flatMap((pair) => {
      const [pattern, value] = pair.split(/=(.*)/s);
      const name = this.text(pattern, escapeComponent);
      return value === undefined ? name : this.pairs(name, value, escapeComponent).map((pair) => pair.join("="));
    });
    return new URL(`${segments.join("/")}?${pairs.join("&")}`.replace(/\?$/, ""));
  }

  /**
   * @param {string} json
   * @returns {string | undefined} Undefined for a value that is left out.
   */
  json(json, key = "") {
    if (/^[{[]/.test(json)) {
      const members = membersOf(json).flatMap(([name, member]) => {
        const filled = this.json(member, name);
        return filled === undefined ? [] : json[0] === "{" ? `${name}:${filled}` : filled;
      });
      return json[0] + members.join(",") + json.at(-1);
    }
    const text = JSON.parse(json);
    if (typeof text !== "string" || (key === '"query"' && new RegExp(calling.graphQL).test(text))) return json;
    const typed = this.whole(text);
    if (typed !== null) return typed;
    return this.text(text) === text ? json : JSON.stringify(this.text(text));
  }

  /** @returns {[body?: string, contentType?: string]} */
  body() {
    const { json, form, body, headers } = this.call;
    const declared = headers?.["Content-Type"]?.toLowerCase();
    if (json) return [this.json(json), "application/json"];
    const escapeXml = (/** @type {string} */ text) => text.replace(/[&'<>"]/g, (mark) => XML_ESCAPES[mark]);
    const isInXml = declared?.includes("xml") && !new RegExp(`^${calling.slot}$`).test(body ?? "");
    if (body) return [this.text(body, isInXml ? escapeXml : String), "text/plain;charset=UTF-8"];
    if (!form) return [];
    const fields = form.flatMap(([name, pattern]) => this.pairs(name, pattern).map((pair) => [...pair, pattern]));
    if (declared !== "multipart/form-data") {
      return [fields.map((field) => field.slice(0, 2).map(escapeComponent).join("=").replaceAll("%20", "+")).join("&"), "application/x-www-form-urlencoded"];
    }
    const boundary = crypto.randomUUID();
    const sections = fields.map(([name, text, pattern]) => {
      const [, input, as] = /^\{([\w-]+):(\w+)\}$/.exec(pattern) ?? [];
      const more = { file: `; filename="${input}.txt"`, json: "\r\nContent-Type: application/json" }[as] ?? "";
      return `--${boundary}\r\nContent-Disposition: form-data; name="${name.replace(/[\r\n"]/g, escapeComponent)}"${more}\r\n\r\n${text}\r\n`;
    });
    return [`${sections.join("")}--${boundary}--\r\n`, `multipart/form-data; boundary=${boundary}`];
  }

  /** @returns {Outgoing} */
  request() {
    const [body, contentType] = this.body();
    /** @type {Record<string, string>} */
    const headers = contentType ? { "Content-Type": contentType } : {};
    for (const [name, pattern] of Object.entries(this.call.headers ?? {})) {
      const texts = this.each(pattern);
      // eslint-disable-next-line no-control-regex
      if (/[\0-\x08\n-\x1f\x7f]/.test(texts.join()))
        throw new Failure("invalid_input", `The value for the header ${name} has a line break or another control character.`);
      if (texts.length > 0 && !(name === "Content-Type" && contentType?.startsWith("multipart/"))) headers[name] = texts.join(",");
    }
    return { method: this.call.method, url: this.url(), headers, body };
  }
}
