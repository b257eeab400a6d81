/**
 * @typedef {object} RevealingAgent
 * @property {(limitMs: number) => Promise<boolean>} idle
 * @property {(condition: () => boolean, limitMs: number) => Promise<boolean>} until
 * @property {number} [revealed] The page's height when it was last revealed.
 * @property {boolean} [scrolledThrough]
 */

/**
 * Makes a page load what it holds back until it is seen, and leaves it scrolled as it was.
 *
 * @param {RevealingAgent & Watched} agent
 * @param {Element} root What scrolls the content.
 * @param {number} maxHeight
 * @param {boolean} actedOn Scrolling closes menus, so such a page is left alone unless its height has changed.
 * @param {boolean} framed A frame has loaded, and what its code listens to cannot be seen from here.
 * @returns {Promise<{scrolled: boolean, unfinished: boolean}>}
 */
async function reveal(agent, root, maxHeight, actedOn, framed) {
  const LIMIT_MS = 10000;
  const STEP_LIMIT_MS = 400;
  const IMAGES_LIMIT_MS = 5000;
  const MAX_EXTENSIONS = 5;
  const view = Math.min(root.clientHeight, innerHeight);
  const deadline = performance.now() + LIMIT_MS;
  const height = () => Math.min(root.scrollHeight, maxHeight);

  /**
   * @param {ParentNode} scope
   * @returns {HTMLElement[]} With those in open shadow trees.
   */
  const elementsOf = (scope) =>
    [.../** @type {NodeListOf<HTMLElement>} */ (scope.querySelectorAll("*"))].flatMap((element) =>
      element.shadowRoot ? [element, ...elementsOf(element.shadowRoot)] : element,
    );

  /** Undoes the browser's own laziness, and returns the images. */
  function loadEagerly() {
    const elements = elementsOf(document);
    for (const element of elements) {
      if ((element instanceof HTMLImageElement || element instanceof HTMLIFrameElement) && element.loading === "lazy") element.loading = "eager";
    }
    for (const element of elements.filter((element) => agent.styleOf(element).contentVisibility === "auto")) {
      element.style.setProperty("content-visibility", "visible", "important");
      // This is the containment that auto gives to what is on screen.
      if (agent.styleOf(element).contain === "none") element.style.contain = "content";
    }
    return elements.filter((element) => element instanceof HTMLImageElement);
  }

  const mayNoticeScroll = () =>
    Boolean(agent.noticesScroll || window.onscroll || document.onscroll || window.onscrollend || /** @type {HTMLElement} */ (root).onscroll) || framed;

  /** Timers are numbered in turn, so two numbers tell whether the page has set one between them. */
  function timerNumber() {
    const number = window.setTimeout(() => {}, LIMIT_MS);
    clearTimeout(number);
    return number;
  }

  /**
   * Gives observers and scroll listeners a frame, and those that put their work off the time for it.
   *
   * @param {number} left
   * @param {number} top
   */
  async function look(left, top) {
    let hidden = 0;
    const drawn = new Promise((resume) => {
      // A hidden window draws no frames.
      hidden = window.setTimeout(resume, LIMIT_MS / 2);
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = resume;
      requestAnimationFrame(() => port2.postMessage(null));
    });
    const before = timerNumber();
    root.scrollTo({ left, top, behavior: "instant" });
    await drawn;
    clearTimeout(hidden);
    if (timerNumber() > before + 1) await agent.idle(STEP_LIMIT_MS);
  }

  /** @returns {Promise<boolean>} Whether it reached the end. */
  async function scrollThrough() {
    const { scrollLeft, scrollTop } = root;
    let top = 0;
    for (let extensions = 0; extensions <= MAX_EXTENSIONS && top + view < height(); extensions++) {
      for (const end = height(); top + view < end && performance.now() < deadline;) {
        top = Math.min(top + view, end - view);
        await look(0, top);
      }
      await agent.idle(Math.min(deadline - performance.now(), IMAGES_LIMIT_MS / 2));
    }
    const reached = top + view >= height();
    await look(scrollLeft, scrollTop);
    return reached;
  }

  loadEagerly();
  const isDue = agent.revealed !== height() || !(actedOn || agent.scrolledThrough);
  const scrolled = isDue && height() > view && mayNoticeScroll();
  agent.scrolledThrough ||= scrolled;
  const reached = !scrolled || (await scrollThrough());
  const images = loadEagerly();
  const loaded = await agent.until(() => document.fonts.status === "loaded" && images.every((image) => image.complete), IMAGES_LIMIT_MS);
  agent.revealed = height();
  return { scrolled, unfinished: !reached || !loaded };
}
