import { reason } from "./failure.mjs";
import { actions, shared } from "./generated.mjs";
/** @import { Request } from "playwright" */

// Playwright and Chromium tell most failures apart only in words. Every match on those is here.

/** @param {RegExp} words */
const saying = (words) => (/** @type {unknown} */ error) => words.test(String(error));

/** Whether a call failed because its document went away. */
export const isNavigation = saying(/navigated or closed|context was destroyed|Cannot find default execution context|Promise was collected|Frame was detached/);
export const isTargetClosed = saying(/has been closed/);
export const isInterrupted = saying(/interrupted by another navigation/);
export const isDownload = saying(/Download is starting/);
export const isUnsafeRedirect = saying(/ERR_UNSAFE_REDIRECT/);
export const isBlockedByClient = saying(/ERR_BLOCKED_BY_CLIENT/);
export const isBrowserMissing = saying(/Executable doesn't exist/);
export const isSandboxFailure = saying(/sandboxing failed|No usable sandbox/);

/** @param {any} error */
export const isBadSelector = (error) => error.name !== "TimeoutError" && /selector|xpath/i.test(reason(error));

/** @param {Error} error Its call log, which quotes the page, is ignored. */
export const isNotFillable = (error) => /not an <input>, <textarea> or \[contenteditable\]/.test(error.message.split("\n")[0]);

/** @param {unknown} error Chromium's name for it, if any. */
export const netError = (error) => /net::ERR_\w+/.exec(reason(error))?.[0];

/** @param {Request} request Why it failed, unless the page aborted it or we blocked it. */
export const netFailureOf = (request) => /net::ERR_(?!ABORTED|BLOCKED_BY_CLIENT)\w+/.exec(request.failure()?.errorText ?? "")?.[0];

/** @param {string} cause Whether a request failed after its reply had begun. */
export const isCutBody = (cause) => shared.cutBodyErrors.includes(cause);

/** @param {Error} error Whether its call log says that the action was completed. */
export const isActionDone = (error) => String(error.message).includes(actions.done);

/** @param {Error} error The last obstacle in its call log, if any, and whether the action was sent after that. */
export function actionFailure(error) {
  const text = String(error.message);
  const causes = [...actions.failures, ["ENOENT", "A file of the step does not exist. A relative path starts at the working folder."]];
  const [words, cause] = causes.filter(([words]) => text.includes(words)).sort(([a], [b]) => text.lastIndexOf(b) - text.lastIndexOf(a))[0] ?? [];
  return { cause, sent: text.lastIndexOf(actions.sent) > (words ? text.lastIndexOf(words) : -1) };
}
