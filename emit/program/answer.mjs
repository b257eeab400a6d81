import { Attempt, cancellation } from "./attempt.mjs";

/**
 * Makes a run in a Worker.
 *
 * @param {string} input The JSON of an object.
 * @param {string} cookie
 * @returns {Promise<string>} The JSON of its envelope.
 */
export async function answer(input, cookie) {
  const attempt = new Attempt({ values: { input: input === "{}" ? undefined : input, cookie }, positionals: [] });
  const outcome = await attempt.perform(cancellation()).catch((failure) => failure);
  await attempt.progress.release();
  return attempt.envelope(outcome);
}
