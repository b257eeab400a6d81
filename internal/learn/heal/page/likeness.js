/* global createNaming, memoized */

/**
 * @typedef {ReturnType<ElementLocator["describe"]>} ElementDescription
 *
 * @typedef {object} Kind Elements that play one part on a page, such as the prices of a list.
 * @property {ElementDescription[]} samples
 * @property {number[]} [contents] Hashes of what the first of them hold.
 * @property {number} count
 *
 * @typedef {object} Likeness
 * @property {number} points All the evidence.
 * @property {number} form The part of it that does not depend on today's content.
 * @property {boolean} named Whether a name, a label or the content itself is the same.
 * @property {boolean} sameContent
 * @property {boolean} possible Whether nothing speaks against it, and something for it.
 */

/** Weighs how much a kind on the live page is like a remembered one. Position counts for nothing, since a neighbour inherits it. */
function createLikeness() {
  const NAMES = ["id", "name", "for", "itemprop", "property", ...createNaming().TEST_IDS];
  const LABELS = ["placeholder", "title", "alt"];
  const CARRIERS = ["href", "src", "datetime"];
  const PLAIN = /^(div|span|p|section|article|li)$/;

  /** @type {(text: string) => string[]} */
  const wordsOf = memoized(
    (text) =>
      text
        .replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2")
        .toLowerCase()
        .match(/\p{L}{2,}/gu) ?? [],
  );

  /** @type {(a: Set<unknown>, b: Set<unknown>) => number} */
  function countShared(a, b) {
    if (a.size > b.size) return countShared(b, a);
    let shared = 0;
    if (a.size > 0) for (const item of a) if (b.has(item)) shared++;
    return shared;
  }
  /** @type {(a: Set<unknown>, b: Set<unknown>) => number} */
  const dice = (a, b) => (2 * countShared(a, b)) / (a.size + b.size || 1);

  /** @param {string} text "$1,299.00" and "$5.10" have much the same outline, and "4.5 of 5" another. */
  function outlineOf(text) {
    const outline = `^${text.replace(/\p{L}+(?:[ '-]\p{L}+)*/gu, "a").replace(/\d+(?:,\d{3})*/g, "9")}$`;
    return new Set([...outline].slice(1).map((character, i) => outline[i] + character));
  }

  /** @param {Partial<ElementDescription>} description A stored one leaves out what is empty. */
  function prepare({
    tag = "",
    role = "",
    name = "",
    label = "",
    text = "",
    attributes = {},
    classes = [],
    caption = "",
    inside = [],
    style = [],
    heading = "",
    before = "",
    ancestors = [],
  }) {
    /** @type {(keys: string[]) => string[]} */
    const valuesOf = (keys) => keys.flatMap((key) => attributes[key] ?? []);
    const isButton = attributes.type === "submit" || attributes.type === "button";
    const labels = [label, caption, name === text || isButton ? "" : name, ...valuesOf(LABELS)].map((each) => wordsOf(each).join(" ")).filter(Boolean);
    const shown = isButton ? name || text : text;
    return {
      ...{ tag, role, attributes, style, heading },
      text: shown,
      words: new Set(wordsOf(shown)),
      outline: outlineOf(shown),
      classes: new Set(classes),
      names: new Set(valuesOf(NAMES)),
      nameWords: new Set(wordsOf([...classes, ...valuesOf(NAMES)].join(" "))),
      title: wordsOf(label || caption).join(" "),
      labels: new Set(labels),
      labelWords: new Set(labels.flatMap(wordsOf)),
      address: new Set(wordsOf(valuesOf([...CARRIERS, "action", "rel", "autocomplete"]).join(" "))),
      inside: new Set(inside.map((each) => each.replace(/^h\d$/, "h"))),
      before: new Set(wordsOf(before)),
      within: new Set(["body", ...ancestors.map(({ tag }) => tag).filter((tag) => tag !== "div" && tag !== "span")]),
      above: new Set(ancestors.flatMap(({ id = "", classes = [] }) => wordsOf([id, ...classes].join(" ")))),
    };
  }

  const traitsOf = memoized(prepare);

  /** @type {(was: ElementDescription, is: ElementDescription) => Omit<Likeness, "sameContent"> & {fits: boolean}} */
  function compareOne(was, is) {
    const [a, b] = [traitsOf(was), traitsOf(is)];
    const tag = a.tag === b.tag ? 1 : (a.role && a.role === b.role) || (PLAIN.test(a.tag) && PLAIN.test(b.tag)) ? 0.5 : 0;
    const lengths = (Math.min(a.text.length, b.text.length) + 4) / (Math.max(a.text.length, b.text.length) + 4);
    const outline = dice(a.outline, b.outline) * (0.6 + 0.4 * lengths);
    const [nameWords, inside] = [dice(a.nameWords, b.nameWords), a.inside.size + b.inside.size > 0 ? dice(a.inside, b.inside) : 1];
    const [sameName, sameLabel] = [countShared(a.names, b.names) > 0, countShared(a.labels, b.labels) > 0];
    const sameTitle = a.title !== "" && a.title === b.title;
    const style = a.style.length > 0 ? 0.5 ** a.style.filter((value, i) => value !== b.style[i]).length : 0;
    const type = a.attributes.type && a.attributes.type === b.attributes.type ? 1 : 0;
    const form =
      1.5 * tag +
      2.5 * outline +
      3 * Math.max(dice(a.classes, b.classes), 0.8 * nameWords) +
      (sameName ? 4 : 0) +
      (sameTitle ? 4 : 0) +
      1.5 * inside +
      2 * style +
      type +
      0.75 * dice(a.above, b.above) +
      1.5 * dice(a.within, b.within);
    const content =
      (sameTitle ? 0 : sameLabel ? 3 : 1.5 * dice(a.labelWords, b.labelWords)) +
      1.5 * dice(a.words, b.words) +
      2 * dice(a.address, b.address) +
      (a.heading && a.heading === b.heading ? 1 : 0) +
      0.25 * dice(a.before, b.before);
    const isChoice = a.attributes.type === "radio" || a.attributes.type === "checkbox";
    const otherChoice = isChoice && (!type || (a.attributes.value !== b.attributes.value && !sameLabel));
    const otherTitle = a.title !== "" && b.title !== "" && !sameTitle && !sameName;
    const named = sameName || sameLabel || (nameWords >= 0.5 && outline >= 0.5 && !otherTitle);
    const carries = CARRIERS.every((key) => !a.attributes[key] || b.attributes[key]) || (a.role === "link" && b.role === "button" && a.text === b.text);
    return {
      points: form + content,
      form,
      named,
      fits: carries && !otherChoice && (a.text === "" || b.text !== "" || sameLabel || sameName),
      possible: !otherTitle && tag > 0 && (a.text === "" ? tag === 1 : outline >= 0.6 || (a.inside.size > (tag === 1 ? 0 : 1) && inside >= 0.6)),
    };
  }

  /** @type {(text: string) => number} FNV-1a. */
  const hash = (text) => [...text].reduce((sum, character) => Math.imul(sum ^ character.charCodeAt(0), 0x01000193), 0x811c9dc5) >>> 0;

  const contentsOf = memoized(
    (/** @type {Kind} */ kind) =>
      new Set(
        kind.contents ??
          kind.samples
            .map((sample) => traitsOf(sample).text)
            .filter(Boolean)
            .map(hash),
      ),
  );

  /** @type {(was: Kind, is: Kind) => Likeness} */
  function compare(was, is) {
    const best = is.samples.map((live) => was.samples.map((stored) => compareOne(stored, live)).reduce((a, b) => (b.points > a.points ? b : a)));
    /** @type {(key: keyof ReturnType<typeof compareOne>) => number} */
    const mean = (key) => best.reduce((sum, each) => sum + Number(each[key]), 0) / best.length;
    const [before, now] = [contentsOf(was), contentsOf(is)];
    const overlap = countShared(before, now) / (Math.min(before.size, now.size) || 1);
    // Two columns of small numbers share values by chance.
    const telling = was.samples.some(({ text = "" }) => text.length === 0 || text.length > 3) ? 1 : 0.4;
    const sameContent = overlap >= 0.5;
    const named = mean("named") >= 0.5 || (sameContent && telling === 1);
    const coverage = Math.min(before.size, now.size) / (Math.max(before.size, now.size) || 1);
    return {
      points: mean("points") + (2 + 2 * coverage) * telling * overlap,
      form: mean("form"),
      named,
      sameContent,
      possible: mean("fits") >= 0.5 && (named || mean("possible") >= 0.5),
    };
  }

  return { compare, hash, areAlike: (/** @type {string} */ a, /** @type {string} */ b) => dice(outlineOf(a), outlineOf(b)) >= 0.6 };
}
