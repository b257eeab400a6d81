import { Failure, secrets } from "./failure.mjs";
import { followedPrograms, parts, sessions, shared, template } from "./generated.mjs";
import { inSession } from "./sessions.mjs";
/** @import { Options } from "./options.mjs" */

/**
 * What a sign-in left. This program has no vault, so it lasts no longer than the process.
 *
 * @typedef {{domain: string, cookies: Options["cookies"], storage: StoredOrigin[], tokens: Record<string, string>}} SharedSession
 */

/** When a new session last failed as an expired one does. */
let futileAt = -Infinity;

/**
 * All runs wait for one sign-in. Only a refusal is kept of a failure.
 *
 * @param {Options["flags"]} flags
 * @param {Promise<never>} cancelled
 */
async function obtainSession({ proxy, browser }, cancelled) {
  const { signIn: id = "" } = template;
  const isNew = !sessions.has(id);
  const made = sessions.get(id) ?? followedPrograms()[id].runDetail({ flags: { proxy, browser, "allow-empty": true }, cookies: [] }, { cancelled }, () => {});
  sessions.set(id, made);
  const end = () => sessions.get(id) === made && sessions.delete(id);
  const { session, code = "", message, status = 0 } = await made;
  if (session) return { session, isNew, end };
  const isRefused = ["login_required", "step_failed", "not_verified", "script_error"].includes(code) || [400, 403, 422].includes(status);
  if (!isRefused) end();
  throw new Failure(isRefused ? "login_required" : code, `Signing in with "${id}" failed. ${message}`);
}

parts.signIn = async (read, work, progress, cancelled) => {
  // A run that would be refused does not sign in. A token that it lacks may come with the session.
  const early = await read().catch((error) => (error.code === "login_required" ? undefined : Promise.reject(error)));
  if (early && ((early.cookies.length > 0 && !early.session) || !early.domainMatched)) return work(early);
  for (let isRetry = false; ; isRetry = true) {
    const { session, isNew, end } = await obtainSession(early?.flags ?? {}, cancelled);
    const isFutile = performance.now() - futileAt < shared.futileMs;
    secrets.push(...session.storage.flatMap((held) => [...(held.localStorage ?? []), ...(held.sessionStorage ?? [])]).map(({ value }) => value));
    try {
      return await inSession(session, async () => work({ ...(early ?? (await read())), cookies: session.cookies, session, hasSession: !isFutile }));
    } catch (error) {
      if (!(error instanceof Failure) || error.code !== "login_required" || isFutile) throw error;
      if (isNew || isRetry) futileAt = performance.now();
      else end();
      if ((template.mayWrite && progress.started) || ((isNew || isRetry) && !error.message.includes(shared.nobodySignedIn))) throw error;
      if (isNew || isRetry) progress.warn(`The site offers to sign in even after "${template.signIn}" has run. Check that the data is the account's.`);
      Object.assign(progress, { steps: [], evidence: {} });
    }
  }
};
