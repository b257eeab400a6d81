import { Failure } from "./failure.mjs";
import { shared } from "./generated.mjs";
import { membersOf } from "./members.mjs";

/**
 * The members of a page's value by quoted name, or "" for a value that is itself an array.
 * They stay JSON text, so that their order survives. A list's text lacks its brackets.
 *
 * @typedef {Map<string, {text: string, isList: boolean}>} Fields
 */

/**
 * @param {string} json Without white space between its tokens.
 * @returns {Fields}
 */
export function splitFields(json) {
  /** @type {Fields} */
  const fields = new Map();
  for (const [key, text] of json[0] === "{" ? membersOf(json) : [["", json]]) {
    fields.set(key, text[0] === "[" ? { text: text.slice(1, -1), isList: true } : { text, isList: false });
  }
  if ([...fields.values()].some(({ isList }) => isList)) return fields;
  throw new Failure("script_error", "Pages can be joined only if the script returns an array, or an object with an array in it.");
}

/** @param {Fields} page */
export const filledLists = (page) => [...page].filter(([, { text, isList }]) => isList && text);

/**
 * Drops the rows of the previous page if all its lists are still there and have only grown, as after "load more".
 *
 * @param {Fields} page
 * @param {Fields} previous
 */
export function withoutEarlierRows(page, previous) {
  const added = new Map(page);
  for (const [key, { text: kept }] of filledLists(previous)) {
    const field = page.get(key);
    if (!field?.isList) continue;
    if (!`${field.text},`.startsWith(`${kept},`)) return page;
    added.set(key, { text: field.text.slice(kept.length + 1), isList: true });
  }
  return added;
}

/**
 * The same for a list whose earlier rows changed or moved as it grew. It gives the page itself
 * unless the longest list kept most of its rows and gained some, now or before.
 *
 * @param {Fields} page
 * @param {Fields} previous
 * @param {boolean} hasGrown
 */
export function withoutKnownRows(page, previous, hasGrown) {
  const added = new Map(page);
  let [longest, isSameList] = [0, false];
  for (const [key, { text }] of filledLists(page)) {
    const earlier = previous.get(key);
    if (!earlier?.isList) continue;
    const [old, rows] = [earlier.text, text].map((list) => membersOf(`[${list}]`).map(([, row]) => row));
    const fresh = newRows(old, rows);
    added.set(key, { text: fresh.join(), isList: true });
    if (old.length > longest) [longest, isSameList] = [old.length, (rows.length > old.length || hasGrown) && 2 * (rows.length - fresh.length) > old.length];
  }
  return isSameList ? added : page;
}

/**
 * Matches each old row with one of rows at most, and returns the others.
 *
 * @param {string[]} old
 * @param {string[]} rows
 */
function newRows(old, rows) {
  const identify = new Set(old.map(identity)).size === old.length ? identity : String;
  /** @type {Map<string, number>} */
  const unmatched = new Map();
  const count = (/** @type {string} */ key, /** @type {number} */ step) => Number(unmatched.set(key, (unmatched.get(key) ?? 0) + step).get(key));
  for (const row of old) count(identify(row), 1);
  return rows.filter((row) => count(identify(row), -1) < 0);
}

/** @param {string} row */
function identity(row) {
  const value = row[0] === "{" ? JSON.parse(row) : {};
  const names = ["id", "sku", "url", "href", "link", "name", "title"].filter((name) => (value[name] ?? null) !== null);
  return names.map((name) => name + JSON.stringify(value[name])).join("") || row;
}

/**
 * Empties the lists that are just as on the first page, such as a page's tags.
 *
 * @param {Fields} page
 * @param {Fields} first
 * @returns {Fields}
 */
export function withoutConstants(page, first) {
  return new Map([...page].map(([key, field]) => [key, key && field.isList && field.text === first.get(key)?.text ? { text: "", isList: true } : field]));
}

/**
 * Adds a page's rows to the lists of all. The other fields stay those of the first page.
 *
 * @param {Fields} all
 * @param {Fields} page
 */
export function addRows(all, page) {
  if (all.has("") !== page.has("")) {
    throw new Failure("script_error", "The script returned an array on one page and an object on another. Return the same form on all.");
  }
  for (const [key, field] of page) {
    const known = all.get(key);
    if (field.isList && (!known || (known.text === "null" && !known.isList))) all.set(key, field);
    else if (field.isList && known?.isList) all.set(key, { text: known.text + (known.text && field.text && ",") + field.text, isList: true });
    else if (known && field.isList !== known.isList && (field.isList || field.text !== "null")) {
      throw new Failure("script_error", `The field ${key} is an array on one page but not on another. Return the same form on all.`);
    }
  }
  if ([...all.values()].reduce((size, { text }) => size + text.length, 0) > shared.maxResultBytes) {
    throw new Failure("too_large", `The pages hold more than ${shared.maxResultBytes >> 20} MB of JSON. Lower maxPages, or return fewer fields.`);
  }
}

/** @param {Fields} all */
export function joinFields(all) {
  const members = [...all].map(([key, { text, isList }]) => (key && `${key}:`) + (isList ? `[${text}]` : text));
  return all.has("") ? members[0] : `{${members}}`;
}
