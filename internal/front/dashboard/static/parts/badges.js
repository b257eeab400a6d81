import { reworded } from "../lib/advice.js";
import { h } from "../lib/dom.js";
import { moment } from "../lib/format.js";
import { badge } from "./ui.js";

/** @param {import("../lib/types.js").Template} template @returns {[label: string, tone?: import("./ui.js").Tone, title?: string][]} */
export function traitsOf({ engine, kind, fixedTargetUrl, hasSavedCookies, source, lastVerified, mayWrite }) {
  /** @type {ReturnType<typeof traitsOf>} */
  const traits = [[engine ?? "browser", "info", "Engine"]];
  if (kind === "action-sequence") traits.push([kind]);
  if (fixedTargetUrl) traits.push(["fixed target", "", fixedTargetUrl]);
  if (hasSavedCookies) traits.push(["cookies saved"]);
  if (source === "registry") traits.push([source, "", "From the community registry"]);
  if (mayWrite) traits.push(["may write", "warn"]);
  if (lastVerified?.success) traits.push(["verified", "good", moment(lastVerified.timestamp)]);
  else if (lastVerified) traits.push(["check failed", "bad", reworded(lastVerified.error ?? "")]);
  return traits;
}

/** @param {import("../lib/types.js").Template} template */
export const badges = (template) =>
  h(
    "div",
    { class: "badges" },
    traitsOf(template).map((trait) => badge(...trait)),
  );
