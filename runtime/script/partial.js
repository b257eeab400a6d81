/** Makes the tests for a document that holds only a part of what it stands for. */
function createPartialChecks() {
  return {
    /**
     * How many rows a list has that keeps only its visible ones in the document, or 0 for any other.
     *
     * @param {Element[]} rows
     */
    virtualRows(rows) {
      const [first, last] = [rows[0], rows[rows.length - 1]];
      if (rows.length < 3 || rows.length > 300) return 0;
      const styleOf = (/** @type {Element} */ element) => element.getAttribute("style") ?? "";
      const isSized = (/** @type {Element} */ element) =>
        /(^|;)\s*(height|padding[\w-]*)\s*:[^;]*\d{3,}(\.\d+)?px/.test(styleOf(element)) && !rows.includes(element);
      const isPlaced = /(^|;)\s*(top|transform)\s*:/.test(styleOf(last));
      // Sizes are asked only of a list with such marks, since that lays out the whole page.
      for (let box = first.parentElement, level = 0; box && box !== document.body && level < 4; box = box.parentElement, level++) {
        if (!box.contains(last) || !(isPlaced || [box, ...box.children].some(isSized))) continue;
        const places = rows.map((row) => row.getBoundingClientRect());
        const span = Math.max(...places.map(({ bottom }) => bottom)) - Math.min(...places.map(({ top }) => top));
        const textOf = (/** @type {Element[]} */ elements) =>
          elements
            .map((each) => each.textContent)
            .join("")
            .replace(/\s/g, "").length;
        let view = box;
        while (view.parentElement && !/auto|scroll/.test(getComputedStyle(view).overflowY)) view = view.parentElement;
        const height = Math.min(view.clientHeight, innerHeight);
        // The rows fill the view, and the room that is left for others is blank.
        const hasRoom = box.scrollHeight - span > Math.max(span / 4, (2 * span) / rows.length) && box.scrollHeight > height + 1;
        if (hasRoom && span > height * 0.7 && textOf([box]) < textOf(rows) * 1.3) return Math.round((rows.length * box.scrollHeight) / span);
      }
      return 0;
    },

    /** Whether the markup may have ended inside an element. After a whole document's end tags there is mostly a line break. */
    endsOpen() {
      const last = document.body?.lastChild;
      return document.contentType === "text/html" && (!last || last.nodeType === Node.ELEMENT_NODE || Boolean(last.nodeValue?.trim()));
    },

    /**
     * Chromium shows what it has of a compressed page whose stream was cut, and reports nothing.
     *
     * @param {string} markup Of a page without the end tags of its body, which are optional.
     */
    isCutShort(markup) {
      const tags = markup.replace(/<!--.*?-->|<(script|style|textarea)\b.*?<\/\1\s*>/gis, "");
      const count = (/** @type {string} */ tag) => tags.match(new RegExp(`<${tag}[\\s>]`, "gi"))?.length ?? 0;
      const containers = ["div", "ul", "ol", "dl", "table", "main", "section", "article", "a", "span", "script", "style", "title"];
      return /<[a-z/][^<>]*$|<$/i.test(tags.slice(-2000)) || containers.some((tag) => count(tag) > count(`/${tag}`));
    },
  };
}
