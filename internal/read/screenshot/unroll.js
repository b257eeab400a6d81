/**
 * Lets the box that scrolls in the window's stead, and those around it, be as high as its content.
 *
 * @param {Watched} agent
 * @param {Element} scroller
 */
function unroll(agent, scroller) {
  if (scroller === (document.scrollingElement ?? document.documentElement)) return;
  /** @type {[HTMLElement, Record<string, string>][]} */
  const changes = [];
  const frame = scroller.ownerDocument !== document && scroller.ownerDocument.defaultView?.frameElement;
  const parts = frame ? [] : [...scroller.children].map((part) => /** @type {const} */ ([part, part.clientHeight]));
  for (let /** @type {any} */ box = frame || scroller; box; box = box.assignedSlot ?? box.parentElement ?? box.parentNode.host) {
    const { position, height } = agent.styleOf(box);
    const placed = /fixed|absolute/.test(position) && { position: "absolute", bottom: "auto" };
    const sized = { height: "auto", "min-width": "0", "min-height": box === frame ? `${scroller.scrollHeight}px` : height, "max-height": "none" };
    const inColumn = box.parentElement && agent.styleOf(box.parentElement).flexDirection.startsWith("column") && { "flex-basis": "auto" };
    changes.push([box, { ...sized, ...placed, ...inColumn, overflow: "visible", contain: "none" }]);
  }
  for (const [box, values] of changes) {
    for (const [name, value] of Object.entries(values)) box.style.setProperty(name, value, "important");
  }
  // Slides that were each as high as the box would shrink to their text.
  for (const [part, height] of parts.filter(([part, height]) => part.clientHeight < height - 1)) {
    /** @type {HTMLElement} */ (part).style.setProperty("min-height", `${height}px`, "important");
  }
}
