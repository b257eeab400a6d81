import { reworded } from "../lib/advice.js";
import { at, get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { duration, words } from "../lib/format.js";
import { list } from "./list.js";
import { detail, stateLabel, time } from "./ui.js";

/** @import {RunPage} from "../lib/types.js" */
/** @typedef {RunPage & {screenshots: Record<string, string | undefined>}} PicturedPage */

// Listing the captures reads a whole folder, so it is done only when other failures are shown.
let pictured = { failures: "", screenshots: {} };

/** A page of the history, with the screenshots of its failures. @param {Record<string, string>} filter @returns {Promise<PicturedPage>} */
export async function loadRuns(filter) {
  /** @type {RunPage} */
  const page = await get(`/api/runs?${new URLSearchParams(filter)}`);
  const failed = new Set(page.runs.filter((run) => run.errorCode).map((run) => run.runId));
  const failures = [...failed].join();
  if (failures && failures !== pictured.failures) {
    /** @type {{prefix: string, screenshotUrl?: string}[]} */
    const captures = await get("/api/logs");
    const wanted = captures.filter(({ prefix }) => failed.has(prefix));
    pictured = { failures, screenshots: Object.fromEntries(wanted.map((each) => [each.prefix, each.screenshotUrl])) };
  }
  return { ...page, screenshots: pictured.screenshots };
}

/** @param {PicturedPage} page */
export const runList = ({ runs, screenshots }) =>
  list(runs, [
    [
      "Run",
      "",
      ({ runId, templateId, url, input, errorCode, error }) => [
        screenshots[runId] &&
          h(
            "a",
            { class: "thumbnail", tabindex: -1, href: at`#/runs/${runId}` },
            h("img", { loading: "lazy", src: screenshots[runId], alt: "The page when the run failed" }),
          ),
        h("a", { class: "name clip", href: at`#/runs/${runId}` }, templateId || "No template"),
        detail(errorCode ? reworded(error || words(errorCode)) : url),
        input && detail(JSON.stringify(input)),
      ],
    ],
    ["State", "medium", (run) => stateLabel(run.state)],
    ["Engine", "short muted", (run) => run.engine],
    ["Time", "short end", (run) => !isUnderWay(run.state) && duration(run.durationMs)],
    ["Started", "medium end muted", (run) => time(run.createdAt)],
  ]);

/** @param {string} [state] */
export const isUnderWay = (state) => state === "queued" || state === "running";
