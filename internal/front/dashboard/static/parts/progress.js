import { get } from "../lib/api.js";
import { byId, fill, h } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { muted } from "./ui.js";

/** @import {Task} from "../lib/types.js" */

const pollMs = 1000;
// A quick run is never listed as a task, so screens are refreshed now and then regardless.
const mostQuietPolls = 4;
const mostShown = 4;
const changes = new EventTarget();

/** Asks for the server's tasks for as long as the tab is visible. */
export function watchProgress() {
  let isPolling = false;
  let known = "";
  let quietPolls = 0;
  async function poll() {
    if (isPolling) return;
    isPolling = true;
    while (!document.hidden) {
      /** @type {Task[] | undefined} */
      const tasks = await get("/api/progress").then((progress) => progress.tasks ?? [], () => undefined);
      showTasks(tasks?.filter((task) => task.status === "running"));
      const seen = tasks?.map((task) => task.id + task.status).join() ?? known;
      if (seen !== known || ++quietPolls >= mostQuietPolls) {
        quietPolls = 0;
        announceActivity();
      }
      known = seen;
      await new Promise((resolve) => setTimeout(resolve, pollMs));
    }
    isPolling = false;
  }
  document.addEventListener("visibilitychange", poll);
  poll();
}

/** @param {Task[] | undefined} running Undefined when the server does not answer. */
function showTasks(running) {
  const pulse = byId("pulse");
  const [tone, text] = !running ? ["bad", "Server unreachable"] : running.length ? ["info", `${number(running.length)} running`] : ["good", "Ready"];
  pulse.className = tone;
  // A live region speaks each time it is written.
  if (pulse.textContent !== text) pulse.textContent = text;
  const shown = running?.slice(0, mostShown) ?? [];
  fill(byId("tasks"), shown.map(taskRow)).hidden = shown.length === 0;
}

/** @param {Task} task */
function taskRow({ message, current, total, startedAt }) {
  const seconds = Math.max(0, Math.round((Date.now() - Date.parse(startedAt)) / 1000));
  return h("div", {},
    h("strong", { class: "clip" }, message),
    muted(total > 1 ? `${number(current)} of ${number(total)}` : `${number(seconds)} s`),
    h("progress", { "aria-label": message, ...(total > 1 && { value: current, max: total }) }));
}

export const announceActivity = () => changes.dispatchEvent(new Event("change"));

/**
 * Calls refresh whenever a run may have started or ended, until the screen is left.
 * @param {AbortSignal} signal @param {() => Promise<unknown>} refresh
 */
export function onActivity(signal, refresh) {
  // The bar says when the server is unreachable, and what is shown stays.
  changes.addEventListener("change", () => refresh().catch(() => {}), { signal });
}

/**
 * An element that shows what load gives, anew after activity.
 * @template Data
 * @param {AbortSignal} signal @param {() => Promise<Data>} load @param {(data: Data) => import("../lib/dom.js").Child} draw
 */
export async function live(signal, load, draw) {
  const element = h("div");
  let drawn = "";
  let newest = 0;
  async function refresh() {
    const turn = ++newest;
    const data = await load();
    const text = JSON.stringify(data);
    if (turn === newest && text !== drawn && redraw(element, draw(data))) drawn = text;
  }
  await refresh();
  onActivity(signal, refresh);
  return { element, refresh };
}

/** What tells a link or a button from the others, in one drawing and the next. @param {Element} control */
const nameOf = (control) => [control.tagName, control.className, control.getAttribute("href") ?? control.ariaLabel ?? control.textContent].join();

/**
 * Replaces what an element shows, unless that would take the focus or close what the user has opened.
 * @param {HTMLElement} element @param {import("../lib/dom.js").Child} content
 */
function redraw(element, content) {
  const next = h("div", {}, content);
  const focused = element.querySelector(":focus");
  const twin = focused && [...next.querySelectorAll("a, button:enabled")].find((control) => nameOf(control) === nameOf(focused));
  if ((focused && !twin) || element.querySelector("details[open], [aria-disabled]")) return false;
  element.replaceChildren(...next.childNodes);
  if (twin instanceof HTMLElement) twin.focus({ preventScroll: true });
  return true;
}
