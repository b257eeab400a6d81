import { Failure, mayHaveWritten, secrets } from "./failure.mjs";
import { Filler } from "./fill.mjs";
import { calls, parts, script, template } from "./generated.mjs";
import { failureIn, isOffset, joinPages, rowsOf } from "./join.mjs";
import { performJudged } from "./judge.mjs";
import { isEmptyJson, textsOf } from "./json.mjs";
import { resolveLink } from "./link.mjs";
import { parseAnswer } from "./progress.mjs";
import { loadParser, Reply } from "./reply.mjs";
import { Session } from "./session.mjs";
/** @import { Call } from "./generated.mjs" */
/** @import { ListPage } from "./join.mjs" */
/** @import { Options } from "./options.mjs" */
/** @import { Progress, Value } from "./progress.mjs" */

/** The course of one run of a template's requests. It follows apimemcp's engine step for step. */
class Calling {
  last = calls[calls.length - 1];
  /** Counts the latest pages that had no rows. */
  rowless = 0;
  /** @type {Awaited<ReturnType<typeof loadParser>>} */
  parser;

  /**
   * @param {Options} options
   * @param {Progress} progress
   * @param {AbortSignal} signal Ends its requests.
   */
  constructor(options, progress, signal) {
    this.options = options;
    this.progress = progress;
    this.session = new Session(options, signal);
    progress.jar = this.session.jar;
    /** @type {Map<string, string | undefined>} */
    this.values = new Map(parts.inputs?.declared.map(({ name }) => [name, options.input?.json(name)]));
    const { param, cursor } = template.paginate ?? {};
    if (param && !this.values.get(param)) this.values.set(param, cursor ? undefined : isOffset(param) ? "0" : "1");
  }

  /** @returns {Promise<Value>} */
  async run() {
    if (template.allowlist && script.code)
      throw new Failure("denied", "The script of a registry template runs only in Chromium, so it cannot follow requests.");
    // Inputs that do not fit are refused before anything is sent.
    for (const call of calls) new Filler(call, this.values).request();
    this.parser = await loadParser();
    for (const [index, call] of calls.slice(0, -1).entries()) {
      await this.send(call)
        .then((reply) => this.capture(call, reply))
        .catch((error) => Promise.reject(failureIn(`Request ${index + 1} of ${calls.length}`, error)));
    }
    const first = await this.page(this.last);
    this.progress.evidence.pages = [first.evidence];
    if (!template.paginate) return first;
    const { param, cursor, maxPages } = template.paginate;
    // Only a counted page may be missing without fault.
    const rules = { param: cursor ? undefined : param, maxPages: this.options.maxPages ?? maxPages, onPage: this.progress.notePage };
    const value = await joinPages(rules, first, this.progress.evidence);
    if (param && value.countsRows && first.evidence.position === "1" && !this.options.input?.json(param)) {
      throw new Failure("invalid_input", `${param} counts rows, not pages, so starting at 1 may skip one. Declare it in inputSchema with the default 0.`);
    }
    return value;
  }

  /** @param {Call} call */
  async send(call) {
    const { progress, session } = this;
    const request = new Filler(call, this.values).request();
    const before = session.route.sent;
    const wroteBefore = progress.started;
    Object.assign(progress, { doing: `waiting for ${request.url.host}`, started: wroteBefore || call.writes, report: undefined });
    const response = await session.fetch(request).catch((error) => {
      if (session.route.sent === before) progress.started = wroteBefore;
      if (session.route.sent === before || !call.writes || !template.mayWrite || error.code !== "network_error") throw error;
      throw new Failure("outcome_unknown", `${error.message} The request may have taken effect; check before running it again.`);
    });
    progress.report = { answer: "", url: response.url.href, status: response.status };
    const reply = new Reply(response, this.parser);
    const verdict = reply.verdict(request.url, this.options);
    if (/^(http_error|$)/.test(verdict) && response.status < 429 && call.signsIn && reply.asksForPassword) {
      throw new Failure("login_required", `${reply.place} did not accept the login, and asks for it again.`);
    }
    if (verdict) parseAnswer(verdict);
    if (call.graphQL) reply.checkGraphQL();
    return reply;
  }

