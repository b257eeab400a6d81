/**
 * @typedef {"testId" | "id" | "ariaLabel" | "name" | "role" | "css" | "xpath"} Strategy
 * @typedef {{selector: string, strategy: Strategy, confidence: number}} RankedSelector
 * @typedef {ReturnType<typeof createLocator>} ElementLocator
 */

/** @type {<K, T>(compute: (key: K) => T) => (key: K) => T} */
function memoized(compute) {
  const known = new Map();
  return (key) => (known.has(key) ? known : known.set(key, compute(key))).get(key);
}

/** Judges and quotes the names that a page gives its elements. */
function createNaming() {
  const MAX_NAME = 48;
  // A CSS module adds a hash, which each build changes, to the name that the author chose.
  const MODULE_CLASS = /^([a-z][a-z-]*_+[a-z][a-z-]*__)[\w-]{5,6}$/i;
  const STATE = /^(is|has|no|ng)-|(^|[_-])(odd|even|first|last|active|selected|current|open|hover|alt|hidden|visible|loaded|lazy\w*)($|[_-])/i;
  const LAYOUT = new RegExp(
    String.raw`[^\w\u00a1-\uffff-]|^-?([mp][trblxyse]?|[whdz]|u|fa|gap|col|span|grid|flex|text|font|bg|border|rounded|shadow|` +
      String.raw`items|justify|align|pull|float|space|leading|tracking|min|max|overflow|small|medium|large)-|^(row|col|columns?|flex|grid|block|` +
      String.raw`inline|relative|absolute|border|rounded|shadow|truncate|clear\w*|cf|group|left|right|center|bold|small|container|wrap(per)?|inner)$`,
    "i",
  );

  /** @param {string} name */
  function looksGenerated(name) {
    if (MODULE_CLASS.test(name) && /\d|[A-Z].*[A-Z]/.test(name.slice(-5))) return true;
    if (/^(css|sc|jsx|jss|svelte|emotion|astro)-|^_|^:|\d{3}|(^|[_-])\d+$|^[a-z]+\d+$/i.test(name)) return true;
    const hashes = [/\d[a-z]+\d|[a-z]\d+[a-z]{2}|^\d+[a-z]{3}/i, /[A-Z][a-z]?[A-Z][a-z]?[A-Z][a-z]|^[a-z]{1,2}[A-Z][a-zA-Z]?[A-Z]|[a-z][A-Z][a-z][A-Z]/];
    return name.split(/[_-]+/).some((word) => hashes.some((hash) => hash.test(word)));
  }

  /** @type {(character: string) => string} */
  const codePoint = (character) => `\\${character.charCodeAt(0).toString(16)} `;

  return {
    /** The attributes that authors add for their own tests, and so keep through a redesign. */
    TEST_IDS: ["data-testid", "data-test-id", "data-test", "data-cy", "data-qa"],
    /** @type {(name: string) => number} 0 if a class says what an element is, 1 if how it looks, 2 if it is generated, 3 if it is of no use. */
    rank: (name) => (!name || name.length > MAX_NAME || STATE.test(name) ? 3 : LAYOUT.test(name) ? 1 : looksGenerated(name) ? 2 : 0),
    /** @type {(id: string) => boolean} React writes its ids as :r1:, «r1» or _r_1_. */
    isStableId: (id) => id !== "" && id.length <= 40 && !looksGenerated(id) && !/[:«_]r_?\w{1,4}[:»_]($|-)|[0-9a-f]{8}/i.test(id),
    /** @type {(name: string) => string} */
    escape: (name) => name.replace(/^[\d-]|[^\w\u00a1-\uffff-]/g, (character) => (/[!-/:-~]/.test(character) ? `\\${character}` : codePoint(character))),
    /** @type {(name: string, value: string) => string} */
    attributeIs: (name, value) => `[${name}=${/^[a-z][\w-]*$/i.test(value) ? value : `"${value.replace(/["\\\n\r\f]/g, codePoint)}"`}]`,
  };
}

/**
 * What a field's markup and style say of the secrecy of its value.
 *
 * @param {Element} field
 * @param {WeakSet<Element>} masked The fields once seen as passwords, which "show password" does not make public.
 * @returns {"password" | "other" | undefined}
 */
function fieldSecrecy(field, masked) {
  const purpose = field.getAttribute("autocomplete") ?? "";
  if (/one-time-code|cc-(number|csc)/i.test(purpose)) return "other";
  if (field.matches("[type=password i]") || /password/i.test(purpose)) masked.add(field);
  if (masked.has(field)) return "password";
  return /disc|circle|square/.test(getComputedStyle(field).getPropertyValue("-webkit-text-security")) ? "other" : undefined;
}

