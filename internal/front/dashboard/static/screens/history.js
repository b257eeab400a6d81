import { at } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { words } from "../lib/format.js";
import { input, select } from "../parts/form.js";
import { live } from "../parts/progress.js";
import { loadRuns, runList } from "../parts/runs.js";
import { card, empty, heading, linkButton, row } from "../parts/ui.js";

const states = ["succeeded", "failed", "running", "queued", "input_required", "outcome_unknown", "cancelled"];

/** @type {import("../lib/types.js").Screen} */
export async function runHistory({ query, signal }) {
  const { templateId = "", state = "", jobId = "", cursor = "" } = Object.fromEntries(query);
  const filter = { templateId, state, jobId };
  /** @param {Record<string, string>} changes */
  const address = (changes) => `#/runs?${new URLSearchParams(Object.entries({ ...filter, ...changes }).filter(([, value]) => value))}`;

  const wantedId = input({ type: "search", value: templateId, placeholder: "Template id", "aria-label": "Template id" });
  const options = states.map((each) => /** @type {[string, string]} */ ([each, words(each)]));
  const wantedState = select([["", "Any state"], ...options], { "aria-label": "State" }, state);
  /** @param {Event} event */
  function submit(event) {
    event.preventDefault();
    location.hash = address({ templateId: wantedId.value.trim(), state: wantedState.value });
  }

  const isFiltered = Object.values(filter).some(Boolean);
  const runs = await live(
    signal,
    () => loadRuns({ ...filter, cursor }),
    (page) => {
      if (page.runs.length === 0) {
        return isFiltered || cursor
          ? empty("No run matches", "A template's id has to be given in full.", linkButton("Show all runs", "#/runs"))
          : empty(
              "Nothing has run yet",
              "Every run is recorded here, whether an agent, a schedule or you started it.",
              linkButton("Choose a template", "#/templates"),
            );
      }
      return [
        runList(page),
        (cursor || page.next) &&
          h(
            "div",
            { class: "pager" },
            "Newest first",
            row(cursor && linkButton("Newest", address({})), page.next && linkButton("Older", address({ cursor: page.next }))),
          ),
      ];
    },
  );
  return [
    heading("History", {
      about: jobId ? "The runs of one schedule." : "Every run, from any client.",
      actions: templateId && linkButton("Open the template", at`#/templates/${templateId}`),
    }),
    card(
      h("header", {}, h("form", { class: "row", submit }, wantedId, wantedState, h("button", {}, "Filter")), isFiltered && linkButton("Clear", "#/runs")),
      runs.element,
    ),
  ];
}
