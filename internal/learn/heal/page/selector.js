/* global createNaming */

/** @type {(search: Search, css: string) => Element[]} */
function findAll({ method, scopes }, css) {
  const found = scopes.flatMap((scope) => (method === "querySelectorAll" ? [...scope.querySelectorAll(css)] : (/** @type {Element} */ (scope)[method](css) ?? [])));
  return [...new Set(found)];
}

/** @type {(a: Element[], b: Element[]) => boolean} */
const areSame = (a, b) => a.length === b.length && new Set([...a, ...b]).size === a.length;

/**
 * Writes the plainest CSS with which a search finds the wanted elements and no other.
 *
 * @param {Search} search
 * @param {Element[]} wanted
 * @returns {string} Empty if there is none.
 */
function writeSelector(search, wanted) {
  const MAX_LEVELS = 8;
  const { TEST_IDS, rank, isStableId, escape, attributeIs } = createNaming();
  const strict = { ...search, method: search.method === "closest" ? search.method : /** @type {const} */ ("querySelectorAll") };
  const scopes = new Set(search.scopes);

  /** @type {(elements: Element[]) => string[]} The names that all of them have, best first, and last their tag. */
  function namesOf(elements) {
    const [first] = elements;
    const [tag, id] = [escape(first.localName), first.getAttribute("id") ?? ""];
    const attributes = [...TEST_IDS, "itemprop", "property", "name", "rel"].flatMap((key) => (first.getAttribute(key) ? attributeIs(key, first.getAttribute(key) ?? "") : []));
    const classes = [...first.classList].filter((name) => rank(name) < 3).sort((a, b) => (rank(a) === 1 ? 3 : rank(a)) - (rank(b) === 1 ? 3 : rank(b))).slice(0, 6).map((name) => `.${escape(name)}`);
    const names = [...(isStableId(id) ? [`#${escape(id)}`] : []), ...attributes, ...classes, ...classes.map((name) => tag + name), ...(classes.length > 1 ? [classes.join("")] : []), tag];
    return names.filter((name) => elements.every((element) => element.matches(name)));
  }

  /** @type {Element[][]} The wanted elements, their parents, and so on up to the scopes. */
  const levels = [wanted];
  for (let level = wanted; level.every(({ parentElement }) => parentElement && !scopes.has(parentElement)); levels.push(level)) {
    level = [...new Set(level.map(({ parentElement }) => /** @type {Element} */ (parentElement)))];
  }
  const names = levels.map(namesOf);
  /** @type {(name: string) => boolean} */
  const isTag = (name) => !/[.#[]/.test(name);

  /** @param {number} depth */
  function stepAt(depth) {
    const name = names[depth][0] ?? "*";
    const members = new Set(levels[depth]);
    const [first] = levels[depth];
    const siblings = [...(first.parentElement?.children ?? [])];
    if (!siblings.some((other) => !members.has(other) && other.matches(name))) return name;
    const placed = `${name}:nth-child(${siblings.indexOf(first) + 1})`;
    return levels[depth].every((element) => element.matches(placed)) ? placed : name;
  }

  function* candidates() {
    const [own, ...above] = names;
    yield* own.filter((name) => !isTag(name) || !/^(div|span|p|li|a|td|tr)$/.test(name) || !scopes.has(document));
    for (const outer of above.slice(0, MAX_LEVELS).flat().filter((name) => !isTag(name) || !/^(div|span|body|html)$/.test(name))) {
      for (const name of own) yield* [`${outer} ${name}`, `${outer} > ${name}`];
    }
    for (const name of own) {
      const unwanted = findAll(strict, name).find((element) => !wanted.includes(element));
      for (const other of unwanted?.classList ?? []) yield `${name}:not(.${escape(other)})`;
    }
    let path = "";
    for (let depth = 0; depth < levels.length; depth++) {
      path = stepAt(depth) + (path && ` > ${path}`);
      if (!scopes.has(document) || /[.#[]|^body/.test(path)) yield path;
    }
    yield `:scope > ${path}`;
  }

  for (const css of candidates()) if (areSame(findAll(strict, css), wanted)) return css;
  return "";
}
