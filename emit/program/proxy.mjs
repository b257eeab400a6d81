import net from "node:net";
import querystring from "node:querystring";
import { Failure } from "./failure.mjs";
import { shared } from "./generated.mjs";
import { isLoopback } from "./policy.mjs";

/** @param {URL} url */
export function loginOf(url) {
  return { username: querystring.unescape(url.username), password: querystring.unescape(url.password) };
}

/**
 * @param {string} text A URL, or the host:port of an HTTP proxy.
 * @param {string} advice
 * @returns {NonNullable<import("playwright").BrowserContextOptions["proxy"]>}
 */
export function parseProxy(text, advice = "") {
  // Every engine lets a SOCKS proxy resolve names, which is all that the h asks for.
  const address = text.includes("://") ? text.replace(/^socks(5h)?:/i, "socks5:") : `http://${text}`;
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (!url?.hostname || !/^(https?|socks5):$/.test(url.protocol)) {
    throw new Failure("invalid_input", `The proxy must be an http://, https:// or socks5:// URL, such as http://user:password@host:3128.${advice}`);
  }
  return { server: `${url.protocol}//${url.host}`, ...(url.username && loginOf(url)) };
}

/** @param {URL} url */
export function portOf(url) {
  return Number(url.port || { "http:": 80, "https:": 443 }[url.protocol] || 1080);
}

/** Reads the variables that Chromium reads on Linux, in its order. The bypass list is in the syntax of its flag. */
function proxyRules() {
  const variable = (/** @type {string} */ name) => (process.env[name] || process.env[name.toUpperCase()] || "").trim();
  let [http, https] = ["http_proxy", "https_proxy"].map((name) => variable("all_proxy") || variable(name));
  if (!http && !https) http = https = variable("socks_server").replace(/^(?!$|.*:\/\/)/, `socks${variable("socks_version") || 5}://`);
  const bypass = (
    variable("no_proxy")
      .toLowerCase()
      .match(/[^,;\s]+/g) ?? []
  ).map((rule) => {
    const [, scheme = "", host] = /^(.*:\/\/)?(.*)/.exec(rule) ?? [];
    // In no_proxy, a name stands for every host that ends with it.
    return scheme + (net.isIPv6(host) ? `[${host}]` : /^[*<[]|\//.test(host) || net.isIP(host.split(":")[0]) ? host : `*${host}`);
  });
  return { servers: { http, https }, bypass, scripted: Boolean(variable("auto_proxy")) && !http && !https };
}

/**
 * The proxy that the environment names for a URL, if any.
 *
 * @param {URL} url
 * @param {boolean} [forBrowser] A browser can follow a proxy auto-config script by itself.
 */
export function environmentProxy(url, forBrowser = false) {
  const { servers, bypass, scripted } = proxyRules();
  // The last rule that applies decides. Without one, only loopback is direct.
  const rule = bypass.findLast((rule) => (rule === shared.proxyEverything ? isLoopback(url) : matchesBypass(rule, url)));
  if (rule ? rule !== shared.proxyEverything : isLoopback(url)) return;
  if (scripted && !forBrowser) {
    throw new Failure("unsupported", "auto_proxy names a script that only a browser can run. Name the proxy itself in ALL_PROXY or with --proxy.");
  }
  const scheme = url.protocol === "https:" ? "https" : "http";
  return servers[scheme] ? parseProxy(servers[scheme], ` Correct ALL_PROXY, ${scheme.toUpperCase()}_PROXY or SOCKS_SERVER in the environment.`) : undefined;
}

/** Holds a browser to those rules. By itself it would heed the variables only on some systems, and would speak HTTP to a SOCKS proxy. */
export function proxyFlags() {
  const { servers, bypass } = proxyRules();
  const named = Object.entries(servers)
    .filter(([, text]) => text)
    .map(([scheme, text]) => {
      try {
        return `${scheme}=${parseProxy(text).server}`;
      } catch {
        // Chromium would go direct for an address that it cannot read.
        return `${scheme}=unusable.invalid`;
      }
    });
  return named.length > 0 ? [`--proxy-server=${named.join(";")}`, `--proxy-bypass-list=${bypass.join(";")}`] : [];
}

/**
 * @param {string} rule
 * @param {URL} url
 */
function matchesBypass(rule, url) {
  const [, scheme = url.protocol, pattern] = /^(?:(.*:)\/\/)?(.*)/.exec(rule) ?? [];
  if (scheme !== url.protocol) return false;
  if (rule === "<local>") return !/[.:]/.test(url.hostname);
  const [start, bits] = pattern.split("/");
  if (net.isIP(start) && /^\d+$/.test(bits) && Number(bits) <= (net.isIPv6(start) ? 128 : 32)) {
    const [network, address] = [new net.BlockList(), url.hostname.replace(/^\[|\]$/g, "")];
    network.addSubnet(start, Number(bits), net.isIPv6(start) ? "ipv6" : "ipv4");
    return network.check(address, net.isIPv6(address) ? "ipv6" : "ipv4");
  }
  const wildcards = new RegExp(`^${pattern.replace(/[^\w*]/g, "\\$&").replaceAll("*", ".*")}$`);
  return wildcards.test(/:\d+$/.test(pattern) ? `${url.hostname}:${portOf(url)}` : url.hostname);
}
