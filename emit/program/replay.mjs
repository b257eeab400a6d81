import timers from "node:timers/promises";
import { act, awaitCondition, awaitLabel, countMatches, explainStep, INVALID, limitOf, notFound, within } from "./act.mjs";
import { isRead, poll } from "./calm.mjs";
import { Failure } from "./failure.mjs";
import { parts, script, steps } from "./generated.mjs";
import { resolveLink } from "./link.mjs";
import { Tabs } from "./tabs.mjs";
/** @import { Step } from "./generated.mjs" */
/** @import { PageVisit } from "./visit.mjs" */

/** The course of a template's steps. It follows apimemcp's browser engine step for step. */
class Replay {
  /** The index of the last step that acted, which answers for where the page lands. */
  actor = -1;
  /** The navigations up to that step, or up to the last waitForNavigation. */
  before = { ofPages: 0, ofFrames: 0, tabs: 0 };
  /** The response that was last given a verdict in each page. */
  judged = new Map();

  /** @param {PageVisit} visit */
  constructor(visit) {
    this.visit = visit;
    this.tab = visit.tab;
    this.steps = visit.options.steps;
    this.tabs = new Tabs(visit.tab, visit.options.watch);
  }

  /** Loads the start page, runs the steps and returns once the page has caught up with them. */
  async run() {
    const { progress, options } = this.visit;
    await this.tabs.start();
    // A page may choose its layout as it loads.
    if (this.steps[0].type === "resize") await this.resize(this.steps[0]);
    await this.visit.navigate(options.url);
    await this.admit(this.steps);
    const began = performance.now();
    await steps(async (step, action) => {
      const index = progress.steps.length;
      progress.doing = `at step ${index + 1} (${step.type})`;
      const selector = await this.perform(index, action).catch((error) => Promise.reject(this.failure(index, error)));
      progress.steps.push({ step: index + 1, type: step.type, selector, fallback: (selector && selector !== step.selectors?.[0]) || undefined });
    }, options.input);
    progress.doing = "waiting for the page to catch up with the last step";
    await this.finish(began);
  }

  /**
   * @param {number} index
   * @param {Parameters<typeof act>[2]} action
   * @returns {Promise<string | void>} The selector that was used, if any.
   */
  async perform(index, action) {
    const step = this.steps[index];
    const deadline = performance.now() + limitOf(step);
    if (step.ifGiven?.some((name) => this.visit.options.input?.json(name) === undefined)) return;
    if (step.type === "wait") return timers.setTimeout(step.durationMs, undefined, { ref: false });
    if (step.type === "waitForNavigation") return this.awaitNavigation(step);
    const used = await (step.selectors ? this.find(step) : this.reach(step));
    // A slow page may have used up the time before the element could be looked for.
    const limit = Math.max(deadline - performance.now(), Math.min(limitOf(step), 1000));
    if (step.type === "resize") return this.resize(step);
    if (used && step.says) await awaitLabel(this.tab.locate(used, step.frame).first(), step.says, limit);
    if (used && step.condition) return awaitCondition(this.tab.locate(used, step.frame), step, limit).then(() => used);
    if (step.type === "waitForElement") return used && this.attempt(step, used, limit, action).then(() => used);

    this.actor = index;
    this.before = { ...this.tabs.count };
    this.visit.target = undefined;
    this.visit.progress.started = true;
    this.visit.requests.markAction(index + 1);
    const dialog = (this.tab.expected = step.dialog ? { accept: step.dialog === "accept", text: step.dialogText, seen: false } : undefined);
    if (step.type === "navigate") {
      await this.visit.navigate(resolveLink(step.url ?? "", this.visit.here));
      await this.admit(this.steps.slice(index + 1));
    } else {
      await this.attempt(step, used ?? (step.type === "press" ? ":root, :focus >> nth=-1" : ":root"), limit, action);
    }
    // The page may ask its server first.
    if (dialog) await poll(this.visit.withinRun(limit), () => dialog.seen || this.caughtUp(step));
    this.tab.expected = undefined;
    return used;
  }

  /** @param {Step} step */
  resize({ width = 0, height = 0 }) {
    return this.tab.page.setViewportSize({ width, height });
  }

