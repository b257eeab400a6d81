import querystring from "node:querystring";
import { acceptEncoding, readBody } from "./body.mjs";
import { Failure, reason, show } from "./failure.mjs";
import { parts } from "./generated.mjs";
import { Jar } from "./jar.mjs";
import { resolveLink } from "./link.mjs";
import { isTrustworthy, MAX_REDIRECTS, Route, visitorHeaders } from "./route.mjs";
/** @import { Outgoing } from "./fill.mjs" */
/** @import { Options } from "./options.mjs" */

/** @typedef {{url: URL, status: number, headers: NodeJS.Dict<string[]>, body: Buffer}} Incoming */

/** Sends the requests of one run, under its cookies, its proxy and the network policy. */
export class Session {
  /**
   * @param {Options} options
   * @param {AbortSignal} signal
   */
  constructor(options, signal) {
    this.jar = new Jar(options.cookies);
    this.route = new (parts.Route ?? Route)(options.proxy, undefined, signal);
  }

  /**
   * A cookie's value, decoded as by the scripts that copy one into a header.
   *
   * @param {URL} url
   * @param {string} name
   */
  cookie(url, name) {
    const found = this.jar.for(url).find((cookie) => cookie.name === Buffer.from(name).toString("latin1"));
    const value =
      found &&
      Buffer.from(found.value, "latin1")
        .toString()
        .replace(/^"(.*)"$/, "$1");
    return value && !/%(?![\da-f]{2})/i.test(value) ? querystring.unescape(value) : value;
  }

  /**
   * Follows redirects by the rules of the Fetch standard.
   *
   * @param {Outgoing} request
   * @returns {Promise<Incoming>}
   */
  async fetch(request) {
    const first = request.url;
    const named = request.headers.Origin ?? request.headers.Referer ?? "";
    const page = URL.canParse(named) ? new URL(named) : first;
    for (const hops = [first]; hops.length <= MAX_REDIRECTS + 1; hops.push(request.url)) {
      let { method, headers, body } = request;
      const reply = await this.#hop(request, visitorHeaders(page, hops, "empty")).catch((error) => Promise.reject(explainHop(error, request.url)));
      const location = reply.headers.location?.[0];
      if (!location || ![301, 302, 303, 307, 308].includes(reply.status)) return reply;
      const url = resolveLink(location, request.url);
      const becomesGet = (reply.status === 303 && method !== "HEAD") || (reply.status <= 302 && method === "POST");
      if (becomesGet) [method, body] = ["GET", undefined];
      // A caller's own header may be a credential, whatever its name.
      const stays = (/** @type {string} */ name) =>
        name === "Content-Type" ? !becomesGet : url.origin === request.url.origin || /^(Accept|Accept-Language|User-Agent)$/.test(name);
      headers = Object.fromEntries(Object.entries(headers).filter(([name]) => stays(name)));
      if (body && url.origin !== first.origin && !(first.protocol === "http:" && url.origin === `https://${first.hostname}`)) {
        throw new Failure("off_domain", `${first.origin} asked for the request's body to be sent on to ${url.origin}, which it was not meant for.`);
      }
      request = { method, url, headers, body };
    }
    throw new Failure("network_error", `${show(first)} redirects more than ${MAX_REDIRECTS} times.`);
  }

  /**
   * @param {Outgoing} request
   * @param {Record<string, string>} usual
   */
  async #hop(request, usual) {
    const { url } = request;
    const cookie = this.jar.header(url);
    const headers = { ...usual, ...request.headers, "Accept-Encoding": acceptEncoding(isTrustworthy(url)), ...(cookie.length > 0 && { Cookie: cookie }) };
    const reply = await this.route.send({ ...request, headers });
    this.jar.receive(url, reply.headers);
    return { url, status: reply.statusCode ?? 0, headers: reply.headersDistinct, body: await readBody(reply, url) };
  }
}

/**
 * @param {any} error
 * @param {URL} url
 */
function explainHop(error, url) {
  if (error instanceof Failure) return error;
  if (/^HPE_(?!HEADER_OVERFLOW|INVALID_EOF_STATE)/.test(error.code)) {
    const advice = "so only Chromium may be able to read it. Read it with the browser engine.";
    return new Failure("unsupported", `The reply of ${show(url)} is malformed (${error.reason}), ${advice}`);
  }
  return new Failure("network_error", `Could not load ${show(url)}: ${reason(error)}. Check the address, the network and the proxy.`);
}
