/**
 * Makes a page load what it holds back until it is seen, and leaves it scrolled as it was.
 *
 * @param {{idle: (limitMs: number) => Promise<boolean>, until: (condition: () => boolean, limitMs: number) => Promise<boolean>, revealed?: number}} agent
 * @param {number} maxHeight
 * @returns {Promise<{scrolled: boolean, unfinished: boolean}>}
 */
async function reveal(agent, maxHeight) {
  const LIMIT_MS = 10000;
  const STEP_LIMIT_MS = 400;
  const IMAGES_LIMIT_MS = 5000;
  const MAX_EXTENSIONS = 5;
  const root = document.scrollingElement ?? document.documentElement;
  const deadline = performance.now() + LIMIT_MS;
  const height = () => Math.min(root.scrollHeight, maxHeight);

  /**
   * @param {ParentNode} scope
   * @returns {Element[]} Its images and frames, those in open shadow trees too.
   */
  const embedded = (scope) =>
    [...scope.querySelectorAll("*")].flatMap((element) => (element.shadowRoot ? embedded(element.shadowRoot) : /^(img|iframe)$/.test(element.localName) ? [element] : []));

  function loadEagerly() {
    const elements = /** @type {HTMLImageElement[]} */ (embedded(document));
    for (const element of elements) if (element.loading === "lazy") element.loading = "eager";
    return elements;
  }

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
    window.scrollTo({ left, top, behavior: "instant" });
    await drawn;
    clearTimeout(hidden);
    if (timerNumber() > before + 1) await agent.idle(STEP_LIMIT_MS);
  }

  /** @returns {Promise<boolean>} Whether it reached the end. */
  async function scrollThrough() {
    const { scrollX, scrollY } = window;
    let top = 0;
    for (let extensions = 0; extensions <= MAX_EXTENSIONS && top + innerHeight < height(); extensions++) {
      for (const end = height(); top + innerHeight < end && performance.now() < deadline; ) {
        top = Math.min(top + innerHeight, end - innerHeight);
        await look(0, top);
      }
      await agent.idle(Math.min(deadline - performance.now(), IMAGES_LIMIT_MS / 2));
    }
    const reached = top + innerHeight >= height();
    await look(scrollX, scrollY);
    return reached;
  }

  loadEagerly();
  // Scrolling closes menus, so a page that has not changed is left alone.
  const scrolled = agent.revealed !== height() && height() > innerHeight && document.querySelector("script, [onscroll], [onload]") !== null;
  const reached = !scrolled || (await scrollThrough());
  const images = loadEagerly();
  const loaded = await agent.until(() => document.fonts.status === "loaded" && images.every((image) => image.complete !== false), IMAGES_LIMIT_MS);
  agent.revealed = height();
  return { scrolled, unfinished: !reached || !loaded };
}
