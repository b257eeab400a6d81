import { fill, h } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { button, row } from "./ui.js";

/** @import {Child} from "../lib/dom.js" */

export const pageSize = 50;

/**
 * A table of records, whose rows stack on a narrow screen.
 * @template Item
 * @param {Item[]} items @param {[label: string, classes: string, cell: (item: Item) => Child][]} columns
 * @param {(item: Item) => string} [keyOf] Tells rows apart that may look alike.
 */
export const list = (items, columns, keyOf) =>
  h(
    "table",
    { class: "list" },
    h(
      "thead",
      {},
      h(
        "tr",
        {},
        columns.map(([label, classes]) => h("th", { scope: "col", class: classes }, label || h("span", { class: "unseen" }, "Actions"))),
      ),
    ),
    h(
      "tbody",
      {},
      items.map((item) =>
        h(
          "tr",
          { "data-key": keyOf?.(item) },
          columns.map(([label, classes, cell]) => h("td", { class: classes, "data-label": label }, cell(item))),
        ),
      ),
    ),
  );

/**
 * Shows a long list a page at a time. Put element below what draw fills, and give the items to show.
 * @template Item
 * @param {(page: Item[], start: number) => unknown} draw
 */
export function pager(draw) {
  /** @type {Item[]} */
  let all = [];
  let start = 0;
  const range = h("span", { role: "status" });
  const previous = button("Previous", () => turn(start - pageSize));
  const next = button("Next", () => turn(start + pageSize));
  const buttons = row(previous, next);

  /** @param {number} to */
  function turn(to) {
    const focused = document.activeElement;
    const page = all.slice((start = to), to + pageSize);
    draw(page, to);
    fill(range, page.length ? `${number(to + 1)}–${number(to + page.length)} of ${number(all.length)}` : "Nothing matches");
    previous.disabled = to === 0;
    next.disabled = to + pageSize >= all.length;
    buttons.hidden = previous.disabled && next.disabled;
    if (focused === next && next.disabled) previous.focus();
    if (focused === previous && previous.disabled) next.focus();
  }

  return {
    element: h("div", { class: "pager" }, range, buttons),
    /** @param {Item[]} items @param {number} [from] */
    show(items, from = 0) {
      all = items;
      turn(Math.min(from, pageSize * Math.max(0, Math.ceil(items.length / pageSize) - 1)));
    },
  };
}

/** @type {Map<string, number>} */
const startsByName = new Map();

/**
 * A list with a pager, if it needs one. Drawn again under the same name, it stays on its page.
 * @template Item
 * @param {string} name @param {Item[]} items @param {Parameters<typeof list<Item>>[1]} columns @param {(item: Item) => string} [keyOf]
 */
export function pagedList(name, items, columns, keyOf) {
  const body = h("div");
  const pages = pager((/** @type {Item[]} */ page, start) => {
    startsByName.set(name, start);
    fill(body, list(page, columns, keyOf));
  });
  pages.show(items, startsByName.get(name));
  return [body, items.length > pageSize && pages.element];
}
