import { withState } from "./state.js";
import { MAX_STEPS, add, arrive, warn } from "./steps.js";

/** @import { State } from "./state.js" */
/** @import { Recording, TabState } from "./steps.js" */

const SCRIPTS = ["page/locate.js", "page/capture.js", "page/main.js"];
const ANSWER_MS = 3000;

/** @type {<T>(answer: Promise<T>) => Promise<T | undefined>} A frame that shows a dialog, or has not loaded, does not answer. */
const inTime = (answer) => Promise.race([answer, new Promise((giveUp) => setTimeout(giveUp, ANSWER_MS))]);

/** @type {(tabId: number) => Promise<unknown>} */
const inject = (tabId) => chrome.scripting.executeScript({ target: { tabId, allFrames: true }, files: SCRIPTS, injectImmediately: true });

/** @param {number} tabId */
export async function listen(tabId) {
  await inTime(inject(tabId));
  await chrome.scripting.unregisterContentScripts();
  await chrome.scripting.registerContentScripts([
    {
      id: "recorder",
      js: SCRIPTS,
      matches: ["http://*/*", "https://*/*"],
      allFrames: true,
      matchOriginAsFallback: true,
      runAt: "document_start",
      persistAcrossSessions: false,
    },
  ]);
}

/** @param {State} state */
export async function stopListening(state) {
  state.isLive = false;
  await chrome.scripting.unregisterContentScripts();
  for (const tabId of Object.keys(state.recording?.tabs ?? {})) chrome.tabs.sendMessage(Number(tabId), { kind: "stop" }).catch(() => {});
}

/**
 * Does something only for a tab of a recording that is under way, and reports whether it is one.
 *
 * @param {number} tabId
 * @param {(recording: Recording, tab: TabState) => unknown} change
 */
const withTab = (tabId, change) =>
  withState(async (state) => {
    const { recording, isLive } = state;
    if (!isLive || !recording?.tabs[tabId]) return false;
    await change(recording, recording.tabs[tabId]);
    if (recording.entries.length >= MAX_STEPS) {
      warn(recording, `The recording stopped at the limit of ${MAX_STEPS} steps.`);
      await stopListening(state);
    }
    return true;
  });

/**
 * Asks each document around a frame for the selector of the next.
 *
 * @type {(tabId: number, frameId: number, places: number[]) => Promise<string[] | undefined>}
 */
async function pathTo(tabId, frameId, places) {
  if (places.length === 0) return [];
  const frame = await chrome.webNavigation.getFrame({ tabId, frameId });
  if (!frame) return undefined;
  const asked = chrome.tabs.sendMessage(tabId, { kind: "nameFrame", index: places.at(-1), url: frame.url }, { frameId: frame.parentFrameId });
  const selector = await inTime(asked).catch(() => {});
  const outer = selector && (await pathTo(tabId, frame.parentFrameId, places.slice(0, -1)));
  return outer ? [...outer, selector] : undefined;
}

/** @type {(report: RecorderReport & {places: number[]}, sender: chrome.runtime.MessageSender) => Promise<boolean>} */
export function hear(report, { tab: sender, frameId = 0, documentId }) {
  const [tabId, at] = [sender?.id ?? chrome.tabs.TAB_ID_NONE, Date.now()];
  return withTab(tabId, async (recording, tab) => {
    const last = recording.entries.at(-1);
    switch (report.kind) {
      case "hello":
        chrome.scripting
          .executeScript({ target: { tabId, frameIds: [frameId] }, files: ["page/confirm.js"], world: "MAIN", injectImmediately: true })
          .catch(() => {});
        tab.framesAtLoad[frameId] = await pathTo(tabId, frameId, report.places);
        break;
      case "focus":
        tab.frames[frameId] = (await pathTo(tabId, frameId, report.places)) ?? tab.frames[frameId];
        break;
      case "leaving":
        tab.movesItself = true;
        break;
      case "warning":
        warn(recording, report.text);
        break;
      case "dialog":
        if (!last || last.document !== documentId) break;
        last.step.dialog = report.accepted ? "accept" : "dismiss";
        last.at = at;
        break;
      case "step":
      case "menu": {
        const frames = tab.frames[frameId] ?? (await pathTo(tabId, frameId, report.places)) ?? tab.framesAtLoad[frameId];
        if (!frames) return warn(recording, "Something was done in a frame that could not be identified. It is left out.");
        const entry = { ...report.captured, step: { ...report.captured.step, frames }, tabId, frameId, document: documentId, at };
        tab.menu = report.kind === "menu" ? entry : undefined;
        if (!tab.menu) add(recording, entry);
      }
    }
  });
}

/** Follows the recording's tabs from page to page, and into the tabs that they open. */
export function followTabs() {
  const { webNavigation } = chrome;
  webNavigation.onCreatedNavigationTarget.addListener(({ sourceTabId, tabId }) =>
    withTab(sourceTabId, (recording, source) => {
      recording.tabs[tabId] = { frames: {}, framesAtLoad: {} };
      if (source.menu) add(recording, { ...source.menu, step: { ...source.menu.step, button: "middle" } });
      source.menu = undefined;
    }),
  );
  webNavigation.onBeforeNavigate.addListener(({ tabId, frameId, timeStamp }) =>
    withTab(tabId, ({ entries }, tab) => {
      if ([0, entries.at(-1)?.frameId].includes(frameId)) tab.leftAt = timeStamp;
    }),
  );
  webNavigation.onCommitted.addListener((navigation) =>
    withTab(navigation.tabId, (recording) => {
      arrive(recording, navigation, true);
      // A page from the back-forward cache runs no content script.
      if (navigation.frameId === 0 && navigation.transitionQualifiers.includes("forward_back")) inject(navigation.tabId).catch(() => {});
    }),
  );
  for (const event of [webNavigation.onHistoryStateUpdated, webNavigation.onReferenceFragmentUpdated]) {
    event.addListener((navigation) => withTab(navigation.tabId, (recording) => arrive(recording, navigation, false)));
  }
  // A sign-in window may close itself before a replay could wait for its last page.
  chrome.tabs.onRemoved.addListener((tabId) =>
    withTab(tabId, ({ entries }, tab) => {
      const last = entries.findLastIndex((entry) => entry.tabId === tabId);
      if (tab.number !== 0 && entries[last]?.step.type === "waitForNavigation") entries.splice(last, 1);
    }),
  );
}
