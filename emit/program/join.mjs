import { Failure } from "./failure.mjs";
import { shared } from "./generated.mjs";
import { Growth, longestChanged, rowsAt } from "./grown.mjs";
import { membersOf } from "./members.mjs";
/** @import { Value } from "./progress.mjs" */

/**
 * The script's value on one page, and the way on from there, for which a parameter grows by step.
 *
 * @typedef {Value & {evidence: PageEvidence, nextUrl?: string, next?: (step: number) => Promise<ListPage>}} ListPage
 */

/**
 * The members of a page's value by quoted name, or "" for a value that is itself an array.
 * They stay JSON text, so that their order survives. A list's text lacks its brackets.
 *
 * @typedef {Map<string, {text: string, isList: boolean}>} Fields
 */

/** @param {string} [param] Whether its name says that it counts rows from 0. */
export const isOffset = (param = "") => /offset|skip/i.test(param);

/**
 * Follows the pages from the first, joins their data, and notes why they came to an end. A failure on any of them fails the whole.
 *
 * @param {{next?: string, param?: string, scroll?: boolean, maxPages: number, onPage?: () => void}} rules
 * @param {ListPage} page
 * @param {Evidence} evidence
 * @returns {Promise<Value & {countsRows?: boolean}>}
 */
export async function joinPages(rules, page, evidence) {
  const pages = (evidence.pages = [page.evidence]);
  if (page.empty) return page;
  let [previous, countsRows] = [splitFields(page.json), isOffset(rules.param)];
  const [all, growth] = [[previous], new Growth()];
  /** @type {Map<string | undefined, number>} The number of the page at each address, and with each set of rows. */
  const numbers = new Map();
  const note = (/** @type {Fields} */ added) => {
    const addresses = page.evidence.reply ? [] : [page.evidence.asked, page.evidence.url];
    rules.onPage?.();
    page.evidence.digest = textOfRows(previous);
    for (const mark of [textOfRows(previous), textOfRows(added), ...addresses]) if (mark) numbers.set(mark, pages.length);
  };
  const rowsIn = (/** @type {Fields} */ fields) => rowsAt(fields, mainKey(all, rules)).length;

  /** @returns {Promise<Ending | undefined>} */
  async function turn() {
    const [{ next, nextUrl }, step] = [page, countsRows ? rowsIn(previous) : 1];
    if (!next || !textOfRows(previous) || numbers.get(nextUrl) === pages.length) return { reason: "last" };
    if (numbers.has(nextUrl)) return { reason: "loop", earlier: numbers.get(nextUrl) };
    if (pages.length >= rules.maxPages) return { reason: "capped" };
    page = await next(step);
    const ending = { page: page.evidence, nextUrl: page.nextUrl, step, isList: /^\[|^\{.*":\[/s.test(page.json) };
    if (rules.param && page.evidence.status === 404) return { ...ending, reason: "missing" };
    const current = page.empty ? new Map() : splitFields(page.json);
    if (!textOfRows(current)) return { ...ending, reason: "empty" };
    let added = current;
    // Scrolling delivers only new rows, which may well equal earlier ones.
    if (!rules.scroll) {
      const earlier = numbers.get(textOfRows(current)) ?? numbers.get(page.evidence.url);
      if (earlier) return { ...ending, reason: "repeat", earlier };
      // After a short page, a longer one with rows of the first is the list's start, for a run that began a little later.
      const [rows, firstRows] = [current, all[0]].map((fields) => rowsAt(fields, mainKey(all, rules)));
      const isAfterShort = all.length > 1 && rowsIn(all[all.length - 1]) < Math.min(rowsIn(all[all.length - 2]), rows.length);
      if (rules.param && isAfterShort && rows.some((row) => firstRows.includes(row))) return { ...ending, reason: "repeat", earlier: 1 };
      // A page that begins with most rows of the one before shows that the parameter counts rows.
      const common = rules.param ? overlap(current, previous) : 0;
      const moved = rowsIn(previous) - common;
      countsRows ||= common > 0 && moved <= 2 && (common >= moved || common === rowsIn(current));
      added = rules.next ? growth.added(current, previous, !nextUrl) : countsRows ? withoutFirst(current, previous, common) : current;
      if (filledLists(added).every(([key]) => key && isAsFirst(added, all[0], key))) return { ...ending, reason: countsRows ? "last" : "empty" };
      // A list may grow by the rows of an earlier page, if the site sends those again.
      const isVaried = filledLists(added).some(([key]) => new Set(rowsAt(added, key)).size > 1);
      if (isVaried && numbers.has(textOfRows(added))) return { ...ending, reason: "repeat", earlier: numbers.get(textOfRows(added)) };
    }
    checkForm(all, added);
    previous = current;
    all.push(added);
    pages.push(page.evidence);
    note(added);
  }

  note(previous);
  let ending;
  try {
    while (!ending) ending = await turn();
  } catch (error) {
    if (!rules.param || /** @type {Failure} */ (error).status !== 404) throw failureIn(`Page ${pages.length + 1}`, error);
    ending = { reason: "missing", page: { position: String(Number(page.evidence.position || 1) + 1) } };
  }
  growth.check();
  evidence.ending = ending;
  const main = mainKey(all, rules);
  pages.forEach((each, i) => (each.rows = rowsAt(all[i], main).length));
  return { json: joinFields(all, rules), empty: false, countsRows };
}

/**
 * Says where in a run a failure happened.
 *
 * @param {string} place
 * @param {unknown} error
 */
export const failureIn = (place, error) => (error instanceof Failure ? Object.assign(error, { message: `${place}: ${error.message}` }) : error);

/**
 * A value's rows as one text, which is blank if it has none.
 *
 * @param {Value} value
 */
export function rowsOf({ json, empty }) {
  try {
    return empty ? "" : textOfRows(splitFields(json));
  } catch {
    return "";
  }
}

/**
 * @param {string} json Without white space between its tokens.
 * @returns {Fields}
 */
function splitFields(json) {
  /** @type {Fields} */
  const fields = new Map();
  for (const [key, text] of json[0] === "{" ? membersOf(json) : [["", json]]) {
    fields.set(key, text[0] === "[" ? { text: text.slice(1, -1), isList: true } : { text, isList: false });
  }
  if ([...fields.values()].some(({ isList }) => isList)) return fields;
  throw new Failure("script_error", "Pages can be joined only if the script returns an array, or an object with an array in it.");
}

/** @param {Fields} page */
const filledLists = (page) => [...page].filter(([, { text, isList }]) => isList && text);

/** A parameter by which a row's link remembers the list's own query, and so differs between two copies of a page. */
const WAY_BACK = /[?&][\w.-]+=[\w.-]+%3D[^"&#\\]*/g;

/** @param {Fields} page */
const textOfRows = (page) =>
  filledLists(page)
    .map(([key, { text }]) => `${key}[${text.replace(WAY_BACK, "")}]`)
    .join("");

/** @type {(page: Fields, first: Fields, key: string) => boolean} */
const isAsFirst = (page, first, key) => page.get(key)?.text === first.get(key)?.text;

/**
 * Counts the rows at the end of previous with which page begins.
 *
 * @param {Fields} page
 * @param {Fields} previous
 */
function overlap(page, previous) {
  const [old, rows] = longestChanged(page, previous);
  const start = old.findIndex((_, from) => old.length - from <= rows.length && old.every((row, i) => i < from || row === rows[i - from]));
  return start < 0 ? 0 : old.length - start;
}

/**
 * Drops so many rows from each list that is as long as the one that overlap went by.
 *
 * @type {(page: Fields, previous: Fields, count: number) => Fields}
 */
function withoutFirst(page, previous, count) {
  const { length } = longestChanged(page, previous)[1];
  return new Map(
    [...page].map(([key, field]) => [
      key,
      field.isList && rowsAt(page, key).length === length ? { ...field, text: rowsAt(page, key).slice(count).join() } : field,
    ]),
  );
}

/**
 * @param {Fields[]} all
 * @param {Fields} page
 */
function checkForm(all, page) {
  if (all[0].has("") !== page.has("")) {
    throw new Failure("script_error", "The script returned an array on one page and an object on another. Return the same form on all.");
  }
  for (const key of page.keys()) {
    const given = [...all, page].flatMap((each) => each.get(key) ?? []).filter(({ text, isList }) => isList || text !== "null");
    if (given.some(({ isList }) => isList !== given[0].isList) && (all[0].has(key) || given[0].isList)) {
      throw new Failure("script_error", `The field ${key} is an array on one page but not on another. Return the same form on all.`);
    }
  }
  if ([...all, page].reduce((size, each) => [...each.values()].reduce((sum, { text }) => sum + text.length, size), 0) > shared.maxResultBytes) {
    throw new Failure("too_large", `The pages hold more than ${shared.maxResultBytes >> 20} MB of JSON. Lower maxPages, or return fewer fields.`);
  }
}

/** @type {(all: Fields[], key: string) => string[]} The rows of a list on each page that has some. */
const runsOf = (all, key) => all.flatMap((page) => (page.get(key)?.isList && page.get(key)?.text) || []);

/** @type {(all: Fields[], rules: {scroll?: boolean}, key: string) => boolean} */
const varies = (all, { scroll }, key) => !key || runsOf(all.slice(1), key).some((text) => scroll || text !== all[0].get(key)?.text);

/**
 * Names the list that goes on from page to page: the longest of those that vary, or else of all.
 *
 * @type {(all: Fields[], rules: {scroll?: boolean}) => string}
 */
function mainKey(all, rules) {
  const keys = [...new Set(all.flatMap((page) => filledLists(page).map(([key]) => key)))];
  const rank = (/** @type {string} */ key) => all.reduce((rows, page) => rows + rowsAt(page, key).length, varies(all, rules, key) ? shared.maxResultBytes : 0);
  return keys.length > 1 ? keys.reduce((best, key) => (rank(key) > rank(best) ? key : best)) : keys[0];
}

/**
 * Joins the lists. The other fields stay those of the first page.
 *
 * @type {(all: Fields[], rules: {scroll?: boolean}) => string}
 */
function joinFields(all, rules) {
  const [main, keys] = [mainKey(all, rules), new Set(all.flatMap((page, i) => [...page].filter(([, { isList }]) => isList || i === 0).map(([key]) => key)))];
  const members = [...keys].map((key) => {
    if (!all.some((page) => page.get(key)?.isList)) return `${key}:${all[0].get(key)?.text}`;
    // A list that never varies is kept once, as a page's tags are, unless it is a column beside the main one that repeats its values.
    const first = rowsAt(all[0], key);
    const isKept =
      varies(all, rules, key) || (new Set(first).size < first.length && all.every((page) => rowsAt(page, key).length === rowsAt(page, main).length));
    return `${key && `${key}:`}[${runsOf(all, key).slice(0, isKept ? undefined : 1)}]`;
  });
  return keys.has("") ? members[0] : `{${members}}`;
}
