import { Failure, show } from "./failure.mjs";
import { followedPrograms, follows, parts, shared, template } from "./generated.mjs";
import { resolveLink } from "./link.mjs";
import { membersOf } from "./members.mjs";
import { isOnSite, isWithin } from "./options.mjs";
import { Pace } from "./pace.mjs";
/** @import { runDetail } from "./detail.mjs" */
/** @import { Follow } from "./generated.mjs" */
/** @import { Options } from "./options.mjs" */
/** @import { Progress } from "./progress.mjs" */

/**
 * What a list shares with all the lists beneath it. It has each detail's run, so that none is made twice.
 *
 * @typedef {object} Journey
 * @property {Promise<never>} cancelled
 * @property {ReturnType<typeof followedPrograms>} programs
 * @property {Pace} pace
 * @property {Map<string, ReturnType<typeof runDetail>>} details
 */

/** @typedef {{url?: string, input?: string} & Pick<Options, "flags" | "cookies" | "login" | "session">} Errand One run of a followed template. */
/** @typedef {{row: number, data: string, url?: string, templateId: string, error: string, errorCode: string}} FailedRow */

/** @type {(object: string | undefined, name: string) => string | undefined} */
const memberNamed = (object, name) => (object?.[0] === "{" ? membersOf(object).find(([key]) => JSON.parse(key) === name)?.[1] : undefined);

/** @type {(row: string, field: string) => string | undefined} The member of this name, or else the one at a path such as author.url. */
const fieldOf = (row, field) => memberNamed(row, field) ?? field.split(".").reduce(memberNamed, row);

/** @type {(json: string) => string[]} */
const itemsOf = (json) => membersOf(json).map(([, item]) => item);

/**
 * @param {string | undefined} json
 * @returns {json is string}
 */
const isFilled = (json) => json !== undefined && json !== "null" && (json[0] !== '"' || Boolean(JSON.parse(json).trim()));

/** @type {(members: [string, string][]) => string} Of those with one name, the first gives the place and the last the value. */
const objectOf = (members) => `{${[...new Map(members.map(([key, value]) => [JSON.parse(key), `${key}:${value}`])).values()]}}`;

/**
 * Finds the rows: those of the list that has a followed field, or else the value itself.
 *
 * @param {string} json
 * @returns {{rows: string[], withRows: (rows: string[]) => string | undefined}}
 */
function layoutOf(json) {
  if (json[0] === "[") return { rows: itemsOf(json), withRows: (rows) => `[${rows}]` };
  const hasField = (/** @type {string} */ row) => follows.some(({ fields }) => fields.some((field) => fieldOf(row, field)));
  const [key, list] = membersOf(json).find(([, member]) => member[0] === "[" && itemsOf(member).some(hasField)) ?? [];
  if (key && list) return { rows: itemsOf(list), withRows: (rows) => objectOf([...membersOf(json), [key, `[${rows}]`]]) };
  return { rows: isBare(JSON.parse(json)) || (!hasField(json) && isEmptyList(json)) ? [] : [json], withRows: ([row]) => row };
}

/**
 * Tells {"total": 0, "items": []} from a record that has an empty array among its texts.
 *
 * @param {string} json
 */
function isEmptyList(json) {
  const values = membersOf(json)
    .filter(([key]) => !/^"(q|query|search|term|keyword)"$/i.test(key))
    .map(([, value]) => value);
  return values.includes("[]") && (values.includes("0") || !values.some((value) => value[0] === '"' && isFilled(value)));
}

/** @type {(value: unknown) => boolean} */
const isBare = (value) => (typeof value === "object" ? Object.values(value ?? []).every(isBare) : typeof value === "string" && !value.trim());

/** One entry of the follow setting, in one run. It follows apimemcp's engine step for step. */
class Follower {
  /**
   * @param {Follow} follow
   * @param {Options} options
   * @param {Progress} progress
   * @param {Journey} journey
   */
  constructor(follow, options, progress, journey) {
    this.follow = follow;
    this.options = options;
    this.progress = progress;
    this.journey = journey;
    this.program = journey.programs[follow.template];
  }

  /**
   * Gives the function that puts a row's details into it.
   *
   * @param {string} row
   * @param {URL} page The one that has the row.
   * @returns {Promise<(whole: string) => string>}
   */
  async detailsOf(row, page) {
    const { field, into, input: sources = {}, passed = {} } = this.follow;
    const own = Object.entries(sources)
      .map(([name, source]) => [name, fieldOf(row, source)])
      .filter(([, value]) => isFilled(value));
    const handed = Object.entries(passed)
      .map(([name, source]) => [name, this.options.input?.json(source)])
      .filter(([, value]) => value);
    const input = own.length + handed.length > 0 ? `{${[...own, ...handed].map(([name, value]) => `${JSON.stringify(name)}:${value}`)}}` : undefined;
    const links = field && fieldOf(row, field);
    const isList = links?.[0] === "[";
    if (isList && !into) throw new Failure("invalid_input", `The field ${field} is a list, whose details cannot be merged into the row. Give follow an into.`);
    const urls = field ? (isList ? itemsOf(links) : [links]).filter(isFilled).map((link) => this.resolve(link, page)) : own.length > 0 ? [undefined] : [];
    const settled = await Promise.allSettled(urls.map((url) => this.fetch(url, input)));
    const details = settled.map((each) => {
      if (each.status === "rejected") throw each.reason;
      return each.value;
    });
    const value = isList ? `[${details}]` : (details[0] ?? "null");
    if (!into && value !== "null" && value[0] !== "{") {
      throw new Failure("invalid_input", `The data of "${this.follow.template}" is not an object, so it cannot be merged into the row. Give follow an into.`);
    }
    return (whole) => {
      const members = membersOf(whole);
      return whole[0] === "{" ? objectOf(into ? [...members, [JSON.stringify(into), value]] : [...members, ...membersOf(value), ...members]) : whole;
    };
  }

