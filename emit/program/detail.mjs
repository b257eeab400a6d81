import { conceal, Failure, secrets } from "./failure.mjs";
import { parts } from "./generated.mjs";
import { readOptions } from "./options.mjs";
import { Progress } from "./progress.mjs";
import { runTemplate } from "./run.mjs";
/** @import { Errand, Journey } from "./follow.mjs" */

/**
 * Runs this template for a row of another. A failure is returned, since each program has its own class of them.
 *
 * @param {Errand} errand
 * @param {Journey} journey
 * @param {() => void} leave Gives back the place at the host.
 * @returns {Promise<{json?: string, warnings: string[], code?: string, message?: string, status?: number}>}
 */
export async function runDetail({ url, input, flags, cookies, login }, journey, leave) {
  const [progress, inputs] = [new Progress(), parts.inputs?.values.blank()];
  const scrub = (/** @type {string} */ message) => conceal(message, inputs?.secrets);
  try {
    const options = await readOptions({ values: { ...flags, input, cookie: "" }, positionals: url ? [url] : [] }, inputs);
    Object.assign(options, { cookies, login });
    for (const { value } of cookies) if (!secrets.includes(value)) secrets.push(value);
    const { json } = await (parts.runCalls ?? runTemplate)(options, progress, journey.cancelled).finally(() => progress.release());
    leave();
    return { json: (await parts.follow?.(json, options, progress, journey)) ?? json, warnings: progress.warnings.map(scrub) };
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    return { code: error.code, message: scrub(error.message), status: error.status, warnings: [] };
  }
}
