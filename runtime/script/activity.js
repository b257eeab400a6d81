/**
 * A timer or a request of the page's.
 *
 * @typedef {object} Task
 * @property {string} key The same for the same task on another page of the site.
 * @property {number} began
 * @property {number} [ended] When it fired, or its reply was read.
 * @property {boolean} afterInput
 * @property {{grew: boolean}} effect Whether the document gained elements in reaction to it.
 * @property {{grew: boolean}} [previous] The effect of the task that it repeats with no input between, as a clock or a poll does.
 * @property {TimerFacts} [timer]
 * @property {Call} [call]
 */

/**
 * What a task was seen to mean for a template's value. Role in runtime/template describes each.
 *
 * @typedef {"background" | "ignored" | "aside" | "awaited" | "failing" | "needed"} Role
 */

/**
 * What a wait is for.
 *
 * @typedef {object} Wait
 * @property {string} [domain] The template's.
 * @property {Record<string, Role> | null} [roles] By task key. The key "load" stands for the loading of the page and its scripts,
 *   and "lag" for what follows a timer or the load event by ways that we cannot watch, such as an observer or a database.
 * @property {boolean} [passive] Nothing is done to the page, so an input is one that it gave itself.
 * @property {boolean} [reads] The wait is for the page's data.
 * @property {boolean} [isSample] The run can afford to see what slow timers do.
 * @property {boolean} [thorough] The data lacks something, so whatever may bring it counts.
 */

/**
 * Watches a document's requests and timers, to tell a page that is finished from one that
 * is still at work. It runs before the page's own code.
 *
 * @param {typeof watchTimers} timers
 * @param {typeof watchRequests} requests
 * @param {typeof classifyRequest} classify
 */