  /**
   * Keeps a page from sending the run to a site that nobody named.
   *
   * @param {string} link JSON.
   * @param {URL} page
   */
  resolve(link, page) {
    if (link[0] !== '"') throw new Failure("invalid_input", `The field ${this.follow.field} is not a URL. To pass it as an input, name it in follow's input.`);
    const [target, { domainPattern, templateId }] = [resolveLink(JSON.parse(link), page), this.program.template];
    if (!isWithin(target, domainPattern) && target.hostname !== page.hostname) {
      throw new Failure("off_domain", `${show(target)} is neither on the list's host nor on ${domainPattern}, the domain of "${templateId}".`);
    }
    // Only these fragments tell an app's pages apart.
    return Object.assign(target, { username: "", password: "", hash: /^#[/!]/.test(target.hash) ? target.hash : "" }).href;
  }

  /**
   * @param {string | undefined} url
   * @param {string | undefined} input
   */
  async fetch(url, input) {
    const [{ options, journey, program }, id] = [this, this.follow.template];
    const [key, target] = [JSON.stringify([id, url, input]), new URL(url ?? program.template.fixedTargetUrl ?? "")];
    const isSameSite = target.hostname === options.url.hostname || (isOnSite(options.url) && isOnSite(target));
    const { timeout, proxy, browser } = options.flags;
    const { cookies = [], session } = isSameSite && !(options.session && program.template.allowlist) ? options : {};
    const login = target.origin === options.url.origin ? options.login : undefined;
    const errand = { url, input, flags: { timeout, proxy, browser }, cookies, session, login };
    const run = journey.details.get(key) ?? journey.pace.politely(target.host, (leave) => program.runDetail(errand, journey, leave));
    journey.details.set(key, run);
    const { json, warnings, code = "", message = "" } = await run;
    if (json === undefined) throw Object.assign(new Failure(code, message), { url: show(url ?? "") || undefined });
    for (const warning of warnings) this.progress.warn(`${id}: ${warning}`);
    return json;
  }
}

/**
 * @param {FailedRow[]} failed
 * @param {number} count Of all rows.
 */
function incomplete(failed, count) {
  const named = failed.slice(0, 3).map(({ row, url, error }) => `Row ${row}${url && !error.includes(url) ? `, ${url}` : ""}: ${error}`);
  const failedRows = failed.slice(0, 1000).map(({ row, data, ...rest }) => `{"row":${row},"data":${data},${JSON.stringify(rest).slice(1)}`);
  const message = `${failed.length} of ${count} rows failed and are left out. ${named.join(" ")}`;
  return Object.assign(new Failure("incomplete", message), { failedRows: `[${failedRows}]` });
}

parts.startJourney = ({ flags }, cancelled, ended) => {
  const rate = Number(flags["host-rate"] ?? shared.hostRate);
  if (!(rate >= 0)) throw new Failure("invalid_input", "--host-rate must be positive, or 0 for no limit.");
  return { cancelled, programs: followedPrograms(), pace: new Pace(rate, ended), details: new Map() };
};

parts.follow = async (json, options, progress, journey) => {
  const [{ rows, withRows }, pages] = [layoutOf(json), progress.evidence.pages ?? []];
  if (rows.length === 0) return json;
  const urls = pages.flatMap(({ url, rows: count }) => Array(count ?? 0).fill(url));
  const followers = follows.map((follow) => new Follower(follow, options, progress, journey));
  const pageOf = (/** @type {number} */ i) => new URL((urls.length === rows.length ? urls[i] : pages[0]?.url) ?? options.url);
  const outcomes = await Promise.race([
    journey.cancelled,
    Promise.all(rows.map((row, i) => Promise.allSettled(followers.map((each) => each.detailsOf(row, pageOf(i)))))),
  ]);
  /** @type {FailedRow[]} */
  const failed = [];
  const whole = rows.flatMap((data, i) => {
    let row = data;
    for (const [at, outcome] of outcomes[i].entries()) {
      if (outcome.status === "fulfilled") {
        row = outcome.value(row);
        continue;
      }
      const { reason: error } = outcome;
      if (!(error instanceof Failure)) throw error;
      failed.push({ row: i + 1, data, url: error.url, templateId: follows[at].template, error: error.message, errorCode: error.code });
      return [];
    }
    return [row];
  });
  const data = withRows(whole);
  if (data && data.length > shared.maxResultBytes) {
    const advice = `Have apimemcp run ${template.templateId} write them to a file.`;
    throw new Failure("too_large", `The rows hold more than ${shared.maxResultBytes >> 20} MB of JSON. ${advice}`);
  }
  for (const { fields, template: id } of follows) {
    const unmet = fields.find((field) => !rows.some((row) => fieldOf(row, field)));
    const message = `No row has the field ${unmet}, by which "${id}" is followed. Correct follow, or the script.`;
    if (unmet) throw Object.assign(new Failure("not_verified", message), { data });
  }
  if (failed.length > 0 || !data) throw Object.assign(incomplete(failed, rows.length), { data });
  return data;
};
