import { byId, fill, h } from "../lib/dom.js";
import { moment, words } from "../lib/format.js";
import { asLeft } from "../lib/trail.js";

/** @import {Child} from "../lib/dom.js" */
/** @typedef {"good" | "warn" | "bad" | "info" | ""} Tone */

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/** @param {string} title @param {{about?: Child, back?: [string, string], actions?: Child}} [parts] */
export const heading = (title, { about, back, actions } = {}) =>
  h(
    "div",
    { class: "heading" },
    h(
      "div",
      {},
      back && h("a", { class: "back", href: asLeft(back[1]) }, `← ${back[0]}`),
      h("h1", { tabindex: -1 }, title),
      typeof about === "string" ? muted(about) : about,
    ),
    actions && row(actions),
  );

/** @param {Child[]} children */
export const row = (...children) => h("div", { class: "row" }, children);

/** @param {Child[]} children */
export const stack = (...children) => h("div", { class: "stack" }, children);

/** @param {Child[]} children */
export const padded = (...children) => h("div", { class: "stack padded" }, children);

/** @param {Child[]} children */
export const muted = (...children) => h("span", { class: "muted" }, children);

/** @param {Child[]} children */
export const card = (...children) => h("section", { class: "card" }, children);

/** @param {string} title @param {Child[]} actions */
export const cardHeader = (title, ...actions) => h("header", {}, h("h2", {}, title), row(actions));

/** @param {string} title @param {string} advice @param {Child} [action] */
export const empty = (title, advice, action) => h("div", { class: "empty" }, h("strong", {}, title), h("p", {}, advice), action);

/** @param {Tone} tone @param {string} title @param {Child[]} body */
export const notice = (tone, title, ...body) => h("div", { class: `notice ${tone}` }, title && h("strong", {}, title), body);

/** @param {string} label @param {Tone} [tone] @param {string} [title] */
export const badge = (label, tone = "", title) => h("span", { class: `badge ${tone}`, title }, label);

/** @type {Record<string, Tone>} */
const stateTones = {
  succeeded: "good",
  confirmed: "good",
  running: "info",
  queued: "info",
  open: "info",
  failed: "bad",
  error: "bad",
  input_required: "warn",
  outcome_unknown: "warn",
};

/** The state of a run or a connection. @param {string} state */
export const stateLabel = (state) => h("span", { class: `state ${stateTones[state] ?? ""}` }, words(state));

/** @param {string} [timestamp] */
export const time = (timestamp) => timestamp && h("time", { datetime: timestamp, title: new Date(timestamp).toString() }, moment(timestamp));

/** One line, cut off at the end of its cell. @param {string} [text] */
export const detail = (text) => text && h("small", { class: "clip", title: text }, text);

/** The only way in which data becomes a link. @param {string} text @param {string} [label] */
export const linkIfWeb = (text, label = text) =>
  /^https?:\/\/\S+$/i.test(text) ? h("a", { href: text, target: "_blank", rel: "noreferrer" }, label) : h("span", {}, label);

/** @param {string} label @param {string} href @param {Record<string, unknown>} [attributes] */
export const linkButton = (label, href, attributes) => h("a", { class: "button", href, ...attributes }, label);

export const primary = { class: "button primary" };

/**
 * A button that takes no click while its action runs, and reports the action's failure.
 * It is not disabled meanwhile, since that would drop the keyboard's focus.
 * @param {string} label @param {() => unknown} action @param {Record<string, unknown>} [attributes]
 */
export function button(label, action, attributes) {
  const element = h("button", { type: "button", click, ...attributes }, label);
  async function click() {
    if (element.ariaDisabled) return;
    element.ariaDisabled = "true";
    try {
      await action();
    } catch (error) {
      ask(`${label} did not work`, messageOf(error));
    }
    element.ariaDisabled = null;
  }
  return element;
}

/** Buttons of which one is pressed, at first the first. @param {string} label @param {[string, () => unknown][]} choices */
export function switcher(label, choices) {
  const buttons = choices.map(([name, choose], chosen) =>
    button(
      name,
      () => {
        buttons.forEach((other, index) => (other.ariaPressed = String(index === chosen)));
        return choose();
      },
      { "aria-pressed": String(chosen === 0) },
    ),
  );
  return h("div", { class: "switch", role: "group", "aria-label": label }, buttons);
}

/**
 * Shows a dialog, and resolves to whether the verb was chosen.
 * @param {string} title @param {Child} text @param {string} [verb] @param {string} [otherwise] @returns {Promise<boolean>}
 */
export function ask(title, text, verb, otherwise = verb ? "Keep" : "Close") {
  const dialog = h(
    "dialog",
    { "aria-label": title },
    h(
      "form",
      { method: "dialog", class: "stack" },
      h("h2", {}, title),
      h("div", { class: "stack muted wrapped" }, text),
      row(h("button", {}, otherwise), verb && h("button", { value: "yes", class: "danger" }, verb)),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    }),
  );
}

/**
 * A button that asks first.
 * @param {string} verb @param {string} what @param {string | (() => Promise<Child>)} consequence @param {() => unknown} action
 */
export const removeButton = (verb, what, consequence, action) =>
  button(
    verb,
    async () => {
      if (await ask(`${verb} ${what}?`, typeof consequence === "string" ? consequence : await consequence(), verb)) await action();
    },
    { class: "danger", "aria-label": `${verb} ${what}` },
  );

/** Whether unsaved work may be dropped. */
export const mayDiscard = () => ask("Discard your changes?", "They have not been saved.", "Discard", "Go on editing");

let toastTimer = 0;

/** @param {string} text */
export function toast(text) {
  fill(
    byId("toast"),
    h("span", {}, text),
    button("×", () => fill(byId("toast")), { class: "plain", "aria-label": "Close the message" }),
  );
  clearTimeout(toastTimer);
  toastTimer = window.setTimeout(() => fill(byId("toast")), 3000 + 40 * text.length);
}
