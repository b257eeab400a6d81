import fs from "node:fs";
import path from "node:path";
import { Failure, reason } from "./failure.mjs";
import { script, shared } from "./generated.mjs";

/** @returns {Promise<import("playwright").BrowserType>} */
async function loadPlaywright() {
  for (const name of ["playwright-core", "playwright"]) {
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

/** @returns {string | undefined} Undefined leaves the choice to Playwright, which may have its own. */
function findBrowser() {
  const named = process.env[shared.browserVariable];
  if (!named) {
    const expand = (/** @type {string} */ place) => place.replace(/\$\{(.+?)\}/g, (_, name) => process.env[name] ?? "");
    return shared.browsers.map(expand).map(findProgram).find(Boolean);
  }
  const found = findProgram(named);
  if (found) return found;
  throw new Failure("browser_unavailable", `${shared.browserVariable} names ${named}, which is not a program. Correct it or unset it.`);
}

export async function launchBrowser() {
  const executablePath = findBrowser();
  const chromium = await loadPlaywright();
  try {
    return await chromium.launch({
      executablePath,
      args: [...shared.flags, ...(script.readsImages ? [] : shared.leanFlags)],
      // Chromium refuses to start its sandbox as root.
      chromiumSandbox: process.getuid?.() !== 0,
      handleSIGINT: false,
      handleSIGTERM: false,
      handleSIGHUP: false,
    });
  } catch (error) {
    throw new Failure(
      "browser_unavailable",
      `The browser did not start: ${reason(error)}. Install Chromium, Chrome or Edge, run \`npx playwright install chromium\`, or set ${shared.browserVariable}.`,
    );
  }
}
