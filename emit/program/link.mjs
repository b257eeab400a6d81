import { Failure, show } from "./failure.mjs";

/**
 * @param {string} link
 * @param {URL} base
 */
export function resolveLink(link, base) {
  const target = URL.canParse(link, base) ? new URL(link, base) : undefined;
  if (target && /^https?:$/.test(target.protocol)) return target;
  throw new Failure("denied", `${show(base)} leads to ${JSON.stringify(show(link).slice(0, 200))}, but only http and https URLs are followed.`);
}
