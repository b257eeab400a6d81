// Uses the extension as a person does. With SCREENSHOTS set to a folder, it keeps a picture of each of the popup's screens.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { chromium } from "playwright";

const [start, otherSite, password, session] = process.argv.slice(2);
const extension = resolve("../extension");
const context = await chromium.launchPersistentContext("", {
  executablePath: process.env.APIMEMCP_BROWSER,
  headless: false,
  ignoreDefaultArgs: ["--disable-extensions"],
  args: [`--load-extension=${extension}`],
});
context.setDefaultTimeout(60_000);
const worker = context.serviceWorkers()[0] ?? (await context.waitForEvent("serviceworker"));
const popupURL = new URL("popup.html", worker.url()).href;
await context.addCookies([
  { name: "sid", value: session, url: new URL(start).origin, httpOnly: true },
  { name: "foreign", value: "elsewhere", url: otherSite },
]);

const [popup] = context.pages();
popup.on("pageerror", (error) => assert.fail(error));
const press = (name) => popup.getByRole("button", { name }).click();
const steps = () => popup.locator("#steps li").allTextContents();
const stored = () => popup.evaluate(async () => JSON.stringify([await chrome.storage.session.get(), await chrome.storage.local.get()]));
// The worker takes its messages in order.
const caughtUp = () => popup.evaluate(() => chrome.runtime.sendMessage({ command: "view" }));
async function sees(text, picture) {
  await popup.getByText(text).waitFor().catch(async () => assert.fail(`no ${text} in: ${await popup.innerText("body")}`));
  for (const colorScheme of process.env.SCREENSHOTS && picture ? ["light", "dark"] : []) {
    await popup.emulateMedia({ colorScheme });
    await popup.locator("body").screenshot({ path: `${process.env.SCREENSHOTS}/${picture}-${colorScheme}.png` });
  }
}

// Where the server is not among the ports that are tried, its address can be given.
const paired = readFileSync(`${extension}/pairing.json`);
const [stranger, server] = JSON.parse(paired).servers;
writeFileSync(`${extension}/pairing.json`, JSON.stringify({ ...JSON.parse(paired), servers: [stranger] }));
await popup.goto(popupURL);
await sees("The server was not found", "lost");
await popup.getByLabel("Server address").fill(stranger);
await press("Connect");
await sees("No paired server answers there");
await popup.getByLabel("Server address").fill(new URL(server).port);
await press("Connect");
await sees(`Connected to ${new URL(server).host}`);
await press("Start recording");
await sees("Only web pages can be recorded");
await popup.evaluate(() => chrome.storage.local.clear());
writeFileSync(`${extension}/pairing.json`, paired);
await popup.reload();
await sees(`Connected to ${new URL(server).host}`, "idle");

const bystander = await context.newPage();
const page = await context.newPage();
await page.goto(start);
await page.bringToFront();
await press("Start recording");
await sees("Recording shop.test: 0 steps");
await page.locator("apimemcp-recording").waitFor({ state: "attached" });
assert.equal(await popup.evaluate(() => chrome.action.getBadgeText({})), "REC");

// Neither another tab nor the page's own script makes a step.
await bystander.goto(`${otherSite}/task/next.html`);
await bystander.getByRole("searchbox").fill("private");
assert.equal(await bystander.locator("apimemcp-recording").count(), 0);
await page.bringToFront();
const reach = await page.evaluate(async (popupURL) => {
  for (const decoy of document.querySelectorAll("#decoys *")) decoy.click();
  document.querySelector("#decoys input").focus();
  document.execCommand("insertText", false, "scripted");
  document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", bubbles: true }));
  return [typeof chrome.runtime, await fetch(new URL("pairing.json", popupURL)).then(() => "read", () => "refused")];
}, popupURL);
assert.deepEqual(reach, ["undefined", "refused"]);

