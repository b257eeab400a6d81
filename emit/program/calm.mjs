import timers from "node:timers/promises";
import { frameOf } from "./tab.mjs";
/** @import { Request } from "playwright" */

/** How long the agent may wait for the page before we look around again. */
export const IDLE_SLICE_MS = 50;
/** Bounds each wait for a page that may never finish. */
export const MAX_PATIENCE_MS = 5000;
/** How long a script that has arrived may take to begin running. */
const SCRIPT_START_MS = 35;

/** @param {{began: number}} flight An older one may well hang. */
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
    await timers.setTimeout(10);
  }
  return true;
}

/** @typedef {Exchange & {request: Request, response?: import("playwright").Response, began: number}} Flight */

/** The requests of all of a run's pages and frames that its data or an action may depend on. */
export class Flights {
  /** @type {Set<Flight>} Those that are unanswered, and the scripts that are incomplete. */
  pending = new Set();
  /** @type {Flight[]} */
  log = [];
  /** The number of the last one. */
  action = 0;
  lastAction = 0;
  lastPage = 0;
  lastScript = -Infinity;

  /** @param {import("playwright").BrowserContext} context */
  constructor(context) {
    /** @type {WeakMap<Request, Flight>} */
    const flights = new WeakMap();
    context.on("request", (request) => {
      const [isScript, isPage, framed] = [request.resourceType() === "script", request.isNavigationRequest(), Boolean(frameOf(request)?.parentFrame())];
      if (!isScript && !isDataCall(request) && !isPage && isRead(request)) return;
      // The judge hears of a chain of redirects as one request, with the last answer.
      const first = flights.get(request.redirectedFrom() ?? request);
      const [method, url, body, atLoad] = [request.method(), request.url().split("#")[0], request.postData() ?? "", !this.action || this.lastPage > this.lastAction];
      const flight = first ?? { request, method, url, body, isScript, atLoad, action: this.action, elsewhere: framed, began: performance.now() };
      flights.set(request, Object.assign(flight, { request, open: true, status: undefined }));
      this.pending.add(flight);
      if (!first && (isScript || isDataCall(request) || (isPage && !isRead(request)))) this.log.push(flight);
      if (isPage && !framed) this.lastPage = performance.now();
    });
    const update = (/** @type {Request} */ request, /** @type {Partial<Flight>} */ change) => {
      const flight = flights.get(request);
      if (flight?.request !== request) return;
      if (!Object.assign(flight, change).isScript || !flight.open) this.pending.delete(flight);
      if (flight.isScript && !flight.open) this.lastScript = performance.now();
    };
    context.on("response", (response) => update(response.request(), { response, status: response.status() }));
    context.on("requestfinished", (request) => update(request, { open: false }));
    // The page itself aborts requests, and we block those that come during a script's second run.
    const causeOf = (/** @type {Request} */ request) => /net::ERR_(?!ABORTED|BLOCKED_BY_CLIENT)\w+/.exec(request.failure()?.errorText ?? "")?.[0];
    context.on("requestfailed", (request) => update(request, { open: false, error: causeOf(request) }));
  }

  /** @param {number} action Is about to be done to the page. */
  markAction(action) {
    Object.assign(this, { action, lastAction: performance.now() });
  }

  /** @param {(flight: Flight) => unknown} matches */
  has(matches) {
    return [...this.pending].some(matches);
  }

  /** @param {number} since */
  isWriting(since) {
    return this.has(({ request, began, atLoad }) => !isRead(request) && request.resourceType() !== "ping" && !atLoad && began > since);
  }

  /** @param {(flight: Flight) => boolean} counts Whether a script of the current page is on its way, or has just come. */
  isLoading(counts) {
    return performance.now() - this.lastScript < SCRIPT_START_MS || this.has((flight) => flight.isScript && !flight.elsewhere && flight.began > this.lastPage && counts(flight));
  }

  /** Whether the page is waiting for something that its agent does not know of, or for a write, which may outlive its document. */
  isBusy() {
    const isUnseen = (/** @type {Flight} */ { isScript, request }) => (isScript || request.isNavigationRequest() || !isRead(request)) && request.resourceType() !== "ping";
    return this.isLoading(() => false) || this.has((flight) => isUnseen(flight) && (flight.began > this.lastAction || isRecent(flight)));
  }

  /** @returns {Promise<Exchange[]>} With the replies to the last few that failed or followed an action. */
  async exchanges() {
    const wentWell = (/** @type {Flight} */ { status = 500, error }) => status < 400 && !error;
    const log = this.log.filter((flight) => !flight.isScript || !wentWell(flight));
    const telling = log.filter((flight) => flight.response && isDataCall(flight.request) && !(wentWell(flight) && (flight.atLoad || flight.open)));
    const read = async (/** @type {Flight} */ flight) => {
      flight.said = await Promise.race([flight.response?.text().catch(() => undefined), timers.setTimeout(500)]);
      flight.said = await Promise.resolve(flight.said).then(JSON.parse).catch(() => flight.said);
    };
    await Promise.all(telling.slice(-4).map(read));
    return log;
  }
}
