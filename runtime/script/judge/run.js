/**
 * All that the judge is told of a run. The Go types in runtime/judge and runtime/template describe the fields.
 *
 * @typedef {object} RunFacts
 * @property {"run" | "sample" | "reading" | "requests"} purpose
 * @property {Declared} template
 * @property {Knowledge} known
 * @property {string} [input] JSON.
 * @property {Evidence} evidence
 * @property {{page: Control, evidence: Evidence}[]} [controls] The control runs that were made so far.
 */

/**
 * @typedef {object} Declared
 * @property {string} domainPattern
 * @property {string} [code]
 * @property {string[]} [steps] Their types.
 * @property {boolean} [mayWrite]
 * @property {boolean} [isSignIn]
 * @property {number} [writingStep]
 * @property {boolean} [allowEmpty]
 * @property {number[]} [allowStatus]
 * @property {any} [outputSchema]
 * @property {{next?: string, param?: string, cursor?: string, scroll?: boolean}} [paginate]
 */

/**
 * @typedef {object} Knowledge
 * @property {Control[]} [pages] Other than this run's.
 * @property {string[]} [filled]
 * @property {string[]} [selectors]
 * @property {number} [pageSize]
 * @property {string[]} [ends]
 * @property {Record<string, Role>} [activity]
 */

/** @typedef {{reason: string, page?: PageEvidence, earlier?: number, nextUrl?: string, step?: number, isList?: boolean}} Ending */
/** @typedef {{url?: string, input?: string, maxPages?: number}} Control */
/** @typedef {{values: number, filled: number, examples?: unknown[], isList?: boolean, lack?: "null" | "blank"}} FieldCount */
/** @typedef {Pick<Call, "method" | "url" | "heeded" | "problem" | "unhandled" | "byScript" | "refusal"> & {pending: boolean, grew: boolean}} CallNote */

/**
 * @typedef {object} Observed
 * @property {Record<string, number>} [lookups]
 * @property {CallNote[]} [calls]
 * @property {Summary} [summary]
 * @property {string} [source] The markup, for a crawl.
 * @property {number} [virtualRows]
 * @property {Record<string, Role>} [activity]
 */

/**
 * @typedef {object} PageFacts
 * @property {string} [asked]
 * @property {string} [url]
 * @property {number} [status]
 * @property {number} [rows]
 * @property {string} [position]
 * @property {string} [digest]
 * @property {{json?: any, isBlank?: boolean, total?: string, link?: string, lacksCursor?: boolean}} [reply]
 *
 * @typedef {PageFacts & Observed} PageEvidence
 */

/**
 * @typedef {object} Exchange
 * @property {string} method
 * @property {string} url
 * @property {string} [finalUrl]
 * @property {string} [body]
 * @property {boolean} [wantsJson]
 * @property {number} [status]
 * @property {string} [error]
 * @property {boolean} [open]
 * @property {boolean} [isScript]
 * @property {number} [action]
 * @property {boolean} [atLoad]
 * @property {boolean} [elsewhere]
 * @property {any} [said]
 */

/**
 * @typedef {object} Evidence
 * @property {{code: string, status?: number}} [failure]
 * @property {boolean} [empty]
 * @property {Record<string, FieldCount>} [fields]
 * @property {PageEvidence[]} [pages]
 * @property {Ending} [ending]
 * @property {Exchange[]} [requests]
 */

/**
 * A finding against a run. Without advice, the caller adds that for the code and the status.
 *
 * @typedef {{code: string, message: string, advice?: string, status?: number}} Finding
 */

/**
 * What the parts of the judge share.
 *
 * @typedef {RunFacts & {pages: PageEvidence[], warnings: string[], control: (page: Control) => Evidence | undefined}} Judging
 */

/**
 * Decides whether a run has earned its success. It is pure: where only another page can settle a doubt, it asks
 * for a control run, and is called again with that run's evidence.
 *
 * @param {RunFacts} facts
 * @returns {{ask?: Control, failure?: Finding, warnings?: string[], lesson?: Knowledge}}
 */
