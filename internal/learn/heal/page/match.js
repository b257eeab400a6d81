/* global areSame, createKinds, createLikeness, createLocator */

/**
 * @typedef {object} Traits
 * @property {Grain} grain
 * @property {number} [pick] Set if one item of the list is wanted, by its place.
 * @property {Kind[]} [neighbours] The other kinds that were most like it.
 * @property {boolean} [indistinct] Set if it could not be told from them even then.
 *
 * @typedef {Kind & Traits} Remembered memory.go has the type.
 *
 * @typedef {object} Match
 * @property {Element[]} [found]
 * @property {string} [doubt] Why nothing was found.
 * @property {Element[][]} options What it might be, and is not known to be something else.
 */

/** Remembers what a selector finds, and finds it again. It only reads, and is for the page as it is now. */
function createMatcher() {
  // In points of likeness: how far a match must be ahead, and the distance within which two kinds can be confused.
  const LEAD = 1;
  const NEAR = 2.5;
  const MAX_NEIGHBOURS = 8;
  const MAX_WEIGHED = 40;
  const MAX_OPTIONS = 5;
  const locator = createLocator();
  const likeness = createLikeness();
  const { compare } = likeness;
  const { kindOf, divide, areVariants, wraps, peersOf, buildOf } = createKinds(locator, likeness);

  /** @type {(css: string) => boolean} Whether a selector goes by place alone, and so finds something else once things move. */
  const isPositional = (css) => /:(nth|first|last)-|[+~](?!=)|nth=|^xpath=.*\[\d+\]/.test(css);

  /** @type {(kinds: LiveKind[], was: Kind) => (Likeness & {kind: LiveKind})[]} */
  const ranked = (kinds, was) => kinds.map((kind) => ({ ...compare(was, kind), kind })).sort((a, b) => b.points - a.points);

  /**
   * @param {Search} search
   * @param {Remembered} was
   * @param {(element: Element) => boolean} [suits] For an element that will be acted on, which must be known by a name.
   * @returns {Match}
   */
  function match(search, was, suits) {
    const kinds = divide(search, was.grain);
    const neighbours = (was.neighbours ?? []).map((kind) => ({ kind, successors: ranked(kinds, kind).slice(0, MAX_WEIGHED) }));
    /** @type {(a: number, b: number) => number} */
    const ratio = (a, b) => Math.min(a, b) / Math.max(a, b);
    /** @type {(known: Kind, kind: LiveKind, count: number) => number} A count of 0 is for a part of a list, whose size says nothing. */
    const weigh = (known, kind, count) => compare(known, kind).points + 2 * ratio(known.count, count);
    /** @type {(kind: LiveKind, count?: number) => number} */
    const leadOf = (kind, count = 0) => weigh(was, kind, count) - Math.max(0, ...neighbours.map((neighbour) => weigh(neighbour.kind, kind, count)));
    /** @type {(kind: LiveKind, members: Element[]) => boolean} A neighbour that is much like it has no better successor. */
    const mayBeNeighbour = (kind, members) =>
      neighbours.some(({ kind: neighbour, successors }) => {
        const { points } = compare(neighbour, kind);
        return points > compare(was, kind).points - NEAR && !successors.some((other) => other.points > points && !wraps(other.kind.members, members));
      });

    const possible = ranked(kinds, was).filter(({ kind, possible }) => (suits ? suits(kind.members[0]) : possible));
    const taken = new Set();
    const candidates = possible.slice(0, MAX_WEIGHED).flatMap((each) => {
      if (taken.has(each.kind)) return [];
      const kin = possible.map(({ kind }) => kind).filter((other) => other !== each.kind && areVariants(each.kind, other));
      const variants = kin.filter((other) => leadOf(other) >= LEAD / 2);
      for (const variant of variants) taken.add(variant);
      const members = [each.kind, ...variants]
        .flatMap((kind) => kind.members)
        .sort((a, b) => (a.compareDocumentPosition(b) & Node.DOCUMENT_POSITION_FOLLOWING ? -1 : 1));
      const isPartial = kin.some((other) => Math.abs(leadOf(other)) < LEAD / 2);
      const kind = { ...each.kind, ...kindOf(members), members };
      return { ...compare(was, kind), kind, members, isPartial, points: weigh(was, kind, members.length), lead: leadOf(kind, members.length) };
    });
    const distinct = candidates
      .sort((a, b) => b.points - a.points)
      .filter((each, i) => !candidates.slice(0, i).some((better) => wraps(better.members, each.members)));
    const open = distinct.filter((each) => each.lead > 0 && !each.isPartial && !mayBeNeighbour(each.kind, each.members));
    /** @type {(members: Element[]) => Element[]} */
    const wanted = (members) => (was.pick === undefined ? members : members.slice(was.pick, was.pick + 1));
    const [best] = open;
    if (was.indistinct) return { doubt: "Its elements could not be told from others even while it worked.", options: [] };
    if (!best || wanted(best.members).length === 0)
      return { doubt: "Its element is gone: nothing on the page is like it, except what was already there beside it.", options: [] };

    const options = open
      .filter((each) => was.neighbours || each.named)
      .slice(0, MAX_OPTIONS)
      .map((each) => wanted(each.members))
      .filter((members) => members.length > 0);
    const rivals = distinct.filter((each) => each !== best && each.lead > -LEAD);
    if (best.lead < LEAD || rivals.some((other) => other.points > best.points - LEAD)) return { doubt: "No element is clearly the one.", options };
    // Where the rest of the content has stayed, a new name with new content is more likely a new field.
    const changed = neighbours.filter(({ kind, successors }) => kind.contents?.length && !successors.some((other) => other.sameContent));
    const isNewcomer = !best.named && !best.sameContent && changed.length === 0;
    const lacksName =
      !best.named &&
      ((suits && (was.pick === undefined || was.samples[0].attributes?.name)) || !was.neighbours || ratio(best.members.length, was.count) < 0.25);
    const tags = (/** @type {string[]} */ all) => new Set(all).size;
    const lacksPart = tags(best.members.map(({ localName }) => localName)) < tags(was.samples.map(({ tag }) => tag));
    const [[before], [now]] = [was.samples, best.kind.samples];
    const isElsewhere =
      !was.neighbours &&
      (before.heading ?? "") !== now.heading &&
      !["id", "name"].some((key) => before.attributes?.[key] && before.attributes[key] === now.attributes[key]);
    if (!best.possible || isNewcomer || lacksName || lacksPart || isElsewhere)
      return { doubt: "The likeliest element has too little in common with it.", options };
    return { found: wanted(best.members), options };
  }

  /**
   * @param {Search} search
   * @param {Element[]} found
   * @param {boolean} byPlace Whether the selector takes what it finds for its place among others.
   * @returns {Remembered}
   */
  function remember(search, found, byPlace) {
    const isOne = search.scopes.length === 1 && found.length === 1;
    const members = isOne && byPlace && search.scopes[0] === document ? peersOf(found[0]) : found;
    const own = new Set(members);
    /** @type {(element: Element) => boolean} */
    const hasOtherTwin = (element) => locator.twinsOf(element).some((twin) => !own.has(twin) && buildOf(twin) === buildOf(element));
    const isColumn = new Set(members.map(({ parentElement }) => parentElement)).size === members.length && members.some(hasOtherTwin);
    const takesOne = search.method === "querySelector" && members === found;
    /** @type {Grain} */
    const grain = members.length === 1 && isOne && search.method !== "querySelectorAll" ? "single" : takesOne ? "field" : isColumn ? "column" : "list";
    const kind = kindOf(members);
    const others = divide(search, grain).filter((other) => !other.members.some((member) => own.has(member)));
    const nearest = ranked(others, kind)
      .slice(0, MAX_WEIGHED)
      .filter((other) => !wraps(other.kind.members, members));
    const neighbours = nearest.slice(0, MAX_NEIGHBOURS).map(({ kind: { samples, contents, count } }) => ({ samples: samples.slice(0, 2), contents, count }));
    const remembered = { ...kind, grain, neighbours, ...(members.length > found.length && { pick: members.indexOf(found[0]) }) };
    return { ...remembered, indistinct: !areSame(match(search, remembered).found ?? [], found) };
  }

  /**
   * Whether a selector that goes by place now finds what used to be a neighbour. Content alone does not decide,
   * since the first item of a list is meant to change.
   *
   * @param {Element[]} found
   * @param {Remembered} was
   */
  function hasSlipped(found, was) {
    const kind = kindOf(found);
    const own = compare(was, kind);
    if (!was.neighbours) return !own.named && !own.possible;
    return was.neighbours.some((neighbour) => {
      const other = compare(neighbour, kind);
      return other.form > own.form + LEAD || (was.pick === undefined && other.sameContent && !own.sameContent && other.points > own.points + NEAR);
    });
  }

  return { locator, match, remember, hasSlipped, isPositional, kindOf };
}
