import { Failure } from "./failure.mjs";
import { parts } from "./generated.mjs";
import { checkAllowlist, Route } from "./route.mjs";

/** A Worker has no sockets to a web server. Its fetch resolves names, and reaches only public addresses. */
parts.Route = class extends Route {
  /** @type {Route["send"]} */
  send = async ({ method, url, headers: own, body }) => {
    if (this.proxy) throw new Failure("unsupported", "A Worker cannot use a proxy. Remove APIMEMCP_PROXY from its bindings.");
    checkAllowlist(url);
    this.trail.pass(url);
    const sent = { ...Object.fromEntries(Object.entries(own).map(([name, value]) => [name, String(value)])), "Accept-Encoding": "gzip, br" };
    this.signal?.throwIfAborted();
    this.sent++;
    const reply = await fetch(url, { method, headers: sent, body, redirect: "manual", cache: "no-store", signal: this.signal });
    /** @type {Record<string, string[]>} As Node gives them, with a character for each byte. */
    const headersDistinct = {};
    for (const [name, value] of reply.headers) (headersDistinct[name] ??= []).push(Buffer.from(value).toString("latin1"));
    const { date, "clear-site-data": cleared, "set-cookie": cookies } = headersDistinct;
    // fetch has undone the Content-Encoding.
    const headers = { date: date?.[0], "clear-site-data": cleared?.[0], "set-cookie": cookies };
    return /** @type {any} */ (Object.assign(reply.body ?? [], { statusCode: reply.status, headers, headersDistinct }));
  };
};
