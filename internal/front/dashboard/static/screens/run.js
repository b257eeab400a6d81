import { at, call, get, getTemplate, resultOf } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { duration } from "../lib/format.js";
import { form, submitButton } from "../parts/form.js";
import { inputFields } from "../parts/inputs.js";
import { onActivity } from "../parts/progress.js";
import { awaitedResult, resultCard } from "../parts/result.js";
import { isUnderWay } from "../parts/runs.js";
import { writeWarning } from "../parts/target.js";
import { button, card, cardHeader, empty, heading, linkIfWeb, padded, row, stack, stateLabel, time } from "../parts/ui.js";

/** @import {Result, Screen} from "../lib/types.js" */

/** @type {Screen} */
export async function run({ id, signal, reload }) {
  const path = at`/api/runs/${id}`;
  /** @type {Result} */
  const result = await get(path);
  const { state } = result;
  const isWaiting = isUnderWay(state);
  if (isWaiting) onActivity(signal, async () => (await get(path)).state !== state && !signal.aborted && reload());
  const cancel = () => call("POST", `${path}/cancel`).then(reload);
  return [
    heading(`Run ${id}`, {
      back: ["History", "#/runs"],
      actions: (isWaiting || state === "input_required") && button("Cancel the run", cancel, { class: "danger" }),
    }),
    h("div", { class: "split" },
      stack(card(cardHeader("Details"), padded(facts(result))), state === "input_required" && (await resumeCard(path, result, reload))),
      isWaiting ? awaitedResult(empty("No result yet", "It is shown here as soon as the run ends.")) : resultCard(result)),
  ];
}

/** @param {Result} result */
function facts({ state = "", meta }) {
  /** @type {[string, import("../lib/dom.js").Child][]} */
  const all = [
    ["State", stateLabel(state)],
    ["Template", meta?.templateId && h("a", { href: at`#/templates/${meta.templateId}` }, meta.templateId)],
    ["Page", meta?.url && linkIfWeb(meta.url)],
    ["Ended at", meta?.finalUrl !== meta?.url && meta?.finalUrl && linkIfWeb(meta.finalUrl)],
    ["Status", meta?.status?.toString()],
    ["Pages", meta?.pages?.toString()],
    ["Engine", [meta?.engine, meta?.engineReason].filter(Boolean).join(": ")],
    ["When", time(meta?.timestamp)],
    ["Time", meta && !isUnderWay(state) && duration(meta.durationMs)],
  ];
  return h("dl", { class: "facts" }, all.map(([name, value]) => value && [h("dt", {}, name), h("dd", {}, value)]));
}

/** @param {string} path @param {Result} result @param {() => Promise<void>} reload */
async function resumeCard(path, { meta, missing }, reload) {
  // The run can still be read when its template is gone.
  const template = await getTemplate(meta?.templateId ?? "").catch(() => undefined);
  if (!template) return undefined;
  const inputs = inputFields(template.inputSchema, missing);
  async function resume() {
    const result = await resultOf(call("POST", `${path}/resume`, { input: inputs.read() }));
    if (result.errorCode === "invalid_input") throw new Error(result.error);
    await reload();
  }
  return card(cardHeader("Missing input"), padded(form(resume, inputs.elements, writeWarning(template, "Resuming"), row(submitButton("Resume")))));
}
