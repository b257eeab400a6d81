/** A failure with one of apimemcp's error codes. Its message says what to do next. */
export class Failure extends Error {
  /**
   * @param {string} code
   * @param {string} message
   */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

/**
 * The gist of an error from Node or Playwright, without the call log and the queries of URLs.
 *
 * @param {any} error
 * @returns {string}
 */
export function reason(error) {
  const [line] = String(error?.cause?.message || error?.message || error).split("\n");
  return line.replace(/^\w+\.\w+: | at https?:.*|\.$/g, "");
}

/**
 * A URL as it may appear in a message: its query and its login may be secrets.
 *
 * @param {URL} url
 */
export function show(url) {
  return url.origin + url.pathname;
}
