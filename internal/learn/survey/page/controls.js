/* global actOn, createLocator, createAccessibility, createButtons, createFormReader, vocabulary */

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
  const MAX_CLICKS = 4;
  const MAX_ANCHORS = 1000;
  const DIALOGS = "dialog, [role=dialog], [class*=modal], [id*=modal], [class*=overlay-panel], [class*=drawer]";
  const CODE_EDITORS = ".CodeMirror, .monaco-editor, .ace_editor";
  const SEARCH_NAME = /^(q|s|query|search\w*|keywords?|term)$/i;
  const SEARCH_WORDS = /search|such|recherch|buscar|cerca|zoek|поиск|検索|搜索/i;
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
  const formReader = createFormReader(page, (box) => clip(labelOf(box)));
  const { typeOf, isTickBox } = formReader;
  /** @type {(box: Box) => boolean} */
  const isEditor = (box) =>
    box.tag === "iframe"
      ? page.property(box, "contentDocument")?.body?.isContentEditable === true
      : (page.attribute(box, "contenteditable") === "true" && !box.parent?.element.closest("[contenteditable=true]")) ||
        (box.tag === "textarea" && box.element.closest(CODE_EDITORS) !== null);
  const controls = page.boxes.filter((box) => isEditor(box) || (/^(input|select|textarea)$/.test(box.tag) && formReader.controls.includes(box)));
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
    (isTickBox(box)
      ? isShown(box) || [...(control(box).labels ?? [])].some((text) => text.checkVisibility())
      : isShown(box) && (box.tag !== "input" || page.rectangle(box).width > 4)) && !control(box).readOnly;
  /** @type {(box: Box) => boolean} What is typed there only narrows a menu. */
  const isPicker = (box) =>
    box.tag === "input" && !control(box).name && box.element.matches("[role=combobox][aria-haspopup=listbox], [role=combobox][aria-haspopup=true]");
  /** @type {(box: Box) => boolean} */
  const isTyped = (box) => !/^(checkbox|radio|select)$/.test(typeOf(box));

  const buttons = createButtons(page, isShown);
  /** @type {(outer: Box, inner: Box) => boolean} */
  const holds = (outer, inner) => outer.index <= inner.index && inner.index < outer.end;

  /** @type {(box: Box) => string} */
  const labelOf = (box) => name(box.element) || page.attribute(box, "data-placeholder") || wordsBeside(box);

  /** @type {(box: Box) => string} The few that share a box with a field alone. */
  function wordsBeside(box) {
    let around = box;
    while (around.text === box.text && around.parent && controls.every((other) => other === box || !holds(around.parent ?? box, other))) around = around.parent;
    return around !== box && around.text - box.text < 40 ? page.excerpt(around.element).slice(0, around.text - box.text) : "";
  }

  /** @type {(box: Box) => boolean} */
  const asksQuery = (box) =>
    typeOf(box) === "search" ||
    (typeOf(box) === "text" && (SEARCH_NAME.test(control(box).name) || SEARCH_WORDS.test(`${name(box.element)} ${ownerOf(box) ? "" : wordsBeside(box)}`)));

  /** @type {(box: Box) => Element | null} */
  const ownerOf = (box) => control(box).form ?? box.element.closest("form");
  /** @type {(box: Box) => Box} The outermost dialog around it, or else the whole page. */
  function layerOf(box) {
    let layer = page.boxes[0];
    for (let around = box; around.parent?.parent?.parent; around = around.parent) if (around.element.matches(DIALOGS)) layer = around;
    return layer;
  }

  /** Apps often leave out the form element: around a search box, a sign-in, or the fields of a dialog or of a record. */
  function impliedForms() {
    const free = controls.filter((box) => !ownerOf(box) && isOffered(box) && !isPicker(box));
    const loose = free.filter((box) => !asksQuery(box) && !isOfRow(box) && (!box.boilerplate || layerOf(box).parent));
    const groups = [...Map.groupBy(loose, layerOf).values()].filter((group) => group.some((box) => isTyped(box) && typeOf(box) !== "number"));
    return [...free.filter(asksQuery).map((box) => [box]), ...groups].flatMap((group) => {
      let around = group[0];
      while (around.parent && !holds(around, group[group.length - 1])) around = around.parent;
      return describeForm(around, group);
    });
  }

  /** @type {(box: Box, key: string) => object} */
  const describeButton = (box, key) => ({
    ...located(box, key),
    text: clip(buttons.label(box)),
    says: actOn(control(box), { type: "says" }),
    name: page.attribute(box, "name"),
    value: page.attribute(box, "name") && page.attribute(box, "value"),
  });

  /** @type {(box: Box) => string} */
  const editedText = (box) =>
    tidy((page.property(box, "contentDocument")?.body ?? box.element.closest(CODE_EDITORS) ?? box.element).innerText).replace(/^[\dx ]*$/, "");

  /** @type {(box: Box, all: Box[], key: string) => {name: string} & Record<string, unknown>} */
  function describeField(box, all, key) {
    const field = formReader.describeField(box, all);
    const options = field.options?.slice(0, MAX_OPTIONS).map((option) => ({ ...option, label: clip(tidy(option.label)) }));
    const required = field.required || page.attribute(box, "aria-required") === "true" || (!isTickBox(box) && /\*\W*$/.test(field.label));
    // Left as it is, a field that repeats the page's address would send the write to the crawled thing.
    const value = options ? "" : isEditor(box) ? editedText(box) : control(box).value;
    const namesThing = /\D/.test(value) && location.pathname.endsWith(`/${encodeURI(value.toWellFormed().replaceAll(" ", "_"))}`);
    // An editor keeps its text in a hidden field just before it.
    const hidden = isEditor(box) ? controls.findLast((other) => other.index < box.index) : undefined;
    const edited = isEditor(box) && {
      type: "textarea",
      editor: { iframe: "frame", textarea: "keys" }[box.tag],
      ...(hidden?.tag === "textarea" && !isShown(hidden) && { name: control(hidden).name, label: clip(name(hidden.element)) }),
    };
    return { ...located(box, key), ...field, ...edited, required: required || namesThing, filled: value !== "" && !namesThing, options };
  }

  /** @type {(form: Box, fields: Box[], words: string) => string} */
  function purposeOf(form, fields, words) {
    const typed = fields.filter(isTyped);
    const passwords = typed.filter((box) => typeOf(box) === "password");
    if (passwords.length === 1) {
      const joins = vocabulary().accountChange.test(words) || page.attribute(passwords[0], "autocomplete") === "new-password";
      return typed.length === 2 && typed[1] === passwords[0] && !joins ? "login" : "";
    }
    const saysSearch = typed.some(asksQuery) || page.attribute(form, "role") === "search" || SEARCH_WORDS.test(words);
    return saysSearch && typed.length > 0 && typed.every((box) => !/^(password|textarea|file|email)$/.test(typeOf(box)) && !isEditor(box)) ? "search" : "";
  }

  /**
   * @param {Box} form The form element, or else what holds the fields.
   * @param {Box[]} members
   */
  function describeForm(form, members) {
    const isReal = form.tag === "form";
    const own = members.filter((box) => !box.element.matches("[role=button], :disabled") && !isPicker(box));
    // Among named fields, one without a name only searches a menu.
    const isNamed =
      own.some((box) => control(box).name && typeOf(box) !== "hidden") && isReal && page.attribute(form, "action") + page.attribute(form, "method") !== "";
    const usable = own.filter((box) => typeOf(box) !== "hidden" && isOffered(box) && (!isNamed || control(box).name || control(box).required || isEditor(box)));
    const offered = usable.filter((box) => !isOfRow(box));
    const picksRows = usable.some((box) => isOfRow(box) || (typeOf(box) === "checkbox" && control(box).name.endsWith("]")));
    // A script copies an unknown editor's text into its hidden field, so steps would send that empty.
    const hidesText = own.some((box) => box.tag === "textarea" && control(box).name && !usable.includes(box));
    if (hidesText && !usable.some(isEditor) && form.element.querySelector("iframe, .editor-loading")) return [];
    const fields = offered
      .filter((box) => typeOf(box) !== "radio" || offered.find((other) => control(other).name === control(box).name) === box)
      .slice(0, MAX_FIELDS);
    if (fields.length === 0) return [];
    const hidden = own
      .filter((box) => box.tag === "input" && !offered.includes(box) && !/^(checkbox|radio|file|password)$/.test(typeOf(box)) && control(box).name)
      .map(control);
    const posts = isReal && page.property(form, "method") === "post";
    const senders = buttons.all.filter((box) => control(box).form === form.element && /^(submit|image)$/.test(control(box).type));
    const [layer, isSearch] = [layerOf(form), fields.length === 1 && asksQuery(fields[0])];
    const signer = fields.some((box) => typeOf(box) === "password") ? buttons.all.find((box) => holds(layer, box) && buttons.signsIn(box)) : undefined;
    // A button sends its form unless its markup says otherwise, which an app that sends the form by script need not do.
    const isMeant = (/** @type {Box} */ box) => posts || page.attribute(box, "type") !== "";
    const submit = senders.find(isMeant) ?? signer ?? (isSearch ? undefined : buttons.saverOf(form, layer)) ?? senders[0];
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
    if (!postsChoice && !fields.some(isTyped)) return [];
    const names = fields.map((box) => control(box).name || labelOf(box));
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
    const dialog = form.element.closest(DIALOGS);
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
        isScripted: !purpose && !posts,
        isGuess: !purpose && (fields.some(isEditor) || (submit ? !senders.includes(submit) : !posts)),
        caption: clip(caption ? page.text(caption) : page.attribute(form, "aria-label")),
        fields: fields.map((box) => describeField(box, offered, once)),
        carried: hidden.map(({ name, value }) => [name, value]),
        // Where the markup says what sends the form, an icon does not say what for.
        submit: submit && { ...describeButton(submit, once), ...(posts && senders.includes(submit) && { text: clip(name(submit.element)) }) },
        others: senders
          .filter((box) => box !== submit && isMeant(box))
          .slice(0, 4)
          .map((box) => describeButton(box, once)),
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
      const owned = Map.groupBy(controls, ownerOf);
      const real = page.tagged(/^form$/).slice(0, 10 * MAX_FORMS);
      const all = [...real.flatMap((form) => describeForm(form, owned.get(form.element) ?? [])), ...impliedForms()];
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
    buttons: () => named(buttons.all, (box, text) => describeButton(box, `button ${text}`)),
    links: () =>
      named(
        page.tagged(/^a$/).filter((box) => box.boilerplate && leadsOn(box) && isShown(box)),
        (box, text) => ({ ...located(box, `link ${text}`), text, url: page.property(box, "href") }),
      ),
    openers: () =>
      buttons
        .openers()
        .slice(0, MAX_CLICKS)
        .map((box) => describeButton(box, "")),
    entries: () => buttons.entries().slice(0, 2 * MAX_CLICKS),
    actions: () =>
      buttons
        .actions()
        .slice(0, MAX_CLICKS)
        .map((box) => describeButton(box, "")),
    /** @type {(url: string) => object | undefined} */
    linkTo: (url) =>
      page
        .tagged(/^a$/)
        .filter((box) => page.property(box, "href") === url && isShown(box))
        .map((box) => describeButton(box, ""))[0],
    /** What a person can read on the page. */
    shown: () =>
      [document.body?.innerText, ...controls.filter((box) => /^text/.test(typeOf(box))).map((box) => control(box).value)]
        .join("\n")
        .slice(0, 200_000)
        .toWellFormed(),
    anchors: () =>
      page
        .tagged(/^a$/)
        .filter(leadsOn)
        .slice(0, MAX_ANCHORS)
        .map((box) => ({
          url: page.property(box, "href").replace(/#(?![/!]).*/, ""),
          text: clip(tidy(page.text(box))),
          inMenu: box.boilerplate,
          isShown: page.visible(box),
        })),
  };
}
