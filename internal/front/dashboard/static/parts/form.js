import { fill, h } from "../lib/dom.js";
import { messageOf, notice, row } from "./ui.js";

/** @import {Child} from "../lib/dom.js" */
/** @typedef {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} Control */

let lastId = 0;

/** @param {string} label @param {Control} control @param {string} [hint] @param {Node} [frame] What is shown, if the control is only a part of it. */
export function field(label, control, hint, frame = control) {
  control.id = `field-${++lastId}`;
  if (hint) control.setAttribute("aria-describedby", `${control.id}-hint`);
  return h(
    "div",
    { class: "field" },
    row(h("label", { for: control.id }, label), control.required && h("span", { "aria-hidden": "true" }, "Required")),
    frame,
    hint && h("small", { id: `${control.id}-hint` }, hint),
  );
}

/** @param {Record<string, unknown>} [attributes] */
export const input = (attributes) => h("input", { spellcheck: "false", autocapitalize: "off", autocomplete: "off", ...attributes });

/** A browser must not fill in the server's own token here. @param {Record<string, unknown>} [attributes] */
export const secretInput = (attributes) => input({ type: "password", autocomplete: "new-password", ...attributes });

/** @param {[value: string, label: string][]} options @param {Record<string, unknown>} [attributes] @param {string} [chosen] */
export const select = (options, attributes, chosen) =>
  h(
    "select",
    attributes,
    options.map(([value, label]) => h("option", { value, selected: value === chosen }, label)),
  );

/** Gives an input suggestions, and returns the list to put beside it. @param {HTMLInputElement} control @param {string[][]} options */
export function suggest(control, options) {
  const id = `list-${++lastId}`;
  control.setAttribute("list", id);
  return h(
    "datalist",
    { id },
    options.map(([value, label]) => h("option", { value, label })),
  );
}

/** @param {string} label @param {Child[]} fields */
export const folded = (label, ...fields) => h("details", {}, h("summary", {}, label), h("div", { class: "stack" }, fields));

/** @param {string} label */
export const submitButton = (label) => h("button", { class: "primary" }, label);

/**
 * A form that is sent once at a time, and shows a failure below its buttons.
 * @param {(submitter: HTMLElement | null) => Promise<unknown>} send @param {Child[]} children
 */
export function form(send, ...children) {
  const failure = h("div", { role: "alert", class: "vanishing" });
  const element = h("form", { class: "stack", submit }, children, failure);
  let isSending = false;
  /** @param {SubmitEvent} event */
  async function submit(event) {
    event.preventDefault();
    if (isSending) return;
    /** @param {boolean} is */
    const setSending = (is) => {
      isSending = is;
      for (const each of element.querySelectorAll("button:not([type])")) each.ariaDisabled = is ? "true" : null;
    };
    setSending(true);
    fill(failure);
    try {
      await send(event.submitter);
    } catch (error) {
      fill(failure, notice("bad", "", messageOf(error))).scrollIntoView({ block: "nearest" });
    }
    setSending(false);
  }
  return element;
}

/**
 * Gives a form's fields what the user had entered in those of the same label in an earlier one.
 * @param {HTMLFormElement} earlier @param {HTMLFormElement} later
 */
export function carryOver(earlier, later) {
  /** @param {HTMLFormElement} within */
  const controlsOf = (within) =>
    new Map(
      [...within.querySelectorAll("label")].map((label) => [
        label.textContent,
        /** @type {HTMLInputElement} */ (within.querySelector(`[id="${label.htmlFor}"]`) ?? label.querySelector("input")),
      ]),
    );
  const targets = controlsOf(later);
  for (const [label, old] of controlsOf(earlier)) {
    const control = targets.get(label);
    if (control?.type !== old.type || (old.value === (old.defaultValue ?? "") && old.checked === old.defaultChecked)) continue;
    Object.assign(control, { value: old.value, checked: old.checked });
    // What is sent must be in sight.
    control.closest("details")?.setAttribute("open", "");
  }
}
