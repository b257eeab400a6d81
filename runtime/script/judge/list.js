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
  // A script that leaves out more than a header or so makes their number say nothing.
  const counts = Object.values(first.lookups ?? {});
  const hasAllRows =
    !counts.some((count) => count > Number(first.rows) + Math.min(2, Number(first.rows) - 1)) ||
    (Number(first.rows) > 1 && counts.includes(Number(first.rows)));
  const usualRows = pages.length > 1 ? pages[pages.length - 2].rows : known.pageSize;
  const isShort = hasAllRows && Number(last.rows) < Number(usualRows);
  const isComplete = (hasAllRows && rows >= Number(stated.rows)) || pages.length >= Number(stated.pages) || stated.hasMore === false;
  // A pager that links to other pages and not to the next one says that there is none.
  const [linked, position] = [last.summary?.linked ?? -1, Number(after.position)];
  const hasEnded = isShort || isComplete || (linked >= 0 && linked < position && !pages.some((page) => Number(page.summary?.linked) >= position));

  const news = linesNewTo(after.summary, first.summary)
    .filter((line) => !/^[^\w]*(prev(ious)?|back|first|newer)( page)?[^\w]*$/i.test(line))
    .join(" ");
  const isBlank = after.reply?.isBlank || (after.summary?.lines.length === 0 && after.summary.marks.length === 0 && !after.summary.title);
  const pathOf = (/** @type {string | undefined} */ address) => segmentsOf(address).join("/");
  const hasLeft = (/** @type {PageEvidence} */ { asked, url }) => Boolean(asked && url) && ![asked, first.url].map(pathOf).includes(pathOf(url));
  const isMoved = hasLeft(after);
  const isClamped = ending.reason === "repeat" && ending.earlier === pages.length;

  /** How the list ended, in a form that another run of the template can be compared with. */
  function describeEnd() {
    if (ending.reason === "repeat") return isClamped ? "repeats its last page" : "starts again";
    if (ending.reason !== "empty") return ending.reason;
    if (isMoved || isBlank) return isMoved ? `redirects to ${pathOf(after.url)}` : "blank";
    if (after.reply?.json !== undefined) return `json ${refusalIn(after.reply.json) ? "error" : ending.isList ? "list" : "null"}`;
    return saysNone(news.slice(0, 300)) ? "says none" : `says ${withoutDigits(news).slice(0, 80)}`;
  }
  const UNCOUNTED = "short of its total";
  const end = describeEnd();
  const isUsualEnd = known.ends?.includes(end);
  const endsOtherwise = !isUsualEnd && known.ends?.some((usual) => usual !== "last" && usual !== UNCOUNTED);

  /** @returns {Finding} */
  function refuse(/** @type {string} */ why, advice = "Check the paginate setting, or try again later.") {
    return { code: "not_verified", message: `The list may be incomplete: paging stopped after row ${rows}, on page ${pages.length}, ${why}.`, advice };
  }
  const following = `page ${pages.length + 1}`;
  const hasRows = (/** @type {Evidence | undefined} */ answer) => Boolean(answer?.pages?.[0]?.rows);

  /** The last page had no way on that the template knows. */
  function judgeLastPage() {
    const isCursor = (/** @type {[string, unknown]} */ [name, value]) =>
      /next|cursor|after|continu|marker|more|page_?token/i.test(name) && value && typeof value !== "object";
    const other = membersIn(last.reply?.json).find(isCursor)?.[0] ?? (/rel="?next/.test(last.reply?.link ?? "") && "a Link header");
    // Pages come in round sizes, and a list that only has one rarely does.
    const seemsFull = pages.length === 1 && !known.pageSize && rows >= 10 && (rows % 5 === 0 || rows % 12 === 0);
    if (last.reply?.lacksCursor && (other || seemsFull)) {
      return refuse(
        `since the reply has nothing at ${cursor}${other ? `, though it has ${other}` : ""}`,
        "Correct paginate.cursor, or give the template a sample with more pages.",
      );
    }
    if (pages.length > 1 || (param && !cursor)) return;
    if (!known.pageSize || scroll || (cursor && !last.reply?.lacksCursor)) return;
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
      const isLastAgain = isClamped && param && !cursor && !endsOtherwise;
      if ((isLastAgain || isUsualEnd) && !hasRowsBeyond()) return;
      return refuse(`since ${following} had the rows of page ${ending.earlier}`);
    }
    const turns = (/** @type {Control} */ page) => Number(control({ ...page, maxPages: 2 })?.pages?.length) > 1;
    if (linked < 0 && known.pageSize && known.pages?.some(turns)) return;
    return refuse(
      `since page 2 had the same rows, so the site seems to ignore ${JSON.stringify(param ?? cursor ?? next)}`,
      "Correct paginate, or remove it if the list has only one page.",
    );
  }

  /** Whether the last page was the list's very first, which some sites give for any number past the end. Only a run that began later can miss that. */
  function hasWrapped() {
    const start = param && first.asked?.replace(paramPattern, "$1").replace(/[^?&]*=(&|$)/, "");
    if (!isClamped || pages.length < 2 || !start || first.reply || template.steps?.length || !(Number(first.position) > 1)) return false;
    return control({ url: start, input, maxPages: 1 })?.pages?.[0].digest === last.digest;
  }

  const paramPattern = new RegExp(`([?&]${encodeURIComponent(param ?? "").replace(/[.*()]/g, "\\$&")}=)\\d+`);

  /** Asks whether the page after the one that ended the list has new rows. */
  function hasRowsBeyond() {
    const counted = param && after.asked?.replace(paramPattern, (_, name) => name + (position + (ending.step ?? 1)));
    const url = ending.nextUrl ?? (counted !== after.asked && counted);
    if (!url || first.reply || template.steps?.length) return false;
    const answer = control({ url, input, maxPages: 1 });
    return hasRows(answer) && !pages.some(({ digest }) => digest === answer?.pages?.[0].digest);
  }
  const firstAgain = () => control({ url: first.reply || template.steps?.length ? undefined : first.asked, input, maxPages: 1 });

  /** The next page had no rows. */
  function judgeEmptyPage() {
    if (after.status === 204 || !after.asked) return;
    if (isMoved || isBlank)
      return isUsualEnd && !hasRowsBeyond() ? undefined : refuse(`since ${following} ${isMoved ? `was redirected to ${placeOf(after.url)}` : "was blank"}`);
    if (after.reply?.json !== undefined) {
      const holdsList = ending.isList && !refusalIn(after.reply.json);
      return holdsList || isUsualEnd ? undefined : refuse(`since ${following} had no list but ${wordsOf(after.reply.json)}`);
    }
    const said = `since ${following} had no rows${news ? ` and said: ${wordsOf(news)}` : ""}`;
    // After a single page nothing says that it was full, so a plain end is taken at its word.
    const isPlain = end === "says none" || (!news && resembles(after.summary, first.summary));
    if (isRefusal || linked > position || ((pages.length > 1 || !isPlain) && hasRowsBeyond())) return refuse(said);
    if (isUsualEnd) return;
    if (endsOtherwise || (next && !isPlain)) return refuse(said);
    if (isPlain) return;
    // Words that are not understood may be a refusal, in which case the site would refuse the first page too.
    const kindOf = (/** @type {PageEvidence} */ { summary }) => withoutDigits(`${summary?.title} ${summary?.heading}`).replace(/page|[\s.,:()|·–—-]/gi, "");
    return kindOf(after) === kindOf(first) && (template.mayWrite || hasRows(firstAgain())) ? undefined : refuse(said);
  }

  const refusal = refusalIn(after.reply?.json);
  const isRefusal =
    Boolean(after.asked) && (refusal ? !/page|range|offset/i.test(refusal) && purpose !== "sample" && !isUsualEnd : saysRefused(news) && !saysNone(news));

  /** A link that says that it leads on, within the list's own addresses, to a page that was not read. */
  function missedLink() {
    const link = ending.reason === "last" ? last.summary?.next : undefined;
    const isWithin = withoutDigits(pathOf(link)).replace(/\/?page\/?$/, "") === withoutDigits(pathOf(first.url)).replace(/\/?page\/?$/, "");
    return link && isWithin && !link.includes("#") && !pages.some(({ asked, url }) => link === asked || link === url) ? link : undefined;
  }

  const isShortOfTotal = (hasAllRows && rows < Number(stated.rows)) || (pages.length < Number(stated.pages) && !scroll && !isComplete);

  return {
    hasEnded,

    /** @returns {Finding | undefined} */
    judge() {
      // Another page of the site may have a few rows like the list's.
      const strayed = pages.find((page) => hasLeft(page) && (isReplaced(page) || pathOf(page.asked) === pathOf(first.url)));
      if (strayed && strayed !== first) return refuse(`and ${placeOf(strayed.asked)} was redirected to ${placeOf(strayed.url)}`);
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
      if (hasWrapped()) return refuse("and its last page is the list's first again", "Start at the first page.");
      if (missedLink() && !isComplete) return refuse(`though the page has a next link that ${JSON.stringify(next)} does not match`, "Correct paginate.next.");
      if (isComplete || (hasEnded && !isRefusal)) return;
      switch (ending.reason) {
        case "last":
          return judgeLastPage();
        case "loop":
          if (ending.earlier === pages.length - 1)
            return refuse("since the next link leads back to the page before", "Make paginate.next match only the link to the next page.");
          warnings.push("Paging stopped because the next link leads to a page already read. If there are more, paginate.next also matches another link.");
          return;
        case "missing": {
          const isGap = linked > position || (pages.length > 1 && (endsOtherwise || hasRowsBeyond()));
          return isGap ? refuse(`since ${following} was not found, which is not how this list ends`) : undefined;
        }
        case "repeat":
          return judgeRepeat();
        default:
          return judgeEmptyPage();
      }
    },

    /** @returns {Knowledge} */
    lesson() {
      // With one page, the last is also the first.
      const ends = ending.reason === "capped" || (isClamped && pages.length === 1) ? [] : isShortOfTotal ? [end, UNCOUNTED] : [end];
      return { ends, pageSize: pages.length > 1 || ending.reason === "capped" ? first.rows : undefined };
    },
  };
}