/** Reads roles and accessible names as Playwright's role selector does, for the elements that people act on. */
function createAccessibility() {
  /** @type {Record<string, string>} */
  const TAG_ROLES = {
    button: "button",
    textarea: "textbox",
    option: "option",
    img: "img",
    nav: "navigation",
    main: "main",
    dialog: "dialog",
    table: "table",
    tr: "row",
    td: "cell",
    ul: "list",
    ol: "list",
    li: "listitem",
    article: "article",
  };
  /** @type {Record<string, string>} */
  const INPUT_ROLES = {
    button: "button",
    submit: "button",
    reset: "button",
    image: "button",
    file: "button",
    checkbox: "checkbox",
    radio: "radio",
    range: "slider",
    number: "spinbutton",
    search: "searchbox",
    hidden: "",
  };
  const NAMED_BY_CONTENT = /^(button|link|heading|checkbox|radio|switch|tab|option|treeitem|menuitem\w*)$/;

  /** @type {(text: string | null | undefined) => string} */
  const tidy = (text) =>
    (text ?? "")
      .replace(/[\u200b\u00ad]/g, "")
      .replace(/\s+/g, " ")
      .trim();

  /** @param {Element} element */
  function role(element) {
    const given = tidy(element.getAttribute("role")).split(" ")[0];
    if (given) return given;
    if (element instanceof HTMLInputElement)
      return element.list && /^(text|search|email|tel|url)$/.test(element.type) ? "combobox" : (INPUT_ROLES[element.type] ?? "textbox");
    if (element instanceof HTMLSelectElement) return element.multiple || element.size > 1 ? "listbox" : "combobox";
    if (element.matches("a[href], area[href]")) return "link";
    return /^h[1-6]$/.test(element.localName) ? "heading" : Object.hasOwn(TAG_ROLES, element.localName) ? TAG_ROLES[element.localName] : "";
  }

  /** @type {(element: Element, pseudo: string) => string} */
  const generated = (element, pseudo) => /^"(.*)"$/.exec(getComputedStyle(element, pseudo).content)?.[1] ?? "";

  /** @type {(element: Element) => string} What is shown inside an element, without what fields hold. */
  function content(element) {
    const slotted = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
    const parts = [...(slotted.length > 0 ? slotted : (element.shadowRoot ?? element).childNodes)].map((node) => {
      if (node instanceof Text) return node.data;
      if (!(node instanceof Element) || node.matches("input, select, textarea, [contenteditable], [aria-hidden=true]")) return "";
      const { display, visibility } = getComputedStyle(node);
      if (display === "none" || visibility !== "visible") return "";
      const text = node.getAttribute("aria-label") || node.getAttribute("alt") || content(node);
      return display === "inline" && node.localName !== "br" ? text : ` ${text} `;
    });
    return generated(element, "::before") + parts.join("") + generated(element, "::after");
  }

  /** @type {(element: Element & {labels?: NodeListOf<Element>}) => string} */
  const label = ({ labels }) => (labels instanceof NodeList ? tidy([...labels].map(content).join(" ")) : "");

  /** @param {Element} element */
  function name(element) {
    const root = /** @type {Document | ShadowRoot} */ (element.getRootNode());
    const labellers = tidy(element.getAttribute("aria-labelledby"))
      .split(" ")
      .flatMap((id) => root.getElementById?.(id) ?? []);
    return (
      tidy(labellers.map(content).join(" ")) ||
      tidy(element.getAttribute("aria-label")) ||
      (element.matches("input:is([type=button], [type=submit], [type=reset])") && tidy(element.getAttribute("value"))) ||
      label(element) ||
      tidy(element.getAttribute("alt")) ||
      (NAMED_BY_CONTENT.test(role(element)) && tidy(content(element))) ||
      tidy(element.getAttribute("title") || element.getAttribute("placeholder"))
    );
  }

  return { tidy, role, label, name };
}

