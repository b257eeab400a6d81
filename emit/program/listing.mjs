import { IDLE_SLICE_MS } from "./calm.mjs";
import { errorText } from "./errortext.mjs";
import { Failure, reason, show } from "./failure.mjs";
import { paging, parts, shared, template } from "./generated.mjs";
import { isOffset, joinPages, rowsOf } from "./join.mjs";
import { resolveLink } from "./link.mjs";
import { parseAnswer } from "./progress.mjs";
import { mayRepeatScript } from "./visit.mjs";
/** @import { ListPage } from "./join.mjs" */
/** @import { AgentReport, Value } from "./progress.mjs" */
/** @import { PageVisit } from "./visit.mjs" */

const NO_PAGE = { json: "null", empty: true, evidence: {} };

/**
 * Counts the parameter up by step. The rest of the query keeps its order and spelling.
 *
 * @param {string} address
 * @param {string} param
 * @param {number} step
 */
function countUp(address, param, step) {
  const next = new URL(address);
  const pairs = next.search ? next.search.slice(1).split("&") : [];
  const at = pairs.findIndex((pair) => new URLSearchParams(pair).has(param));
  const [key, number] = at < 0 ? String(new URLSearchParams([[param, ""]])).split("=") : pairs[at].split(/=(.*)/);
  if (!/^\d*$/.test(number ?? "")) {
    throw new Failure("invalid_input", `The URL's parameter ${JSON.stringify(param)} is not a page number. Start from a number, or paginate with a next link.`);
  }
  pairs[at < 0 ? pairs.length : at] = `${key}=${BigInt(number || (isOffset(param) ? 0 : 1)) + BigInt(step)}`;
  next.search = pairs.join("&");
  return next;
}

/** The course of a run through the pages of a list. It follows apimemcp's engines step for step. */
class Listing {
  hasLeftFirst = false;

  /** @param {PageVisit} visit */
  constructor(visit) {
    this.visit = visit;
    this.tab = visit.tab;
  }

  /** @returns {Promise<Value>} */
  async run() {
    const { visit } = this;
    if (paging.scroll && !mayRepeatScript) {
      throw new Failure("invalid_input", "Scrolling runs the script many times, and this one may write. If it only reads, mark the template readOnly.");
    }
    visit.summary = { param: paging.param, next: Boolean(paging.next), always: true };
    let report = await visit.read();
    visit.summary.always = false;
    if (paging.scroll && /^(data|empty):/.test(report.answer))
      report = { ...(await visit.callWithScript(`${paging.scroller}.next`)), observed: report.observed };
    const [first] = (visit.progress.evidence.pages = [visit.evidenceOf(report)]);
    const page = await this.pageOf(report);
    const rules = { ...paging, maxPages: visit.options.maxPages ?? paging.maxPages, onPage: visit.progress.notePage };
    const value = await joinPages(rules, { ...page, evidence: { ...page.evidence, ...first } }, visit.progress.evidence);
    visit.progress.report = report;
    return value;
  }

  /**
   * Adds the way on to what was read.
   *
   * @param {AgentReport} report
   * @returns {Promise<ListPage>}
   */
  async pageOf({ answer, url, status, last, observed }) {
    const [page, { param }] = [{ ...parseAnswer(answer), evidence: { status, ...observed } }, paging];
    if (last) return page;
    if (paging.scroll) return { ...page, next: () => this.scroll() };
    if (param) {
      // A redirect may take the parameter out of the address.
      const counted = [new URL(url), this.visit.target].find((address) => address?.searchParams.has(param)) ?? new URL(url);
      const evidence = { ...page.evidence, position: counted.searchParams.get(param) ?? "" };
      const next = async (/** @type {number} */ step) => {
        const target = countUp(counted.href, param, step);
        return this.load(new URL(url), target).catch((error) => {
          if (error.status !== 404) throw error;
          return { json: "null", empty: true, evidence: { asked: target.href, position: target.searchParams.get(param) ?? "", status: 404 } };
        });
      };
      return { ...page, evidence, next };
    }
    const control = await this.findNext();
    if (control === true) return { ...page, next: () => this.click(rowsOf(page)) };
    if (!control) return page;
    const next = resolveLink(control, new URL(url));
    return { ...page, nextUrl: next.href, next: () => this.load(new URL(url), next) };
  }

  markTurn() {
    this.visit.requests.markAction(Math.max(this.visit.requests.action, this.visit.options.steps.length) + 1);
  }

