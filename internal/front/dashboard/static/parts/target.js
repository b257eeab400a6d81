import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { field, input, select, suggest } from "./form.js";
import { inputFields } from "./inputs.js";
import { notice } from "./ui.js";

/** @import {Logins, Template} from "../lib/types.js" */

/** The fields that a run and a schedule share: the page, the inputs and how to sign in. @param {Template} template */
export async function targetFields(template) {
  const { fixedTargetUrl, domainPattern, hasSavedCookies } = template;
  const url = input({
    type: "url", required: !fixedTargetUrl, placeholder: fixedTargetUrl ?? `https://${domainPattern}/…`,
    value: fixedTargetUrl ? undefined : template.sampleUrls?.[0],
  });
  const inputs = inputFields(template.inputSchema);
  // A recording is replayed with the cookies that it came with.
  const savedCookies = input({ type: "checkbox", checked: template.kind === "action-sequence" });
  // A vault that cannot be opened is reported with the connections, and need not stop a run.
  /** @type {Logins["connections"]} */
  const connections = await get("/api/connections").then((logins) => logins.connections ?? [], () => []);
  const connection = select([["", "None"], ...connections.map(({ connectionId }) => /** @type {[string, string]} */ ([connectionId, connectionId]))]);
  const paths = input({ placeholder: "[].{name,price}" });
  return {
    main: [
      template.kind !== "request" && field("Page URL", url, fixedTargetUrl && "Leave it empty for the template's fixed target."),
      inputs.elements,
      hasSavedCookies && h("label", { class: "row" }, savedCookies, "Use saved cookies"),
    ],
    options: [
      field("Select", paths, "Keep only this path of the data."),
      connections.length > 0 && field("Connection", connection, "Run signed in."),
    ],
    read: () => ({
      targetUrl: url.value || undefined,
      input: inputs.read(),
      useSavedCookies: hasSavedCookies ? savedCookies.checked : undefined,
      connectionId: connection.value || undefined,
      select: paths.value.trim() ? [paths.value.trim()] : undefined,
    }),
  };
}

/** @param {Template} template @param {string} when */
export const writeWarning = (template, when) =>
  template.mayWrite && notice("warn", "This template may write", `${when} can submit forms or change data on ${template.domainPattern}.`);

/** A field that names a template, with the ids as suggestions. @param {string} value */
export async function templateChoice(value) {
  /** @type {Template[]} */
  const templates = await get("/api/templates");
  const control = input({ required: true, value });
  const suggestions = suggest(control, templates.map(({ templateId, domainPattern }) => [templateId, domainPattern]));
  return { control, templates, elements: [field("Template", control), suggestions] };
}
