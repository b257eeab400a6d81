/**
 * Indents JSON as text. Parsing it would move keys that look like numbers to the front.
 *
 * @param {string} json Without white space between its tokens.
 */
export function indent(json) {
  let margin = "\n";
  let inString = false;
  return json.replace(/\\.|\{\}|\[\]|["{}[\],:]/g, (token) => {
    if (token === '"') inString = !inString;
    if (token === '"' || inString || token.length > 1) return token;
    if (token === ":") return ": ";
    if (token === ",") return token + margin;
    if (token === "{" || token === "[") return token + (margin += "  ");
    return (margin = margin.slice(0, -2)) + token;
  });
}

/**
 * Resolves once the JSON has left this process, so that exiting cannot cut it short.
 *
 * @param {string} json
 */
export function printJson(json) {
  return new Promise((resolve, reject) => {
    process.stdout.once("error", reject).write(`${indent(json)}\n`, (error) => error || resolve(undefined));
  });
}

/**
 * Writes to stderr, without control characters, so that text from a page cannot drive the terminal.
 *
 * @param {string} label
 * @param {string} message
 */
export function printNote(label, message) {
  return new Promise((resolve) => process.stderr.write(`${label}: ${message}\n`.replace(/[^\P{Cc}\n\t]/gu, "\ufffd"), resolve));
}
