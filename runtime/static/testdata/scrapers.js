// Scripts as an agent would write them. Each "// #" line starts the body of an async function.
// Chromium runs them in turn on one load of a page, so only the last may edit the page itself.

// # title and description
return {
  title: document.title,
  description: document.querySelector('meta[name="description"]')?.content ?? null,
  canonical: document.querySelector('link[rel="canonical"]')?.href ?? location.href,
  language: document.documentElement.lang || null,
};

// # Open Graph
return Object.fromEntries(
  [...document.querySelectorAll('meta[property^="og:"], meta[name^="twitter:"]')].map((m) => [m.getAttribute("property") || m.name, m.content]),
);

// # all meta tags
return Array.from(document.getElementsByTagName("meta"), ({ name, content, httpEquiv }) => ({ name, content, httpEquiv }));

// # links
return [...document.querySelectorAll("a[href]")].map((a) => ({ text: a.textContent.trim(), href: a.href, title: a.title, rel: a.rel }));

// # external hosts
const counts = {};
for (const link of document.links) {
  if (link.protocol.startsWith("http") && link.hostname !== location.hostname) counts[link.hostname] = (counts[link.hostname] || 0) + 1;
}
return Object.entries(counts).sort((a, b) => b[1] - a[1] || a[0].localeCompare(b[0]));

// # links without tracking parameters
const seen = new Set();
document.querySelectorAll("a[href*='?']").forEach((a) => {
  try {
    const url = new URL(a.getAttribute("href"), document.baseURI);
    if (!/^https?:$/.test(url.protocol)) return;
    for (const key of [...url.searchParams.keys()]) if (/^(utm_|ref$)/.test(key)) url.searchParams.delete(key);
    url.hash = "";
    seen.add(url.toString());
  } catch (error) {
    console.warn("bad link", error.message);
  }
});
return seen;

// # query parameters
return [...document.links].filter((a) => a.search).slice(0, 80).map((a) => [a.pathname, Object.fromEntries(new URLSearchParams(a.search)), a.hash]);

// # images
return [...document.images].map((img) => ({ src: img.dataset.src || img.src, alt: img.alt, width: parseInt(img.getAttribute("width"), 10) || null, srcset: img.srcset }));

// # headings outline
return [...document.querySelectorAll("h1, h2, h3, h4, h5, h6")].map((h) => ({ level: +h.tagName[1], id: h.id, text: h.textContent.replace(/\s+/g, " ").trim() }));

// # sections by heading
return [...document.querySelectorAll("h2, h3")].map((heading) => {
  const parts = [];
  for (let el = heading.nextElementSibling; el && !el.matches("h2, h3"); el = el.nextElementSibling) parts.push(el.textContent.trim());
  return { heading: heading.textContent.trim(), text: parts.join("\n").slice(0, 500) };
});

// # article text
const root = document.querySelector("article, [itemprop=articleBody], .entry-content, #content, main") || document.body;
const paragraphs = [...root.querySelectorAll("p")].map((p) => p.textContent.trim()).filter((text) => text.length > 40);
return { paragraphs, words: paragraphs.join(" ").split(/\s+/).length };

// # densest block
const scores = new Map();
for (const p of document.querySelectorAll("p")) scores.set(p.parentElement, (scores.get(p.parentElement) ?? 0) + p.textContent.length);
const [best] = [...scores].sort((a, b) => b[1] - a[1])[0] ?? [document.body];
return { tag: best.nodeName, classes: [...best.classList], html: best.innerHTML };

// # whole document
return { doctype: document.doctype?.name, mode: document.compatMode, html: document.documentElement.outerHTML };

// # body text
return document.body.textContent;

// # cleaned copy
const copy = document.body.cloneNode(true);
copy.querySelectorAll("script, style, noscript, nav, footer, iframe, form").forEach((el) => el.remove());
copy.querySelectorAll("br").forEach((br) => br.replaceWith("\n"));
return copy.textContent.split("\n").map((line) => line.trim()).filter(Boolean);

