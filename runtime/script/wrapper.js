/**
 * Makes the function that calls a template's script and turns its value into JSON.
 * It runs before any code of the page, which may later replace the built-ins used here.
 *
 * The answer is one string, `<kind>:<text>`. The kinds `data` and `empty` (nothing but
 * nulls, blank strings and empty containers) carry JSON; any other is an error code.
 *
 * @param {(value: unknown) => string | undefined} [shortcut] Lets an engine answer for the values that it can write faster itself.
 * @returns {(main: () => unknown, input: unknown) => Promise<string>}
 */
function createWrapper(shortcut) {
  const MAX_DEPTH = 200;
  const { stringify } = JSON;
  const { keys, prototype: objectPrototype } = Object;
  const { isArray } = Array;
  const { join } = Array.prototype;
  const { apply } = Reflect;
  const describe = objectPrototype.toString;
  const { toISOString, getTime } = Date.prototype;

  /** Thrown at a value that JSON cannot hold. It gathers its path on the way up. */
  class Refusal {
    /** @param {string} what */
    constructor(what) {
      this.what = what;
      this.path = "";
    }
  }

  let filled = false;
  /** @type {unknown[]} */
  const ancestors = [];

  /**
   * @param {any} value
   * @param {number} depth
   * @returns {string}
   */
  function write(value, depth) {
    switch (typeof value) {
      case "string":
        filled ||= value.trim() !== "";
        return stringify(value);
      case "number":
      case "boolean": {
        const text = stringify(value);
        filled ||= text !== "null";
        return text;
      }
      case "undefined":
        return "null";
      case "object":
        return value === null ? "null" : writeObject(value, depth);
      case "bigint":
        throw new Refusal("a BigInt; convert it with String() or Number()");
      default:
        throw new Refusal(`a ${typeof value}; return data instead`);
    }
  }

  /**
   * @param {any} value
   * @param {number} depth
   * @returns {string}
   */
  function writeObject(value, depth) {
    for (let i = 0; i < depth; i++) {
      if (ancestors[i] === value) throw new Refusal("a cycle; leave out the reference back to its container");
    }
    if (depth >= MAX_DEPTH) throw new Refusal(`nested more than ${MAX_DEPTH} levels deep`);
    ancestors[depth++] = value;

    // Old libraries put a broken toJSON on Array.prototype, Date.prototype and Object.prototype.
    if (isArray(value)) return writeList(value, depth);
    const type = apply(describe, value, []).slice(8, -1);
    if (type === "Date") return isNaN(apply(getTime, value, [])) ? "null" : write(apply(toISOString, value, []), depth);
    if (type === "Object" || type === "DOMStringMap") {
      const custom = typeof value.toJSON === "function" && value.toJSON !== /** @type {any} */ (objectPrototype).toJSON;
      const replacement = custom ? value.toJSON() : value;
      return replacement === value ? writeMembers(value, depth) : write(replacement, depth);
    }
    return write(toPlain(value, type), depth);
  }

  /**
   * @param {any} value A built-in or platform object.
   * @param {string} type
   * @returns {unknown}
   */
  function toPlain(value, type) {
    switch (type) {
      case "Map":
        return Object.fromEntries(value);
      case "Set":
        return [...value];
      case "URL":
      case "Location":
        return value.href;
      case "String":
      case "Number":
      case "Boolean":
        return value.valueOf();
      case "Promise":
        throw new Refusal("a promise; await it, or use Promise.all for a list of them");
      case "Window":
        throw new Refusal("the window; return the values that you need from it");
    }
    if (value.nodeType > 0) throw new Refusal("a DOM node; return its textContent or an attribute");
    if (/List$|Collection$|Array$/.test(type) && value[Symbol.iterator]) return [...value];
    if (/^DOM(Rect|Point)/.test(type)) return value.toJSON();
    throw new Refusal(`an object of type ${type}; convert it to text, an array or a plain object`);
  }

  /**
   * @param {unknown[]} list
   * @param {number} depth
   */
  function writeList(list, depth) {
    const parts = [];
    let i = 0;
    try {
      for (; i < list.length; i++) parts[i] = write(list[i], depth);
    } catch (error) {
      if (error instanceof Refusal) error.path = `[${i}]${error.path}`;
      throw error;
    }
    return `[${apply(join, parts, [","])}]`;
  }

  /**
   * @param {Record<string, unknown>} object
   * @param {number} depth
   */
  function writeMembers(object, depth) {
    const names = keys(object);
    const parts = [];
    let name = "";
    try {
      for (let i = 0; i < names.length; i++) {
        name = names[i];
        const member = object[name];
        if (member !== undefined) parts[parts.length] = `${stringify(name)}:${write(member, depth)}`;
      }
    } catch (error) {
      if (error instanceof Refusal) {
        error.path = (/^[A-Za-z_$][\w$]*$/.test(name) ? `.${name}` : `[${stringify(name)}]`) + error.path;
      }
      throw error;
    }
    return `{${apply(join, parts, [","])}}`;
  }

  /** @param {any} error */
  function explain(error) {
    if (error instanceof Refusal) {
      const place = error.path ? ` at ${error.path.replace(/^\./, "")}` : "";
      return `not_serializable:The script must return a JSON-serializable value, but the value${place} is ${error.what}.`;
    }
    const line = /template\.js:(\d+)/.exec(error?.stack ?? "");
    return `script_error:The script threw ${String(error)}${line ? ` (line ${line[1]})` : ""}`;
  }

  return async function run(main, input) {
    try {
      let value = await apply(main, globalThis, []);
      if (typeof value === "function") value = await value(input);
      if (value === undefined) throw new Refusal("undefined; end the script with the value, or return it");
      const answer = shortcut?.(value);
      if (answer) return answer;
      filled = false;
      const json = write(value, 0);
      return (filled ? "data:" : "empty:") + json;
    } catch (error) {
      return explain(error);
    }
  };
}
