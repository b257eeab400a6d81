import timers from "node:timers/promises";
import { RequestLog, IDLE_SLICE_MS, isRecent, MAX_PATIENCE_MS, poll } from "./calm.mjs";
import { errorText } from "./errortext.mjs";
import { Failure, reason, show } from "./failure.mjs";
import { known, parts, script, shared, template } from "./generated.mjs";
import { isOnSite } from "./options.mjs";
import { parseAnswer, statusFailure } from "./progress.mjs";
/** @import { Options } from "./options.mjs" */
/** @import { AgentReport, Progress } from "./progress.mjs" */
/** @import { Tab } from "./tab.mjs" */

export const mayRepeatScript = !script.mayWrite || !template.mayWrite;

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
  throw new Failure(
    "unsupported",
    `${place} is a download (${type}), not a page. ` +
      `Save it with batch_download_assets or \`apimemcp download\`, or run the template on the page that links to it.`,
  );
}

/** The course of one run in its tab. It follows apimemcp's browser engine step for step. */
export class PageVisit {
  /**
   * What the page in front is judged against. Undefined takes it to be the page that was wanted.
   *
   * @type {URL | undefined}
   */
  target;
  /** Whether the wait is for the data, whether that data lacks something, and whether the page has just been given its time to catch up. */
  reading = false;
  thorough = false;
  waited = false;
  /** @type {SummaryOrder} */
  summary = {};

  /**
   * @param {Tab} tab
   * @param {Options} options
   * @param {Progress} progress
   */
  constructor(tab, options, progress) {
    this.tab = tab;
    this.options = options;
    this.progress = progress;
    this.requests = new RequestLog(tab.page.context(), tab.devtools);
    this.known = options.domainMatched ? known : {};
    /** Until when a request to the site is waited for, leaving time for the script. */
    this.requestDeadline = progress.deadline - Math.min((progress.deadline - performance.now()) / 5, 2000);
  }

  get here() {
    return this.tab.page.url().startsWith("http") ? new URL(this.tab.page.url()) : this.options.url;
  }

  async run() {
    const { progress, requests } = this;
    progress.doing = "loading the page";
    try {
      await (parts.replay?.(this) ?? this.navigate(this.options.url));
      for (const entry of requests.log) entry.elsewhere ||= entry.began < requests.lastPage;
      Object.assign(this, { reading: true, summary: { always: Boolean(this.options.maxPages) } });
      if (parts.paginate) return await parts.paginate(this);
      const report = await this.read();
      progress.evidence.pages = [this.evidenceOf(report)];
      return parseAnswer(report.answer);
    } finally {
      // A static template runs none of the page's code.
      if (template.engine !== "static") progress.evidence.requests = await requests.exchanges();
    }
  }

  /** @param {AgentReport} report */
  evidenceOf({ url, status, observed }) {
    return { asked: this.target?.href, url, status, ...observed };
  }

  /** What the page in front knows of its requests. One that is going away has nothing to say. */
  async observeCalls() {
    return { calls: await this.tab.evaluate(`${shared.agent}.notes(${this.wait})`).catch(() => undefined) };
  }

  /** @returns {Promise<AgentReport>} With the data of the page in front. */
  async read() {
    await this.waitUntilReady();
    if (script.code) return script.mayWrite ? this.extractWriting() : this.extract();
    const answer = `data:{"completedSteps":${this.options.steps.length}}`;
    return (this.progress.report = { answer, url: this.tab.page.url(), status: this.tab.lastHop()?.status() ?? 0, observed: await this.observeCalls() });
  }

  /** @param {URL} url */
  async navigate(url) {
    this.tab.trail.admit(url);
    this.target = url;
    const before = this.tab.lastHop();
    const error = await this.tab.page.goto(url.href, { waitUntil: "domcontentloaded" }).then(
      () => null,
      (error) => error,
    );
    const hop = this.tab.lastHop();
    if (hop && hop !== before) {
      checkPage(hop);
      // For an error status with no body Chromium shows a page of its own, and calls that a failure.
      if (error && hop.status() >= 400) throw statusFailure(hop);
    }
    if (!error || errorText.isInterrupted(error)) return;
    if (errorText.isDownload(error)) throw new Failure("unsupported", `${show(url)} is a download, not a page.`);
    if (errorText.isUnsafeRedirect(error)) throw new Failure("denied", `${show(url)} leads to an address that is not http or https.`);
    if (errorText.isBlockedByClient(error)) throw new Failure("denied", `${show(url)} redirects to a link-local address, which is never fetched.`);
    const cause = errorText.netError(error);
    throw cause ? new Failure("network_error", `Could not load ${show(url)}: ${cause}. Check the address, the network and the proxy.`) : error;
  }

  get waitsForLoad() {
    return template.engine !== "static" && (template.waitStrategy === "load" || template.waitStrategy === "networkidle");
  }

  async waitUntilReady() {
    if (!this.waitsForLoad && !template.readySelector) return;
    // This comes first so that an error page does not use up the time.
    await this.check();
    await this.waitForLoad();
    if (template.readySelector) await this.waitForSelector(template.readySelector);
  }

