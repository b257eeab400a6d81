// Playwright as it is commonly used. As a program it makes one call: plain.mjs URL SCRIPT.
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

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const [url, script] = process.argv.slice(2);
  const browser = await launch();
  console.log(JSON.stringify(await visit(browser, url, (page) => page.evaluate(script)), null, 2));
  await browser.close();
}
