/**
 * Copies the page's global data, and the document as nested arrays, since a tree that scripts have built may not survive being written as HTML.
 * An element is [name, is not rendered, [attribute, value, …], child, …]. page.go reads it.
 *
 * It goes through the prototypes: markup such as `<input name="children">` hides the members of a form or of the document.
 *
 * @returns {string} JSON, as text because it may be deeper than a result may be.
 */
function copyDocument() {
  const [MAX_DEPTH, MAX_DATA_DEPTH, MAX_VALUES] = [500, 24, 100_000];
  const TRACKING = /^(chrome|dataLayer|_(gaq|qevents|comscore|sf_async_config|paq|taboola)|google\w*|gapi|utag\w*|optimizely|NREUM|webpack\w*|__core-js\w*)$/;
  const ADVERTISING = /(^|_)ads?($|[_A-Z])|Ads?($|[_A-Z])/;

  /** @type {(example: object, name: string) => (self: any) => any} Calls the method or getter that `example` inherits. */
  function inherited(example, name) {
    for (let owner = Object.getPrototypeOf(example); owner; owner = Object.getPrototypeOf(owner)) {
      const member = Object.getOwnPropertyDescriptor(owner, name);
      const native = member?.get ?? member?.value;
      if (native) return (self) => native.call(self);
    }
    return () => null;
  }

  const html = inherited(document, "documentElement")(document) ?? document.createElement("html");
  const [firstChild, nextSibling, nodeType, nodeValue, localName, attributes, checkVisibility] = [
    "firstChild",
    "nextSibling",
    "nodeType",
    "nodeValue",
    "localName",
    "attributes",
    "checkVisibility",
  ].map((name) => inherited(html, name));
  /** @type {(text: string) => string} Old libraries replace JSON.stringify, and give arrays a toJSON. */
  const quote = (text) => `"${text.replace(/["\\]/g, "\\$&").replace(/[^ -\uffff]/g, (sign) => `\\u${(0x10000 + sign.charCodeAt(0)).toString(16).slice(1)}`)}"`;

  /** @type {(element: Element, depth: number) => string} */
  function copy(element, depth) {
    const name = localName(element);
    const pairs = Array.prototype.map.call(attributes(element), (attribute) => `${quote(attribute.name)},${quote(attribute.value)}`);
    let text = `[${quote(name)},${checkVisibility(element) === false},[${pairs.join()}]`;
    for (let child = name === "style" || depth === MAX_DEPTH ? null : firstChild(element); child; child = nextSibling(child)) {
      if (nodeType(child) === 3) text += `,${quote(nodeValue(child))}`;
      else if (nodeType(child) === 1) text += `,${copy(child, depth + 1)}`;
    }
    return `${text}]`;
  }

  /**
   * The plain data in a value, as JSON, found without running a getter. It is "" for a library or the like.
   *
   * @param {unknown} root
   */
  function copyData(root) {
    let [values, functions] = [0, 0];
    /** @type {unknown[]} */
    const ancestors = [];
    /** @type {(value: any) => string} */
    const write = (value) => {
      if (typeof value === "function") functions++;
      if (++values > MAX_VALUES || !/^(object|string|number|boolean)$/.test(typeof value)) return "";
      if (typeof value === "string") return quote(value);
      if (typeof value !== "object" || value === null) return isFinite(value) ? `${value}` : "null";
      const [isList, prototype] = [Array.isArray(value), Object.getPrototypeOf(value)];
      if (!(isList || prototype === null || prototype === Object.prototype) || ancestors.includes(value) || ancestors.length === MAX_DATA_DEPTH) return "";
      ancestors.push(value);
      const members = Object.keys(value).flatMap((key) => {
        const text = write(Object.getOwnPropertyDescriptor(value, key)?.value);
        return isList ? text || "null" : text ? `${quote(key)}:${text}` : [];
      });
      ancestors.pop();
      return isList ? `[${members.join()}]` : `{${members.join()}}`;
    };
    try {
      const text = write(root);
      return values > 2 && functions * 20 < values ? text : "";
    } catch {
      // A proxy may refuse to be read, and is then no data.
      return "";
    }
  }

  // The browser's own globals are accessors, functions or not enumerable, so none of them is taken.
  const globals = Object.keys(window).flatMap((name) => {
    const text = name.length > 60 || TRACKING.test(name) || ADVERTISING.test(name) ? "" : copyData(Object.getOwnPropertyDescriptor(window, name)?.value);
    return text ? `${quote(name)}:${text}` : [];
  });
  const [url, base] = ["URL", "baseURI"].map((name) => quote(String(inherited(document, name)(document))));
  return `{"url":${url},"base":${base},"root":${copy(html, 0)},"globals":{${globals.join()}}}`;
}
