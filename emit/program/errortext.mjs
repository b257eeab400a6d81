import { reason } from "./failure.mjs";
import { shared } from "./generated.mjs";
/** @import { Request } from "playwright" */

// Playwright and Chromium tell most failures apart only in words. Every match on those is here.

/** @param {RegExp} words */
const saying = (words) => (/** @type {unknown} */ error) => words.test(String(error));

export const errorText = {
  /** Whether a call failed because its document went away. */
  isNavigation: saying(/navigated or closed|context was destroyed|Cannot find default execution context|Promise was collected|Frame was detached/),
  isTargetClosed: saying(/has been closed/),
  isInterrupted: saying(/interrupted by another navigation/),
  isDownload: saying(/Download is starting/),
  isUnsafeRedirect: saying(/ERR_UNSAFE_REDIRECT/),
  isBlockedByClient: saying(/ERR_BLOCKED_BY_CLIENT/),
  isBrowserMissing: saying(/Executable doesn't exist/),
  isSandboxFailure: saying(/sandboxing failed|No usable sandbox/),

  /** @param {any} error */
  isBadSelector: (error) => error.name !== "TimeoutError" && /selector|xpath/i.test(reason(error)),

  /** @param {Error} error Its call log, which quotes the page, is ignored. */
  isNotFillable: (error) => /not an <input>, <textarea> or \[contenteditable\]/.test(error.message.split("\n")[0]),

  /** @param {unknown} error Chromium's name for it, if any. */
  netError: (error) => /net::ERR_\w+/.exec(reason(error))?.[0],

  /** @param {Request} request Why it failed, unless the page aborted it or we blocked it. */
  netFailureOf: (request) => /net::ERR_(?!ABORTED|BLOCKED_BY_CLIENT)\w+/.exec(request.failure()?.errorText ?? "")?.[0],

  /** @param {string} cause Whether a request failed after its reply had begun. */
  isCutBody: (cause) => shared.cutBodyErrors.includes(cause),

  /**
   * Whether its call log says that the action was completed.
   *
   * @param {Error} error
   * @param {typeof import("./generated.mjs").actions} steps
   */
  isActionDone: (error, steps) => String(error.message).includes(steps.done),

  /**
   * The last obstacle in its call log, if any, and whether the action was sent after that.
   *
   * @param {Error} error
   * @param {typeof import("./generated.mjs").actions} steps
   */
  actionFailure(error, steps) {
    const text = String(error.message);
    const causes = [...steps.failures, ["ENOENT", "A file of the step does not exist. A relative path starts at the working folder."]];
    const [words, cause] = causes.filter(([words]) => text.includes(words)).sort(([a], [b]) => text.lastIndexOf(b) - text.lastIndexOf(a))[0] ?? [];
    return { cause, sent: text.lastIndexOf(steps.sent) > (words ? text.lastIndexOf(words) : -1) };
  },
};
