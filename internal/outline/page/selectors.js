/** @typedef {ReturnType<typeof createSelectors>} Selectors */

/**
 * Writes selectors from the names that are most likely to outlast a redesign or a new build.
 *
 * @param {Snapshot} page
 */
function createSelectors(page) {
  const MAX_NAME = 48;
  const MAX_SELECTOR = 160;
  const MAX_ANCESTORS = 10;
  const HOOKS = ["itemprop", "data-testid", "data-test", "data-qa", "data-cy", "itemtype"];
  const STATE = /^(is|has|no|ng)-|(^|[_-])(odd|even|first|last|active|selected|current|open|hover|alt|hidden|visible|loaded|lazy\w*)($|[_-])/i;
  const LAYOUT =
    /[:/[\]!@%.]|^-?([mp][trblxyse]?|[whdz]|u|fa|gap|col|span|grid|flex|text|font|bg|border|rounded|shadow|items|justify|align|pull|float|space|leading|tracking|min|max|overflow|small|medium|large)-|^(row|col|columns?|flex|grid|block|inline|relative|absolute|border|rounded|shadow|truncate|clear\w*|cf|group|left|right|center|bold|small|container|wrap(per)?|inner)$/i;

  /** @param {string} name */
  function looksGenerated(name) {
    if (/^(css|sc|jsx|jss|svelte|emotion|astro)-|^_|^:|\d{3}|(^|[_-])\d+$|^[a-z]+\d+$/i.test(name)) return true;
    return name.split(/[_-]+/).some((word) => /\d[a-z]+\d|[a-z]\d+[a-z]{2}|^\d+[a-z]{3}/i.test(word) || /[A-Z][a-z]?[A-Z][a-z]?[A-Z][a-z]|^[a-z]{1,2}[A-Z][a-zA-Z]?[A-Z]|[a-z][A-Z][a-z][A-Z]/.test(word));
  }

  const ranks = page.dictionary();
  /**
   * @param {string} name A class or an id.
   * @returns {number} 0 if it says what an element is, 1 if how it looks, 2 if it is generated, 3 if it is of no use.
   */
  const rank = (name) => (ranks[name] ??= !name || name.length > MAX_NAME || STATE.test(name) ? 3 : LAYOUT.test(name) ? 1 : looksGenerated(name) ? 2 : 0);

  /** @type {(character: string) => string} */
  const codePoint = (character) => `\\${character.charCodeAt(0).toString(16)} `;
  /** @type {(name: string) => string} */
  const escape = (name) => name.replace(/^[\d-]|[^\w\u00a1-\uffff-]/g, (character) => (/[!-/:-~]/.test(character) ? `\\${character}` : codePoint(character)));
  /** @type {(name: string, value: string) => string} */
  const attributeIs = (name, value) => `[${name}=${/^[a-z][\w-]*$/i.test(value) ? value : `"${value.replace(/["\\\n\r\f]/g, codePoint)}"`}]`;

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
    const hooks = [];
    for (const name of HOOKS) {
      const value = page.attribute(box, name);
      if (value && value.length <= MAX_NAME && !/\d/.test(value)) hooks.push(attributeIs(name, value));
    }
    return (knownMarks[box.index] = [...hooks, ...classesOfRank(box, 0)]);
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
   * @param {boolean} [desperate] Admit names that are about looks or are generated.
   */
  function shared(boxes, desperate) {
    const [first] = boxes;
    /** @type {(of: (box: Box) => string[]) => string[]} */
    const common = (of) => of(first).filter((name) => boxes.every((box) => of(box).includes(name)));
    const tag = boxes.every((box) => box.tag === first.tag) ? escape(first.tag) : "";
    const names = common(marks);
    const id = rank(first.id) === 0 && boxes.every((box) => box.id === first.id) ? [`#${escape(first.id)}`] : [];
    const weak = desperate ? [...common((box) => classesOfRank(box, 1)), ...common((box) => classesOfRank(box, 2))].slice(0, 4) : [];
    return [...id, ...names, ...(tag ? [...names.slice(0, 1), "", ...weak] : weak).map((name) => tag + name), ...(names.length > 1 ? [names.join("")] : [])];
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
   * Selectors that match these elements and perhaps others, from the most to the least robust.
   *
   * @param {Box[]} boxes
   * @param {(box: Box) => boolean} isScope Says where a relative selector starts.
   * @param {string} [filter] A pseudo-class that the elements match.
   * @returns {Generator<string>}
   */
  function* proposals(boxes, isScope, filter = "") {
    const levels = [boxes];
    let above = parentsOf(boxes);
    for (; above.length > 0 && !above.some(isScope) && levels.length <= MAX_ANCESTORS; above = parentsOf(above)) levels.push(above);
    const scoped = above.length > 0 && above.every(isScope);

    for (const desperate of [false, true]) {
      const own = shared(boxes, desperate).map((name) => name + filter);
      if (own.length === 0) continue;
      yield* own;
      let path = own[0];
      for (let i = 1; i < levels.length; i++) {
        const anchors = shared(levels[i], desperate);
        for (const anchor of anchors.slice(0, desperate ? 5 : 2)) {
          if (/^(div|span|html)$/.test(anchor)) continue;
          yield `${anchor} ${own[0]}`;
          yield `${anchor} > ${path}`;
        }
        path = `${anchors[0] ?? "*"} > ${path}`;
      }
      if (scoped) yield `:scope > ${path}`;
    }

    // Positions break first, so they come last, and as few of them as will do.
    for (let count = 1; count <= levels.length; count++) {
      let path = "";
      for (let i = 0; i < levels.length; i++) {
        const name = shared(levels[i])[0] ?? "*";
        const crowded = levels[i].some((box) => box.parent?.children.some((sibling) => sibling.tag === box.tag && sibling !== box));
        const positioned = i < count && name[0] !== "#" && position(levels[i]) !== "" && crowded;
        if (i === count - 1 && !positioned) break;
        path = (positioned ? position(levels[i]) : name) + (i === 0 ? filter : ` > ${path}`);
        if (i >= count - 1 && !scoped && /^[#.[]|^(body|main)/.test(path)) yield path;
        if (i === levels.length - 1) yield scoped ? `:scope > ${path}` : path;
      }
    }
  }

  /**
   * @param {Iterable<string>} selectors
   * @param {(selector: string) => boolean} isRight
   */
  function firstRight(selectors, isRight) {
    const tried = page.dictionary();
    for (const selector of selectors) {
      if (!tried[selector] && selector.length <= MAX_SELECTOR && isRight(selector)) return selector;
      tried[selector] = true;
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
     * @param {string[]} [preferred] Selectors to try first.
     */
    exactly(boxes, preferred = []) {
      /** @type {(selector: string) => boolean} */
      const isRight = (selector) => same(page.query(selector), boxes);
      // Rows of data often differ from a heading row only in what they hold.
      const [{ tag, parent }] = boxes;
      const filter = tag === "tr" && parent?.children[0].children.every((cell) => cell.tag === "th") ? ":has(td)" : "";
      return firstRight(preferred, isRight) || firstRight(proposals(boxes, () => false, filter), isRight);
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
      /** @type {(selector: string) => boolean} */
      const isRight = (selector) =>
        items.every((item, i) => {
          const found = page.query(selector, item);
          return all ? same(found, expected[i]) : found[0] === expected[i][0]?.element;
        });
      return firstRight(cell, isRight) || firstRight(proposals(targets, (box) => items.includes(box)), isRight);
    },
  };
}