  /**
   * @param {Call} call
   * @param {Reply} reply
   */
  capture(call, reply) {
    for (const [name, capture] of Object.entries(call.capture ?? {})) {
      const value = capture.cookie ? JSON.stringify(this.session.cookie(reply.response.url, capture.cookie)) : reply.find(capture);
      if (!value) throw reply.lacks("step_failed", `has no value to capture as ${name}. The site may have changed.`);
      this.values.set(name, value);
      this.progress.captured[name] = textsOf(value).join();
      // A shorter one may be an id that a message needs to make sense.
      secrets.push(...textsOf(value).filter((text) => text.length >= 12));
    }
  }

  /**
   * @param {Call} call
   * @returns {Promise<ListPage>}
   */
  async page(call) {
    const { paginate } = template;
    const { param = "", cursor } = paginate ?? {};
    const reply = await this.send(call);
    this.capture(call, reply);
    const position = cursor ? "" : textsOf(this.values.get(param)).join();
    const evidence = { asked: reply.asked, url: reply.response.url.href, status: reply.response.status, position, reply: reply.evidence(cursor) };
    if (paginate && evidence.reply.isBlank) return { json: "null", empty: true, evidence };
    if (template.isSignIn && !script.code && !reply.json) return { json: `{"status":${evidence.status}}`, empty: false, evidence };
    const link = paginate?.next && reply.link(paginate.next);
    const timeLeft = Math.max(1, Math.ceil(this.progress.deadline - performance.now()));
    const { value, observed } = script.code ? await reply.runScript(this.options.input?.argument ?? "{}", timeLeft, param) : { value: reply.data(call) };
    const page = { ...value, evidence: { ...evidence, ...observed } };
    if (param && !cursor) return { ...page, next: (step) => this.turn(reply, this.countUp(param, step)) };
    const next = cursor ? reply.cursor(cursor) : JSON.stringify(link);
    if (!next || isEmptyJson(next) || next === "false") return page;
    // Some APIs name a next page after one whose rows were all filtered out, and some name one for ever.
    this.rowless = rowsOf(page) ? 0 : this.rowless + 1;
    return cursor && this.rowless > 0 && this.rowless < 3 ? this.turn(reply, next) : { ...page, next: () => this.turn(reply, next) };
  }

  /**
   * @param {string} param
   * @param {number} step
   */
  countUp(param, step) {
    const current = this.values.get(param) ?? "";
    if (!/^"?\d{1,15}"?$/.test(current)) throw new Failure("invalid_input", `The input ${param} is not a page number.`);
    return current.replace(/\d+/, (digits) => String(Number(digits) + step));
  }

  /**
   * @param {Reply} from
   * @param {string} next The JSON of a value for the param, or else of a link.
   */
  turn(from, next) {
    const { last } = this;
    if (template.paginate?.param) {
      this.values.set(template.paginate.param, next);
      return this.page(last);
    }
    const [target, own] = [resolveLink(textsOf(next).join(","), from.response.url), new URL(last.url).origin];
    if (target.origin !== own) throw new Failure("off_domain", `The next page is on ${target.origin}, and the request's headers are only for ${own}.`);
    // The site's braces are not slots.
    return this.page({ method: "GET", url: target.href.split("#")[0].replace(/[{}]/g, encodeURIComponent), headers: last.headers, data: last.data });
  }
}

parts.runCalls = async (options, progress, cancelled) => {
  const late = progress.startClock(options.timeoutMs);
  const judged = performJudged(options, progress, (settings, course) => new Calling(settings, course, progress.signal).run());
  return Promise.race([cancelled, late, judged]).catch((error) => {
    if (!progress.started || !template.mayWrite) throw error;
    if (["timeout", "cancelled"].includes(error.code)) throw mayHaveWritten(error);
    // The judge has said so itself.
    if (error.data || !["not_verified", "script_error", "step_failed", "unsupported"].includes(error.code)) throw error;
    throw new Failure(error.code, `${error.message} A request that may write was sent, so check before repeating the run.`);
  });
};
