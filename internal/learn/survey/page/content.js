/* global createSelectors, createFields, findGroups, findDetails, findStructures */

/**
 * Decides what a page is mainly about: a list, or one thing.
 *
 * @param {Snapshot} page
 * @param {(element: Element) => object} describe
 */
function createContent(page, describe) {
  const selectors = createSelectors(page);
  const fields = createFields(page, selectors);
  const groups = findGroups(page, selectors, fields).filter(({ items }) => !items.every((item) => item.boilerplate));
  const region = page.boxes.find((box) => box.tag === "main" || page.attribute(box, "role") === "main") ?? page.tagged(/^body$/)[0] ?? page.boxes[0];
  const inRegion = page.boxes.slice(region.index, region.end).filter((box) => !box.boilerplate);
  const heading = inRegion.find((box) => box.tag === "h1" && box.text > 0);

  /** @type {(boxes: Box[], of: (box: Box) => number) => number} */
  const sum = (boxes, of) => boxes.reduce((total, box) => total + of(box), 0);

  /** @type {(field: Omit<Field, "samples">, scopes: Box[]) => object} The samples are left behind, since they may be private. */
  function valueOf({ name, selector, property, attribute, all, optional }, scopes) {
    const first = selector ? scopes.slice(0, 20).map((scope) => page.query(selector, scope)[0]).find(Boolean) : scopes[0].element;
    return { name, selector, property, attribute, all, optional, description: first && describe(first) };
  }

  /** The next page of a list, and not the next chapter. */
  function nextPage() {
    const next = findStructures(page, selectors).nextPage;
    return next && /(page|[?&]p|offset|start|cursor|after)[=/_-]?\w/i.test(next.url) ? next.selector : undefined;
  }

  /**
   * Names an item's link url, the text of that link title, and the first text without a name description.
   *
   * @param {typeof groups[0]} group
   */
  function listOf({ items, selector, fields: all }) {
    /** @type {(field: Field, item: Box) => Element | undefined} */
    const holder = (field, item) => (field.selector ? page.query(field.selector, item)[0] : item.element);
    /** @type {(outer?: Field, inner?: Field) => boolean} */
    const contains = (outer, inner) => {
      const item = inner && items.slice(0, 50).find((one) => holder(inner, one));
      return !!outer && !!item && !!holder(outer, item)?.contains(holder(inner, item) ?? null);
    };
    /** @type {(field: Field) => boolean} */
    const isText = (field) => !field.property && !field.attribute && !field.all;
    /** @type {(field: Field) => boolean} */
    const isUnnamed = (field) => /^(text|title)\d*$/.test(field.name);
    const link = all.find((field) => field.property === "href" && !field.all);
    const linkText = link && holder(link, items[0])?.textContent.trim();
    const title = all.find((field) => isText(field) && (isUnnamed(field) || items[0].tag !== "tr") && holder(field, items[0])?.textContent.trim() === linkText);
    const summary = title && all.find((field) => isText(field) && field !== title && /^text\d*$/.test(field.name));
    // Markup within the title is no field, and "2 hours ago" says less than the time beside it.
    const kept = all.filter((field) => !isText(field) || field === title || !(contains(title, field) || all.some((other) => other.attribute === "datetime" && other.selector === field.selector)));
    const values = kept.map((field) => valueOf({ ...field, name: field === link ? "url" : field === title ? "title" : field === summary ? "description" : field.name }, items));
    return { selector, item: describe(items[0].element), count: items.length, values, next: nextPage() };
  }

  /** A table of contents has links at many levels, of which a repeating group is only one. */
  function tableOfContents() {
    const selector = `${mainText()} li a[href]`;
    const found = new Set(Array.prototype.slice.call(page.query(selector)));
    const items = page.boxes.filter((box) => found.has(box.element));
    const listed = sum(inRegion.filter((box) => /^[uo]l$/.test(box.tag) && !box.element.parentElement?.closest("li")), (box) => box.text);
    if (items.length < 3 || items.some((item) => item.boilerplate) || sum(items, (item) => item.text) < 0.9 * listed) return undefined;
    const values = [{ name: "title", selector: "" }, { name: "url", selector: "", property: "href" }].map((field) => valueOf(field, items));
    return { selector, item: describe(items[0].element), count: items.length, values, next: nextPage() };
  }

  /** @type {(group: typeof groups[0]) => boolean} */
  const isLinked = (group) => group.fields.some(({ property, all, optional }) => property === "href" && !all && !optional);

  /** @param {number} share How much of the page's text it must be. */
  function mainList(share) {
    const whole = sum(inRegion, (box) => box.ownText);
    return groups.find((group) => {
      const text = sum(group.items, (item) => item.text);
      const isRecords = group.items[0].tag === "tr" || group.fields.some(({ name }) => name === "price") || (isLinked(group) && !/^(p|section|dl)$/.test(group.items[0].tag));
      const isBrief = text / group.items.length < 700 || group.items[0].tag === "li";
      return group.items.length > 2 && inRegion.includes(group.items[0]) && isRecords && isBrief && text > share * whole;
    });
  }

  /** Selects the element with a name of its own that is nearest to the heading and holds the page's paragraphs. */
  function mainText() {
    const paragraphs = inRegion.filter((box) => /^(p|pre|li|td|dd)$/.test(box.tag));
    /** @type {(outer: Box) => number} */
    const held = (outer) => sum(paragraphs, (box) => (outer.index <= box.index && box.index < outer.end ? box.text : 0));
    const enough = 0.7 * held(region);
    let box = (heading ?? paragraphs[0])?.parent ?? region;
    for (; box !== region && box.parent; box = box.parent) {
      const name = box.tag === "section" ? undefined : [...selectors.marks(box), ...(box.tag === "article" ? ["article"] : [])].find((mark) => page.query(mark).length === 1);
      if (name && enough > 0 && held(box) >= enough) return name;
    }
    return region.tag === "main" || region.tag === "body" ? region.tag : "[role=main]";
  }

  function details() {
    const selector = mainText();
    const title = !heading ? "title" : page.query(`${selector} h1`)[0] === heading.element ? `${selector} h1` : selectors.first(heading, []);
    const notable = findDetails(page, selectors, fields, groups.map(({ items }) => items)).filter(({ name }) => !/^(title|text)\d*$/.test(name));
    /** @type {(name: string, selector: string) => object} */
    const prose = (name, selector) => ({ ...valueOf({ name, selector }, [page.boxes[0]]), prose: true });
    return [prose("title", title || "title"), ...notable.map((field) => valueOf(field, [page.boxes[0]])), prose("text", selector)];
  }

  return {
    heading: heading && page.text(heading).replace(/[¶#§]$/, "").slice(0, 80).toWellFormed(),

    /**
     * @param {boolean} isOneThing Its JSON-LD says so.
     * @param {boolean} isView Its address asks for a view such as a history, whose list may be shorter than its introduction.
     */
    read(isOneThing, isView) {
      const group = !isOneThing && mainList(isView ? 0.05 : 0.4);
      if (!group) return { details: details() };
      const list = listOf(group);
      return { list: (list.values.length <= 2 && group.items[0].element.closest("li") && tableOfContents()) || list };
    },

    /**
     * The group that answers a query: its items lead somewhere, and many hold the word.
     *
     * @param {string} word
     */
    results(word) {
      /** @type {(group: typeof groups[0]) => number} */
      const share = ({ items }) => sum(items, (item) => Number(page.source(item).toLowerCase().includes(word))) / items.length;
      /** @type {(group: typeof groups[0]) => number} */
      const worth = (group) => group.score * share(group) * (isLinked(group) ? 1 : 0.2);
      const [best] = groups.filter((group) => share(group) >= 0.3 && group.items.some(page.visible)).sort((a, b) => worth(b) - worth(a));
      return best && listOf(best);
    },

    /** Words of the page that a search might be tried with. */
    words() {
      const text = inRegion.filter((box) => /^(h[1-3]|p|li|td|a)$/.test(box.tag) && !box.hasCode).slice(0, 200).map((box) => page.excerpt(box.element)).join(" ");
      return Object.keys(Object.fromEntries((text.toLowerCase().match(/(?<!\p{L})\p{L}{4,14}(?!\p{L})/gu) ?? []).map((word) => [word, true]))).slice(0, 1000);
    },
  };
}
