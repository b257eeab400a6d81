import { cookieKeys, cookiesOf, siteOf } from "./cookies.js";
import { findServer, post, useAddress } from "./server.js";
import { withState } from "./state.js";
import { describe } from "./steps.js";
import { listen, stopListening } from "./tabs.js";

/** Chrome stops a worker that has called none of its functions for 30 seconds. */
const KEEP_ALIVE_MS = 20_000;
let isReplaying = false;

/** What the popup can ask for. */
export const commands = {
  findServer,
  useAddress,

  /** What the popup shows, which has nothing that was typed. */
  view: () =>
    withState(({ recording, isLive, saved }) => {
      if (saved?.replay?.state === "running" && !isReplaying) {
        saved.replay = { state: "failed", error: "The replay's result was lost. It may have taken effect; check before running it again." };
      }
      return {
        isLive,
        saved,
        recording: recording && {
          site: siteOf(recording.startUrl),
          steps: recording.entries.map(({ step }) => describe(step)),
          warnings: recording.warnings,
          cookies: recording.cookieKeys.length,
          signsIn: recording.entries.some(({ step }) => step.secret === "password"),
        },
      };
    }),

  /** @param {number} tabId */
  start: (tabId) =>
    withState(async (state) => {
      const { url = "" } = await chrome.tabs.get(tabId);
      if (state.recording) throw new Error("Save or discard the last recording first.");
      if (!/^https?:/.test(url)) throw new Error("Only web pages can be recorded. Go to the page on which the task begins.");
      state.recording = {
        startUrl: url,
        cookieKeys: await cookieKeys(url),
        tabs: { [tabId]: { number: 0, frames: {}, framesAtLoad: {} } },
        entries: [],
        warnings: [],
      };
      state.isLive = true;
      delete state.saved;
      await listen(tabId);
    }),

  stop: () => withState(stopListening),

  discard: () =>
    withState(async (state) => {
      await stopListening(state);
      delete state.recording;
      delete state.saved;
    }),

  /** @type {(choice: {name: string, withCookies: boolean, force: boolean}) => Promise<{taken?: string}>} */
  save: ({ name, withCookies, force }) =>
    withState(async (state) => {
      const { recording } = state;
      if (!recording) throw new Error("There is no recording to save.");
      const steps = recording.entries.map(({ step }) => step);
      const cookies = withCookies ? await cookiesOf(recording) : [];
      const { status, reply } = await post("/api/recordings", { format: "extension", name, startUrl: recording.startUrl, steps, cookies, force });
      if (status === 409) return { taken: reply.templateId };
      if (!reply.success) throw new Error(reply.error);
      state.saved = { templateId: reply.templateId, inputSchema: reply.inputSchema, notes: [...recording.warnings, ...(reply.notes ?? [])] };
      delete state.recording;
      return {};
    }),

  /** @param {Record<string, string | string[]>} input */
  async verify(input) {
    const templateId = await withState(({ saved }) => {
      if (!saved || isReplaying) throw new Error("Wait for the replay that is under way.");
      isReplaying = true;
      saved.replay = { state: "running" };
      return saved.templateId;
    });
    const keepAlive = setInterval(chrome.runtime.getPlatformInfo, KEEP_ALIVE_MS);
    const { reply } = await post(`/api/recordings/${templateId}/verify`, { input }).catch(({ message }) => ({ reply: { error: message } }));
    clearInterval(keepAlive);
    await withState(({ saved }) => {
      isReplaying = false;
      if (saved?.templateId === templateId) saved.replay = { state: reply.verified ? "passed" : "failed", error: reply.error };
    });
  },
};
