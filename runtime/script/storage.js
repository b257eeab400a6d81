/**
 * One origin's storage, as web.Storage has it. Each database is an item whose value is the JSON of a StoredDatabase.
 *
 * @typedef {{name: string, value: string}} StoredItem
 * @typedef {{origin: string, localStorage?: StoredItem[] | null, sessionStorage?: StoredItem[], databases?: StoredItem[]}} StoredOrigin
 * @typedef {{name: string, keyPath: string | string[], unique: boolean, multiEntry: boolean}} StoredIndex
 * @typedef {{name: string, keyPath: string | string[] | null, autoIncrement: boolean, indexes: StoredIndex[], records: [unknown, unknown][]}} StoredStore
 * @typedef {{version: number, stores: StoredStore[]}} StoredDatabase
 */

/** Reads and fills the storage of the document's origin. */
function createStorage() {
  // A store with more than this is a cache, and is left empty.
  const [MAX_RECORDS, MAX_CHARS] = [200, 200_000];

  /** @type {<T>(request: IDBRequest<T>) => Promise<T>} */
  const resultOf = (request) =>
    new Promise((resolve, reject) => Object.assign(request, { onsuccess: () => resolve(request.result), onerror: () => reject(request.error) }));

  /**
   * Writes a value that JSON has no form for as its kind and its content. It throws for one that cannot leave the browser, such as a CryptoKey.
   *
   * @param {any} value
   * @returns {unknown}
   */
  function encode(value) {
    const kind = Object.prototype.toString.call(value).slice("[object ".length, -1);
    if (value === null || typeof value === "string" || typeof value === "boolean" || Number.isFinite(value)) return value;
    if (kind === "Undefined") return [kind];
    if (kind === "Number" || kind === "BigInt") return [kind, String(value)];
    if (kind === "Date") return [kind, value.getTime()];
    if (kind === "Object") return [kind, Object.entries(value).map(encode)];
    if (kind === "ArrayBuffer") return [kind, [...new Uint8Array(value)]];
    if (/^(Map|Set|\w*Array)$/.test(kind)) return [kind, [...value].map(encode)];
    throw new TypeError(kind);
  }

  /**
   * @param {any} encoded
   * @returns {any}
   */
  function decode(encoded) {
    if (!Array.isArray(encoded)) return encoded;
    const [kind, content, made] = [encoded[0], encoded[1], /** @type {any} */ (window)[encoded[0]]];
    if (kind === "Undefined") return undefined;
    if (kind === "Number" || kind === "BigInt") return made(content);
    if (kind === "Date") return new Date(content ?? NaN);
    if (kind === "ArrayBuffer") return new Uint8Array(content).buffer;
    const parts = content.map(decode);
    return kind === "Object" ? Object.fromEntries(parts) : kind === "Array" ? parts : new made(parts);
  }

  /**
   * @param {IDBObjectStore} store
   * @returns {Promise<StoredStore>}
   */
  async function readStore(store) {
    const indexes = [...store.indexNames]
      .map((name) => store.index(name))
      .map(({ name, keyPath, unique, multiEntry }) => ({ name, keyPath, unique, multiEntry }));
    const keys = await resultOf(store.getAllKeys(null, MAX_RECORDS + 1));
    const values = keys.length > MAX_RECORDS ? [] : await resultOf(store.getAll());
    const records = values.flatMap((value, i) => {
      try {
        return [/** @type {[unknown, unknown]} */ ([encode(keys[i]), encode(value)])];
      } catch {
        return [];
      }
    });
    const { name, keyPath, autoIncrement } = store;
    return { name, keyPath, autoIncrement, indexes, records: JSON.stringify(records).length > MAX_CHARS ? [] : records };
  }

  /** @param {IDBDatabaseInfo} listed */
  async function readDatabase({ name = "" }) {
    const opening = indexedDB.open(name);
    // It has been deleted since, and must not be made again.
    opening.onupgradeneeded = () => opening.transaction?.abort();
    const database = await resultOf(opening);
    try {
      const stores = await Promise.all([...database.objectStoreNames].map((store) => readStore(database.transaction(store).objectStore(store))));
      return { name, value: JSON.stringify({ version: database.version, stores }) };
    } finally {
      database.close();
    }
  }

  /** @param {StoredItem} item */
  async function fillDatabase({ name, value }) {
    const { version, stores } = /** @type {StoredDatabase} */ (JSON.parse(value));
    await resultOf(indexedDB.deleteDatabase(name));
    const opening = indexedDB.open(name, version);
    opening.onupgradeneeded = () => {
      for (const { name, keyPath, autoIncrement, indexes, records } of stores) {
        const store = opening.result.createObjectStore(name, { keyPath, autoIncrement });
        for (const index of indexes) store.createIndex(index.name, index.keyPath, index);
        for (const [key, record] of records) store.put(decode(record), keyPath === null ? decode(key) : undefined);
      }
    };
    (await resultOf(opening)).close();
  }

  /** @param {Storage} storage */
  const itemsOf = (storage) => Object.keys(storage).map((name) => ({ name, value: storage.getItem(name) }));

  return {
    /** @returns {Promise<string>} The JSON of a StoredOrigin. */
    async read() {
      const databases = (await Promise.all((await indexedDB.databases()).map((listed) => readDatabase(listed).catch(() => [])))).flat();
      return JSON.stringify({ origin: location.origin, localStorage: itemsOf(localStorage), sessionStorage: itemsOf(sessionStorage), databases });
    },

    /** @param {StoredOrigin} stored */
    async fill(stored) {
      for (const { name, value } of stored.localStorage ?? []) localStorage.setItem(name, value);
      for (const { name, value } of stored.sessionStorage ?? []) sessionStorage.setItem(name, value);
      await Promise.all((stored.databases ?? []).map(fillDatabase));
    },
  };
}
