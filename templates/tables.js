// Every data table of a page, with each row as a record under the table's headings.
() => {
  const MAX_COLSPAN = 1000;
  const MAX_SLOTS = 2_000_000;

  let slots = 0;
  /** @param {number} count A few spans can describe a grid too large to hold. */
  const reserve = (count) => {
    if ((slots += count) > MAX_SLOTS) throw new Error(`The page's tables span more than ${MAX_SLOTS} cells; write a template for the one that you need.`);
  };

  /** @type {(parent: Element, selector: string) => Element[]} */
  const childrenOf = (parent, selector) => [...parent.children].filter((child) => child.matches(selector));

  /** @type {(node: Node) => string} A nested table is left out, being listed by itself. */
  const rawText = (node) => {
    if (node.nodeType === Node.TEXT_NODE) return node.nodeValue ?? "";
    const inner = /^(TABLE|SCRIPT|STYLE)$/.test(node.nodeName) ? "" : [...node.childNodes].map(rawText).join("");
    return /^(BR|P|DIV|LI|TABLE)$/.test(node.nodeName) ? ` ${inner} ` : inner;
  };
  /** @param {Node} node */
  const textOf = (node) => rawText(node).replace(/\s+/g, " ").trim();

  /**
   * Lays out a thead, tbody or tfoot, repeating a cell in every slot that it spans.
   *
   * @param {Element} section
   * @param {Set<number>} columns Gains the columns in which a cell starts.
   */
  const layOut = (section, columns) => {
    const rows = childrenOf(section, "tr").map((row) => ({
      cells: childrenOf(row, "td, th"),
      // The corner above a column of row headings is often an empty td.
      isHeading: section.matches("thead") || (childrenOf(row, "th").length > 0 && childrenOf(row, "td").every((cell) => !cell.previousElementSibling && !textOf(cell))),
      texts: /** @type {string[]} */ ([]),
    }));
    rows.forEach(({ cells, texts }, top) => {
      let left = 0;
      for (const cell of cells) {
        while (texts[left] !== undefined) left++;
        const [colspan, rowspan] = ["colspan", "rowspan"].map((name) => parseInt(cell.getAttribute(name) ?? "", 10));
        const width = colspan > 0 ? Math.min(colspan, MAX_COLSPAN) : 1;
        const spanned = rows.slice(top, rowspan === 0 ? rows.length : top + (rowspan > 0 ? rowspan : 1));
        reserve(width * spanned.length);
        const text = textOf(cell);
        for (const row of spanned) for (let x = left; x < left + width; x++) row.texts[x] ??= text;
        columns.add(left);
        left += width;
      }
    });
    return rows.filter(({ cells }) => cells.length > 0);
  };

  /** @param {string[]} names Numbers those that repeat. */
  const distinct = (names) => {
    const uses = new Map();
    return names.map((name) => {
      let unique = name;
      while (uses.has(unique)) unique = `${name} ${uses.set(name, uses.get(name) + 1).get(name)}`;
      uses.set(unique, 1);
      return unique;
    });
  };

  return [...document.querySelectorAll("table:not([role=presentation], [role=none])")].flatMap((table) => {
    const starts = new Set();
    const rows = ["thead", "tbody", "tfoot"].flatMap((tag) => childrenOf(table, tag)).flatMap((section) => layOut(section, starts));
    const columns = [...starts].sort((a, b) => a - b);
    const firstRecord = rows.findIndex((row) => !row.isHeading);
    // A table without headings is layout if it holds another, or has one row or one column.
    if (firstRecord < 0 || (firstRecord === 0 && (table.querySelector("table") || rows.length < 2 || columns.length < 2))) return [];

    reserve(rows.length * columns.length);
    const headings = rows.slice(0, firstRecord);
    const headers = distinct(columns.map((x, i) => [...new Set(headings.map((row) => row.texts[x]).filter(Boolean))].join(" / ") || `Column ${i + 1}`));
    return {
      caption: childrenOf(table, "caption").map(textOf)[0] ?? null,
      headers,
      rows: rows.slice(firstRecord).map((row) => Object.fromEntries(columns.map((x, i) => [headers[i], row.texts[x] ?? null]))),
    };
  });
};
