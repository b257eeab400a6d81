import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const [command, targetUrl, executableScript] = process.argv.slice(2);
const client = new Client({ name: "test", version: "1" });
await client.connect(new StdioClientTransport({ command, env: process.env, stderr: "ignore" }));
await client.listTools();
await client.callTool({
  name: "register_extraction_template",
  arguments: { templateId: "shop", domainPattern: "127.0.0.1", executableScript },
});
const result = await client.callTool({ name: "execute_native_extraction", arguments: { targetUrl } });
console.log(JSON.stringify(result.structuredContent.data ?? result));
await client.close();
