import timers from "node:timers/promises";
import { errorText } from "./errortext.mjs";
import { frameOf } from "./tab.mjs";
/** @import { Request } from "playwright" */

/** How long the agent may wait for the page before we look around again. */
export const IDLE_SLICE_MS = 50;
/** Bounds each wait for a page that may never finish. */
export const MAX_PATIENCE_MS = 5000;
/** How long a script that has arrived may take to begin running. */
const SCRIPT_START_MS = 35;

/** @param {{began: number}} entry An older one may well hang. */
export const isRecent = ({ began }) => performance.now() - began < 2000;
/** @param {Request} request */
export const isRead = (request) => ["GET", "HEAD"].includes(request.method());
/** @param {Request} request */
const isDataCall = (request) => ["fetch", "xhr"].includes(request.resourceType());

/**
 * Asks, at least once, until the answer is true or the limit has passed.
 *
 * @param {number} limitMs
 * @param {() => boolean | Promise<boolean>} done
 */
export async function poll(limitMs, done) {
  const deadline = performance.now() + limitMs;
  while (!(await done())) {
    if (performance.now() > deadline) return false;
    await timers.setTimeout(10, undefined, { ref: false });
  }
  return true;
}

/** @typedef {Exchange & {request: Request, response?: import("playwright").Response, began: number}} LoggedRequest */

/** The requests of all of a run's pages and frames that its data or an action may depend on. */
export class RequestLog {
  /** @type {Set<LoggedRequest>} Those that are unanswered, and the scripts that are incomplete. */
  pending = new Set();
  /** @type {LoggedRequest[]} */
  log = [];
  /** The number of the last one. */
  action = 0;
  lastAction = 0;
  lastPage = 0;
  lastScript = -Infinity;

  /**
   * @param {import("playwright").BrowserContext} context
   * @param {import("playwright").CDPSession} devtools
   */
  constructor(context, devtools) {
    /** @type {Set<string>} Playwright reports that a page has asked for a shared worker's script, but never that it has come. */
    const sharedWorkers = new Set();
    devtools.on("Target.targetCreated", ({ targetInfo: { url } }) => {
      sharedWorkers.add(url);
      for (const entry of this.pending) if (entry.isScript && entry.url === url) update(entry.request, { open: false });
    });
    devtools.send("Target.setDiscoverTargets", { discover: true, filter: [{ type: "shared_worker" }] }).catch(() => {});
    /** @type {WeakMap<Request, LoggedRequest>} */
    const entries = new WeakMap();
    context.on("request", (request) => {
      const [isScript, isPage, framed] = [request.resourceType() === "script", request.isNavigationRequest(), Boolean(frameOf(request)?.parentFrame())];
      if (isScript ? sharedWorkers.has(request.url()) : !isDataCall(request) && !isPage && isRead(request)) return;
      // The judge hears of a chain of redirects as one request, with the last answer.
      const first = entries.get(request.redirectedFrom() ?? request);
      const [method, url, body, atLoad] = [
        request.method(),
        request.url().split("#")[0],
        request.postData() ?? "",
        !this.action || this.lastPage > this.lastAction,
      ];
      const entry = first ?? { request, method, url, body, isScript, atLoad, action: this.action, elsewhere: framed, began: performance.now() };
      const wantsJson = request.headers().accept?.startsWith("application/json");
      entries.set(request, Object.assign(entry, { request, wantsJson, finalUrl: first && url, open: true, status: undefined }));
      this.pending.add(entry);
      if (!first && (isScript || isDataCall(request) || (isPage && !isRead(request)))) this.log.push(entry);
      if (isPage && !framed) this.lastPage = performance.now();
    });
    const update = (/** @type {Request} */ request, /** @type {Partial<LoggedRequest>} */ change) => {
      const entry = entries.get(request);
      if (entry?.request !== request) return;
      if (!Object.assign(entry, change).isScript || !entry.open) this.pending.delete(entry);
      if (entry.isScript && !entry.open) this.lastScript = performance.now();
    };
    context.on("response", (response) => update(response.request(), { response, status: response.status() }));
    context.on("requestfinished", (request) => update(request, { open: false }));
    // The page itself aborts requests, and we block those that come during a script's second run.
    context.on("requestfailed", (request) => update(request, { open: false, error: errorText.netFailureOf(request) }));
  }

  /** @param {number} action Is about to be done to the page. */
  markAction(action) {
    Object.assign(this, { action, lastAction: performance.now() });
  }

  /** @param {(entry: LoggedRequest) => unknown} matches */
  has(matches) {
    return [...this.pending].some(matches);
  }

  /** @param {number} since */
  isWriting(since) {
    return this.has(({ request, began, atLoad }) => !isRead(request) && request.resourceType() !== "ping" && !atLoad && began > since);
  }

  /** @param {(entry: LoggedRequest) => boolean} counts Whether a script of the current page is on its way, or has just come. */
  isLoading(counts) {
    return (
      performance.now() - this.lastScript < SCRIPT_START_MS ||
      this.has((entry) => entry.isScript && !entry.elsewhere && entry.began > this.lastPage && counts(entry))
    );
  }

  /** Whether the page is waiting for something that its agent does not know of, or for a write, which may outlive its document. */
  isBusy() {
    const isUnseen = (/** @type {LoggedRequest} */ { isScript, request }) =>
      (isScript || request.isNavigationRequest() || !isRead(request)) && request.resourceType() !== "ping";
    return this.isLoading(() => false) || this.has((entry) => isUnseen(entry) && (entry.began > this.lastAction || isRecent(entry)));
  }

  /** @returns {Promise<Exchange[]>} With the replies to the last few that failed or followed an action. */
  async exchanges() {
    const wentWell = (/** @type {LoggedRequest} */ { status = 500, error }) => status < 400 && !error;
    const log = this.log.filter((entry) => !entry.isScript || !wentWell(entry));
    const telling = log.filter((entry) => entry.response && isDataCall(entry.request) && !(wentWell(entry) && (entry.atLoad || entry.open)));
    const read = async (/** @type {LoggedRequest} */ entry) => {
      entry.said = await Promise.race([entry.response?.text().catch(() => undefined), timers.setTimeout(500)]);
      entry.said = await Promise.resolve(entry.said)
        .then(JSON.parse)
        .catch(() => entry.said);
    };
    await Promise.all(telling.slice(-4).map(read));
    return log;
  }
}
