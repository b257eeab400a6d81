import { at, get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, duration, moment, number, percent } from "../lib/format.js";
import { live } from "./progress.js";
import { card, cardHeader, empty, muted, switcher } from "./ui.js";

/** @import {Point} from "../lib/types.js" */

const periods = [
  { label: "24 hours", hours: 1, points: 24 },
  { label: "7 days", hours: 6, points: 28 },
  { label: "30 days", hours: 24, points: 30 },
];

/** Success and time, of one template or with no id of all. @param {AbortSignal} signal @param {string} [templateId] */
export async function activityCard(signal, templateId = "") {
  let period = periods[0];
  const load = () => get(at`/api/series?templateId=${templateId}&hours=${period.hours}&points=${period.points}`);
  const { element, refresh } = await live(signal, load, charts);
  const choice = switcher(
    "Period",
    periods.map((each) => [
      each.label,
      () => {
        period = each;
        return refresh();
      },
    ]),
  );
  return card(cardHeader("Activity", choice), element);
}

/** @param {Point[]} points */
function charts(points) {
  /** @param {(point: Point) => number} of */
  const sum = (of) => points.reduce((total, point) => total + of(point), 0);
  const runs = sum((point) => point.runs);
  const succeeded = sum((point) => point.succeeded);
  if (runs === 0) return empty("No runs in this period", "Success and time are charted here once a run has ended.");
  return h(
    "div",
    { class: "halves charts padded" },
    chart(points, {
      figure: percent(succeeded, runs),
      caption: `of ${count(runs, "run")} succeeded${succeeded < runs ? `, ${number(runs - succeeded)} failed` : ""}`,
      parts: (point) => ({ bad: point.runs - point.succeeded, good: point.succeeded }),
      unit: (most) => count(most, "run"),
      describe: (point) => `${number(point.succeeded)} of ${number(point.runs)} succeeded`,
    }),
    chart(points, {
      figure: succeeded ? duration(sum((point) => point.meanMs * point.succeeded) / succeeded) : "–",
      caption: "mean time of a success",
      parts: (point) => ({ info: point.succeeded && Math.max(point.meanMs, 0.5) }),
      unit: duration,
      describe: (point) => (point.succeeded ? duration(point.meanMs) : "no success"),
    }),
  );
}

/**
 * @param {Point[]} points
 * @param {{figure: string, caption: string, parts(point: Point): Record<string, number>, unit(most: number): string, describe(point: Point): string}} how
 */
function chart(points, { figure, caption, parts, unit, describe }) {
  const most = Math.max(...points.map((point) => Object.values(parts(point)).reduce((a, b) => a + b)));
  /** @param {Point} point */
  const label = (point) => `${moment(point.start)}: ${describe(point)}`;
  /** @param {[string, number]} part */
  const bar = ([tone, value]) => {
    const element = h("i", { class: tone });
    element.style.height = `${(100 * value) / most}%`;
    return value > 0 && element;
  };
  return h(
    "figure",
    {},
    h("figcaption", {}, h("strong", {}, figure), " ", muted(caption)),
    h("small", { class: "end", "aria-hidden": "true" }, unit(most)),
    h(
      "div",
      {
        class: "bars",
        role: "img",
        "aria-label": points
          .filter((point) => point.runs)
          .map(label)
          .join("; "),
      },
      points.map((point) => h("div", { title: label(point) }, Object.entries(parts(point)).map(bar))),
    ),
    h("small", { class: "axis", "aria-hidden": "true" }, h("span", {}, moment(points[0].start)), h("span", {}, "Now")),
  );
}
