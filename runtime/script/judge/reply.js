/**
 * What a JSON reply says went wrong although its status was good, or undefined.
 *
 * @param {any} json
 * @returns {string | undefined}
 */
function refusalIn(json) {
  if (typeof json !== "object" || json === null || Array.isArray(json)) return;
  const isFilled = (/** @type {any} */ value) => Boolean(value) && (typeof value !== "object" || Object.keys(value).length > 0);
  const isRefused = json.ok === false || json.success === false || /^(error|fail(ed|ure)?)$/i.test(json.status);
  const hasError = ["error", "errors"].some((name) => isFilled(json[name]) && typeof json[name] !== "number");
  // A record may have a member named error, but it then has more to say.
  const isAllItSays = Object.keys(json).every((name) => /^(errors?|error_?\w+|code|status\w*|message|detail|data|extensions|\w*id)$/i.test(name) || !isFilled(json[name]));
  return isRefused || (hasError && isAllItSays) ? wordsOf(json) : undefined;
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

/** @param {string} text Whether it tells a visitor to come back later. */
function saysRefused(text) {
  return /slow down|too many requests|rate.?limit|try again (later|in )|captcha|access denied|temporarily|went wrong|error occurred|subscribe to (read|see|continue)/i.test(text);
}

/** @param {string} text Whether it says that there is nothing to show. */
function saysNone(text) {
  const english = /\b(no|nothing|none|empty|end of|the end|0 \w+|(n.t|not) (find|found|match))\b/i;
  return english.test(text) || /\b(keine?n?|aucune?|ning[uú]n|sin resultados|nessun|nenhum|geen|brak|inga)|нет |ничего|没有|暂无|ありません|없습니다/i.test(text);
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

/** @param {any} json Whether a JSON reply has lists, and all of them are empty. */
function holdsEmptyList(json) {
  const lists = [["", json], ...membersIn(json)].filter(([name, value]) => Array.isArray(value) && !/^(errors?|warnings?)$/.test(name));
  return lists.length > 0 && lists.every(([, list]) => list.length === 0) && refusalIn(json) === undefined;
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
    // Without a reason or a hole it may be the answer to a question, as in a health check.
    const isExplained = refusal && (evidence.empty || Object.entries(json).some(([name, value]) => value === null || /error|message|reason/i.test(name)));
    if (isExplained && !template.outputSchema) {
      const advice = "If that reply is the data, describe it in an outputSchema.";
      return { code: "not_verified", message: `${placeOf(url)} answered with an error in place of data: ${refusal}.`, advice };
    }
  }
}
