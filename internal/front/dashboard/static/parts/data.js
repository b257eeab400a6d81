import { fill, h } from "../lib/dom.js";
import { number, shorten } from "../lib/format.js";
import { isNumber, isRecord, textOf } from "../lib/json.js";
import { sorted } from "../lib/order.js";
import { input } from "./form.js";
import { pager } from "./list.js";
import { button, linkIfWeb, muted, switcher } from "./ui.js";

/** @typedef {{name: string, of(row: unknown): unknown}} Column */

const mostColumns = 60;
const mostLists = 5;
const mostCellChars = 300;
const mostJSONChars = 100_000;

/** @typedef {{member?: string, rows: number[]}} Shown The rows of a list that the filter leaves, by their places and in the table's order. */

/**
 * A result's data: its lists as tables, and all of it as JSON.
 * @param {unknown} data @param {(shown: Shown | undefined) => void} [onShow] It gets undefined for a view that is no list.
 */
export function dataView(data, onShow) {
  const body = h("div");
  const filter = input({ type: "search", placeholder: "Filter rows", "aria-label": "Filter rows" });
  /** @type {[string, () => unknown][]} */
  const views = tablesOf(data).map(([label, rows, list]) => [
    label,
    () =>
      fill(
        body,
        table(rows, filter, (places) => onShow?.(list && { ...list, rows: places })),
      ),
  ]);
  views.push([
    "JSON",
    () => {
      onShow?.(undefined);
      filter.hidden = true;
      fill(body, json(data));
    },
  ]);
  views[0][1]();
  return [views.length > 1 && h("div", { class: "row tools" }, switcher("View", views), filter), body];
}

/** @param {unknown} data @returns {[label: string, rows: unknown[], list?: {member?: string}][]} */
function tablesOf(data) {
  if (Array.isArray(data)) return data.length ? [["Table", data, {}]] : [];
  const members = isRecord(data) ? Object.entries(data) : [];
  if (members.length === 0) return [];
  const longest = listsIn(data)
    .sort(([, a], [, b]) => b.length - a.length)
    .slice(0, mostLists);
  const tables = longest.map(([member, rows]) => /** @type {ReturnType<typeof tablesOf>[0]} */ ([member, rows, { member }]));
  return [...tables, ["Fields", members.map(([field, value]) => ({ field, value }))]];
}

/** The lists of records in a record, also those that an API wraps in others. @param {unknown} data @returns {[path: string, rows: unknown[]][]} */
function listsIn(data, prefix = "") {
  return Object.entries(isRecord(data) ? data : {}).flatMap(([name, value]) =>
    Array.isArray(value) && isRecord(value[0]) ? [[prefix + name, value]] : listsIn(value, `${prefix}${name}.`),
  );
}

/** @param {unknown[]} rows @returns {Column[]} */
function columnsOf(rows) {
  if (rows.every(Array.isArray)) {
    const length = rows.reduce((most, row) => Math.max(most, row.length), 0);
    return Array.from({ length }, (_, index) => ({ name: String(index + 1), of: (row) => /** @type {unknown[]} */ (row)[index] }));
  }
  /** @type {Set<string>} */
  const names = new Set();
  for (const row of rows) if (isRecord(row)) for (const name in row) names.add(name);
  /** @type {Column[]} */
  const columns = [...names].map((name) => ({ name, of: (row) => (isRecord(row) && Object.hasOwn(row, name) ? row[name] : undefined) }));
  return rows.every(isRecord) ? columns : [{ name: "value", of: (row) => (isRecord(row) ? undefined : row) }, ...columns];
}

/** @param {unknown[]} rows @param {HTMLInputElement} filter @param {(places: number[]) => void} onShow */
function table(rows, filter, onShow) {
  const all = columnsOf(rows);
  const columns = all.slice(0, mostColumns);
  const alignments = columns.map((column) => rows.every((row) => isNumber(column.of(row) ?? 0)) && "end");
  const headers = columns.map((column, index) =>
    h(
      "th",
      { scope: "col", class: alignments[index] },
      button(shorten(column.name, 60) || "(no name)", () => sortBy(index), { class: "plain" }),
    ),
  );
  const body = h("tbody");
  const scroller = h(
    "div",
    { class: "scroller", tabindex: 0, role: "region", "aria-label": "Data" },
    h("table", { class: "data" }, h("thead", {}, h("tr", {}, headers)), body),
  );
  const pages = pager((page) => {
    fill(
      body,
      page.map((row) =>
        h(
          "tr",
          {},
          columns.map((column, index) => h("td", { class: alignments[index] }, cell(column.of(row)))),
        ),
      ),
    );
    scroller.scrollTop = 0;
  });

  const given = rows.map((row, place) => ({ row, place, text: "" }));
  let ordered = given;
  function show() {
    const wanted = filter.value.trim().toLowerCase();
    /** @param {typeof given[0]} entry */
    const matches = (entry) =>
      (entry.text ||= columns
        .map((column) => textOf(column.of(entry.row)))
        .join("\n")
        .toLowerCase()).includes(wanted);
    const shown = wanted ? ordered.filter(matches) : ordered;
    pages.show(shown.map(({ row }) => row));
    onShow(shown.map(({ place }) => place));
  }
  /** Ascending, descending, and then as the page gave them. @param {number} index */
  function sortBy(index) {
    const was = headers[index].ariaSort;
    const order = was === null ? "ascending" : was === "ascending" ? "descending" : null;
    headers.forEach((header, other) => (header.ariaSort = other === index ? order : null));
    ordered = order ? sorted(given, ({ row }) => columns[index].of(row), order === "ascending" ? 1 : -1) : given;
    show();
  }

  Object.assign(filter, { value: "", hidden: false, oninput: show });
  show();
  return [scroller, pages.element, all.length > mostColumns && cutShort(`${mostColumns} of ${number(all.length)} columns`)];
}

/** @param {unknown} value */
function cell(value) {
  return value === null ? muted("null") : linkIfWeb(textOf(value), shorten(textOf(value), mostCellChars));
}

/** @param {unknown} data */
function json(data) {
  const text = JSON.stringify(data, null, 2);
  return [
    h("pre", { class: "scroller wrapped", tabindex: 0, role: "region", "aria-label": "Data as JSON" }, shorten(text, mostJSONChars)),
    text.length > mostJSONChars && cutShort(`${number(mostJSONChars)} of ${number(text.length)} characters`),
  ];
}

/** @param {string} part */
const cutShort = (part) => h("p", { class: "pager" }, `These are the first ${part}. An export has everything.`);
