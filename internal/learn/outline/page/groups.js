/**
 * Finds the page's repeating groups, best first.
 *
 * @param {Snapshot} page
 * @param {Selectors} selectors
 * @param {Fields} fields
 * @returns {{items: Box[], selector: string, score: number, fields: Field[]}[]}
 */
function findGroups(page, selectors, fields) {
  const SHORTLIST = 60;
  const MAX_ATTEMPTS = 16;
  const MAX_GROUPS = 6;
  const SAMPLE = 12;

  /** Sets of elements that may be items: those on the same path from the root, and those with the same mark. */
  function candidates() {
    /** @type {Record<string, Box[]>} */
    const sets = page.dictionary();
    /** @type {number[]} */
    const paths = [];
    /** @type {(key: string, box: Box) => Box[]} */
    const add = (key, box) => {
      const set = (sets[key] ??= []);
      // An item is never inside another.
      if (set.length === 0 || set[set.length - 1].end <= box.index) set.push(box);
      return set;
    };
    for (const box of page.boxes) {
      const { parent, tag } = box;
      if (!parent) continue;
      const headings = tag === "tr" && box.children.every((cell) => cell.tag === "th");
      const step = (headings ? "headings" : selectors.step(box)) + (box.boilerplate ? "!" : "");
      // An id sets a container apart from its like, but an item's own id does not.
      const place = `${paths[parent.index]}#${selectors.rank(parent.id) === 0 ? parent.id : ""}`;
      paths[box.index] = add(`${place}>${step}`, box)[0].index;
      if (parent.children.length > 2) add(`${parent.index} child ${step}`, box);
      if (tag === "article") add(tag, box);
      for (const mark of selectors.marks(box)) add(tag + mark, box);
    }
    const seen = page.dictionary();
    return Object.keys(sets).flatMap((key) => {
      const items = sets[key];
      const identity = `${items.length} ${items[0].index} ${items[items.length - 1].index}`;
      if (items.length < 2 || items[0].tag === "dt" || seen[identity]) return [];
      seen[identity] = true;
      return [items];
    });
  }

  /**
   * How likely an element is to be a record, from where it stands.
   *
   * @param {Box} box
   */
  function standing(box) {
    const isProse = box.inSentence || (box.tag === "p" && selectors.marks(box).length === 0);
    const fragment = /^(p|td|th|tbody|thead|dd|span|b|i|em|strong|code|pre|font|label|ul|ol|form|head|body)$/.test(box.tag);
    return (box.boilerplate ? 0.04 : box.inMain ? 1.5 : 1) * (isProse ? 0.05 : 1) * (fragment ? (box.parts > 4 && selectors.marks(box).length > 0 && box.tag !== "ul" ? 0.5 : 0.15) : 1);
  }

  /** @type {<T>(list: T[], of: (item: T) => number) => number} */
  const mean = (list, of) => {
    let total = 0;
    for (const item of list) total += of(item);
    return total / list.length;
  };

  /** @type {(items: Box[]) => number} */
  const breadth = (items) => (items.length - 1.7) ** 0.55 * mean(items, standing);

  /** @type {(box: Box) => number} A quick guess at what an item's fields are worth. */
  const richness = ({ parts, text }) => Math.min(parts, 8) * Math.sqrt(1 + Math.min(text, 200)) * (parts > 60 ? 0.2 : 1);

  /**
   * The first items, which the samples show, and others from all over the group.
   *
   * @param {Box[]} items
   */
  function sampleOf(items) {
    if (items.length <= SAMPLE) return items;
    const sample = items.slice(0, 3);
    for (let i = 1; i <= SAMPLE - 3; i++) sample.push(items[2 + Math.floor((i * (items.length - 3)) / (SAMPLE - 3))]);
    return sample;
  }

  /** @param {Box[]} items */
  function assess(items) {
    const sample = sampleOf(items);
    const slots = fields.slotsOf(sample);
    let worth = 0;
    const captured = sample.map(() => 0);
    for (const slot of slots) {
      worth += slot.worth * (slot.all ? 0.4 : 1);
      if (slot.reading.property || slot.reading.attribute) continue;
      slot.matches.forEach((boxes, i) => boxes.forEach((box, n) => (captured[i] += n === 0 ? box.text : box.text / 4)));
    }
    // Fields that leave most of an item's text unread mean that it is a container of records.
    const coverage = mean(sample, (item) => (item.text > 0 ? Math.min(1, captured[sample.indexOf(item)] / item.text) : 0.3));
    const shown = sample.some(page.visible) ? 1 : 0.2;
    return { items, sample, slots, score: breadth(items) * worth ** 1.3 * (0.1 + coverage) * shown };
  }

  /**
   * The share of `boxes` that are in, or around, one of `others`. Both are in document order.
   *
   * @param {Box[]} boxes
   * @param {Box[]} others
   */
  function overlap(boxes, others) {
    let at = 0;
    return mean(boxes, (box) => {
      while (at < others.length && others[at].end <= box.index) at++;
      return Number(at < others.length && others[at].index < box.end);
    });
  }

  const ranked = candidates()
    .map((items) => ({ items, promise: breadth(items) * mean(items, richness) }))
    .filter(({ promise }) => promise > 0)
    .sort((a, b) => b.promise - a.promise)
    .slice(0, SHORTLIST)
    .map(({ items }) => assess(items))
    .filter(({ score }) => score > 0)
    // Of equals, the one with a name of its own has the better selector.
    .sort((a, b) => b.score - a.score || selectors.marks(b.items[0]).length - selectors.marks(a.items[0]).length);

  /** @type {ReturnType<typeof findGroups>} */
  const groups = [];
  let attempts = 0;
  for (const { items, sample, slots, score } of ranked) {
    if (groups.length === MAX_GROUPS || attempts === MAX_ATTEMPTS || score < (groups[0]?.score ?? 0) / 25) break;
    if (groups.some((group) => overlap(items, group.items) > 0.5)) continue;
    attempts++;
    const selector = selectors.exactly(items);
    const described = selector ? fields.describe(sample, slots) : [];
    if (described.length > 0) groups.push({ items, selector, score, fields: described });
  }
  return groups;
}
