import { asISODates, with24Hours } from "./dates.js";
import { isNumber, textOf } from "./json.js";

const collator = new Intl.Collator(undefined, { numeric: true });
const currency = new RegExp(String.raw`\b[A-Z]{1,2}\p{Sc}|\p{Sc}|\b(?:${Intl.supportedValuesOf("currency").join("|")})\b`, "gu");
/** Words, the first number with its separators, and the rest. */
const parts = /^(\D*?)((?:(?<![\p{L}.])[.,])?\d+(?:[.,'’]\d+|\s\d{3}(?!\d))*)(.*)$/su;
/** How a number is spelled with each decimal mark. */
const spellings = {
  ".": /^(?:\d*|[1-9]\d{0,2}(?:,\d\d)*(?:[,'’\s]\d{3})+)(?:\.\d+)?$/,
  ",": /^(?:\d*|[1-9]\d{0,2}(?:[.'’\s]\d{3})+)(?:,\d+)?$/,
};
const marks = /** @type {const} */ ([".", ","]);
const day = 86_400;
/** What stands after a number, with its size in the plain unit of its kind. @type {[RegExp, number][]} */
const magnitudes = [
  [/^\s?(?:[kK](?:i?B|[gmW])?|thousand|Tsd)\b/, 1e3],
  [/^\s?(?:M(?:i?B)?|million|Mio)\b/, 1e6],
  [/^\s?(?:Gi?B|bn|billion|Mrd)\b/, 1e9],
  [/^\s?(?:Ti?B|trillion)\b/, 1e12],
  [/^\s?m[glms]\b/, 1e-3],
  [/^\s?c[lm]\b/, 1e-2],
  [/^\s?min(?:ute)?s?\b/, 60],
  [/^\s?(?:h|hrs?|hours?)\b/, 3600],
  [/^\s?days?\b/, day],
  [/^\s?weeks?\b/, 7 * day],
  [/^\s?months?\b/, 30 * day],
  [/^\s?years?\b/, 365 * day],
];
/** Without a currency these are bytes and metres. @type {[RegExp, number][]} */
const moneyMagnitudes = [[/^\s?B\b/, 1e9], [/^m\b/, 1e6], ...magnitudes];

/** @typedef {{before: string, amount: number | bigint, after: string}} Key */

/** Unlike a number, a whole one keeps all its digits. @param {string} digits */
const exact = (digits) => (/^-?\d{16,400}$/.test(digits) ? BigInt(digits) : Number(digits));

/**
 * Reads the values of a column. Whether 1.005 is one or a thousand is settled by those of them that can be read in only one way.
 * @param {unknown[]} values @returns {(Key | undefined)[]}
 */
function keysOf(values) {
  const split = values.map((value) => (typeof value === "string" ? parts.exec(value.replace(currency, "").trim()) : null));
  const numbers = split.flatMap((found) => found?.[2] ?? []);
  const fitting = (/** @type {"." | ","} */ mark) => numbers.filter((digits) => spellings[mark].test(digits)).length;
  const preferred = fitting(",") > fitting(".") ? marks.toReversed() : marks;
  // Versions and IP addresses go part by part, also those that could pass for a number.
  const isDotted = 4 * numbers.filter((digits) => /\..*\./.test(digits) && !spellings[","].test(digits)).length >= numbers.length;
  // Among plain amounts, "from $5" and "kr 99" are amounts too.
  const isMostlyPlain = 2 * split.filter((found) => found && !/\p{L}/u.test(found[1])).length >= numbers.length;

  return values.map((value, index) => {
    const text = textOf(value ?? "").trim();
    if (text === "") return undefined;
    if (isNumber(value)) return { before: "", amount: exact(text), after: "" };
    const [, lead, digits, after] = split[index] ?? [];
    if (digits === undefined) return { before: text, amount: -Infinity, after: "" };
    const mark = isDotted ? undefined : preferred.find((each) => spellings[each].test(digits));
    if (!mark) return { before: lead.trim(), amount: parseInt(digits) || 0, after: digits.replace(/^\d+/, "") + after };
    // Accountants put a loss in brackets.
    const isNegative = /(?:^|\s)[-−–]$|^[-−–]\s*$/.test(lead) || (lead.trim() === "(" && /^\s*\)$/.test(after) && digits.includes(mark));
    const isMoney = text.search(currency) >= 0;
    const before = isMostlyPlain && (isMoney || /\s$/.test(lead)) ? "" : lead.replace(/(?:^|\s)[-−–+(~≈]\s*$/, "").trim();
    const amount = exact(
      (isNegative ? "-" : "") +
        digits
          .split(mark)
          .map((part) => part.replace(/\D/g, ""))
          .join("."),
    );
    const scale = (isMoney ? moneyMagnitudes : magnitudes).find(([pattern]) => pattern.test(after))?.[1];
    return { before, amount: scale ? Number(amount) * scale : amount, after };
  });
}

/** @param {Key} a @param {Key} b */
const compare = (a, b) =>
  collator.compare(a.before, b.before) || (a.amount < b.amount ? -1 : Number(a.amount > b.amount)) || collator.compare(a.after, b.after);

/**
 * Sorts a copy: amounts and dates by value and before text, and empty values last in either direction.
 * @template Row
 * @param {Row[]} rows @param {(row: Row) => unknown} valueOf @param {1 | -1} direction
 */
export function sorted(rows, valueOf, direction) {
  const keyed = keysOf(asISODates(rows.map(valueOf).map(with24Hours))).map((key, index) => ({ key, row: rows[index] }));
  keyed.sort(({ key: a }, { key: b }) => (a && b ? direction * compare(a, b) : Number(!a) - Number(!b)));
  return keyed.map(({ row }) => row);
}
