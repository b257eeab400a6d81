/* global createLocator, createAccessibility, fieldSecrecy */

/**
 * A step as compiler/recording reads it.
 *
 * @typedef {object} RecordedStep
 * @property {string} type
 * @property {string[]} [selectors]
 * @property {{name: string, label: string, id: string}} [called] What the page calls the element.
 * @property {string} [value]
 * @property {string[]} [values]
 * @property {"password" | "other"} [secret]
 * @property {string} [key]
 * @property {string} [button]
 * @property {number} [clicks]
 * @property {string} [url] Where a navigate step goes, or the origin in which a field is.
 * @property {string} [dialog]
 * @property {string[]} [frames]
 * @property {number} [tab]
 */

/**
 * A step with what tells it from its neighbours. Both numbers count within one document.
 *
 * @typedef {object} Captured
 * @property {RecordedStep} step
 * @property {number} element
 * @property {number} gesture The press of a key or button that caused it.
 */

/**
 * Reports what the person does in this document. Events that a script makes are ignored, and so
 * are the trusted ones that it can bring about with click() or execCommand().
 *
 * @param {(report: RecorderReport) => void} report
 * @param {AbortSignal} signal
 */
function captureSteps(report, signal) {
  const CONTROLS =
    "a[href], button, input, select, textarea, label, summary, [onclick], [role=button], [role=link], " +
    "[role=tab], [role=option], [role^=menuitem], [role=checkbox], [role=radio], [role=switch]";
  const MENUS = "li, [aria-haspopup], [role=menuitem], [class*=menu i], [class*=dropdown i], [id*=menu i]";
  const DRAG_PIXELS = 10;
  const MAX_TRAIL = 100;
  const accessibility = createAccessibility();

  /** @type {WeakSet<Element>} Fields that have been masked, which "show password" does not make public. */
  const passwords = new WeakSet();
  /** @type {WeakMap<Element, number>} */
  const numbers = new WeakMap();
  let count = 0;
  /** @type {{number: number, on?: Element}} */
  let gesture = { number: 0 };
  /** @type {{located: Captured, x: number, y: number} | undefined} */
  let pressed;
  /** @type {{field: HTMLElement, located: Captured} | undefined} Spares each letter a search of the page. */
  let typing;
  /** @type {{field: HTMLElement, before: string, key: string, timer: number} | undefined} An edit that the person has asked for. */
  let expected;
  /** @type {Element[]} What the pointer has lately passed over, since the last gesture. */
  let trail = [];

  /** @type {<K extends keyof WindowEventMap>(type: K, handle: (event: WindowEventMap[K], target: Element) => void) => void} */
  const on = (type, handle) =>
    addEventListener(
      type,
      (event) => {
        const [target] = event.composedPath();
        if (event.isTrusted && target instanceof Element) handle(event, target);
      },
      { capture: true, signal },
    );

  /** @type {(element: Element, ...types: string[]) => boolean} */
  const isInput = (element, ...types) => element instanceof HTMLInputElement && types.includes(element.type);
  /** @type {(key: string) => string} */
  const keyName = (key) => (key === " " ? "Space" : key);
  /** @type {(element: Element) => Element} */
  const controlOf = (element) => (element instanceof HTMLLabelElement && element.control) || element.closest("select") || element;

  /** @type {(element: Element) => HTMLElement | undefined} The field that takes the text typed at an element. */
  function fieldOf(element) {
    if (element instanceof HTMLTextAreaElement) return element;
    if (element instanceof HTMLInputElement) return isInput(element, "checkbox", "radio", "file", "button", "submit", "reset", "image") ? undefined : element;
    if (!(element instanceof HTMLElement) || !element.isContentEditable) return undefined;
    return element.parentElement?.isContentEditable ? fieldOf(element.parentElement) : element;
  }

  /** @type {(element: Element, type: string) => Captured} */
  function locate(element, type) {
    const locator = createLocator();
    for (const field of locator.query("input[type=password]")) passwords.add(field);
    if (!numbers.has(element)) numbers.set(element, ++count);
    const label = accessibility.name(element) || (/click|hover/.test(type) && !fieldOf(element) ? locator.describe(element).text : "");
    const called = { name: element.getAttribute("name") ?? "", label: label.slice(0, 80).toWellFormed(), id: element.getAttribute("id") ?? "" };
    return {
      step: { type, selectors: locator.selectors(element).map(({ selector }) => selector), called },
      element: numbers.get(element) ?? 0,
      gesture: gesture.number,
    };
  }

  /** @type {(located: Captured, more: Partial<RecordedStep>) => void} */
  const record = (located, more) => report({ kind: "step", captured: { ...located, gesture: gesture.number, step: { ...located.step, ...more } } });

  /** @type {(field: HTMLElement) => string} */
  const textOf = (field) => (field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement ? field.value : field.innerText.replace(/\n$/, ""));

  /** @param {HTMLElement} field */
  function recordText(field) {
    clearTimeout(expected?.timer);
    expected = undefined;
    if (typing?.field !== field) typing = { field, located: locate(field, "fill") };
    record(typing.located, { value: textOf(field), secret: fieldSecrecy(field, passwords), url: location.origin });
  }

  /** A rich editor or a field with a mask may make the edit itself, with no input event. */
  function settleEdit() {
    const edit = expected;
    expected = undefined;
    if (!edit || textOf(edit.field) === edit.before) return;
    // A character that empties a field has taken its text, as a comma does in a list of tags.
    if (edit.key.length === 1 && textOf(edit.field) === "" && !fieldSecrecy(edit.field, passwords)) {
      record(locate(edit.field, "press"), { key: keyName(edit.key) });
    } else {
      recordText(edit.field);
    }
  }

  /** @param {Element} element */
  function beginGesture(element) {
    settleEdit();
    trail = [];
    gesture = { number: gesture.number + 1, on: controlOf(element) };
  }

  /** @param {Element} element */
  function isClosed(element) {
    const closed =
      element instanceof HTMLElement && !element.shadowRoot && !element.matches(`${CONTROLS}, video, audio`) && !!chrome.dom.openOrClosedShadowRoot(element);
    if (closed) report({ kind: "warning", text: "Something was done inside a closed shadow root, which a replay cannot reach. It is left out." });
    return closed;
  }

  /** @type {(event: Event, target: Element) => Element} */
  const clicked = (event, target) =>
    fieldOf(target) ??
    event
      .composedPath()
      .filter((node) => node instanceof Element)
      .find((element) => element.matches(CONTROLS)) ??
    target;

  /** @type {(element: Element) => boolean} A replay clicks an element's middle, where there may be a control that the person did not touch. */
  function isBackground(element) {
    if (element.matches(CONTROLS) || fieldOf(element)) return false;
    const { x, y, width, height } = element.getBoundingClientRect();
    const middle = /** @type {Document | ShadowRoot} */ (element.getRootNode()).elementFromPoint(x + width / 2, y + height / 2);
    const isRisky = element.matches("html, body") || (middle ? middle.closest(CONTROLS) : element.querySelector(CONTROLS)) !== null;
    if (isRisky && getComputedStyle(element).cursor === "pointer") {
      report({ kind: "warning", text: "A click beside a link or button is left out, since a replay would hit that instead." });
    }
    return isRisky;
  }

  /** @type {(element: Element) => Element[]} What the pointer passed over to open the menus that an element is in, outermost first. */
  function menuOpeners(element) {
    const menu = element.parentElement;
    if (!menu) return [];
    const drops = menu.matches(MENUS) && getComputedStyle(element).position === "absolute" && !menu.contains(gesture.on ?? null);
    return menuOpeners(menu).concat((drops && trail.findLast((passed) => menu.contains(passed) && !element.contains(passed))) || []);
  }

  on("pointerover", (event, target) => (trail = [...trail.slice(-MAX_TRAIL), target]));

  // Many widgets change at the press and never get a click event, so a click is a press and a release.
  on("pointerdown", (event, target) => {
    const element = clicked(event, target);
    const openers = menuOpeners(element);
    beginGesture(element);
    for (const opener of openers) record(locate(opener, "hover"), {});
    const control = controlOf(element);
    const makesNoStep = control instanceof HTMLSelectElement || isInput(control, "file", "color", "range") || isClosed(element) || isBackground(element);
    pressed = makesNoStep ? undefined : { located: locate(element, "click"), x: event.screenX, y: event.screenY };
  });

  on("pointerup", ({ button, ctrlKey, metaKey, screenX, screenY }) => {
    if (!pressed || button > 1 || Math.hypot(screenX - pressed.x, screenY - pressed.y) > DRAG_PIXELS) return;
    const opensTab = button === 1 || ((ctrlKey || metaKey) && gesture.on?.matches("a[href]"));
    record(pressed.located, { button: opensTab ? "middle" : undefined });
  });

  on("dblclick", () => pressed && record(pressed.located, { clicks: 2 }));

  on("contextmenu", (event) => {
    const located = pressed?.located;
    if (!located) return;
    // The browser's own menu is no step, unless a link is opened from it.
    setTimeout(() => (event.defaultPrevented ? record(located, { button: "right" }) : report({ kind: "menu", captured: located })));
  });

  on("dragstart", () => report({ kind: "warning", text: "Dragging is not recorded." }));

  /** @type {(event: KeyboardEvent, target: Element) => boolean} Other keys edit text, move the focus or are the browser's. */
  function isCommand({ key, ctrlKey, metaKey, altKey, isComposing }, target) {
    const field = fieldOf(target);
    if (isComposing || controlOf(target) instanceof HTMLSelectElement || isInput(target, "file") || (altKey && key.startsWith("Arrow"))) return false;
    if (field) return /^(Enter|Escape|Tab)$/.test(key) || (field instanceof HTMLInputElement && /^Arrow(Up|Down)$/.test(key));
    if ((ctrlKey || metaKey) && /^[-+=\dacfjlnprtvwx]$/i.test(key)) return false;
    return /^([ -~]|Enter|Escape|Arrow\w+|Page\w+|Home|End|Delete|Backspace|F[24789])$/.test(key) && !isClosed(target);
  }

  on("keydown", (event, target) => {
    beginGesture(target);
    if (!isCommand(event, target)) return;
    const held = { Control: event.ctrlKey, Alt: event.altKey, Meta: event.metaKey, Shift: event.shiftKey && event.key.length > 1 };
    const key = [...Object.entries(held).flatMap(([name, isDown]) => (isDown ? name : [])), keyName(event.key)].join("+");
    record(target.matches("html, body") && !fieldOf(target) ? { step: { type: "press" }, element: 0, gesture: 0 } : locate(target, "press"), { key });
  });

  /** @type {(event: Event, target: Element) => void} */
  function expectEdit(event, target) {
    const field = fieldOf(target);
    // Enter submits a one-line field, which the page may then empty.
    if (!field || (field instanceof HTMLInputElement && event instanceof InputEvent && event.inputType === "insertLineBreak")) return;
    clearTimeout(expected?.timer);
    const key = event instanceof KeyboardEvent && !event.ctrlKey && !event.metaKey ? event.key : "";
    expected = { field, before: textOf(field), key, timer: window.setTimeout(settleEdit) };
  }
  on("beforeinput", expectEdit);
  on("paste", expectEdit);
  for (const type of /** @type {const} */ (["keydown", "keypress"])) {
    on(type, (event, target) => /^(.|Backspace|Delete)$/.test(event.key) && expectEdit(event, target));
  }

  // Unlike change, input leaves a shadow root.
  on("input", (event, target) => {
    const field = fieldOf(target);
    if (field) {
      // Autofill and the browser's pickers send a plain Event.
      if (expected?.field === field || !(event instanceof InputEvent)) recordText(field);
    } else if (target instanceof HTMLSelectElement) {
      record(locate(target, "select"), target.multiple ? { values: [...target.selectedOptions].map(({ value }) => value) } : { value: target.value });
    } else if (!(target instanceof HTMLInputElement)) {
      isClosed(target);
    } else if (target.type === "file") {
      if (target.files?.length) record(locate(target, "upload"), target.multiple ? { values: [] } : {});
    } else if (gesture.on === target || (gesture.on?.matches("[type=radio]") && gesture.on.getAttribute("name") === target.name)) {
      gesture.on = undefined;
      record(locate(target, "check"), { value: String(target.checked) });
    }
  });
}
