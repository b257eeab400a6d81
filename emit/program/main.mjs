import { launchBrowser } from "./browser.mjs";
import { downloadImages } from "./download.mjs";
import { Failure, reason } from "./failure.mjs";
import { shared, template } from "./generated.mjs";
import { help, parseArguments, readOptions } from "./options.mjs";
import { runTemplate } from "./run.mjs";

/**
 * Indents JSON as text. Parsing it would move keys that look like numbers to the front.
 *
 * @param {string} json Without white space between its tokens.
 */
function indent(json) {
  let margin = "\n";
  let inString = false;
  return json.replace(/\\.|\{\}|\[\]|["{}[\],:]/g, (token) => {
    if (token === '"') inString = !inString;
    else if (inString || token.length > 1) return token;
    else if (token === ":") return ": ";
    else if (token === ",") return token + margin;
    else if ("{[".includes(token)) return token + (margin += "  ");
    else return (margin = margin.slice(0, -2)) + token;
    return token;
  });
}

/**
 * Resolves once the text has left this process, so that exiting cannot cut it short.
 *
 * @param {string} text
 */
function printLine(text) {
  return new Promise((resolve, reject) => process.stdout.write(`${text}\n`, (error) => (error ? reject(error) : resolve(undefined))));
}

async function main() {
  const parsed = parseArguments(process.argv.slice(2));
  if (parsed.values.help) return printLine(help());
  const options = readOptions(parsed);
  setTimeout(() => process.exit(1), options.timeoutMs);
  const outcome = await runTemplate(await launchBrowser(), options, (warning) => console.error(`warning: ${warning}`));
  await printLine(indent(outcome.json));
  if (parsed.values.download) await downloadImages(outcome, options, `${template.templateId}-images`);
}

try {
  await main();
} catch (error) {
  const code = error instanceof Failure ? error.code : "browser_unavailable";
  console.error(`${code}: ${reason(error)}`);
  process.exitCode = shared.exitStatuses[code] ?? 1;
}
process.exit();
