/**
 * @typedef {(work: () => void, delay?: number, ...rest: any[]) => unknown} Timer
 * @typedef {(timer: Timer) => Promise<string>} TimedRun Runs a script that has this for its setTimeout.
 */

/**
 * Runs a script and notes on which elements each of its marked selectors is used.
 *
 * @param {TimedRun} run
 * @param {string[]} extras Selectors that are tried on the document first.
 */
function createTracer(run, extras) {
  const MARK = /\/\*@(\d+)\*\/$/;
  const METHODS = /** @type {const} */ (["querySelector", "querySelectorAll", "closest"]);
  /** @type {Map<number, string | null>} A null finds nothing. */
  const replacements = new Map();

  let hasCalled = false;
  /** @param {PerformanceEntry[]} loads */
  const noteCalls = (loads) =>
    (hasCalled ||= loads.some((load) => load instanceof PerformanceResourceTiming && /^(fetch|xmlhttprequest|iframe)$/.test(load.initiatorType)));
  const loads = new PerformanceObserver((seen) => noteCalls(seen.getEntries()));

  /**
   * @param {boolean} lenient Gives a script that cannot do without an element an empty one, so that it goes on to the others.
   * @param {Timer} timer
   */
  async function attempt(lenient, timer) {
    const standIn = document.createElement("a");
    /** @type {Map<number, {method: Search["method"], scopes: Set<Document | Element>}>} */
    const uses = new Map();
    /** @type {Map<unknown, Element[]>} The list in which an element was found. */
    const lists = new Map();
    const restorers = [Document.prototype, Element.prototype].flatMap((/** @type {any} */ prototype) =>
      METHODS.filter((method) => method in prototype).map((method) => {
        const native = prototype[method];
        prototype[method] = function (/** @type {string} */ css) {
          const index = Number(MARK.exec(css)?.[1]);
          if (isNaN(index)) return native.call(this, css);
          const replacement = this === standIn ? null : replacements.get(index);
          if (this.isConnected) uses.set(index, { method, scopes: (uses.get(index)?.scopes ?? new Set()).add(this) });
          const found = native.call(this, replacement === null ? ":not(*)" : (replacement ?? css));
          if (method !== "querySelectorAll") return found ?? (lenient && replacement === null ? standIn : null);
          const list = [...found];
          for (const element of list) lists.set(element, list);
          return found;
        };
        return () => (prototype[method] = native);
      }),
    );
    let answer;
    loads.observe({ type: "resource" });
    try {
      extras.forEach((css, index) => CSS.supports(`selector(${css})`) && document.querySelector(`${css}/*@${index}*/`));
      answer = await run(timer);
    } finally {
      for (const restore of restorers) restore();
      noteCalls(loads.takeRecords());
      loads.disconnect();
    }
    const failed = !/^(data|empty):/.test(answer);
    /** @type {(scope: Document | Element) => (Document | Element)[]} A script that threw at its first row never came to the others. */
    const withRest = (scope) =>
      lists.get(scope) ?? (scope instanceof HTMLTableRowElement || scope instanceof HTMLLIElement ? [...(scope.parentElement?.children ?? [])] : []);
    /** @type {Map<number, Search>} */
    const searches = new Map();
    for (const [index, { method, scopes }] of uses)
      searches.set(index, { method, scopes: [...new Set([...scopes, ...(failed ? withRest([...scopes][0]) : [])])] });
    return { answer, failed, searches };
  }

  async function trace(/** @type {Timer} */ timer = setTimeout) {
    const plain = await attempt(false, timer);
    return plain.failed && [...replacements.values()].includes(null) ? attempt(true, timer) : plain;
  }

  /** @type {(answer: string) => Map<string, string>} The values at each path, which is written as package shape writes it. */
  function flatten(answer) {
    const values = new Map();
    /** @type {(value: unknown, path: string) => void} */
    function visit(value, path) {
      if (Array.isArray(value)) for (const item of value) visit(item, `${path}[]`);
      else if (typeof value !== "object" || value === null) values.set(path, `${values.get(path)} ${value}`);
      else
        for (const [key, member] of Object.entries(value))
          visit(member, /^[A-Za-z_$][\w$]*$/.test(key) ? `${path}${path && "."}${key}` : `${path}[${JSON.stringify(key)}]`);
    }
    if (/^(data|empty):/.test(answer)) visit(JSON.parse(answer.slice(answer.indexOf(":") + 1)), "");
    return values;
  }

  /** @type {Timer | undefined} */
  let repeatTimer;

  /**
   * A script's pauses are cut short if they were for a page that has since come to rest, and it then answers the same.
   * Those of one that calls the site may be there to spare it.
   *
   * @type {(answer: string) => Promise<Timer>}
   */
  async function quickestTimer(answer) {
    const HASTE = 50;
    if (hasCalled) return setTimeout;
    /** @type {Timer} */
    const hurried = (work, delay = 0, ...rest) => setTimeout(work, delay / HASTE, ...rest);
    return (await trace(hurried)).answer === answer ? hurried : setTimeout;
  }

  /** @type {(index: number, answer: string) => Promise<string[]>} The fields of the data that change without a selector. */
  async function fieldsOf(index, answer) {
    const MAX_FIELDS = 50;
    const replacement = replacements.get(index);
    repeatTimer ??= await quickestTimer(answer);
    replacements.set(index, null);
    const without = flatten((await trace(repeatTimer)).answer);
    if (replacement === undefined) replacements.delete(index);
    else replacements.set(index, replacement);
    return [...flatten(answer)]
      .filter(([path, values]) => without.get(path) !== values)
      .map(([path]) => path)
      .slice(0, MAX_FIELDS);
  }

  return { replacements, trace, fieldsOf };
}
