// The server words its advice for agents and the command line, and the history keeps it so. This says the same in the dashboard's terms.

/** A sentence that names a tool or a flag, and the one that stands in for it. @type {[RegExp, string][]} */
const sentences = [
  [/--set name=value/, "Fill it in to go on."],
  [/^Without a window, save/, "Without a window, save a signed-in browser's cookies or a login under Connections."],
  [/--saved-cookies/, "The template has saved cookies, which this run did not use."],
  [/\bsave_template_cookies\b/, "Save fresh cookies under Connections."],
  [/\bconnect_app\b/, "Sign in under Connections, and confirm."],
  [/\brequest_login\b/, "If that is the right site, save its login under Connections."],
  [/\brescan_site\b/, "The site may have changed, so check the template's script."],
  [/^If that is JSON/, "If that is JSON, the engine “auto” under Edit may do without the browser."],
  [/\boptimize_template\b/, "It gave the same data without a browser. Choose the engine “auto” under Edit, which is many times faster."],
  [/\bbatch_download_assets\b/, "Run the template on the page that links to it."],
  [/`apimemcp runs` lists/, "Old runs are forgotten."],
  [/^List the templates, or register it/, "It may have been deleted."],
  [/^Raise maxWidth/, "The rest cannot be clicked."],
  [/^Raise timeout if/, "Try again if it is only slow."],
  [/^Pass cookies or a connection/, "Connect the app under Connections, and choose that connection with the page's URL."],
  [/^Pass the cookies of a signed-in session/, "Save the site's cookies or connect the app under Connections, and run it with them."],
  [/^Raise the timeout if/, "If the page is only slow, raise “Time limit in ms” under Edit."],
  [/^Raise paginate\.maxPages/, "Raise maxPages in “Paging” under Edit to get it."],
  [/`ssh -X`/, "It would open on the server's machine, which needs a desktop."],
  [/^To settle it, add (that|a) page/, "Run the template on another page to check."],
  [/^Without Go, use/, "Without Go, download the .mjs."],
];

/** The editor's labels for the settings that advice names. */
export const settingLabels = {
  allowEmpty: "An empty result",
  allowStatus: "Accepted statuses",
  fixedTargetUrl: "Fixed target",
  readOnly: "Effect on the site",
  readySelector: "Wait for selector",
  sampleUrls: "Sample URLs",
  domainPattern: "Site",
  urlPattern: "URL pattern",
  outputSchema: "Output schema",
  inputSchema: "Input schema",
};
const labels = new Map(
  Object.entries({
    ...settingLabels,
    targetUrl: "Page URL",
    connectionId: "Connection",
    cookieString: "Cookies",
    useSavedCookies: "Use saved cookies",
  }),
);

/** @param {string} message */
export const reworded = (message) =>
  message
    .split(/(?<=[.?] )(?=[A-Z])/)
    .map((sentence) => {
      const replacement = sentences.find(([pattern]) => pattern.test(sentence))?.[1];
      if (replacement) return `${replacement} `;
      return sentence
        .replace(/(?<=^| )[a-z]+[A-Z]\w+(?=[,.]?(?: |$))/g, (name) => (labels.has(name) ? `“${labels.get(name)}”` : name))
        .replace(/\b([Rr])egister (the template|it)\b/, (_, initial, what) => `${initial === "R" ? "S" : "s"}ave ${what}`);
    })
    .join("")
    .trimEnd();
