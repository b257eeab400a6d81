/**
 * Finds the values that a page states once, as a page about one product or story does.
 *
 * @param {Snapshot} page
 * @param {Selectors} selectors
 * @param {Fields} fields
 * @param {Box[][]} groups The items of each repeating group, whose values are left out.
 * @returns {Field[]}
 */
function findDetails(page, selectors, fields, groups) {
  const MAX_DETAILS = 12;
  const TRIVIA = /^(height|width|inLanguage|usageTerms|copyright|thumbnail|mainContent|mainEntity|primaryImage|associated|interaction|comment|position|item$)/;
  const NOTABLE = /(?:^|[^a-z])(price|sku|brand|author|byline|rating|availability|stock|date|published|timestamp|description|summary|subtitle)(?![a-z])/;

  /** @type {boolean[]} */
  const grouped = [];
  for (const items of groups) if (items.length > 2) for (const item of items) for (let i = item.index; i < item.end; i++) grouped[i] = true;

  /**
   * @param {Box} box
   * @returns {string} What to call its value, or "" if it is not notable.
   */
  function nameOf(box) {
    const itemprop = page.attribute(box, "itemprop");
    if (box.text > 600 || box.parts > 6 || /^(input|button|label)$/.test(box.tag)) return "";
    if (itemprop) return TRIVIA.test(itemprop) || box.children.some((child) => page.attribute(child, "itemprop")) ? "" : fields.camelCase(itemprop);
    if (box.tag === "time") return "date";
    if (box.text === 0) return "";
    const named = NOTABLE.exec(`${box.id} ${selectors.marks(box).join(" ")}`.replace(/([a-z])([A-Z])/g, "$1-$2").toLowerCase());
    return named?.[1] ?? (box.ownText > 0 && box.text < 24 && (box.parent?.ownText ?? 0) < 20 && fields.PRICE.test(page.text(box)) ? "price" : "");
  }

  /** The paragraphs of the element that has the most text in paragraphs, and of its like. */
  function mainText() {
    /** @type {(box: Box) => Box[]} */
    const paragraphsOf = (box) => box.children.filter((child) => child.tag === "p");
    let best;
    let most = 300;
    for (const box of page.boxes) {
      let length = box.hasCode ? 0 : box.ownText;
      for (const paragraph of paragraphsOf(box)) length += paragraph.text;
      if (length > most && !box.boilerplate && !grouped[box.index] && ![box, box.parent].some((part) => part?.tag === "dd" || part?.tag === "li")) [best, most] = [box, length];
    }
    if (!best) return [];
    const step = selectors.step(best);
    const containers = (selectors.marks(best).length > 0 && best.parent?.children.filter((box) => selectors.step(box) === step)) || [best];
    const parts = best.ownText > most / 2 ? [best] : containers.flatMap(paragraphsOf);
    const selector = selectors.exactly(parts);
    return selector ? [{ name: "text", selector, all: parts.length > 1, samples: parts.map(page.text).filter(Boolean).slice(0, 1) }] : [];
  }

  // Sites also use h1 for their own name and for teasers; the page's title tells which is the subject.
  const headings = page.tagged(/^h1$/).filter((box) => box.text > 0 && !box.hasCode).slice(0, 20);
  const titled = headings.filter((box) => page.title.includes(page.text(box).slice(0, 20))).sort((a, b) => b.text - a.text);
  const subject = titled[0] ?? headings.find((box) => !grouped[box.index]);
  /** @type {(box: Box) => number} What follows the heading is likelier to be about it. */
  const distance = ({ index }) => Math.max(index - (subject?.index ?? 0), 3 * ((subject?.index ?? 0) - index));

  const notable = page.boxes
    .map((box) => ({ box, name: box === subject ? "title" : box.boilerplate || grouped[box.index] || box.hasCode ? "" : nameOf(box) }))
    .filter(({ name }) => name)
    .sort((a, b) => distance(a.box) - distance(b.box));

  /** @type {Field[]} */
  const details = [];
  let attempts = 0;
  for (const { box, name } of notable) {
    if (details.length === MAX_DETAILS || attempts === 2 * MAX_DETAILS) break;
    if (details.some((detail) => detail.name === name) || (box.text > 0 && box !== subject && !page.visible(box))) continue;
    const reading = (box.tag === "a" && box.text > 0 && name !== "url" ? undefined : fields.markupReading(box)) ?? {};
    const sample = fields.read(box, reading);
    if (!sample || details.some(({ samples }) => samples[0] === sample)) continue;
    attempts++;
    const selector = selectors.first(box, box === subject ? ["h1"] : []);
    if (selector) details.push({ name, selector, ...reading, samples: [sample] });
  }
  return fields.distinguish([...details.slice(0, 1), ...mainText(), ...details.slice(1)]);
}
