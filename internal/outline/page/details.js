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
  const MAX_DETAILS = 14;
  const NOTABLE = /(?:^|[^a-z])(price|sku|brand|author|byline|rating|availability|stock|date|published|timestamp|description|summary|subtitle)(?![a-z])/;

  /** @type {boolean[]} */
  const grouped = [];
  for (const items of groups) if (items.length > 2) for (const item of items) for (let i = item.index; i < item.end; i++) grouped[i] = true;

  /**
   * @param {Box} box
   * @returns {string} What to call its value, or "" if it is not notable.
   */
  function nameOf(box) {
    if (box.tag === "h1") return "title";
    if (box.tag === "time") return "date";
    const itemprop = page.attribute(box, "itemprop");
    if (box.text > 600 || box.parts > 6 || /^(input|button|label)$/.test(box.tag)) return "";
    if (itemprop) return box.children.some((child) => page.attribute(child, "itemprop")) ? "" : fields.camelCase(itemprop);
    if (box.text === 0) return "";
    const named = NOTABLE.exec(`${box.id} ${selectors.marks(box).join(" ")}`.replace(/([a-z])([A-Z])/g, "$1-$2").toLowerCase());
    return named?.[1] ?? (box.ownText > 0 && box.text < 24 && (box.parent?.ownText ?? 0) < 20 && fields.PRICE.test(page.text(box)) ? "price" : "");
  }

  /** The paragraphs of the element that has the most text in paragraphs. */
  function mainText() {
    /** @type {Box[]} */
    let best = [];
    let most = 300;
    for (const box of page.boxes) {
      if (box.furniture || grouped[box.index]) continue;
      const paragraphs = box.children.filter((child) => child.tag === "p");
      let length = 0;
      for (const paragraph of paragraphs) length += paragraph.text;
      if (length > most) [best, most] = [paragraphs, length];
      if (box.ownText > most && !box.hasCode) [best, most] = [[box], box.ownText];
    }
    const selector = best.length > 0 && selectors.exactly(best);
    return selector ? [{ name: "text", selector, all: best.length > 1, samples: best.map(page.text).filter(Boolean).slice(0, 1) }] : [];
  }

  /** @type {Field[]} */
  const details = [];
  const named = page.dictionary();
  let attempts = 0;
  for (const box of page.boxes) {
    if (details.length === MAX_DETAILS || attempts === 2 * MAX_DETAILS) break;
    const name = (box.furniture && box.tag !== "h1") || grouped[box.index] || box.hasCode ? "" : nameOf(box);
    if (!name || named[name]) continue;
    const reading = box.tag === "h1" || (box.tag === "a" && box.text > 0 && name !== "url") ? {} : (fields.markupReading(box) ?? {});
    const sample = fields.read(box, reading);
    if (!sample || details.some(({ samples }) => samples[0] === sample)) continue;
    attempts++;
    const selector = selectors.exactly([box], box.tag === "h1" ? ["h1"] : []);
    if (!selector) continue;
    named[name] = true;
    details.push({ name, selector, ...reading, samples: [sample] });
  }
  return fields.distinguish([...details.slice(0, 1), ...mainText(), ...details.slice(1)]);
}
