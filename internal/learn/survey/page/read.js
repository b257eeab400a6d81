/* global takeSnapshot, copyDocument, createControls */

/** @returns {Promise<Document>} The page before its scripts ran, or an empty one. A site's Trusted Types would forbid a DOMParser. */
function servedPage() {
  return new Promise((resolve) => {
    const request = new XMLHttpRequest();
    request.open("GET", location.href);
    request.responseType = "document";
    request.onloadend = () => resolve(request.response ?? document.implementation.createHTMLDocument());
    request.send();
  });
}

/** @type {(selector: string) => Promise<boolean>} Whether the page's scripts made most of what a selector finds. */
async function isScripted(selector) {
  /** @type {(root: Document) => number} */
  const size = (root) => [...root.querySelectorAll(selector)].reduce((total, element) => total + element.textContent.length, 0);
  return 2 * size(await servedPage()) < size(document);
}

/** The addresses that the page has loaded or links to, and that are named as OpenAPI documents are. */
function findApiDocuments() {
  const named = /((openapi|swagger|api-docs)[^/]*\.(json|ya?ml)|\/v\d\/api-docs)$/i;
  const linked = [...document.querySelectorAll("a[href], link[href]")].map((link) => ({
    name: link.getAttribute("href") ?? "",
    isDeclared: link.matches("[rel~=service-desc]"),
  }));
  const shown = [...document.querySelectorAll("[spec-url], #swagger-ui[data-source]")].map((viewer) => ({
    name: viewer.getAttribute("spec-url") ?? viewer.getAttribute("data-source") ?? "",
    isDeclared: true,
  }));
  const loaded = performance.getEntriesByType("resource").map(({ name }) => ({ name, isDeclared: false }));
  return [...linked, ...shown, ...loaded]
    .flatMap(({ name, isDeclared }) => {
      const address = URL.parse(name, document.baseURI);
      return address?.origin === location.origin && (isDeclared || named.test(address.pathname)) ? address.href : [];
    })
    .slice(0, 3);
}

/**
 * Describes the current page, which it only reads. reading.go has the result's type.
 *
 * @param {{known: string[], hybrid: boolean}} options
 */
async function readPage({ known, hybrid }) {
  const [page, copied] = [takeSnapshot(), copyDocument()];
  const controls = createControls(page, known);
  const forms = controls.forms();
  const posts = forms.filter(({ method, unusual, key }) => hybrid && method === "POST" && !unusual && !known.includes(key));
  const served = posts.length > 0 ? await servedPage() : undefined;

  /** @type {(form: typeof forms[0]) => boolean} A script may have added a field, or filled one in. */
  const isServed = ({ fields, carried }) =>
    [...(served?.forms ?? [])].some((other) => {
      /** @type {(name: string) => HTMLInputElement[]} */
      const named = (name) =>
        [...other.querySelectorAll("input, select, textarea")].flatMap((field) =>
          field.getAttribute("name") === name ? /** @type {HTMLInputElement} */ (field) : [],
        );
      return (
        fields.every(({ name }) => named(name).length > 0) && carried.every(([name, value]) => named(name).length === 1 && !named(name)[0].value === !value)
      );
    });

  return {
    title: page.title.slice(0, 120).toWellFormed(),
    document: copied,
    forms: forms.map((form) => ({ ...form, plain: posts.includes(form) && isServed(form) })),
    buttons: controls.buttons(),
    links: controls.links(),
    openers: controls.openers(),
    actions: controls.actions(),
    entries: controls.entries(),
    anchors: controls.anchors(),
    text: controls.shown(),
    isBare: page.query("title, script[src], style, link[rel~=stylesheet]").length === 0,
    isProse:
      page
        .tagged(/^(p|pre)$/)
        .filter((box) => !box.boilerplate && !box.element.closest("form, li, td"))
        .reduce((total, box) => total + box.text, 0) > 200,
    apiDocuments: findApiDocuments(),
  };
}

/** The page's heading and links. */
function readAnchors() {
  const page = takeSnapshot();
  const heading = page.tagged(/^h1$/).find((box) => box.text > 0 && !box.boilerplate);
  return { heading: heading && page.text(heading).slice(0, 200).toWellFormed(), anchors: createControls(page, []).anchors() };
}

/** @param {string} url */
function readLink(url) {
  return createControls(takeSnapshot(), []).linkTo(url) ?? null;
}

/** Copies a page of results once it has stopped growing. */
async function readResults() {
  const MAX_TURNS = 5;
  let turn = 0;
  for (let seen = -1; turn < MAX_TURNS && seen !== document.body.textContent.length; turn++) {
    seen = document.body.textContent.length;
    await new Promise((resume) => setTimeout(resume, 500));
  }
  return { document: copyDocument(), text: document.body.innerText.slice(0, 200_000).toWellFormed(), unfinished: turn === MAX_TURNS };
}
