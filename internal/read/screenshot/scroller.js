/**
 * Finds what scrolls the page's content: the window, or if that has little way to go, a box or a frame that fills much of it.
 *
 * @param {Watched} agent
 * @returns {Element} For a frame, the root of its document.
 */
function mainScroller(agent) {
  const SLACK_PX = 100;
  const root = document.scrollingElement ?? document.documentElement;
  const unseen = (/** @type {Element} */ box) => box.scrollHeight - box.clientHeight;
  if (root.scrollHeight > 1.5 * innerHeight) return root;
  /** @type {(scope: ParentNode) => Element[]} */
  const elementsOf = (scope) =>
    [...scope.querySelectorAll("*")].flatMap((element) => (element.shadowRoot ? [element, ...elementsOf(element.shadowRoot)] : element));
  const area = (/** @type {Element} */ box) => box.clientWidth * box.clientHeight;
  const boxes = elementsOf(document)
    .map((box) => (box instanceof HTMLIFrameElement && box.contentDocument?.scrollingElement) || box)
    .filter((box) => unseen(box) > Math.max(1, root.scrollHeight - innerHeight - SLACK_PX) && area(box) > (innerWidth * innerHeight) / 3)
    .filter((box) => box.ownerDocument !== document || /auto|scroll/.test(agent.styleOf(box).overflowY));
  return boxes.sort((a, b) => area(b) - area(a))[0] ?? root;
}
