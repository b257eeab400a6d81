// Each line is an expression that both engines must give the same value for, on awkward.html.
// $ and $$ query the document, tried(f) gives f's value or the name of its error, and made(html) is a new <div>.

// The language
[..."\u00a0\ufeff\u0085\u180e\u2028\u200b\r\n"].map((c) => [/\s/.test(c), /./.test(c), /a$/m.test(`a${c}b`), `${c}a`.trim().length])
[/a\b/.test("aé"), /\w/.test("é"), /\d/.test("٣"), /k/i.test("\u212a"), /[a-z]/i.test("İ"), /σ/i.test("ς"), /\p{Sc}/u.test("€")]
[/(?:(a)|(b))+/.exec("ab"), /(?<n>a)(b)/.exec("ab"), /(a*)*/.exec("b"), /(?<=(\$))\d/.exec("$1"), new RegExp("[\\w-.]+", "g").exec("a-b")]
["a1b".split(new RegExp("(\\d)|x")), "baac".replace(/a*/g, "-"), "ab".replace(/(?<x>a)/, "$<x>$1$2$&$'$$"), "a.b".replaceAll(".", () => "$&")]
[/a/ instanceof RegExp, /a/.constructor === RegExp, new Date(0) instanceof Date, new Date(0).constructor.name, typeof Date, (() => {}) instanceof Function]
(() => { class Day extends Date { get year() { return this.getUTCFullYear(); } } return [new Day(0).year, new Day(0) instanceof Day, Date.UTC(2020, 0)]; })()
[1.005.toFixed(2), 2.5.toFixed(0), 1e21 + "", 0.1 + 0.2, 255..toString(16), 0.5.toString(36), parseFloat("1.2.3"), parseInt("0x1g"), Number(" 1e3 "), Number("1,0")]
[Array.from({ length: 45 }, (_, i) => 10 ** (i - 22)), 2 ** -3, Math.pow(1024, 3), 1.1 ** 2, 2 ** 0.5, (-2) ** 3, String(1 ** NaN), NaN ** 0, String(2n ** 70n), String(1n << 65n), "2" ** "3"]
(() => { const text = [...Array(95)].map((_, i) => String.fromCharCode(32 + i)).concat("\t", "\n", "", "ab", "Ab", "aB", "a b", "a-b", "a1", "a10", "a2"); return text.map((a) => text.map((b) => a.localeCompare(b) + 1).join("")); })()
[[3, 1, undefined, 2, 10].sort(), [3, 1, undefined, 2].sort((a, b) => b - a), [1, 2, 3].sort(() => -0), ["b", "a", "b"].toSorted((a, b) => (a > b ? 1 : -1)), [{}, { a: 1 }].sort((a, b) => a.x - b.x)]
[[1, [2, [3, [4]]]].flat(2), [1, [2, [3]]].flat(Infinity), Array(3).join("-"), [null, [1, [2]]].join(), "ab".padStart(5, "xy"), tried(() => "a".repeat(-1)), tried(() => "a".repeat(Infinity))]
["İ".toLowerCase(), "ΑΣ".toLowerCase(), "ß".toUpperCase(), "é".normalize("NFD").length, "😀".slice(0, 1), "😀".split(""), encodeURIComponent("é &"), tried(() => decodeURIComponent("%"))]
JSON.parse(' {"b": [1, -0, 1e400, 1.50, 12345678901234567890, true, null, {}, []], "2": "\\u00e9\\ud83d\\ude00\\ud800\\n\\/é", "b\\"": "", "__proto__": 1, "a": 1, "a": 2} ')
["", "{", "[1,]", "01", "'a'", '"\t"', "\ufeff1", "1 2", "nul", undefined, null, 1, " 1 "].map((text) => tried(() => JSON.parse(text)))
JSON.parse('{"a": [1, 2, {"b": 3}], "c": 4}', (key, value) => (key === "c" ? undefined : typeof value === "number" ? value * 2 : value))
[JSON.stringify({ a: [1, { b: undefined }], d: new Date(0), s: "\ud800\u2028" }, null, 2), JSON.stringify({ a: 1, b: { a: 2, c: 3 } }, ["b", "a"]), JSON.stringify({ a: 1 }, (k, v) => (k ? v + 1 : v)), JSON.stringify(undefined), tried(() => { const a = []; a.push(a); return JSON.stringify(a); })]
[JSON.stringify(document.body), JSON.stringify(document.body.dataset), JSON.stringify($$("h1")), JSON.stringify(new URL("http://a.test"))]
(() => { let n = 0; const log = []; outer: for (const a of [1, 2]) { do { if (++n > 2) break outer; continue outer; } while (0); } try { try { throw 1; } finally { log.push("f"); } } catch (e) { log.push(e); } var s = "a", t = s + s; s += t; return [n, log, s, `${s}-${t}`, String.raw`${s}\n${t}`]; })()
(() => { const { a = "x" + "y".repeat(2), ...rest } = { b: 1, ...{ c: 2 } }; const [first, ...others] = [...new Set([1, 2])]; return [a, rest, first, others, ((x, y = x + x) => x * y)(3), null?.stack, { stack: 1 }.stack]; })()
[tried(() => { throw new TypeError("mine"); }), await Promise.reject(new RangeError("mine")).catch((e) => e.message), await Promise.reject(new Error("plain")).catch(String), tried(() => null.x)]
await new Promise((done) => { const log = []; setTimeout(() => done(log), 30); setTimeout((a) => log.push(a), 0, "timer"); clearTimeout(setTimeout(() => log.push("cleared"))); setTimeout(() => { throw 1; }); queueMicrotask(() => log.push("micro")); Promise.resolve().then(() => log.push("then")); log.push("sync"); })
await new Promise((done) => { let n = 0; const id = setInterval(() => { if (++n === 3) { clearInterval(id); done(n); } }, 1); })
(() => { class A { #x = 1; static s = "a" + String(2); y = this.#x + this.#x; get x() { return this.#x ** 2 } } class B extends A { constructor(...a) { super(...a); this.z = super.x + this.y } } return [new B().z, A.s] })()
await (async () => { const out = []; for await (const x of [Promise.resolve(1), 2]) out.push(x); return out })()
[...(function* () { try { let a = (yield 1) + (yield 2); yield* [3] } finally { yield 4 } })()]
(() => { const fs = []; for (let i = 0; i < 3; i++) fs.push(() => i); for (const j of [1,2]) fs.push(() => j); return fs.map(f => f()) })()
(() => { const o = { a: 1 }; let n = 0; o[(n++, "a")] += o.a; o.b ??= o.a * o.a; o.a <<= o.a; return [o, n] })()
(() => { var [a, b = a + a] = [1], { c = `${a}${b}` } = {}; [a, b] = [b, a]; [a, ...b] = [1, 2, 3]; ({ a, ...c } = { a: 5, z: 1 }); return [a, b, c] })()
(() => { switch (1) { case 1: try { break } finally { } } a: { try { break a } catch { } } return (() => { try { return 1 } catch { } finally { } })() })()
[new Date(2020, 0, 15, 10).toISOString(), new Date("2020-01-15").getDay(), new Date(NaN) + "", new Date(null).getTime(), new Date(undefined).getTime(), new Date(new Date(5)).getTime(), new Date(2020,0,1).toDateString(), new Date(0).toJSON(), Date.now() > 0, new Date(5) - 1, new Date(1e12).toUTCString(), new Date(0).getTimezoneOffset()]
["a-b".replace(/-(.)/, (_, c) => c.toUpperCase()), "x".substr(-1), "abc".at(-1), "a".codePointAt(0), "ab".lastIndexOf("b", NaN), "a b".split(" ", 1), "é".match(/\p{L}/u).index, "aXb".search(/x/i), "a".match("a+")[0]]
[Number("1_000"), +"", +" ", +"$1", +"1e", Number.parseFloat(".5e1x"), parseInt("08"), parseInt(1e21), (1234.5678).toFixed(1), (0.000001234).toString(), 1e100.toString(), (25).toString(2), Math.round(-2.5), Math.trunc(-0.2), 5 % -2, -5 % 5, 7 / 2 | 0]
[Object.keys([1,,2]), Object.entries("ab"), Object.assign({}, "a", null, [2]), [1,2,3].with(0, 5), [3,1].toSorted(), [[1],[2]].flatMap(x => x), Array(2).fill().map((_, i) => i), [1,2].findLast(x => x), Map.groupBy([1,2], x => x % 2)]
[await Promise.any([Promise.reject(1), 2]), await Promise.race([1]), (await Promise.allSettled([Promise.reject(new Error("x"))]))[0].reason.message, await Promise.resolve(1).finally(() => 2), Object.keys(Promise.withResolvers())]
[Object.keys(new Error("x")), JSON.stringify(new Error("x")), (() => { try { null.x } catch (e) { return [JSON.stringify(e), e instanceof TypeError, Object.keys(e)] } })(), (() => { try { $("[") } catch (e) { return [e instanceof SyntaxError, e instanceof Error, Object.keys(e), Object.prototype.toString.call(e)] } })()]
["a".repeat("3"), "ab".padEnd(null), [1,2].join(undefined), Array.from("ab"), Array.from(new Map([[1,2]])), Array.from({length: 2, 0: 1}), String.fromCharCode.apply(null, [97]), Math.max(...[1,2]), Array.prototype.slice.call("ab"), Array.prototype.join.call(document.body.classList, "|")]
[escape("é"), unescape("%u00e9%e9"), decodeURI("%2F%C3%A9"), encodeURI("a b#é[]"), JSON.parse('"\u2028"'), JSON.stringify(1e21), JSON.stringify({toJSON(k){return k+"x"}}), JSON.stringify([new Number(1), Symbol(), ()=>1]), JSON.stringify({a:1}, null, "\t")]
[new Map([[NaN,1],[0,2],[-0,3],["a".repeat(20)+"é",1]]).size, new Set([$("h1").textContent, $("h1").textContent + "", "One twothree 😀"]).size, ({[$("h1").textContent]: 1})["One twothree 😀"], ["One twothree 😀"].includes($("h1").textContent), $("h1").textContent < "One u", (() => { switch ($("h1").textContent) { case "One twothree 😀": return 1 } return 0 })()]

// What the wrapper's shortcut writes, and what it leaves to the wrapper
({ text: "\"\\\b\f\n\r\t\x00\x1f\x7f</script>\u2028é😀", numbers: [0, -0, 1e21, 1e-7, NaN, Infinity, 0.1], 2: true, 1: false, gone: undefined, holes: [, undefined, null], "": {} })
[" \u00a0\ufeff\u2028", null, NaN, {}, [[]], { a: undefined }]
["\u0085"]
[{ "\ud800": "\udc00\ufffd" }, Object.create(null), new (class { a = 1; })(), new Number(1), new Uint8Array(2), Object.create({ inherited: 1 }), { get a() { return 1; } }]
[Math]
(function () { return arguments; })(1)
[document.body.classList, document.body.dataset, location, $$("nothing"), $("h1").classList]

// Text
[atob(" YQ== "), atob("YQ"), atob("/w"), atob("YR"), ...["Y", "YQ=", "YQ===", "é", "Y=Q="].map((text) => tried(() => atob(text))), btoa("aÿ"), tried(() => btoa("€"))]
[new TextDecoder().decode(Uint8Array.from(atob("77u/w6nigv8="), (c) => c.charCodeAt(0))), new TextEncoder().encode("é\ud800")]
["1a", "-1", "-", "--", "a b.c#", "é\0\x1f\x7f", "_[`@{"].map(CSS.escape)

// URLs
[location.pathname, location.search, location.hash, `${location}` === document.URL, location.origin === `${location.protocol}//${location.host}`, document.location === window.location, document.domain, document.baseURI]
[tried(() => new URL("/a")), tried(() => new URL("")), tried(() => new URL(null)), tried(() => new URL("a", "b")), tried(() => new URL("https://")), URL.canParse("a"), URL.parse("a"), URL.parse("a", location), new URL($("a[download]"))]
(() => { const url = new URL("http://a.test/p?a=1&b=%20~#h"), params = url.searchParams, log = []; for (const edit of [() => params.append("c", "é &*"), () => (url.search = "?z=1 2#"), () => params.set("z", 3), () => params.delete("z"), () => (url.hash = "a b"), () => (url.hash = ""), () => (url.pathname = "a b/../c?d"), () => (url.protocol = "https"), () => (url.port = 443), () => (url.port = "81"), () => (url.hostname = "b.test"), () => (url.host = "c.test"), () => (url.search = "?"), () => (url.href = "http://d.test?x=1")]) { edit(); log.push(url.href, [...params]); } return log; })()
["?a=1&a=2&b&=&&c=%zz%4&d=%E2%82&e=a+b=c%41", "??a", { a: 1, b: [2, 3] }, [["a", 1]], new URLSearchParams("x=1"), new Map([["m", 1]]), undefined, null, "a=%EF%BB%BF%FF"].map((init) => { const p = new URLSearchParams(init); return [[...p], `${p}`, p.size, p.get("a"), p.getAll("a"), p.has("a", "2")]; })
(() => { const p = new URLSearchParams("b=1&a=2&b=3&😀=1&\uffff=2"), log = []; p.sort(); p.forEach((v, k) => log.push(k, v)); p.set("b", 0); p.delete("a", "9"); return [log, [...p.keys()], p.values().toArray(), Object.fromEntries(p)]; })()

// fetch
await fetch("/echo?a=1#f", { headers: { "X-One": " 1 ", Cookie: "no=1", "User-Agent": "no" }, credentials: "include" }).then(async (r) => [r.ok, r.status, r.url, r.type, r.redirected, r.headers.get("X-TWO"), r.headers.get("set-cookie"), r.headers.has("none"), await r.clone().text(), await r.json(), r.bodyUsed, await r.text().catch((e) => e.name)])
await Promise.all(["/moved", new URL("/missing", location)].map((url) => fetch(url).then(async (r) => [r.status, r.ok, r.redirected, r.url, await r.json().catch((e) => e.name)])))
await fetch("/echo", { method: "head" }).then((r) => r.text())
await fetch("/broken").catch((e) => [e.name, e.message])

// Objects and prototypes
[$("h1") instanceof HTMLHeadingElement, $("h1") instanceof Node, $("svg") instanceof HTMLElement, document instanceof Document, $$("p") instanceof NodeList, Array.isArray($$("p")), $$("p").map, `${$("h1")}`, `${$$("p")}`, `${window}`, `${$("a[download]")}`]
["href" in $("a"), "href" in $("h1"), "querySelector" in document, $("a").hasOwnProperty("href"), Object.keys($("h1")), Object.keys($$("h1")), 0 in $$("h1"), 1 in $$("h1"), Object.keys(document.forms), Object.keys($("h1").attributes), Object.entries($("h1").classList)]
[Element.prototype.matches.call($("h1"), "h1"), [].slice.call($$("b")).length, document.querySelector.bind(document)("b").tagName, tried(() => { const { querySelector } = $("h1"); return querySelector.call({}, "b"); }), tried(() => $("h1").getAttribute()), $("h1").matches === $("a").matches, Node.ELEMENT_NODE, $("h1").TEXT_NODE]
(() => { const h1 = $("h1"); h1.mark = 1; const before = [h1.mark, Object.keys(h1), "mark" in h1]; delete h1.mark; return [before, h1.mark, new Set([h1, $("#top")]).size, h1.children === h1.children, h1.dataset === h1.dataset]; })()
(() => { NodeList.prototype.forEach = Array.prototype.forEach; NodeList.prototype.each = Array.prototype.map; return $$("b").each((b) => b.textContent); })()
[self === window, globalThis === window, top === window, window.document === document, document.defaultView === window, typeof window, typeof fetch, window.Math === Math]
(() => { const { dataset } = document.body, keys = []; for (const key in dataset) keys.push(key); return [keys, { ...dataset }, dataset["user-id"], "userId" in dataset, dataset.missing, { ...$("svg").dataset }]; })()
[Array.from(document.body.childNodes).length, Array.from(document.links, a => a.text), Object.values(document.images).length, [].concat(document.links).length, [...$$("p").entries()].length, $$("p").values().map(p => p.tagName).toArray()]
[Object.hasOwn(location, "href"), Object.hasOwn(document, "title"), document.hasOwnProperty("search"), document.body.dataset.hasOwnProperty("userId"), "length" in document.links, "forEach" in document.links, Symbol.iterator in document.links, Symbol.iterator in document.body]
[$("h1").getAttribute({ toString: () => "id" }), document.querySelector(["h1", "p"]).tagName, document.links["0"].text, document.links[1.0].text, document.links["01"], document.links[-1], $$("p").item("1").tagName]

// Lookups
[tried(() => $("a[")), tried(() => $("")), tried(() => $$("p:contains(a)")), $(null), $("b").closest("h1").id, document.getElementById(""), document.getElementById("inside"), $("template").content.getElementById("inside").textContent]
["P", "*", "linearGradient", "lineargradient", "o:p", "", ".a"].map((name) => document.getElementsByTagName(name).length)
[["b a", " a ", "A", "", "big icon"].map((names) => document.getElementsByClassName(names).length), document.getElementsByName("r").length, document.getElementsByName("top")[0].text]
[document.search.id, document.logo.src, document.logoId.src, document.top, document.forms.search.id, document.forms.f.name, document.forms.namedItem("none"), document.images.logo.name, document.links.item(99), document.links.item(-1), document.links[99], document.anchors.length, document.getElementsByTagName("*").top.tagName]
(({ search, loose }) => [search.q.value, search.r.length, search.r.value, search.elements.r[0].value, search.elements.namedItem("mail").type, search[0].name, search.outside.form === search, [...search].length, search.missing, loose.inCell.name, document.forms[1].action.tagName, document.forms[1].id.tagName, document.forms[1].children.tagName])(document.forms)
((form) => [form.pic?.type, form.elements.pic?.type])(document.forms.search)
((select) => [select[1].label, select.item(9), [...select].length, select.options.length, select.options.selectedIndex])($("select"))
((a) => [a.getAttribute("HREF"), a.getAttributeNames(), a.attributes.rel.value, a.attributes.REL?.value, a.attributes.getNamedItem("none"), a.attributes[0] === a.getAttributeNode("href"), a.attributes[0].ownerElement === a, a.hasAttributes()])($("a[download]"))
((use) => [use.getAttribute("xlink:href"), use.getAttributeNS("http://www.w3.org/1999/xlink", "href"), use.getAttributeNS(null, "href"), use.hasAttributeNS("", "x"), [...use.attributes].map((a) => [a.name, a.localName, a.namespaceURI, a.nodeType]), $("svg").getAttribute("viewbox")])($("use"))
[$("h1"), $("b"), $("p"), document, $("h1").firstChild].flatMap((a, _, all) => all.map((b) => [a.compareDocumentPosition(b), a.contains(b), a.isEqualNode(b.cloneNode(true))]))
[$("p").style.getPropertyValue("Background-Image"), $("p").style["background-image"], $("p").style.nonsense]
[1, 2, 3].flatMap((verdict) => ["nextNode", "previousNode", "parentNode", "firstChild", "lastChild", "nextSibling", "previousSibling"].map((move) => { const walker = document.createTreeWalker(document.body, 5, (node) => (/^(T[RB]|FIELD|LABEL)/.test(node.nodeName) ? verdict : 1)); return [...$$("table, td, form, legend")].map((start) => { walker.currentNode = start; return [walker[move]()?.nodeName, walker[move]()?.nodeName, walker.currentNode.nodeName].join(); }); }))
((it) => ["nextNode", "nextNode", "previousNode", "previousNode", "previousNode", "nextNode", "nextNode", "nextNode", "nextNode", "nextNode", "nextNode", "previousNode"].map((move) => it[move]()?.nodeName))(document.createNodeIterator($("h1")))
[tried(() => document.evaluate("//a[", document)), tried(() => document.evaluate("1", document, null, 7)), tried(() => document.evaluate("//a", document).stringValue), document.evaluate("1 = 1", document).booleanValue, document.evaluate("b/text()", $("h1"), null, 9).singleNodeValue.data]

// Edits, on nodes outside the page
((div) => { const live = div.children, nodes = div.childNodes, bold = div.getElementsByTagName("b"), fixed = div.querySelectorAll("b"); div.append("x", made("<b></b>").firstChild, 1); div.prepend(div.lastChild); div.firstElementChild.remove(); return [live.length, nodes.length, bold.length, fixed.length, div.innerHTML]; })(made("<b>1</b><i>2</i>"))
["before", "after", "replaceWith"].flatMap((edit) => [(n) => [], (n) => ["x"], (n) => [n[1]], (n) => [n[2], n[0]], (n) => [n[0], n[1], "x"], (n) => [n[1].firstChild]].map((pick) => { const div = made("<a>a</a><b>b</b><i>i</i>"); div.children[1][edit](...pick([...div.children])); return [div.innerHTML, div.childNodes.length]; }))
["beforeBegin", "afterbegin", "beforeend", "afterend", "else"].map((where) => { const div = made("a<b>b</b>c"), b = div.children[0]; return [tried(() => b.insertAdjacentHTML(where, "x<td>y")), tried(() => b.insertAdjacentText(where, "<")), tried(() => b.insertAdjacentElement(where, made("")).tagName), div.innerHTML, div.childNodes.length]; })
["x<i></i>y", "", "x", "<i></i>"].map((html) => { const div = made("a<b></b>c"); div.children[0].outerHTML = html; return [...div.childNodes].map((node) => node.textContent); })
[null, undefined, "", 1, "<b>"].map((value) => ["textContent", "innerHTML", "nodeValue", "data"].map((name) => { const div = made("a<b>c</b>"); (name === "data" || name === "nodeValue" ? div.firstChild : div)[name] = value; return div.innerHTML; }))
((div) => [tried(() => div.appendChild(div)), tried(() => div.removeChild(document.body)), tried(() => div.appendChild("x")), tried(() => div.setAttribute("a b", "")), div.insertBefore(document.createComment("c"), null).data, div.replaceChild(document.createTextNode("t"), div.firstChild).nodeName, div.outerHTML, div.isConnected, div.getRootNode() === div])(made("<b></b>"))
((div) => { const { classList: list, dataset } = div, found = div.getElementsByClassName("n"), log = [found.length]; list.remove("a"); log.push(div.outerHTML); list.add("a", "b", "a"); log.push(list.toggle("a"), list.toggle("c", false), list.toggle("b", true), tried(() => list.add("")), tried(() => list.toggle("a b")), list.item(0), list.value); div.firstChild.className = "n"; div.id = 1; dataset.fooBar = 2; dataset.gone = 3; delete dataset.gone; return [log, tried(() => (dataset["a-b"] = 1)), found.length, div.outerHTML]; })(made("<b></b>"))
((a) => { a.href = "x y?z"; return [a.href, a.pathname, a.outerHTML]; })(document.createElement("A"))
((area) => { area.innerHTML = "&lt;b&gt; <i>&eacute;"; return area.value; })(document.createElement("textarea"))
((template) => { template.innerHTML = "<tr><td>a"; const copy = document.importNode(template.content, true); return [template.childNodes.length, template.content.firstChild.cells.length, copy.ownerDocument === document, copy.textContent, template.outerHTML]; })(document.createElement("template"))
((doc) => [doc.title, doc.compatMode, doc.URL === document.URL, doc.location, doc.links[0].href, doc.querySelector("noscript").children.length, doc.body.firstChild.ownerDocument === doc, doc.x])(new DOMParser().parseFromString("<title>t</title><a href=b>b</a><noscript><i></i></noscript><form name=x>", "text/html"))
((doc) => { const before = doc.links[0].href; doc.querySelector("base").remove(); return [before, doc.links[0].href]; })(new DOMParser().parseFromString("<base href='http://b.test/c/'><a href=d></a>", "text/html"))
((doc) => [doc.title, doc.links[3].href, doc.compatMode, doc.body.children.length, doc.logo?.src])(document.cloneNode(true))
((d) => { d.querySelector("input").setAttribute("value", "z"); d.querySelector("textarea").textContent = "q"; d.querySelector("img").src = "n.png"; d.querySelector("a").text = "t"; return [d.querySelector("input").value, d.querySelector("textarea").value, d.innerHTML] })(made("<input><textarea>a</textarea><img><a></a>"))
