import { AllowlistProxy } from "./allowlist.mjs";
import { awaitSafeExit, borrowBrowser } from "./browser.mjs";
import { errorText } from "./errortext.mjs";
import { Failure, mayHaveWritten, reason, show } from "./failure.mjs";
import { parts, template } from "./generated.mjs";
import { performJudged } from "./judge.mjs";
import { Trail } from "./policy.mjs";
import { environmentProxy } from "./proxy.mjs";
import { frameOf, Tab } from "./tab.mjs";
import { PageVisit } from "./visit.mjs";
/** @import { Options } from "./options.mjs" */
/** @import { Progress } from "./progress.mjs" */

/**
 * A run that succeeded. Its tab stays open until it is released.
 *
 * @typedef {{json: string, tab: Tab, trail: Trail}} Outcome
 */

/**
 * Runs the template under one deadline. Work that is cut short, even an endless loop, ends when the run is released
 * or the process exits.
 *
 * @param {Options} options
 * @param {Progress} progress
 * @param {Promise<never>} cancelled
 * @returns {Promise<Outcome>}
 */
export async function runTemplate(options, progress, cancelled) {
  new Trail().admit(options.url);
  // Playwright would offer a proxy's password to any site that asks for one, so it gets only our own proxy's.
  const upstream = options.proxy ?? environmentProxy(options.url, true);
  const confinement = template.allowlist || upstream?.username ? new AllowlistProxy(options, progress.warn) : undefined;
  if (confinement) options.proxy = await confinement.listen(progress.closers);
  /** @type {(failure: Failure) => void} */
  let stop = () => {};
  /** @type {Promise<never>} */
  const stopped = new Promise((_, reject) => (stop = reject));
  progress.startClock(options.timeoutMs).catch(stop);

  /**
   * @template T
   * @param {Promise<T>} work
   */
  const guard = (work) => Promise.race([cancelled, stopped, work]).catch((error) => Promise.reject(explainRun(error, progress)));

  const launched = borrowBrowser(options, progress.closers);
  const browser = await guard(launched).catch((error) => awaitSafeExit(launched).then(() => Promise.reject(error)));
  /** @type {{tab: Tab, trail: Trail} | undefined} */
  let first;

  /**
   * Makes the run itself, and then any control run, each in a context of its own.
   *
   * @param {Options} settings
   * @param {Progress} course
   */
  async function visit(settings, course) {
    progress.signal.throwIfAborted();
    const opening = Tab.open(browser, settings, course.warn);
    progress.closers.push(async () => (await opening).page.context().close());
    const tab = await guard(opening);
    const crashed = () => stop(new Failure("too_large", "The page crashed, most likely because it or the script ran out of memory."));
    tab.page
      .on("crash", crashed)
      .context()
      .on("page", (opened) => opened.on("crash", crashed));
    tab.page.on("close", () => stop(new Failure("browser_unavailable", "Chromium stopped unexpectedly.")));
    // Chromium would never finish parsing a page that breaks off in its body.
    tab.page.context().on("requestfailed", (request) => {
      const cause = request.failure()?.errorText ?? "";
      if (!request.isNavigationRequest() || frameOf(request)?.parentFrame() || !errorText.isCutBody(cause)) return;
      stop(new Failure("network_error", `Could not load ${show(request.url())}: ${cause}. Check the address, the network and the proxy.`));
    });
    confinement?.follow(tab);

    const value = guard(new PageVisit(tab, settings, course).run());
    const failure = await value.then(
      () => undefined,
      (error) => error,
    );
    // Nothing of a page that broke the policy is passed on, not even the script's error.
    const trail = await tab
      .checkHops()
      .finally(() => confinement?.explain(tab, failure))
      .catch((error) => {
        Object.assign(course, { report: undefined, warnings: [], evidence: {} });
        throw error;
      });
    first ??= { tab, trail };
    return value;
  }
  const { json } = await performJudged(options, progress, visit);
  return { json, .../** @type {NonNullable<typeof first>} */ (first) };
}

/**
 * @param {unknown} error
 * @param {Progress} progress
 */
function explainRun(error, progress) {
  const failure = error instanceof Failure ? error : new Failure("browser_unavailable", `Chromium failed: ${reason(error)}.`);
  const cutShort = ["timeout", "cancelled", "browser_unavailable"].includes(failure.code) || (parts.replay && failure.message.startsWith("The page crashed"));
  if (!progress.started || !template.mayWrite || !cutShort) return failure;
  return mayHaveWritten(failure);
}
