/**
 * The script's value at one scroll position, and where its rows were.
 *
 * @typedef {object} View
 * @property {PageReport} report
 * @property {any} value
 * @property {Map<string, unknown[]>} lists The value's arrays; one that is the value has the key "".
 * @property {Element[]} rows
 * @property {number[]} tops Of the rows, within the whole content of the box.
 * @property {Element} box What scrolls.
 * @property {boolean} exact The rows are one for one the items of a list.
 */

/**
 * Makes the helper that scrolls through a list. It handles one that grows and one that
 * keeps only its visible rows alike: each view overlaps the one before, and what follows
 * the overlap is new. Equal rows are told apart by their position.
 *
 * @param {ReturnType<typeof createAgent>} agent
 */
function createScroller(agent) {
  // Rows may also come by a way that the agent cannot see, such as a WebSocket.
  const END_GRACE_MS = 600;

  /** @type {View | undefined} */
  let view;
  let pageSize = 1;
  let extent = 0;

  /**
   * @template {{length: number}} T
   * @param {T[]} lists
   */
  const longest = (lists) => lists.reduce((best, list) => (list.length > (best?.length ?? 0) ? list : best), lists.at(0));

  /** @param {Element | undefined} row */
  function boxAround(row) {
    const page = document.scrollingElement ?? document.documentElement;
    for (let /** @type {any} */ node = row; node && node !== page; node = node.assignedSlot ?? node.parentNode ?? node.host) {
      if (node instanceof Element && node.scrollHeight > node.clientHeight + 1 && /auto|scroll/.test(getComputedStyle(node).overflowY)) return node;
    }
    return page;
  }

  /**
   * @param {() => unknown} main
   * @param {Job} job
   * @returns {Promise<View>}
   */
  async function look(main, job) {
    const report = await agent.run(main, job);
    const answers = agent.lists;
    const json = /^(?:data|empty):(.*)/s.exec(report.answer)?.[1];
    const value = json === undefined ? undefined : agent.parse(json);
    const lists = new Map(Array.isArray(value) ? [["", value]] : Object.entries(value ?? {}).filter(([, field]) => Array.isArray(field)));
    const count = longest([...lists.values()])?.length;
    const matching = answers.find((found) => found.length === count && count > 0);
    const rows = matching ?? longest(answers) ?? [...(longest([...document.querySelectorAll("body, body *")].map((parent) => parent.children)) ?? [])];
    const box = boxAround(rows.at(-1));
    const origin = (box === document.scrollingElement ? 0 : box.getBoundingClientRect().top) - box.scrollTop;
    const places = rows.map((row) => row.getBoundingClientRect());
    const exact = matching !== undefined && places.every((place) => place.height > 0);
    const seen = { report, value, lists, rows, box, exact, tops: places.map((place) => place.top - origin) };
    if (exact && places.every((place) => place.left === places[0].left)) sortByPosition(seen);
    return seen;
  }

  /** @param {View} seen Of a list that may reuse its elements in any order. */
  function sortByPosition(seen) {
    const order = seen.tops.map((_, i) => i).sort((a, b) => seen.tops[a] - seen.tops[b]);
    for (const [key, list] of seen.lists) {
      if (list.length === order.length)
        seen.lists.set(
          key,
          order.map((i) => list[i]),
        );
    }
    [seen.rows, seen.tops] = [order.map((i) => seen.rows[i]), order.map((i) => seen.tops[i])];
  }

  /**
   * @param {any} a
   * @param {any} b
   * @returns {boolean}
   */
  function equal(a, b) {
    if (typeof a !== "object" || typeof b !== "object" || !a || !b) return a === b;
    const keys = Object.keys(a);
    return keys.length === Object.keys(b).length && keys.every((key) => equal(a[key], b[key]));
  }

  /**
   * @param {View} before
   * @param {View} after
   * @param {string} key
   * @returns {number} How many items at the start of a list were already seen.
   */
  function overlap(before, after, key) {
    const [old, fresh] = [before.lists.get(key) ?? [], after.lists.get(key) ?? []];
    const most = Math.min(old.length, fresh.length);
    const placed = before.exact && after.exact && old.length === before.rows.length && fresh.length === after.rows.length;
    // Rows that stay may still change, as when their images load.
    const kept = before.rows.every((row, i) => row === after.rows[i]) && Math.abs(after.tops[0] - before.tops[0]) <= 1;
    if (kept && placed) return most;
    const lastTop = reach(before);
    const expected = placed ? after.tops.filter((top) => top <= lastTop + 1).length : most;
    if (expected === 0) return 0;
    const fitting = Array.from({ length: most }, (_, i) => most - i)
      .sort((a, b) => Math.abs(a - expected) - Math.abs(b - expected))
      .find((size) => fresh.every((item, i) => i >= size || equal(item, old[old.length - size + i])));
    const movedOn = placed && after.tops[0] > before.tops[0] && Math.abs(after.tops[expected - 1] - lastTop) <= 1;
    return fitting ?? (kept || movedOn ? expected : 0);
  }

  /**
   * Brings the last row to the top, which is the farthest that skips none.
   *
   * @param {View} from
   * @returns {{moved: boolean, atEnd: boolean}}
   */
  function advance(from) {
    const { box, exact } = from;
    const isPage = box === document.scrollingElement;
    if (!isPage) box.scrollIntoView({ block: "nearest", behavior: "instant" });
    const [start, height] = [box.scrollTop, isPage ? innerHeight : box.clientHeight];
    const toLastRow = Math.floor(reach(from) - start);
    const step = toLastRow > 1 ? (exact ? toLastRow : Math.min(toLastRow, height / 2)) : height / 2;
    box.scrollTo({ top: start + step, behavior: "instant" });
    const moved = box.scrollTop > start;
    // A list too short to scroll would otherwise never be asked for more.
    if (!moved) (isPage ? document : box).dispatchEvent(new Event("scroll", { bubbles: isPage }));
    return { moved, atEnd: box.scrollTop + height >= box.scrollHeight - 1 };
  }

  const reach = (/** @type {View} */ { tops }) => tops[tops.length - 1];
  const frame = () => new Promise(requestAnimationFrame);

  return {
    /**
     * Gives the first view, then with each call the rows that are new: those of one load,
     * or as many as the first view had.
     *
     * @param {() => unknown} main
     * @param {Job} job
     * @returns {Promise<PageReport & {last?: boolean}>}
     */
    async next(main, job) {
      /** @type {Map<string, unknown[]>} */
      const added = new Map();
      const count = () => longest([...added.values()])?.length ?? 0;
      const deadline = performance.now() + job.requestMs;
      let [wanted, last] = [pageSize, false];
      let report = view?.report;
      if (!view) {
        view = await look(main, job);
        view.lists.forEach((list, key) => added.set(key, list));
        pageSize = Math.max(1, count(), view.rows.length);
        wanted = 1;
      }
      if (view.lists.size === 0) return view.report;
      for (let stuckSince = 0; count() < wanted && !last;) {
        const { moved, atEnd } = stuckSince ? { moved: false, atEnd: true } : advance(view);
        await frame();
        await frame();
        await agent.idle(job.patienceMs, job.wait);
        if (!(await agent.until(() => agent.outstanding(job.wait) !== "site", deadline - performance.now()))) last = true;
        else await agent.idle(END_GRACE_MS, job.wait);
        const after = await look(main, job);
        if (after.value === undefined) return after.report;
        report = after.report;
        const before = count();
        for (const [key, list] of after.lists) added.set(key, (added.get(key) ?? []).concat(list.slice(overlap(view, after, key))));
        const grew = count() > before;
        const hasRoom = after.box.scrollHeight > extent + 1;
        extent = after.box.scrollHeight;
        // A view that is blank while it loads must not make us forget where we were.
        if (after.lists.size > 0 && (after.exact || reach(after) > reach(view) || grew)) view = after;
        if (grew && atEnd) break;
        stuckSince = moved || grew || hasRoom ? 0 : stuckSince || performance.now();
        last ||= stuckSince > 0 && performance.now() - stuckSince > END_GRACE_MS;
      }
      const value = Array.isArray(view.value) ? (added.get("") ?? []) : { ...view.value, ...Object.fromEntries(added) };
      return { ...(report ?? view.report), answer: await agent.wrapper(() => value, undefined), last };
    },
  };
}
