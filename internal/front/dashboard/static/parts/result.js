import { reworded } from "../lib/advice.js";
import { at, fileFrom } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, duration, words } from "../lib/format.js";
import { dataView } from "./data.js";
import { button, card, cardHeader, linkButton, muted, notice, padded, row } from "./ui.js";

/** @import {Result} from "../lib/types.js" */

/** One line on how a run went. @param {Result} result */
export function outcome({ success, data, errorCode, meta }) {
  const what = success ? (Array.isArray(data) ? count(data.length, "row") : "Succeeded") : words(errorCode ?? "failed");
  return [what, meta && duration(meta.durationMs), meta?.engine].filter(Boolean).join(" · ");
}

/** @param {Result} result @param {import("../lib/dom.js").Child} [action] @param {import("../lib/dom.js").Child} [cure] What to do about a failure. */
export function resultCard(result, action, cure) {
  const { data, error, errorCode, meta } = result;
  const hasData = data !== undefined && (result.success || data !== null);
  const path = at`/api/runs/${meta?.runId ?? ""}`;
  /** @type {import("./data.js").Shown | undefined} */
  let shown;
  async function exportCSV() {
    // Without the byte order mark, Excel does not read it as UTF-8.
    const href = shown ? URL.createObjectURL(new Blob(["\uFEFF", await fileFrom(`${path}/rows`, shown)])) : `${path}/data?format=csv`;
    h("a", { href, download: `${meta?.templateId || "run"}-${meta?.runId}.csv` }).click();
    URL.revokeObjectURL(href);
  }
  const exports = [
    linkButton("Export JSON", `${path}/data?format=json`, { download: true, title: "All of the data" }),
    button("Export CSV", exportCSV, { title: "The table's rows on all its pages, as filtered and sorted" }),
  ];
  const notes = [
    error && notice(errorCode === "input_required" ? "warn" : "bad", words(errorCode ?? "failed"), reworded(error)),
    cure,
    meta?.warnings?.map((warning) => notice("warn", "", reworded(warning))),
    meta?.drift && notice("warn", "The data has changed its shape", meta.drift.join("\n")),
    meta?.captures && captures(meta.captures),
  ];
  return card(
    h("header", {}, row(h("h2", {}, "Result"), muted(outcome(result))), row(action, hasData && meta && exports)),
    notes.some(Boolean) && padded(notes),
    hasData && dataView(data, (rows) => (shown = rows)),
  );
}

/** What stands in for a result that is not there yet. @param {import("../lib/dom.js").Child} content */
export const awaitedResult = (content) => card(cardHeader("Result"), content);

/** @param {string[]} paths */
function captures(paths) {
  return paths
    .toSorted((a, b) => Number(b.endsWith(".png")) - Number(a.endsWith(".png")))
    .map((path) => {
      const href = at`/logs/${path.split(/[\\/]/).at(-1) ?? ""}`;
      return path.endsWith(".png")
        ? h("a", { href, target: "_blank" }, h("img", { class: "capture", src: href, alt: "The page when the run failed" }))
        : row(linkButton("View the page's HTML as text", href, { target: "_blank" }));
    });
}