  /** Has the agent judge the page in front, and throws a verdict against it. */
  async check() {
    const { answer } = await this.ask(true, () => `${shared.agent}.check(${JSON.stringify(this.describe())})`);
    if (answer) parseAnswer(answer);
  }

  async waitForLoad() {
    if (!this.waitsForLoad) return;
    const { waitStrategy } = template;
    this.progress.doing = `waiting for ${waitStrategy}`;
    await this.tab.page.waitForLoadState(waitStrategy, { timeout: waitStrategy === "load" ? 0 : this.patienceMs() }).catch((error) => {
      if (error.name !== "TimeoutError") throw error;
      this.progress.warn("The network never went idle, so the script ran without waiting further. A readySelector is quicker and surer.");
    });
  }

  /** @param {string} selector */
  async waitForSelector(selector) {
    const named = `readySelector ${JSON.stringify(selector)}`;
    this.progress.doing = `waiting for the ${named}`;
    this.waited = false;
    const locator = this.tab.page.locator(selector).first();
    const matches = await (template.engine === "static" ? locator.count() : locator.waitFor({ state: "attached" })).catch((error) => {
      throw errorText.isBadSelector(error) ? new Failure("invalid_input", `The ${named} is not valid: ${reason(error)}.`) : error;
    });
    if (matches === 0) {
      throw new Failure(
        "unsupported",
        `Nothing in the page as served matches the ${named}, and a static template does not run the page's scripts. Set its engine to "browser".`,
      );
    }
  }

  /** Gives the page its time to catch up, unless it has just had that. */
  async prepare() {
    if (!this.waited && template.engine !== "static") {
      await this.check();
      await this.catchUp();
    }
    this.waited = false;
  }

  /** Runs a script that only reads, and once more if it found too little. */
  async extract() {
    await this.prepare();
    const first = await this.runScript();
    if (!first.premature || template.engine === "static") return first;
    this.progress.doing = "waiting for the page to finish loading";
    this.thorough = true;
    await this.follow(true, () => `${shared.agent}.settle(${this.patienceMs()}, ${this.wait})`);
    await this.pollPastRequests(0, () => this.isCalm());
    await this.tab.blockWrites();
    const second = await this.runScript();
    this.thorough = false;
    // The next page may be fetched with a POST.
    if (parts.paginate) await this.tab.page.context().unrouteAll();
    return second;
  }

  /** Runs a script that may write, only once, and keeps the page until what it sent has been answered. */
  async extractWriting() {
    const WRITE_GRACE_MS = 50;
    // Only now may a page that replaces itself be followed.
    await this.check();
    await this.prepare();
    const began = performance.now();
    this.requests.markAction(this.requests.action + 1);
    const report = await this.runScript();
    this.progress.doing = "waiting for the script's requests";
    await timers.setTimeout(WRITE_GRACE_MS);
    // A timer may send it later, and on a busy machine so may a form.
    await poll(this.patienceMs(), () => this.requests.lastPage > began || this.isCalm());
    // Even a GET may be what the script is there to send.
    await poll(this.patienceMs(), () => !this.requests.has((entry) => !entry.isScript && entry.began > began));
    await this.awaitWrites(began);
    return report;
  }

  /** @param {number} since */
  async awaitWrites(since) {
    if (template.mayWrite) await poll(this.requestDeadline - performance.now(), () => !this.requests.isWriting(since));
  }

  runScript() {
    return this.callWithScript(`${shared.agent}.run`);
  }

  /** @param {string} callee A function of the page's that takes the script and its job. */
  async callWithScript(callee) {
    this.progress.doing = "running the script";
    this.progress.started = true;
    const interacts = this.options.steps.length > 0 || (parts.paginate && !template.paginate?.param && template.engine !== "static");
    const needs = script.readsImages ? "load" : script.readsStyles || interacts ? "styles" : "";
    const input = this.options.input?.argument ?? "{}";
    const order = { needs, requestMs: this.requestDeadline - performance.now(), selectors: this.known.selectors, summary: this.summary };
    const job = () => `{"input":${input},"wait":${this.wait},${JSON.stringify({ ...order, visit: this.describe(), patienceMs: this.patienceMs() }).slice(1)}`;
    const report = await this.ask(mayRepeatScript, () => `${callee}(${script.code}, ${job()})`);
    if (report.impatient && (script.readsStyles || script.readsImages)) {
      this.progress.warn("The page's styles or images had not loaded in time, and the script's value depends on them.");
    }
    const hop = this.tab.lastHop();
    const markup = report.endsOpen && hop?.headers()["content-encoding"] ? await hop.text().catch(() => "") : "";
    // Chromium shows a compressed page whose stream was cut as far as it goes.
    if (markup && !/<\/(body|html)\s*>/i.test(markup) && (await this.tab.evaluate(`${shared.agent}.isCutShort(${JSON.stringify(markup)})`))) {
      throw new Failure(
        "network_error",
        `Could not load ${show(report.url)}: the page breaks off in the middle. Check the address, the network and the proxy.`,
      );
    }
    return report;
  }

