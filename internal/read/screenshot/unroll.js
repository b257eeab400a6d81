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
  for (let /** @type {any} */ box = scroller; box; box = box.assignedSlot ?? box.parentElement ?? box.parentNode.host) {
    const { position, height } = agent.styleOf(box);
    const placed = /fixed|absolute/.test(position) && { position: "absolute", bottom: "auto" };
    const sized = { height: "auto", "min-width": "0", "min-height": height, "max-height": "none" };
    const inColumn = box.parentElement && agent.styleOf(box.parentElement).flexDirection.startsWith("column") && { "flex-basis": "auto" };
    changes.push([box, { ...sized, ...placed, ...inColumn, overflow: "visible", contain: "none" }]);
  }
  for (const [box, values] of changes) {
    for (const [name, value] of Object.entries(values)) box.style.setProperty(name, value, "important");
  }
}
