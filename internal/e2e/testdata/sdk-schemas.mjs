import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const [, , command, workspace] = process.argv;
const client = new Client({ name: "test", version: "1" });
await client.connect(new StdioClientTransport({ command, args: ["--workspace", workspace, "--toolsets", "templates"], env: process.env }));
const got = {};
for (const { name } of (await client.listTools()).tools) {
  const { structuredContent } = await client.callTool({ name, arguments: {} });
  got[name] = structuredContent.data ?? structuredContent.errorCode;
}
console.log(JSON.stringify(got));
await client.close();
