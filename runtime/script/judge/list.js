/**
 * Examines why a list's paging stopped. It has ended only if something shows that it has.
 *
 * @param {Judging} run
 * @param {Ending} ending
 */
function examineList(run, ending) {
  const { template, known, purpose, input, pages, warnings, control } = run;
  const { param, cursor, next, scroll } = template.paginate ?? {};
  const [first, last, after = {}] = [pages[0], pages[pages.length - 1], ending.page];
  const rows = pages.reduce((sum, page) => sum + Number(page.rows), 0);
  const stated = statedLength(run);
  // A script that leaves rows out makes their number say nothing.
  const counts = Object.values(first.lookups ?? {});
  const hasAllRows = !counts.some((count) => count > Number(first.rows)) || (Number(first.rows) > 1 && counts.includes(Number(first.rows)));
  const usualRows = pages.length > 1 ? pages[pages.length - 2].rows : known.pageSize;
  const isShort = hasAllRows && Number(last.rows) < Number(usualRows);
  const isComplete = (hasAllRows && rows >= Number(stated.rows)) || pages.length >= Number(stated.pages) || stated.hasMore === false;
  // A pager that links to other pages and not to the next one says that there is none.
  const [linked, position] = [last.summary?.linked ?? -1, Number(after.position)];
  const hasEnded = isShort || isComplete || (linked >= 0 && linked < position && !pages.some((page) => Number(page.summary?.linked) >= position));

  const digitless = (/** @type {string} */ text) => text.replace(/\d+/g, "");
  const usualLines = new Set(first.summary?.lines.map(digitless));
  const news = (after.summary?.lines ?? []).filter((line) => /[a-z\u00c0-\u1fff\u3040-\ud7ff]/i.test(line) && !usualLines.has(digitless(line)) && !/^\W*(prev(ious)?|back|first|newer)( page)?\W*$/i.test(line)).join(" ");
  const isBlank = after.reply?.isBlank || (after.summary?.lines.length === 0 && after.summary.marks.length === 0 && !after.summary.title);
  const isMoved = after.url && after.asked && ![after.asked, first.url].some((address) => segmentsOf(address).join() === segmentsOf(after.url).join());
  /** How the list ended, in a form that another run of the template can be compared with. */
  const end =
    ending.reason === "repeat" ? `repeats page ${ending.earlier === 1 ? "one" : "before"}`
    : ending.reason !== "empty" ? ending.reason
    : isMoved ? `redirects to ${segmentsOf(after.url).join("/")}`
    : isBlank ? "blank"
    : after.reply?.json !== undefined ? `json ${ending.isList ? "list" : refusalIn(after.reply.json) ? "error" : "null"}`
    : `says ${digitless(news).slice(0, 80)}`;
  const isUsualEnd = known.ends?.includes(end);

  /** @returns {Finding} */
  function refuse(/** @type {string} */ why, advice = "Check the paginate setting, or try again later.") {
    return { code: "not_verified", message: `The list may be incomplete: paging stopped after ${rows} rows on ${pages.length} ${pages.length > 1 ? "pages" : "page"}, ${why}.`, advice };
  }
  const following = `page ${pages.length + 1}`;
  const hasRows = (/** @type {Evidence | undefined} */ answer) => Boolean(answer?.pages?.[0]?.rows);

  /** The first page had no way on. That is in doubt if it was as full as those that have one. */
  function judgeSinglePage() {
    const names = membersIn(first.reply?.json).filter(([name, value]) => /next|cursor|after|token|continu|marker/i.test(name) && value && typeof value !== "object");
    if (first.reply?.lacksCursor && (names.length > 0 || /rel="?next/.test(first.reply.link ?? ""))) {
      return refuse(`since the reply has nothing at ${cursor}, though it has ${names[0]?.[0] ?? "a Link header"}`, "Correct paginate.cursor.");
    }
    if (!known.pageSize || scroll || (cursor && !first.reply?.lacksCursor)) return;
    const answers = (known.pages ?? []).map((page) => control({ ...page, maxPages: 1 }));
    if (answers.some((answer) => answer?.ending?.reason === "capped")) return;
    const way = cursor ? `nothing at ${cursor}` : `no match for ${JSON.stringify(next)}`;
    const advice = "The site may have changed: run `apimemcp rescan`, or call rescan_site. If the list is whole, register the template again.";
    return refuse(`at a full page with ${way}, though the template has found further pages before`, advice);
  }

  /** The next page had the rows of an earlier one. */
  function judgeRepeat() {
    if (pages.length > 1) {
      // Many sites give their last page for any number past it.
      if ((ending.earlier === pages.length && !cursor) || (isUsualEnd && !hasRowsBeyond())) return;
      return refuse(`since ${following} had the rows of page ${ending.earlier}`);
    }
    const turns = (/** @type {Control} */ page) => Number(control({ ...page, maxPages: 2 })?.pages?.length) > 1;
    if (linked < 0 && known.pageSize && known.pages?.some(turns)) return;
    return refuse(`since page 2 had the same rows, so the site seems to ignore ${JSON.stringify(param ?? cursor ?? next)}`, "Correct paginate, or remove it if the list has only one page.");
  }

  /** Asks for the page after the one that ended the list. */
  function hasRowsBeyond() {
    const name = encodeURIComponent(param ?? "");
    const counted = param && after.asked?.replace(new RegExp(`([?&]${name.replace(/[.*()]/g, "\\$&")}=)\\d+`), `$1${position + (ending.step ?? 1)}`);
    const url = ending.nextUrl ?? (counted !== after.asked && counted);
    if (!url || first.reply || template.steps?.length) return false;
    const answer = control({ url, input, maxPages: 1 });
    return hasRows(answer) && JSON.stringify(answer?.fields) !== JSON.stringify(firstAgain()?.fields);
  }
  const firstAgain = () => control({ url: first.reply || template.steps?.length ? undefined : first.asked, input, maxPages: 1 });

  /** The next page had no rows. */
  function judgeEmptyPage() {
    if (after.status === 204 || !after.asked) return;
    if (isMoved || isBlank) return isUsualEnd && !hasRowsBeyond() ? undefined : refuse(`since ${following} ${isMoved ? `was redirected to ${placeOf(after.url)}` : "was blank"}`);
    if (after.reply?.json !== undefined) {
      const holdsList = ending.isList && !refusalIn(after.reply.json);
      return holdsList || isUsualEnd ? undefined : refuse(`since ${following} had no list but ${wordsOf(after.reply.json)}`);
    }
    const said = `since ${following} had no rows${news ? ` and said: ${wordsOf(news)}` : ""}`;
    if (saysRefused(news) || linked > position) return refuse(said);
    if (isUsualEnd || saysNone(news.slice(0, 300))) return;
    const kindOf = (/** @type {PageEvidence} */ { summary }) => digitless(`${summary?.title} ${summary?.heading}`).replace(/page|[\s.,:()|·–—-]/gi, "");
    if (!news && resembles(after.summary, first.summary) && !ending.nextUrl) return;
    // Words that are not understood may be a refusal, after which the site would still have rows, or refuse the first page too.
    if (kindOf(after) !== kindOf(first) || known.ends?.some((usual) => !usual.startsWith("says") && usual !== "last") || hasRowsBeyond()) return refuse(said);
    return template.mayWrite || hasRows(firstAgain()) ? undefined : refuse(said);
  }

  const UNCOUNTED = "short of its total";
  const isShortOfTotal = (hasAllRows && rows < Number(stated.rows)) || (pages.length < Number(stated.pages) && !scroll && !isComplete);

  return {
    hasEnded,

    /** @returns {Finding | undefined} */
    judge() {
      if (ending.reason === "capped") {
        warnings.push("Paging stopped at maxPages, and there may be more. Raise paginate.maxPages to get it.");
        return;
      }
      // A site may count rows that it does not show, which the author of a sample accepts.
      if (isShortOfTotal && !(isShort && (purpose === "sample" || known.ends?.includes(UNCOUNTED)))) {
        return refuse(`though the site says that there are ${rows < Number(stated.rows) ? `${stated.rows} rows` : `${stated.pages} pages`}`);
      }
      if (isShortOfTotal && purpose === "sample") warnings.push(`The list ended after ${rows} rows, though the site counts more.`);
      if (stated.hasMore && !(hasAllRows && rows >= Number(stated.rows)) && !isShort) return refuse("though the reply says that there are more");
      if (hasEnded && !(after.asked && saysRefused(news))) return;
      switch (ending.reason) {
        case "last":
          return pages.length === 1 ? judgeSinglePage() : undefined;
        case "loop":
          if (ending.earlier === pages.length - 1) return refuse("since the next link leads back to the page before", "Make paginate.next match only the link to the next page.");
          warnings.push("Paging stopped because the next link leads to a page already read. If there are more, paginate.next also matches another link.");
          return;
        case "missing":
          return linked > position ? refuse(`since ${following} was not found, though the pager links to it`) : undefined;
        case "repeat":
          return judgeRepeat();
        default:
          return judgeEmptyPage();
      }
    },

    /** @returns {Knowledge} */
    lesson() {
      const ends = ending.reason === "capped" ? [] : isShortOfTotal ? [end, UNCOUNTED] : [end];
      return { ends, pageSize: pages.length > 1 || ending.reason === "capped" ? first.rows : undefined };
    },
  };
}
