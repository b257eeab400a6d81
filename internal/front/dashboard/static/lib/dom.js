/** @typedef {Node | string | false | null | undefined | Children} Child */
/** @typedef {{[index: number]: Child, length: number, flat: unknown}} Children */

/**
 * Makes an element. A string child is always text, so no data is ever read as markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, unknown>} attributes A function listens for the event of its name.
 * @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, /** @type {EventListener} */ (value));
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : String(value));
  }
  return fill(element, children);
}

/**
 * Replaces an element's children, leaving out the empty ones.
 * @template {Element} Parent
 * @param {Parent} parent
 * @param {Child[]} children
 */
export function fill(parent, ...children) {
  const flat = /** @type {unknown[]} */ (children).flat(Infinity);
  parent.replaceChildren(.../** @type {(Node | string)[]} */ (flat.filter(Boolean)));
  return parent;
}

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
