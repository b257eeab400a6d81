// Runs scripts on pages in Chromium. Reads { modules, wrapper, loads: [{ url, scripts }] } on
// stdin and prints the wrapper's answers, as one list for each load.
import { createRequire } from "node:module";
import { json } from "node:stream/consumers";

const { modules, wrapper, loads } = await json(process.stdin);
const { chromium } = createRequire(`${modules}/`)("playwright");
const browser = await chromium.launch({
  executablePath: process.env.APIMEMCP_BROWSER,
  args: ["--disable-gpu", "--blink-settings=imagesEnabled=false"],
});
const page = await browser.newPage();
const answers = [];
for (const { url, scripts } of loads) {
  await page.goto("about:blank");
  await page.goto(url, { waitUntil: "domcontentloaded" });
  const all = `(async () => {
    const run = (${wrapper})();
    const answers = [];
    for (const main of [${scripts.join(",\n")}]) answers.push(await run(main, {}));
    return JSON.stringify(answers);
  })()`;
  answers.push(await page.evaluate(all));
}
await browser.close();
process.stdout.write(`[${answers.join(",")}]`);
