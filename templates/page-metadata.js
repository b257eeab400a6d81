// What a page says about itself: title, description, social cards, feeds and icons.
() => {
  /**
   * Sites put these names in either attribute. Where one repeats, the first counts.
   *
   * @param {string} prefix
   */
  const metaTags = (prefix) => {
    const found = new Map();
    for (const tag of document.querySelectorAll("meta[content]")) {
      const names = [tag.getAttribute("property"), tag.getAttribute("name")].map((name) => name?.trim().toLowerCase());
      const key = names.find((name) => name?.startsWith(prefix))?.slice(prefix.length);
      if (key && !found.has(key)) found.set(key, tag.getAttribute("content")?.trim());
    }
    return Object.fromEntries(found);
  };

  const links = [...document.querySelectorAll("link")].filter((link) => link.getAttribute("href"));

  return {
    title: document.title || null,
    description: document.querySelector("meta[name=description i]")?.getAttribute("content")?.trim() || null,
    canonical: links.find((link) => link.matches("[rel~=canonical]"))?.href ?? null,
    language: document.documentElement.getAttribute("lang") || null,
    openGraph: metaTags("og:"),
    twitter: metaTags("twitter:"),
    feeds: links
      .filter((link) => link.matches("[rel~=alternate]") && /\b(rss|atom|feed)\+/i.test(link.type))
      .map((link) => ({ url: link.href, type: link.type, title: link.getAttribute("title") })),
    icons: links
      .filter((link) => link.matches("[rel*=icon]"))
      .map((link) => ({ url: link.href, rel: link.rel, sizes: link.getAttribute("sizes") })),
  };
};
