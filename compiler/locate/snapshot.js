/**
 * An element, with what is known about it and its subtree.
 *
 * @typedef {object} Box
 * @property {Element} element
 * @property {string} tag
 * @property {Box | null} parent
 * @property {Box[]} children
 * @property {number} index Its place in document order. Its subtree is `boxes.slice(index, end)`.
 * @property {number} end
 * @property {string} id
 * @property {string[]} classes
 * @property {number} ownText Characters in its own text nodes.
 * @property {number} text Characters in its subtree.
 * @property {boolean} hasCode Its textContent includes a script or a style sheet.
 * @property {boolean} boilerplate It is in navigation, a footer, a sidebar or the like.
 * @property {boolean} inMain It is in what the page marks as its main content.
 */

/** @typedef {ReturnType<typeof takeSnapshot>} Snapshot */

/**
 * Copies the element tree in one pass. Only this file touches the DOM, and only through the
 * prototypes: markup such as `<input name="children">` hides the members of a form or of the
 * document, and old libraries replace `Element`, `Map` and `Array.from`.
 *
 * @param {boolean} [isWhole] Also copies what is inside drawings, menus and the like.
 */
function takeSnapshot(isWhole) {
  const MAX_DEPTH = 600;
  const MAX_TEXT = 400;
  const CODE = /^(script|style|noscript|template)$/;
  const OPAQUE = /^(svg|math|select|textarea|iframe|object|video|audio|canvas)$/;
  const BOILERPLATE_ROLE = /^(navigation|menu|menubar|banner|contentinfo|complementary|dialog|tablist)$/;
  const BOILERPLATE_NAME =
    /(^|[_-])(\w*nav(bar|igation|s)?|\w*menus?|\w*footer|footlinks|masthead|\w*sidebar|breadcrumbs?|pagination|pager|social|shar(e|ing)|toolbar|dropdown|modal|popup|cookies?|ads?|advert\w*)($|[_\d-])/i;
  // These say what an element has or lacks, and not what it is.
  const NEIGHBOUR_NAME = /^(has[^h]|with(out)?[_-]|no[_-]?(side|nav|menu|foot))/i;

  /**
   * @param {object} example
   * @param {string} name
   * @returns {(self: any, argument?: any) => any} Calls the method or getter that `example` inherits.
   */
  function inherited(example, name) {
    for (let owner = Object.getPrototypeOf(example); owner; owner = Object.getPrototypeOf(owner)) {
      const member = Object.getOwnPropertyDescriptor(owner, name);
      const native = member?.get ?? member?.value;
      if (native) return (self, argument) => native.call(self, argument);
    }
    return () => null;
  }

  const html = inherited(document, "documentElement")(document);
  const [firstChild, nextSibling, nodeType, textContent] = ["firstChild", "nextSibling", "nodeType", "textContent"].map((name) => inherited(html, name));
  const [localName, getAttribute, shadowRoot] = ["localName", "getAttribute", "shadowRoot"].map((name) => inherited(html, name));
  const [checkVisibility, rectangle, queryElement] = ["checkVisibility", "getBoundingClientRect", "querySelectorAll"].map((name) => inherited(html, name));
  const queryDocument = inherited(document, "querySelectorAll");

  /** @type {(text: string) => string} */
  const tidy = (text) => text.replace(/\s+/g, " ").replace(/^ | $/g, "");

  /**
   * A table that page text can key: it has no inherited members.
   *
   * @returns {Record<string, any>}
   */
  const dictionary = () => Object.create(null);

  /** @type {Box[]} */
  const boxes = [];

  /**
   * @param {Element} element
   * @param {Box | null} parent
   * @param {number} depth
   */
  function copy(element, parent, depth) {
    const tag = localName(element);
    /** @type {Box} */
    const box = {
      element,
      tag,
      parent,
      children: [],
      index: boxes.length,
      end: 0,
      id: getAttribute(element, "id") ?? "",
      classes: getAttribute(element, "class")?.match(/[^ \t\n\f\r]+/g) ?? [],
      ownText: 0,
      text: 0,
      hasCode: CODE.test(tag),
      boilerplate: false,
      inMain: false,
    };
    boxes.push(box);
    if (!box.hasCode && (isWhole || !OPAQUE.test(tag)) && depth < MAX_DEPTH) copyChildren(box, depth);
    box.text += box.ownText;
    box.end = boxes.length;
    return box;
  }

  /**
   * @param {Box} box
   * @param {number} depth
   */
  function copyChildren(box, depth) {
    for (let node = firstChild(box.element); node; node = nextSibling(node)) {
      const type = nodeType(node);
      if (type === 3) box.ownText += tidy(textContent(node)).length;
      if (type !== 1) continue;
      const child = copy(node, box, depth + 1);
      box.children.push(child);
      box.text += child.text;
      box.hasCode ||= child.hasCode;
    }
  }

  const judged = dictionary();
  /** @type {(name: string) => boolean} */
  const isBoilerplateName = (name) =>
    (judged[name] ??= !NEIGHBOUR_NAME.test(name) && BOILERPLATE_NAME.test(name.slice(0, 60).replace(/([a-z])([A-Z])/g, "$1-$2")));
  /** @type {(name: string) => boolean} */
  const isHeaderName = (name) => /^(site-|global-)?header$/i.test(name);

  /** @param {Box} box */
  function markRegion(box) {
    const { tag, parent } = box;
    if (!parent?.parent) return;
    const role = getAttribute(box.element, "role") ?? "";
    const main = tag === "main" || role === "main";
    box.inMain = main || parent.inMain || tag === "article";
    // A wrapper of most of the page is often named after what is beside it, as in "sidebar-layout".
    const isWide = () => /sidebar/i.test(`${box.id} ${box.classes.join()}`) && rectangle(box.element).width > 0.6 * innerWidth;
    const isPart = (box.text < boxes[0].text / 2 && !isWide()) || box.id === "header";
    const named = isPart && (isBoilerplateName(box.id) || box.classes.some(isBoilerplateName) || (!box.inMain && [box.id, ...box.classes].some(isHeaderName)));
    const landmark = tag === "nav" || tag === "aside" || (!box.inMain && (tag === "header" || tag === "footer")) || BOILERPLATE_ROLE.test(role);
    box.boilerplate = !main && (parent.boilerplate || named || landmark);
  }

  /**
   * The start of the text that a person would read in a node.
   *
   * @param {Node} root
   */
  function excerpt(root) {
    let text = "";
    /** @type {(parent: Node, depth: number) => void} */
    const gather = (parent, depth) => {
      for (let node = firstChild(parent); node && text.length < MAX_TEXT; node = nextSibling(node)) {
        const type = nodeType(node);
        if (type === 3) text = `${text} ${textContent(node)}`.replace(/\s+/g, " ");
        else if (type === 1 && depth < MAX_DEPTH && !CODE.test(localName(node)) && !OPAQUE.test(localName(node))) gather(node, depth + 1);
      }
    };
    gather(root, 0);
    return tidy(text).slice(0, MAX_TEXT);
  }

  /** @type {(box: Box) => number[]} Package synth finds the element by it in its copy of the document. */
  const positionOf = (box) => (box.parent ? [...positionOf(box.parent), box.parent.children.indexOf(box)] : []);

  if (html) copy(html, null, 0);
  for (const box of boxes) markRegion(box);

  return {
    boxes,
    dictionary,
    excerpt,
    positionOf,
    title: tidy(inherited(document, "title")(document)),
    /** @type {(pattern: RegExp, within?: Box) => Box[]} */
    tagged: (pattern, within) => (within ? boxes.slice(within.index + 1, within.end) : boxes).filter((box) => pattern.test(box.tag)),
    /** @type {(box: Box, name: string) => string} */
    attribute: (box, name) => getAttribute(box.element, name) ?? "",
    /** @type {(box: Box, name: string) => any} */
    property: (box, name) => inherited(box.element, name)(box.element),
    /** @type {(box: Box) => string} */
    text: (box) => tidy(textContent(box.element)).slice(0, MAX_TEXT),
    /** @type {(box: Box) => boolean} */
    visible: (box) => checkVisibility(box.element) !== false,
    /** @type {(box: Box) => DOMRect} */
    rectangle: (box) => rectangle(box.element),
    /** @type {(box: Box) => ShadowRoot | null} */
    shadowRoot: (box) => shadowRoot(box.element),
    /** @type {(selector: string, within?: Box) => ArrayLike<Element>} */
    query(selector, within) {
      try {
        return within ? queryElement(within.element, selector) : queryDocument(document, selector);
      } catch {
        return [];
      }
    },
  };
}
