/**
 * @typedef {object} Watched
 * @property {boolean} [noticesScroll] The page's code can tell that it is being scrolled.
 * @property {() => string} stillness Empty unless resizing the page is as good as loading it at
 *   that size. It changes whenever the page does.
 * @property {typeof getComputedStyle} styleOf Is not watched.
 */

/**
 * Notes what a page's code can know of its window, and what it changes. It runs before that code.
 *
 * @param {Watched} agent
 * @param {string} ourFile The name of our own scripts in a stack trace.
 */
function watchPage(agent, ourFile) {
  let readsLayout = false;
  let changes = 0;

  /**
   * @param {object} owner
   * @param {RegExp} names Methods and accessors.
   * @param {(args: any[], result: any) => void} note
   * @param {"get" | "set"} accessor
   */
  function watch(owner, names, note, accessor = "get") {
    for (const name of Object.getOwnPropertyNames(owner).filter((name) => names.test(name))) {
      const property = /** @type {PropertyDescriptor} */ (Object.getOwnPropertyDescriptor(owner, name));
      const part = property[accessor] ? accessor : "value";
      if (typeof property[part] !== "function") continue;
      property[part] = new Proxy(property[part], {
        apply(native, self, args) {
          const result = Reflect.apply(native, self, args);
          note(args, result);
          return result;
        },
      });
      Object.defineProperty(owner, name, property);
    }
  }

  const isPages = () => !String(new Error().stack).includes(ourFile);
  const noteLayout = () => (readsLayout ||= isPages());
  const noteScroll = () => (agent.noticesScroll ||= isPages());
  const noteChange = () => changes++;

  agent.styleOf = getComputedStyle.bind(window);
  watch(EventTarget.prototype, /^addEventListener$/, ([type]) => {
    if (type === "scroll" || type === "scrollend") noteScroll();
    else if (/^(resize|orientationchange|animationstart|transitionrun|contentvisibilityautostatechange)$/.test(type)) noteLayout();
  });
  watch(IntersectionObserver.prototype, /^observe$/, noteScroll);
  // A page may poll instead of listening.
  watch(window, /^(scrollY|pageYOffset)$/, noteScroll);
  watch(Element.prototype, /^(scrollTop|getBoundingClientRect|getClientRects)$/, noteScroll);

  watch(window, /^((inner|outer)Width|visualViewport|matchMedia|getComputedStyle|scroll(To|By)?)$/, noteLayout);
  watch(Screen.prototype, /^(width|availWidth|orientation)$/, noteLayout);
  watch(Document.prototype, /^(elements?FromPoint|caret\w+FromPoint)$/, noteLayout);
  watch(Element.prototype, /^(client\w+|scroll\w*|checkVisibility|computedStyleMap)$/, noteLayout);
  watch(HTMLElement.prototype, /^(offset\w+|(inner|outer)Text|focus)$/, noteLayout);
  watch(HTMLImageElement.prototype, /^(width|height|x|y)$/, noteLayout);
  watch(Range.prototype, /^get\w*ClientRects?$/, noteLayout);
  watch(SVGGraphicsElement.prototype, /^get(BBox|\w*CTM)$/, noteLayout);
  watch(SVGLength.prototype, /^value$/, noteLayout);
  watch(ResizeObserver.prototype, /^observe$/, noteLayout);

  const mutations = new MutationObserver(noteChange);
  const observe = (/** @type {Node} */ root) => mutations.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
  observe(document);
  watch(Element.prototype, /^attachShadow$/, (_, root) => {
    noteChange();
    observe(root);
  });
  watch(CSSStyleSheet.prototype, /Rule$|^replace/, noteChange);
  watch(Document.prototype, /^adoptedStyleSheets$/, noteChange, "set");
  for (const { prototype } of [HTMLInputElement, HTMLTextAreaElement, HTMLSelectElement]) {
    watch(prototype, /^(value|checked|selectedIndex)$/, noteChange, "set");
  }

  /** @param {Element} element Whether it draws without a change to the document, or keeps what it chose at another size. */
  function goesItsOwnWay(element) {
    if (element instanceof HTMLIFrameElement) {
      const inner = element.contentDocument;
      return inner ? inner.querySelector("head > *, body > *") !== null : element.srcdoc !== "" || !element.src.startsWith("http");
    }
    return !(element instanceof HTMLImageElement) || /\dw\b/.test(element.srcset);
  }

  agent.stillness = () => {
    const reacts = readsLayout || agent.noticesScroll || window.onresize || window.onscroll || document.onscroll;
    // A fragment and the focus scroll a page as far as its size makes necessary.
    const scrolls = location.hash !== "" || document.querySelector("[autofocus]");
    const moves = document.getAnimations().some(({ playState }) => playState === "running");
    const doubtful = document.querySelectorAll("canvas, video, iframe, animate, animateTransform, animateMotion, img[srcset], source[media], source[sizes]");
    return reacts || scrolls || moves || [...doubtful].some(goesItsOwnWay) ? "" : `${performance.timeOrigin} ${changes}`;
  };
}
