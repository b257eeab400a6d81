/* global createNaming */

/** @typedef {ReturnType<typeof createSelectors>} Selectors */

/**
 * Writes selectors from the names that are most likely to outlast a redesign or a new build.
 *
 * @param {Snapshot} page
 */
function createSelectors(page) {
  const MAX_SELECTOR = 160;
  const MAX_ANCESTORS = 10;
  const { TEST_IDS, MAX_NAME, MODULE_CLASS, escape, attributeIs, rank: rankAnew } = createNaming();
  // Those that come later are preferred, but for itemtype.
  const HOOKS = ["itemtype", ...[...TEST_IDS].reverse(), "itemprop"].filter((name) => page.query(`[${name}]`).length > 0);

  const ranks = page.dictionary();
  /** @type {(name: string) => number} */
  const rank = (name) => (ranks[name] ??= rankAnew(name));

  /** @type {(box: Box, wanted: number) => string[]} */
  const classesOfRank = (box, wanted) => box.classes.filter((name) => rank(name) === wanted).slice(0, 4).map((name) => `.${escape(name)}`);

  /** @type {string[][]} */
  const knownMarks = [];
  /**
   * The selectors that say what kind of thing an element is.
   *
   * @param {Box} box
   */
  function marks(box) {
    if (knownMarks[box.index]) return knownMarks[box.index];
    const found = classesOfRank(box, 0);
    for (const name of HOOKS) {
      const value = page.attribute(box, name);
      if (value && value.length <= MAX_NAME && !/\d/.test(value)) found[name === "itemtype" ? "push" : "unshift"](attributeIs(name, value));
    }
    for (const name of box.classes) {
      const stem = rank(name) === 2 && MODULE_CLASS.exec(name)?.[1];
      if (stem) found.push(`[class*=${stem}]`);
    }
    return (knownMarks[box.index] = found);
  }

  /** @type {string[]} */
  const steps = [];
  /**
   * An element's tag with the mark that most of its siblings share, so that "post featured"
   * and "post" are the same step.
   *
   * @param {Box} box
   */
  function step(box) {
    if (steps[box.index]) return steps[box.index];
    const siblings = box.parent?.children ?? [box];
    const counts = page.dictionary();
    const options = siblings.map((sibling) => (marks(sibling).length > 0 ? marks(sibling) : classesOfRank(sibling, 1)).map((mark) => escape(sibling.tag) + mark));
    for (const names of options) for (const name of names) counts[name] = (counts[name] ?? 0) + 1;
    siblings.forEach((sibling, i) => {
      let best = options[i][0] ?? escape(sibling.tag);
      for (const name of options[i]) if (counts[name] > counts[best]) best = name;
      steps[sibling.index] = best;
    });
    return steps[box.index];
  }

  /**
   * The simple selectors that all these elements match, best first.
   *
   * @param {Box[]} boxes
   * @param {number} [worstRank] Admits classes that are about looks (1) or are generated (2).
   */
  function shared(boxes, worstRank = 0) {
    const [first] = boxes;
    /** @type {(of: (box: Box) => string[]) => string[]} */
    const common = (of) => of(first).filter((name) => boxes.every((box) => of(box).includes(name)));
    const tag = boxes.every((box) => box.tag === first.tag) ? escape(first.tag) : "";
    const names = common(marks);
    const id = rank(first.id) === 0 && boxes.every((box) => box.id === first.id) ? [`#${escape(first.id)}`] : [];
    const weak = worstRank > 0 ? common((box) => classesOfRank(box, worstRank)) : [];
    return [...id, ...names, ...(tag ? [...names.slice(0, 1), "", ...weak] : weak).map((name) => tag + name), ...(names.length > 1 ? [names[0] + names[1]] : [])];
  }

  /** @type {(boxes: Box[]) => string} */
  const position = (boxes) => (boxes.every(({ tag, nth }) => tag === boxes[0].tag && nth === boxes[0].nth) ? `${escape(boxes[0].tag)}:nth-of-type(${boxes[0].nth})` : "");

  /**
   * The distinct parents of elements that are in document order.
   *
   * @param {Box[]} boxes
   */
  const parentsOf = (boxes) => boxes.flatMap(({ parent }, i) => (parent && parent !== boxes[i - 1]?.parent ? [parent] : []));

  /**
   * Selectors that match these elements and perhaps others. Each list starts with the most robust.
   *
   * @param {Box[]} boxes
   * @param {Box[]} scopes Where a relative selector starts.
   */
  function proposals(boxes, scopes) {
    const levels = [boxes];
    let above = parentsOf(boxes);
    for (; above.length > 0 && !above.some((box) => scopes.includes(box)) && levels.length <= MAX_ANCESTORS; above = parentsOf(above)) levels.push(above);
    const scope = above.length > 0 && above.every((box) => scopes.includes(box)) ? ":scope > " : "";

    /** @param {number} worstRank */
    function* byName(worstRank) {
      const own = shared(boxes, worstRank);
      if (own.length === 0) return;
      yield* own;
      let path = own[0];
      for (let i = 1; i < levels.length; i++) {
        const anchors = shared(levels[i], worstRank);
        for (const anchor of anchors.slice(0, worstRank > 0 ? 5 : 2)) {
          if (/^(div|span|html)$/.test(anchor)) continue;
          yield `${anchor} ${own[0]}`;
          yield `${anchor} > ${path}`;
        }
        path = `${anchors[0] ?? "*"} > ${path}`;
      }
      if (scope) yield scope + path;
    }

    /** Uses as few positions as will do. */
    function* byPosition() {
      const names = levels.map((level) => shared(level)[0] ?? "*");
      const positions = levels.map((level, i) => (names[i][0] !== "#" && position(level) !== "" && level.some(hasTwin) ? position(level) : ""));
      for (let last = 0; last < levels.length; last++) {
        let path = "";
        for (let i = 0; positions[last] && i < levels.length; i++) {
          path = ((i <= last && positions[i]) || names[i]) + (path && ` > ${path}`);
          if (i === levels.length - 1) yield scope + path;
          else if (i >= last && !scope && /^[#.[]|^(body|main)/.test(path)) yield path;
        }
      }
    }

    /** @type {(selector: string) => boolean} A long chain of bare tags breaks with any new wrapper. */
    const isSturdy = (selector) => /[.#[]/.test(selector) || selector.split(" > ").length <= 2;
    const named = [...byName(0)];

    function* fallbacks() {
      for (const selector of byName(1)) if (isSturdy(selector)) yield selector;
      yield* named;
      yield* byName(2);
      yield* byPosition();
    }

    return { stable: named.filter(isSturdy), fallbacks: fallbacks() };
  }

  /** @type {(box: Box) => boolean} */
  const hasTwin = (box) => box.parent?.children.some((sibling) => sibling.tag === box.tag && sibling !== box) ?? false;

  /**
   * Narrows selectors by what the elements hold, which sets rows of data apart from headings and spacers.
   *
   * @param {string[]} selectors
   * @param {Box[]} boxes
   */
  function byContent(selectors, boxes) {
    /** @type {(box: Box) => string[]} */
    const contents = (box) => page.boxes.slice(box.index + 1, Math.min(box.end, box.index + 20)).map((part) => marks(part)[0] ?? escape(part.tag));
    const held = boxes.slice(0, 20).map(contents);
    const common = held[0].filter((name, i) => held[0].indexOf(name) === i && held.every((names) => names.includes(name)));
    return selectors.slice(0, 6).flatMap((selector) => common.slice(0, 4).map((name) => `${selector}:has(${name})`));
  }

  /**
   * @param {Iterable<string>[]} lists
   * @param {(selector: string) => boolean} isRight
   */
  function firstRight(lists, isRight) {
    const tried = page.dictionary();
    for (const selectors of lists) {
      for (const selector of selectors) {
        if (!tried[selector] && selector.length <= MAX_SELECTOR && isRight(selector)) return selector;
        tried[selector] = true;
      }
    }
    return "";
  }

  /** @type {(found: ArrayLike<Element>, boxes: Box[]) => boolean} */
  const same = (found, boxes) => found.length === boxes.length && boxes.every((box, i) => box.element === found[i]);

  return {
    marks,
    step,
    rank,
    attributeIs,

    /**
     * A selector that matches these elements and no others, or "" if none was found.
     *
     * @param {Box[]} boxes In document order.
     */
    exactly(boxes) {
      /** @type {(selector: string) => boolean} */
      const isRight = (selector) => same(page.query(selector), boxes);
      const { stable, fallbacks } = proposals(boxes, []);
      return firstRight([stable, boxes.length > 1 ? byContent(stable, boxes) : [], fallbacks], isRight);
    },

    /**
     * A selector for a search that is already written, or "" if none was found.
     *
     * @param {Box[]} boxes In document order.
     * @param {Box[]} scopes Where the search starts, unless at the document.
     * @param {(selector: string) => Element[]} search
     */
    through(boxes, scopes, search) {
      const { stable, fallbacks } = proposals(boxes, scopes);
      const wanted = new Set(boxes.map(({ element }) => element));
      const named = ["property", "name", "rel"].flatMap((key) => (page.attribute(boxes[0], key) ? attributeIs(key, page.attribute(boxes[0], key)) : []));
      // A tag that is alone in a page today says nothing about tomorrow.
      const telling = stable.filter((selector) => scopes.length > 0 || !/^(div|span|p|li|a|td|tr)$/.test(selector));
      function* byExclusion() {
        for (const name of shared(boxes)) {
          for (const other of search(name).find((element) => !wanted.has(element))?.classList ?? []) yield `${name}:not(.${escape(other)})`;
        }
      }
      return firstRight([telling.filter((selector) => /^[#.[][^ ]*$/.test(selector)), named, telling, byExclusion(), fallbacks], (selector) => {
        const found = search(selector);
        return found.length === wanted.size && found.every((element) => wanted.has(element));
      });
    },

    /**
     * A selector whose first match is this element, or "" if none was found.
     *
     * @param {Box} box
     * @param {string[]} preferred Selectors to try first.
     */
    first(box, preferred) {
      const { stable, fallbacks } = proposals([box], []);
      // A bare tag that comes first today says nothing about tomorrow.
      return firstRight([preferred, stable, fallbacks], (selector) => {
        const found = page.query(selector);
        return found[0] === box.element && (found.length === 1 || /[.#[]/.test(selector));
      });
    },

    /**
     * A selector that finds, from each item, what is expected of it, or "" if none was found.
     *
     * @param {Box[]} items
     * @param {Box[][]} expected For each item, its matches.
     * @param {boolean} all Whether matches after the first count.
     */
    within(items, expected, all) {
      const targets = expected.flatMap((boxes) => boxes);
      // The first cell would be found by its tag alone, but reads better like its neighbours.
      const cell = targets[0].tag === "td" && marks(targets[0]).length === 0 ? [position(targets)].filter(Boolean) : [];
      /** @type {(strict: boolean) => (selector: string) => boolean} */
      const isRight = (strict) => (selector) =>
        items.every((item, i) => {
          if (!strict && expected[i].length === 0) return true;
          const found = page.query(selector, item);
          return all ? same(found, expected[i]) : found[0] === expected[i][0]?.element;
        });
      const { stable, fallbacks } = proposals(targets, items);
      // An item without the value may still have the element, empty.
      return firstRight([cell], isRight(false)) || firstRight([stable, fallbacks], isRight(true)) || firstRight([stable.filter((name) => /[.[]/.test(name)), stable], isRight(false));
    },
  };
}
