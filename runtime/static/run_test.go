package static

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/script"
	"apimemcp/runtime/web"
)

const shop = `<!doctype html><title>Shop</title><ul id=list><li class=item><a href="a.html">A</a><li class=item><a href="/b">B</a></ul>`

func served(body string) *web.Response {
	return &web.Response{
		URL: "http://shop.test/docs/", Status: http.StatusOK, Body: []byte(body),
		Header: http.Header{"Content-Type": {"text/html; charset=utf-8"}},
	}
}

func function(body string) string { return "async function () {" + body + "\n}" }

func jobFor(response *web.Response, body string) Call {
	target := must(web.ParseURL(response.URL))
	return Call{Code: function(body), Visit: script.Visit{Host: target.Hostname(), Path: target.EscapedPath(), Domain: target.Hostname(), Status: response.Status}}
}

func runJob(ctx context.Context, response *web.Response, job Call) (*Result, error) {
	page, err := Load(ctx, response)
	if err != nil {
		return nil, err
	}
	return page.Run(ctx, job)
}

func runOnShop(ctx context.Context, body string) (*Result, error) {
	return runJob(ctx, served(shop), jobFor(served(shop), body))
}

func wantFault(t *testing.T, err error, code fault.Code, text string) {
	t.Helper()
	if fault.CodeOf(err) != code || !strings.Contains(err.Error(), text) {
		t.Errorf("got %q error %v, want %q error with %q", fault.CodeOf(err), err, code, text)
	}
}

func TestValues(t *testing.T) {
	for body, want := range map[string]string{
		`return document.title`: `"Shop"`,
		`return [...document.querySelectorAll("a")].map((a) => a.href)`:                 `["http://shop.test/docs/a.html","http://shop.test/b"]`,
		`return async () => { await new Promise((go) => setTimeout(go, 1)); return 7 }`: `7`,
		`return (input) => input`:                                                          `{}`,
		`return { b: 1, a: undefined, c: [undefined] }`:                                    `{"b":1,"c":[null]}`,
		`return [new Map([["k", 1]]), new Set([2]), new Date(0), new URL("/x", location)]`: `[{"k":1},[2],"1970-01-01T00:00:00.000Z","http://shop.test/x"]`,
		`return { toJSON: () => "own" }`:                                                   `"own"`,
		`JSON.stringify = Array.prototype.toJSON = () => "broken"; return [new Set([1])]`:  `[[1]]`,
		`return [document.body.href, document.body.__state, "href" in document.body]`:      `[null,null,false]`,
		`total = 2; return total + window.total`:                                           `4`,
	} {
		if outcome, err := runOnShop(t.Context(), body); err != nil || string(outcome.JSON) != want {
			t.Errorf("%s: got %+v, %v; want %s", body, outcome, err, want)
		}
	}
}

func TestFailures(t *testing.T) {
	for _, test := range []struct {
		body string
		code fault.Code
		text string
	}{
		{`return`, fault.NotSerializable, "undefined"},
		{`return [0, 1, 2, { link: document.body }]`, fault.NotSerializable, "[3].link is a DOM node"},
		{`return { a: document.links }`, fault.NotSerializable, "a[0] is a DOM node"},
		{`return window`, fault.NotSerializable, "the window"},
		{`return [1n]`, fault.NotSerializable, "BigInt"},
		{`const a = {}; a.a = a; return a`, fault.NotSerializable, "a cycle"},
		{`return { f() {} }`, fault.NotSerializable, "a function"},
		{"\n\nreturn document.querySelector('h9').id", fault.Script, "null or undefined (reading 'id') (line 3)"},
		{"try {\nnull.x\n} catch (error) {\nthrow error }", fault.Script, "(reading 'x') (line 2)"},
		{"\ndocument.querySelector('a:contains(x)')", fault.Script, "not a valid selector. (line 2)"},
		{`throw Object.create(null)`, fault.Script, "threw"},
		{`return /x/v`, fault.Unsupported, "syntax"},
	} {
		_, err := runOnShop(t.Context(), test.body)
		wantFault(t, err, test.code, test.text)
	}
}

