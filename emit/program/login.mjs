import crypto from "node:crypto";
import { escapeComponent, Failure, secrets } from "./failure.mjs";
import { parts, template } from "./generated.mjs";

/** @param {string} field */
const loginVariable = (field) => `APIMEMCP_LOGIN_${field.toUpperCase().replaceAll("-", "_")}`;

/**
 * A token of the session, or a field of the environment's login, if that is for this origin.
 *
 * @param {string} origin
 * @param {string} field
 */
function loginValue(origin, field) {
  const token = isToken(field) && parts.sessionToken?.(origin, field);
  if (token) return token;
  const given = (/** @type {string} */ name) => process.env[loginVariable(name)] ?? "";
  const named = given("origin")
    .split(",")
    .map((site) => site.trim().replace(/^(?!.*:\/\/)/, "https://"));
  // The username and the email stand in for each other, as they do in most forms.
  const user = given("username") || given("email");
  const basic = given("password") && Buffer.from(`${user}:${given("password")}`).toString("base64");
  const value = given(field) || (field === "username" || field === "email" ? user : field === "basic" ? basic : "");
  if (!value || !named.some((site) => URL.canParse(site) && new URL(site).origin === origin)) {
    const variables = (field === "basic" ? ["username", "password"] : [field]).map(loginVariable).join(" and ");
    const how = `set ${loginVariable("origin")}=${origin} (or several origins, with commas) and ${variables}`;
    throw new Failure("login_required", `No ${field} is given for ${origin}. If that is the right site, ${how}.`);
  }
  const secret = field === "totp" ? oneTimeCode(value) : value;
  secrets.push(secret);
  return secret;
}

parts.loginValue = loginValue;

/** @param {string} field */
const isToken = (field) => !["username", "email", "password", "totp"].includes(field);

parts.fillTokens = (url) => {
  /** @type {(slot: string, field: string) => string} */
  const fill = (slot, field) => (isToken(field) ? escapeComponent(loginValue(new URL(url, template.fixedTargetUrl).origin, field)) : slot);
  return template.allowlist ? url : url.replace(/[?#].*/s, (rest) => rest.replace(/\{vault:([A-Za-z_][\w-]*)\}/g, fill));
};

/**
 * The current code by RFC 6238.
 *
 * @param {string} seed Base 32, or an otpauth:// URL.
 */
function oneTimeCode(seed) {
  const settings = URL.canParse(seed) ? new URL(seed).searchParams : new URLSearchParams({ secret: seed });
  const letters = (settings.get("secret") ?? "").toUpperCase().replace(/[\s=-]/g, "");
  if (!/^[A-Z2-7]{9,}$/.test(letters)) throw new Failure("invalid_input", `${loginVariable("totp")} is neither a base 32 seed nor an otpauth://totp/ URL.`);
  const bits = [...letters].map((letter) => "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567".indexOf(letter).toString(2).padStart(5, "0")).join("");
  const key = Buffer.from((bits.match(/.{8}/g) ?? []).map((byte) => parseInt(byte, 2)));
  const counter = Buffer.alloc(8);
  counter.writeBigUInt64BE(BigInt(Math.floor(Date.now() / 1000 / (Number(settings.get("period")) || 30))));
  const mac = crypto
    .createHmac(settings.get("algorithm") ?? "sha1", key)
    .update(counter)
    .digest();
  const digits = Number(settings.get("digits")) || 6;
  return String(mac.readUInt32BE(mac[mac.length - 1] & 0xf) & 0x7fffffff)
    .padStart(digits, "0")
    .slice(-digits);
}

// This holds on to one element, which a locator would look for again, perhaps in a document of another origin.
parts.typeLogin = async (element, { type, vault = "password" }) => {
  await element.waitFor();
  const field = await element.elementHandle();
  const address = (await field?.ownerFrame())?.url() ?? "";
  if (!field || !/^https?:/.test(address)) throw new Failure("step_failed", "The field's frame has no http or https address, so no login is typed into it.");
  // A token belongs to the template, wherever its form is.
  const value = loginValue(new URL((isToken(vault) && template.fixedTargetUrl) || address).origin, vault);
  await (type === "fill" ? field.fill(value) : field.type(value));
};
