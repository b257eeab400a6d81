// The benchmark's Node side: the MCP clients and the rivals. It reads one order per line,
// and answers each with the time that it took and the data of its last call.
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { parseHTML } from "linkedom";
import { launch, read, visit } from "./plain.mjs";

const [apimemcp, workspace] = process.argv.slice(2);

/**
 * @typedef {{way: string, url: string, template: string, script: string, ready: string, steps: any[], input?: object, callers: number, calls: number}} Order
 */

/** @type {{close: () => Promise<void>}[]} */
const opened = [];

/**
 * @template {{close: () => Promise<void>}} T
 * @param {() => Promise<T>} open
 */
function lazily(open) {
  /** @type {Promise<T>} */
  let resource;
  return () => (resource ??= open().then((made) => (opened.push(made), made)));
}

/**
 * @param {string} command
 * @param {string[]} args
 */
async function connect(command, args) {
  const client = new Client({ name: "bench", version: "1" });
  const env = /** @type {Record<string, string>} */ (process.env);
  await client.connect(new StdioClientTransport({ command, args, env, cwd: workspace, stderr: "ignore" }));
  return client;
}

const browser = lazily(launch);
const ours = lazily(() => connect(apimemcp, ["--workspace", workspace]));
const theirs = lazily(() =>
  connect(process.execPath, [
    fileURLToPath(new URL("../node_modules/@playwright/mcp/cli.js", import.meta.url)),
    ...["--headless", "--isolated", "--no-sandbox", "--executable-path", String(process.env.APIMEMCP_BROWSER)],
  ]),
);

/** @type {Record<string, (order: Order) => Promise<{data: unknown, engine?: string}>>} */
const ways = {
  async apimemcp({ template, url, input }) {
    const args = { templateId: template, targetUrl: url, input, maxResultChars: 0 };
    /** @type {any} */
    const reply = await (await ours()).callTool({ name: "execute_native_extraction", arguments: args });
    if (reply.isError) throw new Error(reply.content[0].text);
    return { data: reply.structuredContent.data, engine: reply.structuredContent.meta.engine };
  },

  async playwright({ url, script, ready, steps }) {
    const data = await visit(await browser(), url, async (page) => {
      for (const { type, selectors, value, key } of steps ?? []) {
        /** @type {any} */
        const element = page.locator(selectors[0]);
        await element[type === "select" ? "selectOption" : type](value ?? key);
      }
      if (steps) await page.waitForLoadState("domcontentloaded");
      return read(page, script, ready);
    });
    return { data };
  },

  async playwrightMcp({ url, script, ready }) {
    const client = await theirs();
    await client.callTool({ name: "browser_navigate", arguments: { url } });
    const wait = ready && `while (!document.querySelector(${JSON.stringify(ready)})) await new Promise(requestAnimationFrame);`;
    /** @type {any} */
    const reply = await client.callTool({ name: "browser_evaluate", arguments: { function: `async () => { ${wait} return ${script} }` } });
    const result = /### Result\n([^]*?)\n### /.exec(reply.content[0].text);
    if (!result) throw new Error(reply.content[0].text.slice(0, 500));
    return { data: JSON.parse(result[1]) };
  },

  async linkedom({ url, script }) {
    const { document } = parseHTML(await (await fetch(url)).text());
    // linkedom does not resolve links by itself.
    const resolving = script.replace(/(\w+\.querySelector\('a'\))\.href/, "new URL($1.href, url).href");
    return { data: JSON.parse(JSON.stringify(new Function("document", "url", `return ${resolving}`)(document, url))) };
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  /** @type {Order} */
  const order = JSON.parse(line);
  let last;
  const began = performance.now();
  await Promise.all(
    Array.from({ length: order.callers }, async () => {
      for (let call = 0; call < order.calls; call++) last = await ways[order.way](order);
    }),
  );
  console.log(JSON.stringify({ ms: performance.now() - began, .../** @type {any} */ (last) }));
}
await Promise.all(opened.map((resource) => resource.close()));
