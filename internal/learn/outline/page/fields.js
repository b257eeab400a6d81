/**
 * How to read a value from an element. With neither member, it is the text.
 *
 * @typedef {{property?: string, attribute?: string}} Reading
 */

/**
 * A value that several items have in the same place.
 *
 * @typedef {object} Slot
 * @property {Reading} reading
 * @property {Box[][]} matches For each item, the elements that hold it.
 * @property {boolean} all It is a list.
 * @property {string[]} values For each item that has it, the first.
 * @property {number} worth
 */

/** @typedef {Reading & {name: string, selector: string, all?: boolean, optional?: boolean, samples: string[]}} Field */

/** @typedef {ReturnType<typeof createFields>} Fields */

/**
 * Finds and names the values in the items of a group.
 *
 * @param {Snapshot} page
 * @param {Selectors} selectors
 */
function createFields(page, selectors) {
  const MAX_VISITS = 120;
  const MAX_FIELDS = 12;
  const PRICE = /^\D{0,8}[$€£¥₹]\s?\d[\d.,\s]*\D{0,8}$|^\d[\d.,\s]*([$€£¥₹]|USD|EUR|GBP|kr|zł)$/;

  /**
   * @param {Box} box
   * @returns {Reading | undefined} How to read what the element holds besides text.
   */
  function markupReading(box) {
    /** @type {(name: string) => string} */
    const has = (name) => page.attribute(box, name);
    if (box.tag === "a" || box.tag === "link") return /^(?!javascript:|#$)./i.test(has("href")) ? { property: "href" } : undefined;
    if (box.tag === "img") {
      const lazy = ["data-src", "data-original", "data-lazy-src"].find(has);
      return lazy ? { attribute: lazy } : /^(?!data:)./.test(has("src")) ? { property: "src" } : undefined;
    }
    if (has("datetime")) return { attribute: "datetime" };
    if (has("content") && has("itemprop")) return { attribute: "content" };
    // An icon, such as a row of stars, says in a label what it shows.
    const label = box.parts === 0 && box.tag !== "input" && ["aria-label", "title"].find(has);
    return label ? { attribute: label } : undefined;
  }

  /** @type {(box: Box, reading: Reading) => string} */
  const read = (box, { property, attribute }) => (property ? String(page.property(box, property)) : attribute ? page.attribute(box, attribute) : page.text(box));

  /** @type {(box: Box) => boolean} Buttons, share bars and menus, but not a card's own header or footer. */
  const isControl = (box) => box.tag === "button" || (box.boilerplate && !box.parent?.boilerplate && !/head|foot/i.test(selectors.step(box)));

  /**
   * Whether an element's text is one value, even if child elements hold it.
   *
   * @param {Box} box
   */
  function isWhole(box) {
    if (/^(h[1-6]|dt|pre|code)$/.test(box.tag)) return true;
    if (box.text < 16 && box.parts > 1 && PRICE.test(page.text(box)) && !box.children.some((child) => PRICE.test(page.text(child)))) return true;
    const inline = page.boxes.slice(box.index + 1, Math.min(box.end, box.index + MAX_VISITS)).filter((part) => part.ownText > 0);
    if (box.tag === "dd") return inline.length > 1;
    return /^(t[dh]|p|a)$/.test(box.tag) && inline.length <= (box.tag === "a" ? 1 : 3) && inline.every((part) => !givenName(part));
  }

  /**
   * Calls `note` for each value in an item, with a key that is the same in the other items.
   *
   * @param {Box} item
   * @param {(key: string, box: Box, reading: Reading) => void} note
   */
  function scan(item, note) {
    let visits = 0;
    /** @type {(box: Box, key: string, textTaken: boolean) => void} */
    const visit = (box, key, textTaken) => {
      if (visits++ > MAX_VISITS || (box !== item && isControl(box))) return;
      const standsOut = givenName(box).length > 2 && !/^(code|pre)$/.test(box.parent?.tag ?? "");
      const takesText = box.text > 0 && !box.hasCode && (box.ownText > 2 || box.ownText === box.text || (box !== item && isWhole(box))) && (!textTaken || standsOut);
      if (takesText) note(key, box, {});
      const reading = markupReading(box);
      if (reading) note(`${key} @${reading.property ?? reading.attribute}`, box, reading);
      if (box.tag === "a" && page.attribute(box, "title").length > box.text && /(\.\.\.|…)$/.test(page.text(box))) note(`${key} @title`, box, { attribute: "title" });
      // What is marked up inside a sentence is not a field.
      if ((box.ownText > 60 && box !== item) || box.tag === "pre") return;
      for (const child of box.children) {
        const step = selectors.step(child);
        const cell = /^t[dh]$/.test(child.tag);
        const childKey = cell ? `${key}>${child.tag}${child.nth}` : selectors.marks(child).length > 0 && item.tag !== "tr" ? step : `${key}>${step}`;
        visit(child, childKey, textTaken || (takesText && box !== item));
      }
    };
    for (const attribute of page.attributeNames(item)) {
      if (/^data-(.*[-_])?(id|sku|asin|price|name|slug|category|date|rating)$/.test(attribute) && !/session/.test(attribute)) note(`@${attribute}`, item, { attribute });
    }
    visit(item, "", false);
  }

  /**
   * @param {Reading} reading
   * @param {Box[][]} matches
   * @param {boolean} all
   * @returns {Slot}
   */
  function weigh(reading, matches, all) {
    const firsts = matches.flatMap((boxes) => boxes.slice(0, 1));
    const values = firsts.map((box) => read(box, reading));
    const share = firsts.length / matches.length;
    const variety = values.filter((value, i) => values.indexOf(value) === i).length / values.length;
    const isText = !reading.property && !reading.attribute;
    const length = values.join("").length / values.length;
    let worth = isText ? 0.6 + Math.min(length, 80) / 50 : 0.7;
    if (isText && (/^h[1-6]$/.test(firsts[0].tag) || PRICE.test(values[0]))) worth += 1;
    if (isText && !/[\p{L}\p{N}★]/u.test(values.join(""))) worth = 0;
    else if (values.every((value) => value === values[0])) {
      // The same text in every item is a label, unless it is marked as a value, as "In stock" may be.
      const stated = isText && selectors.marks(firsts[0]).length > 0 && firsts[0].tag !== "a" && /[^\s:|•·»-]$/.test(values[0]);
      worth = stated ? 0.1 : 0;
    }
    return { reading, matches, all, values, worth: share < 0.2 ? 0 : worth * share * share * (0.5 + variety / 2) };
  }

  /**
   * Whether two like elements are entries of a list, rather than values that happen to look alike.
   *
   * @param {Box} a
   * @param {Box} b
   * @returns {boolean}
   */
  function areListed(a, b) {
    if (!a.parent || !b.parent || selectors.step(a) !== selectors.step(b)) return false;
    if (a.parent !== b.parent) return areListed(a.parent, b.parent);
    return /^(li|a|tr)$/.test(a.tag) || selectors.marks(a).length > 0 || (a.parts > 2 && a.parts === b.parts);
  }

  /**
   * @param {Box[]} items A sample of a group.
   * @returns {Slot[]} The best, in the order of the page.
   */
  function slotsOf(items) {
    /** @type {Record<string, {reading: Reading, matches: Box[][]}>} */
    const found = page.dictionary();
    items.forEach((item, i) => scan(item, (key, box, reading) => (found[key] ??= { reading, matches: items.map(() => []) }).matches[i].push(box)));
    /** @type {Slot[]} */
    const slots = [];
    for (const key in found) {
      const { reading, matches } = found[key];
      const counts = matches.map((boxes) => boxes.length).filter(Boolean);
      const most = Math.max(...counts);
      const isList = most > 6 || counts.some((count) => count !== most) || matches.some((boxes) => boxes.length > 1 && areListed(boxes[0], boxes[1]));
      if (most > 1 && isList) slots.push(weigh(reading, matches, true));
      else for (let n = 0; n < most; n++) slots.push(weigh(reading, matches.map((boxes) => boxes.slice(n, n + 1)), false));
    }
    /** @type {Slot[]} */
    const best = [];
    for (const slot of [...slots].sort((a, b) => b.worth - a.worth)) {
      const repeats = best.some((better) => slot.values.every((value) => better.values.includes(value)) && (slot.values.join() === better.values.join() || slot.values[0].length > 12));
      if (slot.worth > 0 && !repeats && best.length < MAX_FIELDS) best.push(slot);
    }
    return slots.filter((slot) => best.includes(slot));
  }

  /** @param {string} phrase */
  function camelCase(phrase) {
    const words = phrase.replace(/([a-z])([A-Z])/g, "$1 $2").toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
    return words.slice(0, 4).map((word, i) => (i > 0 ? word[0].toUpperCase() + word.slice(1) : word)).join("").slice(0, 32);
  }

  /**
   * What the page calls an element, or "".
   *
   * @param {Box} box
   */
  function givenName(box) {
    const mark = selectors.marks(box).find((name) => !name.startsWith("[itemtype")) ?? "";
    const name = camelCase(mark.replace(/^\[class\*=[^_]*|^\[[\w-]+=|^\..*__|^\.js-|\\\w+ /g, ""));
    return /^(.|pre|xref)$/.test(name) ? "" : name;
  }

  /**
   * @param {Box} box
   * @param {Box} item
   * @param {Reading} reading
   */
  function suggestName(box, item, reading) {
    if (reading.attribute?.startsWith("data-") && box === item && box.tag !== "img") return camelCase(reading.attribute.slice(5));
    if (reading.property === "href") return "url";
    if (box.tag === "img") return "image";
    if (reading.attribute === "title" && box.text > 0) return "fullTitle";
    const path = [];
    for (let at = box; at !== item && at.parent; at = at.parent) path.push(at);
    const column = path.length > 0 && columnName(path[path.length - 1]);
    if (column) return column;
    for (const at of path) {
      const name = at.text === box.text ? givenName(at) : "";
      // A link's class seldom says what its text is.
      if (name && !(at.tag === "a" && /link|^reference$/i.test(name))) return name;
    }
    if (box.tag === "time") return "date";
    if (PRICE.test(read(box, reading))) return "price";
    return /^(h[1-6]|a|dt)$/.test(box.tag) || (box.parent?.tag === "a" && box.parent.text === box.text) ? "title" : "text";
  }

  /** @param {Box} cell */
  function columnName(cell) {
    const row = cell.parent;
    const table = row?.tag === "tr" ? row.parent?.parent : null;
    const headings = table?.children.find((section) => /^t(head|body)$/.test(section.tag))?.children[0];
    if (!row || !headings || headings.children.length !== row.children.length) return "";
    const isHeading = headings.parent?.tag === "thead" || headings.children.every((heading) => heading.tag === "th");
    return isHeading ? camelCase(page.text(headings.children[row.children.indexOf(cell)])) : "";
  }

  /**
   * Numbers the names that repeat.
   *
   * @param {Field[]} fields
   */
  function distinguish(fields) {
    const taken = page.dictionary();
    for (const field of fields) {
      const { name } = field;
      for (let n = 2; taken[field.name]; n++) field.name = name + n;
      taken[field.name] = true;
    }
    return fields;
  }

  /**
   * @param {Box[]} items
   * @param {Slot[]} slots
   * @returns {Field[]} The slots for which there is a selector. An empty one means the item itself.
   */
  function describe(items, slots) {
    const fields = slots.flatMap(({ reading, matches, all, values }) => {
      const holder = matches.findIndex((boxes) => boxes.length > 0);
      const [box] = matches[holder];
      const isItem = box === items[holder];
      const selector = isItem ? "" : selectors.within(items, matches, all);
      if (!selector && !isItem) return [];
      const samples = all ? matches.flatMap((boxes) => boxes).slice(0, 6).map((match) => read(match, reading)) : values;
      const distinct = samples.filter((sample, i) => samples.indexOf(sample) === i).slice(0, 3);
      return [{ name: suggestName(box, items[holder], reading), selector, ...reading, all, optional: values.length < items.length, samples: distinct }];
    });
    return distinguish(fields);
  }

  return { PRICE, markupReading, read, slotsOf, camelCase, distinguish, describe };
}
