// Each distinct http(s) link of a page, in the order in which it first appears.
() => {
  /** @param {string} hostname */
  const site = (hostname) => hostname.replace(/^www\./, "");

  /** @param {Element} link */
  const addressOf = (link) => {
    const href = link.getAttribute("href") ?? "";
    const hasOtherScheme = /^\s*(?!https?:)[a-z][a-z\d+.-]*:/i.test(href);
    try {
      return hasOtherScheme ? null : new URL(href, document.baseURI);
    } catch {
      return null;
    }
  };

  /** @param {Element} link */
  const textOf = (link) =>
    link.textContent?.replace(/\s+/g, " ").trim() ||
    link.getAttribute("aria-label") ||
    (link.querySelector("img[alt]") ?? link).getAttribute("alt") ||
    "";

  /** @type {Map<string, {url: string, text: string, rel: string[], internal: boolean}>} */
  const links = new Map();
  for (const link of document.querySelectorAll("a[href], area[href]")) {
    const url = addressOf(link);
    if (url?.protocol !== "http:" && url?.protocol !== "https:") continue;
    const entry = links.get(url.href) ?? { url: url.href, text: "", rel: [], internal: site(url.hostname) === site(location.hostname) };
    // A picture and a headline often link to the same page.
    entry.text ||= textOf(link);
    entry.rel = [...new Set([...entry.rel, ...(link.getAttribute("rel")?.toLowerCase().match(/\S+/g) ?? [])])];
    links.set(url.href, entry);
  }
  return [...links.values()];
};
