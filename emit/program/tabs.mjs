import { MAX_PATIENCE_MS } from "./calm.mjs";
import { errorText } from "./errortext.mjs";
import { screen } from "./tab.mjs";
/** @import { Page } from "playwright" */
/** @import { Tab } from "./tab.mjs" */

/** Follows the pages that steps open and leave. */
export class Tabs {
  /** Changes of address. A tab that opens or closes is one of a page. */
  count = { ofPages: 0, ofFrames: 0, tabs: 0 };
  /**
   * When each tab that Playwright has yet to report was asked for.
   *
   * @type {number[]}
   */
  announced = [];
  /** @type {Map<Page, import("playwright").CDPSession>} */
  sessions = new Map();

  /**
   * @param {Tab} tab
   * @param {boolean} windowed
   */
  constructor(tab, windowed) {
    this.tab = tab;
    this.windowed = windowed;
    const follow = (/** @type {Page} */ page) => {
      page.on("framenavigated", (frame) => this.count[frame.parentFrame() ? "ofFrames" : "ofPages"]++);
      page.on("close", () => this.count.ofPages++);
    };
    follow(tab.page);
    tab.page.context().on("page", (page) => {
      follow(page);
      this.count.ofPages++;
      this.count.tabs++;
      this.announced.shift();
    });
  }

  /** Guards the whole browser, since a new tab sends its first request before we can attach to it. */
  async start() {
    const browser = /** @type {import("playwright").Browser} */ (this.tab.page.context().browser());
    await Promise.all([screen(await browser.newBrowserCDPSession(), []), this.adopt(this.tab.page, this.tab.devtools)]);
  }

  /**
   * Listens for new tabs, which Playwright reports only once their server has answered.
   *
   * @param {Page} page
   * @param {import("playwright").CDPSession} devtools
   */
  async adopt(page, devtools) {
    this.sessions.set(page, devtools);
    devtools.on("Page.windowOpen", () => this.announced.push(performance.now()));
    await devtools.send("Page.enable");
    return devtools;
  }

  /** Whether a tab is on its way. One that turns out to be a download never comes. */
  get opening() {
    this.announced = this.announced.filter((time) => performance.now() - time < MAX_PATIENCE_MS);
    return this.announced.length > 0;
  }

  /**
   * @param {number} [number]
   * @returns {Promise<boolean>} Whether the tab with this number, or else the newest, is there to be used.
   */
  async bringToFront(number) {
    if (number === undefined && this.opening) return false;
    const { tab } = this;
    const page = (number === undefined ? tab.pages : tab.pages.slice(number, number + 1)).findLast((page) => !page.isClosed());
    if (!page || page === tab.page) return Boolean(page);
    try {
      tab.devtools = this.sessions.get(page) ?? (await this.adopt(page, await tab.attach(page)));
      tab.page = page;
      if (this.windowed) await page.bringToFront();
      return true;
    } catch (error) {
      if (page.isClosed() || errorText.isTargetClosed(error)) return false;
      throw error;
    }
  }

  /**
   * Whether an error comes from a later tab that has closed, as a sign-in popup does.
   *
   * @param {unknown} error
   */
  closedItself(error) {
    return this.tab.page !== this.tab.pages[0] && (this.tab.page.isClosed() || errorText.isTargetClosed(error));
  }
}
