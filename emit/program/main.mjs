import crypto from "node:crypto";
import { downloadImages } from "./download.mjs";
import { conceal, Failure, reason, secrets, show } from "./failure.mjs";
import { parts, shared, template } from "./generated.mjs";
import { help, parseArguments, readOptions } from "./options.mjs";
import { printJson, printNote } from "./output.mjs";
import { Progress } from "./progress.mjs";
import { runTemplate } from "./run.mjs";

/** @param {string} message */
const scrub = (message) => conceal(message, parts.inputs?.values.secrets);

/** @param {string} query In which a whole value can be recognised as a secret at any length. */
function scrubQuery(query) {
  const hidden = [...secrets, ...(parts.inputs?.values.secrets ?? [])].filter((secret) => secret.length > 1);
  return scrub(query.replace(/=([^&#]*)/g, (pair) => (hidden.includes(new URLSearchParams(pair).get("") ?? "") ? "=REDACTED" : pair)));
}

/**
 * Makes one run and prints its result, whether that is data or a failure.
 *
 * @param {ReturnType<typeof parseArguments>} parsed
 * @param {Promise<never>} cancelled
 */
async function execute(parsed, cancelled) {
  const started = new Date();
  const progress = new Progress();
  /** @type {import("./options.mjs").Options | undefined} */
  let options;

  /** @param {string} members The JSON of the envelope's members before meta. */
  function envelope(members) {
    const meta = {
      url: show(parsed.positionals[0] || (options?.url ?? template.fixedTargetUrl ?? "")).replace(/[?#].*/s, scrubQuery),
      templateId: template.templateId,
      domainMatched: options?.domainMatched ?? "",
      durationMs: Date.now() - started.getTime(),
      timestamp: started.toISOString(),
      finalUrl: progress.report && show(progress.report.url).replace(/\?.*/s, scrubQuery),
      status: progress.report?.status,
      engine: options && (parts.runCalls ? "request" : "browser"),
      runId: crypto.randomBytes(8).toString("hex"),
      warnings: progress.warnings.length > 0 ? progress.warnings.map(scrub) : undefined,
      steps: progress.steps.length > 0 ? progress.steps : undefined,
      pages: progress.evidence.ending && progress.evidence.pages?.length,
      capped: progress.evidence.ending?.reason === "capped" || undefined,
    };
    return `{${members},"meta":${JSON.stringify(meta)}}`;
  }

  let outcome;
  try {
    options = await readOptions(parsed);
    secrets.push(...options.cookies.map(({ value }) => value), options.login?.password || (options.login?.username ?? ""));
    const journey = parts.startJourney?.(options, cancelled);
    outcome = await (parts.runCalls ?? runTemplate)(options, progress, cancelled);
    if (journey && parts.follow) outcome.json = await parts.follow(outcome.json, options, progress, journey);
  } catch (error) {
    if (parsed.values.meta && error instanceof Failure) {
      const members = JSON.stringify({ error: scrub(error.message), errorCode: error.code, missing: error.missing }).slice(1, -1);
      await printJson(envelope(`"success":false,${error.data ? `"data":${error.data},` : ""}${members}${error.failedRows ? `,"failedRows":${error.failedRows}` : ""}`));
    } else if (error instanceof Failure && error.code === "incomplete" && error.data) await printJson(error.data);
    throw error;
  } finally {
    for (const warning of progress.warnings) await printNote("warning", scrub(warning));
  }
  await printJson(parsed.values.meta ? envelope(`"success":true,"data":${outcome.json}`) : outcome.json);
  if (parsed.values.download && "tab" in outcome) await Promise.race([cancelled, downloadImages(outcome, options, `${template.templateId}-images`)]);
}

/** @returns {Promise<number>} The exit status. */
async function main() {
  /** @type {Promise<never>} */
  const cancelled = new Promise((_, reject) => {
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => reject(new Failure("cancelled", "The run was cancelled.")));
  });
  try {
    const parsed = parseArguments(process.argv.slice(2));
    if (parsed.values.help) console.log(help());
    else await execute(parsed, cancelled);
    return 0;
  } catch (error) {
    const { code, message } = error instanceof Failure ? error : { code: "error", message: reason(error) };
    await printNote(code, scrub(message));
    return shared.exitStatuses[code] ?? 1;
  }
}

process.exit(await main());
