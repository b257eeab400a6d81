import fs from "node:fs";
import path from "node:path";
import { Failure, reason } from "./failure.mjs";
import { script, shared } from "./generated.mjs";

/** @returns {Promise<import("playwright").BrowserType>} */
async function loadPlaywright() {
  for (const name of ["playwright", "playwright-core"]) {
    try {
      return (await import(name)).chromium;
    } catch (error) {
      if (/** @type {NodeJS.ErrnoException} */ (error).code !== "ERR_MODULE_NOT_FOUND") throw error;
    }
  }
  throw new Failure("browser_unavailable", "Playwright is not installed. Run `npm install playwright` in this file's folder or one above it.");
}

/** @param {string} name A path, or a command on PATH. */
function findProgram(name) {
  const folders = /[\\/]/.test(name) ? ["."] : (process.env.PATH ?? "").split(path.delimiter).filter(path.isAbsolute);
  const files = folders.flatMap((folder) => [name, `${name}.exe`].map((file) => path.resolve(folder, file)));
  return files.find((file) => fs.existsSync(file) && fs.statSync(file).isFile());
}

/**
 * @param {string} [named]
 * @returns {string | undefined} Undefined leaves the choice to Playwright, which may have its own.
 */
function findBrowser(named) {
  if (!named) {
    const expand = (/** @type {string} */ place) => place.replace(/\$\{(.+?)\}/g, (_, name) => process.env[name] ?? "");
    return shared.browsers.map(expand).map(findProgram).find(Boolean);
  }
  const found = findProgram(named);
  if (found) return found;
  throw new Failure("browser_unavailable", `The browser "${named}" was not found. Correct or unset ${shared.browserVariable}.`);
}

/** @param {string} [named] */
export async function launchBrowser(named) {
  const executablePath = findBrowser(named);
  const chromium = await loadPlaywright();
  try {
    return await chromium.launch({
      executablePath,
      args: [...shared.flags, ...(script.readsImages ? [] : shared.leanFlags)],
      // Chromium refuses to start its sandbox as root.
      chromiumSandbox: process.getuid?.() !== 0 && process.env[shared.noSandboxVariable] !== "1",
      // We answer signals ourselves, to report the run as cancelled.
      handleSIGINT: false,
      handleSIGTERM: false,
      handleSIGHUP: false,
    });
  } catch (error) {
    throw new Failure("browser_unavailable", explainLaunch(error));
  }
}

/** @param {unknown} error */
function explainLaunch(error) {
  if (/Executable doesn't exist/.test(String(error))) {
    return `No Chrome, Chromium or Edge was found. Install one, run \`npx playwright install chromium\`, or set ${shared.browserVariable} to its path.`;
  }
  if (/sandboxing failed|No usable sandbox/.test(String(error))) {
    return `Chromium could not set up its sandbox. Install Debian's chromium-sandbox or allow user namespaces; inside a container that is already isolated, set ${shared.noSandboxVariable}=1.`;
  }
  return `Chromium did not start: ${reason(error)}. Set ${shared.browserVariable} to a browser that works.`;
}
