/* global takeSnapshot, createControls, createContent */

/** The first thing that the page's JSON-LD is about, other than the site itself, with the usual members that it has. */
function findLinkedData() {
  const FRAME = /Page$|List$|^(WebSite|Organization|Corporation|Brand|Blog|ImageObject|SiteNavigationElement)$/;
  const PATHS = {
    title: ["headline", "name"], description: ["description"], sku: ["sku"], brand: ["brand.name", "brand"], price: ["offers.price", "offers.lowPrice"],
    currency: ["offers.priceCurrency"], availability: ["offers.availability"], rating: ["aggregateRating.ratingValue"], author: ["author.name", "author"],
    published: ["datePublished", "datePosted"], starts: ["startDate"], location: ["location.name"], image: ["image.url", "image"],
  };
  /** @type {any[]} */
  const nodes = [...document.querySelectorAll("script[type='application/ld+json']")].flatMap((script) => {
    try {
      return [JSON.parse(script.textContent)].flat().flatMap((node) => node?.["@graph"] ?? node);
    } catch {
      return [];
    }
  });
  /** @type {(node: any) => string} */
  const typeOf = (node) => String([node?.["@type"]].flat()[0] ?? "");
  const subject = nodes.find((node) => /^\w{2,40}$/.test(typeOf(node)) && !FRAME.test(typeOf(node)));
  if (!subject || nodes.filter((node) => typeOf(node) === typeOf(subject)).length > 2) return undefined;
  /** @type {(path: string) => boolean} */
  const isStated = (path) => /^(string|number)$/.test(typeof path.split(".").reduce((value, key) => [value?.[key]].flat()[0], subject));
  const values = Object.entries(PATHS).flatMap(([name, paths]) => paths.filter(isStated).slice(0, 1).map((path) => ({ name, path })));
  return { type: typeOf(subject), values };
}

/** The page before its scripts ran, or an empty one. */
async function servedPage() {
  const source = await fetch(location.href, { cache: "force-cache" }).then((response) => response.text(), () => "");
  return new DOMParser().parseFromString(source, "text/html");
}

/** @type {(served: Document, selector: string) => boolean} */
function isScripted(served, selector) {
  /** @type {(root: Document) => number} */
  const size = (root) => [...root.querySelectorAll(selector)].reduce((total, element) => total + element.textContent.length, 0);
  return 2 * size(served) < size(document);
}

/** The addresses that the page has loaded or links to, and that are named as OpenAPI documents are. */
function findApiDocuments() {
  const named = /((openapi|swagger|api-docs)[^/]*\.(json|ya?ml)|\/v\d\/api-docs)$/i;
  const linked = [...document.querySelectorAll("a[href], link[href]")].map((link) => ({ name: link.getAttribute("href") ?? "", isDeclared: link.matches("[rel~=service-desc]") }));
  const shown = [...document.querySelectorAll("[spec-url], #swagger-ui[data-source]")].map((viewer) => ({ name: viewer.getAttribute("spec-url") ?? viewer.getAttribute("data-source") ?? "", isDeclared: true }));
  const loaded = performance.getEntriesByType("resource").map(({ name }) => ({ name, isDeclared: false }));
  return [...linked, ...shown, ...loaded].flatMap(({ name, isDeclared }) => {
    const address = URL.parse(name, document.baseURI);
    return address?.origin === location.origin && (isDeclared || named.test(address.pathname)) ? address.href : [];
  }).slice(0, 3);
}

/**
 * Describes the current page, which it only reads. reading.go has the result's type.
 *
 * @param {{known: string[], hybrid: boolean, isView: boolean}} options
 */
async function readPage({ known, hybrid, isView }) {
  const page = takeSnapshot();
  const controls = createControls(page, known);
  const content = createContent(page, controls.describe);
  const linked = findLinkedData();
  /** @type {{list?: {selector: string}, details?: any[]}} */
  const { list, details } = content.read(linked !== undefined, isView);
  const main = list?.selector ?? details?.at(-1).selector;
  const forms = controls.forms();
  const posts = forms.filter(({ method, unusual, key }) => hybrid && method === "POST" && !unusual && !known.includes(key));
  const served = posts.length > 0 || !known.includes(`content ${main}`) ? await servedPage() : undefined;

  /** @type {(form: typeof forms[0]) => boolean} A script may have added a field, or filled one in. */
  const isServed = ({ fields, carried }) =>
    [...(served?.forms ?? [])].some((other) => {
      /** @type {(name: string) => HTMLInputElement[]} */
      const named = (name) => [...other.querySelectorAll("input, select, textarea")].flatMap((field) => (field.getAttribute("name") === name ? /** @type {HTMLInputElement} */ (field) : []));
      return fields.every(({ name }) => named(name).length > 0) && carried.every(([name, value]) => named(name).length === 1 && !named(name)[0].value === !value);
    });

  return {
    title: page.title.slice(0, 120).toWellFormed(),
    heading: content.heading,
    type: linked?.type,
    list,
    details: details && [...(linked?.values ?? []), ...details.filter(({ name }) => !linked?.values.some((value) => value.name === name))],
    scripted: served && isScripted(served, main),
    content: main,
    forms: forms.map((form) => ({ ...form, plain: posts.includes(form) && isServed(form) })),
    buttons: controls.buttons(),
    links: controls.links(),
    words: content.words(),
    apiDocuments: findApiDocuments(),
  };
}

/**
 * Describes the results of a search for a word, if the page has any.
 *
 * @param {string} word
 */
async function readResults(word) {
  const MAX_TURNS = 5;
  let turn = 0;
  for (let seen = -1; turn < MAX_TURNS && seen !== document.body.textContent.length; turn++) {
    seen = document.body.textContent.length;
    await new Promise((resume) => setTimeout(resume, 500));
  }
  const page = takeSnapshot();
  const results = createContent(page, createControls(page, []).describe).results(word);
  return results && { results, unfinished: turn === MAX_TURNS, scripted: isScripted(await servedPage(), results.selector) };
}