/** Locates and describes the elements of this document as it is now. Make another once it has changed. */
function createLocator() {
  const CONFIDENCE = { testId: 0.95, id: 0.9, ariaLabel: 0.85, name: 0.85, role: 0.7, css: 0.4, xpath: 0.2 };
  const { TEST_IDS, rank, isStableId, escape, attributeIs } = createNaming();
  const TELLING = [
    ...TEST_IDS,
    "id",
    "name",
    "type",
    "placeholder",
    "autocomplete",
    "title",
    "alt",
    "for",
    "itemprop",
    "rel",
    "method",
    "href",
    "src",
    "action",
    "datetime",
    "property",
  ];
  const MAX_TEXT = 80;
  const MAX_ANCESTORS = 6;
  const { tidy, role, label, name } = createAccessibility();

  /** @type {(Document | ShadowRoot)[]} */
  const roots = [document];
  for (const root of roots) for (const { shadowRoot } of root.querySelectorAll("*")) if (shadowRoot) roots.push(shadowRoot);

  const query = memoized((/** @type {string} */ css) => roots.flatMap((root) => [...root.querySelectorAll(css)]));
  const withRole = memoized((/** @type {string} */ wanted) => query("*").filter((element) => role(element) === wanted));

  /** @type {(element: Element, called: string) => Element[]} Names cost styles, so those that lack a word of this one are ruled out first. */
  function namesakes(element, called) {
    const word = /[\p{L}\d]+/u.exec(called)?.[0] ?? "";
    const telling = new RegExp(`${word}|aria-labelledby|<slot|<\\w+-`, "u");
    /** @type {(other: Element) => boolean} */
    const mayHave = (other) => "labels" in other || !!other.shadowRoot || other.textContent.includes(word) || telling.test(other.outerHTML);
    const all = withRole(role(element));
    return (mayHave(element) ? all.filter(mayHave) : all).filter((other) => isExposed(other) && name(other) === called);
  }

  /** @type {(element: Element) => Element | null} Playwright's combinators cross shadow roots. */
  const parentOf = ({ parentNode }) => (parentNode instanceof ShadowRoot ? parentNode.host : parentNode instanceof Element ? parentNode : null);
  /** @param {Element} element */
  function ancestorsOf(element) {
    const found = [];
    for (let above = parentOf(element); above; above = parentOf(above)) found.push(above);
    return found;
  }
  /** @type {(element: Element) => boolean} */
  const isExposed = (element) => element.checkVisibility({ visibilityProperty: true }) && !element.closest("[aria-hidden=true]");
  /** @type {(element: Element) => boolean} */
  const holdsTyping = (element) => element.localName === "textarea" || (element instanceof HTMLElement && element.isContentEditable);
  /** @type {(node: Node | null | undefined) => Element[]} A form's field named "children" hides the property. */
  const childrenOf = (node) => [...(node?.childNodes ?? [])].filter((child) => child instanceof Element);
  const childrenByTag = memoized((/** @type {Node | null} */ parent) => Map.groupBy(childrenOf(parent), ({ localName }) => localName));
  /** @type {(element: Element) => Element[]} */
  const twinsOf = (element) => childrenByTag(element.parentNode).get(element.localName) ?? [element];
  /** @type {(element: Element) => string[]} */
  const ownTexts = (element) => [...element.childNodes].flatMap((node) => (node instanceof Text && tidy(node.data)) || []);
  /** @type {(name: string) => number} */
  const rankOf = memoized(rank);
  /** @type {(element: Element) => string[]} */
  const classesOf = (element) => [...element.classList].filter((name) => rankOf(name) === 0).slice(0, 4);
  /** @type {(text: string) => string} */
  const quote = (text) => `"${text.replace(/["\\]/g, "\\$&")}"`;
  /** @type {(text: string | undefined) => boolean} Longer text is content rather than a name. */
  const isShort = (text) => !!text && text.length <= MAX_TEXT;

  /** @typedef {{strategy: Strategy, selector: string, matches: Element[]}} Candidate */
  /** @type {(strategy: Strategy, css: string) => Candidate} */
  const byCSS = (strategy, css) => ({ strategy, selector: css, matches: query(css) });

  /** @param {Element} element */
  function* byAttributes(element) {
    /** @type {(name: string) => string} */
    const having = (name) => (isShort(element.getAttribute(name) ?? "") ? attributeIs(name, element.getAttribute(name) ?? "") : "");
    const tag = escape(element.localName);
    const id = element.getAttribute("id") ?? "";
    for (const test of TEST_IDS.map(having)) if (test) yield byCSS("testId", test);
    if (isStableId(id)) yield byCSS("id", `#${escape(id)}`);
    if (having("aria-label")) yield byCSS("ariaLabel", tag + having("aria-label"));
    const isFrame = element.matches("iframe, frame");
    if (isFrame && having("title")) yield byCSS("ariaLabel", tag + having("title"));
    // Embedded widgets number their frames' names afresh on each load.
    if (having("name") && (!isFrame || isStableId(element.getAttribute("name") ?? "")))
      yield byCSS("name", tag + having("name") + (element.matches("button, [type=radio], [type=checkbox], [type=submit]") ? having("value") : ""));
  }

  /** @type {(element: Element) => Generator<Candidate>} */
  function* candidates(element) {
    yield* byAttributes(element);
    const tag = escape(element.localName);
    const [kind, called, [text]] = [role(element), name(element), ownTexts(element)];
    if (/^[a-z]+$/.test(kind) && isShort(called)) {
      yield { strategy: "role", selector: `role=${kind}[name=${quote(called)}]`, matches: namesakes(element, called) };
    } else if (isShort(text) && !holdsTyping(element)) {
      yield { strategy: "role", selector: `${tag}:text-is(${quote(text)})`, matches: query(tag).filter((other) => ownTexts(other).includes(text)) };
    }
    // A query or fragment may hold a token.
    for (const link of ["href", "src", "action"]) {
      const address = element.getAttribute(link) ?? "";
      if (isShort(address) && !/[?#;@]/.test(address)) yield byCSS("css", tag + attributeIs(link, address));
    }
    for (const name of classesOf(element)) yield byCSS("css", `${tag}.${escape(name)}`);
  }

  /** @type {(matches: Element[], element: Element) => boolean} */
  const isOnly = (matches, element) => matches.length === 1 && matches[0] === element;
  /** @type {(element: Element) => Candidate | undefined} */
  const anchorOf = (element) =>
    [...byAttributes(element), ...classesOf(element).map((name) => byCSS("css", `.${escape(name)}`))].find(({ matches }) => isOnly(matches, element));

  /**
   * Positions, from the nearest ancestor that has a name of its own.
   *
   * @param {Element} element
   */
  function pathTo(element) {
    const steps = [];
    for (const part of [element, ...ancestorsOf(element)]) {
      const anchor = part === element ? undefined : anchorOf(part);
      const [tag, twins] = [escape(part.localName), twinsOf(part)];
      const nth = twins.indexOf(part) + 1;
      // A host's own children and those of its shadow root are both its children to Playwright.
      const others = part.parentNode instanceof ShadowRoot ? part.parentNode.host : part.parentElement?.shadowRoot;
      const isContested = childrenOf(others).some(({ localName }) => localName === part.localName);
      const side = part.parentNode instanceof ShadowRoot ? ":host" : "*";
      steps.unshift(anchor?.selector ?? (isContested ? `${tag}:nth-child(${nth} of ${side} > ${tag})` : twins.length > 1 ? `${tag}:nth-of-type(${nth})` : tag));
      if (anchor || (part === document.body && query("body").length === 1)) break;
    }
    return steps.join(" > ");
  }

  /** @type {(element: Element) => string} */
  const xpathTo = (element) =>
    `xpath=${[element, ...ancestorsOf(element)].reduce((path, part) => `/*[${childrenOf(part.parentNode).indexOf(part) + 1}]${path}`, "")}`;

  /** @type {(element: Element | null | undefined) => string} */
  const textOf = memoized((element) =>
    !element || holdsTyping(element) || element.querySelector("textarea, [contenteditable]") ? "" : clip(tidy(element.textContent?.slice(0, 50 * MAX_TEXT))),
  );
  /** @type {(text: string) => string} */
  const clip = (text) => text.slice(0, MAX_TEXT).toWellFormed();

  const headings = memoized((/** @type {Node} */ root) => query("h1, h2, h3, h4, h5, h6, legend").filter((heading) => heading.getRootNode() === root));

  /** @type {Map<Element, number> | undefined} */
  let places;
  /** @type {(first: Element, second: Element) => boolean} For elements of one root. The DOM's own comparison walks their siblings each time. */
  function precedes(first, second) {
    places ??= new Map(query("*").map((element, place) => [element, place]));
    return Number(places.get(first)) < Number(places.get(second));
  }

  /** @type {(element: Element) => Element | undefined} The headings of earlier items of its list are passed over. */
  function headingAbove(element) {
    const all = headings(element.getRootNode());
    let [low, high] = [0, all.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (precedes(all[middle], element)) low = middle + 1;
      else high = middle;
    }
    const heading = all[low - 1];
    if (!heading || heading.contains(element)) return undefined;
    let item = element;
    while (item.parentElement && !item.parentElement.contains(heading)) item = item.parentElement;
    const [first] = twinsOf(item);
    const isListed = first !== item && (item.matches("li, tr") || [...item.classList].some((name) => first.classList.contains(name)));
    return isListed && heading.parentElement !== item.parentElement && precedes(first, heading) ? headingAbove(first) : heading;
  }

  /** @param {Element} element */
  function captionOf(element) {
    const cell = element.closest("td, dd");
    if (!(cell instanceof HTMLTableCellElement)) return cell?.previousElementSibling?.localName === "dt" ? textOf(cell.previousElementSibling) : "";
    const top = cell.closest("table")?.rows[0]?.cells[cell.cellIndex];
    return textOf(top?.localName === "th" ? top : cell.parentElement?.querySelector(":scope > th"));
  }

  /** @param {Element} element */
  function styleOf(element) {
    const { fontSize, fontWeight, fontStyle, textDecorationLine, color } = getComputedStyle(element);
    return [fontSize, fontWeight, fontStyle, textDecorationLine, color];
  }

  const briefOf = memoized((/** @type {Element} */ ancestor) =>
    ancestor.matches("html, body")
      ? []
      : [{ tag: ancestor.localName, id: clip(ancestor.getAttribute("id") ?? ""), role: role(ancestor), classes: classesOf(ancestor) }],
  );

  return {
    captionOf,
    textOf,
    twinsOf,

    /** Every element that matches a compound CSS selector, in open shadow roots too. */
    query,

    /**
     * The best selector of each strategy and a path, best first. Each matches this element and no other.
     *
     * @param {Element} element
     * @returns {RankedSelector[]}
     */
    selectors(element) {
      const MAX_PATH = 1000;
      const MAX_COPIES = 3;
      /** @type {RankedSelector[]} */
      const found = [];
      const anchors = ancestorsOf(element)
        .slice(0, 2 * MAX_ANCESTORS)
        .flatMap((ancestor) => anchorOf(ancestor) ?? []);
      for (const { strategy, selector, matches } of candidates(element)) {
        if (found.some((other) => other.strategy === strategy)) continue;
        if (isOnly(matches, element)) {
          found.push({ selector, strategy, confidence: CONFIDENCE[strategy] });
          continue;
        }
        const anchor = anchors.find(({ matches: [scope] }) =>
          isOnly(
            matches.filter((match) => ancestorsOf(match).includes(scope)),
            element,
          ),
        );
        if (anchor)
          found.push({ selector: `${anchor.selector} >> ${selector}`, strategy, confidence: Math.min(CONFIDENCE[strategy], CONFIDENCE[anchor.strategy]) });
        // Such as a search box at the top and at the bottom. Only without shadow roots is our order Playwright's.
        else if (strategy === "name" && matches.length <= MAX_COPIES && roots.length === 1) {
          found.push({ selector: `${selector} >> nth=${matches.indexOf(element)}`, strategy: "css", confidence: CONFIDENCE.css });
        }
      }
      const path = pathTo(element);
      if (path.length <= MAX_PATH || element.getRootNode() !== document) found.push({ selector: path, strategy: "css", confidence: CONFIDENCE.css });
      if (found.length === 0) found.push({ selector: xpathTo(element), strategy: "xpath", confidence: CONFIDENCE.xpath });
      return found.sort((a, b) => b.confidence - a.confidence);
    },

    /**
     * What an element is, with nothing that was typed into it. locate.go has the type.
     *
     * @param {Element} element
     */
    describe(element) {
      /** @type {Record<string, string>} */
      const attributes = {};
      for (const key of element.matches("button, option, [type=radio], [type=checkbox], [type=submit]") ? [...TELLING, "value"] : TELLING) {
        const value = element.getAttribute(key)?.replace(/^(href|src|action)$/.test(key) ? /[?#;].*/s : /^$/, "");
        if (value) attributes[key] = clip(value);
      }
      const { x, y, width, height } = element.getBoundingClientRect();
      const twins = twinsOf(element);
      return {
        tag: element.localName,
        role: role(element),
        name: clip(name(element)),
        label: clip(label(element)),
        text: textOf(element),
        attributes,
        classes: [...element.classList].slice(0, 8).map(clip),
        caption: captionOf(element),
        inside: Array.prototype.slice.call(element.querySelectorAll(":not(div, span)"), 0, 12).map(({ localName }) => localName),
        style: styleOf(element),
        heading: textOf(headingAbove(element)),
        before: textOf(element.previousElementSibling),
        ancestors: ancestorsOf(element).flatMap(briefOf).slice(0, MAX_ANCESTORS),
        position: {
          index: twins.indexOf(element),
          of: twins.length,
          x: Math.round(x + scrollX),
          y: Math.round(y + scrollY),
          width: Math.round(width),
          height: Math.round(height),
        },
      };
    },
  };
}
