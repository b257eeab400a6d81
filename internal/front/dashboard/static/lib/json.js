// JSON.parse rounds long numbers and puts keys such as years first. What is parsed here is written
// back by JSON.stringify with its own digits and in its own order.

const source = /** @type {{rawJSON(text: string): unknown, isRawJSON(value: unknown): value is {rawJSON: string}}} */ (/** @type {unknown} */ (JSON));

// A long number, one that ends in a zero or an exponent, or a key of digits.
const mayBeAltered = /[\d.]{16}|\d(?:\.\d*0|[eE][+-]?\d+)\s*[,\]}]|"\d+"\s*:/;
// A string ends at a quote after an even number of backslashes. A group for each escape would overflow the stack.
const stringOrKey = /".*?(?<!\\)(?:\\\\)*"(\s*:)?/gs;

/** @param {string} text @returns {any} */
export function parse(text) {
  // This also reports a mistake at its place in the text as given.
  const plain = JSON.parse(text);
  // A reviver makes parsing several times slower.
  if (!mayBeAltered.test(text)) return plain;
  // With a prefix, no key is a number.
  return JSON.parse(
    text.replace(stringOrKey, (token, colon) => (colon ? `"_${token.slice(1)}` : token)),
    revive,
  );
}

/** @param {string} _ @param {unknown} value @param {{source: string}} [context] */
function revive(_, value, context) {
  if (context && typeof value === "number" && String(value) !== context.source) return source.rawJSON(context.source);
  if (!isRecord(value)) return value;
  const entries = Object.entries(value).map(([key, member]) => /** @type {const} */ ([key.slice(1), member]));
  const record = Object.fromEntries(entries);
  const keys = entries.map(([key]) => key);
  return Object.keys(record).every((key, index) => key === keys[index]) ? record : new Proxy(record, { ownKeys: () => keys });
}

/** @param {unknown} value */
export const isNumber = (value) => typeof value === "number" || source.isRawJSON(value);

/** @param {unknown} value @returns {value is Record<string, unknown>} */
export const isRecord = (value) => typeof value === "object" && value !== null && !Array.isArray(value) && !isNumber(value);

/** A string as it is, and anything else as JSON. @param {unknown} value */
export const textOf = (value) => (typeof value === "string" ? value : (JSON.stringify(value) ?? ""));
