import dns from "node:dns";
import events from "node:events";
import http from "node:http";
import net from "node:net";
import tls from "node:tls";
import { Failure } from "./failure.mjs";
import { shared, template } from "./generated.mjs";
import { bareHost, isWithin } from "./options.mjs";
import { isLoopback, literalAddress, Trail } from "./policy.mjs";
import { environmentProxy, portOf } from "./proxy.mjs";
/** @import { Outgoing } from "./fill.mjs" */
/** @import { Options } from "./options.mjs" */

export const MAX_REDIRECTS = 20;
export const MAX_HEADER_BYTES = 256 << 10;

/** @param {{username?: string, password?: string}} login */
export const basicAuthorization = ({ username, password }) => `Basic ${Buffer.from(`${username}:${password ?? ""}`).toString("base64")}`;

/** @param {URL} url */
export function checkAllowlist(url) {
  if (!template.allowlist || template.allowlist.some((domain) => isWithin(url, domain))) return;
  const lifting = "To lift the allowlist, read the script and register the template again with trust.";
  throw new Failure("denied", `${bareHost(url).slice(0, 253)} is outside the allowlist of this registry template. ${lifting}`);
}

/** @param {URL} url */
export const isTrustworthy = (url) => url.protocol === "https:" || isLoopback(url);

/**
 * The headers that Chromium sends with a page's request.
 *
 * @param {URL} page
 * @param {URL[]} hops The request's URL, and each to which it was redirected.
 * @param {"empty" | "image"} destination
 * @returns {Record<string, string>}
 */
export function visitorHeaders(page, hops, destination) {
  const usual = { "User-Agent": shared.userAgent, Accept: "*/*", "Accept-Language": shared.locale };
  if (!isTrustworthy(hops[hops.length - 1])) return usual;
  // Node has no list of public suffixes, so a site is a name's last two labels, or three as in shop.co.uk.
  const siteOf = (/** @type {URL} */ url) => url.protocol + url.hostname.replace(/^.*?([^.]+\.(?:(?:com?|org|net|ac|gov|edu)\.\w\w|[a-z][^.]*))$/, "$1");
  const isSameSite = hops.every((hop) => siteOf(hop) === siteOf(page));
  const site = hops.every(({ origin }) => origin === page.origin) ? "same-origin" : isSameSite ? "same-site" : "cross-site";
  const mode = destination === "image" ? "no-cors" : "cors";
  return { ...usual, ...shared.clientHints, "Sec-Fetch-Site": site, "Sec-Fetch-Mode": mode, "Sec-Fetch-Dest": destination };
}

/** Makes the program's own connections, under the allowlist, the network policy and the caller's or the environment's proxy. */
export class Route {
  /** The host whose address counts as where the run has been. */
  site = "";
  /** Counts the requests that may have reached a server. */
  sent = 0;

  /**
   * @param {Options["proxy"]} proxy
   * @param {AbortSignal} [signal] Ends every connection.
   */
  constructor(proxy, trail = new Trail(), signal = undefined) {
    this.proxy = proxy;
    this.trail = trail;
    this.signal = signal;
  }

  /** @param {URL} url */
  wayTo(url) {
    const proxy = this.proxy ?? environmentProxy(url);
    const upstream = proxy && new URL(proxy.server);
    const upstreamHeaders = proxy?.username ? { "proxy-authorization": basicAuthorization(proxy) } : {};
    // Plain http is sent to an HTTP proxy as it is.
    return { proxy, upstream, upstreamHeaders, hasHttpProxy: upstream && upstream.protocol !== "socks5:" };
  }

  /**
   * Sends one request on a connection of its own, and follows no redirect.
   *
   * @param {Omit<Outgoing, "headers"> & {headers: Record<string, string | Buffer>}} request
   * @returns {Promise<http.IncomingMessage>}
   */
  async send({ method, url, headers: own, body }) {
    const isSecure = url.protocol === "https:";
    const { hasHttpProxy, upstreamHeaders } = this.wayTo(url);
    const byProxy = !isSecure && hasHttpProxy;
    this.site = url.hostname;
    let socket = await (isSecure ? this.connect(url) : this.dial(url));
    if (isSecure) {
      socket = tls.connect({ socket, host: bareHost(url), servername: net.isIP(bareHost(url)) ? undefined : bareHost(url) });
      await events.once(socket, "secureConnect");
    }
    const headers = {
      Host: url.host,
      // Node sends each character of a header as one byte.
      ...Object.fromEntries(Object.entries(own).map(([name, value]) => [name, Buffer.from(value).toString("latin1")])),
      ...(body && { "Content-Length": Buffer.byteLength(body) }),
      ...(byProxy && upstreamHeaders),
    };
    const path = (byProxy ? url.origin : "") + url.pathname + url.search;
    this.sent++;
    const outgoing = http
      .request({ createConnection: () => socket.resume(), method, path, headers, maxHeaderSize: MAX_HEADER_BYTES })
      .end(body ? Buffer.from(body) : undefined);
    // Node tells only the request why a body broke off.
    outgoing.on("response", (reply) => outgoing.on("error", (error) => reply.complete || reply.on("error", () => {}).destroy(error)));
    const [reply] = await events.once(
      outgoing.on("error", () => {}),
      "response",
    );
    return reply.on("close", () => socket.destroy());
  }

