/**
 * @typedef {Captured & {tabId: number, frameId: number, document?: string, at: number}} Entry
 *
 * @typedef {object} TabState
 * @property {number} [number] Its place in the order of opening. A tab that turns into a download never gets one.
 * @property {Record<number, string[]>} frames The selectors that lead to each frame.
 * @property {Record<number, string[] | undefined>} framesAtLoad The same, for a frame that its first click removes before it can be named again.
 * @property {number} [leftAt] When its last navigation began.
 * @property {boolean} [movesItself] Its page has asked to reload or go back.
 * @property {Entry} [menu] The element on which the browser's context menu was opened.
 *
 * @typedef {object} Recording
 * @property {string} startUrl
 * @property {string[]} cookieKeys The cookies that the site had at the start, without their values.
 * @property {Record<number, TabState>} tabs
 * @property {Entry[]} entries
 * @property {string[]} warnings
 */

/** The compiler's limit. */
export const MAX_STEPS = 500;
/** A navigation that begins later than this is not taken for the effect of the last action. */
const EFFECT_MS = 3000;

/** @type {(recording: Recording, text: string) => void} */
export function warn({ warnings }, text) {
  if (!warnings.includes(text)) warnings.push(text);
}

/** @type {(recording: Recording, tab: TabState) => number} */
export const numberOf = ({ tabs }, tab) => (tab.number ??= Object.values(tabs).filter(({ number }) => number !== undefined).length);

/** @type {(later: Entry, earlier: Entry) => boolean} */
function supersedes(later, earlier) {
  const [{ type, clicks }, isSameElement] = [later.step, later.element === earlier.element];
  if (later.document === undefined || later.document !== earlier.document) return false;
  if (type === "click") return clicks === 2 && isSameElement && earlier.step.type === "click" && later.gesture - earlier.gesture < 2;
  if (type === "press" || type === "hover") return false;
  // A new value stands for the earlier ones, and for the click or key that gave it.
  if (earlier.step.type === type) return isSameElement && type !== "check";
  return (
    later.gesture === earlier.gesture &&
    ((type === "check" && earlier.step.type !== "hover") || (isSameElement && earlier.step.type === "press" && earlier.step.key !== "Tab"))
  );
}

/** @type {(recording: Recording, entry: Entry) => void} */
export function add(recording, entry) {
  const { entries } = recording;
  while (entries.length > 0 && supersedes(entry, entries[entries.length - 1])) entries.pop();
  entry.step.tab = numberOf(recording, recording.tabs[entry.tabId]);
  entries.push(entry);
}

/**
 * Notes a page that has been loaded: as a step if the person asked the browser for it, and as a wait if an action led to it.
 *
 * @param {Recording} recording
 * @param {chrome.webNavigation.WebNavigationTransitionCallbackDetails} navigation
 * @param {boolean} isNewDocument
 */
export function arrive(recording, { tabId, frameId, url, transitionType, transitionQualifiers, timeStamp }, isNewDocument) {
  const tab = recording.tabs[tabId];
  const place = { tabId, frameId, at: timeStamp, element: 0, gesture: 0 };
  const isFirst = tab.number === undefined;
  const isTyped = isNewDocument && !/^(link|form_submit)$/.test(transitionType) && !transitionQualifiers.includes("client_redirect");
  const isAsked = frameId === 0 && !isFirst && !tab.movesItself && (isTyped || transitionQualifiers.includes("forward_back"));
  const last = recording.entries.at(-1);
  numberOf(recording, tab);
  if (frameId === 0) tab.movesItself = false;
  if (isAsked && /^https?:/.test(url)) {
    add(recording, { ...place, step: { type: "navigate", url } });
  } else if (
    isNewDocument &&
    !isAsked &&
    last?.document &&
    last.tabId === tabId &&
    [0, last.frameId].includes(frameId) &&
    (tab.leftAt ?? timeStamp) - last.at < EFFECT_MS
  ) {
    add(recording, { ...place, step: { type: "waitForNavigation" } });
  }
}

/** @type {(step: RecordedStep) => string} Says what a step does, without what it types. */
export function describe({ type, called, key, url, value, secret, clicks }) {
  const name = called?.label || called?.name || called?.id;
  const what = name ? `“${name}”` : "an element";
  /** @type {Record<string, string>} */
  const texts = {
    click: `${clicks ? "Double-click" : "Click"} ${what}`,
    hover: `Point at ${what}`,
    fill: `Type ${secret ? "a secret " : ""}into ${what}`,
    select: `Choose in ${what}`,
    check: `${value === "true" ? "Check" : "Uncheck"} ${what}`,
    upload: `Give a file to ${what}`,
    press: `Press ${key}`,
    navigate: `Go to ${url?.replace(/^https?:\/\/([^/]*@)?|[?#].*/g, "")}`,
    waitForNavigation: "Wait for the next page",
  };
  return texts[type];
}
