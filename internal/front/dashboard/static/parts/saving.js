import { reworded } from "../lib/advice.js";
import { at, guarded } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { asLeft } from "../lib/trail.js";
import { submitButton } from "./form.js";
import { button, card, cardHeader, linkButton, mayDiscard, muted, notice, padded, toast } from "./ui.js";

/** @import {Saved} from "../lib/types.js" */

/** What the last save of each template found, until its screen has shown that. @type {Map<string, Saved>} */
const unread = new Map();

/**
 * The bar with Save and Cancel. It shows a save that is under way, which Cancel stops.
 * @param {{back: string, go(address: string): void, isEdited(): boolean, discard(): void, fields: HTMLElement, verdict?: Node}} screen
 */
export function savingBar({ back, go, isEdited, discard, fields, verdict }) {
  const status = h("span", { role: "status", class: "row" }, verdict);
  let stop = new AbortController();

  /** @param {Event} event */
  async function cancel(event) {
    event.preventDefault();
    stop.abort();
    if (isEdited() && !(await mayDiscard())) return;
    discard();
    go(asLeft(back));
  }
  return {
    element: h("div", { class: "row saving" }, submitButton("Save"), linkButton("Cancel", back, { click: cancel }), status),
    /**
     * Registers a template and goes to it. Resolves to false if the user has cancelled.
     * @param {string} id @param {() => Promise<object | undefined>} prepare Gives the body, or nothing to give up.
     * @param {(body: object, signal: AbortSignal) => Promise<Saved>} send
     */
    async save(id, prepare, send) {
      const { signal } = (stop = new AbortController());
      const body = await prepare();
      if (!body) return false;
      fields.inert = true;
      fill(status, h("progress", { "aria-label": "Saving" }), muted("Trying the samples, and then saving…"));
      try {
        unread.set(id, await guarded(send(body, signal)));
        toast(`Saved ${id}.`);
        go(at`#/templates/${id}`);
        return true;
      } catch (error) {
        if (signal.aborted) return false;
        throw error;
      } finally {
        fields.inert = false;
        fill(status, verdict);
      }
    },
  };
}

/** What saving a template has just found, if that is worth telling. @param {string} id */
export function savedFindings(id) {
  const { samples = [], notes = [] } = unread.get(id) ?? {};
  unread.delete(id);
  const findings = [
    ...samples.flatMap(({ error, foundNothing, meta }) => [
      ...(error ? [notice("bad", `The sample ${meta?.url} failed`, reworded(error))] : []),
      ...(foundNothing ? [notice("warn", `The sample ${meta?.url} found nothing`, "That does not show that the template works. Try a page with data.")] : []),
      ...(meta?.warnings ?? []).map((warning) => notice("warn", `The sample ${meta?.url} has a warning`, reworded(warning))),
    ]),
    ...notes.map((note) => notice("info", "", reworded(note))),
  ];
  const element = card(
    cardHeader(
      "Found while saving",
      button("Close", () => element.remove()),
    ),
    padded(findings),
  );
  return findings.length > 0 && element;
}
