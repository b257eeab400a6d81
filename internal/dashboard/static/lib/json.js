// A number that a double would round is kept as its own text, which JSON.stringify writes back.

const source = /** @type {{rawJSON(text: string): unknown, isRawJSON(value: unknown): value is {rawJSON: string}}} */ (/** @type {unknown} */ (JSON));

/** @param {string} text @returns {any} */
export function parse(text) {
  // A reviver makes parsing several times slower.
  if (!/\d{16}/.test(text)) return JSON.parse(text);
  /** @param {string} _ @param {unknown} value @param {{source: string}} [context] */
  const keepDigits = (_, value, context) =>
    context && Number.isInteger(value) && !Number.isSafeInteger(value) ? source.rawJSON(context.source) : value;
  return JSON.parse(text, keepDigits);
}

/** @param {unknown} value */
export const isNumber = (value) => typeof value === "number" || source.isRawJSON(value);

/** @param {unknown} value @returns {value is Record<string, unknown>} */
export const isRecord = (value) => typeof value === "object" && value !== null && !Array.isArray(value) && !isNumber(value);

/** A string as it is, and anything else as JSON. @param {unknown} value */
export const textOf = (value) => (typeof value === "string" ? value : (JSON.stringify(value) ?? ""));
