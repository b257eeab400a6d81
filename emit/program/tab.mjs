import { isLean } from "./browser.mjs";
import { isRead } from "./calm.mjs";
import { errorText } from "./errortext.mjs";
import { Failure } from "./failure.mjs";
import { installAgent, parts, shared, template } from "./generated.mjs";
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

/**
 * Undefined until Playwright has announced a new page, which is after its first response.
 *
 * @param {import("playwright").Request | import("playwright").Response} message
 */
export function frameOf(message) {
  try {
    return message.frame();
  } catch {
    return undefined;
  }
}

/**
 * Fails requests for link-local addresses and for what the run cannot need. Playwright's route would hold up all others too.
 *
 * @param {import("playwright").CDPSession} devtools
 * @param {("Media" | "Script")[]} unneeded
 */
export async function screen(devtools, unneeded) {
  devtools.on("Fetch.requestPaused", ({ requestId, request, resourceType }) => {
    // The patterns also match a harmless URL that has such an address in its query.
    const allowed = !unneeded.some((type) => type === resourceType) && URL.canParse(request.url) && !new Trail().refusal(new URL(request.url));
    const reply = allowed
      ? devtools.send("Fetch.continueRequest", { requestId })
      : devtools.send("Fetch.failRequest", { requestId, errorReason: "BlockedByClient" });
    // This fails only when the page is gone, and its request with it.
    reply.catch(() => {});
  });
  const patterns = [...shared.linkLocalUrls.map((urlPattern) => ({ urlPattern })), ...unneeded.map((resourceType) => ({ resourceType }))];
  await devtools.send("Fetch.enable", { patterns });
}

/** A fresh context with one page and those that it opens, and notes of what they did on their own. */
export class Tab {
  /**
   * The responses of all main frames, redirects included.
   *
   * @type {import("playwright").Response[]}
   */
  hops = [];
  trail = new Trail();
  checkedHops = 0;
  /**
   * How the current step wants dialogs answered.
   *
   * @type {{accept: boolean, text?: string, seen: boolean} | undefined}
   */
  expected;
  /** @type {import("playwright").CDPSession} Of the page in front. */
  devtools = /** @type {any} */ (undefined);

  /**
   * @param {import("playwright").Browser} browser
   * @param {Options} options
   * @param {(warning: string) => void} warn
   */
  static async open(browser, options, warn) {
    const { proxy, login, cookies } = options;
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
    if (options.session?.storage.length) await parts.fillStorage?.(page, options.session.storage);
    const tab = new Tab(page, options, warn);
    tab.devtools = await tab.attach(tab.page);
    return tab;
  }

  /**
   * @param {import("playwright").Page} page
   * @param {Options} options
   * @param {(warning: string) => void} warn
   */
  constructor(page, options, warn) {
    /** The page in front. */
    this.page = page;
    /** In the order they opened. */
    this.pages = [page];
    this.options = options;
    const context = page.context();
    context.on("page", (opened) => this.pages.push(opened));
    context.on("response", (response) => {
      if (response.request().isNavigationRequest() && !frameOf(response)?.parentFrame()) this.hops.push(response);
    });
    context.on("dialog", (dialog) => {
      // We agree to nothing on the user's behalf unless a step says so, except to leave the page.
      const accept = this.expected?.accept ?? ["alert", "beforeunload"].includes(dialog.type());
      if (this.expected) this.expected.seen = true;
      else warn(`The page's ${dialog.type()} dialog was ${accept ? "accepted" : "dismissed"}: ${JSON.stringify(dialog.message().slice(0, 200))}`);
      (accept ? dialog.accept(this.expected?.text || dialog.defaultValue()) : dialog.dismiss()).catch(() => {});
    });
  }

  /** The latest response of the main frame in front. */
  lastHop() {
    return this.hops.findLast((hop) => frameOf(hop) === this.page.mainFrame());
  }

  /**
   * Finds a selector in the page in front, inside a chain of frames.
   *
   * @param {string} selector
   * @param {string[]} frame
   */
  locate(selector, frame = []) {
    const [outermost, ...inner] = [...frame, selector];
    return inner.reduce((found, next) => found.first().contentFrame().locator(next), this.page.locator(outermost));
  }

  /** @param {import("playwright").Page} page */
  async attach(page) {
    const devtools = await page.context().newCDPSession(page);
    /** @type {("Media" | "Script")[]} */
    const unneeded = isLean(this.options) ? ["Media"] : [];
    if (template.engine === "static") unneeded.push("Script");
    await screen(devtools, unneeded);
    return devtools;
  }

  /** Lets only GET and HEAD requests leave the context from now on. */
  blockWrites() {
    return this.page.context().route("**/*", (route) => (isRead(route.request()) ? route.continue() : route.abort("blockedbyclient")));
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
      if (error instanceof Failure || !errorText.isNavigation(error)) throw error;
    }
  }

  /** Applies the network policy to where the main frames have been, and were sent, since the last call. */
  async checkHops() {
    for (let i = this.checkedHops; i < this.hops.length; this.checkedHops = ++i) {
      const hop = this.hops[i];
      const url = new URL(hop.url());
      const server = this.options.proxy || literalAddress(url) ? null : await hop.serverAddr().catch(() => null);
      this.trail.pass(url, server?.ipAddress.replace(/^\[|\]$/g, ""));
      const { location } = hop.headers();
      if (location && hop.status() >= 300 && hop.status() < 400) this.trail.admit(new URL(URL.canParse(location, url) ? location : "invalid:", url));
    }
    return this.trail;
  }
}
