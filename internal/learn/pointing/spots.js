/**
 * Lists the texts and images that a page shows, with their places. It first hides what floats above the page, such as a consent box,
 * which nobody can dismiss on a photograph.
 *
 * @param {number} most
 * @param {number} maxWidth
 * @returns {{texts: string[], spots: {element: number, boxes: number[][], texts: number[], link?: string, image?: string, time?: string}[]}}
 */
function findSpots(most, maxWidth) {
  const MAX_TEXT = 5000,
    MAX_WIDER = 2,
    MIN_SIZE = 3;
  /** @typedef {{left: number, top: number, right: number, bottom: number}} Edges */
  /** @type {ReturnType<typeof findSpots>["spots"]} */
  const spots = [];
  /** @type {Map<string, number>} */
  const places = new Map();
  /** @type {Map<Element, string>} */
  const wholeTexts = new Map();
  const order = new Map([...document.querySelectorAll("*")].map((element, index) => [element, index + 1]));
  const tidy = (/** @type {string} */ text) => text.replace(/\s+/g, " ").trim();
  const isWords = (/** @type {Node} */ node) => node.nodeType === Node.TEXT_NODE && /\S/.test(node.nodeValue ?? "");

  /** @param {Element} element */
  function textOf(element) {
    if (!wholeTexts.has(element)) wholeTexts.set(element, element instanceof HTMLElement ? tidy(element.innerText) : "");
    return wholeTexts.get(element) ?? "";
  }

  /** A text and those of the elements around it. A piece of a sentence stands for the sentence. @param {Node} node @param {Element} parent */
  function textsAround(node, parent) {
    const isPiece = !parent.querySelector(":scope > br") && [...parent.childNodes].filter(isWords).length > 1;
    const texts = new Set([isPiece ? textOf(parent) : tidy(node.nodeValue ?? "")]);
    for (let at = /** @type {Element | null} */ (parent); at && texts.size <= MAX_WIDER && textOf(at).length <= MAX_TEXT; at = at.parentElement) {
      // A style may have changed its letter case.
      if (textOf(at) && ![...texts].some((text) => text.toLowerCase() === textOf(at).toLowerCase())) texts.add(textOf(at));
    }
    return [...texts].map((text) => places.get(text) ?? places.set(text, places.size).size - 1);
  }

  /** @param {Edges} a @param {Edges} b */
  const overlap = (a, b) => ({
    left: Math.max(a.left, b.left),
    top: Math.max(a.top, b.top),
    right: Math.min(a.right, b.right),
    bottom: Math.min(a.bottom, b.bottom),
  });

  /** @param {Iterable<Edges>} rectangles @param {Edges} clip @param {Element} element @param {() => {texts: number[], image?: string}} describe */
  function add(rectangles, clip, element, describe) {
    const boxes = [...rectangles]
      .map((each) => overlap(each, clip))
      .map(({ left, top, right, bottom }) => [left + scrollX, top + scrollY, right - left, bottom - top].map(Math.round))
      .filter(([, , width, height]) => width >= MIN_SIZE && height >= MIN_SIZE);
    const link = element.closest("a[href]");
    const time = element.closest("[datetime]")?.getAttribute("datetime") ?? undefined;
    if (boxes.length === 0) return;
    spots.push({ element: order.get(element) ?? 0, boxes, link: link instanceof HTMLAnchorElement ? link.href : undefined, time, ...describe() });
  }

  /** @param {Element} element @param {Edges} clip What the boxes around it leave in sight. */
  function visit(element, clip) {
    const style = getComputedStyle(element);
    if (style.display === "none" || style.opacity === "0" || (style.display !== "contents" && !element.checkVisibility())) return;
    if (style.position === "fixed" && element instanceof HTMLElement && 2 * textOf(element).length < textOf(document.body).length) {
      return element.style.setProperty("display", "none", "important");
    }
    if (style.overflow !== "visible" && !/^(inline|contents)$/.test(style.display) && element !== document.body) {
      clip = overlap(clip, element.getBoundingClientRect());
    }
    const isShown = style.visibility === "visible";
    if (isShown && element instanceof HTMLImageElement && /^https?:/.test(element.src)) {
      add([element.getBoundingClientRect()], clip, element, () => ({ texts: [], image: element.src }));
    }
    // Such an element draws its own text, as "3 days ago", where no selector reaches it.
    if (isShown && element.shadowRoot && element.getAttribute("datetime")) return add(element.getClientRects(), clip, element, () => ({ texts: [] }));
    for (const node of element.childNodes) {
      if (spots.length >= most) return;
      if (node instanceof Element) visit(node, clip);
      else if (isShown && isWords(node) && !element.matches("details:not([open])")) {
        const range = new Range();
        range.selectNodeContents(node);
        add(range.getClientRects(), clip, element, () => ({ texts: textsAround(node, element) }));
      }
    }
  }

  const right = Math.min(maxWidth, document.documentElement.scrollWidth) - scrollX;
  if (document.body) visit(document.body, { left: -scrollX, top: -scrollY, right, bottom: Infinity });
  return { texts: [...places.keys()], spots };
}
