// Reads each page's article as Markdown in both ways, in turns: articles.mjs APIMEMCP WORKSPACE URL...
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { Readability } from "@mozilla/readability";
import { JSDOM, VirtualConsole } from "jsdom";
import Turndown from "turndown";

const WARM_UPS = 5;
const [command, workspace, ...urls] = process.argv.slice(2);
const client = new Client({ name: "bench", version: "1" });
const env = /** @type {Record<string, string>} */ (process.env);
await client.connect(new StdioClientTransport({ command, args: ["--workspace", workspace], env, stderr: "ignore" }));
const turndown = new Turndown({ headingStyle: "atx", codeBlockStyle: "fenced" });

/** @param {string} url */
async function theirs(url) {
  const { window } = new JSDOM(await (await fetch(url)).text(), { url, virtualConsole: new VirtualConsole() });
  const article = new Readability(window.document).parse();
  window.close();
  return { data: article?.content ? `# ${article.title}\n\n${turndown.turndown(article.content)}` : "" };
}

/** @param {string} url */
async function ours(url) {
  const reply = await client.callTool({ name: "fetch_markdown", arguments: { url, extractContent: true, contentSizeLimit: 1e7 } });
  const { content = "", engine } = /** @type {{content?: string, engine?: string}} */ (reply.structuredContent);
  return { data: content, engine };
}

/** @type {object[][]} */
const turns = [[], []];
for (const url of [...urls.slice(0, WARM_UPS), ...urls]) {
  for (const [index, way] of [theirs, ours].entries()) {
    const began = performance.now();
    const answer = await way(url);
    turns[index].push({ ms: performance.now() - began, ...answer });
  }
}
await client.close();
console.log(JSON.stringify(turns.map((taken) => taken.slice(-urls.length))));
