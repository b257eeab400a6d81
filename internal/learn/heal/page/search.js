/* global createSelectors, takeSnapshot */

/** @type {(search: Search, css: string) => Element[]} */
function findAll({ method, scopes }, css) {
  const found = scopes.flatMap((scope) => (method === "querySelectorAll" ? [...scope.querySelectorAll(css)] : (/** @type {Element} */ (scope)[method](css) ?? [])));
  return [...new Set(found)];
}

/** @type {(a: Element[], b: Element[]) => boolean} */
const areSame = (a, b) => a.length === b.length && new Set([...a, ...b]).size === a.length;

/**
 * Writes the plainest CSS with which a search finds the wanted elements and no other.
 *
 * @param {Search} search
 * @param {Element[]} wanted
 * @returns {string} Empty if there is none.
 */
function writeSelector(search, wanted) {
  const page = takeSnapshot(true);
  const boxesOf = (/** @type {Set<Node>} */ nodes) => page.boxes.filter(({ element }) => nodes.has(element));
  const [boxes, scopes] = [boxesOf(new Set(wanted)), boxesOf(new Set(search.scopes))];
  const strict = { ...search, method: search.method === "closest" ? search.method : /** @type {const} */ ("querySelectorAll") };
  return boxes.length > 0 && boxes.length === wanted.length ? createSelectors(page).through(boxes, scopes, (css) => findAll(strict, css)) : "";
}
