import fs from "node:fs";
import path from "node:path";
import timers from "node:timers/promises";
import { errorText } from "./errortext.mjs";
import { Failure, reason } from "./failure.mjs";
import { script, shared, template } from "./generated.mjs";
import { proxyFlags } from "./proxy.mjs";
/** @import { Options } from "./options.mjs" */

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
 * @param {string | undefined} named
 * @param {boolean} windowed
 * @returns {(string | undefined)[]} Undefined leaves the choice to Playwright, which may have its own.
 */
function findBrowsers(named, windowed) {
  if (windowed && process.platform === "linux" && !process.env.DISPLAY && !process.env.WAYLAND_DISPLAY) {
    throw new Failure("browser_unavailable", "There is no display to show a browser on. Run this on a desktop, or over `ssh -X`.");
  }
  if (!named || (windowed && path.basename(named).includes("headless"))) {
    const expand = (/** @type {string} */ place) => place.replace(/\$\{(.+?)\}/g, (_, name) => process.env[name] ?? "");
    return [...[...(windowed ? [] : shared.shells), ...shared.browsers].map(expand).map(findProgram).filter(Boolean), undefined];
  }
  const found = findProgram(named);
  if (found) return [found];
  throw new Failure("browser_unavailable", `The browser "${named}" was not found. Correct or unset ${shared.browserVariable}.`);
}

/**
 * Whether a run can do without images. One that was not loaded may have no size, and then cannot be pointed at.
 *
 * @param {Options} options
 */
export function isLean({ watch, steps }) {
  return !watch && !script.readsImages && !steps.some(({ type }) => ["click", "hover", "waitForElement"].includes(type));
}

/**
 * Tries each browser, since one that is installed may be a stub or be broken.
 *
 * @param {Options} options
 */
async function launchBrowser(options) {
  const paths = findBrowsers(options.browser, options.watch);
  const chromium = await loadPlaywright();
  const flags = options.watch ? [] : [...shared.flags, ...(isLean(options) ? shared.leanFlags : [])];
  const failures = [];
  let advice = `Install Chrome, Chromium or Edge, run \`npx playwright install chromium\`, or set ${shared.browserVariable} to a browser's path.`;
  for (const executablePath of paths) {
    try {
      return await chromium.launch({
        executablePath,
        args: [...flags, ...(template.allowlist ? shared.confinedFlags : []), ...proxyFlags()],
        ...(options.watch && { headless: false, slowMo: shared.watchPauseMs }),
        // Chromium refuses to start its sandbox as root.
        chromiumSandbox: process.getuid?.() !== 0 && process.env[shared.noSandboxVariable] !== "1",
        // We answer signals ourselves, to report the run as cancelled.
        handleSIGINT: false,
        handleSIGTERM: false,
        handleSIGHUP: false,
      });
    } catch (error) {
      const isSandbox = errorText.isSandboxFailure(error);
      if (isSandbox) advice = shared.sandboxAdvice;
      if (errorText.isBrowserMissing(error)) continue;
      failures.push(`${executablePath ?? "Playwright's Chromium"} did not start: ${isSandbox ? "it could not set up its sandbox" : reason(error)}.`);
    }
  }
  throw new Failure("browser_unavailable", `${failures.join(" ") || "No browser was found."} ${advice}`);
}

/**
 * Playwright makes its temporary folders a moment before it arranges their removal, and the process must not exit in between.
 *
 * @param {Promise<unknown>} launched
 */
export async function awaitSafeExit(launched) {
  const [TURNS, TURN_MS] = [20, 10];
  const ended = Promise.allSettled([launched]);
  await loadPlaywright().catch(() => {});
  // One timer could pass while Playwright holds the thread.
  for (let turn = 0; turn < TURNS; turn++) await Promise.race([ended, timers.setTimeout(TURN_MS)]);
}

/** @type {Map<string, {launched: ReturnType<typeof launchBrowser>, users: number, idle?: NodeJS.Timeout}>} By what they were started with. */
const openBrowsers = new Map();

/**
 * Runs that overlap or follow one another share a browser. It closes soon after the last, so that the process can end.
 *
 * @param {Options} options
 * @param {(() => unknown)[]} closers Gains the one that gives it back.
 */
export function borrowBrowser(options, closers) {
  const IDLE_MS = 500;
  const key = JSON.stringify([options.browser, options.watch, isLean(options), proxyFlags()]);
  const open = openBrowsers.get(key) ?? { launched: launchBrowser(options), users: 0 };
  const forget = () => openBrowsers.get(key) === open && openBrowsers.delete(key);
  if (!openBrowsers.has(key)) open.launched.then((browser) => browser.on("disconnected", forget), forget);
  openBrowsers.set(key, open);
  open.users++;
  clearTimeout(open.idle);
  closers.push(() => {
    if (--open.users === 0) open.idle = setTimeout(() => forget() && open.launched.then((browser) => browser.close()).catch(() => {}), IDLE_MS);
  });
  return open.launched;
}
