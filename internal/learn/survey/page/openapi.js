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
