import { dateFormat, normalDate } from "./dates.mjs";
import { escapeComponent, Failure } from "./failure.mjs";
import { inputs, parts, template } from "./generated.mjs";

/** A number as it was written, since JavaScript would round a long one. */
class Digits {
  /** @param {string} text */
  constructor(text) {
    this.text = text;
  }
}

/**
 * @param {string} json
 * @returns {any} Undefined if it is not JSON.
 */
function parseExact(json) {
  try {
    JSON.parse(json);
  } catch {
    return undefined;
  }
  const marked = json.replace(/"(?:\\.|[^"\\])*"|-?\d[\d.eE+-]*/g, (token) => (token[0] === '"' ? token : `{"\\u0000":"${token}"}`));
  return JSON.parse(marked, (_, value) => (typeof value?.["\0"] === "string" ? new Digits(value["\0"]) : value));
}

/** @param {unknown} value */
function typeOf(value) {
  if (value === null || value === undefined) return "null";
  return value instanceof Digits ? "number" : Array.isArray(value) ? "array" : typeof value;
}

/**
 * @param {any} value
 * @param {(digits: string) => string} [writeNumber]
 * @returns {string}
 */
function writeExact(value, writeNumber = String) {
  if (value instanceof Digits) return writeNumber(value.text);
  if (Array.isArray(value)) return `[${value.map((item) => writeExact(item, writeNumber))}]`;
  if (typeOf(value) !== "object") return JSON.stringify(value);
  return `{${Object.entries(value).map(([name, member]) => `${JSON.stringify(name)}:${writeExact(member, writeNumber)}`)}}`;
}

/**
 * @param {any} value
 * @param {string[]} wanted
 * @returns {any} Undefined if it has none of those types.
 */
function fit(value, wanted) {
  if (value instanceof Digits && wanted.includes("integer")) {
    if (!/[.eE]/.test(value.text)) return value;
    if (Number.isSafeInteger(Number(value.text))) return new Digits(String(Number(value.text)));
  }
  return wanted.length === 0 || wanted.includes(typeOf(value)) ? value : undefined;
}

/**
 * @param {any} value
 * @param {string[]} wanted
 */
function convert(value, wanted) {
  const text = typeof value === "string" ? value.trim().replace(/^(true|false)$/i, (word) => word.toLowerCase()) : "";
  for (const candidate of [value, parseExact(text)]) if (fit(candidate, wanted) !== undefined) return fit(candidate, wanted);
  if (wanted.includes("string") && ["number", "boolean"].includes(typeOf(value))) return writeExact(value);
  if (wanted.includes("array") && typeOf(value) !== "object" && !text.startsWith("[")) return [value];
}

/** @param {any} schema */
const definitionOf = (schema) => schema.$ref && parseExact(inputs.schema).$defs?.[schema.$ref.replace("#/$defs/", "")];

/**
 * A schema in which each reference, also among its choices, has the keywords of its definition.
 *
 * @param {any} schema
 * @returns {any}
 */
function withDefinitions(schema) {
  const choices = ["anyOf", "oneOf", "allOf"].filter((name) => schema[name]).map((name) => [name, schema[name].map(withDefinitions)]);
  return { ...definitionOf(schema), ...schema, ...Object.fromEntries(choices) };
}

/**
 * The types that a schema allows, also by way of its choices; none if it does not say.
 *
 * @param {any} schema
 * @returns {string[]}
 */
function typesOf(schema) {
  if (schema?.$ref && !schema.type) return typesOf({ ...definitionOf(schema), $ref: undefined });
  const branches = (schema?.anyOf ?? schema?.oneOf ?? []).map(typesOf);
  return [schema?.type ?? schema?.enum?.map(typeOf) ?? (branches.every((/** @type {string[]} */ types) => types.length) ? branches.flat() : [])].flat();
}

/**
 * @param {any} schema
 * @param {any} value
 * @returns {string | undefined} The first of the simple limits that the value breaks.
 */
function brokenLimit(schema, value) {
  const size = value instanceof Digits ? Number(value.text) : typeof value === "string" ? [...value].length : value?.length;
  const [least, most] =
    { number: ["minimum", "maximum"], string: ["minLength", "maxLength"], array: ["minItems", "maxItems"] }[/** @type {"number"} */ (typeOf(value))] ?? [];
  if (size < Number(schema[least]?.text)) return least;
  if (size > Number(schema[most]?.text)) return most;
  if (typeof value === "string" && schema.pattern && !new RegExp(schema.pattern).test(value)) return "pattern";
}

