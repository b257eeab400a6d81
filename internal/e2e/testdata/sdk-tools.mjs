import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const client = new Client({ name: "test", version: "1" });
await client.connect(new StdioClientTransport({ command: process.argv[2], args: ["--mcp"] }));
await client.listTools();
const found = await client.callTool({ name: "search", arguments: { query: "a" } });
const broken = await client.callTool({ name: "search", arguments: { query: "nothing" } });
console.log(JSON.stringify([found.structuredContent.data.heading, broken.structuredContent.errorCode]));
await client.close();
