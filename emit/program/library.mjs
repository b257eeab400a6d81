import { Attempt, cancellation } from "./attempt.mjs";
import { Failure } from "./failure.mjs";
import { template } from "./generated.mjs";

/**
 * @typedef {object} RunOptions
 * @property {string | URL} [url]
 * @property {Record<string, unknown>} [input]
 * @property {number} [timeoutMs]
 * @property {string} [cookie] As in a Cookie header.
 * @property {string} [proxy]
 * @property {string} [browser]
 * @property {boolean} [allowEmpty]
 * @property {number[]} [allowStatus]
 * @property {number} [hostRate]
 * @property {AbortSignal} [signal]
 * @property {(warning: string) => void} [onWarning]
 */

/**
 * Runs the template, and resolves to its data. It rejects with an error that has a code, such as "login_required".
 *
 * @param {RunOptions} [options]
 * @returns {Promise<any>}
 */
export async function run(options = {}) {
  if (typeof options !== "object" || options instanceof URL) throw new Failure("invalid_input", "run takes an object, such as { url } or { input }.");
  const { signal, onWarning = (/** @type {string} */ warning) => process.emitWarning(`${template.templateId}: ${warning}`), ...settings } = options ?? {};
  const attempt = new Attempt(argumentsOf(settings));
  try {
    return parseData((await attempt.perform(cancellation(signal, attempt.progress.signal))).json);
  } catch (error) {
    const failure = /** @type {Failure} */ (error);
    throw Object.assign(failure, { data: failure.data && parseData(failure.data), failedRows: failure.failedRows && parseData(failure.failedRows) });
  } finally {
    await attempt.progress.release();
    for (const warning of attempt.warnings) onWarning(warning);
  }
}

/**
 * The command line that asks for the same. A program may call many sites, so the environment's cookies are not taken.
 *
 * @param {RunOptions} options
 * @returns {import("./options.mjs").Arguments}
 */
function argumentsOf({ url, input = {}, timeoutMs, cookie = "", proxy, browser, allowEmpty, allowStatus = [], hostRate, ...others }) {
  const [unknown] = Object.keys(others);
  if (unknown) throw new Failure("invalid_input", `There is no option ${unknown}. A template's inputs go in the option input.`);
  const json = JSON.stringify(input, (name, value) => {
    // JSON would make it null, which counts as not given.
    if (typeof value === "number" && !Number.isFinite(value)) throw new Failure("invalid_input", `The input ${name} is ${value}.`);
    return typeof value === "bigint" ? String(value) : value;
  });
  const values = { input: json === "{}" ? undefined : json, timeout: timeoutMs === undefined ? undefined : `${timeoutMs}ms`, cookie, proxy, browser };
  return {
    values: { ...values, "allow-empty": allowEmpty, "allow-status": [allowStatus].flat().map(String), "host-rate": hostRate?.toString() },
    positionals: url ? [String(url)] : [],
  };
}

/**
 * An integer that a number would round becomes a string, as it does for a script.
 *
 * @param {string} json
 */
function parseData(json) {
  if (!/\d{16}/.test(json)) return JSON.parse(json);
  let inString = false;
  return JSON.parse(
    json.replace(/\\.|"|-?\d[\d.eE+-]*/g, (token) => {
      if (token === '"') inString = !inString;
      return !inString && /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${token}"` : token;
    }),
  );
}
