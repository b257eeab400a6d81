import timers from "node:timers/promises";
import { Failure, reason, show } from "./failure.mjs";
import { script, shared, template } from "./generated.mjs";
/** @import { Options } from "./options.mjs" */
/** @import { Tab } from "./tab.mjs" */

/** @typedef {{answer: string, url: string, status: number, premature?: boolean, impatient?: boolean}} AgentReport */

/** What a run has found out so far, which is kept even if it is cut short. */
export class Progress {
  /** On the clock of performance.now(). */
  deadline = 0;
  /** Ends the message of a timeout. */
  doing = "waiting for Chromium";
  /** Whether the script was sent to the page. */
  started = false;
  /** @type {string[]} */
  warnings = [];
  /** @type {AgentReport | undefined} */
  report;

  /** @param {string} warning */
  warn = (warning) => {
    const MAX_WARNINGS = 10;
    if (this.warnings.length < MAX_WARNINGS && !this.warnings.includes(warning)) this.warnings.push(warning);
  };
}

/**
 * Refuses a reply that a browser would not show as a document.
 *
 * @param {import("playwright").Response} hop
 */
function checkPage(hop) {
  const [status, place] = [hop.status(), show(hop.url())];
  if (status === 204 || status === 205) throw new Failure("http_error", `${place} answered HTTP ${status}, which carries no page.`);
  const [type, disposition] = ["content-type", "content-disposition"].map((name) => (hop.headers()[name] ?? "").split(";")[0].trim().toLowerCase());
  const isDocument = /^text\/(?!(csv|tab-separated-values|tsv|calendar|vcard|x-vcard|rtf)$)|^(application\/javascript)?$|(json|xml)$/.test(type);
  if (status >= 300 || (isDocument && disposition !== "attachment")) return;
  throw new Failure("unsupported", `${place} is a download (${type}), not a page. Save it with a download tool such as curl, or run the template on the page that links to it.`);
}

/** The course of one run in its tab. It follows apimemcp's browser engine step for step. */
export class PageVisit {
  /**
   * @param {Tab} tab
   * @param {Options} options
   * @param {Progress} progress
   */
  constructor(tab, { url, allowStatus }, progress) {
    this.tab = tab;
    this.url = url;
    this.allowStatus = allowStatus;
    this.progress = progress;
  }

  /** @returns {Promise<string>} The script's value as JSON. */
  async run() {
    await this.navigate();
    const answer = (await this.waitUntilReady()) || (await (script.mayWrite ? this.extractWriting() : this.extract()));
    const kind = answer.slice(0, answer.indexOf(":"));
    const text = answer.slice(kind.length + 1);
    if (kind !== "data" && kind !== "empty") throw new Failure(kind, text);
    const bytes = Buffer.byteLength(text);
    if (bytes > shared.maxResultBytes) {
      throw new Failure("too_large", `The script returned ${bytes >> 20} MB of JSON; the limit is ${shared.maxResultBytes >> 20} MB. Return fewer fields or items.`);
    }
    if (kind === "empty") this.progress.warn("The script found nothing. If the page should have data, check the selectors or set a readySelector.");
    return text;
  }

  async navigate() {
    this.progress.doing = "loading the page";
    const error = await this.tab.page.goto(this.url.href, { waitUntil: "domcontentloaded" }).then(() => null, (error) => error);
    const hop = this.tab.hops.at(-1);
    if (hop) checkPage(hop);
    // For an error status with no body Chromium shows a page of its own, and calls that a failure.
    if (error && hop && hop.status() >= 400) {
      const answered = `${show(hop.url())} answered HTTP ${hop.status()}.`;
      if (hop.status() === 401) throw new Failure("login_required", `${answered} Pass the cookies of a signed-in session.`);
      throw new Failure("http_error", `${answered} Check the URL.`);
    }
    if (!error || /interrupted by another navigation/.test(error)) return;
    if (/Download is starting/.test(error)) throw new Failure("unsupported", `${show(this.url)} is a download, not a page.`);
    if (/ERR_UNSAFE_REDIRECT/.test(error)) throw new Failure("denied", `${show(this.url)} leads to an address that is not http or https.`);
    if (/ERR_BLOCKED_BY_CLIENT/.test(error)) throw new Failure("denied", `${show(this.url)} redirects to a link-local address, which is never fetched.`);
    const cause = /net::ERR_\w+/.exec(reason(error));
    throw cause ? new Failure("network_error", `Could not load ${show(this.url)}: ${cause}. Check the address, the network and the proxy.`) : error;
  }

