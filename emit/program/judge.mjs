import { Failure } from "./failure.mjs";
import { judge, known, script, shared, template } from "./generated.mjs";
import { optionsFor } from "./options.mjs";
import { advise, Progress } from "./progress.mjs";
/** @import { Options } from "./options.mjs" */
/** @import { Value } from "./progress.mjs" */

/**
 * Counts a value's parts by path, the shallowest first.
 *
 * @param {unknown} value
 */
function countFields(value) {
  /** @type {Record<string, FieldCount>} */
  const fields = {};
  /** @type {[string, number, any[]][]} Each path, with how many values it could have and those that it has. */
  const places = [["", 1, [value]]];
  for (const [path, values, found] of places) {
    const isBlank = (/** @type {unknown} */ each) => typeof each === "string" && !each.trim();
    const filled = found.filter((each) => each !== null && !isBlank(each) && (typeof each !== "object" || Object.keys(each).length > 0));
    const scalars = filled.filter((each) => typeof each !== "object").map((each) => (String(each).length > shared.maxExampleBytes ? "a long text" : each));
    const [lists, objects] = [found.filter(Array.isArray), found.filter((each) => typeof each === "object" && each !== null && !Array.isArray(each))];
    const examples = scalars.length > 0 ? [...new Set(scalars)].slice(0, shared.maxExamples) : undefined;
    fields[path] = {
      values,
      filled: filled.length,
      examples,
      isList: lists.length > 0,
      lack: found.includes(null) ? "null" : found.some(isBlank) ? "blank" : undefined,
    };
    const items = lists.flat();
    if (items.length > 0) places.push([`${path}[]`, items.length, items]);
    for (const name of [...new Set(objects.flatMap(Object.keys))].slice(0, shared.maxPaths - Math.min(places.length, shared.maxPaths))) {
      const member = /^[A-Za-z_$][\w$]*$/.test(name) ? `${path}.${name}`.replace(/^\./, "") : `${path}[${JSON.stringify(name)}]`;
      places.push([member, objects.length, objects.filter((object) => Object.hasOwn(object, name)).map((object) => object[name])]);
    }
  }
  return fields;
}

/**
 * Makes an attempt, and completes its evidence.
 *
 * @param {Progress} progress
 * @param {Promise<Value>} attempt
 * @returns {Promise<{value?: Value, error?: any, evidence: Evidence}>}
 */
function gather(progress, attempt) {
  return attempt.then(
    (value) => ({ value, evidence: { ...progress.evidence, empty: value.empty, fields: countFields(JSON.parse(value.json)) } }),
    (error) => ({ error, evidence: { ...progress.evidence, failure: { code: error.code, status: error.status } } }),
  );
}

/**
 * The pages on which the template has worked, without the run's own.
 *
 * @param {Options} options
 */
async function otherPages(options) {
  const others = await Promise.all((known.pages ?? []).map((page) => optionsFor(page, options)));
  return known.pages?.filter((_, i) => others[i] && (others[i].url.href !== options.url.href || others[i].input?.argument !== options.input?.argument));
}

/**
 * Has a run judged by the same code as in apimemcp, and makes the control runs that it asks for.
 *
 * @param {Options} options
 * @param {Progress} progress
 * @param {(options: Options, progress: Progress) => Promise<Value>} perform
 * @returns {Promise<Value>}
 */
export async function performJudged(options, progress, perform) {
  const { value, error, evidence } = await gather(progress, perform(options, progress));
  if (error && !["script_error", "step_failed", "network_error", "timeout"].includes(error.code)) throw error;
  const { allowEmpty, allowStatus } = options;
  /** @type {RunFacts & {controls: {page: Control, evidence: Evidence}[]}} */
  const facts = {
    purpose: "run",
    template: {
      ...template,
      allowEmpty,
      allowStatus,
      code: script.code,
      steps: options.steps.map(({ type }) => type),
      writingStep: options.steps.findLastIndex(({ writes }) => writes) + 1,
    },
    known: options.domainMatched ? { ...known, pages: await otherPages(options) } : {},
    input: options.input?.argument,
    evidence,
    controls: [],
  };
  for (let verdict = judge(facts); ; verdict = judge(facts)) {
    const { ask, failure, warnings = [] } = verdict;
    if (ask) {
      const [other, aside] = [await optionsFor(ask, options), Object.assign(new Progress(), { deadline: progress.deadline })];
      const answer = other ? (await gather(aside, perform(other, aside))).evidence : { failure: { code: "http_error", status: 404 } };
      facts.controls.push({ page: ask, evidence: answer });
      continue;
    }
    if (failure) {
      const refusal = failure.advice
        ? new Failure(failure.code, `${failure.message} ${failure.advice}`)
        : advise(failure.code, failure.message, failure.status);
      throw Object.assign(refusal, { data: failure.code === "not_verified" ? value?.json : undefined });
    }
    if (!value) throw error;
    warnings.forEach(progress.warn);
    return value;
  }
}
