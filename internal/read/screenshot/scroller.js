/**
 * Finds what scrolls the page's content: the window, or if that has nowhere to go, a box that fills most of it.
 *
 * @param {Watched} agent
 * @returns {Element}
 */
function mainScroller(agent) {
  const SLACK_PX = 100;
  const root = document.scrollingElement ?? document.documentElement;
  if (root.scrollHeight > innerHeight + SLACK_PX) return root;
  /** @type {(scope: ParentNode) => Element[]} */
  const elementsOf = (scope) =>
    [...scope.querySelectorAll("*")].flatMap((element) => (element.shadowRoot ? [element, ...elementsOf(element.shadowRoot)] : element));
  const area = (/** @type {Element} */ box) => box.clientWidth * box.clientHeight;
  const boxes = elementsOf(document).filter(
    (box) => box.scrollHeight > box.clientHeight + 1 && area(box) > (innerWidth * innerHeight) / 3 && /auto|scroll/.test(agent.styleOf(box).overflowY),
  );
  return boxes.sort((a, b) => area(b) - area(a))[0] ?? root;
}
