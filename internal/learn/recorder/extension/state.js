/**
 * @typedef {object} Saved
 * @property {string} templateId
 * @property {string[]} notes
 * @property {{properties?: Record<string, {type: string, title?: string, writeOnly?: boolean}>, required?: string[]}} [inputSchema]
 * @property {{state: "running" | "passed" | "failed", error?: string}} [replay]
 *
 * @typedef {object} State
 * @property {import("./steps.js").Recording} [recording]
 * @property {boolean} [isLive] Whether steps are still being added.
 * @property {Saved} [saved]
 */

/** @type {Promise<unknown>} */
let queue = Promise.resolve();

/**
 * Changes the state, one change at a time and in the order asked. It is kept in session storage,
 * which outlives the worker, never reaches the disk and is closed to content scripts.
 *
 * @template T
 * @param {(state: State) => T | Promise<T>} change
 * @returns {Promise<T>}
 */
export function withState(change) {
  const done = queue.then(async () => {
    const state = /** @type {State} */ ((await chrome.storage.session.get("state")).state ?? {});
    const before = JSON.stringify(state);
    const result = await change(state);
    if (JSON.stringify(state) !== before) {
      await chrome.storage.session.set({ state });
      await chrome.action.setBadgeBackgroundColor({ color: state.isLive ? "#c5221f" : "#5f6368" });
      await chrome.action.setBadgeText({ text: state.isLive ? "REC" : state.recording ? "save" : "" });
    }
    return result;
  });
  queue = done.catch(() => {});
  return done;
}