func TestUnsupportedCannotBeHidden(t *testing.T) {
	features := map[string]string{
		`document.body.innerText`:                   "use textContent",
		`document.body.offsetWidth`:                 "offsetWidth",
		`"innerText" in document.body`:              "innerText",
		`document.body.click`:                       "click",
		`document.cookie`:                           "cookie",
		`document.body.style.color`:                 "color",
		`(document.body.hidden = true)`:             "hidden",
		`(location.href = "/next")`:                 "Location.href",
		`(location = "/next")`:                      "location",
		`window.__DATA__`:                           "__DATA__",
		`"__DATA__" in window`:                      "__DATA__",
		`Object.hasOwn(globalThis, "jQuery")`:       "jQuery",
		`Object.keys(window)`:                       "globals",
		`list`:                                      "list",
		`Intl`:                                      "Intl",
		`eval`:                                      "eval",
		`new Function("return 1")`:                  "code made from text",
		`(() => {}).constructor("return 1")`:        "code made from text",
		`(1234.5).toLocaleString()`:                 "toLocaleString",
		`(1)["toLocale" + "String"]()`:              "toLocaleString",
		`new Date(0).toLocaleDateString()`:          "toLocaleDateString",
		`"" + new Date(0)`:                          "toISOString",
		`Date()`:                                    "toISOString",
		`new Date("item 1")`:                        "date format",
		`"é".localeCompare("f")`:                    "localeCompare",
		`[3, NaN, 2, 1].sort((a, b) => a - b)`:      "inconsistent",
		`[3, 2, 1].sort((a, b) => a > b)`:           "inconsistent",
		`Math.log(3)`:                               "Math.log",
		`1.1 ** 10`:                                 "power",
		`RegExp.$1`:                                 "RegExp.$1",
		`new RegExp("a", "d")`:                      "regular expression",
		`new RegExp("(?i)a")`:                       "group",
		`/(?=..(c))(a)/.exec("abc")`:                "lookaround",
		`Array.fromAsync`:                           "fromAsync",
		`new Error().stack`:                         "stack",
		`Object.getOwnPropertyNames(document.body)`: "reflection",
		`fetch("http://other.test/")`:               "another origin",
		`new DOMParser().parseFromString("<a/>", "text/xml")`:                            "text/xml",
		`(() => { try { null.x } catch (e) { return e.message } })()`:                    "message",
		`(() => { try { null.x } catch ({ message }) { return 1 } })()`:                  "message",
		`(() => { let m; try { null.x } catch (e) { console.log((m = e.message)) } })()`: "message",
		`[...document.body.style]`:                                                       "style",
		`await (async () => JSON.parse("{"))().catch(String)`:                            "message",
		`(await Promise.allSettled([(async () => null.x)()]))[0].reason.message`:         "message",
	}
	for _, disguise := range []string{
		`return @`,
		`try { return typeof (@) } catch { return 1 } finally { return 2 }`,
		`return (async () => @)().catch(() => 1)`,
		`return new Promise((done) => { setTimeout(async () => @); setTimeout(done, 5, 1) })`,
	} {
		for feature, text := range features {
			t.Run(feature, func(t *testing.T) {
				_, err := runOnShop(t.Context(), strings.Replace(disguise, "@", feature, 1))
				wantFault(t, err, fault.Unsupported, text)
			})
		}
	}
}

func TestNames(t *testing.T) {
	for name, want := range map[string]bool{"document": true, "Map": true, "HTMLAnchorElement": true, "Intl": false, "eval": false, "": false, "Map Set": false} {
		if HasGlobal(name) != want {
			t.Errorf("HasGlobal(%q) is not %v", name, want)
		}
	}
	// The compiler refuses these names on sight, so none may be one that works.
	for _, class := range catalog().classes {
		for name := range class.load().members {
			if _, declined := DeclinedMember(name); declined {
				t.Errorf("%s.%s is both modelled and declined", class.name, name)
			}
			if !class.inChromium(name) {
				t.Errorf("%s.%s is modelled, but Chromium lacks it", class.name, name)
			}
		}
	}
}

