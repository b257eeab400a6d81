/** @typedef {typeof import("./commands.js").commands} Commands */
/** @typedef {Awaited<ReturnType<Commands["view"]>>} View */

/** @type {(id: string) => HTMLInputElement} Typed as the kind that has the most members. */
const part = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));
/** @type {(tag: string, properties: object) => HTMLElement} */
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
/** @type {(id: string, texts: string[]) => void} */
const list = (id, texts) => part(id).replaceChildren(...texts.map((textContent) => make("li", { textContent })));
/** @type {(count: number, noun: string) => string} */
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** @type {<K extends keyof Commands>(command: K, ...argument: Parameters<Commands[K]>) => Promise<Awaited<ReturnType<Commands[K]>>>} */
const ask = async (command, ...[argument]) => {
  const { value, error } = await chrome.runtime.sendMessage({ command, argument });
  if (error) throw new Error(error);
  return value;
};

/** @type {(recording: NonNullable<View["recording"]>, isLive: boolean, isNew: boolean) => void} */
function showRecording({ site, steps, warnings, cookies, signsIn }, isLive, isNew) {
  part("summary").textContent = `${isLive ? "Recording" : "Recorded"} ${site}: ${counted(steps.length, "step")}`;
  part("summary").className = isLive ? "live" : "";
  list("steps", steps);
  list("warnings", warnings);
  part("steps").lastElementChild?.scrollIntoView({ block: "nearest" });
  part("live").hidden = !isLive;
  part("save").hidden = isLive;
  part("cookies").hidden = cookies === 0;
  part("cookies-text").textContent =
    `Replay with my ${counted(cookies, "cookie")} for ${site}${signsIn ? ". Not needed if these steps sign in." : ", to stay signed in"}`;
  // A replay that is signed in already would not find the sign-in form.
  if (isNew) part("with-cookies").checked = !signsIn;
}

/** @type {(saved: NonNullable<View["saved"]>, isNew: boolean) => void} */
function showSaved({ templateId, notes, inputSchema, replay }, isNew) {
  part("saved-title").textContent = `Saved as ${templateId}`;
  part("command").textContent = `apimemcp run ${templateId}`;
  list("notes", notes);
  part("replay").disabled = replay?.state === "running";
  part("outcome").className = replay?.state ?? "";
  part("outcome").textContent = replay
    ? { running: "Replaying…", passed: "Verified: every step worked.", failed: `Not verified. ${replay.error}` }[replay.state]
    : "";
  if (!isNew) return;
  const fields = (inputSchema?.required ?? []).map((name) => {
    const { title, writeOnly, type } = inputSchema?.properties?.[name] ?? {};
    const hint = type === "array" ? " (files in the workspace's output folder, one a line)" : " (a file in the workspace's output folder)";
    const label = make("label", { textContent: `${title || name}${writeOnly ? "" : hint}` });
    label.append(
      type === "array"
        ? make("textarea", { name, required: true })
        : make("input", { name, required: true, autocomplete: "off", type: writeOnly ? "password" : "text" }),
    );
    return label;
  });
  part("inputs").replaceChildren(...fields);
}

let shown = "";

async function show() {
  // Chrome may stop the worker as it answers. Asking again starts it.
  const { recording, isLive = false, saved } = await ask("view").catch(() => ask("view"));
  const screen = recording ? (isLive ? "live" : "save") : saved ? "saved" : "idle";
  const isNew = screen !== shown;
  shown = screen;
  part("idle").hidden = screen !== "idle";
  part("recording").hidden = !recording;
  part("saved").hidden = screen !== "saved";
  if (recording) showRecording(recording, isLive, isNew);
  else if (saved) showSaved(saved, isNew);
  if (!isNew) return;
  part("taken").hidden = true;
  /** @type {HTMLElement | null} */ (part(screen).querySelector("[data-first]"))?.focus();
}

async function showServer() {
  const { origin, workspace } = await ask("findServer");
  part("server").textContent = origin ? `Connected to ${new URL(origin).host}` : "The server was not found. You can record meanwhile.";
  part("server").className = origin ? "found" : "lost";
  part("connect").hidden = !!origin;
  part("serve").textContent = `apimemcp serve --no-stdio --workspace "${workspace}"`;
}

/** @type {(id: string, act: () => Promise<unknown>) => void} */
function on(id, act) {
  let isBusy = false;
  part(id).addEventListener(part(id) instanceof HTMLFormElement ? "submit" : "click", async (event) => {
    event.preventDefault();
    if (isBusy) return;
    isBusy = true;
    part("error").textContent = "";
    await act().catch(({ message }) => (part("error").textContent = message));
    isBusy = false;
  });
}

/** @param {boolean} force */
async function save(force) {
  const { taken } = await ask("save", { name: part("name").value, withCookies: part("with-cookies").checked, force }).finally(showServer);
  part("taken").hidden = !taken;
  part("taken-text").textContent = `There is already a template “${taken}”. Choose another name, or replace it.`;
}

function typedInputs() {
  const fields = /** @type {NodeListOf<HTMLInputElement | HTMLTextAreaElement>} */ (part("inputs").querySelectorAll("[name]"));
  return Object.fromEntries(
    [...fields].map((field) => [field.name, field instanceof HTMLTextAreaElement ? field.value.split("\n").filter(Boolean) : field.value]),
  );
}

on("start", async () => {
  const [tab] = await chrome.tabs.query({ active: true, currentWindow: true });
  await ask("start", tab.id ?? chrome.tabs.TAB_ID_NONE);
});
on("stop", () => ask("stop"));
on("discard", () => ask("discard"));
on("done", () => ask("discard"));
on("save", () => save(false));
on("replace", () => save(true));
on("verify", () => ask("verify", typedInputs()));
on("connect", async () => {
  if (part("address").value) await ask("useAddress", part("address").value);
  await showServer();
});
// The offer to replace holds only for the name that was refused.
part("name").addEventListener("input", () => (part("taken").hidden = true));
chrome.storage.session.onChanged.addListener(show);
show();
showServer();

export {};
