import events from "node:events";
import timers from "node:timers/promises";
import { shared } from "./generated.mjs";

/** Keeps the runs on each host few and apart, as a batch of apimemcp does. */
export class Pace {
  /** @type {Map<string, {running: number, nextStart: number, waiting: (() => void)[]}>} */
  hosts = new Map();

  /**
   * @param {number} rate Starts a second on one host; 0 for no limit.
   * @param {AbortSignal} signal After it, no run starts.
   */
  constructor(rate, signal) {
    events.setMaxListeners(0, signal);
    this.signal = signal;
    this.intervalMs = rate > 0 ? 1000 / rate : 0;
  }

  /**
   * Makes a run when its host has room, and again while the site is briefly unavailable.
   *
   * @template {{code?: string, status?: number}} T
   * @param {string} name The host's.
   * @param {(leave: () => void) => Promise<T>} run It may leave the host before it ends.
   */
  async politely(name, run) {
    const { signal } = this;
    const host = this.hosts.get(name) ?? { running: 0, nextStart: 0, waiting: [] };
    this.hosts.set(name, host);
    for (let attempt = 1; ; attempt++) {
      if (host.running++ >= shared.hostConcurrency) await new Promise((resolve) => host.waiting.push(() => resolve(undefined)));
      while (host.nextStart > performance.now()) await timers.setTimeout(host.nextStart - performance.now(), undefined, { signal });
      signal.throwIfAborted();
      host.nextStart = performance.now() + this.intervalMs;
      let hasLeft = false;
      const leave = () => {
        if (hasLeft) return;
        hasLeft = true;
        host.running--;
        host.waiting.shift()?.();
      };
      const outcome = await run(leave).finally(leave);
      const isBusy = outcome.code === "http_error" && [429, 502, 503, 504].includes(outcome.status ?? 0);
      if (attempt === shared.attempts || !(isBusy || outcome.code === "network_error")) return outcome;
      const backoffMs = 250 * 2 ** attempt;
      if (outcome.status === 429) host.nextStart = performance.now() + backoffMs;
      await timers.setTimeout(backoffMs, undefined, { signal });
    }
  }
}
