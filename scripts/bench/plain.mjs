// Playwright as it is commonly used. As a program it reads pages, four at a time: plain.mjs SCRIPT READY URL...
import { fileURLToPath } from "node:url";
import { chromium } from "playwright";

export const launch = () => chromium.launch({ executablePath: process.env.APIMEMCP_BROWSER });

/**
 * @param {import("playwright").Browser} browser
 * @param {string} url
 * @param {(page: import("playwright").Page) => Promise<unknown>} use
 */
export async function visit(browser, url, use) {
  const context = await browser.newContext();
  try {
    await context.route("**/*", (route) =>
      ["image", "media", "font", "stylesheet"].includes(route.request().resourceType()) ? route.abort() : route.continue(),
    );
    const page = await context.newPage();
    await page.goto(url, { waitUntil: "domcontentloaded" });
    return await use(page);
  } finally {
    await context.close();
  }
}

/**
 * @param {import("playwright").Page} page
 * @param {string} script
 * @param {string} ready A selector to wait for, or "".
 */
export async function read(page, script, ready) {
  if (ready) await page.locator(ready).first().waitFor({ state: "attached" });
  return page.evaluate(script);
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const [script, ready, ...urls] = process.argv.slice(2);
  const browser = await launch();
  const waiting = urls.entries();
  /** @type {unknown[]} */
  const data = [];
  await Promise.all(
    Array.from({ length: 4 }, async () => {
      for (const [i, url] of waiting) data[i] = await visit(browser, url, (page) => read(page, script, ready));
    }),
  );
  console.log(JSON.stringify(urls.length === 1 ? data[0] : data, null, 2));
  await browser.close();
}
