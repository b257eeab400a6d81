const whole = new Intl.NumberFormat("en");

/** @param {number} n */
export const number = (n) => whole.format(n);

/** @param {number} n @param {string} noun */
export const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;

/** Rounded down, so that 100% means no failure. @param {number} part @param {number} total */
export const percent = (part, total) => `${Math.floor((part * 1000) / total) / 10}%`;

/** @param {number} ms */
export function duration(ms) {
  if (ms < 1) return "<1 ms";
  if (ms < 1000) return `${Math.round(ms)} ms`;
  return ms < 120_000 ? `${(ms / 1000).toFixed(1)} s` : `${Math.round(ms / 60_000)} min`;
}

// A time is shown as a clock gives it, since "a minute ago" goes stale on a screen left open.
const clock = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });

/** @param {string} timestamp */
export const moment = (timestamp) => (Number.isNaN(Date.parse(timestamp)) ? "" : clock.format(new Date(timestamp)));

/** Turns input_required into "Input required". @param {string} code */
export const words = (code) => code.replaceAll("_", " ").replace(/^http|^./, (start) => start.toUpperCase());

/** @param {string} text @param {number} most */
export const shorten = (text, most) => (text.length > most ? `${text.slice(0, most).toWellFormed()}…` : text);
