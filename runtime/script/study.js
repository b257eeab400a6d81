/**
 * Notes which of a page's tasks changed which nodes, to tell afterwards what the script's value depended on.
 * It must start before the page's own code.
 *
 * @param {Tracker} tracker
 * @param {typeof classifyRequest} classify
 */
function startStudy(tracker, classify) {
  const [MAX_NOTES, MAX_KEYS] = [100_000, 100];
  const [BRIEF_MS, QUICK_MS, SLOW_MS] = [500, 1000, 2000];
  /** @type {Map<Task, Task | undefined>} Each task, with the one that set it off. */
  const causes = new Map();
  /** @type {{change: MutationRecord, cause?: Task, at: number, lags: boolean}[]} */
  const changes = [];
  /** @type {WeakSet<Task>} */
  const lagging = new WeakSet();
  // Code lags unless it runs while the page is parsed, or in the very turn of the event loop in which a task ends or the page loads.
  let lags = false;
  const postTask = scheduler.postTask.bind(scheduler);
  function noteTurn() {
    lags = false;
    postTask(() => (lags = parsed > 0), { priority: "user-blocking" });
  }
  for (const type of ["DOMContentLoaded", "readystatechange"]) window.addEventListener(type, noteTurn, true);
  tracker.onEnd = noteTurn;
  tracker.onBegin = (task) => {
    if (causes.size < MAX_NOTES) causes.set(task, tracker.cause());
    if (lags) lagging.add(task);
  };
  const observer = new MutationObserver((records) => {
    for (const change of records) if (changes.length < MAX_NOTES) changes.push({ change, cause: tracker.cause(), at: tracker.now(), lags });
  });
  // No run reads a page before it is parsed.
  let parsed = 0;
  const everything = { subtree: true, childList: true, characterData: true, attributes: true };
  window.addEventListener("DOMContentLoaded", () => ((parsed = tracker.now()), observer.observe(document, everything)), true);

  /**
   * Makes the test of whether a change could have altered what the script read.
   *
   * @param {Node[]} nodes
   * @param {Set<Node>} read Those whose text was read, and so everything in them.
   */
  function affects(nodes, read) {
    const around = new Set();
    for (const node of nodes) for (let up = node.parentNode; up && !around.has(up); up = up.parentNode) around.add(up);
    const [own, parents] = [new Set(nodes), new Set(nodes.map((node) => node.parentNode))];
    const isOnPath = (/** @type {Node} */ node) => own.has(node) || around.has(node);
    return (/** @type {MutationRecord} */ { type, target, addedNodes, removedNodes }) => {
      for (let /** @type {Node | null} */ up = target; up; up = up.parentNode) if (read.has(up) || (own.has(up) && !around.has(up))) return true;
      if (type === "attributes")
        return target !== document.body && target !== document.documentElement && (isOnPath(target) || isLike(target, target.parentNode));
      return [...addedNodes].some(isOnPath) || [...removedNodes].some((node) => isLike(node, target));
    };

    /** A row that was removed or given another class is no longer among those that were found. */
    function isLike(/** @type {Node} */ node, /** @type {Node | null} */ parent) {
      return (
        parents.has(/** @type {ParentNode} */ (parent)) && [...(parent?.childNodes ?? [])].some((other) => own.has(other) && other.nodeName === node.nodeName)
      );
    }
  }

  /**
   * @param {ReturnType<typeof recordLookups>} lookups Of the script.
   * @param {Job} job
   * @returns {Record<string, Role>}
   */
  return function rolesFor({ found, read }, { readsGlobals, wait }) {
    const nodes = [...found, ...read];
    // What changes in these ways leaves no trace in the document.
    const isHidden = (/** @type {Node} */ node) => node.getRootNode() !== document || /^(IFRAME|INPUT|SELECT|TEXTAREA|CANVAS)$/.test(node.nodeName);
    const isBlind = readsGlobals || nodes.length === 0 || nodes.some(isHidden) || changes.length >= MAX_NOTES;
    const isRelevant = affects(nodes, read);
    const relevant = changes.filter(({ change }) => isRelevant(change));
    const needed = new Set(relevant.map(({ cause }) => cause?.key));
    const adding = new Set(changes.filter(({ change }) => change.addedNodes.length > 0).map(({ cause }) => cause));
    const repeating = new Set([...causes].filter(([task, cause]) => task.previous || (task.timer ?? cause?.timer)?.isInterval).map(([{ key }]) => key));
    const lastChange = isBlind ? Infinity : (relevant.at(-1)?.at ?? parsed);

    /** @returns {Role} */
    function requestRole(/** @type {Task} */ task, /** @type {Call} */ { method, url, body, heeded, failed }) {
      const { own, incidental, personal } = classify(method, url, { host: location.hostname });
      if (task.ended === undefined) return "background";
      if (!heeded) return "ignored";
      if (failed) return incidental || !own ? "ignored" : "failing";
      if (task.ended <= lastChange) return incidental ? "ignored" : own && !personal ? "awaited" : "aside";
      if (repeating.has(task.key)) return "background";
      const duration = task.ended - task.began;
      if (incidental || !own || duration > SLOW_MS) return "ignored";
      // A reply that changed nothing here may bring more rows or another price on the next page. So may one that is about this page.
      if (!adding.has(task) && !personal) return "awaited";
      return duration < QUICK_MS && (!wait.isSample || body || url.includes("?") || task.key.includes("*")) ? "aside" : "ignored";
    }

    /** @type {Map<Task, Role>} */
    const roles = new Map();
    for (const task of causes.keys()) if (task.call) roles.set(task, needed.has(task.key) ? "needed" : requestRole(task, task.call));
    const awaitedSoFar = () => [...roles].filter(([, role]) => role !== "background" && role !== "ignored").map(([task]) => task);
    const awaited = awaitedSoFar();
    const lastRelevant = Math.max(lastChange, ...awaited.map(({ began }) => began));
    const moments = [...relevant.map(({ at }) => at), ...awaited.map(({ began }) => began)];
    const leading = new Set(awaited.map((task) => causes.get(task)?.key));
    const running = new Set([...causes.keys()].filter(tracker.isOpen).map(({ key }) => key));
    const active = new Set([...causes.values(), ...changes.map(({ cause }) => cause)]);
    for (const task of causes.keys()) {
      const { key, timer, ended = Infinity } = task;
      if (!timer) continue;
      // The page's own code differs with its data, so a timer there that did nothing may do something on the next page.
      const isIdleHere = timer.isInline && timer.delay <= BRIEF_MS && !active.has(task);
      // On a slow day a long timer may end before the data comes. It counts only if something that matters follows it soon.
      const precedes = ended <= lastRelevant && (timer.delay <= BRIEF_MS || active.has(task) || moments.some((at) => at >= ended && at < ended + BRIEF_MS / 2));
      const counts = isBlind || (!repeating.has(key) && (precedes || isIdleHere));
      // A timer that is needed is waited for until it stops.
      const leads = needed.has(key) || leading.has(key);
      roles.set(task, leads && !running.has(key) ? "needed" : leads || counts ? "awaited" : "ignored");
    }

    const ranks = ["background", "ignored", "aside", "awaited", "failing", "needed"];
    /** @type {Record<string, Role>} */
    const byKey = { load: lastRelevant > parsed ? "awaited" : "ignored" };
    const hasLagged = isBlind || relevant.some((change) => change.lags) || awaitedSoFar().some((task) => lagging.has(task));
    if (lastRelevant > parsed) byKey.lag = hasLagged ? "awaited" : "ignored";
    for (const [{ key }, role] of roles) {
      if (key in byKey ? ranks.indexOf(role) > ranks.indexOf(byKey[key]) : Object.keys(byKey).length < MAX_KEYS) byKey[key] = role;
    }
    return byKey;
  };
}
