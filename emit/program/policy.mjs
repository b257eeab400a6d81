import net from "node:net";
import { Failure } from "./failure.mjs";

/** @param {string[]} ranges */
function addressSet(...ranges) {
  const list = new net.BlockList();
  const family = (/** @type {string} */ address) => (net.isIPv6(address) ? "ipv6" : "ipv4");
  for (const [start, bits] of ranges.map((range) => range.split("/"))) list.addSubnet(start, Number(bits), family(start));
  return (/** @type {string} */ address) => list.check(address, family(address));
}

const isLinkLocal = addressSet("169.254.0.0/16", "224.0.0.0/24", "fe80::/10", "ff02::/16");
const isPrivate = addressSet(...["0.0.0.0/32", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"], ...["::/127", "fc00::/7"]);

/**
 * The address of a URL whose host needs no look-up, else "".
 *
 * @param {URL} url
 */
export function literalAddress(url) {
  const host = url.hostname.replace(/^\[|\]$/g, "");
  if (/(^|\.)localhost\.?$/.test(host)) return "127.0.0.1";
  return net.isIP(host) ? host : "";
}

/** @param {URL} url */
export const isLoopback = (url) => /^(127\.|::1$|::ffff:7f\w\w:)/.test(literalAddress(url));

/**
 * Applies the network policy along one chain of redirects. The caller may name a private
 * address, but a public page may not send us to one, and link-local addresses are always refused.
 */
export class Trail {
  /** @param {boolean} isPublic */
  constructor(isPublic = false) {
    this.isPublic = isPublic;
  }

  /**
   * @param {URL} url
   * @param {string} [address] Unknown before the look-up, and behind a proxy.
   * @returns {string} Why the hop is refused, or "".
   */
  refusal(url, address) {
    address ||= literalAddress(url);
    if (!/^https?:$/.test(url.protocol)) return "The page leads to an address that is not http or https, which is never followed.";
    if (isLinkLocal(address)) return `${address} is a link-local address, which is never fetched.`;
    if (this.isPublic && isPrivate(address)) {
      return `A public page led to the private address ${address}. If you meant to read that page, run its URL directly.`;
    }
    return "";
  }

  /**
   * @param {URL} url
   * @param {string} [address]
   */
  admit(url, address) {
    const refusal = this.refusal(url, address);
    if (refusal) throw new Failure("denied", refusal);
  }

  /**
   * Admits and records a hop. A name whose address is unknown is taken to be public.
   *
   * @param {URL} url
   * @param {string} [address]
   */
  pass(url, address) {
    this.admit(url, address);
    this.isPublic ||= !isPrivate(address || literalAddress(url));
  }
}
