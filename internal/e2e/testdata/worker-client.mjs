import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const [url, token, ...calls] = process.argv.slice(2);
const client = new Client({ name: "test", version: "1" });
await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: { Authorization: `Bearer ${token}` } } }));
// From here on the client checks each result against its tool's schema.
const answers = [(await client.listTools()).tools.map(({ name }) => name)];
for (const call of calls) {
  const { isError, structuredContent } = await client.callTool(JSON.parse(call));
  answers.push(isError ? structuredContent.errorCode : structuredContent.data);
}
console.log(JSON.stringify(answers));
await client.close();