  /**
   * @param {Step} step
   * @param {string} selector
   * @param {number} limitMs
   * @param {Parameters<typeof act>[2]} action
   */
  async attempt(step, selector, limitMs, action) {
    const context = this.tab.page.context();
    context.setDefaultTimeout(limitMs);
    try {
      await act(this.tab.locate(selector, step.frame).first(), step, action);
    } catch (error) {
      const failure = !this.tabs.closedItself(error) && explainStep(step, error);
      if (failure) throw failure;
    } finally {
      context.setDefaultTimeout(0);
    }
  }

  /**
   * The first selector is taken as soon as it matches. A fallback may fit the view that is about to
   * go, so it is taken only on a calm page, or after half the step's time on one that never rests.
   *
   * @param {Step} step
   * @returns {Promise<string | undefined>} Undefined if the element is to be hidden and a calm page has none.
   */
  async find(step) {
    const began = performance.now();
    /** @type {number[] | undefined} */
    let matches;
    let best = -1;
    /** @returns {Promise<"found" | "candidate" | undefined>} A candidate lacks only a calm page. */
    const look = async (/** @type {boolean} */ calm) => {
      const { ready, unchanged } = await this.arrive(step);
      const counted = ready && (await this.unlessClosed(countMatches(this.tab, step)));
      if (!counted) return;
      matches = counted;
      if (matches.every((count) => count === INVALID)) throw new Failure("step_failed", "No selector is valid.");
      best = matches[0] > 0 ? 0 : matches.indexOf(1);
      if (best >= 0 || step.state === "hidden") return best === 0 || (calm && unchanged) ? "found" : "candidate";
    };
    const wait = step.timeoutMs ? poll : this.visit.pollPastRequests.bind(this.visit);
    const found = await wait(limitOf(step), async () => {
      const seen = await look(performance.now() - began > limitOf(step) / 2);
      return seen === "found" || (seen === "candidate" && (await this.caughtUp(step)) && (await look(true)) === "found");
    });
    if (!found) throw matches ? notFound(step, matches) : noTab(step);
    return step.selectors?.[best];
  }

  /**
   * @template T
   * @param {Promise<T>} work
   */
  unlessClosed(work) {
    return work.catch((error) => (this.tabs.closedItself(error) ? undefined : Promise.reject(error)));
  }

  /**
   * Judges a page that the template asked for by its address, and waits for it.
   *
   * @param {Step[]} following
   */
  async admit(following) {
    await this.judge().catch(async (error) => {
      if (error.code !== "login_required" || !(await this.signsIn(following))) throw error;
      this.visit.target = undefined;
      await this.judge();
    });
    await this.visit.waitForLoad();
  }

  /**
   * Whether the steps type into the sign-in form in front, which is then no surprise.
   *
   * @param {Step[]} following
   */
  async signsIn(following) {
    const credentials = this.tab.locate("input[type=password], input[autocomplete~=username], input[name=identifier]");
    const typedInto = following.flatMap(({ type, selectors = [] }) => (type === "fill" || type === "type" ? selectors : []));
    return (
      await Promise.all(
        typedInto.map((selector) =>
          this.tab
            .locate(selector)
            .and(credentials)
            .count()
            .catch(() => 0),
        ),
      )
    ).some(Boolean);
  }

  async judge() {
    const hop = this.tab.lastHop();
    await this.tab.checkHops();
    await this.visit.check().finally(() => this.judged.set(this.tab.page, hop));
  }

  /**
   * Brings the step's tab to the front, and judges any page that it has landed on.
   *
   * @param {Pick<Step, "tab">} step
   */
  async arrive(step) {
    const was = this.tab.page;
    if (!(await this.tabs.bringToFront(step.tab))) return {};
    const [address, switched] = [this.tab.page.url(), was !== this.tab.page];
    const landed = this.judged.get(this.tab.page) !== this.tab.lastHop();
    if (switched) this.visit.target = undefined;
    try {
      // A blank tab has yet to be filled by its opener.
      if (landed && address !== "about:blank") await this.judge();
      else if (!/^(http|about:blank$)/.test(address)) throw this.visit.notAPage(address);
      return { ready: true, unchanged: !switched && !landed };
    } catch (error) {
      if (this.tabs.closedItself(error)) return {};
      throw this.actor < 0 ? error : this.failure(this.actor, error);
    }
  }

