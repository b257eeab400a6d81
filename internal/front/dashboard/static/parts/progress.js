import { get } from "../lib/api.js";
import { byId, fill, h } from "../lib/dom.js";
import { count, duration, number } from "../lib/format.js";
import { button, muted } from "./ui.js";

/** @import {Task} from "../lib/types.js" */

const pollMs = 1000;
// A quick run is never listed as a task, so screens are refreshed now and then regardless.
const mostQuietPolls = 4;
const mostShown = 4;
const changes = new EventTarget();

/** Asks for the server's tasks for as long as the tab is visible. */
export function watchProgress() {
  let isPolling = false;
  // Each call that is refused makes the browser ask for the token, so polling then waits for the user.
  let isRefused = false;
  let known = "";
  let quietPolls = 0;
  async function poll() {
    if (isPolling || isRefused) return;
    isPolling = true;
    while (!document.hidden) {
      /** @type {Task[] | undefined} */
      const tasks = await get("/api/progress").then(
        (progress) => progress.tasks ?? [],
        (error) => void (isRefused = error.status === 401),
      );
      if (isRefused) {
        askToSignIn();
        break;
      }
      showTasks(tasks?.filter((task) => task.status === "running"));
      const seen = tasks?.map((task) => task.id + task.status).join() ?? known;
      if (tasks && (seen !== known || ++quietPolls >= mostQuietPolls)) {
        quietPolls = 0;
        announceActivity();
      }
      known = seen;
      await new Promise((resolve) => setTimeout(resolve, pollMs));
    }
    isPolling = false;
  }
  function askToSignIn() {
    showTasks(undefined);
    fill(
      byId("pulse"),
      "Token needed ",
      button("Sign in", () => {
        [isRefused, quietPolls] = [false, mostQuietPolls];
        poll();
      }),
    );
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
function taskRow({ message, current, total, startedAt, rows, failed, rate, secondsLeft, growing }) {
  const seconds = Math.max(0, Math.round((Date.now() - Date.parse(startedAt)) / 1000));
  const pace = [
    rows && count(rows, "row"),
    failed && `${number(failed)} failed`,
    rate && `${rate < 10 ? rate.toFixed(1) : number(Math.round(rate))}/s`,
    secondsLeft && `${growing ? "at least " : ""}${duration(secondsLeft * 1000)} left`,
  ]
    .filter(Boolean)
    .join(" · ");
  return h(
    "div",
    {},
    h("strong", { class: "clip" }, message),
    muted(total > 1 ? `${number(current)} of ${number(total)}${growing ? "+" : ""}` : `${number(seconds)} s`),
    h("progress", { "aria-label": message, ...(total > 1 && { value: current, max: total }) }),
    pace && h("span", { class: "muted pace" }, pace),
  );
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
  const element = h("div", { tabindex: -1 });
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

/** What tells a control from the others, in one drawing and the next. @param {Element} control */
const nameOf = (control) =>
  [
    control.closest("[data-key]")?.getAttribute("data-key"),
    control.closest("td")?.cellIndex,
    control.tagName,
    control.className,
    control.matches("summary, details") || (control.getAttribute("href") ?? control.ariaLabel ?? control.textContent),
  ].join();

/**
 * Replaces what an element shows, and keeps the focus and what the user has opened. It waits while a button is at work.
 * @param {HTMLElement} element @param {import("../lib/dom.js").Child} content
 */
function redraw(element, content) {
  if (element.querySelector("[aria-disabled]")) return false;
  const focused = element.querySelector(":focus");
  const focusedName = focused && nameOf(focused);
  const opened = [...element.querySelectorAll("details[open]")].map(nameOf);
  fill(element, content);
  for (const details of element.querySelectorAll("details")) details.open = opened.includes(nameOf(details));
  const twin = focused && [...element.querySelectorAll("a, summary, button:enabled")].find((control) => nameOf(control) === focusedName);
  if (focused) /** @type {HTMLElement} */ (twin ?? element).focus({ preventScroll: true });
  return true;
}
