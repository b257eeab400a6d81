/* global actOn, createAccessibility, createLocator, fieldSecrecy, vocabulary */

/**
 * @typedef {{ref: number, signature: string}} Naming
 * @typedef {{named: WeakMap<Element, Naming>, elements: Map<number, WeakRef<Element>>, masked: WeakSet<Element>, pinned?: Element}} RefRegistry
 */

/**
 * Numbers the elements of this document. A number is never given twice in a session, so one from
 * a page that is gone finds nothing.
 *
 * @param {number} next The session's first unused number.
 */
function createRefs(next) {
  const PIN = "data-apimemcp-pin";
  const accessibility = createAccessibility();
  const holder = /** @type {any} */ (document);
  /** @type {RefRegistry} */
  const registry = (holder[Symbol.for("apimemcp.refs")] ??= { named: new WeakMap(), elements: new Map(), masked: new WeakSet() });
  registry.pinned?.removeAttribute(PIN);

  /**
   * @param {Element} element
   * @returns {element is HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement}
   */
  const isField = (element) => element.matches("input:not([type=button], [type=submit], [type=reset], [type=image]), textarea, select");
  /** @type {(element: Element) => boolean} */
  const isEditable = (element) => element instanceof HTMLElement && element.isContentEditable;

  /** @type {(element: Element) => string} A field's name must not follow what is typed into it. */
  const nameOf = (element) =>
    (accessibility.name(element) || (isField(element) || isEditable(element) ? "" : accessibility.tidy(/** @type {HTMLElement} */ (element).innerText))).slice(
      0,
      200,
    );

  /** @type {(element: Element, name: string) => string} Frameworks reuse an element for another row, whose Delete is another button. */
  const signatureOf = (element, name) =>
    `${name}\n${isEditable(element) ? "" : (element.closest("li, tr, [role=row], [role=listitem]")?.textContent.slice(0, 400) ?? "")}`;

  /** @type {(element: Element) => ReturnType<typeof fieldSecrecy>} */
  const secrecyOf = (element) => fieldSecrecy(element, registry.masked);

  /** @type {(element: Element, name?: string) => number} */
  function refOf(element, name = nameOf(element)) {
    const signature = signatureOf(element, name);
    let naming = registry.named.get(element);
    if (naming?.signature !== signature) {
      registry.named.set(element, (naming = { ref: next++, signature }));
      registry.elements.set(naming.ref, new WeakRef(element));
    }
    return naming.ref;
  }

  /** @type {(ref: number) => Element | undefined} */
  function find(ref) {
    const element = registry.elements.get(ref)?.deref();
    const naming = element && registry.named.get(element);
    return element?.isConnected && naming?.ref === ref && naming.signature === signatureOf(element, nameOf(element)) ? element : undefined;
  }

  /** @type {(element: Element | undefined) => unknown} Marks the element that is about to be acted on, and says how to find it again. */
  function pin(element) {
    if (!element) return null;
    const locator = createLocator();
    const found = {
      selectors: locator.selectors(element),
      description: locator.describe(element),
      secret: secrecyOf(element),
      page: location.href,
      pin: `[${PIN}="${next}"]`,
    };
    // The label of a button that opens a menu is often the present choice.
    const isCommand = /^(button|switch|menuitem)$/.test(accessibility.role(element)) && !element.matches("[aria-haspopup], [aria-expanded]");
    const says = isCommand && element instanceof HTMLElement ? actOn(element, { type: "says" }) : "";
    (registry.pinned = element).setAttribute(PIN, String(next));
    return { ...found, says, href: element instanceof HTMLAnchorElement ? element.href : "" };
  }

  /** @type {(near: Element | undefined) => {ref: number, vault: string}[]} The fields of a sign-in form, or of one of its pages. */
  function loginFields(near) {
    const form = near?.closest("form");
    const inputs = /** @type {HTMLInputElement[]} */ (createLocator().query("input")).filter(
      (input) =>
        /^(text|email|tel|number|password)$/.test(input.type) &&
        !input.disabled &&
        !input.readOnly &&
        input.checkVisibility({ visibilityProperty: true }) &&
        (!form || input.form === form),
    );
    /** @type {(input: HTMLInputElement, words: RegExp) => boolean} */
    const isCalled = (input, words) => words.test([input.name, input.id, input.autocomplete, nameOf(input)].join(" "));
    const code = inputs.find((input) => isCalled(input, vocabulary().oneTimeCode));
    const passwords = inputs.filter((input) => input !== code && secrecyOf(input) === "password");
    // A form with two passwords sets one.
    const password = passwords.find((input) => !/new-password/.test(input.autocomplete) && passwords.filter((other) => other.form === input.form).length === 1);
    const others = inputs.filter((input) => input !== code && !passwords.includes(input) && !isCalled(input, /search|captcha|newsletter/i));
    const before = others.filter((input) => password && input.form === password.form && inputs.indexOf(input) < inputs.indexOf(password));
    /** @type {(input: HTMLInputElement) => boolean} */
    const namesUser = (input) => isCalled(input, /user|login|identifier|account/i);
    const user =
      passwords.length > 0
        ? (before.findLast(namesUser) ?? before.at(-1))
        : others.find((input) => namesUser(input) || (input === near && input.type === "email"));
    return Object.entries({ [user?.type === "email" ? "email" : "username"]: user, password, totp: code }).flatMap(([vault, input]) =>
      input ? { ref: refOf(input), vault } : [],
    );
  }

  return { ...accessibility, isField, isEditable, nameOf, secrecyOf, refOf, find, pin, loginFields, next: () => next };
}
