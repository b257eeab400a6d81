/* global takeSnapshot, copyDocument, findStructures */

/** Copies the current page, and describes what a copy cannot show. It only reads. findings.go has the result's type. */
function outlinePage() {
  const page = takeSnapshot();
  return { document: copyDocument(), title: page.title, ...findStructures(page) };
}
