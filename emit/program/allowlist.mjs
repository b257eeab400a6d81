import crypto from "node:crypto";
import events from "node:events";
import http from "node:http";
import { Failure, reason } from "./failure.mjs";
import { shared, template } from "./generated.mjs";
import { bareHost } from "./options.mjs";
import { basicAuthorization, checkAllowlist, MAX_HEADER_BYTES, Route } from "./route.mjs";
import { frameOf } from "./tab.mjs";
/** @import { AddressInfo, Socket } from "node:net" */
/** @import { Options } from "./options.mjs" */
/** @import { Tab } from "./tab.mjs" */

/**
 * The only way out of the browser for a template with an allowlist. Playwright's routing
 * would see neither redirect hops nor WebRTC.
 */
export class AllowlistProxy {
  /** The password keeps out the machine's other users. */
  login = { username: "run", password: crypto.randomUUID() };
  /** @type {Map<string, Failure>} */
  failures = new Map();
  /** @type {import("playwright").Request[]} */
  navigations = [];

  /**
   * @param {Options} options
   * @param {(warning: string) => void} warn
   */
  constructor({ url, login, proxy }, warn) {
    checkAllowlist(url);
    // A Playwright context holds one password, and here that is the proxy's.
    if (login)
      throw new Failure(
        "invalid_input",
        "The user name and password of a URL cannot be used in a registry template, or beside a proxy's. Pass cookies instead.",
      );
    this.route = Object.assign(new Route(proxy), { site: url.hostname });
    this.warn = warn;
  }

  /**
   * @param {(() => unknown)[]} closers
   * @returns {Promise<Options["proxy"]>}
   */
  async listen(closers) {
    const challenge =
      'HTTP/1.1 407 Proxy Authentication Required\r\nProxy-Authenticate: Basic realm="apimemcp"\r\nContent-Length: 0\r\nConnection: close\r\n\r\n';
    const digest = (/** @type {string} */ text) => crypto.createHash("sha256").update(text).digest();
    /**
     * @param {http.IncomingMessage} request
     * @param {string} address
     * @param {(url: URL) => Promise<void>} carry
     */
    const serve = (request, address, carry) => {
      const { socket, headers } = request;
      if (!crypto.timingSafeEqual(digest(headers["proxy-authorization"] ?? ""), digest(basicAuthorization(this.login)))) return void socket.end(challenge);
      if (!URL.canParse(address)) return void socket.destroy();
      const url = new URL(address);
      carry(url).catch((error) => {
        if (!socket.destroyed) this.note(url, error);
        // An error page would pass for the site's own answer.
        socket.destroy();
      });
    };
    const server = http.createServer({ maxHeaderSize: 1 << 20 }, (request, response) =>
      serve(request, request.url ?? "", (url) => this.forward(url, request, response)),
    );
    server.on("connect", (request) => {
      request.socket.on("error", () => {});
      serve(request, `https://${request.url}`, (url) => this.tunnel(url, request.socket));
    });
    await events.once(server.listen(0, "127.0.0.1"), "listening");
    closers.push(() => server.close());
    return { server: `http://127.0.0.1:${/** @type {AddressInfo} */ (server.address()).port}`, bypass: shared.proxyEverything, ...this.login };
  }

  /**
   * @param {URL} url
   * @param {unknown} error
   */
  note(url, error) {
    const MAX_FAILURES = 1000;
    const advice = "Check the address, the network and the proxy.";
    const failure = error instanceof Failure ? error : new Failure("network_error", `Could not reach ${bareHost(url)}: ${reason(error)}. ${advice}`);
    if (this.failures.size >= MAX_FAILURES || this.failures.get(url.hostname)?.code === "denied") return;
    this.failures.set(url.hostname, failure);
    if (failure.code === "denied" && template.allowlist)
      this.warn(`A request to ${bareHost(url).slice(0, 253)} was blocked by the allowlist of this registry template.`);
  }

  /** @param {Tab} tab */
  follow(tab) {
    tab.page.context().on("request", (request) => request.isNavigationRequest() && this.navigations.push(request));
  }

  /**
   * Throws if the page in front was sent where it may not go, or says why it did not get
   * there: Chromium knows only that the proxy hung up.
   *
   * @param {Tab} tab
   * @param {unknown} error The run's, if any.
   */
  explain(tab, error) {
    for (const request of this.navigations.filter((request) => frameOf(request) === tab.page.mainFrame() && request.url().startsWith("http"))) {
      const url = new URL(request.url());
      checkAllowlist(url);
      const cause = this.failures.get(url.hostname);
      if (cause && (cause.code === "denied" || (error instanceof Failure && error.code === cause.code))) throw cause;
    }
  }

  /**
   * @param {URL} url
   * @param {http.IncomingMessage} request
   * @param {http.ServerResponse} response
   */
  async forward(url, request, response) {
    const { hasHttpProxy, upstreamHeaders } = this.route.wayTo(url);
    const socket = await this.route.dial(url);
    response.on("close", () => socket.destroy());
    const endToEnd = (/** @type {string[]} */ raw) => raw.filter((_, i) => !/^(proxy-.*|connection|keep-alive)$/i.test(raw[i - (i % 2)]));
    const headers = [...endToEnd(request.rawHeaders), ...(hasHttpProxy ? Object.entries(upstreamHeaders).flat() : [])];
    const path = hasHttpProxy ? request.url : request.url?.replace(/^\w+:\/\/[^/]*/, "");
    // A socket that was read from by hand stays paused.
    const outgoing = http.request({ createConnection: () => socket.resume(), method: request.method, path, headers, maxHeaderSize: MAX_HEADER_BYTES });
    request.pipe(outgoing).on("error", () => {});
    const [reply] = await events.once(outgoing, "response");
    if (reply.statusCode === 407) throw new Error("the proxy answered HTTP 407");
    reply.on("error", () => response.destroy());
    response.writeHead(reply.statusCode, endToEnd(reply.rawHeaders)).flushHeaders();
    reply.pipe(response);
  }

  /**
   * Carries https and WebSockets, without looking inside.
   *
   * @param {URL} url
   * @param {Socket} browser
   */
  async tunnel(url, browser) {
    const site = await this.route.connect(url);
    if (browser.destroyed) return void site.destroy();
    browser.on("close", () => site.destroy());
    browser.write("HTTP/1.1 200 OK\r\n\r\n");
    browser.pipe(site.on("error", () => browser.destroy())).pipe(browser);
  }
}
