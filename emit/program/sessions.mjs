import { AsyncLocalStorage } from "node:async_hooks";
import { secrets } from "./failure.mjs";
import { parts, storageCode, template } from "./generated.mjs";
import { isWithin } from "./options.mjs";

/** @type {AsyncLocalStorage<import("./signin.mjs").SharedSession | undefined>} */
const sessionOfRun = new AsyncLocalStorage();

/** @type {NonNullable<typeof parts.inSession>} Lets the work send the session's tokens. */
export const inSession = (parts.inSession = (session, work) => sessionOfRun.run(session, work));

parts.sessionToken = (origin, name) => {
  const { domain = "", tokens = {} } = sessionOfRun.getStore() ?? {};
  if (!Object.hasOwn(tokens, name) || !isWithin(new URL(origin), domain)) return;
  secrets.push(tokens[name]);
  return tokens[name];
};

parts.fillStorage = async (page, origins) => {
  await page.route("**/*", (route) => route.fulfill({ contentType: "text/html", body: "<title></title>" }));
  for (const storage of origins) {
    await page.goto(storage.origin);
    await page.evaluate(`(${storageCode})().fill(${JSON.stringify(storage)})`);
  }
  await page.goto("about:blank");
  await page.unrouteAll();
  await (await page.context().newCDPSession(page)).send("Page.resetNavigationHistory");
};

parts.sessionOf = async ({ json, tab }, { jar, captured }) => {
  const tokens = { ...Object.fromEntries(Object.entries(Object(JSON.parse(json))).filter(([, value]) => typeof value === "string")), ...captured };
  const domain = template.domainPattern;
  if (tab) return { domain, tokens, cookies: await tab.page.context().cookies(), storage: [JSON.parse(await tab.page.evaluate(`(${storageCode})().read()`))] };
  const text = (/** @type {string} */ bytes) => Buffer.from(bytes, "latin1").toString();
  const cookies = (jar?.cookies ?? []).map(({ name, value, domain, path, secure }) => ({ name: text(name), value: text(value), domain, path, secure }));
  return { domain, tokens, cookies, storage: [] };
};
