/**
 * Makes the function that copies a node as it is shown: with shadow trees in place of their hosts' children, frames
 * filled in, and styles in attributes. The copy is in a document of its own, where nothing runs or loads.
 */
function createCopier() {
  // The parser that reads our copy takes 512 levels.
  const MAX_DEPTH = 256;
  const inert = document.implementation.createHTMLDocument();
  // These are the properties that package markup reads, each with the value that says nothing.
  const USUAL = Object.entries({
    display: "",
    float: "none",
    position: "static",
    "flex-direction": "row",
    "content-visibility": "visible",
    content: "normal",
    "text-decoration-line": "none",
    "vertical-align": "baseline",
    "margin-left": "0px",
    "margin-right": "0px",
    "padding-left": "0px",
    "padding-right": "0px",
    "counter-reset": "none",
    "counter-increment": "none",
  });
  const INHERITED = ["visibility", "white-space", "font-family"];

  // A frame has classes of its own, so instanceof would not do.
  /**
   * @param {Node} node
   * @returns {node is Element}
   */
  const isElement = (node) => node.nodeType === Node.ELEMENT_NODE;

  /**
   * @param {Node} node
   * @returns {Node[]}
   */
  function shownChildren(node) {
    const assigned = node.nodeName === "SLOT" ? /** @type {HTMLSlotElement} */ (node).assignedNodes() : [];
    const { shadowRoot } = /** @type {Element} */ (node);
    return assigned.length > 0 ? assigned : [...(shadowRoot ?? node).childNodes];
  }

  /**
   * @param {CSSStyleDeclaration} style
   * @param {CSSStyleDeclaration} [outer] That of the parent.
   */
  function describe(style, outer) {
    const isInline = style.display.startsWith("inline");
    const names = [
      ...USUAL.filter(([name, usual]) => (isInline || !/^(margin|padding)/.test(name)) && style.getPropertyValue(name) !== usual).map(([name]) => name),
      ...INHERITED.filter((name) => style.getPropertyValue(name) !== outer?.getPropertyValue(name)),
    ];
    if (style.fontSize === "0px" || (isInline && style.fontSize !== outer?.fontSize)) names.push("font-size");
    if (isInline && style.position === "relative") names.push("top");
    if (style.direction === "rtl") names.push("direction", "unicode-bidi");
    if (style.listStyleType !== "disc") names.push("list-style-type");
    if (style.opacity === "0") names.push("opacity");
    const moves = style.opacity === "0" && (style.transitionDuration !== "0s" || style.animationName !== "none" || style.transform !== "none");
    return names.map((name) => `${name}:${style.getPropertyValue(name)};`).join("") + (moves ? "transition:all" : "");
  }

  /**
   * @param {Element} element
   * @param {"::before" | "::after"} pseudo
   * @param {CSSStyleDeclaration} outer
   * @returns {Element[]} A span that stands for it, if it has text.
   */
  function generated(element, pseudo, outer) {
    const style = getComputedStyle(element, pseudo);
    if (!/"[^"]|counter/.test(style.content)) return [];
    const span = inert.createElement("span");
    span.setAttribute("style", describe(style, outer));
    return [span];
  }

  /**
   * Writes into attributes what an element shows without having it in its markup.
   *
   * @param {Element} element
   * @param {Element} copy
   * @param {(parent: Node, children: Node[]) => Node[]} restore
   */
  function addState(element, copy, restore) {
    const { type, value, checked } = /** @type {HTMLInputElement} */ (element);
    if (element.localName === "input" && type !== "password") {
      copy.setAttribute("value", value);
      copy.toggleAttribute("checked", checked);
    }
    const { selected, defaultSelected, index } = /** @type {HTMLOptionElement} */ (element);
    // A list shows its first option when none was chosen.
    if (element.localName === "option") copy.toggleAttribute("selected", selected && (defaultSelected || index > 0));
    const framed = /^i?frame$/.test(element.localName) && /** @type {HTMLIFrameElement} */ (element).contentDocument;
    if (framed && framed.contentType.includes("html") && framed.documentElement?.querySelector("body, frameset")?.firstChild) {
      const base = inert.createElement("base");
      base.setAttribute("href", framed.baseURI);
      // Trusted Types would refuse srcdoc.
      copy.setAttribute("data-shown-document", base.outerHTML + copyTree(framed.documentElement, restore).outerHTML);
    }
  }

  /**
   * @param {Element} root
   * @param {(parent: Node, children: Node[]) => Node[]} [restore] May put copies among an element's children.
   */
  function copyTree(root, restore = (_, children) => children) {
    const holder = inert.createDocumentFragment();
    /** @type {{node: Node, parent: Node, depth: number, outer?: CSSStyleDeclaration}[]} */
    const pending = [{ node: root, parent: holder, depth: 0 }];
    for (let next; (next = pending.pop());) {
      const { node, parent, depth, outer } = next;
      if (/^(noscript|style)$/i.test(node.nodeName)) continue;
      const isCopy = node.ownerDocument === inert;
      const copy = parent.appendChild(isCopy ? node : inert.importNode(node));
      if (isCopy || !isElement(node)) continue;
      const [element, style] = [node, getComputedStyle(node)];
      /** @type {Element} */ (copy).setAttribute("style", describe(style, outer));
      addState(element, /** @type {Element} */ (copy), restore);
      if (depth >= MAX_DEPTH || element.localName === "textarea") {
        copy.textContent = element.localName === "textarea" ? /** @type {HTMLTextAreaElement} */ (element).value : node.textContent;
        continue;
      }
      const children = [...generated(element, "::before", style), ...restore(node, shownChildren(node)), ...generated(element, "::after", style)];
      for (const child of children.reverse()) pending.push({ node: child, parent: copy, depth: depth + 1, outer: style });
    }
    return /** @type {Element} */ (holder.firstChild ?? inert.createElement("span"));
  }

  return { copyTree, shownChildren, isElement };
}
