/**
 * Reads the document once it shows what was asked for.
 *
 * @param {(window: Window) => ReturnType<typeof createAgent>} agentOf
 * @param {ReturnType<typeof createCopier>} copier
 * @param {typeof createRowKeeper} makeKeeper
 * @param {object} options
 * @param {string} options.selector What must be visible first, unless it is empty.
 * @param {number} options.waitMs The longest wait for that.
 * @param {boolean} options.scroll
 * @param {number} options.maxScrolls How often the page may grow.
 * @param {number} options.scrollMs
 * @param {boolean} options.flatten Whether to write the page as it is shown, rather than its DOM.
 * @returns {Promise<{problem?: "invalid" | "absent", type?: string, text?: string, endless?: boolean}>}
 */
async function readPage(agentOf, copier, makeKeeper, { selector, waitMs, scroll, maxScrolls, scrollMs, flatten }) {
  const CATCH_UP_MS = 3000;
  const [agent, keeper] = [agentOf(window), makeKeeper(copier)];
  const type = document.contentType;

  const isShown = () => [...document.querySelectorAll(selector)].some((element) => element.checkVisibility({ visibilityProperty: true }));

  /**
   * Goes a screen at a time, since lazy content loads only when it comes into view.
   *
   * @param {Element} box
   * @param {number} deadline
   */
  async function reachBottom(box, deadline) {
    const look = () => keeper.look(box, box.scrollHeight / maxScrolls);
    let filled = look();
    for (let grown = 0; grown < maxScrolls && performance.now() < deadline; ) {
      const { scrollTop, scrollHeight, clientHeight } = box;
      // A long page is crossed in longer steps, as far as its content is there.
      const step = Math.max(Math.min(clientHeight, innerHeight), Math.min(scrollHeight / maxScrolls, filled - scrollTop));
      box.scrollBy({ top: step, behavior: "instant" });
      await new Promise((resume) => requestAnimationFrame(() => requestAnimationFrame(resume)));
      await agent.idle(CATCH_UP_MS);
      filled = look();
      if (box.scrollHeight !== scrollHeight) grown++;
      else if (box.scrollTop === scrollTop) return true;
    }
    return false;
  }

  /** @returns {Promise<boolean>} Whether the page, and the boxes that scroll within it, were read to their ends. */
  async function scrollThrough() {
    const deadline = performance.now() + scrollMs;
    const page = document.scrollingElement ?? document.documentElement;
    /** @type {(parent: Node) => Element[]} */
    const elementsIn = (parent) => copier.shownChildren(parent).flatMap((node) => (node instanceof Element ? [node, ...elementsIn(node)] : []));
    const area = (/** @type {Element} */ box) => box.clientWidth * box.clientHeight;
    const boxes = elementsIn(document.documentElement)
      .filter((box) => box !== page && box.scrollHeight > box.clientHeight + 1 && /auto|scroll/.test(getComputedStyle(box).overflowY))
      .sort((a, b) => area(b) - area(a));
    let ended = await reachBottom(page, deadline);
    for (const box of boxes) {
      box.scrollIntoView({ block: "nearest", behavior: "instant" });
      ended = (await reachBottom(box, deadline)) && ended;
    }
    return ended;
  }

  /** Waits for the frames that we can see into, each of which has an agent of its own. */
  function catchUpWithFrames() {
    const frames = [.../** @type {NodeListOf<HTMLIFrameElement>} */ (document.querySelectorAll("iframe, frame"))];
    const idle = frames.filter((frame) => frame.contentDocument).map((frame) => agentOf(/** @type {Window} */ (frame.contentWindow))?.idle(CATCH_UP_MS));
    // A frame that goes away never answers.
    return Promise.race([Promise.all(idle), new Promise((resume) => setTimeout(resume, idle.length && CATCH_UP_MS))]);
  }

  function source() {
    if (type === "text/html" || type === "application/xhtml+xml") {
      const doctype = document.doctype ? new XMLSerializer().serializeToString(document.doctype) : "";
      return doctype + (flatten ? copier.copyTree(document.documentElement, keeper.restorer()) : document.documentElement).outerHTML;
    }
    if (!type.endsWith("xml")) return document.querySelector("pre")?.textContent ?? "";
    // Chromium moves XML that has no style into a viewer.
    const nodes = document.getElementById("webkit-xml-viewer-source-xml")?.childNodes ?? [document];
    return [...nodes].map((node) => new XMLSerializer().serializeToString(node)).join("");
  }

  if (selector) {
    try {
      isShown();
    } catch {
      return { problem: "invalid" };
    }
    if (!(await agent.until(isShown, waitMs))) return { problem: "absent" };
    await agent.idle(CATCH_UP_MS);
  }
  const endless = scroll && !(await scrollThrough());
  if (flatten) await catchUpWithFrames();
  return { type, endless, text: source() };
}
