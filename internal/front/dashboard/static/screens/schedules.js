import { at, call, get, getTemplate } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { shorten } from "../lib/format.js";
import { field, folded, form, input, secretInput, submitButton, suggest } from "../parts/form.js";
import { pagedList } from "../parts/list.js";
import { live } from "../parts/progress.js";
import { describe, particularsOf, usualTimes, zoneOf } from "../parts/schedule.js";
import { targetFields, templateChoice, writeWarning } from "../parts/target.js";
import { card, empty, heading, linkButton, messageOf, muted, notice, padded, primary, removeButton, row, stateLabel, time, toast } from "../parts/ui.js";

/** @import {Schedule, Screen} from "../lib/types.js" */

/** The error codes that are a run's state too. */
const ownStates = ["cancelled", "input_required", "outcome_unknown"];

/** @type {Screen} */
export async function schedules({ signal, reload }) {
  const { element } = await live(
    signal,
    () => get("/api/jobs"),
    (/** @type {Schedule[]} */ jobs) =>
      jobs.length
        ? scheduleList(jobs, reload)
        : empty("No schedules yet", "A schedule runs a template at set times, and can tell a webhook when the data changes."),
  );
  return [
    heading("Schedules", { about: "They fire while a server or a worker is running.", actions: linkButton("New schedule", "#/schedules/new", primary) }),
    card(element),
  ];
}

/** @param {Schedule[]} jobs @param {() => Promise<void>} reload */
const scheduleList = (jobs, reload) =>
  pagedList(
    "schedules",
    jobs,
    [
      [
        "Template",
        "",
        (job) => [
          h("a", { class: "name clip", href: at`#/runs?jobId=${job.jobId}` }, job.templateId || "Chosen by URL"),
          particularsOf(job).map((line) => h("small", { class: "wrapped" }, shorten(line, 300))),
          job.problem && notice("warn", "", job.problem),
        ],
      ],
      [
        "When",
        "wide",
        (job) => [
          usualTimes.get(job.cronExpression) ?? h("code", {}, job.cronExpression),
          h("small", {}, zoneOf(job)),
          job.nextRun && h("small", {}, "Next ", time(job.nextRun), ", your time"),
        ],
      ],
      ["Last run", "medium", lastRunOf],
      [
        "Last change",
        "long",
        ({ lastChange }) =>
          lastChange
            ? [
                h(
                  "details",
                  {},
                  h("summary", {}, lastChange.summary),
                  h(
                    "div",
                    { class: "stack" },
                    lastChange.difference
                      ? h("pre", { class: "wrapped" }, lastChange.difference)
                      : muted("The difference is not kept, since the run used secrets."),
                    h("a", { href: at`#/runs/${lastChange.runId}` }, "The run's data"),
                  ),
                ),
                h("small", {}, time(lastChange.at)),
              ]
            : muted("No change seen"),
      ],
      [
        "",
        "short end",
        (job) =>
          removeButton(
            "Delete",
            `the schedule of ${job.templateId || job.targetUrl}`,
            `${describe(job)}\n\nIt will not fire again. Its runs stay in the history.`,
            () => call("DELETE", at`/api/jobs/${job.jobId}`).then(reload),
          ),
      ],
    ],
    (job) => job.jobId,
  );

/** @param {Schedule} job */
function lastRunOf({ running, lastRun }) {
  if (running) return h("a", { href: at`#/runs/${running}` }, stateLabel("running"));
  if (!lastRun) return muted("Not run yet");
  const state = lastRun.success ? "succeeded" : (ownStates.find((each) => each === lastRun.errorCode) ?? "failed");
  return [h("a", { href: at`#/runs/${lastRun.runId}` }, stateLabel(state)), h("small", {}, time(lastRun.at))];
}

/** @type {Screen} */
export async function newSchedule({ query, go }) {
  const choice = await templateChoice(query.get("templateId") ?? "");
  const cron = input({ required: true, value: "0 * * * *" });
  const timezone = input({ value: Intl.DateTimeFormat().resolvedOptions().timeZone });
  const webhook = secretInput();
  const [main, options, warning] = [1, 2, 3].map(() => h("div", { class: "stack vanishing" }));
  /** @type {{templateId: string, read(): object} | undefined} */
  let chosen;

  async function choose() {
    const templateId = choice.control.value;
    chosen = undefined;
    for (const part of [main, options, warning]) fill(part);
    if (!choice.templates.some((each) => each.templateId === templateId)) return;
    const template = await getTemplate(templateId);
    const target = await targetFields(template);
    if (choice.control.value !== templateId) return;
    chosen = { templateId, read: target.read };
    fill(main, target.main);
    fill(options, target.options);
    fill(warning, writeWarning(template, "Each firing"));
  }
  async function add() {
    if (!chosen) throw new Error("There is no such template. Choose one of those that the field suggests.");
    const timing = { cronExpression: cron.value, timezone: timezone.value || undefined };
    await call("POST", "/api/jobs", { templateId: chosen.templateId, ...chosen.read(), ...timing, notifyUrl: webhook.value || undefined });
    toast("Scheduled.");
    go("#/schedules");
  }

  choice.control.addEventListener("input", () => choose().catch((error) => fill(main, notice("bad", "", messageOf(error)))));
  await choose();
  return [
    heading("New schedule", { back: ["Schedules", "#/schedules"] }),
    h(
      "div",
      { class: "narrow" },
      card(
        padded(
          form(
            add,
            choice.elements,
            main,
            h("div", { class: "halves" }, field("Cron expression", cron, "Minute, hour, day, month and weekday."), field("Time zone", timezone)),
            suggest(cron, [...usualTimes]),
            suggest(
              timezone,
              Intl.supportedValuesOf("timeZone").map((zone) => [zone]),
            ),
            folded("More options", field("Webhook URL", webhook, "It is told when the data changes, and when the check breaks or recovers."), options),
            warning,
            row(submitButton("Add schedule")),
          ),
        ),
      ),
    ),
  ];
}
