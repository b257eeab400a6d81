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
    type: "url",
    required: !fixedTargetUrl,
    placeholder: fixedTargetUrl ?? `https://${domainPattern}/…`,
    value: fixedTargetUrl ? undefined : template.sampleUrls?.[0],
  });
  const inputs = inputFields(template.inputSchema);
  // A recording is replayed with the cookies that it came with.
  const savedCookies = input({ type: "checkbox", checked: template.kind === "action-sequence" });
  // A vault that cannot be opened is reported with the connections, and need not stop a run.
  /** @returns {Promise<Partial<Logins>>} */
  const getLogins = () => get("/api/connections").catch(() => ({}));
  const { connections = [] } = await getLogins();
  const cookieChoice = h("label", { class: "row", hidden: !hasSavedCookies }, savedCookies, "Use saved cookies");
  const connection = select([["", "None"], ...connections.map(({ connectionId }) => /** @type {[string, string]} */ ([connectionId, connectionId]))]);
  const paths = input({ placeholder: "[].{name,price}" });
  return {
    main: [
      template.kind !== "request" && field("Page URL", url, fixedTargetUrl && "Leave it empty for the template's fixed target."),
      inputs.elements,
      cookieChoice,
    ],
    options: [field("Select", paths, "Keep only this path of the data."), connections.length > 0 && field("Connection", connection, "Run signed in.")],
    read: () => ({
      targetUrl: url.value || undefined,
      input: inputs.read(),
      useSavedCookies: cookieChoice.hidden ? undefined : savedCookies.checked && !connection.value,
      connectionId: connection.value || undefined,
      select: paths.value.trim() ? [paths.value.trim()] : undefined,
    }),
    /** The saved ways to sign in to the site that the fields do not choose, each with a function that does. */
    async otherLogins() {
      const { cookies = [] } = await getLogins();
      cookieChoice.hidden = !cookies.some((each) => each.templateId === template.templateId);
      /** @type {[string, () => void][]} */
      const others = connections
        .filter((each) => each.status === "confirmed" && each.connectionId !== connection.value && overlap(each.domainPattern, domainPattern))
        .map(({ connectionId }) => [
          `the connection ${connectionId}`,
          () => {
            connection.value = connectionId;
            connection.closest("details")?.setAttribute("open", "");
          },
        ]);
      if (!cookieChoice.hidden && (connection.value || !savedCookies.checked)) {
        others.unshift(["the saved cookies", () => ([savedCookies.checked, connection.value] = [true, ""])]);
      }
      return others;
    },
  };
}

/** Whether one of two domains covers the other. @param {string} a @param {string} b */
const overlap = (a, b) => `.${a}`.endsWith(`.${b}`) || `.${b}`.endsWith(`.${a}`);

/** @param {Template} template @param {string} when */
export const writeWarning = (template, when) =>
  template.mayWrite && notice("warn", "This template may write", `${when} can submit forms or change data on ${template.domainPattern}.`);

/** A field that names a template, with the ids as suggestions. @param {string} value */
export async function templateChoice(value) {
  /** @type {Template[]} */
  const templates = await get("/api/templates");
  const control = input({ required: true, value });
  const suggestions = suggest(
    control,
    templates.map(({ templateId, domainPattern }) => [templateId, domainPattern]),
  );
  return { control, templates, elements: [field("Template", control), suggestions] };
}
