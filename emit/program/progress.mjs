import timers from "node:timers/promises";
import { Failure, show } from "./failure.mjs";
import { shared, template } from "./generated.mjs";

/** @typedef {PageReport & {last?: boolean}} AgentReport */
/** @typedef {{json: string, empty: boolean}} Value */

/** What a run has found out so far, which is kept even if it is cut short. */
export class Progress {
  /** On the clock of performance.now(). */
  deadline = 0;
  /** Ends the message of a timeout. */
  doing = "waiting for Chromium";
  /** Whether the script was sent to the page, or a step has acted. */
  started = false;
  /** @type {string[]} */
  warnings = [];
  /** @type {AgentReport | undefined} */
  report;
  /** @type {{step: number, type: string, selector?: string | void, fallback?: boolean}[]} */
  steps = [];
  /** @type {Evidence} */
  evidence = {};
  /** @type {(() => unknown)[]} Each closes something that the run has opened. */
  closers = [];
  timeoutMs = 0;
  #ending = new AbortController();
  /** Is given when the run is released. */
  signal = this.#ending.signal;
  /** @type {import("./jar.mjs").Jar | undefined} That of the template's requests. */
  jar;
  /** @type {Record<string, string>} */
  captured = {};

  /** The timeout of a list that is followed holds for each of its pages. */
  notePage = () => {
    if (template.follow && this.timeoutMs) this.deadline = performance.now() + this.timeoutMs;
  };

  /** Is for a run after which the process goes on. */
  release() {
    this.#ending.abort();
    return Promise.allSettled(this.closers.splice(0).map((close) => close()));
  }

  /** @param {string} warning */
  warn = (warning) => {
    const MAX_WARNINGS = 10;
    if (this.warnings.length < MAX_WARNINGS && !this.warnings.includes(warning)) this.warnings.push(warning);
  };

  /**
   * @param {number} timeoutMs
   * @returns {Promise<never>} Fails at the deadline. Until then it keeps the process alive, which the run's other timers need not.
   */
  async startClock(timeoutMs) {
    [this.timeoutMs, this.deadline] = [timeoutMs, performance.now() + timeoutMs];
    while (this.deadline > performance.now()) await timers.setTimeout(this.deadline - performance.now(), undefined, { signal: this.signal });
    throw new Failure("timeout", `The run passed its limit of ${timeoutMs / 1000}s while ${this.doing}. Raise the timeout if the page is only slow.`);
  }
}

/**
 * @param {string} answer `<kind>:<text>`, from the wrapper or the verdict.
 * @returns {Value}
 */
export function parseAnswer(answer) {
  const kind = answer.slice(0, answer.indexOf(":"));
  const text = answer.slice(kind.length + 1);
  if (kind !== "data" && kind !== "empty") throw advise(kind.split(" ")[0], text, Number(kind.split(" ")[1]));
  const bytes = Buffer.byteLength(text);
  if (bytes > shared.maxResultBytes) {
    throw new Failure(
      "too_large",
      `The script returned ${bytes >> 20} MB of JSON; the limit is ${shared.maxResultBytes >> 20} MB. Return fewer fields or items.`,
    );
  }
  return { json: text, empty: kind === "empty" };
}

/**
 * Makes a failure of what happened, with what to do if that is a verdict on how a site answered.
 *
 * @param {string} code
 * @param {string} happened
 */
export function advise(code, happened, status = 0) {
  const advice = code === "http_error" && isBusyStatus(status) ? shared.busyAdvice : shared.advice[code];
  return Object.assign(new Failure(code, advice ? `${happened} ${advice}` : happened), { status });
}

/** @param {number} status */
const isBusyStatus = (status) => status === 429 || status >= 500;

/** @param {import("playwright").Response} response One with an error status. */
export function statusFailure(response) {
  const answered = `${show(response.url())} answered HTTP ${response.status()}.`;
  if (response.status() === 401) return advise("login_required", answered);
  return Object.assign(new Failure("http_error", `${answered} ${isBusyStatus(response.status()) ? shared.busyAdvice : "Check the URL."}`), {
    status: response.status(),
  });
}
