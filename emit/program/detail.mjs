import { Attempt } from "./attempt.mjs";
/** @import { Errand, Journey } from "./follow.mjs" */

/**
 * Runs this template for a row of another, or to sign another in. A failure is returned, since each program has its own class of them.
 *
 * @param {Errand} errand
 * @param {Journey | Pick<Journey, "cancelled">} journey
 * @param {() => void} leave Gives back the place at the host.
 * @returns {Promise<{json?: string, warnings: string[], code?: string, message?: string, status?: number, session?: Errand["session"]}>}
 */
export function runDetail({ url, input, flags, ...login }, journey, leave) {
  const attempt = new Attempt({ values: { ...flags, input, cookie: "" }, positionals: url ? [url] : [] });
  return attempt.perform(journey.cancelled, { journey: "programs" in journey ? journey : undefined, login, leave }).then(
    ({ json }) => ({ json, warnings: attempt.warnings, session: attempt.session }),
    ({ code, message, status }) => ({ code, message, status, warnings: [] }),
  );
}
