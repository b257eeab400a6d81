// Replays the DevTools recordings on stdin, a JSON array, with Puppeteer's own runner.
import { createRequire } from "node:module";
import path from "node:path";
import { json } from "node:stream/consumers";

const require = createRequire(path.join(process.argv[2], "replay.js"));
const { createRunner, parse, PuppeteerRunnerExtension } = require("@puppeteer/replay");
const puppeteer = require("puppeteer-core");

const recordings = await json(process.stdin);
const browser = await puppeteer.launch({ executablePath: process.env.APIMEMCP_BROWSER, headless: "shell", pipe: true, args: ["--no-sandbox"] });
try {
  for (const recording of recordings) {
    const context = await browser.createBrowserContext();
    const extension = new PuppeteerRunnerExtension(browser, await context.newPage(), { timeout: 20_000 });
    extension.beforeEachStep = async (step) => console.log(JSON.stringify(step));
    await (await createRunner(parse(recording), extension)).run();
    await context.close();
  }
} finally {
  await browser.close();
}
