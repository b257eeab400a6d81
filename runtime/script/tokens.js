/**
 * The texts that a page has stored, in its storage or in cookies that it can read, and that may be tokens.
 * Each is named after its place, as stored_auth_token is the member token of the item auth.
 */
function storedTokens() {
  const MAX_DEPTH = 4;
  /** @type {Record<string, string>} */
  const tokens = {};
  /** @type {(place: string, value: unknown, depth: number) => void} */
  function gather(place, value, depth) {
    if (typeof value === "string" && /^[\w.~+/=|:%-]{16,4096}$/.test(value)) {
      tokens[
        `stored_${place
          .toLowerCase()
          .match(/[a-z\d]+/g)
          ?.join("_")}`.slice(0, 60)
      ] ??= value;
    } else if (typeof value === "string" && depth < MAX_DEPTH) {
      try {
        gather(place, JSON.parse(value), depth + 1);
      } catch {
        // It is other text.
      }
    } else if (value && typeof value === "object" && !Array.isArray(value) && depth < MAX_DEPTH) {
      for (const [name, member] of Object.entries(value)) gather(`${place} ${name}`, member, depth + 1);
    }
  }
  for (const storage of [localStorage, sessionStorage]) {
    for (const name of Object.keys(storage).sort()) gather(name, storage.getItem(name), 0);
  }
  for (const [name, value] of new URLSearchParams(document.cookie.replaceAll("; ", "&").replaceAll("+", "%2B"))) gather(name, value, 0);
  return tokens;
}
