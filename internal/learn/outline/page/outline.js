/* global takeSnapshot, createSelectors, createFields, findGroups, findDetails, findStructures, findEmbeddedData */

/** Finds what is worth extracting from the current page, which it only reads. findings.go has the result's type. */
function outlinePage() {
  const MAX_HEADINGS = 12;
  const page = takeSnapshot();
  const selectors = createSelectors(page);
  const fields = createFields(page, selectors);
  const groups = findGroups(page, selectors, fields);
  // A group far behind the best is named, but not worth the bytes of its fields.
  const leading = groups.filter(({ score }) => score > groups[0].score / 3);
  const { headings, ...structures } = findStructures(page, selectors);
  /** @type {(heading: Box) => boolean} */
  const titlesItem = (heading) => groups.some(({ items }) => items.some((item) => item.index <= heading.index && heading.index < item.end));

  return {
    title: page.title,
    headings: headings
      .slice(0, 10 * MAX_HEADINGS)
      .filter((heading) => !titlesItem(heading))
      .slice(0, MAX_HEADINGS)
      .map((heading) => `${heading.tag} ${page.text(heading)}`),
    groups: groups.map(({ items, selector, fields }, rank) => ({
      selector,
      count: items.length,
      navigation: items.every((item) => item.boilerplate),
      fields: rank < leading.length ? fields : [],
      sample: page.excerpt(items[0].element) || fields[0].samples[0],
    })),
    details: { fields: findDetails(page, selectors, fields, leading.map(({ items }) => items)) },
    ...structures,
    embedded: findEmbeddedData(page, selectors),
  };
}
