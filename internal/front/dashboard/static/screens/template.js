import { at, call, getTemplate, resultOf } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { badges } from "../parts/badges.js";
import { activityCard } from "../parts/chart.js";
import { field, folded, form, secretInput, submitButton } from "../parts/form.js";
import { announceActivity } from "../parts/progress.js";
import { awaitedResult, outcome, resultCard } from "../parts/result.js";
import { targetFields, writeWarning } from "../parts/target.js";
import { button, card, cardHeader, empty, heading, linkButton, messageOf, muted, notice, padded, row, stack, toast } from "../parts/ui.js";

/** @import {Screen, Template} from "../lib/types.js" */

/** @type {Screen} */
export async function template({ id, signal }) {
  const [shown, activity] = await Promise.all([getTemplate(id), activityCard(signal, id).catch((error) => notice("warn", "", messageOf(error)))]);
  const output = h("div", {}, awaitedResult(empty("No result yet", "Press Run, and the data is shown here.")));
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
    h("div", { class: "split" },
      card(cardHeader("Request"), padded(await runForm(shown, output))),
      stack(output, activity, downloads(id))),
  ];
}

/** @param {Template} shown @param {HTMLElement} output */
async function runForm(shown, output) {
  const target = await targetFields(shown);
  const cookies = secretInput();
  const proxy = secretInput();
  const watch = h("button", { title: "Run in a visible browser, on the server's machine" }, "Watch");
  const status = h("span", { role: "status", class: "unseen" });

  /** @param {HTMLElement | null} submitter */
  async function run(submitter) {
    const request = { ...target.read(), cookieString: cookies.value, proxyUrl: proxy.value, watch: submitter === watch || undefined };
    const stop = new AbortController();
    // The server cancels a run whose page is closed, and Docs is another page.
    const guard = (/** @type {Event} */ event) => event.preventDefault();
    addEventListener("beforeunload", guard);
    fill(status, "Running");
    fill(output, awaitedResult(empty("Running…", "It goes on if you go to another screen, and stops if you close the dashboard.", button("Stop", () => stop.abort()))));
    try {
      const result = await resultOf(call("POST", at`/api/run/${shown.templateId}`, request, stop.signal));
      fill(output, resultCard(result, result.meta?.runId && linkButton("Details", at`#/runs/${result.meta.runId}`)));
      fill(status, [outcome(result), result.error].filter(Boolean).join(". "));
    } catch (error) {
      const stopped = `The history says how the run ended.${shown.mayWrite ? " It may have written already, so check the site before you run it again." : ""}`;
      const message = stop.signal.aborted ? notice("warn", "Stopped", stopped) : notice("bad", "No result", messageOf(error));
      fill(output, awaitedResult(padded(message)));
      fill(status, message.innerText);
    }
    removeEventListener("beforeunload", guard);
    announceActivity();
    // The result is below the form on a narrow screen, and above the end of a long form on a wide one.
    const { top } = output.getBoundingClientRect();
    if (top < 0 || top > innerHeight / 2) output.scrollIntoView();
  }

  const usesBrowser = shown.engine !== "static" && shown.engine !== "request";
  return form(run,
    target.main,
    folded("More options",
      target.options,
      field("Cookies", cookies, "A Cookie header. It is saved for this template if the run succeeds."),
      field("Proxy", proxy, "Such as http://user:password@host:8080.")),
    writeWarning(shown, "Each run"),
    row(submitButton("Run"), usesBrowser && watch, status));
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
    padded(status));
}
