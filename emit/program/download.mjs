import crypto from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import stream from "node:stream";
import zlib from "node:zlib";
import { Failure, reason, show } from "./failure.mjs";
import { IMAGE_EXTENSION, JUDGED_BYTES, nameImage, whyNoImage } from "./filename.mjs";
import { printNote } from "./output.mjs";
import { Trail } from "./policy.mjs";
import { basicAuthorization, MAX_REDIRECTS, Route, visitorHeaders } from "./route.mjs";
/** @import { IncomingMessage } from "node:http" */
/** @import { Options } from "./options.mjs" */
/** @import { Outcome } from "./run.mjs" */

/**
 * Finds the URLs that have an image's extension, or stand under a key that is named like one.
 *
 * @param {unknown} value
 * @returns {Generator<string>}
 */
function* imageUrls(value, underImageKey = false) {
  if (typeof value === "string") {
    if (!/^https?:\/\//i.test(value) || !URL.canParse(value)) return;
    const url = new URL(value);
    if (underImageKey || IMAGE_EXTENSION.test(url.pathname)) yield url.href;
  } else if (typeof value === "object" && value !== null) {
    for (const [key, member] of Object.entries(value)) {
      const inherited = underImageKey && /^(\d+|src|url|href)$/i.test(key);
      yield* imageUrls(member, inherited || /image|img|photo|thumb|avatar|picture|banner|cover/i.test(key));
    }
  }
}

/**
 * Saves the images of a result. One that fails is reported, and the others go on.
 *
 * @param {Outcome} outcome
 * @param {Options} options
 * @param {string} folder
 */
export async function downloadImages(outcome, options, folder) {
  const AT_A_TIME = 5;
  const urls = [...new Set(imageUrls(JSON.parse(outcome.json)))].map((href) => new URL(href));
  const queue = urls.entries();
  let saved = 0;
  async function work() {
    for (const [index, url] of queue) {
      try {
        await saveImage(url, await fetchImage(url, outcome, options), folder, String(index).padStart(4, "0"));
        saved++;
      } catch (error) {
        await printNote("warning", `${show(url)} was not saved: ${reason(error)}.`);
      }
    }
  }
  await Promise.all(Array.from({ length: AT_A_TIME }, work));
  await printNote("saved", urls.length > 0 ? `${saved} of ${urls.length} images in ${folder}` : "nothing, since the result has no image URLs");
}

/**
 * Follows redirects by hand, so that each hop meets the policy and gets only its own cookies.
 *
 * @param {URL} url
 * @param {Outcome} outcome
 * @param {Options} options
 * @returns {Promise<IncomingMessage>}
 */
async function fetchImage(url, outcome, options) {
  const route = new Route(options.proxy, new Trail(outcome.trail.isPublic), AbortSignal.timeout(options.timeoutMs));
  for (const hops = [url]; hops.length <= MAX_REDIRECTS + 1; hops.push(url)) {
    const headers = { ...visitorHeaders(new URL(outcome.tab.page.url()), hops, "image"), ...(await imageHeaders(url, outcome, options)) };
    const reply = await route.send({ method: "GET", url, headers });
    const [status, { location }] = [reply.statusCode ?? 0, reply.headers];
    if (status < 300 && !/^text\/html/i.test(reply.headers["content-type"] ?? "")) return reply;
    reply.destroy();
    if (status < 300) throw new Failure("unsupported", "it is a web page");
    if (status >= 400 || !location) throw new Failure("http_error", `HTTP ${status}`);
    url = new URL(location, url);
  }
  throw new Failure("network_error", `it redirects more than ${MAX_REDIRECTS} times`);
}

/**
 * @param {URL} url
 * @param {Outcome} outcome
 * @param {Options} options
 */
async function imageHeaders(url, { tab }, { login }) {
  /** @type {Record<string, string>} */
  const headers = { Accept: "image/*,*/*;q=0.8", Referer: `${new URL(tab.page.url()).origin}/` };
  // Playwright's own cookies() would also hand a host's cookies to its subdomains.
  const { cookies } = await tab.devtools.send("Network.getCookies", { urls: [url.href] });
  const cookie = cookies.map(({ name, value }) => `${name}=${value}`).join("; ");
  if (cookie) headers.cookie = cookie;
  if (login?.origin === url.origin) headers.authorization = basicAuthorization(login);
  return headers;
}

/**
 * Streams to a temporary file, which gets a free name only once it is whole.
 *
 * @param {URL} url
 * @param {IncomingMessage} response
 * @param {string} folder
 * @param {string} number
 */
async function saveImage(url, response, folder, number) {
  const partial = path.join(folder, `.${crypto.randomUUID()}.part`);
  const discard = () => fs.rmSync(partial, { force: true });
  fs.mkdirSync(folder, { recursive: true });
  process.once("exit", discard);
  try {
    // Some servers compress unasked.
    const decoder = { gzip: zlib.createUnzip, deflate: zlib.createUnzip, br: zlib.createBrotliDecompress }[
      response.headers["content-encoding"]?.toLowerCase() ?? ""
    ];
    await stream.promises.pipeline(response, decoder?.() ?? new stream.PassThrough(), fs.createWriteStream("", { fd: fs.openSync(partial, "wx") }));
    const opening = Buffer.concat(await fs.createReadStream(partial, { end: JUDGED_BYTES - 1 }).toArray());
    const objection = whyNoImage(opening);
    if (objection) throw new Failure("unsupported", objection);
    const { stem, extension } = nameImage(url, response.headers, opening);
    fs.renameSync(partial, reserveName(path.join(folder, `${number}-${stem}`), extension));
  } finally {
    process.off("exit", discard);
    discard();
  }
}

/**
 * Creates the first free file of a.png, a-2.png and so on, so that no other process takes it.
 *
 * @param {string} stem
 * @param {string} extension
 */
function reserveName(stem, extension) {
  for (let copy = 1; ; copy++) {
    const file = `${stem}${copy > 1 ? `-${copy}` : ""}.${extension}`;
    try {
      fs.writeFileSync(file, "", { flag: "wx" });
      return file;
    } catch (error) {
      if (/** @type {NodeJS.ErrnoException} */ (error).code !== "EEXIST") throw error;
    }
  }
}
