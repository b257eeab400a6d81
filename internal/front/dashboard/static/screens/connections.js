import { reworded } from "../lib/advice.js";
import { at, call, get } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { field, form, input, secretInput, submitButton } from "../parts/form.js";
import { pagedList } from "../parts/list.js";
import { live } from "../parts/progress.js";
import { templateChoice } from "../parts/target.js";
import {
  button,
  card,
  cardHeader,
  detail,
  heading,
  linkButton,
  linkIfWeb,
  muted,
  notice,
  padded,
  removeButton,
  row,
  stack,
  stateLabel,
  time,
  toast,
} from "../parts/ui.js";

/** @import {Logins, Screen} from "../lib/types.js" */
/** @import {Child} from "../lib/dom.js" */

/** @type {Screen} */
export async function connections({ signal, reload }) {
  const { element } = await live(
    signal,
    () => get("/api/connections"),
    (/** @type {Logins} */ saved) => savedLists(saved, reload),
  );
  return [heading("Connections", { about: "Three ways to run a template signed in. Secrets are sealed in the vault and never shown." }), element];
}

/**
 * @template Item
 * @param {string} advice For an empty list. @param {string} name @param {Item[]} items @param {Parameters<typeof pagedList<Item>>[2]} columns
 */
const listOr = (advice, name, items, columns) => (items.length ? pagedList(name, items, columns) : padded(muted(`None yet. ${advice}`)));

/** @param {Logins} saved @param {() => Promise<void>} reload */
function savedLists(saved, reload) {
  /** @param {string} what @param {string} path @param {object} [body] */
  const forget = (what, path, body) =>
    removeButton("Forget", what, "The secret is deleted from the vault, and runs that need it will fail.", () => call("DELETE", path, body).then(reload));
  /** @param {string} text */
  const name = (text) => h("span", { class: "name clip" }, text);
  /** @param {string} id @param {string} status */
  const nextStep = (id, status) =>
    status === "open"
      ? button(
          "Confirm",
          () =>
            call("POST", at`/api/connections/${id}/confirm`, {})
              .then(tell)
              .then(reload),
          { class: "primary", "aria-label": `Confirm ${id}` },
        )
      : button(
          "Sign in",
          () =>
            call("PUT", at`/api/connections/${id}`, {})
              .then(tell)
              .then(reload),
          { "aria-label": `Sign in to ${id}` },
        );

  return stack(
    saved.problems && notice("bad", "", saved.problems.join("\n")),
    card(
      cardHeader("App connections", linkButton("Connect an app", "#/connections/new")),
      listOr("Sign in once in a window, and runs reuse that session.", "connections", saved.connections, [
        ["Connection", "", (each) => [name(each.connectionId), detail(each.domainPattern), each.error && notice("bad", "", reworded(each.error))]],
        ["State", "medium", (each) => stateLabel(each.status)],
        ["Updated", "medium muted", (each) => time(each.updatedAt)],
        ["", "long end", ({ connectionId: id, status }) => row(nextStep(id, status), forget(`the connection ${id}`, at`/api/connections/${id}`))],
      ]),
    ),
    card(
      cardHeader("Saved cookies", linkButton("Save cookies", "#/connections/cookies")),
      listOr("Paste a Cookie header from your browser, for a server with no display.", "cookies", saved.cookies, [
        ["Template", "", (each) => [name(each.templateId), detail(each.domainPattern)]],
        ["Holds", "medium", (each) => count(each.count, "cookie")],
        ["Updated", "medium muted", (each) => time(each.updatedAt)],
        ["", "long end", ({ templateId: id }) => row(forget(`the cookies of ${id}`, at`/api/templates/${id}/cookies`))],
      ]),
    ),
    card(
      cardHeader("Saved logins", linkButton("Save a login", "#/connections/login")),
      listOr("Steps that fill in a sign-in form take the password from here.", "logins", saved.logins, [
        ["Site", "", (each) => [name(each.origin), detail(each.username ?? each.email)]],
        ["Holds", "medium", (each) => [each.hasPassword && "password", each.hasTotp && "TOTP"].filter(Boolean).join(", ")],
        ["Updated", "medium muted", (each) => time(each.updatedAt)],
        ["", "long end", ({ origin }) => row(forget(`the login of ${origin}`, "/api/logins", { origin }))],
      ]),
    ),
  );
}

/** @param {{warning?: string, connection: {status: string}}} reply */
function tell({ warning, connection }) {
  toast(reworded(warning ?? "") || (connection.status === "open" ? "Sign in in the window that has opened, then press Confirm." : "Connected."));
}

/** @param {string} title @param {string} about @param {() => Promise<unknown>} send @param {Child[]} fields */
const formScreen = (title, about, send, ...fields) => [
  heading(title, { about, back: ["Connections", "#/connections"] }),
  h("div", { class: "narrow" }, card(padded(form(send, fields)))),
];

/** @type {Screen} */
export async function newConnection({ go }) {
  const id = input({ required: true, placeholder: "shop" });
  const url = input({ required: true, type: "url", placeholder: "https://shop.example/login" });
  const site = input({ placeholder: "shop.example" });
  async function connect() {
    tell(await call("PUT", at`/api/connections/${id.value.trim()}`, { loginUrl: url.value, domainPattern: site.value.trim() || undefined }));
    go("#/connections");
  }
  return formScreen(
    "Connect an app",
    "A browser window opens on the server's machine, for you to sign in.",
    connect,
    field("Name", id, "Lower-case letters, digits and hyphens."),
    field("Sign-in page", url),
    field("Site", site, "Where runs may use the session, with its subdomains. Leave it empty for the sign-in page's host."),
    row(submitButton("Open the window")),
  );
}

/** @type {Screen} */
export async function newCookies({ go }) {
  const choice = await templateChoice("");
  const cookies = secretInput({ required: true });
  async function save() {
    await call("PUT", at`/api/templates/${choice.control.value.trim()}/cookies`, { cookieString: cookies.value });
    toast("The cookies are saved. Tick “Use saved cookies” to run with them.");
    go("#/connections");
  }
  return formScreen(
    "Save cookies",
    "They are sent only to the template's own site, and replace any that it has.",
    save,
    choice.elements,
    field("Cookie header", cookies, "Copy it from a request in your browser's developer tools."),
    row(submitButton("Save")),
  );
}

/** @type {Screen} */
export async function newLogin() {
  const origin = input({ required: true, type: "url", placeholder: "https://shop.example" });
  const link = h("div", { role: "status", class: "vanishing" });
  async function request() {
    const { url } = await call("POST", "/api/logins", { origin: origin.value });
    fill(link, notice("info", "", linkIfWeb(url, "Open the form"), "It works once, for ten minutes, on the server's machine."));
  }
  return formScreen(
    "Save a login",
    "The password is typed into a one-time form, and goes straight to the vault.",
    request,
    field("Site", origin),
    row(submitButton("Get the form")),
    link,
  );
}
