/**
 * Judges the requests that a page made. One that failed or never ended fails the run if the data or an action depended on it.
 *
 * @param {Judging} run
 * @param {boolean} isLacking The value has nothing from the page, or only a placeholder.
 * @param {boolean} listHasEnded There is proof of that apart from the last request.
 * @returns {{failure?: Finding, aside: string, saysNone: boolean, roles?: Record<string, Role>}}
 *   The aside names a failure that did not count by itself; saysNone is set if the last action was answered with an empty list.
 */
function judgeRequests({ template, known, purpose, evidence, pages, warnings }, isLacking, listHasEnded) {
  const steps = template.steps ?? [];
  const notes = new Map([...pages, evidence.ending?.page].flatMap((page) => page?.calls ?? []).map((note) => [`${note.method} ${note.url}`, note]));
  const isStrict = purpose === "run" || purpose === "requests";
  const studied = pages[0]?.activity;
  const neededKeys = Object.keys(known.activity ?? {}).filter((key) => known.activity?.[key] === "needed");
  const site = { host: /\/\/(?:[^/@]*@)?(\[.*?\]|[^/:?#]*)/.exec(pages[0]?.url || pages[0]?.asked || "")?.[1] ?? "", domain: template.domainPattern };
  const requests = (evidence.requests ?? []).map((exchange) => {
    const { method, url, action = 0, atLoad } = exchange;
    const writes = Boolean(template.mayWrite) && !atLoad && !/^(GET|HEAD|OPTIONS)$/.test(method);
    const request = { heeded: true, ...notes.get(`${method} ${url}`), ...exchange, ...classifyRequest(method, url, site), action, writes };
    // A slug in its path makes another key on another page.
    const isLike = (/** @type {string} */ key) => key.split("/").filter((part, i, all) => part !== request.key.split("/")[i] && all.length > 3).length === 1;
    const role =
      known.activity?.[request.key] ??
      (neededKeys.some((key) => key.split("/").length === request.key.split("/").length && isLike(key)) ? "needed" : undefined);
    return { ...request, role: studied?.[request.key] === "needed" ? "needed" : role, isLast: !atLoad && action >= steps.length };
  });
  /** @typedef {(typeof requests)[number]} Request */

  /** @returns {Finding | undefined} */
  function troubleOf(/** @type {Request} */ request) {
    const { method, url, finalUrl, status = 0, error, open, pending, problem, said, writes, isLast, isScript } = request;
    const named = `The page's request ${method} ${placeOf(url)}`;
    const unknown = "It may have taken effect; check before running it again.";
    if (status >= 400) {
      const message = `${named} was answered with HTTP ${status}${said ? `: ${wordsOf(said)}` : ""}.`;
      const advice = status === 401 || status === 429 || status >= 500 ? undefined : "If the site may answer so, list the status in allowStatus.";
      return template.allowStatus?.includes(status) ? undefined : { code: status === 401 ? "login_required" : "http_error", message, status, advice };
    }
    if (error || (problem === "aborted" && !status)) {
      const message = `${named} ${error ? `failed with ${error}` : "was given up by the page"}.`;
      return writes ? { code: "outcome_unknown", message, advice: unknown } : { code: "network_error", message, advice: "Try again later." };
    }
    if (writes || isScript ? open && !status : pending || (status === 202 && isLast && request.heeded)) {
      const advice = "Raise the timeout if it is only slow. If it never ends, as a long poll does, register the template with this page as a sample.";
      return { code: writes ? "outcome_unknown" : "timeout", message: `${named} was not answered in time.`, advice: writes ? unknown : advice };
    }
    const mayEndSignedOut = /(log|sign)[-_]?(out|off|up|in|on)|regist|password|session/i.test(placeOf(url)) || template.allowStatus?.includes(401);
    if (isLast && !mayEndSignedOut && /\b(log|sign)[-_]?in\b/i.test(placeOf(finalUrl))) {
      return { code: "login_required", message: `${named} was redirected to a sign-in form at ${placeOf(finalUrl)}.`, status: 401 };
    }
    const what = faultInReply(request);
    return what
      ? { code: "http_error", message: `${named} was answered with ${what}.`, advice: writes ? "Check what was sent." : "Try again later." }
      : undefined;
  }

  /** What is wrong with a reply whose status was good, if anything. */
  function faultInReply(/** @type {Request} */ request) {
    const { url, finalUrl, status, problem, said, writes, isLast, atLoad } = request;
    const isText = typeof said === "string";
    const early = atLoad && request.refusal && !/"data":\s*\{/.test(request.refusal) ? parseOrKeep(request.refusal) : undefined;
    const isShortRefusal = isText && said.length < 2000 && !writes && !request.grew && saysRefused(wordsOf(said));
    const refusal = isLast || writes ? (refusalIn(said) ?? (isShortRefusal ? wordsOf(said) : undefined)) : refusalIn(early);
    if (refusal) return `an error: ${refusal}`;
    // A page may try to read the empty reply to a write, which took place all the same.
    if (writes || status === 204) return;
    const wasJson = request.wantsJson || requests.some((other) => other.key === request.key && typeof other.said === "object");
    const isMisplaced =
      isText && isLast && (request.unhandled || (!request.grew && (wasJson || segmentsOf(finalUrl ?? url).join() !== segmentsOf(url).join())));
    if (problem === "unreadable" || isMisplaced) return `something that the page could not read${said ? `: ${wordsOf(said)}` : ""}`;
    const members = request.action > steps.length && isLast ? membersIn(said) : [];
    const lacksList = members.some(([name, value]) => value === null && isMainName(name)) && !members.some(([, value]) => Array.isArray(value));
    return lacksList ? `no list: ${wordsOf(said)}` : undefined;
  }

  const troubles = new Map(requests.map((request) => [request, request.own || request.role === "needed" ? troubleOf(request) : undefined]));
  const good = requests.filter((request) => request.own && request.status && !request.incidental && !troubles.get(request));

  /** A retry makes up for a failure, and so does a newer search, as when each key that is typed sends one. */
  function isMadeUpFor(/** @type {Request} */ request) {
    const isSearch = !request.writes && !request.atLoad && request.action <= steps.length;
    const operationOf = (/** @type {Request} */ { body = "" }) =>
      /"operationName":\s*"(\w+)"|\bquery (\w+)|"query":\s*"\{\s*(\w+)/.exec(body)?.slice(1).join("");
    return good.some((later) => {
      const isSame = later.url === request.url && later.body === request.body;
      const isNewer = later.key === request.key && operationOf(later) === operationOf(request) && requests.indexOf(later) > requests.indexOf(request);
      return isNewer && (isSame || isSearch || request.problem === "aborted");
    });
  }

  /** Whether what a step or a turn of the page did depended on a request. */
  function servedAction(/** @type {Request} */ request, /** @type {Finding} */ { status = 0, code }) {
    const others = good.filter((other) => other.action === request.action && !other.atLoad);
    const ranBefore = requests.some((other) => other.atLoad && other.key === request.key && troubles.get(other));
    const isOnlyRead = request.isLast && request.method === "GET" && !request.polls;
    if (ranBefore || (request.incidental && (!request.heeded || others.length > 0 || !(request.writes || isOnlyRead || isLacking)))) return false;
    // The author of a sample accepts a failure beside the request that was seen to bring the data.
    if (purpose === "sample" && request.role !== "needed" && !isLacking && others.some(({ role }) => role === "needed")) return false;
    const isBusy = status === 429 || status >= 500 || code !== "http_error";
    // What is sent while a field is being filled in only checks or completes it, if a later step sends something of its own.
    const isOvertaken = request.elsewhere || requests.some((other) => other.action > request.action && (other.atLoad || good.includes(other)));
    if (isOvertaken && /^(fill|type|clear|hover|scroll)$/.test(steps[request.action - 1]) && !(request.writes && isBusy)) return false;
    if (request.writes) return request.heeded || !others.some(({ writes }) => writes);
    if (!request.heeded || (request.elsewhere && !request.isLast) || request.role === "failing") return false;
    if (!template.code) return request.isLast && (status === 404 ? others.length === 0 : !others.some(({ writes }) => writes));
    // Some sites say that there is no further page with an error.
    if (request.action > steps.length) return isBusy || status === 403 || !(listHasEnded || status === 404 || status === 416);
    if (status === 404 || status === 410 || (request.personal && (status === 401 || status === 403)))
      return request.isLast && others.length === 0 && !evidence.empty;
    return true;
  }

  /** Whether the page's data depended on a request that the page made as it loaded. */
  function servedPage(/** @type {Request} */ request, /** @type {Finding} */ { status = 0, code }) {
    const { role, heeded, elsewhere, isScript } = request;
    if (elsewhere || !heeded || !template.code) return false;
    if (role === "needed") return true;
    if (role === "background" || role === "failing") return false;
    const isAnswer =
      status === 404 ||
      status === 410 ||
      (request.personal && status < 404 && code !== "timeout" && !request.error) ||
      /BLOCKED_BY_CLIENT/.test(request.error ?? "");
    if (isAnswer || request.problem === "aborted") return false;
    if (isLacking) return !request.incidental || code === "timeout";
    const wasActedOn = requests.some((other) => !other.atLoad && other.action > request.action && other.action <= steps.length);
    if (role === "ignored" || role === "aside" || (isScript && known.activity?.load === "ignored") || request.incidental || wasActedOn) return false;
    // A template that may write has no samples to show that a request never ends.
    if (code === "timeout") return isStrict && !request.live && !template.mayWrite;
    // The author who sees a sample's data accepts it, unless the failure stopped the page's code.
    return isStrict || (purpose === "sample" && Boolean(request.unhandled));
  }

  // Once its form is gone, a sign-in does not depend on what the next page asks for.
  if (template.isSignIn && steps.length > 0 && !evidence.failure && !isLacking) return { aside: "", saysNone: false };
  const { writingStep = 0 } = template;
  const isStepsWrite = (/** @type {Request} */ { writes, action, incidental, heeded }) => writes && action >= writingStep && (heeded || !incidental);
  if (writingStep > 0 && template.mayWrite && !evidence.failure && !requests.some(isStepsWrite)) {
    const message = `The page sent nothing after step ${writingStep}, so nothing was changed.`;
    return { failure: { code: "step_failed", message, advice: "It may have refused an input, or need one more." }, aside: "", saysNone: false };
  }
  const roles = studied && { ...studied };
  let aside = "";
  for (const [request, trouble] of troubles) {
    if (!trouble || isMadeUpFor(request)) continue;
    // Unlike an error status, such a failure is thrown at the script, which has then chosen to go on.
    if (request.byScript && request.heeded && (request.error || request.problem) && !isLacking) continue;
    if ((request.atLoad ? servedPage : servedAction)(request, trouble)) {
      const turn = template.paginate && pages.length > 0 && request.action > steps.length ? `Page ${pages.length + 1}: ` : "";
      const isExcusable = request.atLoad && purpose === "run" && !isLacking && request.role !== "needed" && trouble.code !== "timeout" && !template.mayWrite;
      const cure = isExcusable ? " If the data does not depend on it, register the template with this page as a sample." : "";
      return { failure: { ...trouble, message: turn + trouble.message + cure }, aside, saysNone: false };
    }
    if (!request.heeded || request.incidental || request.elsewhere) continue;
    aside ||= ` ${trouble.message}`;
    if (request.isScript && trouble.status === 404) continue;
    if (roles && (request.isScript || !request.atLoad)) roles[request.key] = "failing";
    // A failure that a sample excused may yet be why data is missing, so it is named every time.
    const isStillSuspect = request.role === "failing" && trouble.status !== 404 && request.method === "GET";
    const isExpected = (request.role !== undefined && !isStillSuspect) || request.personal || request.action > steps.length;
    if (!isExpected && warnings.length < 3) warnings.push(`${trouble.message} Anything that it would have brought is missing.`);
  }
  const answers = good.filter(({ isLast, said }) => isLast && said !== undefined);
  return { aside, roles, saysNone: answers.length > 0 && answers.every(({ said }) => holdsEmptyList(said)) };
}

/** @param {string} text */
function parseOrKeep(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}
