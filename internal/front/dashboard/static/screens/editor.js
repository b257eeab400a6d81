import { at, call, getTemplate, Refusal } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { count, words } from "../lib/format.js";
import { definitionFields, Unreadable } from "../parts/definition.js";
import { form, submitButton } from "../parts/form.js";
import { button, card, cardHeader, heading, linkButton, messageOf, notice, padded, removeButton, toast } from "../parts/ui.js";

/** @import {Diagnostic, Result, Screen} from "../lib/types.js" */
/** @typedef {ReturnType<typeof definitionFields>} Fields */

const checkAfterMs = 400;
const starter = `[...document.querySelectorAll("a[href]")].map((link) => ({
  text: link.textContent.trim(),
  url: link.href,
}));
`;

/** Unsaved edits by template id, which outlast a visit to another screen. @type {Map<string, Map<string, string>>} */
const drafts = new Map();
addEventListener("beforeunload", (event) => drafts.size > 0 && event.preventDefault());

/** @type {Screen} */
export async function editor({ id, signal, reload }) {
  const fields = definitionFields(id ? await getTemplate(id) : {});
  const draft = drafts.get(id);
  fields.restore(draft ?? new Map(id ? [] : [["executableScript", starter]]));
  const findings = h("div", { class: "stack vanishing", role: "status", "aria-label": "Diagnostics" });
  const verdict = h("span", { role: "status" });
  const savedId = () => id || fields.control("templateId")?.value.trim() || "unnamed";
  let timer = 0;
  let newest = 0;

  /** The findings may be out of sight, so the verdict stands beside Save. @param {Diagnostic[]} diagnostics */
  function list(diagnostics) {
    fill(findings, diagnostics.map((each) => finding(each, fields)));
    const errors = diagnostics.filter((each) => each.severity === "error").length;
    const [tone, text] = errors ? ["bad", count(errors, "error")] : ["warn", count(diagnostics.length, "remark")];
    fill(verdict, diagnostics.length
      ? button(text, () => findings.scrollIntoView({ block: "center" }), { class: `plain state ${tone}` })
      : h("span", { class: "state good" }, "It compiles"));
  }
  /** @param {unknown} error */
  function report(error) {
    /** @type {Diagnostic[] | undefined} */
    let diagnostics = error instanceof Refusal ? error.reply?.diagnostics : undefined;
    if (error instanceof Unreadable) diagnostics = [{ severity: "error", field: error.field, message: error.message }];
    list(diagnostics ?? [{ severity: "error", field: "the template", message: messageOf(error) }]);
  }
  async function check() {
    const turn = ++newest;
    try {
      // The script of a new template is worth checking before its site is named.
      const body = { ...(!id && { domainPattern: "example.com" }), ...fields.changes(), templateId: undefined };
      /** @type {{diagnostics: Diagnostic[]}} */
      const { diagnostics } = await call("POST", at`/api/templates/${savedId()}/check`, body, signal);
      if (turn === newest) list(diagnostics);
    } catch (error) {
      if (turn === newest) report(error);
    }
  }
  function edited() {
    if (fields.edits().size) drafts.set(id, fields.edits());
    else drafts.delete(id);
    clearTimeout(timer);
    timer = window.setTimeout(check, checkAfterMs);
  }
  async function save() {
    const name = savedId();
    const sent = drafts.get(id);
    // Saving under a taken id would change that template.
    if (!id && (await isTaken(name))) throw new Error(`There is already a template “${name}”. Choose another id, or edit that one.`);
    let saved;
    try {
      saved = await call("PUT", at`/api/templates/${name}`, { ...fields.changes(), templateId: undefined });
    } catch (error) {
      report(error);
      throw new Error("Nothing was saved.", { cause: error });
    }
    if (drafts.get(id) === sent) drafts.delete(id);
    toast([`Saved ${name}.`, ...remarksOn(saved)].join(" "));
    if (!signal.aborted) location.hash = at`#/templates/${name}`;
  }
  function discard() {
    drafts.delete(id);
    return reload();
  }
  async function remove() {
    await call("DELETE", at`/api/templates/${id}`);
    drafts.delete(id);
    location.hash = "#/templates";
  }

  const back = id ? at`#/templates/${id}` : "#/templates";
  const element = form(save,
    h("div", { class: "split" },
      card(cardHeader("Settings"), padded(fields.general)),
      card(cardHeader("Code"), padded(fields.code, findings, fields.schemas))),
    h("div", { class: "row saving" }, submitButton("Save"), linkButton("Cancel", back, { click: () => drafts.delete(id) }), verdict));
  element.addEventListener("input", edited);
  signal.addEventListener("abort", () => clearTimeout(timer));
  check();
  return [
    heading(id ? `Edit ${id}` : "New template", {
      back: [id || "Templates", back],
      actions: id && removeButton("Delete", id, "Its generated files and saved cookies are deleted with it.", remove),
    }),
    draft && notice("info", "", "Your unsaved edits are back.", button("Discard them", discard, { class: "plain" })),
    element,
  ];
}

/** @param {string} id */
const isTaken = (id) => getTemplate(id).then(() => true, (error) => error.status !== 404 && error.status !== 400);

/** @param {{samples?: Result[], notes?: string[]}} saved */
const remarksOn = ({ samples = [], notes = [] }) => [...samples.filter((sample) => !sample.success).map((sample) => `A sample failed: ${sample.error}`), ...notes];

/** A diagnostic, whose title takes the caret to its place. @param {Diagnostic} diagnostic @param {Fields} fields */
function finding({ severity, field, message, line, column = 1, sourceLine, suggestion }, fields) {
  const control = fields.control(/^\w*/.exec(field)?.[0] ?? "");
  function reveal() {
    control?.closest("details")?.setAttribute("open", "");
    if (line && control instanceof HTMLTextAreaElement) {
      const lines = control.value.split("\n");
      // The compiler counts characters, and the browser UTF-16 units.
      const before = [...lines.slice(0, line - 1), [...(lines[line - 1] ?? "")].slice(0, column - 1).join("")].join("\n");
      control.setSelectionRange(before.length, before.length);
    }
    control?.focus();
  }
  const title = `${words(severity)} ${line ? `at line ${line}, column ${column}` : `in ${field}`}`;
  return notice(severity === "error" ? "bad" : severity === "warning" ? "warn" : "info", control ? "" : title,
    control && button(title, reveal, { class: "plain" }), h("span", {}, message), sourceLine && h("pre", {}, sourceLine), suggestion && h("span", {}, suggestion));
}
