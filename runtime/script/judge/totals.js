/**
 * How long a list says that it is, in its value, its JSON or its text.
 *
 * @param {Judging} run
 * @returns {{rows?: number, pages?: number, hasMore?: boolean}} The rows and pages count from where the run began.
 */
function statedLength({ evidence, pages }) {
  const [first, last] = [pages[0], pages[pages.length - 1]];
  const numberIn = (/** @type {unknown} */ text) => (/^\d[\d,. \u00a0]*$/.test(String(text)) ? Number(String(text).replace(/\D/g, "")) : undefined);
  const lastSaid = evidence.requests?.findLast(({ said, atLoad }) => typeof said === "object" && !atLoad)?.said;
  const own = Object.fromEntries(
    Object.entries(evidence.fields ?? {})
      .filter(([path]) => /^\w+$/.test(path))
      .map(([path, { examples }]) => [path, examples?.[0]]),
  );
  const sources = [first.reply?.json, last.reply?.json, lastSaid, own, { total: last.reply?.total }];
  /**
   * The members that are about the list, the shallowest first. Beside a currency, a total is money.
   *
   * @returns {[string, unknown][]}
   */
  function aboutList(/** @type {any} */ json, parent = "") {
    if (typeof json !== "object" || json === null || Array.isArray(json)) return [];
    const isRelated = /^(|_?meta(data)?|pag\w+|hits|info|data|results?|response|search\w*)$/i.test(parent) || Object.values(json).some(Array.isArray);
    const members = Object.entries(json);
    return [...(isRelated && !("currency" in json) ? members : []), ...members.flatMap(([name, value]) => (isRelated ? aboutList(value, name) : []))];
  }
  /** The least that the sources give such a name, since a list may shrink while it is read. */
  function named(/** @type {RegExp} */ pattern) {
    const isWanted = (/** @type {[string, unknown]} */ [name, value]) => pattern.test(name.replace(/[_-]/g, "")) && /^\d+$/.test(String(value));
    const numbers = sources.flatMap((json) => aboutList(json).filter(isWanted).slice(0, 1)).map(([, value]) => Number(value));
    return numbers.length > 0 ? Math.min(...numbers) : undefined;
  }
  const latest = evidence.ending?.page?.reply?.json ?? last.reply?.json ?? lastSaid;
  const more = membersIn(latest).find(([name]) => /^(has_?(more|next)(_?pages?)?|more)$/i.test(name))?.[1];
  const hasMore = typeof more === "boolean" ? more : undefined;

  const lines = (first.summary?.lines ?? []).filter((line, i, all) => {
    return line.length < 80 && /\d/.test(line) && !/cart|basket|\bbag\b/i.test(all[i - 1] + line) && !/\b(per|over|than|up to|top|show|first)\b|\+/i.test(line);
  });
  const matchesOf = (/** @type {RegExp} */ pattern) => lines.flatMap((line) => (pattern.test(line) ? [(pattern.exec(line) ?? []).map(numberIn)] : []));
  const of = "(?:of|von|sur|de|di|van|av|af|z|из|/)";
  const count = "(\\d{1,3}(?:[,. \\u00a0]\\d{3})+|\\d+)";
  // A range that is much longer than the page's rows counts others too.
  const spansRows = (/** @type {(number | undefined)[]} */ [, from, to]) => [0, 1, 2].includes(Number(to) - Number(from) + 1 - Number(first.rows));
  const range = matchesOf(new RegExp(`(\\d+) ?(?:[-–—]|to|bis|à|a) ?(\\d+) ${of} ${count}`, "i")).find(spansRows);
  const [, page, pageCount] = matchesOf(new RegExp(`^(?:[^ ]+ )?(?:page|seite|p[aá]gina|страница) (\\d+) ?${of} ?(\\d+)(?!\\d| [a-z]{2,} )`, "i"))[0] ?? [];
  const part = matchesOf(new RegExp(`^(?:showing |displaying |viewing )?(\\d+) ${of} ${count}(?: [a-z]+){0,2}\\.?$`, "i")).find(
    ([, shown]) => shown === first.rows,
  );
  const nouns = "(?:results|items|products|entries|records|rows|matches|ergebnisse|résultats|resultados)";
  const phrases = [
    `^${count} ${nouns}(?: (?:found|in total|total|for)\\b[^\\n]*)?\\.?$`,
    `\\b(?:found|total:?) ${count} [a-z]`,
    `^(?:results|total) ?[:(] ?${count}\\)?$`,
  ];
  const plain = new Set(phrases.flatMap((phrase) => matchesOf(new RegExp(phrase, "i"))).map(([, total]) => total));

  // A total says nothing of a run that began in the middle of the list.
  const beganLater =
    /\b(page|p|pg|paged?)[=/-]([2-9]|\d\d)|(offset|skip|start|from)\w*=[1-9]|(cursor|after|token)=[^&]/i.test(first.asked ?? "") || Number(first.position) > 1;
  const counted = named(/^count$/i);
  const total =
    named(/^(total(count|items|results|records|elements|hits|entries|rows)?|nbhits|numfound|recordsfiltered)$/i) ??
    (Number(counted) > Number(first.rows) ? counted : undefined);
  return {
    hasMore,
    rows: range ? Number(range[3]) - Number(range[1]) + 1 : beganLater ? undefined : (total ?? part?.[2] ?? (plain.size === 1 ? [...plain][0] : undefined)),
    pages: pageCount ? pageCount - Number(page) + 1 : beganLater ? undefined : named(/^(totalpages|pagecount|nbpages|numpages|lastpage)$/i),
  };
}
