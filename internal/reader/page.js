/**
 * Reads the document once it shows what was asked for.
 *
 * @param {ReturnType<typeof createAgent>} agent
 * @param {object} options
 * @param {string} options.selector What must be visible first, unless it is empty.
 * @param {number} options.waitMs The longest wait for that.
 * @param {boolean} options.scroll
 * @param {number} options.maxScrolls How often the page may grow.
 * @param {number} options.scrollMs
 * @param {boolean} options.flatten Whether to write shadow trees in place of their hosts' children.
 * @returns {Promise<{problem?: "invalid" | "absent", type?: string, text?: string, endless?: boolean}>}
 */
async function readPage(agent, { selector, waitMs, scroll, maxScrolls, scrollMs, flatten }) {
  const CATCH_UP_MS = 3000;
  // The parser that reads our copy takes 512 levels.
  const MAX_DEPTH = 256;
  const type = document.contentType;

  const isShown = () => [...document.querySelectorAll(selector)].some((element) => element.checkVisibility({ visibilityProperty: true }));

  /** Goes a screen at a time, since lazy content loads only when it comes into view. */
  async function reachBottom() {
    const box = document.scrollingElement ?? document.documentElement;
    const deadline = performance.now() + scrollMs;
    for (let grown = 0; grown < maxScrolls && performance.now() < deadline; ) {
      const { scrollTop, scrollHeight } = box;
      box.scrollBy({ top: Math.max(innerHeight, scrollHeight / maxScrolls), behavior: "instant" });
      await new Promise((resume) => requestAnimationFrame(() => requestAnimationFrame(resume)));
      await agent.idle(CATCH_UP_MS);
      if (box.scrollHeight !== scrollHeight) grown++;
      else if (box.scrollTop === scrollTop) return true;
    }
    return false;
  }

  /** @param {Node} node */
  function shownChildren(node) {
    const assigned = node instanceof HTMLSlotElement ? node.assignedNodes() : [];
    return assigned.length > 0 ? assigned : ((node instanceof Element && node.shadowRoot) || node).childNodes;
  }

  /** The copy is in a document of its own, where nothing runs or loads. */
  function flatCopy() {
    const inert = document.implementation.createHTMLDocument();
    const root = inert.importNode(document.documentElement);
    /** @type {[Node, Node, number][]} */
    const pending = [[document.documentElement, root, 0]];
    for (let next; (next = pending.pop()); ) {
      const [original, copy, depth] = next;
      for (const child of shownChildren(original)) {
        if (child.nodeName === "NOSCRIPT") continue;
        const childCopy = copy.appendChild(inert.importNode(child));
        if (depth < MAX_DEPTH) pending.push([child, childCopy, depth + 1]);
        else childCopy.textContent = child.textContent;
      }
    }
    return root;
  }

  function source() {
    if (type === "text/html" || type === "application/xhtml+xml") {
      const doctype = document.doctype ? new XMLSerializer().serializeToString(document.doctype) : "";
      return doctype + (flatten ? flatCopy() : document.documentElement).outerHTML;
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
  const endless = scroll && !(await reachBottom());
  return { type, endless, text: source() };
}
