import { settingLabels as labels } from "../lib/advice.js";
import { fill, h } from "../lib/dom.js";
import { parse } from "../lib/json.js";
import { field, folded, input, select } from "./form.js";

/** @import {Control} from "./form.js" */

/** @typedef {{write(value: any): string, read(text: string): unknown}} Codec How a setting's value stands in its field. */
/** @type {Record<"text" | "lines" | "numbers" | "json", Codec>} */
const codecs = {
  text: { write: String, read: (text) => text },
  lines: {
    write: (lines) => lines.join("\n"),
    read: (text) =>
      text
        .split("\n")
        .map((line) => line.trim())
        .filter(Boolean),
  },
  numbers: { write: (numbers) => numbers.join(", "), read: (text) => text.split(/[\s,]+/).filter(Boolean) },
  json: { write: (value) => JSON.stringify(value, null, 2), read: parse },
};

/** A field that holds no valid JSON. */
export class Unreadable extends Error {
  /** @param {string} name @param {unknown} cause */
  constructor(name, cause) {
    super(`This is not JSON. ${cause instanceof Error ? cause.message : cause}`);
    this.field = name;
  }
}

/** The editor's fields, filled from a stored template. @param {Record<string, any>} stored */
export function definitionFields(stored) {
  /** @type {Map<string, {control: Control, codec: Codec, saved: string}>} */
  const settings = new Map();
  /** @param {string} name @param {string} label @param {Control} control @param {{hint?: string, codec?: Codec, frame?: Node}} [how] */
  function setting(name, label, control, { hint, codec = codecs.text, frame } = {}) {
    if (stored[name] !== undefined) control.value = codec.write(stored[name]);
    settings.set(name, { control, codec, saved: control.value });
    return field(label, control, hint, frame);
  }
  /** @param {number} rows */
  const area = (rows) => h("textarea", { rows, wrap: "off", spellcheck: "false", autocapitalize: "off" });
  /** @param {string} name @param {string} label @param {number} rows @param {string} hint */
  const jsonSetting = (name, label, rows, hint) => setting(name, label, area(rows), { hint, codec: codecs.json });

  const isRequest = stored.kind === "request";
  const script = area(stored.kind ? 6 : 13);
  const gutter = h("pre", { "aria-hidden": "true" });
  const numberLines = () =>
    fill(
      gutter,
      script.value
        .split("\n")
        .map((_, index) => index + 1)
        .join("\n"),
    );
  script.addEventListener("input", numberLines);
  script.addEventListener("scroll", () => (gutter.scrollTop = script.scrollTop));
  const steps = !isRequest && jsonSetting("steps", "Steps", stored.steps ? 14 : 4, "A JSON array of clicks and keys, done before the script runs.");
  const engines = select([
    ["", "browser: always Chromium"],
    ["auto", "auto: no browser where proved"],
    ["static", "static: never a browser"],
  ]);
  const readOnly = select([
    ["", "May write, if the code can"],
    ["true", "It only reads"],
  ]);

  const general = [
    !stored.templateId &&
      setting("templateId", "Id", input({ required: true, placeholder: "shop-products" }), { hint: "Lower-case letters, digits and hyphens." }),
    setting("domainPattern", labels.domainPattern, input({ required: true, placeholder: "shop.example" }), { hint: "Its subdomains are covered too." }),
    setting("description", "Description", input({ spellcheck: "true" })),
    !isRequest && [
      setting("engine", "Engine", engines),
      setting("fixedTargetUrl", labels.fixedTargetUrl, input(), { hint: "The page of a run that names none. {name} stands for an input." }),
      setting("sampleUrls", labels.sampleUrls, area(2), { hint: "One a line. Saving runs them, unless the template may write.", codec: codecs.lines }),
    ],
    setting("readOnly", labels.readOnly, readOnly, { hint: "Your word that it only reads. Give it again after you edit the code.", codec: codecs.json }),
    folded(
      "More settings",
      !isRequest && [setting("urlPattern", labels.urlPattern, input({ placeholder: "/product/*" })), setting("readySelector", labels.readySelector, input())],
      setting("signIn", "Signed in by", input({ placeholder: "login" }), { hint: "The template that signs in to the site with the saved login." }),
      setting(
        "allowEmpty",
        labels.allowEmpty,
        select([
          ["", "Is a failure, unless a control page shows it honest"],
          ["true", "Is a valid answer"],
        ]),
        { codec: codecs.json },
      ),
      setting("allowStatus", labels.allowStatus, input({ placeholder: "404, 410" }), { hint: "Error pages that are the data.", codec: codecs.numbers }),
      jsonSetting("paginate", "Paging", 3, 'How to reach the next page, such as {"next": "a.next", "maxPages": 10}.'),
      jsonSetting("follow", "Details", 3, 'The template to run for each row, such as {"field": "url", "template": "product"}.'),
      setting("timeoutMs", "Time limit in ms", input({ placeholder: "30000", inputmode: "numeric" })),
    ),
  ];
  const code = [
    isRequest ? jsonSetting("requests", "Requests", 14, "A JSON array of HTTP calls.") : stored.steps && steps,
    setting("executableScript", "Script", script, { hint: "JavaScript, whose value is the data.", frame: h("div", { class: "code" }, gutter, script) }),
  ];
  const schemas = folded(
    stored.kind ? "Schemas" : "Schemas and steps",
    jsonSetting("inputSchema", labels.inputSchema, 8, "The JSON Schema of an object. The run form is made from it."),
    jsonSetting("outputSchema", labels.outputSchema, 4, "Data that breaks it fails the run."),
    !stored.steps && steps,
  );
  // The default engine may be stored by name.
  if (!engines.value) engines.selectedIndex = 0;
  numberLines();
  // An edit of one of these withdraws the word that a template only reads.
  const vouchedFor = ["executableScript", "steps", "requests", ...(stored.steps ? ["fixedTargetUrl"] : [])];
  for (const name of vouchedFor) settings.get(name)?.control.addEventListener("input", () => (readOnly.value = ""));

  /** The text of each field that differs from what is stored. */
  function edits() {
    const texts = new Map([...settings].filter(([, { control, saved }]) => control.value !== saved).map(([name, { control }]) => [name, control.value]));
    if (readOnly.value && vouchedFor.some((name) => texts.has(name))) texts.set("readOnly", readOnly.value);
    return texts;
  }
  return {
    general,
    code,
    schemas,
    edits,
    /** @param {string} name */
    control: (name) => settings.get(name)?.control,
    /** @param {Map<string, string>} texts */
    restore(texts) {
      for (const [name, { control }] of settings) control.value = texts.get(name) ?? control.value;
      numberLines();
    },
    /**
     * The edited fields that someone else has changed too, each with its label and their text.
     * @param {Record<string, any>} before The template when the edits began. @param {Record<string, any>} now
     */
    clashes: (before, now) =>
      [...settings].flatMap(([name, { control, codec }]) => {
        const [old, theirs] = [before, now].map((each) => (each[name] === undefined ? "" : codec.write(each[name])));
        return edits().has(name) && theirs !== old && theirs !== control.value ? [{ label: control.labels?.[0]?.textContent, theirs }] : [];
      }),
    /** Every setting as cleared. */
    blanks: () => Object.fromEntries([...settings.keys()].map((name) => [name, null])),
    /** Only edited fields are sent, so that saving undoes nothing that someone else has changed. */
    changes: () =>
      Object.fromEntries(
        [...edits()].map(([name, text]) => {
          try {
            return [name, text.trim() === "" ? null : settings.get(name)?.codec.read(text)];
          } catch (cause) {
            throw new Unreadable(name, cause);
          }
        }),
      ),
  };
}
