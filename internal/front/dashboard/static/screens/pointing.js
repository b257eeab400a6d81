import { reworded } from "../lib/advice.js";
import { at, call, get } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { dataView } from "../parts/data.js";
import { field, form, input, select, submitButton } from "../parts/form.js";
import { picksPanel } from "../parts/picks.js";
import { pictureView } from "../parts/picture.js";
import { savingBar } from "../parts/saving.js";
import { button, card, cardHeader, empty, heading, linkButton, linkIfWeb, mayDiscard, messageOf, muted, notice, padded, row, stack } from "../parts/ui.js";

/** @import {Logins, Picture, Screen} from "../lib/types.js" */

const previewAfterMs = 200;

/** The page that is being pointed at, which outlasts a visit to another screen. @type {ReturnType<typeof workbench> | undefined} */
let draft;
addEventListener("beforeunload", (event) => draft?.isEdited() && event.preventDefault());

/** @type {Screen} */
export async function pointing({ signal, reload, go }) {
  async function startAgain() {
    if (draft?.isEdited() && !(await mayDiscard())) return;
    draft = undefined;
    await reload();
  }
  const top = heading("New template", {
    back: ["Templates", "#/templates"],
    about: !draft && "Name a page, and then click the values that you want from it.",
    actions: [draft && button("Another page", startAgain), linkButton("Write a script instead", "#/templates/+new")],
  });
  if (draft) return [top, draft.draw(go)];

  const url = input({ required: true, inputmode: "url", placeholder: "https://shop.example/teas" });
  /** @type {Logins["connections"]} */
  const connections = await get("/api/connections").then(
    (logins) => logins.connections ?? [],
    () => [],
  );
  const connection = select([["", "None"], ...connections.map(({ connectionId }) => /** @type {[string, string]} */ ([connectionId, connectionId]))]);
  const status = h("span", { role: "status", class: "row" });
  async function load() {
    fill(status, h("progress", { "aria-label": "Loading" }), muted("Loading the page…"));
    try {
      const isLocal = /^(?:localhost|[\d.]+)(?:[:/]|$)/.test(url.value.trim());
      const address = url.value.trim().replace(/^(?![a-z][\w+.-]*:\/\/)/i, isLocal ? "http://" : "https://");
      const request = { url: address, connectionId: connection.value || undefined };
      draft = workbench(await call("POST", "/api/pages", request, signal), request);
    } finally {
      fill(status);
    }
    await reload();
  }
  return [
    top,
    h(
      "div",
      { class: "narrow" },
      card(
        padded(
          form(
            load,
            field("Page URL", url, "A list, or one page of many that are alike."),
            connections.length > 0 && field("Connection", connection, "See the page signed in."),
            row(submitButton("Show the page"), status),
          ),
        ),
      ),
    ),
  ];
}

/** @param {Picture} picture @param {object} request What was sent for it. */
function workbench(picture, request) {
  const panel = picksPanel(picture, changed);
  const page = pictureView(picture, panel.choose);
  const id = input({ required: true, value: picture.suggestedId, pattern: " *[a-z0-9]+(-[a-z0-9]+)* *", title: "Such as shop-teas" });
  const tally = h("span", { role: "status", class: "muted" });
  const unfilled = () => empty("Nothing yet", "The data fills in here as you click.");
  const output = h("div", {}, unfilled());
  let stop = new AbortController();
  let timer = 0;

  /**
   * Has the server load the page again if it has dropped its copy, so that the clicks still count.
   * @param {"preview" | "template"} action @param {object} body @param {AbortSignal} signal
   */
  async function post(action, body, signal) {
    const attempt = () => call("POST", at`/api/pages/${picture.pageId}/${action}`, body, signal);
    return attempt().catch(async (error) => {
      if (error.status !== 404) throw error;
      picture.pageId = (await call("POST", "/api/pages", request, signal)).pageId;
      return attempt();
    });
  }
  function changed() {
    page.mark(panel.names());
    stop.abort();
    clearTimeout(timer);
    // A row that is half clicked would say that it lacks the other fields.
    if (!panel.isAwaiting()) timer = window.setTimeout(preview, previewAfterMs);
  }
  async function preview() {
    const { signal } = (stop = new AbortController());
    if (panel.isEmpty()) {
      fill(tally);
      fill(output, unfilled());
      return;
    }
    try {
      /** @type {{data: unknown, doubts?: string[]}} */
      const { data, doubts } = await post("preview", panel.read(), signal);
      fill(tally, Array.isArray(data) && `${count(data.length, "row")} on this page`);
      fill(output, doubts && padded(doubts.map((doubt) => notice("warn", "", reworded(doubt)))), dataView(data));
    } catch (error) {
      if (signal.aborted) return;
      fill(tally, "No data");
      fill(output, padded(notice("bad", "", messageOf(error))));
    }
  }
  async function prepare() {
    if (panel.isEmpty()) throw new Error("Click a value on the page first.");
    if (panel.isAwaiting()) throw new Error("An example row is not complete. Click its values, or say that it has none.");
    return { ...panel.read(), templateId: id.value.trim() };
  }

  const cards = h(
    "div",
    { class: "split" },
    stack(card(cardHeader("Fields"), padded(panel.elements)), card(padded(field("Id", id, "The template's name: lower-case letters, digits and hyphens.")))),
    stack(
      picture.warnings?.map((warning) => notice("warn", "", reworded(warning))),
      card(h("header", {}, h("h2", { class: "clip" }, picture.title || "The page"), linkIfWeb(picture.url, "Open it")), page.element),
      card(h("header", {}, h("h2", {}, "Data"), tally), output),
    ),
  );
  const isEdited = () => !panel.isEmpty();
  return {
    isEdited,
    /** @param {(address: string) => void} go */
    draw(go) {
      const discard = () => (draft = undefined);
      const bar = savingBar({ back: "#/templates", go, isEdited, discard, fields: cards });
      const save = () => bar.save(id.value.trim(), prepare, (body, signal) => post("template", body, signal));
      return form(async () => (await save()) && discard(), cards, bar.element);
    },
  };
}