  /** @returns {Promise<string | undefined>} A verdict against the page, given first so that an error page does not use up the time. */
  async waitUntilReady() {
    const { waitStrategy, readySelector } = template;
    const waits = template.engine !== "static" && (waitStrategy === "load" || waitStrategy === "networkidle");
    if (!waits && !readySelector) return;
    const { answer } = await this.ask(true, () => `check(${JSON.stringify(this.describe())})`);
    if (answer) return answer;
    if (waits) {
      this.progress.doing = `waiting for ${waitStrategy}`;
      await this.tab.page.waitForLoadState(waitStrategy, { timeout: waitStrategy === "load" ? 0 : this.patienceMs() }).catch((error) => {
        if (error.name !== "TimeoutError") throw error;
        this.progress.warn("The network never went idle, so the script ran without waiting further. A readySelector is quicker and surer.");
      });
    }
    if (readySelector) await this.waitForSelector(readySelector);
  }

  /** @param {string} selector */
  async waitForSelector(selector) {
    const named = `readySelector ${JSON.stringify(selector)}`;
    this.progress.doing = `waiting for the ${named}`;
    const locator = this.tab.page.locator(selector).first();
    const matches = await (template.engine === "static" ? locator.count() : locator.waitFor({ state: "attached" })).catch((error) => {
      throw /selector/i.test(reason(error)) ? new Failure("invalid_input", `The ${named} is not valid: ${reason(error)}.`) : error;
    });
    if (matches === 0) {
      throw new Failure("unsupported", `Nothing in the page as served matches the ${named}, and a static template does not run the page's scripts. Set its engine to "browser".`);
    }
  }

  /** Runs a script that only reads, and once more if the page was not finished. */
  async extract() {
    const first = await this.runScript();
    if (!first.premature || template.engine === "static") return first.answer;
    this.progress.doing = "waiting for the page to finish loading";
    await this.follow(true, () => `settle(${this.patienceMs()})`);
    await this.tab.blockWrites();
    return (await this.runScript()).answer;
  }

  /** Runs a script that may write, only once, and keeps the page until what it sent has been answered. */
  async extractWriting() {
    const WRITE_GRACE_MS = 50;
    const pending = this.tab.trackRequests();
    const { answer } = await this.runScript();
    this.progress.doing = "waiting for the script's requests";
    const deadline = performance.now() + this.patienceMs();
    await timers.setTimeout(WRITE_GRACE_MS);
    while (pending.size > 0 && performance.now() < deadline) await timers.setTimeout(10);
    if (pending.size > 0) this.progress.warn("A request was still unanswered when the page was closed.");
    return answer;
  }

  async runScript() {
    this.progress.doing = "running the script";
    this.progress.started = true;
    const needs = script.readsImages ? "load" : script.readsStyles ? "styles" : "";
    const job = () => JSON.stringify({ visit: this.describe(), input: {}, needs, patienceMs: this.patienceMs() });
    const report = await this.ask(!script.mayWrite, () => `run(${script.code}, ${job()})`);
    if (report.impatient) this.progress.warn("The page's styles or images had not loaded in time, and the script's value depends on them.");
    return report;
  }

  /**
   * Like follow, for the agent's methods that return a report.
   *
   * @param {boolean} repeatable
   * @param {() => string} call
   * @returns {Promise<AgentReport>}
   */
  async ask(repeatable, call) {
    const report = await this.follow(repeatable, call);
    if (report.url.startsWith("http")) return (this.progress.report = report);
    throw new Failure("network_error", `${show(this.url)} sent the browser on to a page that could not be loaded.`);
  }

  /**
   * Calls a method of the agent, in the next document too if the page replaces itself meanwhile.
   *
   * @param {boolean} repeatable
   * @param {() => string} call
   */
  async follow(repeatable, call) {
    const MAX_SCRIPT_REDIRECTS = 5;
    for (let i = 0; i < MAX_SCRIPT_REDIRECTS; i++) {
      const value = await this.tab.evaluate(`${shared.agent}.${call()}`);
      if (value !== undefined) return value;
      if (!repeatable) {
        throw new Failure("outcome_unknown", "The page navigated away before the script returned. What it did may have taken effect; check before running it again.");
      }
    }
    throw new Failure("network_error", `${show(this.url)} keeps replacing itself with another page.`);
  }

  /** What was asked for and what the server said, for the agent to judge. */
  describe() {
    const hop = this.tab.hops.at(-1);
    return {
      host: this.url.hostname,
      // Chromium escapes these two, and Node does not.
      path: this.url.pathname.replace(/[|^]/g, encodeURIComponent),
      domain: template.domainPattern,
      status: hop?.status() ?? 0,
      allowStatus: this.allowStatus,
      challenged: shared.challengeHeaders.some((name) => hop?.headers()[name]),
    };
  }

  /** How long to wait for something optional, leaving time for the script. */
  patienceMs() {
    const MAX_PATIENCE_MS = 5000;
    return Math.max(1, Math.min(MAX_PATIENCE_MS, (this.progress.deadline - performance.now()) / 2));
  }
}
