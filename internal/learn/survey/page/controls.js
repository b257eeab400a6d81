/* global actOn, createLocator, createAccessibility, createFormReader, vocabulary */

/**
 * Describes what a person acts on: forms, buttons and the links of the navigation.
 *
 * @param {Snapshot} page
 * @param {string[]} known The keys of what an earlier page had, which needs no selectors again.
 */
function createControls(page, known) {
  const MAX_FORMS = 12;
  const MAX_FIELDS = 40;
  const MAX_OPTIONS = 300;
  const MAX_EACH = 40;
  const MAX_ANCHORS = 1000;
  const OPENS = /^\P{L}*(new|create|add|compose)( (?!to\b)\p{L}+){0,2}$/iu;
  const EDITORS = "[contenteditable=true], iframe, .CodeMirror, .cm-editor, .monaco-editor, .ace_editor, .editor-loading";
  const SEARCH_NAME = /^(q|s|query|search\w*|keywords?|term)$/i;
  const SEARCH_WORDS = /search|such|recherch|buscar|cerca|zoek|поиск|検索|搜索/i;
  const BUTTONS = "button, input:is([type=submit], [type=image], [type=button]), [role=button]";
  const locator = createLocator();
  const { tidy, name } = createAccessibility();

  /** @typedef {HTMLInputElement & HTMLSelectElement} Control */
  /** @type {(text: string) => string} */
  const clip = (text) =>
    text
      .replace(/\p{Co}/gu, "")
      .trim()
      .slice(0, 80)
      .toWellFormed();
  /** @type {(box: Box) => Control} */
  const control = (box) => /** @type {Control} */ (box.element);
  const formReader = createFormReader(page, (box) => clip(name(box.element)));
  const { controls, typeOf, isTickBox } = formReader;
  /** @type {(box: Box, key: string) => object} */
  const located = ({ element }, key) => (known.includes(key) ? {} : { selectors: locator.selectors(element), description: locator.describe(element) });
  /** @type {(box: Box) => boolean} A trap for robots is moved off the page rather than hidden. */
  const isShown = (box) =>
    box.element.checkVisibility({ visibilityProperty: true }) &&
    page.rectangle(box).right > 0 &&
    !(box.tag === "input" && !isTickBox(box) && box.element.closest("[aria-hidden=true]"));
  /** @type {(box: Box) => boolean} Which record such a control is for depends on the order of the rows. */
  const isOfRow = (box) => box.element.closest("table:has(> thead th) > * > tr") !== null;
  /** @type {(box: Box) => boolean} A styled tick box is hidden behind its label. */
  const isOffered = (box) =>
    (isShown(box) || (isTickBox(box) && [...(control(box).labels ?? [])].some((text) => text.checkVisibility()))) && !control(box).readOnly;

  const allButtons = page.tagged(/^(button|input|a|div|span)$/).filter((box) => box.element.matches(BUTTONS) && isShown(box));
  /** @type {(outer: Box, inner: Box) => boolean} */
  const holds = (outer, inner) => outer.index <= inner.index && inner.index < outer.end;

  /** @type {(box: Box) => boolean} */
  const asksQuery = (box) =>
    typeOf(box) === "search" || (typeOf(box) === "text" && (SEARCH_NAME.test(control(box).name) || SEARCH_WORDS.test(name(box.element))));

  /** @type {(button: Box) => boolean} */
  const signsIn = (button) => /^((log|sign) ?in|submit|continue)$/i.test(name(button.element));

  /** Apps often leave out the form element, around a search box or a sign-in. */
  function impliedForms() {
    return controls.flatMap((box) => {
      if (control(box).form || !isOffered(box)) return [];
      if (asksQuery(box)) return [box];
      let around = typeOf(box) === "password" ? box.parent : null;
      while (around && !allButtons.some((button) => around && holds(around, button) && signsIn(button))) around = around.parent;
      return around ?? [];
    });
  }

  /** @type {(box: Box, key: string) => object} */
  const describeButton = (box, key) => ({
    ...located(box, key),
    text: clip(name(box.element)),
    says: actOn(control(box), { type: "says" }),
    name: page.attribute(box, "name"),
    value: page.attribute(box, "name") && page.attribute(box, "value"),
  });

  /** @type {(box: Box, all: Box[], key: string) => {name: string} & Record<string, unknown>} */
  function describeField(box, all, key) {
    const field = formReader.describeField(box, all);
    const options = field.options?.slice(0, MAX_OPTIONS).map((option) => ({ ...option, label: clip(tidy(option.label)) }));
    const required = field.required || page.attribute(box, "aria-required") === "true" || (!isTickBox(box) && /\*\W*$/.test(field.label));
    // Left as it is, a field that repeats the page's address would send the write to the crawled thing.
    const value = options ? "" : control(box).value;
    const namesThing = /\D/.test(value) && location.pathname.endsWith(`/${encodeURI(value.toWellFormed().replaceAll(" ", "_"))}`);
    return { ...located(box, key), ...field, required: required || namesThing, filled: value !== "" && !namesThing, options };
  }

  /** @type {(form: Box, fields: Box[], words: string) => string} */
  function purposeOf(form, fields, words) {
    const typed = fields.filter((box) => !/^(checkbox|radio|select)$/.test(typeOf(box)));
    const passwords = typed.filter((box) => typeOf(box) === "password");
    if (passwords.length === 1) {
      const joins = vocabulary().accountChange.test(words) || page.attribute(passwords[0], "autocomplete") === "new-password";
      return typed.length === 2 && typed[1] === passwords[0] && !joins ? "login" : "";
    }
    const saysSearch = typed.some(asksQuery) || page.attribute(form, "role") === "search" || SEARCH_WORDS.test(words);
    return saysSearch && typed.length > 0 && typed.every((box) => !/^(password|textarea|file|email)$/.test(typeOf(box))) ? "search" : "";
  }

  /** @param {Box} form */
  function describeForm(form) {
    const isReal = form.tag === "form";
    /** @type {(box: Box) => boolean} */
    const belongs = (box) => (isReal ? control(box).form === form.element : holds(form, box));
    const own = formReader.controlsOf(form).filter((box) => !box.element.matches("[role=button], :disabled"));
    // Among named fields, one without a name only searches a menu.
    const isNamed =
      own.some((box) => control(box).name && typeOf(box) !== "hidden") && isReal && page.attribute(form, "action") + page.attribute(form, "method") !== "";
    const usable = own.filter((box) => typeOf(box) !== "hidden" && isOffered(box) && (!isNamed || control(box).name || control(box).required));
    const offered = usable.filter((box) => !isOfRow(box));
    const picksRows = usable.some((box) => isOfRow(box) || (typeOf(box) === "checkbox" && control(box).name.endsWith("]")));
    // A script copies an editor's text into its hidden field, so steps would send that empty.
    if (own.some((box) => box.tag === "textarea" && control(box).name && !usable.includes(box)) && form.element.querySelector(EDITORS)) return [];
    const fields = offered
      .filter((box) => typeOf(box) !== "radio" || offered.find((other) => control(other).name === control(box).name) === box)
      .slice(0, MAX_FIELDS);
    if (fields.length === 0) return [];
    const hidden = own
      .filter((box) => box.tag === "input" && !offered.includes(box) && !/^(checkbox|radio|file|password)$/.test(typeOf(box)) && control(box).name)
      .map(control);
    const buttons = allButtons.filter((box) => belongs(box) || holds(form, box));
    const senders = buttons.filter((box) => isReal && /^(submit|image)$/.test(control(box).type));
    const submit = senders[0] ?? buttons.find(signsIn);
    /** @type {(member: string) => string} */
    const chosen = (member) =>
      submit && page.attribute(submit, `form${member}`)
        ? page.property(submit, `form${member[0].toUpperCase()}${member.slice(1)}`)
        : isReal
          ? page.property(form, member)
          : "";
    const [method, action] = [chosen("method").toUpperCase(), chosen("action")];
    const purpose = purposeOf(form, fields, submit ? name(submit.element) : "");
    // With nothing to type, it is a menu, a filter or the tick boxes of a list, unless it posts a choice.
    const postsChoice = method === "POST" && submit && !picksRows;
    if (!postsChoice && fields.every((box) => /^(checkbox|radio|select)$/.test(typeOf(box)))) return [];
    const names = fields.map((box) => control(box).name || name(box.element));
    // Copies of a search box differ in their hidden fields. Other forms are told apart by them.
    const key = JSON.stringify([
      method,
      names,
      purpose ? purpose : hidden.map(({ name }) => name),
      URL.parse(action)
        ?.pathname.replace(/\d+/g, "0")
        .split("/")
        .slice(0, form.boilerplate ? 0 : 2),
    ]);
    const dialog = form.element.closest("dialog, [role=dialog], [class*=modal], [class*=overlay-panel], [class*=drawer]");
    const filters = method === "GET" && page.attribute(form, "action") + page.attribute(form, "method") !== "";
    // A list's own search may stand in a toolbar.
    const everywhere = form.boilerplate && !dialog && !(filters && page.attribute(form, "action") === "" && form.element.closest("header, nav") === null);
    // One form may make a thing on one page and change it on another, so each needs its selectors.
    const once = everywhere && purpose ? key : "";
    const headings = page.tagged(/^(legend|h[1-5])$/).filter((box) => isShown(box) && (holds(form, box) || dialog?.parentElement?.contains(box.element)));
    // A legend or a later heading names only a part of the form.
    const namesAll = (/** @type {Box} */ box) =>
      box.index < fields[0].index && (box.tag !== "legend" || fields.every((field) => holds(box.parent ?? box, field)));
    const caption = headings.filter(namesAll).find((box) => holds(form, box)) ?? headings.find(namesAll);
    const unusual =
      own.length > offered.length + hidden.length || chosen("enctype") !== "application/x-www-form-urlencoded" || page.attribute(form, "onsubmit") !== "";
    return [
      {
        ...located(form, once),
        key,
        purpose,
        method,
        action,
        unusual,
        filters,
        everywhere,
        caption: clip(caption ? page.text(caption) : page.attribute(form, "aria-label")),
        fields: fields.map((box) => describeField(box, offered, once)),
        carried: hidden.map(({ name, value }) => [name, value]),
        submit: submit && describeButton(submit, once),
        others: senders.slice(1, 5).map((box) => describeButton(box, once)),
      },
    ];
  }

  /**
   * The first of each text.
   *
   * @param {Box[]} boxes
   * @param {(box: Box, text: string) => object} describe
   */
  function named(boxes, describe) {
    const found = page.dictionary();
    for (const box of boxes.slice(0, 5 * MAX_EACH)) {
      const text = clip(name(box.element));
      if (text) found[`:${text}`] ??= box;
    }
    return Object.keys(found)
      .slice(0, MAX_EACH)
      .map((key) => describe(found[key], key.slice(1)));
  }

  /** @type {(box: Box) => boolean} */
  const leadsOn = (box) => page.property(box, "host") === location.host && !/^(#(?![/!])|$)/.test(page.attribute(box, "href"));

  return {
    forms() {
      const all = [...page.tagged(/^form$/).slice(0, 10 * MAX_FORMS), ...impliedForms()].flatMap(describeForm);
      /** @type {(form: typeof all[0]) => typeof all} */
      const copies = ({ key }) => all.filter((other) => other.key === key);
      // A form on each row of a list would always be sent for the first row.
      return all
        .filter(
          (form) =>
            copies(form)[0] === form &&
            (form.purpose || copies(form).every(({ carried, action }) => `${action}${carried}` === `${form.action}${form.carried}`)),
        )
        .slice(0, MAX_FORMS);
    },
    buttons: () => named(allButtons, (box, text) => describeButton(box, `button ${text}`)),
    links: () =>
      named(
        page.tagged(/^a$/).filter((box) => box.boilerplate && leadsOn(box) && isShown(box)),
        (box, text) => ({ ...located(box, `link ${text}`), text, url: page.property(box, "href") }),
      ),
    openers: () =>
      allButtons
        .filter((box) => !box.element.closest("form, a, li, tr") && OPENS.test(name(box.element)))
        .slice(0, 2)
        .map((box) => describeButton(box, "")),
    anchors: () =>
      page
        .tagged(/^a$/)
        .filter(leadsOn)
        .slice(0, MAX_ANCHORS)
        .map((box) => ({ url: page.property(box, "href").replace(/#(?![/!]).*/, ""), text: clip(tidy(page.text(box))), inMenu: box.boilerplate })),
  };
}
