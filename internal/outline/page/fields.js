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
    const attribute = ["datetime", "content"].find(has) ?? (box.text === 0 && box.children.every((child) => child.tag !== "img") && box.tag !== "input" ? ["aria-label", "title"].find(has) : undefined);
    return attribute ? { attribute } : undefined;
  }

  /** @type {(box: Box, reading: Reading) => string} */
  const read = (box, { property, attribute }) => (property ? String(page.property(box, property)) : attribute ? page.attribute(box, attribute) : page.text(box));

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
      if (visits++ > MAX_VISITS || box.tag === "button" || (box.furniture && !item.furniture)) return;
      const marked = selectors.marks(box).length > 0;
      const whole = box !== item && (/^h[1-6]$/.test(box.tag) || (/^(t[dh]|p|dt|a|pre)$/.test(box.tag) && box.parts <= 2 && !box.children.some((child) => selectors.marks(child).length > 0)));
      const takesText = box.text > 0 && !box.hasCode && (whole || box.ownText > 2 || box.ownText === box.text) && (!textTaken || marked);
      if (takesText) note(key, box, {});
      const reading = markupReading(box);
      if (reading) note(`${key} @${reading.property ?? reading.attribute}`, box, reading);
      // What is marked up inside a sentence is not a field.
      if (box.ownText > 60 && box !== item) return;
      for (const child of box.children) {
        const step = selectors.step(child);
        const cell = /^t[dh]$/.test(child.tag);
        const childKey = cell ? `${key}>${child.tag}${child.nth}` : selectors.marks(child).length > 0 && item.tag !== "tr" ? step : `${key}>${step}`;
        visit(child, childKey, textTaken || (takesText && box !== item));
      }
    };
    for (const attribute of page.attributeNames(item)) {
      if (/^data-(.*[-_])?(id|sku|asin|price|name|slug|category|date|rating)$/.test(attribute)) note(`@${attribute}`, item, { attribute });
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
    if (values.every((value) => value === values[0])) {
      // The same text in every item is a label, unless it is marked as a value, as "In stock" may be.
      const stated = isText && selectors.marks(firsts[0]).length > 0 && firsts[0].tag !== "a" && /[^\s:|•·»-]$/.test(values[0]);
      worth = stated ? 0.1 : 0;
    }
    return { reading, matches, all, values, worth: share < 0.2 ? 0 : worth * share * share * (0.5 + variety / 2) };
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
      const siblings = matches.every((boxes) => boxes.every((box) => box.parent === boxes[0].parent));
      const listed = matches.some(([box]) => box && (/^(li|a|p)$/.test(box.tag) || box.parent?.tag === "li" || (siblings && selectors.marks(box).length > 0)));
      if (most > 1 && (most > 6 || (listed && siblings) || counts.some((count) => count !== most))) slots.push(weigh(reading, matches, true));
      else for (let n = 0; n < most; n++) slots.push(weigh(reading, matches.map((boxes) => boxes.slice(n, n + 1)), false));
    }
    const seen = page.dictionary();
    const best = [...slots]
      .sort((a, b) => b.worth - a.worth)
      .filter((slot) => slot.worth > 0 && !seen[slot.values.join()] && (seen[slot.values.join()] = true))
      .slice(0, MAX_FIELDS);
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
    return camelCase(mark.replace(/^\[[\w-]+=|^.*__|^\.js-/, ""));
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
    for (let at = box; at !== item && at.parent; at = at.parent) {
      const name = (at.parent === item && columnName(at)) || (at === box || at.text === box.text ? givenName(at) : "");
      if (name) return name;
    }
    if (box.tag === "time") return "date";
    if (PRICE.test(read(box, reading))) return "price";
    return /^(h[1-6]|a)$/.test(box.tag) ? "title" : "text";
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
