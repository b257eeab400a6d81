import { poll } from "./calm.mjs";
import { errorText } from "./errortext.mjs";
import { Failure } from "./failure.mjs";
import { actions, parts, shared, template } from "./generated.mjs";
/** @import { Locator } from "playwright" */
/** @import { Step } from "./generated.mjs" */
/** @import { Tab } from "./tab.mjs" */

/** Stands in for the number of matches of a selector that Playwright refuses. */
export const INVALID = -1;

/** @param {Step} step */
export const limitOf = (step) => step.timeoutMs ?? shared.stepTimeoutMs;
/** @param {Step} step */
export const within = (step) => `${limitOf(step) / 1000}s`;

/**
 * Asks for the fallbacks, all at once, only if the first selector has no match.
 *
 * @param {Tab} tab
 * @param {Step} step
 */
export async function countMatches(tab, { selectors = [], frame }) {
  const count = (/** @type {string} */ selector) =>
    tab
      .locate(selector, frame)
      .count()
      .catch((error) => (errorText.isBadSelector(error) ? INVALID : errorText.isNavigation(error) ? 0 : Promise.reject(error)));
  const first = await count(selectors[0]);
  return first > 0 ? [first] : [first, ...(await Promise.all(selectors.slice(1).map(count)))];
}

/**
 * @param {Step} step
 * @param {number[]} matches
 */
export function notFound(step, matches) {
  const notes = matches.map((count, i) => {
    const selector = JSON.stringify(step.selectors?.[i]);
    return count === INVALID
      ? ` ${selector} is not a valid selector.`
      : count > 1
        ? ` ${selector} matches ${count} elements, and a fallback must match one.`
        : "";
  });
  return new Failure("step_failed", `No element was found within ${within(step)}.${notes.join("")} Update the selectors, or raise the step's timeoutMs.`);
}

/**
 * Does a step to its element, which for a step without selectors is the focused one or the root.
 *
 * @param {Locator} element
 * @param {Step} step
 * @param {((element: any) => Promise<unknown>) | undefined} action
 */
export async function act(element, step, action) {
  const { type, selectors, x, y } = step;
  // Playwright would send keys for a hidden element to whichever has the focus.
  if (selectors && (type === "type" || type === "press")) await element.waitFor();
  if (type === "type" || type === "scroll") await actInPage(element, { type, x, y });
  if (type === "back" || type === "forward") return actInPage(element, { type }).catch((error) => errorText.isNavigation(error) || Promise.reject(error));
  if (type === "check") return action?.({ setChecked: (/** @type {boolean} */ checked) => check(element, checked) });
  if (step.vault) return parts.typeLogin?.(element, step);
  await action?.(element).catch((error) => {
    // Chrome's recorder saves a choice from a list as it does typing.
    if (type !== "fill" || !errorText.isNotFillable(error)) throw error;
    return action({ fill: element.selectOption.bind(element) });
  });
}

/**
 * @param {Locator} element
 * @param {object} step
 */
function actInPage(element, step) {
  return element.evaluateAll(
    /** @type {() => unknown} */ (new Function("[element]", `return element && (${actions.inPage})(element, ${JSON.stringify(step)})`)),
  );
}

/**
 * Takes a condition that throws for one that does not hold yet.
 *
 * @param {Locator} matches
 * @param {Step} step
 * @param {number} limitMs
 */
export async function awaitCondition(matches, step, limitMs) {
  const holds = /** @type {() => Promise<boolean>} */ (new Function("elements", `return (async () => Boolean(await (${step.condition}\n)))()`));
  if (!(await poll(limitMs, () => matches.evaluateAll(holds).catch(() => false)))) {
    throw new Failure("step_failed", `The condition did not hold within ${within(step)}.`);
  }
}

/**
 * Gives a label time to change, as it may once a field is filled in.
 *
 * @param {Locator} element
 * @param {string} says
 * @param {number} limitMs
 */
export async function awaitLabel(element, says, limitMs) {
  /** @type {unknown} */
  let label;
  if (!(await poll(limitMs, async () => (label = await actInPage(element, { type: "says", value: says }).catch(() => "")) === true))) {
    throw new Failure("step_failed", `The element says "${label ?? ""}" and not "${says}", so it may do something else.`);
  }
}

/**
 * Also sets a checkbox that its label stands in for, which the mouse cannot reach.
 *
 * @param {Locator} element
 * @param {boolean} checked
 */
function check(element, checked) {
  const FIRST_TRY_MS = 300;
  return element.setChecked(checked, { timeout: FIRST_TRY_MS }).catch(async (error) => {
    if (error.name !== "TimeoutError" || errorText.isActionDone(error, actions)) throw error;
    if (!(await actInPage(element, { type: "check", value: String(checked) }).catch(() => false))) await element.setChecked(checked);
  });
}

/**
 * Words an error of Playwright's, whose own text may quote what was typed.
 *
 * @param {Step} step
 * @param {any} error
 * @returns {Failure | undefined} Undefined if the step was done, and only the page that it leads to is slow.
 */
export function explainStep(step, error) {
  if (error instanceof Failure) return error;
  const timedOut = error.name === "TimeoutError";
  if (timedOut && errorText.isActionDone(error, actions)) return;
  const { cause, sent } = errorText.actionFailure(error, actions);
  if (!timedOut) return new Failure("step_failed", cause ?? "Chromium could not do that to the element.");
  if (step.state === "hidden") return new Failure("step_failed", `The element was still visible after ${within(step)}.`);
  if (template.mayWrite && sent) {
    return new Failure("outcome_unknown", `The page did not respond within ${within(step)}. The click may have taken effect; check before running it again.`);
  }
  return new Failure("step_failed", `${cause ?? "The element was not ready."} It was tried for ${within(step)}.`);
}