await page.getByLabel("Your name").click();
await page.keyboard.type("Anm");
await page.keyboard.press("Backspace");
await page.keyboard.type("n");
await page.getByText("Show").click();
await page.locator("[name=code]").pressSequentially(password);
await page.locator("textarea").pressSequentially("one\ntwo");
await page.locator("[name=size]").press("ArrowDown");
await page.getByText("green").click();
await page.getByText("white").click({ modifiers: ["Control"] });

const devtools = await context.newCDPSession(popup);
await devtools.send("ServiceWorker.enable");
await sees("Choose in “teas”");
await caughtUp();
const stopped = new Promise((resume) => devtools.on("ServiceWorker.workerVersionUpdated", ({ versions }) => versions.some(({ runningStatus }) => runningStatus === "stopped") && resume()));
await devtools.send("ServiceWorker.stopAllWorkers");
await stopped;

await page.locator("[name=terms]").click();
await page.locator("[name=news]").press("Space");
await page.locator("[value=courier]").click();
await page.getByText("Gift wrap").click();
await page.locator("[name=file]").setInputFiles("output/note.txt");
await page.getByLabel("Letter").pressSequentially("Dear Ann");
await page.getByPlaceholder("Message").pressSequentially("gift");
await page.getByText("Attach").click();
await page.getByText("Twice").dblclick();
page.once("dialog", (dialog) => dialog.accept());
await page.getByText("Empty the cart").click();
const frame = page.locator("iframe").last().contentFrame();
await frame.getByRole("textbox").pressSequentially("12 Main St");
await frame.getByText("Deliver").click();
await page.getByText("Order").click();
await page.waitForURL(/next/);
await Promise.all([page.waitForEvent("load"), page.getByText("Refresh").click()]);
const good = page.getByTitle("Rating").contentFrame().getByText("Good");
await good.waitFor();
await caughtUp();
await good.click();
await page.getByText("More").hover();
await page.getByText("Track").click();
await page.locator("[name=amount]").pressSequentially("42");
await page.locator("[name=tag]").pressSequentially("hot,");
await page.getByRole("searchbox").pressSequentially("oolong\n");
const [tab] = await Promise.all([context.waitForEvent("page"), page.getByText("Receipt").click()]);
await tab.getByText("Thanks").click();
await page.bringToFront();
await page.goto(new URL("tab.html", start).href);
await page.getByText("Thanks").click();
await page.goBack({ waitUntil: "commit" });

const expected = [
  ...["Click “Your name”", "Type into “Your name”", "Click “Show”", "Type a secret into “code”", "Type into “note”", "Choose in “size”", "Choose in “teas”"],
  ...["Check “terms”", "Uncheck “news”", "Check “via”", "Check “Gift wrap”", "Give a file to “file”", "Type into “Letter”", "Type into “Message”", "Click “Attach”"],
  ...["Double-click “Twice”", "Click “Empty the cart”", "Type into “street”", "Click “Deliver”", 'Click “Order "now"”', "Wait for the next page"],
  ...["Click “Refresh”", "Wait for the next page", "Click “Good”", "Point at “More”", "Click “Track”", "Type into “amount”", "Type into “tag”", "Press ,", "Type into “q”"],
  ...["Press Enter", "Click “Receipt”", "Click “Thanks”", `Go to ${new URL(start).host}/task/tab.html`, "Click “Thanks”", `Go to ${new URL(start).host}/task/next.html`],
];
await popup.bringToFront();
await sees(`Recording shop.test: ${expected.length} steps`, "recording");
await press("Stop recording");
assert.deepEqual(await steps(), expected);
await page.locator("apimemcp-recording").waitFor({ state: "detached" });

await popup.getByLabel("Template name").fill("Order tea!");
await popup.getByLabel("Replay with my 1 cookie for shop.test").check();
await sees("Recorded shop.test", "save");
await press("Save template");
await sees("There is already a template “order-tea”", "taken");
await press("Replace it");
await sees("repeats the action", "saved");
for (const secret of [password, session]) assert(!(await stored()).includes(secret));
await popup.getByLabel("output folder").fill("note.txt");
await press("Replay to verify");
await sees(/Verified:|Not verified/, "verified");
assert.match(await popup.innerText("#outcome"), /^Verified/);
await context.close();