  /**
   * Like dial, but through an HTTP proxy to the host itself.
   *
   * @param {URL} url
   */
  async connect(url) {
    const site = await this.dial(url);
    const { hasHttpProxy, upstreamHeaders } = this.wayTo(url);
    if (hasHttpProxy) {
      const path = `${url.hostname}:${portOf(url)}`;
      const request = http.request({ createConnection: () => site, method: "CONNECT", path, headers: { host: path, ...upstreamHeaders } });
      const [{ statusCode }] = await events.once(request.end(), "connect");
      if (statusCode !== 200) throw new Error(`the proxy answered HTTP ${statusCode}`);
    }
    return site;
  }

  /**
   * Connects to the URL's host under the allowlist and the network policy, or to the caller's HTTP proxy.
   *
   * @param {URL} url
   */
  async dial(url) {
    const [{ trail }, { proxy, upstream }] = [this, this.wayTo(url)];
    checkAllowlist(url);
    trail.admit(url);
    // Browsers resolve every name under .localhost themselves; system resolvers may not.
    const next = upstream ?? url;
    const host = literalAddress(next) && !net.isIP(bareHost(next)) ? "localhost" : bareHost(next);
    const found = await dns.promises.lookup(host, { all: true });
    // The caller named the proxy, so it may be private wherever the run has been.
    for (const { address } of found) (upstream ? new Trail() : trail).admit(url, address);
    this.signal?.throwIfAborted();
    /** @type {net.LookupFunction} The addresses that were checked are the ones used. */
    const lookup = (_, __, answer) => setImmediate(answer, null, found);
    const place = { host, port: portOf(next), lookup, autoSelectFamily: true, signal: this.signal };
    const socket = upstream?.protocol === "https:" ? tls.connect({ ...place, servername: net.isIP(host) ? undefined : host }) : net.connect(place);
    await events.once(
      socket.on("error", () => {}),
      socket instanceof tls.TLSSocket ? "secureConnect" : "connect",
    );
    if (url.hostname === this.site) trail.pass(url, upstream ? "" : socket.remoteAddress);
    if (upstream?.protocol === "socks5:") await askSocksProxy(socket, url, proxy);
    return socket;
  }
}

/**
 * Has a SOCKS5 proxy connect the socket to a URL's host (RFC 1928), after a login if it wants one (RFC 1929).
 *
 * @param {net.Socket} socket
 * @param {URL} url
 * @param {Options["proxy"]} proxy
 */
async function askSocksProxy(socket, url, proxy) {
  /** @param {number} length */
  async function read(length) {
    for (;;) {
      const bytes = socket.read(length);
      if (bytes?.length === length) return bytes;
      if (bytes || socket.readableEnded || socket.destroyed) throw new Error("the proxy hung up");
      await events.once(socket, "readable");
    }
  }
  const [host, port] = [Buffer.from(bareHost(url)), portOf(url)];
  if (host.length > 255) throw new Error("the name is too long");
  socket.write(Buffer.from(proxy?.username ? [5, 2, 0, 2] : [5, 1, 0]));
  const [, method] = await read(2);
  if (method === 2 && proxy?.username) {
    const fields = [proxy.username, proxy.password ?? ""].flatMap((text) => [Buffer.byteLength(text), ...Buffer.from(text)]);
    socket.write(Buffer.from([1, ...fields]));
    if ((await read(2))[1] !== 0) throw new Error("the SOCKS proxy refused the login");
  } else if (method !== 0) throw new Error("the SOCKS proxy wants a login");
  socket.write(Buffer.from([5, 1, 0, 3, host.length, ...host, port >> 8, port & 255]));
  const [, status, , addressType, first] = await read(5);
  if (status !== 0) throw new Error(`the SOCKS proxy answered ${status}`);
  await read((addressType === 1 ? 3 : addressType === 4 ? 15 : first) + 2);
}
