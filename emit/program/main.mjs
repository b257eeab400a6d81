import fs from "node:fs";
import { Attempt, cancellation } from "./attempt.mjs";
import { downloadImages } from "./download.mjs";
import { conceal, Failure, reason } from "./failure.mjs";
import { shared, template } from "./generated.mjs";
import { help, parseArguments } from "./options.mjs";
import { printJson, printNote } from "./output.mjs";

/**
 * Makes one run and prints its result, whether that is data or a failure.
 *
 * @param {Attempt} attempt
 * @param {Promise<never>} cancelled
 */
async function execute(attempt, cancelled) {
  const { meta, download } = attempt.given.values;
  const outcome = await attempt.perform(cancelled).catch((/** @type {Failure} */ failure) => failure);
  for (const warning of attempt.warnings) await printNote("warning", warning);
  if (meta) await printJson(attempt.envelope(outcome));
  else if (!(outcome instanceof Failure)) await printJson(outcome.json);
  else if (outcome.code === "incomplete" && outcome.data) await printJson(outcome.data);
  if (outcome instanceof Failure) throw outcome;
  if (download && attempt.options && "tab" in outcome)
    await Promise.race([cancelled, downloadImages(outcome, attempt.options, `${template.templateId}-images`)]);
}

/** @returns {Promise<number>} The exit status. */
async function main() {
  const interruption = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => interruption.abort());
  let attempt;
  try {
    attempt = new Attempt(parseArguments(process.argv.slice(2)));
    if (attempt.given.values.help) console.log(help());
    else await execute(attempt, cancellation(interruption.signal));
    return 0;
  } catch (error) {
    const { code, message } = error instanceof Failure ? error : { code: "error", message: reason(error) };
    await printNote(code, conceal(message, attempt?.hidden ?? []));
    return shared.exitStatuses[code] ?? 1;
  }
}

/** Whether Node was started with this file. Only its newer versions have import.meta.main. */
function isCommand() {
  try {
    return fs.realpathSync(process.argv[1]) === fs.realpathSync(new URL(import.meta.url));
  } catch {
    return false;
  }
}

// Without an await, so that require() can load this file too.
if (isCommand()) main().then(process.exit);
