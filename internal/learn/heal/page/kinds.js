/* global createNaming, memoized */

/**
 * @typedef {object} Search How a selector is used.
 * @property {"querySelector" | "querySelectorAll" | "closest"} method
 * @property {(Document | Element)[]} scopes What the method is called on.
 *
 * @typedef {"single" | "field" | "column" | "list"} Grain What makes one kind: an element alone, one element in
 * each scope, one among the twins in each parent, or all that are built alike.
 *
 * @typedef {Kind & {members: Element[], path: string, homes: Set<unknown>}} LiveKind
 */

/**
 * Divides the elements that a search can reach into kinds.
 *
 * @param {ElementLocator} locator
 * @param {ReturnType<typeof createLikeness>} likeness
 */
function createKinds(locator, likeness) {
  const MAX_SAMPLES = 3;
  const MAX_CONTENTS = 50;
  const MAX_PARTS = 10;
  const UNSEEN = "script, style, template, noscript, br, svg *";
  const rank = memoized(createNaming().rank);

  const describe = memoized(locator.describe);

  /** @type {Map<string, number>} */
  const uses = new Map();
  for (const element of locator.query("[class]")) for (const name of element.classList) uses.set(name, (uses.get(name) ?? 0) + 1);

  /** @type {(element: Element) => string[]} */
  const classesOf = (element) => [...element.classList].filter((name) => rank(name) < 3);
  /** @type {(element: Element) => string} A class that one item of a list has to itself would make it a kind of its own. */
  const markOf = (element) =>
    classesOf(element)
      .filter((name) => Number(uses.get(name)) > 1 || locator.twinsOf(element).length < 4)
      .sort()
      .join(".");

  /** @type {Map<string, number>} Paths are numbered, so that a deep page costs no more than a flat one. */
  const numbers = new Map();
  /** @type {(path: string) => string} */
  const numbered = (path) => String(numbers.get(path) ?? numbers.set(path, numbers.size).get(path));
  /** @type {(element: Element) => string} */
  const pathOf = memoized((element) => numbered(`${element.parentElement ? pathOf(element.parentElement) : ""}>${element.localName}`));
  /** @type {(element: Element) => string} */
  const buildOf = memoized((element) => {
    const place = element.matches("td, dd")
      ? locator.captionOf(element) || locator.twinsOf(element).indexOf(element)
      : element.matches("tr") && !element.querySelector("td");
    return numbered(`${element.parentElement ? buildOf(element.parentElement) : ""}>${element.localName}.${markOf(element)}:${place}`);
  });

  /** @type {(element: Element) => string} */
  const contentOf = memoized(
    (element) =>
      locator.textOf(element) ||
      element.getAttribute("src")?.replace(/[?#].*/s, "") ||
      (element.matches("[type=submit]") && element.getAttribute("value")) ||
      "",
  );

  /** @type {(element: Element) => string[]} A card is known by its parts, which may be moved or taken out. */
  const partsOf = memoized((element) => {
    const leaves = [];
    const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
    while (leaves.length < MAX_PARTS && contentOf(element) && walker.nextNode()) {
      const text = walker.currentNode.nodeValue?.trim();
      if (text) leaves.push(text.slice(0, 80));
    }
    return leaves.length > 1 ? leaves : [contentOf(element)].filter(Boolean);
  });

  /** @type {(members: Element[]) => Kind} */
  function kindOf(members) {
    const varied = [...new Map(members.map((member) => [member.localName, member])).values()];
    const samples = [...new Set([...varied, members[0], members[members.length >> 1]])].slice(0, MAX_SAMPLES).map(describe);
    return {
      samples,
      contents: [...new Set(members.slice(0, MAX_CONTENTS).flatMap(partsOf).slice(0, MAX_CONTENTS).map(likeness.hash))],
      count: members.length,
    };
  }

  /** @type {(scope: Document | Element, method: Search["method"]) => Element[]} */
  function reach(scope, method) {
    if (method !== "closest") return (scope === document ? locator.query("*") : [...scope.querySelectorAll("*")]).filter((element) => !element.matches(UNSEEN));
    const above = [];
    for (let element = scope instanceof Element ? scope : null; element; element = element.parentElement) above.push(element);
    return above;
  }

  /** @type {(search: Search, grain: Grain) => LiveKind[]} */
  function divide(search, grain) {
    const known = divisions(search.scopes.length === 1 ? search.scopes[0] : search.scopes);
    return (known[`${search.method === "closest"} ${grain}`] ??= divideAnew(search, grain));
  }

  /** @type {(scopes: unknown) => Record<string, LiveKind[]>} */
  const divisions = memoized(() => ({}));

  /** @type {(search: Search, grain: Grain) => LiveKind[]} */
  function divideAnew({ method, scopes }, grain) {
    /** @type {Map<unknown, {members: Element[], homes: Set<unknown>}>} */
    const groups = new Map();
    /** @type {Map<unknown, Map<string, number>>} */
    const met = new Map();
    const placed = new Set();
    for (const scope of scopes) {
      for (const element of reach(scope, method)) {
        if (placed.has(element)) continue;
        placed.add(element);
        const [build, home] = [buildOf(element), { single: null, field: scope, column: element.parentElement, list: element }[grain]];
        const twins = met.get(home) ?? new Map();
        met.set(home, twins.set(build, (twins.get(build) ?? 0) + 1));
        const key = `${build} ${twins.get(build)}`;
        const group = groups.get(key) ?? { members: /** @type {Element[]} */ ([]), homes: new Set() };
        groups.set(key, group);
        group.members.push(element);
        group.homes.add(home);
      }
    }
    return [...groups.values()].map(({ members, homes }) => ({ ...kindOf(members), members, homes, path: pathOf(members[0]) }));
  }

  /** @type {(a: LiveKind, b: LiveKind) => boolean} Whether they may be variants of one kind, as `price` and `price sale` are. */
  function areVariants(a, b) {
    const [first, second] = [a.members[0], b.members[0]];
    const [ours, theirs] = [markOf(first), markOf(second)];
    const related =
      a.path === b.path
        ? ours === theirs || classesOf(first).some((name) => second.classList.contains(name))
        : ours !== "" && ours === theirs && first.localName === second.localName;
    return related && ![...b.homes].some((home) => a.homes.has(home));
  }

  const wholeText = memoized((/** @type {Element} */ element) => element.textContent?.trim());

  /** @type {(a: Element[], b: Element[]) => boolean} Whether one only wraps the other. */
  function wraps(a, b) {
    /** @type {(inner: Element[], outer: Element[]) => boolean} */
    const within = ([inner], outer) => outer.some((each) => each.contains(inner) && wholeText(each) === wholeText(inner));
    return within(a, b) || within(b, a);
  }

  /** @type {(element: Element) => Element[]} The items of the list that an element is one of, or itself alone. */
  function peersOf(element) {
    const peers = locator
      .query(CSS.escape(element.localName))
      .filter((other) => buildOf(other) === buildOf(element) && other.getAttribute("name") === element.getAttribute("name"));
    const alike = peers.filter((other) => likeness.areAlike(contentOf(other), contentOf(element)));
    return alike.length > 1 && alike.length >= 0.6 * peers.length ? peers : [element];
  }

  return { kindOf, divide, areVariants, wraps, peersOf, buildOf };
}