function judgeRun(facts) {
  const { evidence, template } = facts;
  /** @type {Control | undefined} */
  let ask;
  const nameOf = (/** @type {Control} */ { url = "", input = "", maxPages }) => [url, input, maxPages].join();
  /** @type {Judging} */
  const run = {
    ...facts,
    pages: evidence.pages ?? [],
    warnings: [],
    control(page) {
      if (template.mayWrite) return undefined;
      const made = facts.controls?.find((each) => nameOf(each.page) === nameOf(page));
      if (!made) ask ??= page;
      return made?.evidence;
    },
  };
  const value = examineValue(run);
  const list = evidence.ending && run.pages[0]?.rows ? examineList(run, evidence.ending) : undefined;
  const requests = evidence.requests ? judgeRequests(run, value.isLacking, Boolean(list?.hasEnded)) : undefined;
  if (requests?.failure) return { failure: requests.failure };
  if (evidence.failure) return {};
  const { warnings } = run;
  if (facts.purpose === "reading" || facts.purpose === "requests") return { warnings };

  const failure = judgeAddress(run) ?? judgeReply(run) ?? list?.judge() ?? value.judge(Boolean(requests?.saysNone));
  if (ask) return { ask };
  if (failure) {
    const advice = `${failure.advice ?? ""}${template.mayWrite ? " The run did take place, so check before repeating it." : ""}`;
    return { failure: { ...failure, message: failure.message + (requests?.aside ?? ""), advice: failure.advice && advice } };
  }
  const lesson = value.lesson();
  return { warnings, lesson: lesson && { ...lesson, ...list?.lesson(), activity: requests?.roles ?? run.pages[0]?.activity } };
}

/**
 * The query is left out of messages because it may hold a token.
 *
 * @param {string} [address]
 */
function placeOf(address) {
  return (address ?? "").replace(/[?#].*/, "").replace(/\/\/[^/]*@/, "//");
}

/**
 * The segments of an address's path, without those that name a folder's own page.
 *
 * @param {string} [address]
 */
function segmentsOf(address) {
  return placeOf(address)
    .toLowerCase()
    .split("/")
    .slice(3)
    .filter((segment) => segment && !/^(index|default|home)(\.\w+)?$/.test(segment));
}

/**
 * Whether a redirect led to a page that a site puts in place of one that it no longer has.
 *
 * @param {PageEvidence} [page]
 */
function isReplaced({ asked, url } = {}) {
  if (!asked || !url) return false;
  const withoutLanguage = (/** @type {string[]} */ path) => (/^[a-z]{2}([-_][a-z]{2})?$/.test(path[0]) ? path.slice(1) : path);
  const [from, to] = [asked, url].map((address) => withoutLanguage(segmentsOf(address)));
  const [name, rest] = [from[from.length - 1], url.toLowerCase().replace(/^[^?#]*/, "")];
  if (to.join() === from.join()) return to.length === 0 && /[?&](\w*id|p|product|article|item)=[^&]/i.test(asked) && !rest.includes("=");
  if (/^(404|not-?found|error|subscribe|paywall|consent|unavailable|maintenance)(\.\w+)?$/.test(to[to.length - 1] ?? "")) return true;
  // A page may have a shorter address: a list's first page, an id without its slug, or a route that moved behind the # or into the query.
  const isAlias =
    /^((page|p)[-/]?[01]|amp|print|latest|current)$/.test(from.slice(to.length).join("/")) ||
    /^\d\d+$/.test(to[to.length - 1] ?? "") ||
    rest.split(/[?&]/).some((part) => part.endsWith(`=${name}`) || (part.startsWith("#") && part.endsWith(name)));
  return to.every((segment, i) => segment === from[i]) && !isAlias;
}

/**
 * Refuses a page that is not the one asked for.
 *
 * @param {Judging} run
 * @returns {Finding | undefined}
 */
function judgeAddress({ template, known, pages: [page = {}], evidence, control }) {
  const { asked, url, reply } = page;
  if (!asked || !url || asked === url || template.steps?.length || template.mayWrite || reply?.json !== undefined) return;
  const sectionOf = (/** @type {string | undefined} */ address) => segmentsOf(address).slice(0, -1).join("/");

  /** A redirect to another section may be the site's custom, which a page that works would show. */
  function isOfAnotherKind() {
    const [name, section] = [
      segmentsOf(asked)
        .pop()
        ?.replace(/\.\w+$/, ""),
      sectionOf(url),
    ];
    if (!name || section === sectionOf(asked) || segmentsOf(url).some((segment) => segment.split(/[-_.]/).includes(name) || segment.startsWith(name)))
      return false;
    // An address outside any section does not say what kind of page was asked for.
    if (!known.pages?.length || !sectionOf(asked)) {
      return Object.entries(evidence.fields ?? {}).some(([path, { filled, isList }]) => !filled && !isList && !path.includes("[]"));
    }
    const usual = known.pages.some((each) => each.url && sectionOf(each.url) === section) ? page : control({ ...known.pages[0], maxPages: 1 })?.pages?.[0];
    const isRedirectedAlike = sectionOf(usual?.asked) !== sectionOf(usual?.url) && segmentsOf(usual?.url).length === segmentsOf(url).length;
    return Boolean(usual?.url) && sectionOf(usual?.url) !== section && !isRedirectedAlike;
  }

  if (!isReplaced(page) && !isOfAnotherKind()) return;
  const advice = "The page may be gone. If that is the page you want, run its URL directly.";
  return { code: "not_verified", message: `${placeOf(asked)} was redirected to ${placeOf(url)}, which is another page.`, advice };
}
