import { h } from "./lib/dom.js";
import { noteLeaving } from "./lib/trail.js";
import { watchProgress } from "./parts/progress.js";
import { button, card, empty, heading, linkButton, messageOf } from "./parts/ui.js";
import { connections, newConnection, newCookies, newLogin } from "./screens/connections.js";
import { editor } from "./screens/editor.js";
import { runHistory } from "./screens/history.js";
import { overview } from "./screens/overview.js";
import { pointing } from "./screens/pointing.js";
import { run } from "./screens/run.js";
import { newSchedule, schedules } from "./screens/schedules.js";
import { template } from "./screens/template.js";
import { templates } from "./screens/templates.js";

/** @type {[RegExp, import("./lib/types.js").Screen][]} */
const routes = [
  [/^\/?$/, overview],
  [/^\/templates$/, templates],
  [/^\/templates\/\+page$/, pointing],
  [/^\/templates\/\+new$/, editor],
  [/^\/templates\/([^/]+)$/, template],
  [/^\/templates\/([^/]+)\/edit$/, editor],
  [/^\/runs$/, runHistory],
  [/^\/runs\/([^/]+)$/, run],
  [/^\/schedules$/, schedules],
  [/^\/schedules\/new$/, newSchedule],
  [/^\/connections$/, connections],
  [/^\/connections\/new$/, newConnection],
  [/^\/connections\/cookies$/, newCookies],
  [/^\/connections\/login$/, newLogin],
];

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
let leaving = new AbortController();

/** @param {string} path @param {URLSearchParams} query @param {AbortSignal} signal */
async function screenAt(path, query, signal) {
  // What ends late must not disturb the screen that the user has gone on to.
  const reload = async () => (signal.aborted ? undefined : show());
  const go = (/** @type {string} */ address) => signal.aborted || (location.hash = address);
  try {
    if (!("rawJSON" in JSON)) throw new Error("This browser is too old to show numbers exactly. Use a current Firefox or Chrome.");
    for (const [pattern, screen] of routes) {
      const match = pattern.exec(path);
      if (match) return await screen({ id: decodeURIComponent(match[1] ?? ""), query, signal, reload, go });
    }
    throw new Error("The dashboard has no screen at this address.");
  } catch (error) {
    const actions = h("div", { class: "row" }, button("Try again", show), linkButton("Go to the overview", "#/"));
    return [heading("This cannot be shown"), card(empty("What happened", messageOf(error), actions))];
  }
}

async function show() {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  // A question was about the screen that is being left.
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  const [path, query] = location.hash.slice(1).split("?");
  const isFirst = !main.querySelector("h1");
  main.ariaBusy = "true";
  const content = await screenAt(path, new URLSearchParams(query), signal);
  if (signal.aborted) return;
  main.ariaBusy = null;
  main.replaceChildren(...content.filter((part) => part instanceof Node));
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.getAttribute("href") === `#/${path.split("/")[1] ?? ""}` ? "page" : null;
  }
  const title = main.querySelector("h1");
  document.title = `${title?.textContent} · apimemcp`;
  scrollTo(0, 0);
  // This tells a screen reader of the new screen, and takes the keyboard past the bar.
  if (!isFirst) title?.focus({ preventScroll: true });
}

addEventListener("hashchange", ({ oldURL }) => {
  noteLeaving(main.querySelector("h1")?.textContent ?? "Back", new URL(oldURL).hash || "#/");
  show();
});
show();
watchProgress();
