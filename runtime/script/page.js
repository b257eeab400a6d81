/**
 * @typedef {object} Job
 * @property {Visit} visit
 * @property {unknown} input
 * @property {"styles" | "load" | ""} needs What must have loaded before the script runs.
 * @property {number} patienceMs The longest wait for that, and for anything else that may never come.
 * @property {number} requestMs The longest wait for a request to the site.
 * @property {Wait} wait
 * @property {boolean} [ifIdle] Leave the script alone on a page that is still at work.
 * @property {string[] | null} [selectors] Those that have always matched.
 * @property {boolean} [readsGlobals]
 * @property {SummaryOrder} summary
 */

/**
 * @typedef {object} PageReport
 * @property {string} answer `<kind>:<text>`, from the wrapper or the verdict.
 * @property {string} url The document that gave the answer.
 * @property {number} status That document's HTTP status.
 * @property {Observed} [observed]
 * @property {boolean} [busy] The script was not run, since the page is still at work.
 * @property {boolean} [endsOpen] The document may have been cut short.
 * @property {boolean} [premature] The answer lacks something that the page may yet deliver.
 * @property {boolean} [impatient] What the job needs had not loaded in time.
 */

/**
 * When to summarise a page, besides one whose value lacks something.
 *
 * @typedef {{param?: string, next?: boolean, always?: boolean}} SummaryOrder
 */

/**
 * Makes our agent inside a Chromium page. It is installed before the page's own code.
 *
 * @param {ReturnType<typeof createWrapper>} wrapper
 * @param {typeof judgePage} judge
 * @param {ReturnType<typeof watchActivity>} activity
 * @param {{record: typeof recordLookups, summarize: typeof summarizePage, partial: ReturnType<typeof createPartialChecks>}} observers
 */