/** @param {[string, unknown][]} entries */
const sortedObject = (entries) => Object.fromEntries(entries.sort(([a], [b]) => (a < b ? -1 : 1)));

/**
 * Gives a value the types that its schema names. No message quotes the value, which may be a secret.
 *
 * @param {any} schema
 * @param {any} given
 * @param {string} path
 * @returns {any}
 */
function coerce(schema, given, path) {
  if (typeOf(schema) !== "object" || given === null) return given;
  let value = convert(given, typesOf(schema));
  if (value === undefined) {
    throw new Failure("invalid_input", `${path} must be of type ${typesOf(schema).join(" or ")}, and the ${typeOf(given)} given is not one.`);
  }
  const format = dateFormat(withDefinitions(schema));
  const isText = typeof value === "string" || (typesOf(schema).length === 0 && ["number", "boolean"].includes(typeOf(value)));
  // An empty default is the author's word that no date is needed.
  if (format && isText && (value !== "" || schema.default !== "")) value = normalDate(format, typeof value === "string" ? value : writeExact(value), path);
  if (brokenLimit(schema, value)) throw new Failure("invalid_input", `The input is not valid. ${path}: breaks its ${brokenLimit(schema, value)}.`);
  const canonical = (/** @type {unknown} */ choice) => writeExact(choice, (digits) => (/[.eE]/.test(digits) ? String(Number(digits)) : digits));
  const converted = Array.isArray(value) ? value.map((item, i) => coerce(schema.items, item, `${path}[${i}]`)) : coerceMembers(schema, value, path);
  if (converted === null || !schema.enum || schema.enum.map(canonical).includes(canonical(converted))) return converted;
  throw new Failure("invalid_input", `The input is not valid. ${path}: value must be one of ${schema.enum.map(canonical).join(", ")}.`);
}

/**
 * @param {any} schema
 * @param {any} value
 * @param {string} path
 */
function coerceMembers({ properties = {}, additionalProperties, patternProperties }, value, path) {
  const isClosed = additionalProperties === false && !patternProperties;
  if (typeOf(value) !== "object" || (!isClosed && Object.keys(properties).length === 0)) return value;
  return sortedObject(
    Object.entries(value).map(([name, member]) => {
      const inner = path ? `${path}.${name}` : name;
      if (Object.hasOwn(properties, name)) return [name, coerce(properties[name], member, inner)];
      if (!isClosed) return [name, member];
      throw new Failure(
        "invalid_input",
        `Unknown field ${JSON.stringify(inner)}. The known fields are: ${Object.keys(properties).sort().join(", ") || "none"}.`,
      );
    }),
  );
}

const PLACEHOLDER = /\{([A-Za-z_][\w-]*)\}/g;

/** The inputs of one run. */
export class Inputs {
  #schema = { additionalProperties: false, properties: {}, required: [], ...parseExact(inputs.schema) };
  /** @type {Map<string, any>} */
  #values = new Map();

