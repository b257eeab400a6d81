import { AsyncLocalStorage } from "node:async_hooks";
import querystring from "node:querystring";
import { shared } from "./generated.mjs";

/** A failure with one of apimemcp's error codes. Its message says what to do next. */
export class Failure extends Error {
  /**
   * The inputs that an input_required run lacks.
   *
   * @type {string[] | undefined}
   */
  missing;
  /** @type {number | undefined} The HTTP status that the site gave, or that its page meant. */
  status;
  /** @type {string | undefined} The JSON of data that is not_verified, or of the rows that an incomplete run has. */
  data;
  /** @type {string | undefined} The JSON of those that it lacks. */
  failedRows;
  /** @type {string | undefined} That of a followed page. */
  url;

  /**
   * @param {string} code
   * @param {string} message
   */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

/** @param {Failure} cutShort Of a run that had started, and may write. */
export function mayHaveWritten(cutShort) {
  return new Failure("outcome_unknown", `${cutShort.message} The template may write, and what it did may have taken effect; check before running it again.`);
}

/**
 * The gist of an error from Node or Playwright, without the call log and the URL, which may hold secrets.
 *
 * @param {any} error
 * @returns {string}
 */
export function reason(error) {
  const [line] = String(error?.cause?.message || error?.message || error).split("\n");
  return line.replace(/^\w+\.\w+: | at https?:.*|\.$/g, "");
}

/**
 * A URL as it may appear in a message: without its login, or the values of parameters named like secrets.
 *
 * @param {URL | string} url
 */
export function show(url) {
  const secret = new RegExp(shared.secretNamePattern, "i");
  return String(url)
    .replace(/^(\s*(?:https?:[/\\]*|[a-z][a-z\d+.-]*:\/\/))[^/?#]*@/i, "$1")
    .replace(/(?<=[?&#;])([^?&#;=]+)=[^&#;]+/g, (pair, name) => (secret.test(querystring.unescape(name)) ? `${name}=REDACTED` : pair));
}

/** The current run's cookies, and the logins that it has sent. */
export const secrets = {
  /** @type {AsyncLocalStorage<string[]>} */
  ofRun: new AsyncLocalStorage(),
  /** @param {string[]} values */
  push: (...values) => void secrets.ofRun.getStore()?.push(...values),
};

/**
 * Takes secrets out of a message, which may quote the script, the page or a URL.
 *
 * @param {string} message
 * @param {string[]} values
 */
export function conceal(message, values) {
  // A shorter value would match all over.
  const SHORTEST = 4;
  const spellings = (/** @type {string} */ secret) =>
    [
      secret,
      escapeComponent(secret),
      String(new URLSearchParams([["", secret]])).slice(1),
      JSON.stringify(secret).slice(1, -1),
      querystring.unescape(secret),
    ].filter((form) => form.length >= SHORTEST);
  const hidden = values.filter((secret) => secret.length >= SHORTEST);
  const longestFirst = hidden.flatMap(spellings).sort((a, b) => b.length - a.length);
  return longestFirst.reduce((text, secret) => text.replaceAll(secret, "REDACTED"), message);
}

/** @param {string} text */
export function escapeComponent(text) {
  return encodeURIComponent(Buffer.from(text).toString()).replace(/[!'()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);
}
