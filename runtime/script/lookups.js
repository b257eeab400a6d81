/**
 * Notes which elements are asked for until stop is called.
 *
 * @param {boolean} withText Also note the nodes whose text is read.
 */
function recordLookups(withText) {
  const MAX_SELECTORS = 100;
  const record = {
    /** @type {Record<string, number>} The most elements that each selector found at once. */
    counts: Object.create(null),
    /** @type {Element[][]} The answers to the lookups that can find several. */
    lists: [],
    /** @type {Set<Node>} */
    found: new Set(),
    /** @type {Set<Node>} */
    read: new Set(),
    stop: () => undo.forEach((step) => step()),
  };
  /** @type {(() => void)[]} */
  const undo = [];
  let selectors = 0;

  const prefixes = { querySelector: "", querySelectorAll: "", getElementById: "#", getElementsByClassName: ".", getElementsByTagName: "" };
  for (const owner of /** @type {any[]} */ ([Document.prototype, Element.prototype, DocumentFragment.prototype])) {
    for (const [name, prefix] of Object.entries(prefixes).filter(([name]) => name in owner)) {
      const native = owner[name];
      undo.push(() => (owner[name] = native));
      owner[name] = function (/** @type {unknown[]} */ ...args) {
        const [answer, selector] = [native.apply(this, args), prefix + args[0]];
        const isOne = answer === null || answer instanceof Node;
        const elements = isOne ? (answer ? [answer] : []) : [...answer];
        if (selector in record.counts || selectors++ < MAX_SELECTORS) record.counts[selector] = Math.max(record.counts[selector] ?? 0, elements.length);
        if (!isOne) record.lists.push(elements);
        if (withText) for (const element of elements) record.found.add(element);
        return answer;
      };
    }
  }

  const texts = /** @type {const} */ ([
    [Node, "textContent"],
    [HTMLElement, "innerText"],
    [Element, "innerHTML"],
    [Element, "outerHTML"],
    [Document, "title"],
  ]);
  for (const [{ prototype }, name] of withText ? texts : []) {
    const native = /** @type {PropertyDescriptor} */ (Object.getOwnPropertyDescriptor(prototype, name));
    undo.push(() => Object.defineProperty(prototype, name, native));
    Object.defineProperty(prototype, name, {
      ...native,
      get() {
        record.read.add(this === document ? ([...(document.head?.children ?? [])].find((child) => child.localName === "title") ?? document) : this);
        return native.get?.call(this);
      },
    });
  }
  return record;
}
