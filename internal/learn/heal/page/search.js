/* global copyDocument, takeSnapshot */

/** @typedef {(search: Search, groups: Element[][]) => Promise<string[]>} Writer For each group, the CSS with which a search finds it and no more, or "". */

/** @type {(search: Search, css: string) => Element[]} */
function findAll({ method, scopes }, css) {
  const found = scopes.flatMap((scope) =>
    method === "querySelectorAll" ? [...scope.querySelectorAll(css)] : (/** @type {Element} */ (scope)[method](css) ?? []),
  );
  return [...new Set(found)];
}

/** @type {(a: Element[], b: Element[]) => boolean} */
const areSame = (a, b) => a.length === b.length && new Set([...a, ...b]).size === a.length;

/**
 * Has package synth write the selectors. page.go has the other side.
 * Resolves with an examination's result, or with its first question. The function under `key` then takes the answer, and resolves in the same way.
 *
 * @param {string} key
 * @param {(write: Writer) => Promise<unknown>} examine
 */
function converse(key, examine) {
  const name = Symbol.for(key);
  /** @type {(reply: unknown) => void} */
  let tell;
  /** @type {() => Promise<unknown>} */
  const nextReply = () => new Promise((resolve) => (tell = resolve));
  const reply = nextReply();
  /** @type {Writer} */
  const write = (search, groups) =>
    new Promise((resume) => {
      Reflect.set(window, name, (/** @type {string[]} */ selectors) => {
        Reflect.deleteProperty(window, name);
        resume(selectors);
        return nextReply();
      });
      tell({ question: questionOf(search, groups) });
    });
  const result = examine(write);
  result.finally(() => tell(result)).catch(() => {});
  return reply;
}

/** @type {(search: Search, groups: Element[][]) => object} */
function questionOf({ method, scopes }, groups) {
  const page = takeSnapshot(true);
  const boxes = new Map(page.boxes.map((box) => [/** @type {Node} */ (box.element), box]));
  /** @type {(nodes: Node[]) => number[][]} */
  const positionsOf = (nodes) => nodes.flatMap((node) => boxes.get(node) ?? []).map(page.positionOf);
  const searches = groups.map((wanted) => ({
    wanted: wanted.every((element) => boxes.has(element)) ? positionsOf(wanted) : [],
    scopes: positionsOf(scopes),
    upward: method === "closest",
  }));
  return { document: copyDocument(), searches };
}
