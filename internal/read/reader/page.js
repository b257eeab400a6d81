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
 * @returns {Promise<{problem?: "invalid" | "absent", type?: string, text?: string, endless?: boolean, policies?: string[]}>}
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
    /** @param {number} step */
    const move = async (step) => {
      box.scrollBy({ top: step, behavior: "instant" });
      await new Promise((resume) => requestAnimationFrame(() => requestAnimationFrame(resume)));
      await (box.ownerDocument === document ? agent.idle(CATCH_UP_MS) : catchUpWithFrames());
    };
    // A log or a chat opens at its end.
    if (box.scrollTop !== 0) await move(-box.scrollHeight);
    let filled = look();
    for (let grown = 0; grown < maxScrolls && performance.now() < deadline;) {
      const { scrollTop, scrollHeight, clientHeight } = box;
      // A long page is crossed in longer steps, as far as its content is there.
      await move(Math.max(Math.min(clientHeight, innerHeight), Math.min(scrollHeight / maxScrolls, filled - scrollTop)));
      filled = look();
      if (box.scrollHeight !== scrollHeight) grown++;
      else if (box.scrollTop === scrollTop) return true;
    }
    return false;
  }

  /**
   * @param {Document} shown
   * @param {number} deadline
   * @returns {Promise<boolean>} Whether it, and the boxes and frames that scroll within it, were read to their ends.
   */
  async function scrollThrough(shown, deadline) {
    const page = shown.scrollingElement ?? shown.documentElement;
    /** @type {(parent: Node) => Element[]} */
    const elementsIn = (parent) => copier.shownChildren(parent).flatMap((node) => (copier.isElement(node) ? [node, ...elementsIn(node)] : []));
    const area = (/** @type {Element} */ box) => box.clientWidth * box.clientHeight;
    const boxes = elementsIn(shown.documentElement)
      .filter((box) => box !== page && box.scrollHeight > box.clientHeight + 1 && /auto|scroll/.test(getComputedStyle(box).overflowY))
      .sort((a, b) => area(b) - area(a));
    let ended = await reachBottom(page, deadline);
    for (const box of boxes) {
      box.scrollIntoView({ block: "nearest", behavior: "instant" });
      ended = (await reachBottom(box, deadline)) && ended;
    }
    for (const frame of framesOf(shown)) {
      frame.scrollIntoView({ block: "nearest", behavior: "instant" });
      if (frame.contentDocument?.documentElement) ended = (await scrollThrough(frame.contentDocument, deadline)) && ended;
    }
    return ended;
  }

  /** @returns {HTMLIFrameElement[]} Those that we can see into. */
  const framesOf = (/** @type {Document} */ shown) =>
    [.../** @type {NodeListOf<HTMLIFrameElement>} */ (shown.querySelectorAll("iframe, frame"))].filter((frame) => frame.contentDocument);

  /** @returns {string[]} The Content Security Policies that have kept something from the page. They hold for the frames that we load too. */
  function policies() {
    const observer = new ReportingObserver(() => {}, { types: ["csp-violation"], buffered: true });
    observer.observe();
    const bodies = observer.takeRecords().map((report) => /** @type {{disposition?: string, originalPolicy: string}} */ (report.body));
    return [...new Set(bodies.filter((body) => body.disposition === "enforce").map((body) => body.originalPolicy))];
  }

  /** Each frame has an agent of its own. */
  function catchUpWithFrames() {
    const idle = framesOf(document).map((frame) => agentOf(/** @type {Window} */ (frame.contentWindow))?.idle(CATCH_UP_MS));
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
  if (scroll) await catchUpWithFrames();
  const endless = scroll && !(await scrollThrough(document, performance.now() + scrollMs));
  if (flatten) await catchUpWithFrames();
  return { type, endless, text: source(), policies: policies() };
}
