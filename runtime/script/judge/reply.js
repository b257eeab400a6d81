/**
 * What a JSON reply says went wrong although its status was good, or undefined.
 *
 * @param {any} json
 * @returns {string | undefined}
 */
function refusalIn(json) {
  if (typeof json !== "object" || json === null || Array.isArray(json)) return;
  const isFilled = (/** @type {any} */ value) => Boolean(value) && (typeof value !== "object" || Object.keys(value).length > 0);
  const isErrorCode = ["code", "status", "statusCode"].some((name) => json[name] >= 400 && json[name] < 600);
  const hasError = ["error", "errors"].some((name) => isFilled(json[name]) && typeof json[name] !== "number");
  const hasSigns = hasError || isErrorCode || /^(error|fail(ed|ure)?)$/i.test(json.status) || saysRefused(String(json.message ?? json.msg ?? json.detail));
  // A record may have such a member, as a build that failed does, but it then has more to say.
  const aboutErrors = /^(errors?|error_?\w+|code|status\w*|message|msg|detail|reason|retry\w*|doc\w*url|data|extensions|\w+id)$/i;
  const isAllItSays = Object.keys(json).every((name) => aboutErrors.test(name) || !isFilled(json[name]));
  return json.ok === false || json.success === false || (hasSigns && isAllItSays) ? wordsOf(json) : undefined;
}

/**
 * The gist of a reply, for a message.
 *
 * @param {unknown} said
 */
function wordsOf(said) {
  const text = typeof said === "string" ? said.slice(0, 20000).replace(/<(script|style)\b[^]*?<\/\1>|<[^<>]*>/gi, " ") : JSON.stringify(said);
  return text.replace(/\s+/g, " ").trim().slice(0, 300);
}

/** @param {string} text Whether it tells a visitor that the site will not serve them now. */
function saysRefused(text) {
  const busy =
    /slow down|too many requests|rate[ -]?limit|quota|no requests left|try again (later|in )|please wait|(?:^|[^e])captcha|access denied|(sign|log) in to (see|view|read|continue)/i;
  return (
    busy.test(text) ||
    /(service|server|search|site) is (\w+ )?(unavailable|busy|down)|went wrong|(database|server|internal) error|error occurred|could not be loaded|subscribe to (read|see|continue)/i.test(
      text,
    )
  );
}

/** @param {string} text Whether it says that there is nothing to show. */
function saysNone(text) {
  const english =
    /\bno (more|further|other|matching)\b|\bno (\w+ ){0,3}(results?|matches|hits|found|match|yet|here|available|to (show|display))\b(?! could)|^[^\w]*no \w+[^\w]*$/i;
  const other =
    /\bnothing\b|\bempty\b|\bthe end\b|\bend of\b|\b0 \w|(n['’]t|not) (find|match)|\b(keine?n?|aucune?|ning[uú]n|sin resultados|nessun|nenhum|geen|brak|inga)\b|нет |ничего|没有|暂无|ありません|없습니다/i;
  return english.test(text) || other.test(text);
}

/**
 * What a page says that another of its site does not.
 *
 * @param {Summary | undefined} page
 * @param {Summary | undefined} usual
 */
function linesNewTo(page, usual) {
  const usualLines = new Set(usual?.lines.map(withoutDigits));
  return (page?.lines ?? []).filter((line) => /[a-z\u00c0-\u1fff\u3040-\ud7ff]/i.test(line) && !usualLines.has(withoutDigits(line)));
}

/** @param {string} text */
function withoutDigits(text) {
  return text.replace(/\d+/g, "");
}

/** @param {string} name Whether a list of that name is what its reply or record is about. */
function isMainName(name) {
  return /^(|items|results|rows|products|entries|records|data|list|hits|edges|nodes)$/i.test(name);
}

/**
 * The members of a JSON reply and of the objects in it, as name and value.
 *
 * @param {any} json
 * @returns {[string, any][]}
 */
function membersIn(json, depth = 4) {
  if (typeof json !== "object" || json === null || Array.isArray(json) || depth === 0) return [];
  return Object.entries(json).flatMap((member) => [member, ...membersIn(member[1], depth - 1)]);
}

/** @param {any} json Whether a JSON reply has its list, and that is empty. */
function holdsEmptyList(json) {
  const lists = [["", json], ...membersIn(json)].filter(([name, value]) => Array.isArray(value) && !/^(errors?|warnings?)$/.test(name));
  const main = lists.filter(([name]) => isMainName(name));
  return lists.length > 0 && (main.length > 0 ? main : lists).every(([, list]) => list.length === 0) && refusalIn(json) === undefined;
}

/**
 * Refuses the reply to a template's own request if it announces an error, beside data or in place of it.
 *
 * @param {Judging} run
 * @returns {Finding | undefined}
 */
function judgeReply({ template, pages, evidence }) {
  for (const { reply, url } of pages) {
    const json = reply?.json;
    if (json?.errors?.[0]?.message !== undefined && "data" in json) {
      const advice = "The data that came with them may lack parts.";
      return { code: "not_verified", message: `${placeOf(url)} answered with GraphQL errors: ${wordsOf(json.errors)}.`, advice };
    }
    const refusal = refusalIn(json);
    // "ok": false without a reason or a hole may be the answer to a question, as in a health check.
    const reasons = refusal ? Object.keys(json).filter((name) => /error|message|msg|reason|detail/i.test(name)) : [];
    const isExplained = refusal && (evidence.empty || reasons.length > 0 || Object.values(json).includes(null));
    // A schema that demands nothing, as an imported one does, admits any error.
    const isDescribed = template.outputSchema && reasons.every((name) => !json[name] || JSON.stringify(template.outputSchema).includes(JSON.stringify(name)));
    if (isExplained && !isDescribed) {
      const advice = "If that reply is the data, describe it in an outputSchema.";
      return { code: "not_verified", message: `${placeOf(url)} answered with an error in place of data: ${refusal}.`, advice };
    }
  }
}
