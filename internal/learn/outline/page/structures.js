/* global createFormReader */

/**
 * Describes the parts of a page that HTML itself names: metadata, tables, forms, frames and so on.
 *
 * @param {Snapshot} page
 */
function findStructures(page) {
  const MAX_EACH = 8;
  const MAX_LIST = 200;
  const ADVERTISING = /doubleclick|[/.]ads?[/.]|facebook\.com\/plugins/;
  const { attribute, property, tagged, text, positionOf } = page;

  /**
   * Describes the first elements that `describe` accepts.
   *
   * @template T
   * @param {Box[]} boxes
   * @param {(box: Box) => T | false} describe
   */
  function located(boxes, describe) {
    const found = [];
    for (let i = 0; i < boxes.length && found.length < MAX_EACH; i++) {
      const description = describe(boxes[i]);
      if (description) found.push(description);
    }
    return found;
  }

  /** @type {(boxes: Box[]) => Box[]} */
  const contentFirst = (boxes) => [...boxes].sort((a, b) => Number(a.boilerplate) - Number(b.boilerplate) || b.text - a.text);

  function metadata() {
    const found = page.dictionary();
    if (page.boxes.length > 0) found.lang = attribute(page.boxes[0], "lang");
    for (const box of tagged(/^(meta|link)$/)) {
      const name = (attribute(box, "property") || attribute(box, "name") || attribute(box, "rel")).toLowerCase();
      if (name === "canonical") found[name] ||= property(box, "href") ?? "";
      else if (/^(description|author|og:(type|image)|article:published_time|(og|product):price:(amount|currency))$/.test(name))
        found[name] ||= attribute(box, "content");
    }
    return found;
  }

  /** @param {Box} table */
  function describeTable(table) {
    const rows = table.children.flatMap((section) => section.children.filter((row) => row.tag === "tr"));
    if (rows.length < 2 || attribute(table, "role") === "presentation" || page.query("table", table).length > 0) return false;
    /** @type {(row: Box) => boolean} */
    const isHeading = (row) => row.parent?.tag === "thead" || row.children.every((cell) => cell.tag === "th");
    const headings = isHeading(rows[0]) ? rows[0] : undefined;
    const body = rows.filter((row) => !isHeading(row));
    const sample = body.find((row) => row.children.filter((cell) => cell.text > 0).length > 1);
    if (!sample || sample.hasCode) return false;
    // Without a heading for each column, one row or a place in the boilerplate means layout.
    if (headings?.children.length !== sample.children.length && (body.length < 2 || table.boilerplate)) return false;
    /** @type {(row: Box) => string[]} */
    const cells = (row) => row.children.slice(0, MAX_LIST).map(text);
    return { at: [positionOf(table)], headers: headings && cells(headings), rows: body.length, sample: cells(sample) };
  }

  /** @type {Record<string, Box>} */
  const labels = page.dictionary();
  for (const label of tagged(/^label$/)) labels[attribute(label, "for")] ??= label;

  /** @param {Box} control */
  function labelOf(control) {
    const label = (control.id && labels[control.id]) || (control.parent?.tag === "label" && control.parent);
    const words = label && page.excerpt(label.element);
    return words || attribute(control, "aria-label") || attribute(control, "placeholder");
  }

  const formReader = createFormReader(page, labelOf);

  /** A search box is often there twice, for wide and narrow screens. */
  const seenForms = page.dictionary();

  /** @param {Box} form */
  function describeForm(form) {
    /** @type {Record<string, {name: string, type: string, label?: string, required: boolean, options: string[]}>} */
    const controls = page.dictionary();
    for (const control of formReader.controlsOf(form)) {
      const { options = [], ...field } = formReader.describeField(control, [control]);
      const name = field.name || (control.id && `#${control.id}`);
      if (!name) continue;
      // Tick boxes of one name are one field here.
      const merged = (controls[`:${name}`] ??= { ...field, name, options: [] });
      for (const { value } of options) merged.options.push(value);
    }
    const all = Object.keys(controls).map((key) => controls[key]);
    const fields = all.filter(({ type }) => type !== "hidden");
    const hidden = all.filter(({ type }) => type === "hidden").map(({ name }) => name);
    const action = String(property(form, "action"));
    const identity = [action, ...fields.map(({ name }) => name)].join();
    if (fields.length === 0 || seenForms[identity]) return false;
    seenForms[identity] = true;
    return { at: [positionOf(form)], action, method: String(property(form, "method")).toUpperCase(), fields, hidden };
  }

  /** @type {(size: DOMRect) => boolean} */
  const isLarge = ({ width, height }) => width >= 300 && height >= 150;

  /** @param {Box} frame */
  function describeFrame(frame) {
    const inner = property(frame, "contentDocument");
    const words = inner ? page.excerpt(inner) : "";
    const url = String(property(frame, "src"));
    const holdsContent = inner ? words.length >= 20 : url.startsWith("http") && !frame.boilerplate && !ADVERTISING.test(url) && isLarge(page.rectangle(frame));
    return holdsContent && { at: [positionOf(frame)], url, text: words };
  }

  /** Hosts with the same tag hold the same kind of thing, so each tag is described once. */
  function shadowRoots() {
    /** @type {Record<string, Box[]>} */
    const byTag = page.dictionary();
    for (const box of page.boxes) if (page.shadowRoot(box)) (byTag[box.tag] ??= []).push(box);
    const firsts = Object.keys(byTag).map((tag) => byTag[tag][0]);
    return located(firsts, (host) => {
      const words = page.excerpt(/** @type {ShadowRoot} */ (page.shadowRoot(host)));
      return words !== "" && { at: byTag[host.tag].map(positionOf), count: byTag[host.tag].length, text: words };
    });
  }

  return {
    meta: metadata(),
    tables: located(contentFirst(tagged(/^table$/)), describeTable),
    forms: located(contentFirst(tagged(/^form$/)), describeForm),
    iframes: located(tagged(/^i?frame$/), describeFrame),
    shadowRoots: shadowRoots(),
  };
}