// # tables as records
return [...document.querySelectorAll("table")].map((table) => {
  const [head, ...rows] = [...table.rows].map((row) => [...row.cells].map((cell) => cell.textContent.trim()));
  return rows.map((row) => Object.fromEntries(row.map((value, i) => [head[i] || `column${i}`, value])));
});

// # table geometry
return [...document.querySelectorAll("td, th")].map((cell) => [cell.parentElement.rowIndex, cell.cellIndex, cell.colSpan, cell.rowSpan]);

// # forms
return [...document.forms].map((form) => ({
  action: form.action,
  method: form.getAttribute("method"),
  fields: [...form.elements].filter((field) => field.name).map(({ name, type, value, required, disabled }) => ({ name, type, value, required, disabled })),
}));

// # selects
return [...document.querySelectorAll("select")].map((select) => ({
  name: select.name,
  value: select.value,
  index: select.selectedIndex,
  options: [...select.options].map((option) => [option.value, option.text, option.selected]),
}));

// # labelled inputs
return [...document.querySelectorAll("input:not([type=hidden])")].map((input) => ({
  label: input.labels?.[0]?.textContent.trim() ?? input.placeholder,
  checked: input.checked,
  form: input.form?.getAttribute("id"),
  explicit: input.id ? document.querySelector(`label[for="${CSS.escape(input.id)}"]`)?.htmlFor : null,
}));

// # JSON-LD
return [...document.querySelectorAll('script[type="application/ld+json"], script[type="application/json"]')].flatMap((script) => {
  try {
    return JSON.parse(script.textContent);
  } catch {
    return [];
  }
});

// # microdata
const read = (el) => el.getAttribute("content") ?? el.dateTime ?? el.href ?? el.src ?? el.textContent.trim().slice(0, 200);
return [...document.querySelectorAll("[itemscope]")].map((scope) => ({
  type: scope.getAttribute("itemtype"),
  properties: [...scope.querySelectorAll("[itemprop]")].filter((el) => el.parentElement.closest("[itemscope]") === scope).map((el) => [el.getAttribute("itemprop"), read(el)]),
}));

