/**
 * A piece of content that is lower than the view, such as a row of a list.
 *
 * @typedef {object} SeenRow
 * @property {Element} element
 * @property {Element} parent
 * @property {string} path The tags of its ancestors, by which its list is known when that is built anew.
 * @property {string} text
 * @property {DOMRect} place Within all the content of the box that scrolls.
 * @property {Element} copy
 */

/**
 * Makes the helper that remembers the rows which a virtual list removes or reuses as it is scrolled.
 *
 * @param {ReturnType<typeof createCopier>} copier
 */
function createRowKeeper({ copyTree, shownChildren, isElement }) {
  /** @type {Map<Element, SeenRow[]>} The rows of each box, in order. */
  const seen = new Map();
  /** @type {Set<SeenRow>} */
  const gone = new Set();

  /** @returns {string} With that of shadow trees. */
  const textOf = (/** @type {Node} */ node) => (node.nodeType === Node.TEXT_NODE ? (node.nodeValue ?? "") : shownChildren(node).map(textOf).join(""));

  /**
   * @param {Element} box
   * @param {SeenRow[]} known
   * @param {number} ahead How far to look below the view.
   * @returns {Omit<SeenRow, "copy">[]} Those near the view, from the top down.
   */
  function rowsNow(box, known, ahead) {
    const frame = box === box.ownerDocument.scrollingElement ? new DOMRect() : box.getBoundingClientRect();
    const view = Math.min(box.clientHeight, innerHeight);
    const [lists, paths] = [new Set(known.map((row) => row.parent)), new Set(known.map((row) => row.path))];
    /** @type {(parent: Element, path: string) => Omit<SeenRow, "copy">[]} */
    const below = (parent, path) =>
      shownChildren(parent).flatMap((element) => {
        if (!isElement(element)) return [];
        const { x, y, width, height } = element.getBoundingClientRect();
        const extent = Math.max(height, element.scrollHeight);
        if (extent > 0 && (y - frame.y > view + ahead || y - frame.y + extent < -view)) return [];
        const { display, position } = getComputedStyle(element);
        if (display === "none" || position === "sticky" || position === "fixed") return [];
        const inner = `${path} ${element.localName}`;
        // At its end a list may be lower than the view.
        const wasList = lists.has(element) || (paths.has(inner) && !lists.has(parent));
        const isWrapper = wasList || height === 0 || extent >= view - 1;
        if (isWrapper && shownChildren(element).some(isElement)) return below(element, inner);
        const text = textOf(element).trim() || [...element.querySelectorAll("img")].map((image) => image.src).join();
        return height > 0 && text ? [{ element, parent, path, text, place: new DOMRect(x - frame.x, y - frame.y + box.scrollTop, width, height) }] : [];
      });
    return below(box, "").sort((a, b) => a.place.top - b.place.top);
  }

  /** @type {(area: DOMRect, place: DOMRect) => boolean} */
  const covers = (area, { x, y, width, height }) =>
    area.top <= y + height / 2 && y + height / 2 < area.bottom && area.left <= x + width / 2 && x + width / 2 <= area.right;

  return {
    /**
     * Notes the rows that a box has now.
     *
     * @param {Element} box
     * @param {number} ahead The longest step that may come next.
     * @returns {number} How far down its content goes on without a gap.
     */
    look(box, ahead) {
      const known = seen.get(box) ?? [];
      const now = rowsNow(box, known, ahead);
      const present = new Map(known.filter((row) => !gone.has(row)).map((row) => [row.element, row]));
      /** @type {SeenRow[]} */
      const fresh = [];
      for (const row of now) {
        const same = present.get(row.element);
        if (same?.text === row.text && present.delete(row.element)) Object.assign(same, row);
        else fresh.push({ ...row, copy: copyTree(row.element) });
      }
      // A row that is merely far from the view is still there. If it is reused, it comes into view again.
      const near = new Set(now.map((row) => row.element));
      const left = [...present.values()].filter(({ element }) => near.has(element) || !element.checkVisibility());
      // What goes while it is in view, or gives its place to another row, was a placeholder or has been drawn again.
      const isInView = (/** @type {DOMRect} */ { top, bottom }) => top >= box.scrollTop && bottom <= box.scrollTop + box.clientHeight;
      const replaced = new Set(left.filter(({ place }) => isInView(place) || fresh.some((row) => covers(row.place, place))));
      for (const row of left) gone.add(row);
      seen.set(box, [...known.filter((row) => !replaced.has(row)), ...fresh]);
      return now.reduce((reach, { place }) => (place.top < reach + box.clientHeight / 2 ? Math.max(reach, place.bottom) : reach), box.scrollTop);
    },

    /** @returns {(parent: Node, children: Node[]) => Node[]} Gives a list all the rows that it has had. */
    restorer() {
      /** @type {Map<Node, SeenRow[]>} */
      const lists = new Map();
      for (const [box, rows] of seen) {
        const latest = new Map(rows.filter((row) => row.parent.isConnected).map((row) => [row.path, row.parent]));
        const grouped = Map.groupBy(rows, (row) => (row.parent.isConnected ? row.parent : (latest.get(row.path) ?? box)));
        for (const [parent, list] of grouped) if (list.some((row) => gone.has(row))) lists.set(parent, list);
      }
      return (parent, children) => {
        const rows = lists.get(parent);
        if (!rows) return children;
        const kept = new Set(rows.filter((row) => !gone.has(row)).map((row) => /** @type {Node} */ (row.element)));
        const at = Math.max(
          0,
          children.findIndex((child) => kept.has(child)),
        );
        const others = children.filter((child) => !kept.has(child));
        return [...others.slice(0, at), ...rows.map((row) => (gone.has(row) ? row.copy : row.element)), ...others.slice(at)];
      };
    },
  };
}
