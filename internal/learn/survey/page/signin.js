/* global createLocator, createAccessibility */

/**
 * Describes what a person who wants to sign in would use next: the form with the password, the stage before it that asks only for
 * the name, or the control that opens either. signin.go has the result's type.
 *
 * @param {{words: string, isOpened: boolean}} options The words of such a control, and whether one has been clicked.
 */
function readSignIn({ words, isOpened }) {
  const BUTTONS = "button, input:is([type=submit], [type=image], [type=button]), [role=button]";
  const [locator, { name }, offers] = [createLocator(), createAccessibility(), new RegExp(words, "i")];
  /** @type {(root: ParentNode, css: string) => HTMLInputElement[]} */
  const shown = (root, css) =>
    /** @type {HTMLInputElement[]} */ ([...root.querySelectorAll(css)]).filter(
      (each) => each.checkVisibility({ visibilityProperty: true }) && each.getBoundingClientRect().right > 1 && !each.readOnly,
    );
  const located = (/** @type {Element} */ element) => ({ selectors: locator.selectors(element), description: locator.describe(element) });
  const namesIn = (/** @type {ParentNode} */ root) => shown(root, "input:not(:disabled)").filter(({ type }) => /^(text|email|tel)$/.test(type));

  /** @param {HTMLInputElement} field An app may leave out the form element. */
  function stageOf(field) {
    const goesOn = (/** @type {Element} */ button) =>
      offers.test(name(button)) || /^(next|continue|submit|go|enter|ok|weiter|suivant|siguiente|далее|下一步|次へ)$/i.test(name(button));
    let around = field.form ?? field.parentElement;
    while (!field.form && around?.parentElement && !around.matches("dialog, [role=dialog]") && !shown(around, BUTTONS).some(goesOn))
      around = around.parentElement;
    const buttons = shown(around ?? document, BUTTONS);
    const submit = buttons.find(goesOn) ?? buttons.find((button) => button.form && button.type === "submit");
    const before = namesIn(around ?? document).filter((other) => other.compareDocumentPosition(field) & Node.DOCUMENT_POSITION_FOLLOWING);
    const fields = [...(field.type === "password" ? before.slice(-1) : []), field];
    return {
      purpose: "login",
      fields: fields.map((each) => ({ ...located(each), name: each.name, type: each.type })),
      submit: submit && { ...located(submit), text: name(submit) },
    };
  }

  const isAtSignIn =
    isOpened || /(log|sign)[-_]?[io]n/i.test(location.pathname + location.hash) || shown(document, "h1, h2").some((heading) => offers.test(name(heading)));
  const dialog = shown(document, "dialog, [role=dialog], [aria-modal=true]").findLast((each) => shown(each, "input").length > 0);
  const passwords = shown(dialog ?? document, "input[type=password]:not([autocomplete=new-password])");
  if (isAtSignIn && passwords.length === 1) return { form: stageOf(passwords[0]) };
  const asksName = (/** @type {HTMLInputElement} */ field) =>
    /user|e-?mail|login|account|identifier/i.test([field.type, field.name, field.id, field.autocomplete, name(field)].join());
  const names = namesIn(dialog ?? document).filter((field) => asksName(field) && !field.closest("footer"));
  if (isAtSignIn && names.length === 1) return { form: stageOf(names[0]) };
  // A link to another page is the crawl's to follow.
  const opener = shown(document, `${BUTTONS}, a:is(:not([href]), [href^='#'], [href^='javascript:'], [href=''])`).find((each) => offers.test(name(each)));
  return { opener: opener && located(opener) };
}
