// The screenshot benchmark's Node side: screenshots.mjs APIMEMCP WORKSPACE URL... has both ways take
// each page in turn, and prints for each their times and the sizes of their pictures.
import { setTimeout as sleep } from "node:timers/promises";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { launch } from "./plain.mjs";

const REST_MS = 1000;
const MAX_WIDTH = 1280;
const [command, workspace, ...urls] = process.argv.slice(2);

const browser = await launch();
const client = new Client({ name: "bench", version: "1" });
const env = /** @type {Record<string, string>} */ (process.env);
await client.connect(new StdioClientTransport({ command, args: ["--workspace", workspace], env, stderr: "ignore" }));

/** @param {string} url */
async function plain(url) {
  const page = await browser.newPage();
  const heights = [];
  for (const width of [375, 768, 1280]) {
    await page.setViewportSize({ width, height: 800 });
    await page.goto(url, { waitUntil: "networkidle" });
    const image = await page.screenshot({ fullPage: true, type: "jpeg", quality: 80, clip: { x: 0, y: 0, width: MAX_WIDTH, height: 64000 } });
    // A baseline JPEG has its height five bytes into the frame header.
    heights.push(image.readUInt16BE(image.indexOf(Buffer.from([0xff, 0xc0, 0x00, 0x11])) + 5));
  }
  void page.close();
  return heights;
}

/** @param {string} url */
async function ours(url) {
  /** @type {any} */
  const reply = await client.callTool({ name: "screenshot", arguments: { url } });
  // Some pages send a narrow window on to their mobile site, which is out of reach.
  if (reply.structuredContent.errorCode === "network_error") return null;
  if (reply.isError) throw new Error(reply.content[0].text);
  /** @type {{tiles: {height: number}[]}[]} */
  const shots = reply.structuredContent.screenshots;
  return shots.map(({ tiles }) => tiles.reduce((sum, { height }) => sum + height, 0));
}

/**
 * @param {(url: string) => Promise<number[] | null>} way
 * @param {string} url
 */
async function timed(way, url) {
  const began = performance.now();
  const data = await way(url);
  const ms = performance.now() - began;
  await sleep(REST_MS);
  return { ms, data };
}

const pages = [];
for (const url of urls) {
  const our = await timed(ours, url);
  if (our.data) pages.push([await timed(plain, url), our]);
}
console.log(JSON.stringify(pages));
await Promise.all([client.close(), browser.close()]);
