import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { activityCard } from "../parts/chart.js";
import { live } from "../parts/progress.js";
import { loadRuns, runList } from "../parts/runs.js";
import { card, cardHeader, empty, heading, linkButton, primary } from "../parts/ui.js";

/** @type {import("../lib/types.js").Screen} */
export async function overview({ signal }) {
  /** @type {unknown[]} */
  const templates = await get("/api/templates");
  if (templates.length === 0) return welcome();
  const [activity, recent] = await Promise.all([
    activityCard(signal),
    live(
      signal,
      () => loadRuns({ limit: "8" }),
      (page) =>
        page.runs.length
          ? runList(page)
          : empty("Nothing has run yet", "Choose a template, give it a page and press Run.", linkButton("Choose a template", "#/templates", primary)),
    ),
  ]);
  return [
    heading("Overview", {
      about: `${count(templates.length, "template")}, served over HTTP and MCP.`,
      actions: [linkButton("OpenAPI", "/openapi.json"), linkButton("Run a template", "#/templates", primary)],
    }),
    activity,
    card(cardHeader("Recent runs", linkButton("All runs", "#/runs")), recent.element),
  ];
}

function welcome() {
  /** @param {string} title @param {string} text @param {Node} action */
  const step = (title, text, action) => h("li", {}, h("h2", {}, title), h("p", {}, text), action);
  /** @param {string} text */
  const command = (text) => h("pre", { class: "wrapped" }, text);
  return [
    heading("Turn a website into an API", { about: "A template says once how to get data from a site. After that it runs with no model." }),
    card(
      h(
        "ol",
        { class: "steps" },
        step(
          "Point at what you want",
          "Name a page, click its values and watch the rows fill in. You write no code.",
          linkButton("New template", "#/templates/+page", primary),
        ),
        step(
          "Or let an agent write it",
          "Add this server to an MCP client, and ask for “an API for the products on this page”.",
          command(`claude mcp add --transport http apimemcp ${location.origin}/mcp`),
        ),
        step(
          "Run it from anywhere",
          "Run it here, on a schedule, as a downloaded program, or with one request.",
          command(`curl ${location.origin}/api/run/<id> -d '{"url": "https://example.com/"}'`),
        ),
      ),
    ),
  ];
}
