import { Failure, reason, show } from "./failure.mjs";
import { installAgent, script, shared, template } from "./generated.mjs";
import { Trail } from "./policy.mjs";
/** @import { Options } from "./options.mjs" */

/**
 * @param {import("playwright").Browser} browser
 * @param {Options} options
 * @param {(warning: string) => void} warn
 */
export async function runTemplate(browser, options, warn) {
  const { url } = options;
  const trail = new Trail();
  trail.admit(url);
  const { userAgent, locale, viewport } = shared;
  const context = await browser.newContext({ userAgent, locale, viewport, proxy: options.proxy, httpCredentials: options.login });
  await context.addCookies(options.cookies);
  await context.addInitScript(installAgent);
  const page = await context.newPage();
  const cdp = await context.newCDPSession(page);
  const response = await page.goto(url.href, { waitUntil: "domcontentloaded", timeout: 0 }).catch((error) => {
    throw new Failure("network_error", `Could not load ${show(url)}: ${reason(error)}.`);
  });
  const visit = { host: url.hostname, path: url.pathname, domain: template.domainPattern, status: response?.status(), allowStatus: template.allowStatus };
  const job = JSON.stringify({ visit, needs: "load", patienceMs: 5000 });
  const { result } = await cdp.send("Runtime.evaluate", {
    expression: `${shared.agent}.run(${script.code}, ${job})\n//# sourceURL=${shared.fileName}`,
    awaitPromise: true,
    returnByValue: true,
  });
  const [kind, text] = result.value.answer.split(/:(.*)/s);
  if (kind === "empty") warn("The result is empty.");
  else if (kind !== "data") throw new Failure(kind, text);
  return { json: text, finalUrl: result.value.url, status: result.value.status, page, cdp, trail };
}
