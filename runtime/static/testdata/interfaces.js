// Lists, from inside Chromium, the members of every interface that the static engine may meet.
// A line is "Name Parent member…"; one that starts with "<" names an element's interface.
const html = `a abbr acronym address area article aside audio b base basefont bdi bdo big blockquote body br button canvas
  caption center cite code col colgroup data datalist dd del details dfn dialog dir div dl dt em embed fieldset figcaption figure
  font footer form frame frameset h1 h2 h3 h4 h5 h6 head header hgroup hr html i iframe img input ins kbd label legend li link
  listing main map mark marquee menu meta meter nav nobr noembed noframes noscript object ol optgroup option output p param
  picture plaintext pre progress q rb rp rt rtc ruby s samp script search section select selectedcontent slot small source span
  strike strong style sub summary sup table tbody td template textarea tfoot th thead time title tr track tt u ul var video wbr xmp
  fencedframe geolocation usermedia camera microphone install model layer nolayer`.split(/\s+/);
const svg = `a animate animateMotion animateTransform circle clipPath defs desc ellipse feBlend feColorMatrix feComponentTransfer
  feComposite feConvolveMatrix feDiffuseLighting feDisplacementMap feDistantLight feDropShadow feFlood feFuncA feFuncB feFuncG
  feFuncR feGaussianBlur feImage feMerge feMergeNode feMorphology feOffset fePointLight feSpecularLighting feSpotLight feTile
  feTurbulence filter foreignObject g image line linearGradient marker mask metadata mpath path pattern polygon polyline
  radialGradient rect script set stop style svg switch symbol text textPath title tspan use view`.split(/\s+/);
const others = `HTMLUnknownElement MathMLElement HTMLDocument DocumentFragment DocumentType Text Comment ProcessingInstruction Attr
  NodeList RadioNodeList HTMLCollection HTMLFormControlsCollection HTMLOptionsCollection NamedNodeMap DOMTokenList DOMStringMap
  SVGAnimatedString TreeWalker NodeIterator XPathResult DOMParser URL URLSearchParams Location Response Headers DOMException
  TextEncoder TextDecoder Navigator`.split(/\s+/);

const lines = new Map();
function describe(type) {
  const parent = Object.getPrototypeOf(type).prototype instanceof Object ? Object.getPrototypeOf(type) : null;
  if (parent) describe(parent);
  const own = { Location: location, HTMLDocument: { location } }[type.name] ?? {};
  const members = [...Object.getOwnPropertyNames(type.prototype), ...Object.getOwnPropertyNames(own)];
  lines.set(type.name, [parent?.name ?? "-", ...members.filter((name) => name !== "constructor").sort()].join(" "));
}
for (const [prefix, namespace, tags] of [["<", "1999/xhtml", html], ["<svg:", "2000/svg", svg]]) {
  for (const tag of tags) {
    const type = document.createElementNS(`http://www.w3.org/${namespace}`, tag).constructor;
    if (type === HTMLUnknownElement) continue;
    describe(type);
    lines.set(prefix + tag, type.name);
  }
}
for (const name of others) describe(window[name]);
const style = [];
for (const name in document.body.style) style.push(name, name.replace(/^webkit/, "Webkit").replace(/[A-Z]/g, (c) => `-${c.toLowerCase()}`));
lines.set("CSSStyleDeclaration", ["-", ...new Set(style.filter((name) => name in document.body.style).sort())].join(" "));
lines.set("Window", ["-", ...Object.keys(window).filter((name) => /^[a-z]/.test(name)).sort()].join(" "));
return [...lines].map((line) => `${line.join(" ")}\n`).sort().join("");
