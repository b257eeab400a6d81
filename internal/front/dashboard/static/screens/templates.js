import { at, get } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { count, duration, percent } from "../lib/format.js";
import { badges, traitsOf } from "../parts/badges.js";
import { input } from "../parts/form.js";
import { pagedList } from "../parts/list.js";
import { card, detail, empty, heading, linkButton, primary } from "../parts/ui.js";

/** @import {Screen, Template, TemplateStats} from "../lib/types.js" */

/** @type {Screen} */
export async function templates({ query }) {
  // Templates are files, and can be run when the history's database cannot be read.
  /** @type {[Template[], {templates?: TemplateStats[]}]} */
  const [all, totals] = await Promise.all([get("/api/templates"), get("/api/stats").catch(() => ({}))]);
  const top = heading("Templates", {
    about: "Each one is an endpoint, a tool and a program.",
    actions: linkButton("New template", "#/templates/+page", primary),
  });
  if (all.length === 0) return [top, card(empty("No templates yet", "Make one with New template, or ask an agent that has this server as a tool."))];

  const stats = new Map(totals.templates?.map((each) => [each.templateId, each]));
  const body = h("div");
  const search = input({ type: "search", placeholder: "Search templates", "aria-label": "Search templates", value: query.get("q"), input: show });
  const indexed = all.map((template) => {
    const texts = [template.templateId, template.domainPattern, template.description, ...traitsOf(template).map(([label]) => label)];
    return { template, text: texts.join("\n").toLowerCase() };
  });
  function show() {
    const wanted = search.value.toLowerCase().split(/\s+/);
    const found = indexed.filter(({ text }) => wanted.every((word) => text.includes(word))).map(({ template }) => template);
    fill(body, found.length ? templateList(search.value, found, stats) : empty("No template matches", "Search looks at ids, sites, descriptions and badges."));
  }
  search.addEventListener("input", () => history.replaceState(null, "", search.value ? at`#/templates?q=${search.value}` : "#/templates"));
  show();
  return [top, card(h("header", {}, search), body)];
}

/** @param {string} search @param {Template[]} found @param {Map<string, TemplateStats>} stats */
function templateList(search, found, stats) {
  return pagedList(
    `templates ${search}`,
    found.map((template) => ({ ...template, totals: stats.get(template.templateId) })),
    [
      [
        "Template",
        "",
        ({ templateId, domainPattern, description }) => [
          h("a", { class: "name clip", href: at`#/templates/${templateId}` }, templateId),
          detail([domainPattern, description].filter(Boolean).join(" · ")),
        ],
      ],
      ["Traits", "long", badges],
      ["Success", "medium end labelled", ({ totals }) => !!totals?.runs && `${percent(totals.succeeded, totals.runs)} of ${count(totals.runs, "run")}`],
      ["Median", "short end labelled", ({ totals }) => !!totals?.succeeded && duration(totals.medianMs)],
    ],
  );
}
