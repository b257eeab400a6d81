// Uses the dashboard in Firefox, which Playwright drives only in a build of its own, and prints what it saw.
import { createRequire } from "node:module";

const [modules, executablePath, server, site] = process.argv.slice(2);
const browser = await createRequire(`${modules}/`)("puppeteer-core").launch({
  browser: "firefox", executablePath, defaultViewport: null,
  // With no names, it reaches only the loopback addresses that it is given.
  extraPrefsFirefox: { "network.dns.disabled": true, "network.trr.mode": 5, "media.peerconnection.enabled": false },
});
try {
  const page = await browser.newPage();
  page.on("pageerror", (error) => console.log("threw:", error.message));
  const find = (path) => page.waitForSelector(`::-p-xpath(${path})`, { visible: true });
  const press = async (name) => (await find(`(//button|//a)[.="${name}"]`)).click();
  const type = async (label, text) => (await find(`//*[@id=//label[.="${label}"]/@for]`)).type(text);
  const print = async (selector) => console.log((await page.$$eval(selector, (all) => all.map((each) => each.textContent))).join("|"));

  await page.goto(`${server}/#/templates/exact`);
  await press("Run");
  await press("price");
  await print(".data th, .data td");

  await press("Edit");
  await type("Description", "Typed");
  await press("Cancel");
  await press("Go on editing");
  await press("Save");
  await find(`//span[contains(., "· Typed")]`);
  await press("Schedule");
  await press("Add schedule");
  await find(`//td[contains(., "Every hour")]`);

  await press("Templates");
  await press("New template");
  await type("Page URL", `${site}/list`);
  await press("Show the page");
  await (await page.waitForSelector(".picture [title=Elm]")).click();
  await page.keyboard.type("tree");
  await find(`//th[.="tree"]`);
  await print(".data td");

  for (const screen of ["Overview", "Templates", "History", "Connections"]) {
    await press(screen);
    await find(`//h1[.="${screen}"]`);
  }
  console.log("done");
} finally {
  await browser.close();
}
