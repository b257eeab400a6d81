import { isNumber, textOf } from "./json.js";

const collator = new Intl.Collator(undefined, { numeric: true });
const amount = /^(?:\+|([-−]))?(?:\p{Sc}\s?([-−])?)?((?:\d+|\d{1,3}(?:,\d{3})+)(?:\.\d+)?)(?:\s?[%\p{Sc}])?$/u;

/** Numbers, also as text and as prices, are compared by value. @param {unknown} value */
function keyOf(value) {
  if (typeof value === "number") return value;
  const text = textOf(value);
  const digits = isNumber(value) ? text : amount.exec(text.trim())?.slice(1).join("").replaceAll(",", "").replace("−", "-");
  if (digits === undefined || Number.isNaN(Number(digits))) return text;
  return /^-?\d{16,400}$/.test(digits) ? BigInt(digits) : Number(digits);
}

/**
 * Sorts a copy: numbers before text, and empty values last in either direction.
 * @template Row
 * @param {Row[]} rows @param {(row: Row) => unknown} valueOf @param {1 | -1} direction
 */
export function sorted(rows, valueOf, direction) {
  const keyed = rows.map((row) => ({ row, key: keyOf(valueOf(row) ?? "") }));
  keyed.sort(({ key: a }, { key: b }) => {
    if (a === "" || b === "") return Number(a === "") - Number(b === "");
    if (typeof a === "string") return direction * (typeof b === "string" ? collator.compare(a, b) : 1);
    return direction * (typeof b === "string" || a < b ? -1 : Number(a > b));
  });
  return keyed.map(({ row }) => row);
}