// # values in inline scripts
const code = [...document.scripts].filter((script) => !script.src).map((script) => script.text).join("\n");
return {
  analytics: [...new Set(code.match(/UA-\d+-\d+/g) ?? [])],
  variables: [...code.matchAll(/var\s+(?<name>\w+)\s*=\s*(["'])(?<value>.*?)\2/g)].slice(0, 100).map(({ groups }) => ({ ...groups })),
};

// # assets
return {
  scripts: [...document.querySelectorAll("script[src]")].map((script) => [script.src, script.async, script.defer, script.type]),
  styles: [...document.querySelectorAll("link")].filter((link) => link.relList.contains("stylesheet")).map((link) => [link.href, link.media]),
  frames: [...document.querySelectorAll("iframe, embed, video, audio, source")].map((el) => el.src),
};

// # feeds and icons
return [...document.querySelectorAll('link[type*="rss" i], link[type*="atom" i], link[rel~="icon" i]')].map(({ title, href, type }) => ({ title, href, type }));

// # navigation tree
const tree = (list) =>
  [...list.querySelectorAll(":scope > li")].map((li) => ({
    label: li.querySelector(":scope > a, :scope > span")?.textContent.trim(),
    children: [...li.children].filter((child) => /^[UO]L$/.test(child.tagName)).flatMap(tree),
  }));
return [...document.querySelectorAll("ul:not(li ul)")].slice(0, 20).map(tree);

// # breadcrumbs and paging
return {
  crumbs: [...document.querySelectorAll(":is([class*=breadcrumb i], [id*=breadcrumb i]) a")].map((a) => a.text.trim()),
  next: (document.querySelector("a[rel=next], link[rel=next]") ?? [...document.links].find((a) => /\bnext\b|»/i.test(a.textContent)))?.href ?? null,
};

// # teasers
return [...document.querySelectorAll(":is(li, article, div):has(> a img):has(h2, h3, h4, p)")].slice(0, 50).map((card) => ({
  title: card.querySelector("h2, h3, h4, p").textContent.trim(),
  url: card.querySelector("a").href,
  image: card.querySelector("img").src,
}));

// # byline and date
const time = document.querySelector("time[datetime]")?.dateTime ?? document.querySelector("meta[property='article:published_time']")?.content;
return {
  author: document.querySelector("[rel=author], .author, .byline")?.textContent.replace(/^\s*by\s+/i, "").trim(),
  published: /^\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)$/.test(time) ? new Date(time).toISOString() : time,
};

// # dates in prose
const dates = document.body.textContent.match(/\b(January|February|March|April|May|June|July|August|September|October|November|December) \d{1,2}, 20\d\d/g) ?? [];
return dates.map((text) => new Date(`${text} 12:00 UTC`)).sort((a, b) => a - b);

// # prices
const prices = [...document.body.textContent.matchAll(/([$€£])\s?(\d[\d,]*(?:\.\d+)?)/g)].map(([, currency, amount]) => ({ currency, amount: parseFloat(amount.replaceAll(",", "")) }));
const total = prices.reduce((sum, { amount }) => sum + amount, 0);
return { prices, mean: (total / prices.length).toFixed(2), rounded: Math.round(total * 100) / 100, highest: Math.max(0, ...prices.map((price) => price.amount)) };

// # contacts
return {
  mail: [...document.querySelectorAll('a[href^="mailto:"]')].map((a) => a.href.slice(7).split("?")[0]),
  inText: document.body.textContent.match(/\b[\w.+-]{1,40}@[\w-]+\.[a-z]{2,}\b/gi),
  social: [...document.links].map((a) => a.href).filter((href) => /(twitter|facebook|linkedin)\.com/.test(href)),
};

// # word frequencies
const words = [...document.querySelectorAll("p")].flatMap((p) => p.textContent.toLowerCase().normalize("NFKD").match(/\p{L}{4,}/gu) ?? []);
return Object.entries(Object.groupBy(words, (word) => word)).map(([word, all]) => [word, all.length]).sort((a, b) => b[1] - a[1]).slice(0, 30);

// # data attributes
return [...document.querySelectorAll("body *")].filter((el) => Object.keys(el.dataset).length).map((el) => ({ tag: el.localName, ...el.dataset }));

// # all attributes
return [...document.querySelectorAll("a, img, input, svg, svg *")].slice(0, 400).map((el) => [...el.attributes].map(({ name, value }) => `${name}=${value}`));

// # class census
var census = {};
var all = document.getElementsByTagName("*");
for (var i = 0; i < all.length; i++) {
  if (typeof all[i].className !== "string") continue;
  all[i].classList.forEach(function (name) {
    census[name] = (census[name] || 0) + 1;
  });
}
return census;

// # interfaces
return [...new Set([...document.querySelectorAll("*")].map((el) => `${el.tagName} ${el.constructor.name} ${el instanceof HTMLElement}`))];

// # CSS paths
const path = (el) => (el.id ? `#${CSS.escape(el.id)}` : el.parentElement ? `${path(el.parentElement)} > :nth-child(${[...el.parentElement.children].indexOf(el) + 1})` : ":root");
return [...document.querySelectorAll("h1, h2, img")].slice(0, 30).map((el) => [path(el), document.querySelector(path(el)) === el]);

// # own text
return [...document.querySelectorAll("li, dd, span")].slice(0, 300).map((el) =>
  [...el.childNodes].filter((node) => node.nodeType === Node.TEXT_NODE).map((node) => node.nodeValue.trim()).join(" "),
);

// # text by TreeWalker
const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT, {
  acceptNode: (node) => (node.parentElement.closest("script, style, noscript") || !node.data.trim() ? NodeFilter.FILTER_REJECT : NodeFilter.FILTER_ACCEPT),
});
const texts = [];
while (walker.nextNode()) texts.push(walker.currentNode.textContent.trim());
return texts;

// # comments
const iterator = document.createNodeIterator(document, NodeFilter.SHOW_COMMENT);
const comments = [];
for (let node; (node = iterator.nextNode()); ) comments.push(node.data);
return comments;

// # XPath snapshot
const found = document.evaluate("//div[contains(@class, 'content') or contains(@id, 'main')]//a[normalize-space()]/@href", document, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE, null);
return Array.from({ length: found.snapshotLength }, (_, i) => found.snapshotItem(i).value);

// # XPath values
const evaluate = (expression, type) => document.evaluate(expression, document, null, type, null);
const items = [];
for (let result = evaluate("//ul/li[last()]", XPathResult.ANY_TYPE), node; (node = result.iterateNext()); ) items.push(node.textContent);
return {
  heading: evaluate("normalize-space(//h1)", XPathResult.STRING_TYPE).stringValue,
  links: evaluate("count(//a[starts-with(@href, 'http')])", XPathResult.NUMBER_TYPE).numberValue,
  after: evaluate("//h1/following::p[1]", XPathResult.FIRST_ORDERED_NODE_TYPE).singleNodeValue?.outerHTML,
  items,
};

// # Markdown
function markdown(node) {
  if (node.nodeType === 3) return node.textContent.replace(/\s+/g, " ");
  if (node.nodeType !== 1) return "";
  const inner = () => Array.prototype.map.call(node.childNodes, markdown).join("");
  switch (node.tagName.toLowerCase()) {
    case "script": case "style": case "noscript": return "";
    case "h1": case "h2": case "h3": return `\n${"#".repeat(node.tagName[1])} ${inner()}\n`;
    case "a": return `[${inner()}](${node.getAttribute("href")})`;
    case "b": case "strong": return `**${inner()}**`;
    case "li": return `\n- ${inner()}`;
    case "p": case "div": return `\n${inner()}\n`;
    default: return inner();
  }
}
return markdown(document.body).replace(/\n\s*\n/g, "\n\n").trim();

// # images inside noscript
return [...document.querySelectorAll("noscript")].flatMap((noscript) => {
  const parsed = new DOMParser().parseFromString(noscript.textContent, "text/html");
  return [...parsed.images].map((img) => img.src);
});

// # entities decoded by the parser
const scratch = document.createElement("div");
return [...document.querySelectorAll("meta[content], img[alt]")].map((el) => {
  scratch.innerHTML = el.content || el.alt || "";
  return scratch.textContent;
});

// # definition lists and quotes
return {
  terms: [...document.querySelectorAll("dt")].map((dt) => [dt.textContent.trim(), dt.nextElementSibling?.textContent.trim()]),
  quotes: [...document.querySelectorAll("blockquote, q")].map((quote) => [quote.cite, quote.textContent.trim()]),
  captions: [...document.querySelectorAll("figure")].map((figure) => figure.querySelector("figcaption")?.innerHTML),
};

// # links shown
return [...document.querySelectorAll("ul, li, a")].filter((el) => el.hidden || el.style.display === "none" || el.ariaHidden === "true").map((el) => el.className);

// # page fetched again
const response = await fetch(location.pathname, { headers: { Accept: "text/html" } });
const other = new DOMParser().parseFromString(await response.text(), "text/html");
await new Promise((resolve) => setTimeout(resolve, 1));
return [response.ok, response.headers.get("content-type"), other.title, [...other.querySelectorAll("h1, h2")].map((h) => h.textContent)];

// # page stripped in place
for (const el of document.querySelectorAll("script, style, aside, [class*=share], [class*=comment]")) el.parentNode?.removeChild(el);
for (const span of document.querySelectorAll("p span")) span.replaceWith(...span.childNodes);
for (const a of document.querySelectorAll("p a[href]")) {
  a.setAttribute("href", a.href);
  a.removeAttribute("class");
}
document.body?.normalize();
return [...document.querySelectorAll("p")].map((p) => [p.childNodes.length, p.outerHTML]);
