/**
 * What a page says and looks like, apart from the script's value.
 *
 * @typedef {object} Summary
 * @property {string} title
 * @property {string} heading
 * @property {string[]} lines The first and the last lines of its text.
 * @property {string[]} marks The ids, classes and kinds of the elements around those lines.
 * @property {number} linked The highest value that a link gives the paging parameter, or -1.
 * @property {string} [next] The address of a link that says that it leads to the next page.
 */

/**
 * Summarises the current document. It reads only the markup, so that every engine sees the same.
 *
 * @param {{param?: string, next?: boolean, withText: boolean}} wanted The paging parameter if there is one, and whether to look for a next link.
 * @param {(link: Element) => boolean} isShown
 * @returns {Summary}
 */
function summarizePage({ param, next, withText }, isShown = () => true) {
  const [MAX_LINES, MAX_MARKS] = [120, 60];
  const clean = (/** @type {unknown} */ text) =>
    String(text ?? "")
      .replace(/\s+/g, " ")
      .trim()
      .slice(0, 120);
  const marks = new Set();

  /** @param {boolean} forward */
  function linesFrom(forward) {
    /** @type {string[]} */
    const lines = [];
    let line = "";
    const endLine = () => {
      if (line.trim()) lines.push(clean(line));
      line = "";
    };
    (function walk(/** @type {Element} */ parent) {
      for (
        let node = forward ? parent.firstChild : parent.lastChild;
        node && lines.length < MAX_LINES;
        node = forward ? node.nextSibling : node.previousSibling
      ) {
        if (node.nodeType === 3) line = forward ? line + node.nodeValue : node.nodeValue + line;
        const element = /** @type {Element} */ (node);
        if (node.nodeType !== 1 || /^(script|style|noscript|template|svg|select)$/.test(element.localName)) continue;
        if (element.hasAttribute("hidden") || /display: ?none/.test(element.getAttribute("style") ?? "")) continue;
        const mark = element.getAttribute("id") || element.getAttribute("class") || /^(ul|ol|table|form|nav|main)$/.exec(element.localName)?.[0];
        if (mark && marks.size < MAX_MARKS) marks.add(mark);
        const isInline = /^(span|b|strong|em|i|bdi|mark)$/.test(element.localName);
        if (isInline) line = forward ? `${line} ` : ` ${line}`;
        else endLine();
        walk(element);
        if (isInline) line = forward ? `${line} ` : ` ${line}`;
        else endLine();
      }
    })(document.body);
    endLine();
    return lines;
  }

  const lines = withText && document.body ? linesFrom(true) : [];
  if (lines.length >= MAX_LINES) lines.push(...linesFrom(false));
  let linked = -1;
  for (const name of param ? new Set([param, encodeURIComponent(param)]) : []) {
    for (const link of document.querySelectorAll(`a[href*=${JSON.stringify(`${name}=`)}]`)) {
      const pair = String(link.getAttribute("href"))
        .split(/[?&#]/)
        .find((pair) => pair.startsWith(`${name}=`));
      linked = Math.max(linked, Number(/=(\d+)$/.exec(pair ?? "")?.[1] ?? -1));
    }
  }
  const isNext = (/** @type {Element} */ link) =>
    /\bnext\b/i.test(link.getAttribute("rel") ?? "") || /^[^\w]*next( page)?[^\w]*$/i.test(link.textContent ?? "");
  const isUsable = (/** @type {Element} */ link) => !link.closest("[hidden], .disabled, [disabled], [aria-disabled=true], [style*=none]") && isShown(link);
  const links = /** @type {HTMLAnchorElement[]} */ (next ? [...document.querySelectorAll("a[rel][href], a[href*='?'], a[href*=page]")] : []);
  const onward = links.find((link) => isNext(link) && isUsable(link))?.href;
  return { next: onward, title: clean(document.title), heading: clean(document.querySelector("h1")?.textContent), lines, marks: [...marks], linked };
}
