import { at, call, get, getTemplate, guarded, resultOf } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { duration } from "../lib/format.js";
import { previous } from "../lib/trail.js";
import { form, submitButton } from "../parts/form.js";
import { inputFields } from "../parts/inputs.js";
import { announceActivity, onActivity } from "../parts/progress.js";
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
  const isOpen = isWaiting || state === "input_required";
  if (isOpen) onActivity(signal, async () => (await get(path)).state !== state && reload());
  const [details, output] = [h("div"), h("div")];
  /** @param {Result} shown */
  function show(shown) {
    fill(details, facts(shown));
    fill(output, isUnderWay(shown.state) ? awaitedResult(empty("No result yet", "It is shown here as soon as the run ends.")) : resultCard(shown));
  }
  /** @param {object | undefined} input */
  async function resume(input) {
    show({ ...result, state: "running" });
    try {
      const resumed = await guarded(resultOf(call("POST", `${path}/resume`, { input })));
      if (resumed.errorCode === "invalid_input") throw new Error(resumed.error);
    } catch (error) {
      show(result);
      throw error;
    }
    announceActivity();
    await reload();
  }
  show(result);
  const cancel = () => call("POST", `${path}/cancel`).then(reload);
  return [
    heading(`Run ${id}`, {
      back: previous ?? ["History", "#/runs"],
      actions: isOpen && button("Cancel the run", cancel, { class: "danger" }),
    }),
    h("div", { class: "split" }, stack(card(cardHeader("Details"), padded(details)), state === "input_required" && (await resumeCard(result, resume))), output),
  ];
}

/** @param {Result} result */
function facts({ state = "", meta, input }) {
  /** @type {[string, import("../lib/dom.js").Child][]} */
  const all = [
    ["State", stateLabel(state)],
    ["Template", meta?.templateId && h("a", { href: at`#/templates/${meta.templateId}` }, meta.templateId)],
    ["Page", meta?.url && linkIfWeb(meta.url)],
    ["Input", input && JSON.stringify(input)],
    ["Ended at", meta?.finalUrl !== meta?.url && meta?.finalUrl && linkIfWeb(meta.finalUrl)],
    ["Status", meta?.status?.toString()],
    ["Pages", meta?.pages?.toString()],
    ["Engine", [meta?.engine, meta?.engineReason].filter(Boolean).join(": ")],
    ["When", time(meta?.timestamp)],
    ["Time", meta && !isUnderWay(state) && duration(meta.durationMs)],
  ];
  return h(
    "dl",
    { class: "facts" },
    all.map(([name, value]) => value && [h("dt", {}, name), h("dd", {}, value)]),
  );
}

/** @param {Result} result @param {(input: object | undefined) => Promise<void>} resume */
async function resumeCard({ meta, missing }, resume) {
  // The run can still be read when its template is gone.
  const template = await getTemplate(meta?.templateId ?? "").catch(() => undefined);
  if (!template) return undefined;
  const inputs = inputFields(template.inputSchema, missing);
  return card(
    cardHeader("Missing input"),
    padded(form(() => resume(inputs.read()), inputs.elements, writeWarning(template, "Resuming"), row(submitButton("Resume")))),
  );
}
