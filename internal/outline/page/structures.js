/**
 * Describes the parts of a page that HTML itself names: metadata, tables, forms, frames and so on.
 *
 * @param {Snapshot} page
 * @param {Selectors} selectors
 */
function findStructures(page, selectors) {
  const MAX_EACH = 8;
  const MAX_LIST = 40;
  const { attribute, property, tagged, text } = page;

  /**
   * Describes the first elements that `describe` accepts, each with a selector of its own.
   *
   * @template T
   * @param {Box[]} boxes
   * @param {(box: Box) => T | false} describe
   */
  function located(boxes, describe) {
    const found = [];
    for (const box of boxes) {
      const description = describe(box);
      if (!description) continue;
      const preferred = ["name", "action"].filter((name) => attribute(box, name)).map((name) => box.tag + selectors.attributeIs(name, attribute(box, name)));
      found.push({ selector: selectors.exactly([box], selectors.rank(box.id) === 0 ? [] : preferred.filter((selector) => selector.length < 40)), ...description });
      if (found.length === MAX_EACH) break;
    }
    return found.filter(({ selector }) => selector);
  }

  /** @type {(boxes: Box[]) => Box[]} */
  const contentFirst = (boxes) => [...boxes].sort((a, b) => Number(a.furniture) - Number(b.furniture) || b.text - a.text);

  function metadata() {
    const found = page.dictionary();
    if (page.boxes.length > 0) found.lang = attribute(page.boxes[0], "lang");
    for (const box of tagged(/^(meta|link)$/)) {
      const name = (attribute(box, "property") || attribute(box, "name") || attribute(box, "rel")).toLowerCase();
      if (name === "canonical") found[name] ||= property(box, "href") ?? "";
      else if (/^(description|author|og:(type|image)|article:published_time|(og|product):price:(amount|currency))$/.test(name)) found[name] ||= attribute(box, "content");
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
    if (!sample || (table.furniture && !headings) || sample.hasCode) return false;
    return { headers: headings?.children.slice(0, MAX_LIST).map(text), rows: body.length, sample: sample.children.slice(0, MAX_LIST).map(text) };
  }

  /** @param {Box} list */
  function describePairs(list) {
    const entries = list.children.flatMap((child) => (child.tag === "div" ? child.children : [child]));
    const pairs = entries.flatMap((term, i) => (term.tag === "dt" && term.text > 0 && entries[i + 1]?.tag === "dd" ? [[term, entries[i + 1]]] : []));
    return pairs.length > 1 && !list.furniture && { count: pairs.length, sample: pairs.slice(0, MAX_EACH).map((pair) => pair.map(text)) };
  }

  /** @type {Record<string, Box>} */
  const labels = page.dictionary();
  for (const label of tagged(/^label$/)) labels[attribute(label, "for")] ??= label;

  /** @param {Box} control */
  function labelOf(control) {
    const label = (control.id && labels[control.id]) || (control.parent?.tag === "label" && control.parent);
    const words = label && (label.ownText > 0 && control.tag !== "input" && label === control.parent ? text(label).replace(text(control), "") : text(label));
    return words || attribute(control, "aria-label") || attribute(control, "placeholder");
  }

  /** @param {Box} form */
  function describeForm(form) {
    /** @type {Record<string, {name: string, type: string, label?: string, required: boolean, options: string[]}>} */
    const controls = page.dictionary();
    for (const control of tagged(/^(input|select|textarea)$/, form)) {
      const type = control.tag === "input" ? String(property(control, "type")) : control.tag;
      const name = attribute(control, "name") || (control.id && `#${control.id}`);
      if (!name || /^(submit|button|image|reset)$/.test(type)) continue;
      const field = (controls[`:${name}`] ??= { name, type, label: type === "radio" ? "" : labelOf(control), required: property(control, "required") === true, options: [] });
      // No value is read but those that the page offers as choices.
      if (type === "radio" || type === "checkbox") field.options.push(attribute(control, "value") || "on");
      if (type === "select") field.options = Array.prototype.map.call(page.query("option", control), (option) => option.value).map(String);
    }
    const all = Object.keys(controls).map((key) => controls[key]);
    const fields = all.filter(({ type }) => type !== "hidden");
    const hidden = all.filter(({ type }) => type === "hidden").map(({ name }) => name);
    return fields.length > 0 && { action: String(property(form, "action")), method: String(property(form, "method")).toUpperCase(), fields, hidden };
  }

  function nextPage() {
    const wording = /^(next( page)?|older( posts| entries)?|more|load more|weiter|suivant|siguiente|次へ|下一页)?\s*[›»→>]*$/i;
    /** @type {(link: Box) => number} */
    const evidence = (link) => {
      if (!/^(?!javascript:|#)./i.test(attribute(link, "href"))) return 0;
      if (/(^|\s)next(\s|$)/i.test(attribute(link, "rel"))) return link.tag === "a" ? 4 : 3;
      const words = link.text < 30 ? attribute(link, "aria-label") || (link.text > 0 ? text(link) : "") : "";
      const named = /(^|[\s_-])next($|[\s_-])/i.test([...link.classes, ...(link.parent?.classes ?? [])].join(" "));
      return Number(named) + (words && wording.test(words) ? (/^(more|[›»→>])/i.test(words) ? 0.5 : 2) : 0);
    };
    const [best] = tagged(/^(a|link)$/)
      .map((link) => ({ link, score: evidence(link) }))
      .filter(({ score }) => score >= 1)
      .sort((a, b) => b.score - a.score);
    if (!best) return undefined;
    const { link } = best;
    const selector = selectors.exactly([link], [`${link.tag}[rel~=next]`, `a${selectors.attributeIs("aria-label", attribute(link, "aria-label"))}`]);
    return { selector, url: String(property(link, "href")) };
  }

  /** @param {Box} frame */
  function describeFrame(frame) {
    const inner = property(frame, "contentDocument");
    const words = inner ? page.excerpt(inner) : "";
    const url = String(property(frame, "src"));
    if (inner) return words.length >= 20 && { url, text: words };
    const { width, height } = page.rectangle(frame);
    return url.startsWith("http") && !frame.furniture && width >= 300 && height >= 150 && !/doubleclick|[/.]ads?[/.]|facebook\.com\/plugins/.test(url) && { url };
  }

  /** @param {Box} host */
  function describeShadow(host) {
    const root = page.shadowRoot(host);
    const words = root ? page.excerpt(root) : "";
    return words !== "" && { text: words };
  }

  /** Hosts with the same tag hold the same kind of thing, so each tag is described once. */
  function shadowRoots() {
    /** @type {Record<string, Box[]>} */
    const byTag = page.dictionary();
    for (const box of page.boxes) if (page.shadowRoot(box)) (byTag[box.tag] ??= []).push(box);
    return Object.keys(byTag)
      .map((tag) => byTag[tag])
      .filter((hosts) => describeShadow(hosts[0]))
      .slice(0, MAX_EACH)
      .map((hosts) => ({ selector: selectors.exactly(hosts), count: hosts.length, ...describeShadow(hosts[0]) }))
      .filter(({ selector }) => selector);
  }

  return {
    meta: metadata(),
    headings: tagged(/^h[1-3]$/).filter((box) => box.text > 0 && !box.furniture && !box.hasCode),
    tables: located(contentFirst(tagged(/^table$/)), describeTable),
    pairs: located(contentFirst(tagged(/^dl$/)), describePairs),
    forms: located(contentFirst(tagged(/^form$/)), describeForm),
    nextPage: nextPage(),
    iframes: located(tagged(/^i?frame$/), describeFrame),
    shadowRoots: shadowRoots(),
  };
}
