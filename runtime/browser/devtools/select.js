/**
 * Finds what Playwright would for CSS or XPath. Its CSS sees into open shadow trees, whose host counts as their parent.
 *
 * @param {string} selector
 * @param {boolean} [anyWillDo] The caller asks only whether there is a match.
 * @returns {Node[]}
 */
function selectAll(selector, anyWillDo) {
  const text = selector.trim();
  if (/^(xpath=|\(*\/\/|\.\.)/.test(text)) {
    const found = document.evaluate(text.replace(/^xpath=/, ""), document, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
    return Array.from({ length: found.snapshotLength }, (_, i) => /** @type {Node} */ (found.snapshotItem(i)));
  }
  const css = text.replace(/^css=/, "");
  const matches = [...document.querySelectorAll(css)];
  if (anyWillDo && matches.length > 0) return matches;

  /** @type {Element[]} */
  const shadowed = [];
  /** @param {Document | ShadowRoot} root */
  function collect(root) {
    for (const element of root.querySelectorAll("*")) {
      if (root !== document) shadowed.push(element);
      if (element.shadowRoot) collect(element.shadowRoot);
    }
  }
  collect(document);
  if (shadowed.length === 0) return matches;

  /** @type {string[][]} Each selector of the list, as compounds with combinators between them. */
  const chains = [[""]];
  let depth = 0;
  for (const [token] of css.matchAll(/\\[\da-f]{1,6}\s?|\\.|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\s*[,>+~]\s*|\s+|./gis)) {
    const chain = chains[chains.length - 1];
    depth += Number(token === "(" || token === "[") - Number(token === ")" || token === "]");
    if (depth > 0 || !/^[\s,>+~]+$/.test(token)) chain[chain.length - 1] += token;
    else if (token.includes(",")) chains.push([""]);
    else chain.push(token.trim(), "");
  }

  /**
   * @param {Element} element
   * @param {string[]} chain
   * @returns {boolean}
   */
  function fits(element, chain) {
    if (!element.matches(chain[chain.length - 1])) return false;
    if (chain.length === 1) return true;
    const combinator = chain[chain.length - 2];
    const step = (/** @type {Element} */ from) =>
      combinator === "+" || combinator === "~" ? from.previousElementSibling : (from.parentElement ?? /** @type {ShadowRoot} */ (from.parentNode).host);
    for (let other = step(element); other; other = step(other)) {
      if (fits(other, chain.slice(0, -2))) return true;
      if (combinator === ">" || combinator === "+") break;
    }
    return false;
  }
  return [...matches, ...shadowed.filter((element) => chains.some((chain) => fits(element, chain)))];
}
