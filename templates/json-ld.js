// Every JSON-LD item of a page, and the blocks that are not valid JSON.
() => {
  /**
   * Lists and graphs give up their items, which keep the context that they were in.
   *
   * @param {any} node
   * @param {unknown} [outerContext]
   * @returns {object[]}
   */
  const flatten = (node, outerContext) => {
    if (Array.isArray(node)) return node.flatMap((item) => flatten(item, outerContext));
    if (node === null || typeof node !== "object") return [];
    const { "@context": context = outerContext, "@graph": graph, ...properties } = node;
    const item = Object.keys(properties).length > 0 ? [{ "@context": context, ...properties }] : [];
    return [...item, ...flatten(graph ?? null, context)];
  };

  const blocks = [];
  const invalid = [];
  for (const [index, block] of [...document.querySelectorAll('script[type^="application/ld+json" i]')].entries()) {
    const text = block.textContent?.trim() ?? "";
    try {
      if (text) blocks.push(JSON.parse(text));
    } catch {
      invalid.push({ index, text });
    }
  }
  return { items: flatten(blocks), invalid };
};