function watchActivity(timers, requests, classify) {
  // A longer timer tends to take a message away rather than to bring a view.
  const SHORT_MS = 2000;
  const TWO_FRAMES_MS = 35;
  const REACTION_MS = 250;
  const { apply } = Reflect;
  const NativePromise = Promise;
  const nativeTimeout = setTimeout;
  const now = performance.now.bind(performance);
  const elements = document.getElementsByTagName("*");

  /** @type {Set<Task>} Those that are open or have just ended. */
  const tasks = new Set();
  /** @type {Map<string, Task>} The last to have ended, by key. */
  const latest = new Map();
  const seen = { parsed: 0, lastLoading: 0, lastMessage: 0, lastInput: 0, mostElements: 0 };
  /** @type {Task | undefined} What the page is reacting to. */
  let cause;

  function noteGrowth() {
    if (!seen.parsed || elements.length <= seen.mostElements) return;
    if (cause) cause.effect.grew = true;
    seen.mostElements = elements.length;
  }

  const tracker = {
    now,
    /** @type {((task: Task) => void) | undefined} */
    onBegin: undefined,
    /** @type {(() => void) | undefined} */
    onEnd: undefined,
    /** @type {number | undefined} Set while the template's script runs. */
    scriptBegan: undefined,
    /** Whether the script itself is at work, and not the page in answer to a click of the script's. */
    isScript: () => Number(tracker.scriptBegan) > seen.lastInput,
    cause: () => (now() - Number(cause?.ended) < REACTION_MS ? cause : undefined),
    /** @param {string} key */
    repeated: (key) => ((latest.get(key)?.ended ?? -1) > seen.lastInput ? latest.get(key) : undefined),
    /** @param {Omit<Task, "began" | "afterInput" | "effect">} what */
    begin(what) {
      const task = { ...what, began: now(), afterInput: seen.lastInput > 0, effect: { grew: false } };
      if (tasks.size > 200) forgetEnded();
      tasks.add(task);
      tracker.onBegin?.(task);
      return task;
    },
    /** @param {Task} task One whose callbacks are about to run. */
    end(task) {
      noteGrowth();
      task.ended = now();
      if (latest.size > 1000) latest.clear();
      latest.set(task.key, (cause = task));
      tracker.onEnd?.();
    },
    /** @param {Task} task One that has more to wait for. */
    resume(task) {
      task.ended = undefined;
      tasks.add(task);
    },
    /** @param {Task} task */
    isOpen: (task) => task.ended === undefined && tasks.has(task),
    /** @param {Task} task */
    cancel: (task) => void (task.ended ?? tasks.delete(task)),
    /**
     * @param {any} owner
     * @param {string} name
     * @param {(original: (...args: any[]) => any, args: any[], self: any) => any} instead
     */
    wrap(owner, name, instead) {
      owner[name] &&= new Proxy(owner[name], { apply: (native, self, args) => instead((...given) => apply(native, self, given), args, self) });
    },
  };

  timers(tracker);
  const calls = requests(tracker, (method, url) => classify(method, url, { host: location.hostname }).key);
  // Frameworks split the work of taking over a page into messages to themselves.
  tracker.wrap(MessagePort.prototype, "postMessage", (post, args) => ((seen.lastMessage = now()), post(...args)));
  window.addEventListener("DOMContentLoaded", () => Object.assign(seen, { parsed: now(), mostElements: elements.length }), true);
  document.addEventListener("readystatechange", () => (seen.lastLoading = now()), true);
  for (const type of ["pointermove", "pointerdown", "click", "keydown", "input", "change", "scroll"]) {
    window.addEventListener(type, () => ((seen.lastInput = now()), (seen.mostElements = elements.length), (cause = undefined)), true);
  }

  const isParsed = () => seen.parsed > 0 || document.readyState === "complete";

  /** What a task sets off may take a frame to show. */
  function forgetEnded() {
    for (const task of tasks) if (task.ended !== undefined && now() - task.ended > TWO_FRAMES_MS) tasks.delete(task);
  }

  const mayLag = (/** @type {Wait} */ { roles, thorough }) => thorough || roles?.lag !== "ignored";

  /**
   * @param {Task} task
   * @param {Wait} wait
   * @returns {"site" | "page" | ""} A request to the site is waited for as long as the run allows, and anything else for a while.
   */
  function weigh(task, wait) {
    const [role, age, prompted] = [wait.roles?.[task.key], now() - task.began, task.afterInput && !wait.passive];
    // A timer may repeat until something is ready.
    const mayBeCounting = task.timer && (role === "needed" || (wait.isSample && wait.passive && now() - seen.parsed < SHORT_MS / 2));
    if (task.previous && !task.previous.grew && !mayBeCounting) return "";
    if (!prompted && (role === "background" || (role === "ignored" && !wait.thorough))) return "";
    if (task.timer) {
      const { delay, isFrame, isInterval } = task.timer;
      // A hidden page draws no frames.
      if (isFrame && age > 7 * TWO_FRAMES_MS) return "";
      if (delay >= SHORT_MS && role !== "needed" && (isInterval || !(wait.thorough || (wait.isSample && wait.passive)))) return "";
      return task.ended !== undefined && !prompted && (role === "awaited" || (role === "needed" && !mayLag(wait))) ? "" : "page";
    }
    const { method, url, heeded, endless } = /** @type {Call} */ (task.call);
    if (!heeded || endless) return "";
    if (task.ended !== undefined) return "page";
    const { own, incidental, polls } = classify(method, url, { host: location.hostname, domain: wait.domain });
    // An old request from before the first input is most likely a long poll.
    const isCurrent = prompted || wait.passive || seen.lastInput === 0;
    // What a click reads is data even under a tracker's name, as for a parcel.
    const mayBeData = prompted ? !incidental || (method === "GET" && !polls) : !incidental && role !== "aside";
    if (role === "needed" || (own && (wait.thorough || (isCurrent && mayBeData)))) return "site";
    return age < SHORT_MS || (!incidental && (prompted || wait.thorough)) ? "page" : "";
  }

  /** @param {Wait} wait */
  function isLoading(wait) {
    if (!wait.reads || (wait.roles?.load === "ignored" && !wait.thorough) || now() - seen.parsed > SHORT_MS) return false;
    const lastSign = Math.max(seen.lastMessage, mayLag(wait) ? seen.lastLoading : 0);
    return (document.scripts.length > 0 || window.onload !== null) && (document.readyState !== "complete" || now() - lastSign < TWO_FRAMES_MS);
  }

  /** @param {Animation} animation */
  function answersInput({ playState, startTime, effect }) {
    const began = Number(startTime ?? now()) - seen.lastInput;
    return playState === "running" && Math.abs(began) < 3 * TWO_FRAMES_MS && Number(effect?.getComputedTiming().endTime) < SHORT_MS;
  }

  /**
   * What the page is still waiting for, as weigh names it. Clocks and polls do not count.
   *
   * @param {Wait} wait
   */
  function outstanding(wait) {
    noteGrowth();
    forgetEnded();
    const weights = [...tasks].map((task) => weigh(task, wait));
    if (weights.includes("site")) return "site";
    const reacts = seen.lastInput > 0 && (now() - seen.lastInput < TWO_FRAMES_MS || document.getAnimations().some(answersInput));
    return weights.includes("page") || reacts || !isParsed() || isLoading(wait) ? "page" : "";
  }

  /**
   * @param {() => boolean} condition
   * @param {number} limitMs
   * @returns {Promise<boolean>} Whether it came true in time.
   */
  async function until(condition, limitMs) {
    const deadline = now() + limitMs;
    while (!condition()) {
      if (now() >= deadline) return false;
      await new NativePromise((resume) => nativeTimeout(resume, 4));
    }
    return true;
  }

  return {
    tracker,
    until,
    isParsed,
    outstanding,
    hasOpenRequests: () => calls.some(({ ended }) => ended === undefined),

    /**
     * Waits until the page has caught up with the last input and had the time to draw.
     *
     * @param {number} limitMs
     * @param {Wait} wait
     */
    idle: (limitMs, wait = {}) => until(() => !outstanding(wait), limitMs),

    /**
     * What only the page knows of its requests, for those of which there is something to say.
     *
     * @param {Wait} wait
     * @returns {CallNote[]}
     */
    notes: (wait) =>
      calls.flatMap((task) => {
        const { method, url, heeded, problem, unhandled, failed, byScript, refusal } = /** @type {Call} */ (task.call);
        const pending = task.ended === undefined && weigh(task, wait) === "site";
        const grew = task.afterInput && task.effect.grew;
        const isNotable = !heeded || problem || unhandled || refusal || pending || grew || (byScript && failed);
        return isNotable ? [{ method, url, heeded, problem, unhandled, byScript, refusal, pending, grew }] : [];
      }),
  };
}
