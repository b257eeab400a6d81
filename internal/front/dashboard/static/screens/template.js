import { reworded } from "../lib/advice.js";
import { at, call, getTemplate, guarded, resultOf } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { badges } from "../parts/badges.js";
import { activityCard } from "../parts/chart.js";
import { carryOver, field, folded, form, secretInput, submitButton } from "../parts/form.js";
import { announceActivity } from "../parts/progress.js";
import { awaitedResult, outcome, resultCard } from "../parts/result.js";
import { savedFindings } from "../parts/saving.js";
import { targetFields, writeWarning } from "../parts/target.js";
import { button, card, cardHeader, empty, heading, linkButton, messageOf, muted, notice, padded, row, stack, toast } from "../parts/ui.js";

/** @import {Screen, Template} from "../lib/types.js" */

/** @typedef {{output: HTMLElement, createdAt?: string, revision?: string, form?: HTMLFormElement, isRunning?: boolean}} Visited */

const mostRemembered = 10;
/** The form and the result of the templates that were last shown, which are there again on the way back. @type {Map<string, Visited>} */
const visited = new Map();

/** @param {Template} shown */
function recall({ templateId, createdAt, revision }) {
  const earlier = visited.get(templateId);
  const state = earlier && earlier.createdAt === createdAt ? earlier : { output: h("div"), createdAt };
  // A result of the template as it was would pass for one of it as it is.
  if (state.revision !== revision && !state.isRunning) {
    fill(state.output, awaitedResult(empty("No result yet", "Press Run, and the data is shown here.")));
    state.revision = revision;
  }
  visited.delete(templateId);
  visited.set(templateId, state);
  if (visited.size > mostRemembered) visited.delete([...visited.keys()][0]);
  return state;
}

/** @type {Screen} */
export async function template({ id, signal }) {
  const [shown, activity] = await Promise.all([getTemplate(id), activityCard(signal, id).catch((error) => notice("warn", "", messageOf(error)))]);
  const state = recall(shown);
  return [
    heading(id, {
      back: ["Templates", "#/templates"],
      about: [muted([shown.domainPattern, shown.description].filter(Boolean).join(" · ")), badges(shown)],
      actions: [
        linkButton("Docs", at`/docs/${id}`),
        linkButton("History", at`#/runs?templateId=${id}`),
        linkButton("Schedule", at`#/schedules/new?templateId=${id}`),
        linkButton("Edit", at`#/templates/${id}/edit`),
      ],
    }),
    shown.problem && notice("bad", "It does not compile. Edit it to see why", shown.problem),
    savedFindings(id),
    h("div", { class: "split" }, card(cardHeader("Request"), padded(await runForm(shown, state))), stack(state.output, activity, downloads(id))),
  ];
}

/** @param {Template} shown @param {Visited} state */
async function runForm(shown, state) {
  const { output } = state;
  const target = await targetFields(shown);
  const cookies = secretInput();
  const proxy = secretInput();
  const watch = h("button", { title: "Run in a visible browser, on the server's machine" }, "Watch");
  const status = h("span", { role: "status", class: "unseen" });

  /** @param {HTMLElement | null} submitter */
  async function run(submitter) {
    if (state.isRunning) return;
    const request = { ...target.read(), cookieString: cookies.value, proxyUrl: proxy.value, watch: submitter === watch || undefined };
    const stop = new AbortController();
    state.isRunning = true;
    fill(status, "Running");
    fill(
      output,
      awaitedResult(
        empty(
          "Running…",
          "It goes on if you go to another screen, and stops if you close the dashboard.",
          button("Stop", () => stop.abort()),
        ),
      ),
    );
    try {
      const result = await guarded(resultOf(call("POST", at`/api/run/${shown.templateId}`, request, stop.signal)));
      const details = result.meta?.runId && linkButton("Details", at`#/runs/${result.meta.runId}`);
      fill(output, resultCard(result, details, result.errorCode === "login_required" && (await loginOffers())));
      fill(status, [outcome(result), reworded(result.error ?? "")].filter(Boolean).join(". "));
    } catch (error) {
      const stopped = `The history says how the run ended.${shown.mayWrite ? " It may have written already, so check the site before you run it again." : ""}`;
      const message = stop.signal.aborted ? notice("warn", "Stopped", stopped) : notice("bad", "No result", messageOf(error));
      fill(output, awaitedResult(padded(message)));
      fill(status, message.innerText);
    }
    state.isRunning = false;
    announceActivity();
    // The result is below the form on a narrow screen, and above the end of a long form on a wide one.
    const { top } = output.getBoundingClientRect();
    if (top < 0 || top > innerHeight / 2) output.scrollIntoView();
  }
  async function loginOffers() {
    const offers = (await target.otherLogins()).map(([name, choose]) =>
      button(
        `Run with ${name}`,
        () => {
          choose();
          cookies.value = "";
          // The screen may have been drawn anew since the run.
          if (state.form && state.form !== element) carryOver(element, state.form);
          state.form?.requestSubmit();
        },
        { class: "primary" },
      ),
    );
    return row(offers, linkButton("Go to Connections", "#/connections"));
  }

  const usesBrowser = shown.engine !== "static" && shown.engine !== "request";
  const element = form(
    run,
    target.main,
    folded(
      "More options",
      target.options,
      field(
        "Cookies",
        cookies,
        "A Cookie header. It is saved for this template unless the site asks for a login, and replaces saved cookies only if the run succeeds.",
      ),
      field("Proxy", proxy, "Such as http://user:password@host:8080."),
    ),
    writeWarning(shown, "Each run"),
    row(submitButton("Run"), usesBrowser && watch, status),
  );
  if (state.form) carryOver(state.form, element);
  return (state.form = element);
}

/** @param {string} id */
function downloads(id) {
  const status = h("small", { role: "status" }, "The .mjs needs Node and Playwright. The runner is one executable, built for the server's system.");
  async function build() {
    const about = status.textContent;
    fill(status, "Building the runner. The first build can take a minute…");
    try {
      const { path, os, arch, needs } = await call("POST", at`/api/templates/${id}/build`, {});
      h("a", { href: at`/api/files?path=${path}`, download: true }).click();
      toast(`Built for ${os}/${arch}. It needs ${needs}.${os === "windows" ? "" : " Make it executable with chmod +x."}`);
    } finally {
      fill(status, about);
    }
  }
  return card(
    cardHeader("Run it elsewhere", linkButton("Download .mjs", at`/apis/${id}.mjs`, { download: `${id}.mjs` }), button("Download runner", build)),
    padded(status),
  );
}
