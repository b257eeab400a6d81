/**
 * Examines a run's value, which has to hold something from the page, and all that the template is known to find.
 *
 * @param {Judging} run
 */
function examineValue({ template, known, purpose, input, evidence, pages, warnings, control }) {
  const RESCAN = "The site may have changed: run `apimemcp rescan`, or call rescan_site.";
  const [page = {}, fields = {}, code = ""] = [pages[0], evidence.fields, template.code];
  const paths = Object.keys(fields);
  const isRow = (/** @type {string} */ path) => path.includes("[]");
  const isAboutList = (/** @type {string} */ path) => /^(|title|heading|query|url|page|total|count|category)$/.test(path);
  const isMainList = (/** @type {string} */ path) => fields[path]?.isList && (isMainName(path) || paths.every((other) => other === path || isAboutList(other)));
  // The page's own code also looks elements up while a script waits.
  const lookups = Object.entries(page.lookups ?? {}).filter(([selector]) => code.includes(selector.replace(/^[#.]/, "")));
  const missed = lookups.filter(([, count]) => count === 0).map(([selector]) => selector);
  const foundNoElement = lookups.length > 1 && missed.length === lookups.length;
  // The pattern is slow in goja, and few values need it.
  const mayHoldPlace = (/** @type {string} */ text) => text.includes("loading") || text.includes("please wait") || text.includes("{{");
  const isPlaceholder = (/** @type {unknown} */ value) =>
    typeof value === "string" &&
    mayHoldPlace(value.toLowerCase()) &&
    /^[^\w]*(loading|please wait)([^\w]*|[\w ]{0,20}(\.{2,}|…)\s*)$|^\s*\{\{[^}]*\}\}\s*$/i.test(value);
  const given = [page.url, page.asked, input].join(" ");

  /** Whether a value is what a script or a page puts where it has none. */
  function isStandIn(/** @type {unknown} */ value) {
    if (typeof value !== "string") return value === 0 || (value === false && foundNoElement);
    return isPlaceholder(value) || (missed.length > 0 && ['"', "'", "`"].some((quote) => code.includes(quote + value + quote)));
  }
  const isEcho = (/** @type {unknown} */ value) => typeof value === "string" && given.includes(value) && (missed.length > 0 || /^https?:/.test(value));
  const hasStandIns = (/** @type {FieldCount} */ field) => Boolean(field.examples?.every(isStandIn));
  /** Whether a field has something from the page, and not only from its address or the input. */
  const tells = (/** @type {FieldCount | undefined} */ field) => Boolean(field?.examples?.some((value) => !isStandIn(value) && !isEcho(value)));
  const telling = paths.filter((path) => tells(fields[path]));
  const holes = paths.filter((path) => fields[path].filled === 0);
  const hasPlaceholder = paths.some((path) => fields[path].examples?.length === 1 && isPlaceholder(fields[path].examples?.[0]));
  const isList = fields[""]?.isList || holes.some(isMainList) || Boolean(template.paginate);
  const hasNoRows = holes.some(isMainList) && !paths.some(isRow);
  const isMadeUp = foundNoElement && paths.some((path) => typeof fields[path].examples?.[0] === "string");
  // Every page has a title, even one that has nothing else.
  const hasOnlyTitle = foundNoElement && holes.length > 1 && telling.length === 1 && /title$/i.test(telling[0]) && code.includes("document.title");
  const isOnlyZero =
    holes.length === 1 && fields[holes[0]].lack === "null" && !paths.some(isRow) && paths.some((path) => fields[path].examples?.[0] === 0) && !foundNoElement;
  const hasNothing = code !== "" && (hasOnlyTitle || (telling.length === 0 && !isOnlyZero && (holes.length > 0 || isMadeUp || hasPlaceholder)));
  const isEmpty = !evidence.failure && (Boolean(evidence.empty) || hasNoRows || hasNothing);

  /** Whether a run lacks a field that the template is known to fill. */
  function hasLost(/** @type {Record<string, FieldCount>} */ found, /** @type {string} */ path) {
    if (found[path]?.filled && missed.length === 0) return false;
    const [, parent = "", name = ""] = /^(.*?)(?:\.?([\w$]+)|\[".*"\])$/.exec(path) ?? [];
    // An API answers for its own nulls, unless a whole column has gone, or everything.
    const isColumn = /^[^[]*\[\]$/.test(parent) && (found[parent]?.values > 1 || !found[path]);
    const isAllGone = parent === "" && name !== "" && !known.filled?.some((other) => other !== "" && found[other]);
    if (!found[parent]?.filled || !(code || isColumn || isAllGone)) return false;
    // A name that the script does not spell out is data, such as the label in a table of properties.
    if (!found[path]) return !code || (name !== "" && code.includes(name));
    const hasDefaults =
      hasStandIns(found[path]) && typeof found[path].examples?.[0] !== "boolean" && Boolean(known.selectors?.some((selector) => missed.includes(selector)));
    return found[path].filled === 0 || (hasDefaults && (isRow(path) || typeof found[path].examples?.[0] === "string"));
  }
  const lost = (known.filled ?? []).filter((path) => path !== "" && !path.endsWith("[]") && hasLost(fields, path));

  /** Whether the outputSchema describes a field, and lets it be as empty as it is. */
  function isAdmitted(/** @type {string} */ path) {
    let [schema, required] = [template.outputSchema, false];
    for (const [part] of path.matchAll(/\[\]|\["(?:\\.|[^"])*"\]|[\w$]+/g)) {
      const name = part[1] === '"' ? JSON.parse(part.slice(1, -1)) : part;
      [schema, required] = part === "[]" ? [schema?.items, false] : [schema?.properties?.[name], Boolean(schema?.required?.includes(name))];
    }
    const field = fields[path];
    if (schema?.["x-filled"]) return false;
    if (!schema || !field) return Boolean(schema) && !required;
    const types = [schema, ...(schema.anyOf ?? schema.oneOf ?? [])].flatMap(({ type }) => type ?? []);
    return field.lack === "null" ? types.includes("null") : field.filled === 0 && !schema.minItems && !schema.minLength && !schema.minProperties;
  }

  /**
   * Asks the pages on which the template has worked.
   *
   * @param {(evidence: Evidence) => boolean} stillWorks
   * @returns {{working?: Evidence, broken?: string, busy?: Finding}} With none of them, there was no page to ask.
   */
  function consult(stillWorks) {
    let broken;
    for (const candidate of known.pages ?? []) {
      const answer = control({ ...candidate, maxPages: 1 });
      const where = placeOf(answer?.pages?.[0]?.asked);
      if (!answer || answer.failure?.status === 404 || answer.failure?.status === 410 || isReplaced(answer.pages?.[0])) continue;
      if (!answer.failure && stillWorks(answer)) return { working: answer };
      const status = answer.failure?.status;
      if (status === 429 || status === 503) {
        const message = `The data is in doubt, and ${where || "the page"}, on which it would be checked, answered HTTP ${status}.`;
        return { busy: { code: "http_error", status, message, advice: "Try again later." } };
      }
      broken ??= `${where || "The page"}, where the template worked before, ${answer.failure ? `now fails with ${answer.failure.code}` : "has lost it too"}.`;
    }
    return { broken };
  }

  /** @returns {Finding} */
  const refuse = (/** @type {string} */ message, /** @type {string} */ cure) => ({ code: "not_verified", message, advice: `${RESCAN} ${cure}` });

  /** @returns {Finding | undefined} */
  function judgeEmpty(/** @type {boolean} */ isAnswered) {
    const found = code ? "The script found nothing on the page" : "The reply holds no data";
    const cure = "If nothing is a valid answer, set allowEmpty, or give the template a sample that has data.";
    if (hasPlaceholder) return refuse("The page was still showing a placeholder instead of its data.", "If it is only slow, set a readySelector.");
    if (refusalOnPage()) return { code: "not_verified", message: `${found}, which says: ${refusalOnPage()}.`, advice: "Try again later." };
    // A write need not have anything to tell.
    if (template.allowEmpty || isAnswered || holdsEmptyList(page.reply?.json) || (template.mayWrite && !isList && paths.length < 2)) return;
    const hasHollowRows = paths.some((path) => path.endsWith("[]"));
    if (!isList || hasHollowRows) {
      const names = [...holes, ...lost].filter((path, i, all) => /[^[\]]/.test(path) && all.indexOf(path) === i);
      const admitted = evidence.empty && paths.length === 1 && isAdmitted("");
      return admitted ? undefined : refuse(`${found}${names.length > 0 ? `: ${names.slice(0, 5).join(", ")} came out empty` : ""}.`, cure);
    }
    const { working, broken, busy } = consult(
      ({ empty, fields: theirs = {} }) => !empty && Object.keys(theirs).some((path) => isRow(path) && tells(theirs[path])),
    );
    if (busy) return busy;
    if (broken) return refuse(`${found}, and ${broken.replace("has lost it too", "has no rows either")}`, cure);
    if (!working) return holes.filter(isMainList).some(isAdmitted) ? undefined : refuse(`${found}.`, cure);
    const usual = working.pages?.[0].summary;
    const counted = page.summary?.lines.find((line) => /^(we found |found |showing )?[1-9][\d,.]* (results|matches|hits)\b(?! per)/i.test(line));
    const said = refusalOnPage(usual) || counted;
    if (said) return refuse(`${found}, which says: ${said}.`, cure);
    return resembles(page.summary, usual) ? undefined : refuse(`${found}, which has nothing in common with those on which the template works.`, cure);
  }

  /** The words with which a page that has little to say refuses us, or "". What the usual page says too does not count. */
  function refusalOnPage(/** @type {Summary | undefined} */ usual = undefined) {
    const lines = linesNewTo(page.summary, usual);
    const text = lines.length < 8 ? lines.join(" ") : "";
    return saysRefused(text) && !saysNone(text) ? wordsOf(text) : "";
  }

  /** Whether a record's page lacks all that the usual one has around its fields. */
  function isForeign(/** @type {Summary | undefined} */ usual) {
    const { summary } = page;
    if (!summary || !usual) return false;
    const frame = usual.marks.filter((mark) => !mark.split(" ").some((name) => code.includes(name)));
    if (frame.length > 0) return !frame.some((mark) => summary.marks.includes(mark));
    return !usual.title.includes(usual.heading) && !resembles({ ...summary, lines: [] }, usual);
  }

  /** @returns {Finding | undefined} */
  function judgeLost() {
    const names = `${lost.slice(0, 5).join(", ")} ${lost.length > 1 ? "are" : "is"} empty${lost.some(isRow) ? " in every row" : ""}`;
    const message = `${names}, though the template has always found ${lost.length > 1 ? "them" : "it"}.`;
    const cure = "If the data is right, register the template again, or admit the empty value in its outputSchema.";
    const { working, broken, busy } = consult(({ fields: theirs = {} }) => lost.every((path) => theirs[path]?.filled > 0 && !hasStandIns(theirs[path])));
    if (busy) return busy;
    if (broken) return refuse(`${message} ${broken}`, cure);
    // A template that may write has no control page, and one record is too little to fail it on.
    if (!working) return template.allowEmpty || lost.every(isAdmitted) || (template.mayWrite && !lost.some(isRow)) ? undefined : refuse(message, cure);
    if (isList || telling.length > 1) return;
    // One field is all that is left, and an error page has a heading too.
    const [{ summary }, usual] = [page, working.pages?.[0].summary];
    if (refusalOnPage(usual)) return refuse(`${message} The page says: ${refusalOnPage(usual)}.`, cure);
    const isTitled = summary?.heading && summary.heading.split(" ").every((word) => summary.title.includes(word));
    const isBare = lost.length > 1 && linesNewTo(summary, usual).length < 4 && !isTitled;
    return isForeign(usual) || (isBare && !lost.every(isAdmitted)) || !code ? refuse(`${message} The page gave almost nothing.`, cure) : undefined;
  }

  /** With nothing known, a column without any value is enough of a doubt. So is one of defaults, or one left out, whose selector matched nothing. */
  function judgeColumns() {
    const rows = paths.find((path) => /^[^[]*\[\]$/.test(path) && fields[path].values > 1 && !fields[path].examples && !fields[path].isList);
    if (!code || template.allowEmpty) return;
    if (!rows)
      return holes.length > 0 && telling.length < 2 && refusalOnPage() ? refuse(`The page says: ${refusalOnPage()}.`, "Or try again later.") : undefined;
    const nameBefore = (/** @type {string} */ selector) => /([\w$]+)\s*:[^:,;{}\n]*$/.exec(code.slice(0, code.indexOf(selector)))?.[1];
    const isUnfilled = (/** @type {FieldCount | undefined} */ field) => !field || (typeof field.examples?.[0] !== "boolean" && hasStandIns(field));
    const unmatched = missed
      .flatMap((selector) => nameBefore(selector) ?? [])
      .filter((name) => !paths.some((path) => path.split(".").pop() === name && !isUnfilled(fields[path])));
    const empty = holes.filter((path) => path.startsWith(`${rows}.`) && !/[.[]/.test(path.slice(rows.length + 1)) && !fields[path].isList);
    const columns = [...new Set([...empty, ...unmatched.map((name) => `${rows}.${name}`)])].filter((path) => !isAdmitted(path));
    if (columns.length === 0) return;
    const message = `${columns.slice(0, 5).join(", ")} came out empty in every row${missed.length > 0 ? `, and nothing matched ${JSON.stringify(missed[0])}` : ""}.`;
    // A table may well have a column that is blank.
    if (purpose === "sample" || (missed.length === 0 && columns.every((path) => fields[path].lack === "blank"))) warnings.push(message);
    else return refuse(message, "If the data is right, register the template with this page as a sample, or set allowEmpty.");
  }

  return {
    isLacking: isEmpty || hasPlaceholder || evidence.failure?.code === "script_error",

    /**
     * @param {boolean} isAnswered The site answered the last action with an empty list.
     * @returns {Finding | undefined}
     */
    judge(isAnswered) {
      if (page.virtualRows && !template.paginate && paths.some(isRow)) {
        const message = `The list keeps only its visible rows in the page, so the data has a few of about ${page.virtualRows}.`;
        return { code: "not_verified", message, advice: 'Set paginate to {"scroll": true}.' };
      }
      if (isEmpty) return judgeEmpty(isAnswered);
      return lost.length > 0 ? judgeLost() : known.filled ? undefined : judgeColumns();
    },

    /** @returns {Knowledge | undefined} What a run shows that has all that it should. */
    lesson() {
      if (isEmpty || lost.length > 0) return;
      const isUsual = (/** @type {FieldCount} */ field) => 2 * field.filled > field.values && !hasStandIns(field);
      return { filled: paths.filter((path) => isUsual(fields[path])), selectors: lookups.filter(([, count]) => count > 0).map(([selector]) => selector) };
    },
  };
}

/**
 * Whether a page without rows has anything in common with one that has them.
 *
 * @param {Summary | undefined} page
 * @param {Summary | undefined} usual
 */
function resembles(page, usual) {
  if (!page || !usual || saysNone(page.lines.slice(0, 20).join(" "))) return true;
  const featuresOf = (/** @type {Summary} */ { title, heading, marks }) => [...`${title} ${heading}`.split(/[\s\d.,:|·–—-]+/).filter(Boolean), ...marks];
  const known = new Set(featuresOf(usual));
  return featuresOf(page).some((feature) => known.has(feature));
}
