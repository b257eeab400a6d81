import crypto from "node:crypto";
import { conceal, Failure, reason, secrets, show } from "./failure.mjs";
import { parts, template } from "./generated.mjs";
import { readOptions } from "./options.mjs";
import { Progress } from "./progress.mjs";
import { runTemplate } from "./run.mjs";
/** @import { Journey } from "./follow.mjs" */
/** @import { Arguments, Options } from "./options.mjs" */

/** One run, with all that it knows. A process may have several at once. */
export class Attempt {
  started = new Date();
  progress = new Progress();
  inputs = parts.inputs?.blank();
  /** @type {Options | undefined} */
  options;
  /** @type {Options["session"]} What it left, if it is a sign-in. */
  session;
  /** @type {string[]} */
  #secrets = [];

  /** @param {Arguments} given */
  constructor(given) {
    this.given = given;
  }

  /** What no message may hold. */
  get hidden() {
    return [...this.#secrets, ...(this.inputs?.secrets ?? [])];
  }

  get warnings() {
    return this.progress.warnings.map((warning) => conceal(warning, this.hidden));
  }

  /**
   * It fails with a Failure whose message has no secret.
   *
   * @param {Promise<never>} cancelled
   * @param {{journey?: Journey, login: Pick<Options, "cookies" | "login" | "session">, leave: () => void}} [list]
   *   That of which this is a row's detail, or the sign-in.
   */
  async perform(cancelled, list) {
    const { progress } = this;
    try {
      const read = async () => (this.options = Object.assign(await readOptions(this.given, this.inputs), list?.login));
      const work = async (/** @type {Options} */ options) => {
        this.options = options;
        secrets.push(...options.cookies.map(({ value }) => value), options.login?.password || (options.login?.username ?? ""));
        const outcome = await (parts.runCalls ?? runTemplate)(options, progress, cancelled);
        if (template.isSignIn) this.session = await parts.sessionOf?.(outcome, progress);
        return { outcome, options };
      };
      const start = () => parts.signIn?.(read, work, progress, cancelled) ?? read().then(work);
      return await secrets.ofRun.run(this.#secrets, async () => {
        const { outcome, options } = await (parts.inSession?.(list?.login.session, start) ?? start()).finally(() => list && progress.release());
        list?.leave();
        const journey = list?.journey ?? parts.startJourney?.(options, cancelled, progress.signal);
        if (journey && parts.follow) outcome.json = await parts.follow(outcome.json, options, progress, journey);
        return outcome;
      });
    } catch (error) {
      // A new one, since a stack repeats the message.
      if (error instanceof Failure) throw Object.assign(new Failure(error.code, conceal(error.message, this.hidden)), error);
      throw new Failure("error", conceal(reason(error), this.hidden));
    }
  }

  /**
   * The JSON that --meta prints.
   *
   * @param {{json: string} | Failure} outcome
   */
  envelope(outcome) {
    const { progress, options, hidden, warnings } = this;
    // In a query, a whole value can be recognised as a secret at any length.
    const isSecret = (/** @type {string} */ value) => value.length > 1 && hidden.includes(value);
    const scrubQuery = (/** @type {string} */ query) =>
      conceal(
        query.replace(/=([^&#]*)/g, (pair) => (isSecret(new URLSearchParams(pair).get("") ?? "") ? "=REDACTED" : pair)),
        hidden,
      );
    const meta = JSON.stringify({
      url: show(this.given.positionals[0] || (options?.url ?? template.fixedTargetUrl ?? "")).replace(/[?#].*/s, scrubQuery),
      templateId: template.templateId,
      domainMatched: options?.domainMatched ?? "",
      durationMs: Date.now() - this.started.getTime(),
      timestamp: this.started.toISOString(),
      finalUrl: progress.report && show(progress.report.url).replace(/\?.*/s, scrubQuery),
      status: progress.report?.status,
      engine: options && (parts.runCalls ? "request" : "browser"),
      runId: crypto.randomBytes(8).toString("hex"),
      warnings: warnings.length > 0 ? warnings : undefined,
      steps: progress.steps.length > 0 ? progress.steps : undefined,
      pages: progress.evidence.ending && progress.evidence.pages?.length,
      capped: progress.evidence.ending?.reason === "capped" || undefined,
    });
    if (!(outcome instanceof Failure)) return `{"success":true,"data":${outcome.json},"meta":${meta}}`;
    const { data, message, code, missing, failedRows } = outcome;
    const members = JSON.stringify({ error: message, errorCode: code, missing }).slice(1, -1);
    return `{"success":false,${data ? `"data":${data},` : ""}${members}${failedRows ? `,"failedRows":${failedRows}` : ""},"meta":${meta}}`;
  }
}

/**
 * @param {AbortSignal} [signal]
 * @param {AbortSignal} [ended] After this, the other is no longer listened to.
 * @returns {Promise<never>} Fails when the signal is given.
 */
export function cancellation(signal, ended) {
  /** @type {Promise<never>} */
  const cancelled = new Promise((_, reject) => {
    const cancel = () => reject(new Failure("cancelled", "The run was cancelled."));
    if (signal?.aborted) cancel();
    signal?.addEventListener("abort", cancel, { signal: ended });
  });
  cancelled.catch(() => {});
  return cancelled;
}
