import { at, call, get, getTemplate, Refusal } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { count, words } from "../lib/format.js";
import { asLeft } from "../lib/trail.js";
import { definitionFields, Unreadable } from "../parts/definition.js";
import { form } from "../parts/form.js";
import { savingBar } from "../parts/saving.js";
import { describe } from "../parts/schedule.js";
import { ask, button, card, cardHeader, heading, messageOf, notice, padded, removeButton } from "../parts/ui.js";

/** @import {Diagnostic, Schedule, Screen} from "../lib/types.js" */
/** @typedef {ReturnType<typeof definitionFields>} Fields */

const checkAfterMs = 400;
const starter = `[...document.querySelectorAll("a[href]")].map((link) => ({
  text: link.textContent.trim(),
  url: link.href,
}));
`;

/**
 * Unsaved edits by template id, which outlast a visit to another screen. Each has the template as it was when they began.
 * @type {Map<string, {texts: Map<string, string>, base: object}>}
 */
const drafts = new Map();
addEventListener("beforeunload", (event) => drafts.size > 0 && event.preventDefault());

/** @type {Screen} */
export async function editor({ id, signal, reload, go }) {
  const stored = id ? await getTemplate(id) : {};
  const fields = definitionFields(stored);
  const draft = drafts.get(id);
  const base = draft?.base ?? stored;
  fields.restore(draft?.texts ?? new Map(id ? [] : [["executableScript", starter]]));
  const findings = h("div", { class: "stack vanishing", role: "status", "aria-label": "Diagnostics" });
  const verdict = h("span");
  const savedId = () => id || fields.control("templateId")?.value.trim() || "unnamed";
  let timer = 0;
  let newest = 0;

  /** The findings may be out of sight, so the verdict stands beside Save. @param {Diagnostic[]} diagnostics */
  function list(diagnostics) {
    fill(
      findings,
      diagnostics.map((each) => finding(each, fields)),
    );
    const errors = diagnostics.filter((each) => each.severity === "error").length;
    const [tone, text] = errors ? ["bad", count(errors, "error")] : ["warn", count(diagnostics.length, "remark")];
    fill(
      verdict,
      diagnostics.length
        ? button(text, () => findings.scrollIntoView({ block: "center" }), { class: `plain state ${tone}` })
        : h("span", { class: "state good" }, "It compiles"),
    );
  }
  /** @param {unknown} error */
  function report(error) {
    const diagnostics = diagnosticsOf(error);
    if (diagnostics) list(diagnostics);
    else if (error instanceof Refusal && error.status !== 401) list([{ severity: "error", field: "the template", message: messageOf(error) }]);
    else fill(verdict, h("span", { class: "state" }, "Not checked"));
  }
  async function check() {
    const turn = ++newest;
    try {
      // The script of a new template is worth checking before its site is named. It takes no setting from one that has its id.
      const body = { ...(!id && { ...fields.blanks(), domainPattern: "example.com" }), ...fields.changes(), templateId: undefined };
      /** @type {{diagnostics: Diagnostic[]}} */
      const { diagnostics } = await call("POST", at`/api/templates/${savedId()}/check`, body, signal);
      if (turn === newest) list(diagnostics);
    } catch (error) {
      if (turn === newest) report(error);
    }
  }
  function edited() {
    if (fields.edits().size) drafts.set(id, { texts: fields.edits(), base });
    else drafts.delete(id);
    clearTimeout(timer);
    timer = window.setTimeout(check, checkAfterMs);
  }
  async function prepare() {
    const changes = { ...fields.changes(), templateId: undefined };
    if (!id) return { ...changes, revision: "" };
    const current = await getTemplate(id);
    const clashes = fields.clashes(base, current).map(({ label, theirs }) => [`“${label}” is now:`, h("pre", { class: "scroller" }, theirs || "(empty)")]);
    if (clashes.length && !(await ask("Overwrite a change that was saved elsewhere?", clashes, "Overwrite", "Go on editing"))) return undefined;
    return { ...changes, revision: current.revision };
  }
  async function save() {
    const sent = drafts.get(id);
    try {
      const isSaved = await bar.save(savedId(), prepare, (body, stop) => call("PUT", at`/api/templates/${savedId()}`, body, stop));
      if (isSaved && drafts.get(id) === sent) discard();
    } catch (error) {
      if (!diagnosticsOf(error)) throw error;
      report(error);
      throw new Error("Nothing was saved.", { cause: error });
    }
  }
  const discard = () => drafts.delete(id);
  async function remove() {
    await call("DELETE", at`/api/templates/${id}`);
    discard();
    go(asLeft("#/templates"));
  }

  const back = id ? at`#/templates/${id}` : "#/templates";
  const cards = h(
    "div",
    { class: "split" },
    card(cardHeader("Settings"), padded(fields.general)),
    card(cardHeader("Code"), padded(fields.code, findings, fields.schemas)),
  );
  const bar = savingBar({ back, go, isEdited: () => drafts.has(id), discard, fields: cards, verdict });
  const element = form(save, cards, bar.element);
  element.addEventListener("input", edited);
  signal.addEventListener("abort", () => clearTimeout(timer));
  check();
  return [
    heading(id ? `Edit ${id}` : "New template", { back: [id || "Templates", back], actions: id && removeButton("Delete", id, () => deletedWith(id), remove) }),
    draft &&
      notice(
        "info",
        "",
        "Your unsaved edits are back.",
        button("Discard them", () => discard() && reload(), { class: "plain" }),
      ),
    element,
  ];
}

/** @param {string} id */
async function deletedWith(id) {
  /** @type {Schedule[] | undefined} */
  const all = await get("/api/jobs").catch(() => undefined);
  const jobs = all?.filter((job) => job.templateId === id) ?? [];
  return [
    `Its generated files, saved cookies and ${jobs.length ? count(jobs.length, "schedule") : "any schedules"} are deleted with it.`,
    jobs.length > 0 &&
      h(
        "ul",
        {},
        jobs.map((job) => h("li", {}, describe(job))),
      ),
  ];
}

/** Undefined for a failure that is not the template's. @param {unknown} error @returns {Diagnostic[] | undefined} */
function diagnosticsOf(error) {
  if (error instanceof Unreadable) return [{ severity: "error", field: error.field, message: error.message }];
  return error instanceof Refusal ? error.reply?.diagnostics : undefined;
}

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
  return notice(
    severity === "error" ? "bad" : severity === "warning" ? "warn" : "info",
    control ? "" : title,
    control && button(title, reveal, { class: "plain" }),
    h("span", {}, message),
    sourceLine && h("pre", {}, sourceLine),
    suggestion && h("span", {}, suggestion),
  );
}
