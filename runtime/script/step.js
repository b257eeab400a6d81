/**
 * Scrolls, or puts the caret after the content before a type step.
 *
 * @param {HTMLElement} element The root element for a step without selectors.
 * @param {{type: string, x?: number, y?: number}} step
 */
function actOn(element, { type, x, y }) {
  if (type === "type") {
    element.focus();
    getSelection()?.modify("move", "forward", "documentboundary");
    return;
  }
  const isPage = element === document.documentElement;
  const box = (isPage && document.scrollingElement) || element;
  if (x !== undefined || y !== undefined) box.scrollTo({ left: x, top: y, behavior: "instant" });
  else if (isPage) box.scrollTo({ top: box.scrollHeight, behavior: "instant" });
  else element.scrollIntoView({ block: "center", behavior: "instant" });
  // The page hears of the scroll with its next frame, which a hidden one never draws.
  return new Promise((resume) => {
    requestAnimationFrame(resume);
    setTimeout(resume, 30);
  });
}
