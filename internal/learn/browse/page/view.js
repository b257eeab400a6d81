/* global createLocator */

/**
 * Writes what the page shows as lines of text, with each control in brackets. view.go has the result's type.
 *
 * @param {ReturnType<typeof createRefs>} refs
 */
function viewPage(refs) {
  const MAX_CHARS = 1_000_000;
  const MAX_LINE = 1500;
  const MAX_VALUE = 1000;
  const MAX_OPTIONS = 30;
  const MAX_DEPTH = 300;
  // What a menu has beyond this goes to the end, so that the first part reaches the content.
  const MENU_CHARS = 1200;
  const CONTROL = /^(doc-\w*(link|ref)|link|button|textbox|searchbox|combobox|checkbox|radio|switch|slider|spinbutton|tab|option|menuitem\w*)$/;
  const CONTROLS = "a[href], button, input, select, textarea, summary, [role], [contenteditable]";
  /** @type {Record<string, string>} */
  const REGIONS = { header: "banner", footer: "contentinfo", aside: "complementary", form: "form" };
  const { tidy } = refs;

  /** @typedef {{text: string, frame?: string}} ViewLine */
  /** @type {Record<"dialogs" | "content" | "menus", ViewLine[]>} */
  const lines = { dialogs: [], content: [], menus: [] };
  let line = { text: "", hasField: false };
  let place = { indent: "", inMenu: false, isOffPage: false, inDialog: false, inRow: false };
  /** @type {string[]} The regions that have been entered, and are named once they have content. */
  let headers = [];
  let chars = 0;
  let menuChars = 0;

  /** @type {(text: string, most: number) => string} */
  const clip = (text, most) => (text.length > most ? `${text.slice(0, most)}…` : text);

  /** @param {string} [frame] */
  function endLine(frame) {
    const text = tidy(line.text).replace(/( ?\|)+$/, "");
    // A bullet or a heading's mark waits for its text.
    if (/^(-|#+)$/.test(text)) return;
    if (text) {
      const overflows = !line.hasField && (place.isOffPage || (place.inMenu && !place.inDialog && (menuChars += text.length) > MENU_CHARS));
      const list = place.inDialog ? lines.dialogs : overflows ? lines.menus : lines.content;
      if (!overflows) list.push(...headers.splice(0).map((text) => ({ text })));
      list.push({ text: ((overflows ? " " : place.indent) + text).toWellFormed(), frame });
      chars += text.length;
    }
    line = { text: "", hasField: false };
  }

  /** @param {string} text */
  function write(text) {
    if (line.text.length + text.length > (place.inMenu ? MENU_CHARS / 3 : MAX_LINE)) endLine();
    line.text += text;
  }

  /** @param {Element} element */
  function valueOf(element) {
    if (element instanceof HTMLSelectElement) {
      const options = [...element.options].map(({ label }) => clip(label, 60));
      const more = options.length > MAX_OPTIONS ? ` | ${options.length - MAX_OPTIONS} more` : "";
      return `${[...element.selectedOptions].map(({ label }) => label).join(", ")} (of ${options.slice(0, MAX_OPTIONS).join(" | ")}${more})`;
    }
    if (element.matches("[type=checkbox], [type=radio]")) return "";
    const value = refs.isField(element) ? element.value : refs.isEditable(element) ? /** @type {HTMLElement} */ (element).innerText : "";
    return value && (refs.secrecyOf(element) ? "(hidden)" : clip(value, MAX_VALUE).replace(/\r?\n/g, "\\n"));
  }

  /** @type {(element: Element, role: string) => void} */
  function writeControl(element, role) {
    const name = refs.nameOf(element);
    const states = Object.entries({
      checked: ":checked, [aria-checked=true], [aria-pressed=true]",
      selected: "[aria-selected=true]",
      expanded: "[aria-expanded=true], [open] > summary",
      disabled: ":disabled, [aria-disabled=true]",
      required: ":required",
      invalid: "[aria-invalid=true]",
    }).flatMap(([state, selector]) => (element.matches(selector) ? ` ${state}` : []));
    const kind = element instanceof HTMLInputElement && refs.secrecyOf(element) === "password" ? "password" : element.matches("[type=file]") ? "file" : role;
    // An icon font's letters say nothing.
    const words = new Set([tidy(name.replace(/\p{Co}/gu, "")) || tidy(element.getAttribute("title")), tidy(element.getAttribute("placeholder"))]);
    const called =
      [...words].filter(Boolean).join(", ") ||
      element.getAttribute("name") ||
      element
        .getAttribute("href")
        ?.replace(/[?#;].*/s, "")
        .slice(-40);
    const value = valueOf(element);
    const gap = line.text.endsWith("]") ? " " : "";
    write(`${gap}[e${refs.refOf(element, name)} ${kind}${states.join("")}${called ? `: ${called}` : ""}${value && ` = ${value}`}]`);
    line.hasField ||= refs.isField(element) || element.matches("form button, form input");
  }

  /** @param {HTMLIFrameElement} frame */
  function writeFrame(frame) {
    // A lazy frame has no document to ask until it has been scrolled to.
    const isWaiting = frame.loading === "lazy" && frame.contentDocument?.URL === "about:blank";
    if (frame.offsetWidth < 30 || frame.offsetHeight < 20) return;
    endLine();
    write(`[e${refs.refOf(frame)} iframe: ${refs.nameOf(frame)}]`);
    endLine(isWaiting ? undefined : createLocator().selectors(frame)[0].selector);
  }

  /** @type {(element: Element, role: string) => string} */
  function regionOf(element, role) {
    const region = role || (element.closest("article, main") && element.matches("header, footer") ? "" : (REGIONS[element.localName] ?? ""));
    return /^(navigation|banner|contentinfo|complementary|main|form|search|(alert)?dialog|alert)$/.test(region) ? region : "";
  }

  /** @type {(element: Element) => boolean} */
  function isUnmarkedMenu(element) {
    /** @type {(part: Element) => number} */
    const size = (part) => part.textContent.replace(/\s/g, "").length;
    return (
      /nav|menu|footer/i.test(`${element.getAttribute("id")} ${element.getAttribute("class")}`) &&
      [...element.querySelectorAll("a")].reduce((sum, link) => sum + size(link), 0) > 0.7 * size(element)
    );
  }

  /** @type {(element: Element) => boolean} Its words are in its field's brackets. */
  const isShownLabel = (element) =>
    element instanceof HTMLLabelElement &&
    !!element.control?.checkVisibility() &&
    !element.querySelector("a, button") &&
    refs.label(element.control) === refs.nameOf(element.control);

  /** @param {Text} node @param {CSSStyleDeclaration} style */
  function writeText(node, style) {
    const keepsBreaks = /^(preserve|break-spaces)/.test(style.getPropertyValue("white-space-collapse")) && !place.inRow;
    (keepsBreaks ? node.data.split("\n") : [node.data]).forEach((text, index) => {
      if (index > 0) endLine();
      for (const [piece] of text.replace(/\s+/g, " ").matchAll(/.{1,300}(?: |$)|.{1,300}/gsu)) if (chars <= MAX_CHARS) write(piece);
    });
  }

  /** @type {(element: Element, style: CSSStyleDeclaration, depth: number) => void} */
  function visitChildren(element, style, depth) {
    const slotted = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
    const showsText = style.visibility === "visible" && !element.matches("details:not([open])");
    for (const node of slotted.length > 0 ? slotted : (element.shadowRoot ?? element).childNodes) {
      if (chars > MAX_CHARS) return;
      if (node instanceof Element) visit(node, style, depth + 1);
      else if (node instanceof Text && showsText) writeText(node, style);
    }
  }

  /** @type {(element: Element, selector: string) => boolean} A closed menu holds controls, and is one itself until they show. */
  const shows = (element, selector) => [...element.querySelectorAll(selector)].some((part) => part.checkVisibility({ visibilityProperty: true }));

  /** @type {(element: Element | null) => boolean} It has dropped down from the element that holds it. */
  const isOpenMenu = (element) =>
    !!element?.parentElement &&
    element.children.length > 1 &&
    element.checkVisibility({ visibilityProperty: true }) &&
    getComputedStyle(element).position === "absolute" &&
    element.getBoundingClientRect().top >= element.parentElement.getBoundingClientRect().bottom - 4;

  /** @type {(element: Element, outer: CSSStyleDeclaration, depth: number) => void} */
  function visit(element, outer, depth) {
    const style = getComputedStyle(element);
    if (depth > MAX_DEPTH || element.matches("noscript, [inert]") || (style.display !== "contents" && !element.checkVisibility())) return;
    const role = refs.isEditable(element) ? "textbox" : element.localName === "summary" ? "button" : refs.role(element);
    const isBlock = !/^(inline|contents|table-cell)/.test(style.display) && !(place.inRow && style.display !== "table-row");
    if (element.localName === "br") return place.inRow ? write(" ") : endLine();
    if (isBlock) endLine();
    else if (style.display !== "inline") write(" ");
    // A script makes a control of any element, which then shows only by its cursor.
    const isPointedAt = style.cursor === "pointer" && (outer.cursor !== "pointer" || isOpenMenu(element.parentElement));
    const isClickable =
      isPointedAt &&
      !(element instanceof HTMLLabelElement && element.control?.checkVisibility()) &&
      !shows(element, CONTROLS) &&
      ![...element.children].some(isOpenMenu);
    const isControl =
      refs.isField(element) ||
      refs.isEditable(element) ||
      isClickable ||
      (CONTROL.test(role) && !shows(element, "input, select, textarea, [role=option], [role=menuitem]"));
    if (style.visibility !== "visible") visitChildren(element, style, depth);
    else if (element.matches("iframe, frame")) writeFrame(/** @type {HTMLIFrameElement} */ (element));
    else if (isControl) writeControl(element, CONTROL.test(role) || refs.isField(element) ? role : "clickable");
    else if (isShownLabel(element)) for (const field of element.querySelectorAll("input, select, textarea")) visit(field, style, depth + 1);
    else if (role === "img") write(refs.name(element) && ` (image: ${clip(refs.name(element), 100)}) `);
    else if (!(element instanceof SVGElement)) visitContainer(element, role, style, depth);
    if (isBlock) endLine();
    else if (style.display === "table-cell" && tidy(line.text)) write(" | ");
  }

  /** @type {(element: Element, role: string, style: CSSStyleDeclaration, depth: number) => void} */
  function visitContainer(element, role, style, depth) {
    const [region, outside] = [regionOf(element, role), place];
    const waiting = headers.length;
    if (region) {
      endLine();
      headers.push(`${place.indent}${tidy(`${region} ${clip(element.getAttribute("aria-label") ?? "", 60)}`)}:`);
      const inMenu = /^(navigation|banner|contentinfo|complementary)$/.test(region) || (place.inMenu && region !== "main");
      place = { ...place, indent: `${place.indent} `, inMenu, inDialog: place.inDialog || region.endsWith("dialog"), inRow: false };
    } else if (!place.inMenu && isUnmarkedMenu(element)) {
      place = { ...place, inMenu: true };
    } else if (/absolute|fixed/.test(style.position) && element.querySelector(CONTROLS) && element.getBoundingClientRect().right + scrollX <= 0) {
      place = { ...place, isOffPage: true };
    } else if (style.display === "table-row") {
      // A table that lays a page out has more than a line in a row.
      place = { ...place, inRow: element.textContent.length < MAX_LINE };
    }
    const mark = role === "heading" ? "#".repeat(Number(element.localName[1]) || 2) : role === "listitem" && style.display === "list-item" ? "-" : "";
    if (mark && /^[-# ]*$/.test(line.text)) line.text = `${mark} `;
    visitChildren(element, style, depth);
    if (region) endLine();
    if (mark && tidy(line.text) === mark) line.text = "";
    headers = headers.slice(0, waiting);
    place = outside;
  }

  const root = document.documentElement;
  if (root && /^(https?|about|blob|data):$/.test(location.protocol)) visitChildren(root, getComputedStyle(root), 0);
  endLine();
  const menus = lines.menus.length > 0 ? [{ text: "menus, continued:" }, ...lines.menus] : [];
  return { title: clip(document.title, 200).toWellFormed(), lines: [...lines.dialogs, ...lines.content, ...menus], cut: chars > MAX_CHARS, next: refs.next() };
}
