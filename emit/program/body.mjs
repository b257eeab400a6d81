import zlib from "node:zlib";
import { Failure, show } from "./failure.mjs";
import { shared } from "./generated.mjs";

const OUTPUT_LIMIT = { maxOutputLength: shared.maxResultBytes };

/** @type {Record<string, ((body: Buffer) => Buffer) | undefined>} Like Chromium, they ignore what follows the data, checksums included. */
const DECODERS = {
  gzip: gunzip,
  "x-gzip": gunzip,
  // Some servers leave out zlib's header.
  deflate: (body) => zlib.inflateRawSync(body.subarray((body[0] & 0x8f) === 8 && (body[0] * 256 + body[1]) % 31 === 0 ? 2 : 0), OUTPUT_LIMIT),
  br: (body) => zlib.brotliDecompressSync(body, OUTPUT_LIMIT),
  zstd: "zstdDecompressSync" in zlib ? (body) => /** @type {any} */ (zlib).zstdDecompressSync(body, OUTPUT_LIMIT) : undefined,
};

/** @param {boolean} isSecure */
export const acceptEncoding = (isSecure) => ["gzip", "deflate", ...(isSecure ? ["br", "zstd"] : [])].filter((name) => DECODERS[name]).join(", ");

/**
 * Reads a whole reply, and undoes its Content-Encoding.
 *
 * @param {import("node:http").IncomingMessage} reply
 * @param {URL} url
 */
export async function readBody(reply, url) {
  const tooLarge = new Failure("too_large", `${show(url)} is larger than ${shared.maxResultBytes >> 20} MB.`);
  const chunks = [];
  let length = 0;
  for await (const chunk of reply) {
    if ((length += chunk.length) > shared.maxResultBytes) throw tooLarge;
    chunks.push(chunk);
  }
  /** @type {Buffer} */
  let body = Buffer.concat(chunks);
  const encodings = (reply.headers["content-encoding"] ?? "")
    .toLowerCase()
    .split(",")
    .map((name) => name.trim());
  // Chromium decodes nothing if it does not know one of them, such as a misplaced "utf-8".
  if (length === 0 || !encodings.every((name) => Object.hasOwn(DECODERS, name))) return body;
  for (const name of encodings.reverse()) {
    const decode = DECODERS[name];
    if (!decode) throw new Failure("unsupported", `${show(url)} answered in ${name} unasked, which this version of Node cannot read. Use a newer one.`);
    try {
      body = decode(body);
    } catch (error) {
      throw /** @type {NodeJS.ErrnoException} */ (error).code === "ERR_BUFFER_TOO_LARGE" ? tooLarge : error;
    }
  }
  return body;
}

/**
 * zlib.gunzipSync would refuse bytes after the data, and a missing footer.
 *
 * @param {Buffer} body
 */
function gunzip(body) {
  const [HEADER_BYTES, FOOTER_BYTES, CHECKSUM, EXTRA, NAME, COMMENT] = [10, 8, 2, 4, 8, 16];
  const members = [];
  let room = shared.maxResultBytes;
  while (body.toString("hex", 0, 3) === "1f8b08") {
    const flags = body[3];
    let at = HEADER_BYTES + (flags & EXTRA ? 2 + body.readUInt16LE(HEADER_BYTES) : 0);
    for (const text of [NAME, COMMENT]) if (flags & text) at = body.indexOf(0, at) + 1 || body.length;
    if (flags & CHECKSUM) at += 2;
    const { buffer, engine } = /** @type {any} */ (zlib.inflateRawSync(body.subarray(at), { info: true, maxOutputLength: Math.max(room, 1) }));
    members.push(buffer);
    room -= buffer.length;
    body = body.subarray(at + engine.bytesWritten + FOOTER_BYTES);
  }
  if (members.length === 0) throw new Error("the reply is not the gzip that it claims to be");
  return Buffer.concat(members);
}
