/* global areSame, createMatcher, createTracer, findAll */

/**
 * @typedef {object} Probe A selector to examine. probe.go has the type.
 * @property {string} selector
 * @property {Remembered | null} remembered
 * @property {boolean} mend
 * @property {boolean} describe Whether to describe what it finds.
 * @property {string} [choice] The option that was advised.
 *
 * @typedef {object} Examined probe.go has the type.
 * @property {"unused" | "unmatched" | "sound" | "mended" | "broken"} state
 * @property {string[]} [selectors] Those of a mended probe.
 * @property {string} [doubt]
 * @property {{selector: string, kind: Kind}[]} [options]
 * @property {Remembered & {fields?: string[]}} [remembered] What it finds now.
 */

/**
 * Judges a remembered selector by what it finds now, and mends it if it can.
 *
 * @param {ReturnType<typeof createMatcher>} matcher
 * @param {Probe} probe
 * @param {Search} search
 * @param {Element[]} found
 * @param {(groups: Element[][]) => Promise<string[][]>} write Gives the selectors of each group of elements.
 * @param {(element: Element) => boolean} [suits]
 * @returns {Promise<Examined & {found: Element[]}>}
 */
async function judgeProbe(matcher, { selector, remembered, mend, choice }, search, found, write, suits) {
  if (!remembered) return { state: found.length > 0 ? "sound" : "unmatched", found };
  if (found.length > 0 && !(matcher.isPositional(selector) && matcher.hasSlipped(found, remembered))) return { state: "sound", found };
  const slip = found.length > 0 ? "It now finds another element. " : "";
  if (!mend) return { state: "broken", doubt: slip.trim(), found: [] };
  const match = matcher.match(search, remembered, suits);
  const groups = match.found ? [match.found] : match.options;
  const written = groups.length > 0 ? await write(groups) : [];
  const all = groups.map((elements, i) => ({ elements, selectors: written[i], selector: written[i][0] }));
  const options = match.found ? [] : all.filter(({ selector }) => selector);
  const chosen = match.found ? all[0] : options.find((option) => option.selector === choice);
  if (chosen && areSame(chosen.elements, found)) return { state: "sound", found };
  if (chosen?.selector) return { state: "mended", selectors: chosen.selectors, found: chosen.elements };
  const doubt = slip + (match.doubt ?? "No selector finds its elements and no others.");
  return { state: "broken", doubt, options: options.map(({ selector, elements }) => ({ selector, kind: matcher.kindOf(elements) })), found: [] };
}

/**
 * Examines a step's selector.
 *
 * @param {Element | null} element What it finds.
 * @param {Probe} probe
 * @param {string} type The step's.
 * @param {Writer} writeCSS
 * @returns {Promise<Examined>}
 */
async function examineStep(element, probe, type, writeCSS) {
  const TYPED = "input:not([type=checkbox], [type=radio], [type=submit], [type=button], [type=hidden], [type=file]), textarea, [contenteditable]";
  const ACTIVE = "a[href], button, input, select, textarea, summary, [role]";
  /** @type {Record<string, string>} */
  const TAKES = { fill: TYPED, type: TYPED, clear: TYPED, select: "select", check: "[type=checkbox], [type=radio], [role]", upload: "[type=file]" };
  const matcher = createMatcher();
  /** @type {Search} */
  const search = { method: "querySelector", scopes: [document] };
  const { role = "", attributes = {} } = probe.remembered?.samples[0] ?? {};
  const wasActive = /^(link|button|textbox|searchbox|checkbox|radio|combobox)$/.test(role);
  /** @type {(other: Element) => boolean} A password is typed into nothing but a password field. */
  const suits = (other) =>
    other.matches(TAKES[type] ?? (wasActive ? ACTIVE : "*")) &&
    (attributes.type === "password") === other.matches("[type=password]") &&
    (type === "upload" || other.checkVisibility());
  /** @type {(groups: Element[][]) => Promise<string[][]>} */
  const write = async (groups) =>
    probe.remembered?.pick === undefined || attributes.name
      ? groups.map(([first]) => matcher.locator.selectors(first).map(({ selector }) => selector))
      : (await writeCSS(search, groups)).map((css) => [css]);
  const { found, ...examined } = await judgeProbe(matcher, probe, search, element ? [element] : [], write, suits);
  if (found.length === 0 || !probe.describe) return examined;
  const isCSS = CSS.supports(`selector(${probe.selector})`);
  const byPlace =
    probe.remembered?.pick !== undefined || (isCSS && (matcher.isPositional(probe.selector) || document.querySelectorAll(probe.selector).length > 1));
  // The only controls that make a list are copies, such as a search box at the top and at the bottom.
  const isListed = found[0].matches("input, select, textarea, button")
    ? found[0].matches("[name]:not([type=radio], [type=checkbox], [type=submit], button)")
    : byPlace;
  return { ...examined, remembered: matcher.remember(search, found, isListed) };
}

/**
 * Runs a script that only reads until each of its selectors is judged, with the mended ones in place.
 *
 * @param {TimedRun} run Gives the wrapper's answer. The script's selectors end in a comment with their probe's index.
 * @param {Probe[]} probes
 * @param {number} extras How many probes at the start are not the script's, and are tried on the document.
 * @param {Writer} writeCSS
 * @returns {Promise<{examined: Examined[], answer: string}>}
 */
async function examineScript(run, probes, extras, writeCSS) {
  const tracer = createTracer(
    run,
    probes.slice(0, extras).map(({ selector }) => selector),
  );
  /** @type {Examined[]} */
  const examined = probes.map(() => ({ state: "unused" }));
  let trace = await tracer.trace();
  const matcher = createMatcher();
  for (let next; (next = [...trace.searches].find(([index]) => examined[index].state === "unused"));) {
    const [index, search] = next;
    const probe = probes[index];
    /** @type {(groups: Element[][]) => Promise<string[][]>} */
    const write = async (groups) => (await writeCSS(search, groups)).map((css) => [css]);
    const { state, selectors, doubt, options } = await judgeProbe(matcher, probe, search, findAll(search, probe.selector), write);
    examined[index] = { state, selectors, doubt, options };
    if (state !== "mended" && state !== "broken") continue;
    tracer.replacements.set(index, selectors?.[0] ?? null);
    trace = await tracer.trace();
  }
  for (const [index, search] of trace.searches) {
    const css = examined[index].selectors?.[0] ?? probes[index].selector;
    const found = examined[index].state === "broken" || !probes[index].describe ? [] : findAll(search, css);
    if (found.length === 0) continue;
    const byPlace =
      search.method === "querySelector" &&
      (probes[index].remembered?.pick !== undefined || matcher.isPositional(probes[index].selector) || search.scopes[0].querySelectorAll(css).length > 1);
    examined[index].remembered = { ...matcher.remember(search, found, byPlace), fields: index < extras ? [] : await tracer.fieldsOf(index, trace.answer) };
  }
  return { examined, answer: trace.answer };
}