  /** @returns {Promise<string | boolean>} The link's address, true for something to click, false for no next page. */
  async findNext() {
    const named = JSON.stringify(paging.next);
    const find = () =>
      this.tab
        .locate(paging.next ?? "")
        .evaluateAll(/** @type {() => string | boolean} */ (new Function("matches", `return ${paging.pager}.find(matches)`)))
        .catch((error) => {
          throw errorText.isBadSelector(error) ? new Failure("invalid_input", `The selector ${named} of paginate.next is not valid: ${reason(error)}.`) : error;
        });
    // The control may appear later than the rows.
    if (template.engine !== "static") return (await find()) || this.visit.catchUp().then(find);

    // The static engine knows only the markup's own ways to hide a control.
    await this.tab.evaluate("for (const sheet of document.styleSheets) sheet.disabled = true");
    const control = await find();
    if (control === true && (!this.hasLeftFirst || (await this.tab.evaluate(`${paging.pager}.isButton()`)))) {
      throw new Failure("unsupported", `The next page is reached by a click on ${named}, not by a link. Set the template's engine to "browser".`);
    }
    // After pages that were linked, a dead link marks the last one.
    return control !== true && control;
  }

  /**
   * @param {URL} from
   * @param {URL} target
   * @returns {Promise<ListPage>}
   */
  async load(from, target) {
    const { visit } = this;
    this.hasLeftFirst = true;
    visit.progress.doing = `loading ${show(target)}`;
    visit.requests.markAction(visit.requests.action);
    await visit.navigate(target);
    await this.tab.checkHops();
    // The page is judged against the host that we came from, so that no link leads off the site.
    visit.target = Object.assign(new URL(target), { hostname: from.hostname });
    const report = await this.readLater();
    const page = await this.pageOf(report);
    return { ...page, evidence: { ...page.evidence, asked: target.href, url: report.url, position: target.searchParams.get(paging.param ?? "") ?? "" } };
  }

  /** Reads a page that may lie past the end, where the readySelector never comes. */
  async readLater() {
    const [{ visit }, selector] = [this, template.readySelector];
    if (!selector || template.engine === "static") return visit.read();
    await visit.check();
    visit.progress.doing = `waiting for the readySelector ${JSON.stringify(selector)}`;
    let ready = false;
    const over = await this.untilCalm(
      async () =>
        (ready =
          (await this.tab
            .locate(selector)
            .count()
            .catch(() => 0)) > 0),
    );
    if (over && !ready) {
      const report = await visit.runScript();
      if (!mayRepeatScript || (/^(data|empty):/.test(report.answer) && !rowsOf(parseAnswer(report.answer)))) return report;
    }
    return visit.read();
  }

  /**
   * Polls until done is true or the page has stayed calm for a while; false if it stays busy.
   *
   * @param {() => Promise<boolean>} done
   */
  untilCalm(done) {
    // How long a calm page may take to change by a way that we cannot see, such as a WebSocket.
    const TURN_GRACE_MS = 1000;
    let busy = performance.now();
    return this.visit.pollPastRequests(this.visit.withinRun(shared.stepTimeoutMs), async () => {
      if (await done()) return true;
      if (!(await this.visit.isCalm())) busy = performance.now();
      return performance.now() - busy > TURN_GRACE_MS;
    });
  }

  /**
   * Turns the page with a button, and waits until the script sees other rows.
   *
   * @param {string} before
   * @returns {Promise<ListPage>}
   */
  async click(before) {
    const { visit } = this;
    visit.progress.doing = "waiting for the next page";
    this.markTurn();
    await this.tab.evaluate(`${paging.pager}.click()`);
    await visit.catchUp();
    /** @type {ListPage} */
    let page = NO_PAGE;
    const turned = () => ![before, ""].includes(rowsOf(page));
    const over = await this.untilCalm(async () => {
      if (!(await visit.follow(true, () => `${paging.pager}.awaitChange(${IDLE_SLICE_MS})`))) return false;
      await this.tab.checkHops();
      visit.waited = true;
      page = await this.pageOf(await this.readLater());
      return turned() || !mayRepeatScript;
    });
    if (turned()) return page;
    if (over) return { ...NO_PAGE, evidence: await visit.observeCalls() };
    throw new Failure("timeout", `The page was still loading long after the click on ${JSON.stringify(paging.next)}.`);
  }

  async scroll() {
    this.markTurn();
    return this.pageOf(await this.visit.callWithScript(`${paging.scroller}.next`));
  }
}

parts.paginate = (visit) => new Listing(visit).run();
