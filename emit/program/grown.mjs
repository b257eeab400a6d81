import { Failure } from "./failure.mjs";
import { membersOf } from "./members.mjs";
/** @import { Fields } from "./join.mjs" */

/** The members that say which row this is, while its others may change. */
const IDENTIFIERS = ["id", "sku", "url", "href", "link", "name", "title"];

const UNCLEAR_GROWTH =
  "The list seems to grow while its earlier rows change, so the new ones cannot be told from those already read. " +
  "Have the script give each row an id that never changes, and leave what changes out of its url, href, link, name and title.";

/** Tells a list that grows, as after "load more", from pages that replace one another. */
export class Growth {
  /** Whether the last page kept the rows of the one before. */
  hasGrown = false;
  /** These two count the rows before the first click and after the latest. */
  firstLength = 0;
  length = 0;
  hasShrunk = false;
  /** Whether a click has brought only unknown rows that have no identifiers. */
  hasStrangers = false;

  /**
   * The rows that a page adds to those of the one before.
   *
   * @param {Fields} page
   * @param {Fields} previous
   * @param {boolean} clicked
   * @returns {Fields}
   */
  added(page, previous, clicked) {
    const [hadGrown, extension] = [this.hasGrown, withoutEarlierRows(page, previous)];
    this.hasGrown = Boolean(extension);
    // A link to a page with many of the same names is more likely another week's or another region's.
    if (!clicked) return extension ?? page;
    const [old, rows] = longestChanged(page, previous);
    this.firstLength ||= old.length;
    this.length = rows.length;
    this.hasShrunk ||= rows.length < old.length;
    if (extension) return extension;
    const { fresh, identified } = newRows(old, rows, IDENTIFIERS);
    const keepsMost = (/** @type {string[]} */ unknown) => (rows.length > old.length || hadGrown) && 2 * (rows.length - unknown.length) > old.length;
    if (keepsMost(fresh) && (identified || rows.length - fresh.length === old.length)) {
      this.hasGrown = true;
      return new Map(
        [...page].map(([key, field]) => [key, field.isList ? { text: fewestNewRows(rowsAt(previous, key), rowsAt(page, key)).join(), isList: true } : field]),
      );
    }
    if (keepsMost(fewestNewRows(old, rows))) throw new Failure("script_error", UNCLEAR_GROWTH);
    this.hasStrangers ||= !identified;
    return page;
  }

  /** Refuses unknown rows in a list that only got longer, which pages that turn rarely do. */
  check() {
    if (this.hasStrangers && !this.hasShrunk && this.length >= 2 * this.firstLength) throw new Failure("script_error", UNCLEAR_GROWTH);
  }
}

/**
 * Drops the rows of the previous page. It gives nothing unless all its lists are still there and have only grown.
 *
 * @param {Fields} page
 * @param {Fields} previous
 */
function withoutEarlierRows(page, previous) {
  const added = new Map(page);
  for (const [key, { text: kept, isList }] of previous) {
    const field = page.get(key);
    if (!isList || !kept || !field?.isList) continue;
    if (!`${field.text},`.startsWith(`${kept},`)) return;
    added.set(key, { text: field.text.slice(kept.length + 1), isList: true });
  }
  return added;
}

/**
 * The rows, then and now, of the longest of previous's lists that is not the same in page.
 *
 * @param {Fields} page
 * @param {Fields} previous
 */
export function longestChanged(page, previous) {
  const changed = [...page].filter(([key, { text, isList }]) => isList && text !== previous.get(key)?.text);
  return changed.map(([key]) => [rowsAt(previous, key), rowsAt(page, key)]).reduce((a, b) => (b[0].length > a[0].length ? b : a), [[], []]);
}

/**
 * @param {Fields} page
 * @param {string} key
 */
export function rowsAt(page, key) {
  const field = page.get(key);
  return field?.isList ? membersOf(`[${field.text}]`).map(([, row]) => row) : [];
}

/**
 * Also knows a row by one identifier, when another has changed.
 *
 * @param {string[]} old
 * @param {string[]} rows
 */
function fewestNewRows(old, rows) {
  const choices = [IDENTIFIERS, ...IDENTIFIERS.map((name) => [name])];
  return choices.map((names) => newRows(old, rows, names).fresh).reduce((fewest, fresh) => (fresh.length < fewest.length ? fresh : fewest));
}

/**
 * Matches each old row with one of rows at most, and returns the others. It goes by the members
 * with these names if they tell the old rows apart, and else by the whole value.
 *
 * @param {string[]} old
 * @param {string[]} rows
 * @param {string[]} names
 * @returns {{fresh: string[], identified: boolean}}
 */
function newRows(old, rows, names) {
  /** @type {Map<string, number>} */
  const unmatched = new Map();
  const count = (/** @type {string} */ key, /** @type {number} */ step) => Number(unmatched.set(key, (unmatched.get(key) ?? 0) + step).get(key));
  for (const row of old) count(identity(row, names), 1);
  if (unmatched.size < old.length && names.length > 0) return newRows(old, rows, []);
  return { fresh: rows.filter((row) => count(identity(row, names), -1) < 0), identified: old.some((row) => identity(row, names) !== row) };
}

/**
 * @param {string} row
 * @param {string[]} names
 */
function identity(row, names) {
  const value = row[0] === "{" ? JSON.parse(row) : {};
  return names.flatMap((name) => ((value[name] ?? null) === null ? [] : name + JSON.stringify(value[name]))).join("") || row;
}
