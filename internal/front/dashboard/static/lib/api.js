import { reworded } from "./advice.js";
import { parse } from "./json.js";

/** The error of a refused template lays out its diagnostics for a terminal. @param {any} reply */
function reasonOf(reply) {
  /** @type {import("./types.js").Diagnostic[]} */
  const diagnostics = reply?.diagnostics ?? [];
  const errors = diagnostics.filter(({ severity }) => severity === "error").flatMap(({ message, suggestion }) => [message, suggestion ?? ""]);
  return reworded(errors.join(" ") || (reply?.error ?? ""));
}

/** A reply that was not a success. */
export class Refusal extends Error {
  /** @param {number} status @param {any} reply */
  constructor(status, reply) {
    super(status === 401 ? "The server asks for its token. Press Sign in at the top." : reasonOf(reply) || `The server answered with status ${status}.`);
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
  return replyOf(await send(method, path, body, signal));
}

/** Like a POST by call, for a route that answers with a file. @param {string} path @param {object} body */
export async function fileFrom(path, body) {
  const sent = await send("POST", path, body);
  if (!sent.response.ok) replyOf(sent);
  return sent.bytes;
}

/** @param {string} method @param {string} path @param {object} [body] @param {AbortSignal} [signal] */
async function send(method, path, body, signal) {
  try {
    // A relative URL would inherit a password from the address bar, which fetch refuses.
    const response = await fetch(location.origin + path, { method, body: body && JSON.stringify(body), signal });
    return { response, bytes: await response.arrayBuffer() };
  } catch (cause) {
    throw new Error("The server does not answer. Start it again with `apimemcp serve --no-stdio`.", { cause });
  }
}

/** @param {{response: Response, bytes: ArrayBuffer}} sent */
function replyOf({ response, bytes }) {
  const reply = response.headers.get("Content-Type")?.includes("json") ? parse(new TextDecoder().decode(bytes)) : undefined;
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

/**
 * Has the browser ask before the page is closed or reloaded, for a call that the server would then cancel.
 * @template Reply
 * @param {Promise<Reply>} calling
 */
export function guarded(calling) {
  const guard = (/** @type {Event} */ event) => event.preventDefault();
  addEventListener("beforeunload", guard);
  return calling.finally(() => removeEventListener("beforeunload", guard));
}