function createAgent(wrapper, judge, activity, { record, summarize, partial }) {
  const QUIET_MS = 250;
  const { parse } = JSON;
  const { until, tracker } = activity;
  const { now } = tracker;
  const entries = performance.getEntriesByType.bind(performance);

  const finished = new WeakSet();
  for (const type of ["load", "error"]) {
    document.addEventListener(type, (event) => event.target && finished.add(event.target), true);
  }

  const loaded = () => document.readyState === "complete";
  const conditions = {
    "": () => true,
    load: () => loaded() && document.fonts.status === "loaded",
    styles() {
      const links = /** @type {HTMLLinkElement[]} */ ([...document.querySelectorAll("link[rel~=stylesheet i][href], link[as=style i][onload]")]);
      const isApplied = (/** @type {HTMLLinkElement} */ link) => finished.has(link) && (link.sheet !== null || link.relList.contains("preload"));
      // A preload that turns itself into a stylesheet does not hold up the load event.
      if (loaded()) return links.every((link) => link.as !== "style" || isApplied(link));
      return links.every(isApplied) && [...document.querySelectorAll("style")].every((style) => finished.has(style) || !style.textContent?.includes("@import"));
    },
  };

  /**
   * @param {any} value
   * @returns {boolean} Whether it holds an empty list; within a list, whether every item does.
   */
  function lacksList(value) {
    if (Array.isArray(value)) return value.every(lacksList);
    return typeof value === "object" && value !== null && Object.values(value).some(lacksList);
  }

  /**
   * @param {string} answer
   * @param {Job} job
   * @param {Record<string, number>} lookups
   */
  function isPremature(answer, job, lookups) {
    if (/^(empty|script_error):/.test(answer)) return document.scripts.length > 0 || !loaded();
    if (!answer.startsWith("data:") || !activity.outstanding({ ...job.wait, thorough: true })) return false;
    if (/"\s*(loading|please wait)[\s.…]*"/i.test(answer) || job.selectors?.some((selector) => lookups[selector] === 0)) return true;
    const value = parse(answer.slice("data:".length));
    const fields = typeof value === "object" && !Array.isArray(value) ? Object.values(value) : [value];
    // A skeleton's rows have no words in them.
    const isSkeleton = (/** @type {unknown} */ row) => !Object.values(row ?? {}).some((field) => (typeof field === "string" ? field.trim() : field));
    const lacksRows = fields.some((field) => Array.isArray(field) && field.every((row) => typeof row === "object" && isSkeleton(row)));
    // Most pages have some timer running, so only missing rows are worth waiting for one, and a template that is known has all that it had.
    if (job.selectors?.length) return lacksRows;
    return lacksRows || (activity.hasOpenRequests() && (lacksList(value) || fields.some((field) => field === null || field === "")));
  }

  /**
   * @param {string} answer
   * @param {Job} job
   * @param {ReturnType<typeof record>} lookups
   * @returns {Observed}
   */
  function observe(answer, job, lookups) {
    const { param = "", next = false, always } = job.summary;
    const hasHole = answer.length < 2000 && (/\[\]|:(null|"")/.test(answer) || Object.values(lookups.counts).includes(0));
    const withText = always || answer.startsWith("empty:") || hasHole;
    /** @type {Element[]} */
    let rows = [];
    for (const list of lookups.lists) if (list.length > rows.length) rows = list;
    return {
      lookups: { ...lookups.counts },
      calls: activity.notes(job.wait),
      summary: withText || param || next ? summarize({ param, next, withText }, (link) => link.checkVisibility({ visibilityProperty: true })) : undefined,
      source: always && !param && !next ? document.documentElement.outerHTML.slice(0, 16 << 20).toWellFormed() : undefined,
      virtualRows: document.scripts.length > 0 ? partial.virtualRows(rows) : 0,
      activity: agent.rolesFor?.(lookups, job),
    };
  }

  let awaitedRefresh = false;

  /** A page that is about to send us on is not the data. If it does, this document ends while we wait. */
  async function awaitRefresh() {
    const PATIENCE_MS = 5000;
    const content = document.querySelector("meta[http-equiv=refresh i]")?.getAttribute("content") ?? "";
    const delay = /^\s*([0-5])(?:\.\d*)?\s*[;,\s]\s*\S/.exec(content)?.[1];
    if (delay === undefined || awaitedRefresh) return;
    awaitedRefresh = true;
    const target = URL.parse(content.replace(/^[\d.\s;,]+(url\s*=\s*)?["']?|["']\s*$/gi, ""), document.baseURI);
    if (target && target.href.split("#")[0] !== location.href.split("#")[0]) await until(() => false, Number(delay) * 1000 + PATIENCE_MS);
  }

  /**
   * Judges the current document, which after a redirect by script is not the one first served.
   *
   * @param {Visit} visit
   * @returns {Promise<PageReport>}
   */
  async function check(visit) {
    await until(activity.isParsed, Infinity);
    await awaitRefresh();
    const [navigation] = /** @type {PerformanceNavigationTiming[]} */ (entries("navigation"));
    const status = navigation?.responseStatus || visit.status;
    const rewritten = navigation?.name.split("#")[0].endsWith(location.host + visit.path);
    return { answer: judge({ ...visit, status, rewritten }), url: location.href, status };
  }

  const agent = {
    check,
    wrapper,
    parse,
    until,
    tracker,
    idle: activity.idle,
    outstanding: activity.outstanding,
    notes: activity.notes,
    isCutShort: partial.isCutShort,
    /** @type {ReturnType<typeof startStudy> | undefined} */
    rolesFor: undefined,
    /** @type {Element[][]} What the script's last run found by the lookups that can find several elements. */
    lists: [],

    /**
     * @param {() => unknown} main
     * @param {Job} job
     * @returns {Promise<PageReport>}
     */
    async run(main, job) {
      const report = await check(job.visit);
      if (report.answer) return report;
      report.impatient = !(await until(conditions[job.needs], job.patienceMs));
      if (job.ifIdle && activity.outstanding(job.wait)) return { ...report, busy: true };
      report.endsOpen = partial.endsOpen();
      const lookups = record(agent.rolesFor !== undefined);
      tracker.scriptBegan = now();
      const answer = await wrapper(main, job.input).finally(lookups.stop);
      tracker.scriptBegan = undefined;
      const refusal = judge(job.visit, answer);
      agent.lists = lookups.lists;
      const observed = observe(answer, job, lookups);
      // An app may show its sign-in form until it has checked the session, and may begin a request just after it seemed calm.
      report.premature = isPremature(refusal ? "empty:" : answer, job, lookups.counts) || Boolean(observed.calls?.some(({ pending }) => pending));
      return { ...report, answer: refusal || answer, observed };
    },

    /**
     * Waits until the page has loaded, its requests and timers are done, and it has stopped adding content.
     *
     * @param {number} limitMs
     * @param {Wait} wait
     * @returns {Promise<boolean>} Whether it settled in time.
     */
    async settle(limitMs, wait = {}) {
      let lastActivity = now();
      /** @type {Node[]} */
      const scripts = [];
      const observer = new MutationObserver((changes) => {
        // A clock's ticks would never let the page rest.
        if (!tracker.cause()?.previous) lastActivity = now();
        for (const { addedNodes } of changes) {
          for (const node of addedNodes) if (node instanceof HTMLScriptElement && node.src) scripts.push(node);
        }
      });
      observer.observe(document, { childList: true, subtree: true });
      const settled = await until(() => {
        if (activity.outstanding({ ...wait, thorough: true })) lastActivity = now();
        return loaded() && scripts.every((script) => finished.has(script)) && now() > lastActivity + QUIET_MS;
      }, limitMs);
      observer.disconnect();
      return settled;
    },
  };
  return agent;
}