  get isPassive() {
    return this.reading && this.requests.action === 0;
  }

  /** The JSON of the agent's Wait. */
  get wait() {
    return JSON.stringify({
      domain: template.domainPattern,
      roles: this.known.activity,
      passive: this.isPassive,
      reads: this.reading,
      thorough: this.thorough,
    });
  }

  /** @param {boolean} ownOnly Whether the page still lacks a script that may matter. */
  lacksScript(ownOnly) {
    const isOwn = (/** @type {URL} */ url) => url.host === this.options.url.host || isOnSite(url);
    return (
      (this.thorough || this.known.activity?.load !== "ignored") &&
      this.requests.isLoading((entry) => isOwn(new URL(entry.url)) || (!ownOnly && isRecent(entry)))
    );
  }

  /**
   * Whether the page in front has caught up with what was done to it, and so have the frames at the end of these chains.
   *
   * @param {(string[] | undefined)[]} frames
   */
  async isCalm(frames = []) {
    const call = `${shared.agent}.idle(${IDLE_SLICE_MS}, ${this.wait})`;
    if (!(await this.follow(true, () => call))) return false;
    const inFrame = /** @type {() => boolean} */ (new Function("roots", `return roots.length === 0 || ${call}`));
    for (const frame of frames) {
      // An error means that the frame is changing its document.
      if (
        frame &&
        !(await this.tab
          .locate(":root", frame)
          .evaluateAll(inFrame)
          .catch(() => false))
      )
        return false;
    }
    return !(this.isPassive ? this.lacksScript(false) : this.requests.isBusy());
  }

  catchUp() {
    return this.pollPastRequests(this.patienceMs(), () => this.isCalm());
  }

  /**
   * Like poll, except that the limit does not end a wait for the site's answer to a request.
   *
   * @param {number} limitMs
   * @param {() => boolean | Promise<boolean>} done
   */
  async pollPastRequests(limitMs, done) {
    const timeLeft = () => Math.max(0, this.requestDeadline - performance.now());
    for (let wasWaiting = false; !(await poll(limitMs, done)); limitMs = Math.min(1000, timeLeft())) {
      const outstanding = await this.tab.evaluate(`${shared.agent}.outstanding(${this.wait})`).catch(() => "");
      const isWaiting = timeLeft() > 0 && (outstanding === "site" || (this.reading && this.lacksScript(true)));
      // After the answer comes one more round, in which the page can show it.
      if (!isWaiting && !wasWaiting) return false;
      wasWaiting = isWaiting;
    }
    return true;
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
    throw this.notAPage(report.url);
  }

  /** @param {string} address What the page in front shows, which no server sent. */
  notAPage(address) {
    if (!address.startsWith("chrome-error:")) return new Failure("denied", "The page went to an address that is not http or https.");
    const hop = this.tab.lastHop();
    if (hop && hop.status() >= 400) return statusFailure(hop);
    return new Failure("network_error", `${show(this.options.url)} sent the browser on to a page that could not be loaded.`);
  }

  /**
   * Evaluates a call, in the next document too if the page replaces itself meanwhile.
   *
   * @param {boolean} repeatable
   * @param {() => string} call
   */
  async follow(repeatable, call) {
    const MAX_SCRIPT_REDIRECTS = 5;
    for (let i = 0; i < MAX_SCRIPT_REDIRECTS; i++) {
      const value = await this.tab.evaluate(call());
      if (value !== undefined) return value;
      if (!repeatable) {
        throw new Failure(
          "outcome_unknown",
          "The page navigated away before the script returned. What it did may have taken effect; check before running it again.",
        );
      }
    }
    throw new Failure("network_error", `${show(this.options.url)} keeps replacing itself with another page.`);
  }

  /** What was asked for and what the server said, for the agent to judge. */
  describe() {
    const [hop, target] = [this.tab.lastHop(), this.target ?? this.here];
    return {
      host: target.hostname,
      // Chromium escapes these two, and Node does not.
      path: target.pathname.replace(/[|^]/g, encodeURIComponent) + target.search,
      domain: template.domainPattern,
      status: hop?.status() ?? 0,
      allowStatus: this.options.allowStatus,
      hasSession: this.options.hasSession,
      challenged: shared.challengeHeaders.some((name) => hop?.headers()[name]),
      doubt: !mayRepeatScript
        ? ""
        : this.options.cookies.length > 0
          ? "any"
          : this.options.steps.some(({ vault }) => vault === "password")
            ? "typed"
            : "fruitless",
    };
  }

  /** How long to wait for something optional, leaving time for the script. */
  patienceMs() {
    return Math.max(1, this.withinRun(MAX_PATIENCE_MS));
  }

  /** @param {number} wantedMs An optional wait, which is cut to half of the time that the run has left. */
  withinRun(wantedMs) {
    return Math.min(wantedMs, (this.progress.deadline - performance.now()) / 2);
  }
}
