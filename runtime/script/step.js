/**
 * Scrolls, goes back or forward, puts the caret after the content before a type step, sets a
 * checkbox that its label stands in for, which the mouse cannot reach, or reads what an element says.
 *
 * @param {HTMLElement} element The root element for a step without selectors.
 * @param {{type: string, value?: string, x?: number, y?: number}} step
 * @returns {unknown} For a check step, whether it is done. For the type says, true if the label begins with the value's words, and else the label.
 */
function actOn(element, { type, value, x, y }) {
  if (type === "says") {
    /** @type {(text: string) => string} Counts and icons come and go. */
    const wordsOf = (text) =>
      `${
        text
          .toLowerCase()
          .match(/[\p{L}\p{M}]+/gu)
          ?.join(" ") ?? ""
      } `;
    const texts = [element instanceof HTMLInputElement ? element.value : element.innerText, element.getAttribute("aria-label"), element.getAttribute("title")];
    const label = texts.find((text) => /\p{L}/u.test(text ?? "")) ?? "";
    return (value !== undefined && wordsOf(label).startsWith(wordsOf(value))) || label.replace(/\s+/g, " ").trim().slice(0, 80).toWellFormed();
  }
  if (type === "check") {
    if (!(element instanceof HTMLInputElement) || !/^(checkbox|radio)$/.test(element.type) || element.matches(":disabled")) return false;
    const label = [...(element.labels ?? [])].find((label) => label.checkVisibility({ visibilityProperty: true }));
    const { width, right } = element.getBoundingClientRect();
    if (!label || (width > 1 && right > 0 && element.checkVisibility({ opacityProperty: true, visibilityProperty: true }))) return false;
    if (element.checked !== (value !== "false")) element.click();
    return element.checked === (value !== "false");
  }
  if (type === "back" || type === "forward") return history[type]();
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