  /**
   * Checks what was given, and adds the secrets of the environment and the defaults.
   *
   * @param {string | undefined} json An object of inputs.
   * @param {Map<string, string[]>} texts What was typed for each name, which replaces that.
   * @param {boolean} usesFixedUrl
   * @param {boolean} onSite Secrets are taken only for a run on the template's own site.
   */
  resolve(json, texts, usesFixedUrl, onSite) {
    const object = parseExact(json ?? "{}");
    if (typeOf(object) !== "object") throw new Failure("invalid_input", `--input takes a JSON object, such as '{"query":"tea"}'.`);
    const { properties, required } = this.#schema;
    const takesList = (/** @type {string} */ name) =>
      !Object.hasOwn(properties, name) || String(typesOf(properties[name]).filter((type) => type !== "null")) === "array";
    const typed = [...texts].map(([name, list]) => [name, list.length > 1 && takesList(name) ? list : list.at(-1)]);
    const given = coerceMembers(this.#schema, { ...object, ...Object.fromEntries(typed) }, "");
    this.#values = new Map(Object.entries(given).filter(([, value]) => value !== null));
    const idle = inputs.declared.filter(({ unused, onlyInUrl }) => unused || (onlyInUrl && !usesFixedUrl));
    for (const { name, unused } of idle.filter(({ name }) => this.#values.has(name))) {
      const replaced = "only fills the template's own URL, which the URL given replaces. Give one or the other.";
      const cure = `Leave it out, or use it in the template: as {${name}}, or from the script's argument.`;
      const ignored = `would change nothing, since the template does not use it. ${cure}`;
      throw new Failure("invalid_input", `The input ${name} ${unused ? ignored : replaced}`);
    }
    const missing = [];
    for (const { name, variable, inUrl, inSteps } of inputs.declared.filter(({ name }) => !this.#values.has(name))) {
      // A template that someone else wrote could ask for any secret in the environment.
      const secret = onSite && !template.allowlist && variable && process.env[variable];
      const value = secret ? coerce(properties[name], secret, name) : properties[name].default;
      if (typeOf(value) !== "null") this.#values.set(name, value);
      else if ((required.includes(name) && !idle.some((input) => input.name === name)) || inSteps || (inUrl && usesFixedUrl)) missing.push({ name, variable });
    }
    if (missing.length === 0) return;
    const names = missing.map(({ name }) => name);
    const ways = missing.map(({ name, variable }) => (variable && !template.allowlist ? `$${variable}` : `--set ${name}=VALUE`));
    throw Object.assign(new Failure("input_required", `Input is required: ${names.join(", ")}. Give ${ways.join(", ")}.`), { missing: names });
  }

  /** The JSON of the script's argument. An integer that a number would round is a string there. */
  get argument() {
    const keepDigits = (/** @type {string} */ digits) => (/[.eE]/.test(digits) || Number.isSafeInteger(Number(digits)) ? digits : `"${digits}"`);
    return writeExact(sortedObject([...this.#values]), keepDigits);
  }

  /** @param {string} name */
  json(name) {
    return this.#values.has(name) ? writeExact(this.#values.get(name)) : undefined;
  }

  /**
   * An input's text, or that of each of its items.
   *
   * @param {string} name
   * @returns {string[]}
   */
  list(name) {
    return [this.#values.get(name)].flat().map((item) => (typeof item === "string" || item === null ? (item ?? "") : writeExact(item)));
  }

  /**
   * Replaces each {name} that has a value. Other braces stay.
   *
   * @param {string} pattern
   * @param {(text: string) => string} [escape]
   */
  text(pattern, escape = String) {
    return pattern.replace(PLACEHOLDER, (match, name) => (this.#values.has(name) ? escape(this.list(name).join(",")) : match));
  }

  /**
   * Like text, for a check step. It refuses what is neither yes nor no, rather than tick a box on a guess.
   *
   * @param {string} pattern
   */
  checked(pattern) {
    const word = this.text(pattern).trim().toLowerCase();
    if (!/^(true|yes|on|1|false|no|off|0)$/.test(word)) throw new Failure("invalid_input", "The input of a check step must be true or false.");
    return /^(true|yes|on|1)$/.test(word);
  }

  /**
   * Like text, but a pattern that is only the name of a list gives each of its items.
   *
   * @param {string[]} patterns
   */
  texts(patterns) {
    return patterns.flatMap((pattern) => {
      const name = pattern.slice(1, -1);
      return pattern === `{${name}}` && Array.isArray(this.#values.get(name)) ? this.list(name) : this.text(pattern);
    });
  }

  /**
   * Like text, with each value escaped so that it stays one path segment or one parameter.
   *
   * @param {string} pattern
   */
  url(pattern) {
    const [site] = /^(?:[^:/\\?#]*:|[/\\]{2})[/\\\t\r\n]*[^/\\?#]*|^/.exec(pattern) ?? [""];
    const filled = site + this.text(pattern.slice(site.length), escapeComponent);
    // No escape keeps a browser from reading these segments as a way up the path.
    const dotSegments = (/** @type {string} */ url) =>
      url
        .split(/[?#]/)[0]
        .split("/")
        .filter((segment) => /^\.\.?$/.test(segment)).length;
    if (dotSegments(filled) > dotSegments(pattern)) throw new Failure("invalid_input", `An input in a URL's path cannot be "." or "..".`);
    return filled;
  }

  /** The values that no message may hold. */
  get secrets() {
    return inputs.declared.filter(({ name, variable }) => variable && this.#values.has(name)).map(({ name }) => this.list(name).join(","));
  }
}

parts.inputs = { declared: inputs.declared, blank: () => new Inputs() };