  /**
   * Waits for the tab of a step that has no element.
   *
   * @param {Step} step
   * @returns {Promise<undefined>}
   */
  async reach(step) {
    if (!(await poll(limitOf(step), async () => Boolean((await this.arrive(step)).ready)))) throw noTab(step);
  }

  /**
   * Whether the tabs and frames that the last action and this step concern are calm.
   *
   * @param {Step} step
   */
  async caughtUp(step) {
    const chains = new Map([step.frame, this.steps[this.actor]?.frame].map((frame) => [String(frame), frame]));
    return Boolean(await this.unlessClosed(this.visit.isCalm([...chains.values()]))) && !this.tabs.opening;
  }

  /** @param {Step} step */
  async awaitNavigation(step) {
    const [{ count }, inFrame] = [this.tabs, Boolean(step.frame ?? this.steps[this.actor]?.frame)];
    const navigated = await poll(limitOf(step), async () => {
      // A page that is on its way, however slowly, holds up this call until it is there.
      await this.caughtUp(step);
      return count.ofPages > this.before.ofPages || (inFrame && count.ofFrames > this.before.ofFrames);
    });
    if (!navigated) throw new Failure("step_failed", `The page did not navigate within ${within(step)}. If it changes in place, use waitForElement.`);
    this.before = { ...count };
    await this.reach(step);
    await this.visit.waitForLoad();
  }

  /**
   * Leaves the tab in front that the script is for, with the steps' requests answered.
   *
   * @param {number} began
   */
  async finish(began) {
    const { visit } = this;
    const last = { ...this.steps[this.steps.length - 1] };
    const writing = () => visit.requests.isWriting(began);
    const settled = async () => {
      const { tabs } = this.tabs.count;
      // A tab that the last step opens, or leaves by closing its own, takes the place of the step's.
      if ((tabs > this.before.tabs && this.actor === this.steps.length - 1) || this.tab.page.isClosed()) last.tab = undefined;
      await this.arrive(last);
      const calm = await this.caughtUp(last);
      return this.tabs.count.tabs === tabs && Boolean((await this.arrive(last)).unchanged) && calm && !writing();
    };
    visit.reading = Boolean(script.code);
    if (!(await visit.pollPastRequests(visit.patienceMs(), settled)) && writing()) {
      // A write is worth a longer wait than a page that never rests.
      await visit.awaitWrites(began);
      if (!writing()) await visit.pollPastRequests(visit.patienceMs(), settled);
    }
    visit.waited = true;
    // The page is judged against the link that led to it by redirects.
    let link = this.tab.lastHop()?.request().redirectedFrom();
    while (link?.redirectedFrom()) link = link.redirectedFrom();
    if (link && isRead(link)) visit.target ??= new URL(link.url());
  }

  /**
   * Names the step in a failure. Any other error means that Chromium has ended.
   *
   * @param {number} index
   * @param {unknown} error
   */
  failure(index, error) {
    const OPENING = "Action sequence failed at step";
    if (!(error instanceof Failure) || error.message.startsWith(OPENING)) return error;
    const { type, selectors, frame } = this.steps[index];
    const quoted = (/** @type {string[]} */ list) => list.map((selector) => JSON.stringify(selector));
    const what = type + (selectors ? ` ${quoted(selectors).join(" or ")}` : "") + (frame ? ` in the frame ${quoted(frame).join(" > ")}` : "");
    return new Failure(error.code, `${OPENING} ${index + 1}: ${what}. ${error.message}`);
  }
}

/** @param {Step} step */
function noTab(step) {
  return new Failure(
    "step_failed",
    step.tab === undefined ? `The new tab did not load within ${within(step)}.` : `Tab ${step.tab} was not open within ${within(step)}.`,
  );
}

parts.replay = (visit) => new Replay(visit).run();

parts.listSteps = async (input) => {
  /** @type {Step[]} */
  const list = [];
  await steps(async (step) => void list.push(step), input);
  return list;
};
