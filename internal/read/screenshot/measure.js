/**
 * @param {Element} element The root element stands for the whole page.
 * @returns {{title: string, area: {x: number, y: number, width: number, height: number}}}
 */
function measure(element) {
  const root = document.scrollingElement ?? document.documentElement;
  const title = String(document.title);
  if (element === document.documentElement) {
    return { title, area: { x: 0, y: 0, width: Math.max(root.scrollWidth, innerWidth), height: Math.max(root.scrollHeight, innerHeight) } };
  }
  // The boxes around it must show it, but a fixed header would cover it if the page stayed scrolled.
  const { scrollX: left, scrollY: top } = window;
  element.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
  window.scrollTo({ left, top, behavior: "instant" });
  const box = element.getBoundingClientRect();
  const x = Math.max(Math.floor(box.left + left), 0);
  const y = Math.max(Math.floor(box.top + top), 0);
  return { title, area: { x, y, width: Math.ceil(box.right + left) - x, height: Math.ceil(box.bottom + top) - y } };
}
