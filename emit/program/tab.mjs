import { Failure } from "./failure.mjs";
import { installAgent, script, shared, template } from "./generated.mjs";
import { literalAddress, Trail } from "./policy.mjs";
/** @import { Options } from "./options.mjs" */

/**
 * Runs in a page before it is parsed, and keeps it as it was served. Turning JavaScript off
 * would stop our script's timers too, and parse <noscript> as no visitor's browser does.
 */
function freezePage() {
  const [html, head, meta] = ["html", "head", "meta"].map((name) => document.createElementNS("http://www.w3.org/1999/xhtml", name));
  meta.setAttribute("http-equiv", "Content-Security-Policy");
  meta.setAttribute("content", "script-src 'none'; frame-src 'none'; object-src 'none'");
  html.appendChild(head).appendChild(meta);
  // A policy outlives the element that declared it.
  document.appendChild(html).remove();
  // This stops a refresh by <meta> or by header.
  /** @type {any} */ (window).navigation.addEventListener("navigate", (/** @type {Event} */ event) => event.preventDefault());
}

/** @param {import("playwright").Request} request */
const isRead = (request) => ["GET", "HEAD"].includes(request.method());

/** A fresh context with one page, and notes of what that page did on its own. */
export class Tab {
  /**
   * The main frame's responses, redirects included.
   *
   * @type {import("playwright").Response[]}
   */
  hops = [];

  /**
   * @param {import("playwright").Browser} browser
   * @param {Options} options
   * @param {(warning: string) => void} warn
   */
  static async open(browser, { proxy, login, cookies }, warn) {
    const { userAgent, locale, viewport } = shared;
    const context = await browser.newContext({ userAgent, locale, viewport, proxy, httpCredentials: login, acceptDownloads: false });
    // The run has one deadline of its own.
    context.setDefaultTimeout(0);
    await context.addCookies(cookies).catch(() => {
      throw new Failure("invalid_input", "Chromium refused the cookies. A cookie may be 4,096 bytes long at most.");
    });
    await context.addInitScript(installAgent);
    if (template.engine === "static") await context.addInitScript(freezePage);
    const page = await context.newPage();
    const tab = new Tab(page, await context.newCDPSession(page), warn);
    await tab.refuseRequests();
    return tab;
  }

  /**
   * @param {import("playwright").Page} page
   * @param {import("playwright").CDPSession} devtools
   * @param {(warning: string) => void} warn
   */
  constructor(page, devtools, warn) {
    this.page = page;
    this.devtools = devtools;
    page.on("response", (response) => {
      if (response.request().isNavigationRequest() && response.frame() === page.mainFrame()) this.hops.push(response);
    });
    page.on("dialog", (dialog) => {
      // We agree to nothing on the user's behalf, except to leave the page.
      const accept = ["alert", "beforeunload"].includes(dialog.type());
      warn(`The page's ${dialog.type()} dialog was ${accept ? "accepted" : "dismissed"}: ${JSON.stringify(dialog.message().slice(0, 200))}`);
      (accept ? dialog.accept() : dialog.dismiss()).catch(() => {});
    });
  }

  /** Fails requests for link-local addresses and for what the run cannot need. Playwright's route would hold up all others too. */
  refuseRequests() {
    /** @type {("Media" | "Script")[]} */
    const unneeded = script.readsImages ? [] : ["Media"];
    if (template.engine === "static") unneeded.push("Script");
    this.devtools.on("Fetch.requestPaused", ({ requestId, request, resourceType }) => {
      // The patterns also match a harmless URL that has such an address in its query.
      const allowed = !unneeded.some((type) => type === resourceType) && URL.canParse(request.url) && !new Trail().refusal(new URL(request.url));
      const reply = allowed
        ? this.devtools.send("Fetch.continueRequest", { requestId })
        : this.devtools.send("Fetch.failRequest", { requestId, errorReason: "BlockedByClient" });
      // This fails only when the page is gone, and its request with it.
      reply.catch(() => {});
    });
    const patterns = [...shared.linkLocalUrls.map((urlPattern) => ({ urlPattern })), ...unneeded.map((resourceType) => ({ resourceType }))];
    return this.devtools.send("Fetch.enable", { patterns });
  }

  /** Lets only GET and HEAD requests leave the context from now on. */
  blockWrites() {
    return this.page.context().route("**/*", (route) => (isRead(route.request()) ? route.continue() : route.abort("blockedbyclient")));
  }

  /** @returns {Set<unknown>} The unanswered requests, from now on, that could carry a write. */
  trackRequests() {
    const pending = new Set();
    const context = this.page.context();
    context.on("request", (request) => {
      if (!isRead(request) || ["document", "fetch", "xhr"].includes(request.resourceType())) pending.add(request);
    });
    context.on("response", (response) => pending.delete(response.request()));
    context.on("requestfailed", (request) => pending.delete(request));
    return pending;
  }

  /**
   * Unlike page.evaluate, this does not go through the page's eval.
   *
   * @param {string} expression
   * @returns {Promise<any>} Its awaited value, or undefined if the document went away meanwhile.
   */
  async evaluate(expression) {
    try {
      const { result, exceptionDetails } = await this.devtools.send("Runtime.evaluate", {
        expression: `${expression}\n//# sourceURL=${shared.fileName}`,
        awaitPromise: true,
        returnByValue: true,
      });
      if (!exceptionDetails) return result.value;
      throw new Failure("script_error", `Chromium could not run the script: ${result.description?.split("\n")[0]}`);
    } catch (error) {
      const navigated = /navigated or closed|context was destroyed|Cannot find default execution context|Promise was collected/;
      if (error instanceof Failure || !navigated.test(String(error))) throw error;
    }
  }

  /**
   * Applies the network policy to where the main frame has been, and was sent.
   *
   * @param {boolean} proxied
   */
  async checkHops(proxied) {
    const trail = new Trail();
    for (const hop of this.hops) {
      const url = new URL(hop.url());
      const server = proxied || literalAddress(url) ? null : await hop.serverAddr();
      trail.pass(url, server?.ipAddress.replace(/^\[|\]$/g, ""));
      const { location } = hop.headers();
      if (location && hop.status() >= 300 && hop.status() < 400) trail.admit(new URL(URL.canParse(location, url) ? location : "invalid:", url));
    }
    return trail;
  }
}
