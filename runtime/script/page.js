/**
 * @typedef {object} Job
 * @property {Visit} visit
 * @property {unknown} input
 * @property {"styles" | "load" | ""} needs What must have loaded before the script runs.
 * @property {number} patienceMs The longest wait for that.
 */

/**
 * @typedef {object} PageReport
 * @property {string} answer `<kind>:<text>`, from the wrapper or the verdict.
 * @property {string} url The document that gave the answer.
 * @property {number} status That document's HTTP status.
 * @property {boolean} [premature] The answer lacks something that the page may yet deliver.
 * @property {boolean} [impatient] What the job needs had not loaded in time.
 */

/**
 * Makes our agent inside a Chromium page. It is installed before the page's own code.
 *
 * @param {ReturnType<typeof createWrapper>} wrapper
 * @param {typeof judgePage} judge
 * @param {ReturnType<typeof watchActivity>} activity
 */
function createAgent(wrapper, judge, activity) {
  const QUIET_MS = 250;
  const { parse } = JSON;
  const { now, until, seen, hasOpenRequests } = activity;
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
   * @param {{requests: boolean, timers: boolean}} pending What the page was waiting for.
   */
  function isPremature(answer, pending) {
    if (/^(empty|script_error):/.test(answer)) return document.scripts.length > 0 || !loaded();
    if (!answer.startsWith("data:") || !(pending.requests || pending.timers)) return false;
    if (/"\s*(loading|please wait)[\s.…]*"/i.test(answer)) return true;
    const value = parse(answer.slice("data:".length));
    if (pending.requests && lacksList(value)) return true;
    const fields = typeof value === "object" && !Array.isArray(value) ? Object.values(value) : [value];
    // Most pages have some timer running, so only a missing list is worth waiting for one.
    return fields.some((field) => (Array.isArray(field) ? field.length === 0 : pending.requests && !field));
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

  return {
    check,
    wrapper,
    parse,
    until,
    idle: activity.idle,

    /**
     * @param {() => unknown} main
     * @param {Job} job
     * @returns {Promise<PageReport>}
     */
    async run(main, job) {
      const report = await check(job.visit);
      if (report.answer) return report;
      report.impatient = !(await until(conditions[job.needs], job.patienceMs));
      const pending = { requests: hasOpenRequests(), timers: seen.lastTimerDue > now() };
      report.answer = await wrapper(main, job.input);
      const refusal = judge(job.visit, report.answer);
      // An app may show its sign-in form until it has checked the session.
      report.premature = isPremature(refusal ? "empty:" : report.answer, pending);
      report.answer = refusal || report.answer;
      return report;
    },

    /**
     * Waits until the page has loaded, its requests and the timers set so far are done,
     * and it has stopped adding content.
     *
     * @param {number} limitMs
     * @returns {Promise<boolean>} Whether it settled in time.
     */
    async settle(limitMs) {
      let lastActivity = Math.max(now(), seen.lastTimerDue);
      /** @type {Node[]} */
      const scripts = [];
      const observer = new MutationObserver((changes) => {
        lastActivity = Math.max(lastActivity, now());
        for (const { addedNodes } of changes) {
          for (const node of addedNodes) if (node instanceof HTMLScriptElement && node.src) scripts.push(node);
        }
      });
      observer.observe(document, { childList: true, subtree: true });
      const idle = () => loaded() && !hasOpenRequests() && scripts.every((script) => finished.has(script));
      const settled = await until(() => idle() && now() > Math.max(lastActivity, seen.lastReply) + QUIET_MS, limitMs);
      observer.disconnect();
      return settled;
    },
  };
}
