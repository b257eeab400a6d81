/**
 * @typedef {object} TimerFacts
 * @property {number} delay
 * @property {number} size Of its callback's source, which is what tells callbacks apart from page to page.
 * @property {number} round How many timers with this callback led to it.
 * @property {boolean} isFrame
 * @property {boolean} isInterval
 * @property {boolean} isInline It was set by a script that is part of the page's markup.
 */

/** @typedef {ReturnType<typeof watchActivity>["tracker"]} Tracker */

/**
 * Reports a document's timers and animation frames as tasks.
 *
 * @param {Tracker} tracker
 */
function watchTimers(tracker) {
  const LONGEST_MS = 3000;
  const nativeTimeout = setTimeout;
  /** @type {Map<string, Task>} */
  const byId = new Map();

  for (const [start, stop, family] of [
    ["setTimeout", "clearTimeout", "timer"],
    ["setInterval", "clearInterval", "timer"],
    ["requestAnimationFrame", "cancelAnimationFrame", "frame"],
    ["requestIdleCallback", "cancelIdleCallback", "idle"],
  ]) {
    tracker.wrap(window, start, (set, args) => {
      const [callback, ...rest] = args;
      const delay = (family === "timer" && Math.round(rest[0])) || 0;
      if (delay > LONGEST_MS || (typeof callback !== "function" && family !== "timer")) return set(...args);
      const [cause, size, script] = [tracker.cause(), String(callback).length, document.currentScript];
      const round = cause?.timer?.size === size ? cause.timer.round + 1 : 0;
      const timer = { delay, size, round, isFrame: family !== "timer", isInterval: start === "setInterval", isInline: script?.hasAttribute("src") === false };
      const key = `${family} ${delay} ${size}`;
      // A clock that aims at the next full second has another delay each time.
      const repeated = tracker.repeated(key) ?? (round > 2 ? cause : undefined);
      let task = tracker.begin({ key, timer, previous: cause?.call?.isDeferred ? undefined : repeated?.effect });

      function fire() {
        tracker.end(task);
        if (timer.isInterval && typeof callback === "function") byId.set(name, (task = tracker.begin({ key, timer, previous: task.effect })));
        else byId.delete(name);
      }
      /**
       * @this {unknown}
       * @param {unknown[]} given
       */
      function observed(...given) {
        fire();
        return callback.apply(this, given);
      }
      // Code given as text cannot be wrapped, so a timer of ours fires just before it.
      if (typeof callback !== "function") nativeTimeout(fire, delay);
      const id = set(typeof callback === "function" ? observed : callback, ...rest);
      const name = `${family} ${id}`;
      byId.set(name, task);
      return id;
    });
    tracker.wrap(window, stop, (clear, [id]) => {
      const task = byId.get(`${family} ${id}`);
      if (task) tracker.cancel(task);
      byId.delete(`${family} ${id}`);
      return clear(id);
    });
  }
}