func TestInputAndConsole(t *testing.T) {
	var lines []string
	job := jobFor(served(shop), `try { null.x } catch (e) { console.warn("failed:", e.message, e) }
		console.log({ a: [1] }, document.body, undefined); return (input) => input`)
	job.Input, job.Log = json.RawMessage(`{"q": "\"); x", "__proto__": 1}`), func(line string) { lines = append(lines, line) }
	outcome, err := runJob(t.Context(), served(shop), job)
	if err != nil || string(outcome.JSON) != `{"q":"\"); x","__proto__":1}` {
		t.Errorf("got %+v, %v", outcome, err)
	}
	want := []string{
		"failed: Cannot read property 'x' of undefined TypeError: Cannot read property 'x' of undefined",
		`{"a":[1]} [object HTMLBodyElement] undefined`,
	}
	if !slices.Equal(lines, want) {
		t.Errorf("logged %q", lines)
	}
}

func TestQueries(t *testing.T) {
	outcome, err := runOnShop(t.Context(), `document.getElementById("list"); document.getElementsByClassName("gone"); document.getElementsByTagName("li");
		document.evaluate("//a", document); for (const li of document.querySelectorAll("li")) li.querySelector("[href='/b']"); return []`)
	want := map[string]int{"#list": 1, ".gone": 0, "li": 2, "//a": 2, "[href='/b']": 1}
	if err != nil || !maps.Equal(outcome.Queries, want) || !outcome.Empty {
		t.Errorf("got %+v, %v", outcome, err)
	}
	outcome, err = runOnShop(t.Context(), `for (let i = 0; i < 1000; i++) document.querySelector("#a" + i); return 1`)
	if err != nil || len(outcome.Queries) != maxQueries {
		t.Errorf("got %+v, %v", outcome, err)
	}
}

func TestReadySelector(t *testing.T) {
	for ready, problem := range map[string]string{
		"li.item": "", "css=#list a": "", "xpath=//li": "", "//a[@href]": "", "(//a)[2]": "",
		".late": "Nothing in the page", "//table": "Nothing in the page",
		"text=A": "plain CSS", "li >> a": "plain CSS", "a:has-text('A')": "plain CSS", "a:visible": "plain CSS",
	} {
		job := jobFor(served(shop), "return 1")
		job.ReadySelector = ready
		if _, err := runJob(t.Context(), served(shop), job); problem != "" {
			wantFault(t, err, fault.Unsupported, problem)
		} else if err != nil {
			t.Errorf("%s: %v", ready, err)
		}
	}
}

func TestRunsShareNothing(t *testing.T) {
	page := must(Load(t.Context(), served(shop)))
	job := jobFor(served(shop), `const seen = [document.links.length, [].mark, document.mark, NodeList.prototype.mark];
		document.links[0].remove(); Array.prototype.mark = document.mark = NodeList.prototype.mark = 1; return seen`)
	for range 2 {
		if outcome, err := page.Run(t.Context(), job); err != nil || string(outcome.JSON) != "[2,null,null,null]" {
			t.Errorf("got %+v, %v", outcome, err)
		}
	}
}

func TestDeadlineAndCancel(t *testing.T) {
	for _, body := range []string{
		`while (1) {}`,
		`for (;;) try { await null } finally { continue }`,
		`await new Promise(() => {})`,
		`await new Promise(() => setInterval(() => {}, 1))`,
		`try { /(a+)+$/.test("a".repeat(99) + "!") } catch {} return 1`,
	} {
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		_, err := runOnShop(ctx, body)
		cancel()
		wantFault(t, err, fault.Timeout, "")
	}
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(10*time.Millisecond, cancel)
	_, err := runOnShop(ctx, `while (1) {}`)
	wantFault(t, err, fault.Cancelled, "")
	waitForIdle(t)
}
