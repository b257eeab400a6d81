/**
 * Watches a document's requests and timers, to tell a page that is finished from one that
 * is still at work. It runs before the page's own code.
 */
function watchActivity() {
  const LONGEST_TIMER_MS = 3000;
  // A longer timer tends to take a message away rather than to bring a view.
  const RESPONSE_MS = 2000;
  const TWO_FRAMES_MS = 35;
  const { apply } = Reflect;
  const NativePromise = Promise;
  const nativeTimeout = setTimeout;
  const now = performance.now.bind(performance);

  /** @type {Set<{began: number}>} */
  const requests = new Set();
  /**
   * The latest timer of each callback and delay.
   *
   * @type {Map<string, {id: number, due: number, awaited: boolean}>}
   */
  const timers = new Map();
  const seen = { parsed: false, lastInput: 0, lastReply: 0, lastTimerDue: 0 };
  let lastBusy = 0;

  /** @param {{awaited: boolean}} timer One that has fired, and whose work may take a frame to show. */
  function retire(timer) {
    if (timer.awaited) lastBusy = now();
    timer.awaited = false;
  }

  function openRequest() {
    const request = { began: now() };
    requests.add(request);
    return () => {
      requests.delete(request);
      seen.lastReply = now();
    };
  }

  /**
   * @param {any} owner
   * @param {string} name
   * @param {(result: any, self: any, args: any[]) => any} after Returns the call's result.
   */
  function watch(owner, name, after) {
    owner[name] = new Proxy(owner[name], { apply: (native, self, args) => after(apply(native, self, args), self, args) });
  }

  watch(window, "fetch", (reply) => reply.finally(openRequest()));
  for (const method of ["json", "text"]) watch(Response.prototype, method, (body) => body.finally(openRequest()));
  watch(XMLHttpRequest.prototype, "send", (result, request) => {
    if (request.readyState !== XMLHttpRequest.DONE) request.addEventListener("loadend", openRequest(), { once: true });
    return result;
  });
  for (const kind of ["Timeout", "Interval"]) {
    watch(window, `set${kind}`, (id, _, [callback, wanted]) => {
      const delay = Math.round(wanted) || 0;
      const due = now() + delay;
      if (kind === "Timeout" && delay <= LONGEST_TIMER_MS) seen.lastTimerDue = Math.max(seen.lastTimerDue, due);
      if (delay >= RESPONSE_MS) return id;
      const key = `${delay} ${String(callback).length}`;
      const before = timers.get(key)?.due ?? -1;
      // One that is set again after it fired, with no input between, is a clock or a poll.
      const timer = { id, due, awaited: before < seen.lastInput || before > now() + 1 };
      timers.set(key, timer);
      // On a busy machine a timer fires well after it is due. Ours fires just after it.
      if (timer.awaited) nativeTimeout(() => retire(timer), delay);
      return id;
    });
    watch(window, `clear${kind}`, (result, _, [id]) => {
      for (const timer of timers.values()) if (timer.id === id) timer.awaited = false;
      return result;
    });
  }
  window.addEventListener("DOMContentLoaded", () => (seen.parsed = true), true);
  for (const type of ["pointermove", "pointerdown", "click", "keydown", "input", "change", "scroll"]) {
    window.addEventListener(type, () => (seen.lastInput = now()), true);
  }

  const isParsed = () => seen.parsed || document.readyState === "complete";

  function isBusy() {
    const time = now();
    // An old request from before the last input is a long poll or a stream.
    for (const { began } of requests) if (began >= seen.lastInput || time - began < RESPONSE_MS) return true;
    for (const { awaited } of timers.values()) if (awaited) return true;
    return !isParsed() || document.getAnimations().some(answersInput);
  }

  /** @param {Animation} animation */
  function answersInput({ playState, startTime, effect }) {
    const began = Number(startTime ?? now()) - seen.lastInput;
    return playState === "running" && Math.abs(began) < 3 * TWO_FRAMES_MS && Number(effect?.getComputedTiming().endTime) < RESPONSE_MS;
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
    now,
    until,
    seen,
    isParsed,
    hasOpenRequests: () => requests.size > 0,

    /**
     * Waits until the page has caught up with the last input and had the time to draw.
     * Clocks and polls do not count, so a page that has nothing to do answers at once.
     *
     * @param {number} limitMs
     */
    idle: (limitMs) =>
      until(() => {
        if (isBusy()) lastBusy = now();
        // A document with no script, to which nothing was done, puts nothing off to a later frame.
        else if (document.scripts.length === 0 && seen.lastInput === 0) return true;
        return now() - Math.max(lastBusy, seen.lastInput, seen.lastReply) > TWO_FRAMES_MS;
      }, limitMs),
  };
}
