/**
 * Notes whether a page's code can tell that it is being scrolled. It runs before that code.
 *
 * @param {{noticesScroll?: boolean}} agent
 */
function watchScrollUse(agent) {
  /**
   * @param {object} owner
   * @param {string} name A method or a getter.
   * @param {(args: unknown[]) => boolean} counts
   */
  function watch(owner, name, counts = () => true) {
    const property = /** @type {PropertyDescriptor} */ (Object.getOwnPropertyDescriptor(owner, name));
    const part = property.get ? "get" : "value";
    property[part] = new Proxy(property[part], {
      apply(native, self, args) {
        agent.noticesScroll ||= counts(args);
        return Reflect.apply(native, self, args);
      },
    });
    Object.defineProperty(owner, name, property);
  }

  watch(IntersectionObserver.prototype, "observe");
  watch(EventTarget.prototype, "addEventListener", ([type]) => type === "scroll" || type === "scrollend");
  // A page may poll instead of listening.
  for (const name of ["scrollY", "pageYOffset"]) watch(window, name);
  for (const name of ["scrollTop", "getBoundingClientRect", "getClientRects"]) watch(Element.prototype, name);
}
