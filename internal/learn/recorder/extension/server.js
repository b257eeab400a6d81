const PROBE_MS = 3000;

/** @returns {Promise<{token: string, servers: string[], workspace: string}>} `apimemcp extension` writes it. No page can read it. */
const pairing = async () => (await fetch(chrome.runtime.getURL("pairing.json"))).json();

/**
 * Has a server show that it knows the token, so that no secret goes to another program on its port.
 *
 * @param {string} origin
 * @param {string} token
 * @param {boolean} mayBeForwarded Whether the person vouches for a tunnel, at whose end is another port.
 */
async function isOurs(origin, token, mayBeForwarded) {
  const bytes = (/** @type {string} */ text) => new TextEncoder().encode(text);
  const challenge = crypto.randomUUID();
  try {
    const response = await fetch(`${origin}/api/recordings/server?challenge=${challenge}`, {
      credentials: "omit",
      redirect: "error",
      signal: AbortSignal.timeout(PROBE_MS),
    });
    const { port, proof } = await response.json();
    const key = await crypto.subtle.importKey("raw", bytes(token), { name: "HMAC", hash: "SHA-256" }, false, ["verify"]);
    const isProved = await crypto.subtle.verify(
      "HMAC",
      key,
      Uint8Array.from(atob(proof), (byte) => byte.charCodeAt(0)),
      bytes(`${port} ${challenge}`),
    );
    return isProved && (mayBeForwarded || port === Number(new URL(origin).port || 80));
  } catch {
    return false;
  }
}

/** @returns {Promise<{origin?: string, workspace: string}>} */
export async function findServer() {
  const { token, servers, workspace } = await pairing();
  const { address } = await chrome.storage.local.get("address");
  for (const origin of typeof address === "string" ? [address, ...servers] : servers) {
    if (await isOurs(origin, token, origin === address)) return { origin, workspace };
  }
  return { workspace };
}

/** @param {string} typed A port, or an address with or without its scheme. */
export async function useAddress(typed) {
  const text = typed
    .trim()
    .replace(/^:?(\d+)$/, "127.0.0.1:$1")
    .replace(/^(?!https?:\/\/)/i, "http://");
  const address = URL.canParse(text) ? new URL(text).origin : "";
  if (!address || !(await isOurs(address, (await pairing()).token, true))) {
    throw new Error("No paired server answers there. Check the address, or write the extension out again for that server's workspace.");
  }
  await chrome.storage.local.set({ address });
}

/** @type {(path: string, body: unknown) => Promise<{status: number, reply: any}>} */
export async function post(path, body) {
  const { origin } = await findServer();
  if (!origin) throw new Error("The server was not found, so nothing was sent. Start it and try again.");
  const headers = { Authorization: `Bearer ${(await pairing()).token}`, "Content-Type": "application/json" };
  const response = await fetch(origin + path, { method: "POST", headers, body: JSON.stringify(body), credentials: "omit", redirect: "error" });
  return { status: response.status, reply: await response.json() };
}
