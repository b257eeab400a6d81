import crypto from "node:crypto";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js";
import { CallToolRequestSchema, ErrorCode, ListToolsRequestSchema, McpError } from "@modelcontextprotocol/sdk/types.js";
import { CfWorkerJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/cfworker";
import { load } from "./programs.mjs";
import { maxBodyBytes, name, statuses, tools } from "./tools.mjs";

/** @typedef {Record<string, string | undefined>} Bindings */

// The usual one compiles schemas to code, which a Worker may not.
const jsonSchemaValidator = new CfWorkerJsonSchemaValidator();

/**
 * @param {number} status
 * @param {string} json
 */
const reply = (status, json, headers = {}) =>
  new Response(json, { status, headers: { "Content-Type": "application/json; charset=utf-8", "Cache-Control": "no-store", ...headers } });

/** @type {(status: number, errorCode: string, error: string, headers?: object) => Response} */
const refusal = (status, errorCode, error, headers) => reply(status, JSON.stringify({ success: false, error, errorCode }), headers);

/**
 * Keeps the digits of an integer that a number would round, for JSON.stringify to write again.
 *
 * @param {string} json
 */
function parseExactly(json) {
  /** @type {(name: string, value: unknown, context?: any) => unknown} */
  const revive = (_, value, { source }) => (Number.isInteger(value) && !Number.isSafeInteger(value) ? /** @type {any} */ (JSON).rawJSON(source) : value);
  return /\d{16}/.test(json) ? JSON.parse(json, revive) : JSON.parse(json);
}

/**
 * Runs a template, and holds its data to the schema that its tool declares.
 *
 * @param {string} id
 * @param {unknown} input
 * @param {Bindings} env
 */
async function call(id, input, env) {
  const { tool, cookieBinding } = tools[id];
  const json = await load(id).answer(JSON.stringify(input), env[cookieBinding] ?? "");
  const [envelope, { outputSchema, annotations }] = [parseExactly(json), JSON.parse(tool)];
  const broken = envelope.success && jsonSchemaValidator.getValidator(outputSchema)(JSON.parse(json)).errorMessage;
  if (!broken) return { json, envelope };
  const advice = annotations.readOnlyHint ? "The site may have changed." : "The run did take place, so check before repeating it.";
  Object.assign(envelope, { success: false, errorCode: "not_verified", error: `The data breaks the outputSchema. ${broken.split("; ").at(-1)} ${advice}` });
  return { json: JSON.stringify(envelope), envelope };
}

const toolList = () => `{"tools":[${Object.values(tools).map(({ tool }) => tool)}]}`;

/**
 * Each request stands alone, since the next may reach another machine.
 *
 * @param {Request} request
 * @param {unknown} parsedBody
 * @param {Bindings} env
 */
async function serveMcp(request, parsedBody, env) {
  const server = new Server({ name, version: "1" }, { capabilities: { tools: {} }, jsonSchemaValidator });
  server.setRequestHandler(ListToolsRequestSchema, () => JSON.parse(toolList()));
  server.setRequestHandler(CallToolRequestSchema, async ({ params }) => {
    if (!Object.hasOwn(tools, params.name)) throw new McpError(ErrorCode.InvalidParams, "There is no such tool.");
    const { json, envelope } = await call(params.name, params.arguments ?? {}, env);
    // A client that validates would reject the whole reply for data that broke the schema. The text still has it.
    return {
      content: [{ type: "text", text: json }],
      structuredContent: envelope.success ? envelope : { ...envelope, data: undefined },
      isError: !envelope.success,
    };
  });
  const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
  await server.connect(transport);
  return transport.handleRequest(request, { parsedBody });
}

/**
 * @param {Request} request
 * @param {string} token
 */
function hasToken(request, token) {
  const digest = (/** @type {string} */ text) => crypto.createHash("sha256").update(text).digest();
  return crypto.timingSafeEqual(digest(/^Bearer +(.*)/i.exec(request.headers.get("Authorization") ?? "")?.[1] ?? ""), digest(token));
}

/**
 * @param {Request} request
 * @returns {Promise<string | undefined>} Undefined past the limit.
 */
async function readBody(request) {
  const chunks = [];
  let length = 0;
  for await (const chunk of /** @type {any} */ (request.body) ?? []) {
    if ((length += chunk.length) > maxBodyBytes) return;
    chunks.push(chunk);
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}

/**
 * @param {Request} request
 * @param {Bindings} env
 */
async function serve(request, env) {
  const token = env.MCP_AUTH_TOKEN?.trim();
  if (!token) return refusal(503, "denied", "This Worker has no token, so it serves nobody. Run `npx wrangler secret put MCP_AUTH_TOKEN`.");
  if (!hasToken(request, token)) return refusal(401, "denied", "Send the token as Authorization: Bearer TOKEN.", { "WWW-Authenticate": "Bearer" });
  const { pathname } = new URL(request.url);
  const id = /^\/call\/(.*)/.exec(pathname)?.[1] ?? "";
  const method = pathname === "/tools" ? "GET" : "POST";
  if (!["/tools", "/mcp"].includes(pathname) && !Object.hasOwn(tools, id)) {
    return refusal(404, "no_template", "The routes are POST /mcp, GET /tools, and POST /call/ID for each of those tools.");
  }
  if (request.method !== method) return refusal(405, "invalid_input", `This route takes ${method}.`, { Allow: method });
  if (method === "GET") return reply(200, toolList());

  const text = await readBody(request);
  if (text === undefined) return refusal(413, "too_large", `The body is over the limit of ${maxBodyBytes >> 20} MB.`);
  let body;
  try {
    body = parseExactly(text.trim() || "{}");
  } catch {
    return refusal(400, "invalid_input", "The body is not JSON.");
  }
  if (!id) return serveMcp(request, body, env);
  if (JSON.stringify(body)[0] !== "{") return refusal(400, "invalid_input", `The body must be an object of inputs, such as {"query":"tea"}.`);
  const { json, envelope } = await call(id, body, env);
  return reply(envelope.success ? 200 : (statuses[envelope.errorCode] ?? 502), json);
}

export default {
  /** @type {(request: Request, env: Bindings, context: {waitUntil(work: Promise<unknown>): void}) => Promise<Response>} */
  fetch(request, env, context) {
    const response = serve(request, env);
    // Other calls may wait for this one's sign-in, so it must go on if its caller leaves.
    context.waitUntil(response);
    return response;
  },
};
