/**
 * Finds the data that a page carries for its own scripts.
 *
 * @param {Snapshot} page
 * @param {Selectors} selectors
 * @returns {{selector?: string, index?: number, global?: string, linkedData?: boolean, text?: string, value?: unknown}[]}
 *   Blocks keep their text, so that no digit of a long number is lost.
 */
function findEmbeddedData(page, selectors) {
  const MAX_EACH = 12;
  const MAX_TEXT = 4 << 20;
  const MAX_VALUES = 20_000;
  const MAX_DEPTH = 12;
  const MAX_ITEMS = 20;
  const TRACKING = /^(chrome|_(gaq|qevents|comscore|sf_async_config|paq|taboola)|google\w*|gapi|utag\w*|optimizely|NREUM|webpack\w*|__core-js\w*)$|(^|_)ads?($|[_A-Z])|Ads?($|[_A-Z])/;

  function blocks() {
    const scripts = page.tagged(/^script$/);
    const places = page.dictionary();
    return scripts
      .map((script) => {
        const type = page.attribute(script, "type");
        return { script, type, index: (places[type.toLowerCase()] = (places[type.toLowerCase()] ?? -1) + 1) };
      })
      .filter(({ type }) => /^\s*(application|text)\/([\w.-]{1,30}\+)?json\s*(;.{0,20})?$/i.test(type))
      .map((block) => ({ ...block, text: page.source(block.script) }))
      .filter(({ text }) => /[^\s{}[\]]/.test(text) && text.length <= MAX_TEXT)
      .sort((a, b) => b.text.length - a.text.length)
      .slice(0, MAX_EACH)
      .flatMap(({ script, type, index, text }) => {
        const linkedData = /ld\+json/i.test(type);
        const byId = /^[a-z_][\w-]{0,40}$/i.test(script.id) && !/\d{3}/.test(script.id) ? `#${script.id}` : "";
        if (byId && page.query(byId)[0] === script.element) return [{ selector: byId, linkedData, text }];
        const selector = `script${selectors.attributeIs("type", type)}`;
        return page.query(selector)[index] === script.element ? [{ selector, index, linkedData, text }] : [];
      });
  }

  /**
   * Copies the plain data in a value without running a getter, and counts what it met.
   *
   * @param {unknown} root
   */
  function survey(root) {
    const tally = { values: 0, functions: 0, records: 0 };
    /** @type {unknown[]} */
    const ancestors = [];
    /** @type {(value: any) => unknown} */
    const copy = (value) => {
      if (typeof value === "function") tally.functions++;
      if (typeof value !== "object" || value === null) {
        tally.values++;
        return typeof value === "string" ? value.slice(0, 400) : typeof value === "bigint" ? String(value) : /^(number|boolean)$/.test(typeof value) || value === null ? value : undefined;
      }
      const prototype = Object.getPrototypeOf(value);
      const isList = Array.isArray(value);
      if (!(isList || prototype === null || prototype === Object.prototype) || ancestors.includes(value)) return undefined;
      if (ancestors.length === MAX_DEPTH || ++tally.values > MAX_VALUES) return undefined;
      /** @type {(key: string | number) => unknown} */
      const member = (key) => copy(Object.getOwnPropertyDescriptor(value, key)?.value);
      ancestors.push(value);
      /** @type {any} */
      const result = isList ? [] : page.dictionary();
      if (isList) {
        for (let i = 0; i < Math.min(value.length, MAX_ITEMS); i++) result[i] = member(i);
        result.length = Math.min(value.length, MAX_VALUES);
        tally.values += result.length / MAX_ITEMS;
        if (value.length > 1 && typeof result[0] === "object" && !Array.isArray(result[0])) tally.records += result.length;
      } else {
        for (const key of Object.keys(value)) if (tally.values <= MAX_VALUES) result[key] = member(key);
      }
      ancestors.pop();
      return result;
    };
    return { value: copy(root), tally };
  }

  /** The browser's own globals are accessors, functions or not enumerable, so none of them is taken. */
  function globals() {
    const found = [];
    for (const name of Object.keys(window)) {
      const held = Object.getOwnPropertyDescriptor(window, name)?.value;
      if (typeof held !== "object" || held === null || name.length > 60 || TRACKING.test(name)) continue;
      try {
        const { value, tally } = survey(held);
        const isState = /state|data|store|props|product|items|^__\w+__$/i.test(name);
        const isData = tally.functions * 20 < tally.values && tally.values > (isState || tally.records > 0 ? 2 : 20);
        if (value && isData) found.push({ global: name, value, size: tally.values * (isState ? 10 : 1) });
      } catch {
        // A proxy may refuse to be read, and is then no data.
      }
    }
    return found.sort((a, b) => b.size - a.size).slice(0, 3);
  }

  return [...blocks(), ...globals()];
}
