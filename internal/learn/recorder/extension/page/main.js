/* global createLocator, captureSteps */

/**
 * @typedef {{kind: "hello" | "focus" | "leaving"} | {kind: "step" | "menu", captured: Captured}
 *   | {kind: "warning", text: string} | {kind: "dialog", accepted: boolean}} RecorderReport
 * @typedef {{kind: "stop"} | {kind: "nameFrame", index: number, url: string}} RecorderOrder
 */

/** Each frame's place among its parent's, outermost first, which can be read across origins. One in a shadow root has -1. */
function framePlaces() {
  const places = [];
  for (let frame = /** @type {Window} */ (window); frame !== frame.parent; frame = frame.parent) {
    const { parent } = frame;
    places.unshift(Array.from({ length: parent.length }, (_, i) => parent[i]).indexOf(frame));
  }
  return places;
}

/** @type {(index: number, url: string) => string | undefined} */
function nameFrame(index, url) {
  const locator = createLocator();
  const all = /** @type {HTMLIFrameElement[]} */ (locator.query("iframe, frame"));
  const placed = all.filter((frame) => (index >= 0 ? frame.contentWindow === window[index] : frame.getRootNode() !== document));
  const found = placed.length > 1 ? placed.filter(({ src }) => src === url) : placed;
  return found.length === 1 ? locator.selectors(found[0])[0].selector : undefined;
}

/** @param {AbortSignal} signal */
function showRecordingSign(signal) {
  const host = document.createElement("apimemcp-recording");
  const sign = host.attachShadow({ mode: "closed" }).appendChild(document.createElement("div"));
  sign.textContent = "● Recording";
  sign.role = "status";
  host.style.cssText = "all: initial !important";
  sign.style.cssText =
    "position: fixed; z-index: 2147483647; right: 12px; bottom: 12px; padding: 6px 12px; border-radius: 16px; pointer-events: none;" +
    "background: #c5221f; color: white; font: 600 13px/16px system-ui, sans-serif; box-shadow: 0 0 0 2px white";
  const show = () => document.documentElement.append(host);
  if (document.readyState === "loading") addEventListener("DOMContentLoaded", show, { signal });
  else show();
  signal.addEventListener("abort", () => host.remove());
}

/** Listens from the first moment, and gives up if the worker says that this tab is not being recorded. */
async function joinRecording() {
  // The worker may put this script into a document that has it already.
  const world = /** @type {{recording?: AbortController}} */ (globalThis);
  world.recording?.abort();
  const recording = (world.recording = new AbortController());
  const { signal } = recording;

  /** @param {RecorderReport} message */
  async function report(message) {
    // The call throws once the extension has been reloaded or removed.
    const isRecorded = await (async () => chrome.runtime.sendMessage({ ...message, places: framePlaces() }))().catch(() => false);
    if (!isRecorded) recording.abort();
  }

  /** @type {(order: RecorderOrder, sender: unknown, reply: (selector?: string) => void) => undefined} */
  const obey = (order, sender, reply) => void (order.kind === "stop" ? recording.abort() : reply(nameFrame(order.index, order.url)));
  chrome.runtime.onMessage.addListener(obey);
  signal.addEventListener("abort", () => chrome.runtime.onMessage.removeListener(obey));

  captureSteps(report, signal);
  // A frame is named before the click that may remove it.
  if (window !== top) addEventListener("focus", (event) => event.isTrusted && report({ kind: "focus" }), { signal });
  addEventListener("apimemcp-confirm", (event) => report({ kind: "dialog", accepted: event instanceof CustomEvent && event.detail === true }), { signal });
  if (window === top) {
    navigation.addEventListener("navigate", (event) => /reload|traverse/.test(event.navigationType) && !event.userInitiated && report({ kind: "leaving" }), {
      signal,
    });
  }

  await report({ kind: "hello" });
  if (window === top && !signal.aborted) showRecordingSign(signal);
}

// Chrome would wait for a promise, and this one waits for the worker that is injecting it.
void joinRecording();
