import { commands } from "./commands.js";
import { followTabs, hear } from "./tabs.js";

/** @type {(message: {command: keyof typeof commands, argument: never}) => Promise<{value?: unknown, error?: string}>} */
const obey = ({ command, argument }) =>
  commands[command](argument).then(
    (value) => ({ value }),
    ({ message }) => ({ error: message }),
  );

chrome.runtime.onMessage.addListener((message, sender, reply) => {
  // A content script shares its process with the page, so only the popup gives commands.
  (sender.origin === location.origin ? obey(message) : hear(message, sender)).then(reply);
  return true;
});

followTabs();
