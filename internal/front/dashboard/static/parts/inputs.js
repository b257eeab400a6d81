import { h } from "../lib/dom.js";
import { parse, textOf } from "../lib/json.js";
import { field, input, secretInput, select } from "./form.js";

/** @import {Schema} from "../lib/types.js" */

/**
 * Fields for a template's inputs. What is typed is sent as text, which the server converts to the
 * declared type without losing a digit, and an empty field is left to its default.
 * @param {Schema} [schema] @param {string[]} [only] The inputs to ask for, all of them required.
 */
export function inputFields(schema = {}, only) {
  const entries = Object.entries(schema.properties ?? {})
    .filter(([name]) => !only || only.includes(name))
    .map(([name, declared]) => {
      const property = { ...schema.$defs?.[declared.$ref?.replace("#/$defs/", "") ?? ""], ...declared };
      const required = (only ?? schema.required ?? []).includes(name) && property.default == null;
      const { control, hint } = controlFor(property, required);
      return { name, control, element: field(property.title ?? name, control, [property.description, hint].filter(Boolean).join(" ")) };
    });
  return {
    elements: entries.map(({ element }) => element),
    read() {
      const given = entries.filter(({ control }) => control.value !== "");
      if (given.length === 0) return undefined;
      return Object.fromEntries(given.map(({ name, control }) => [name, control instanceof HTMLSelectElement ? parse(control.value) : control.value]));
    },
  };
}

/** @param {Schema} property @param {boolean} required @returns {{control: import("./form.js").Control, hint?: string}} */
function controlFor(property, required) {
  if (property.writeOnly || property.format === "password") return { control: secretInput({ required }) };
  const types = [property.type].flat().filter((each) => each !== "null");
  // A field made for one of several types would refuse the others.
  const type = types.length === 1 && types[0];
  const usual = property.default == null ? "" : `Default: ${textOf(property.default)}`;
  // A checkbox could not leave a boolean unset.
  const choices = property.enum ?? (type === "boolean" && [true, false]);
  if (choices) {
    const options = choices.map((choice) => /** @type {[string, string]} */ ([JSON.stringify(choice), textOf(choice)]));
    return { control: select([["", usual || (required ? "Choose…" : "Not set")], ...options], { required }) };
  }
  const placeholder = usual || (property.examples?.length ? `For example: ${textOf(property.examples[0])}` : undefined);
  if (type === "array" || type === "object") {
    return { control: h("textarea", { required, placeholder, rows: 2, spellcheck: "false" }), hint: `A JSON ${type}.` };
  }
  if (type === "integer") return { control: input({ required, placeholder, pattern: String.raw`\s*-?\d+\s*`, title: "A whole number" }) };
  return { control: input({ required, placeholder, type: property.format === "date" && "date" }) };
}
