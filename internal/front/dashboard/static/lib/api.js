import { parse } from "./json.js";

/** A reply that was not a success. */
export class Refusal extends Error {
  /** @param {number} status @param {any} reply */
  constructor(status, reply) {
    super(reply?.error ?? `The server answered with status ${status}.`);
    this.status = status;
    this.reply = reply;
  }
}

/**
 * Calls the HTTP API, and throws a Refusal unless the status is 2xx.
 * @param {string} method @param {string} path @param {object} [body] @param {AbortSignal} [signal]
 * @returns {Promise<any>}
 */
export async function call(method, path, body, signal) {
  let response, text;
  try {
    // A relative URL would inherit a password from the address bar, which fetch refuses.
    response = await fetch(location.origin + path, { method, body: body && JSON.stringify(body), signal });
    text = await response.text();
  } catch (cause) {
    throw new Error("The server does not answer. Start it again with `apimemcp serve --no-stdio`.", { cause });
  }
  const reply = response.headers.get("Content-Type")?.includes("json") ? parse(text) : undefined;
  if (!response.ok || reply === undefined) throw new Refusal(response.status, reply);
  return reply;
}

/** @param {string} path */
export const get = (path) => call("GET", path);

/**
 * A tag for a path or an address, which keeps each value one segment or one parameter.
 * @param {TemplateStringsArray} parts @param {(string | number)[]} values
 */
export const at = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));

/** @param {string} id @returns {Promise<import("./types.js").Template>} */
export const getTemplate = (id) => get(at`/api/templates/${id}`);

/**
 * A run that failed is a result too, with its warnings and captures.
 * @param {Promise<import("./types.js").Result>} running
 * @returns {Promise<import("./types.js").Result>}
 */
export const resultOf = (running) => running.catch((error) => (error.reply?.meta ? error.reply : Promise.reject(error)));
