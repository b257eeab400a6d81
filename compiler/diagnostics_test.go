package compiler_test

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/dop251/goja"

	"apimemcp/compiler"
	"apimemcp/compiler/diag"
	"apimemcp/runtime/template"
)

func summary(diagnostics compiler.Diagnostics) string {
	var parts []string
	for _, d := range diagnostics {
		parts = append(parts, fmt.Sprintf("%d:%d %s %s", d.Line, d.Column, d.Severity, d.Code))
	}
	return strings.Join(parts, "; ")
}

type diagnosticCase struct{ source, want, says string }

func checkDiagnostics(t *testing.T, engine template.Engine, cases []diagnosticCase) {
	t.Helper()
	for _, c := range cases {
		compiled, diagnostics := compiler.CompileScript(c.source, engine)
		text := diagnostics.Format("script.js")
		if got := summary(diagnostics); got != c.want || !strings.Contains(text, c.says) || (compiled.Code == "") != diagnostics.HasErrors() {
			t.Errorf("%.200q: got %q, want %q saying %q\n%s", c.source, got, c.want, c.says, text)
		}
	}
}

func TestSyntaxErrors(t *testing.T) {
	checkDiagnostics(t, template.Browser, []diagnosticCase{
		{"", "1:1 error empty_script", ""},
		{"```js\n// later\n```", "1:1 error empty_script", ""},
		{"'caf\xe9'", "0:0 error bad_encoding", "UTF-8"},
		{"(((", "1:3 error syntax_error", `"(" is never closed`},
		{"() => {\n  return 1\n", "1:7 error syntax_error", `"{" is never closed`},
		{"f([1, 2)", "1:8 error syntax_error", `Expected "]"`},
		{"1 +", "1:4 error syntax_error", "ends in the middle"},
		{"f('abc)\n1", "1:8 error syntax_error", "Unterminated string"},
		{"`abc", "1:5 error syntax_error", "cut short"},
		{"1 /* abc", "1:2 error syntax_error", "comments are closed"},
		{"const a = 1\r\nconst b = ;\r\n", "2:11 error syntax_error", "    const b = ;\n"},
		{"\uFEFFlet = = 1", "1:7 error syntax_error", ""},
		{"```js\n'é😀' + ;\n```", "2:8 error syntax_error", ""},
		{"'\u2028' + ;", "1:7 error syntax_error", ""},
		{"export default 1 + ;", "1:20 error syntax_error", ""},
		{"{a: 1, b: }", "1:11 error syntax_error", ""},
		{"let a; let a; let b; let b; 1", "1:12 error syntax_error; 1:26 error syntax_error", "already been declared"},
		{"() => { await f() }", "1:9 error syntax_error", "async"},
		{"const a: string = 'x'; a", "1:8 error syntax_error", "TypeScript"},
		{"f(“a b”)", "1:3 error syntax_error", "typographic"},
		{`const a = 1;\nreturn a`, "1:14 error syntax_error", "escaped twice"},
		{"'a'.match(/(/)", "1:11 error syntax_error", "not valid"},
		{"/a/d.test('') && /[z-a]/.test('')", "1:18 error syntax_error", "not valid"},
		{"(0, )", "1:5 warning syntax_error", "may not be valid"},
		{"const digits = /[0-9/g\ndigits.source", "1:16 error syntax_error", `missing "]"`},
		{"import.meta.url", "1:1 error syntax_error", ""},
		{"@sealed class A {}; 1", "1:1 error syntax_error", ""},
	})
}

func TestScriptCannotLeaveItsFunction(t *testing.T) {
	for _, source := range []string{
		"}); x; (function(){", "}, function(){", "}.call(x), async function () {", "} + function(){", "}); //", "})(x); ({",
		"}); using a = x; (async function(){", "}); import('x'); (function(){", "1 <!-- /*\n}); x; (function(){ // */",
		"a = function(){} / 1 }); x; (function(){ 1 / 1", "}", "}\n/*",
	} {
		compiled, diagnostics := compiler.CompileScript(source, template.Browser)
		if compiled.Code != "" || len(diagnostics) == 0 || diagnostics[0].Code != diag.SyntaxError {
			t.Errorf("%q: got %q\n%s", source, compiled.Code, diagnostics.Format(""))
		}
	}
}

func TestLimits(t *testing.T) {
	mustCompile(t, "'"+strings.Repeat("é", compiler.MaxScriptLength-2)+"'")
	mustCompile(t, strings.Repeat("[", 150)+strings.Repeat("]", 150))
	mustCompile(t, "let n = 0\n"+strings.Repeat("n = n + 1\nif (n) { n++ }\n", 3000)+"n")
	mustCompile(t, "["+strings.Repeat("{a: -1},", 10_000)+"]")
	checkDiagnostics(t, template.Browser, []diagnosticCase{{strings.Repeat(" ", compiler.MaxScriptLength) + "1", "0:0 error script_too_long", "100001"}})

	for _, unit := range []string{
		"(", "[", "{", "`${", "!", "a.", "a+", "a=>", "a?a:", "new ", "typeof ", "if(a)", "a:", "f()", "f``", "do ", "async ()=>\n", "typeof\n",
	} {
		_, diagnostics := compiler.CompileScript(strings.Repeat(unit, 99_000/len(unit))+"1", template.Browser)
		if len(diagnostics) != 1 || diagnostics[0].Code != diag.TooDeep {
			t.Errorf("%q repeated: %s", unit, summary(diagnostics))
		}
	}
	_, diagnostics := compiler.CompileScript(strings.Repeat("(a=", 60)+"1"+strings.Repeat(")=>1", 60), template.Browser)
	if got := summary(diagnostics); got != "1:13 error too_deep" {
		t.Errorf("default parameters: %s", got)
	}
	arrows := strings.Repeat("(a=", 60) + "1" + strings.Repeat(")=>1", 60)
	for _, source := range []string{
		"x = function(){} / " + strings.Repeat("a+", 45_000) + "1 / 1", "x = class{} / (" + arrows + ") / 1", "x = yield / '/' + (" + arrows + ") + '/'",
		"{} /'/; x = function(){} / (" + arrows + ") / 1", strings.Repeat("{} /a/;", 7),
	} {
		if _, diagnostics := compiler.CompileScript(source, template.Browser); len(diagnostics) != 1 || diagnostics[0].Code != diag.TooDeep {
			t.Errorf("%.40s: %s", source, summary(diagnostics))
		}
	}
	mustCompile(t, strings.Repeat("if (document.title) {} /['(]/.test('');", 6)+"1")
}

func TestLints(t *testing.T) {
	checkDiagnostics(t, template.Browser, []diagnosticCase{
		{"const fs = require('fs'); fs", "1:12 error node_api", "window.require"},
		{"import {load} from 'cheerio'\nprocess.env.KEY", "1:1 error node_api; 2:1 error node_api", "Remove the import"},
		{"module.exports = () => 1", "1:1 error node_api", "export default"},
		{"window.process.env", "", ""},
		{"await page.$eval('h1', el => el.textContent)", "1:7 error automation_api", "document.querySelector"},
		{"async ({page}) => {\n  await page.goto('/')\n  return page.$$eval('a', f)\n}", "2:9 error automation_api; 3:10 error automation_api", "fixedTargetUrl"},
		{"$$('a').length", "1:1 warning automation_api; 1:1 note may_write", "DevTools"},

		{"document.querySelector('a:contains(Next)').href", "1:24 error invalid_selector", "textContent.includes"},
		{"const css = `li:eq(2)`; document.body.closest(css).id", "1:13 error invalid_selector", ":nth-child"},
		{"const text = s => document.querySelector(s).id; [text('h1'), text('a:has-text(\"x\")')]", "1:67 warning invalid_selector", "CSS has no :has-text"},
		{"({q}) => document.querySelector(`a:contains(${q})`).id", "1:33 warning invalid_selector", ":contains"},
		{"document.querySelector('//h1').id", "1:24 error invalid_selector", "document.evaluate"},
		{"document.querySelector('a[href=/x]').id", "1:24 error invalid_selector", "Quote attribute"},
		{"document.body.querySelector('> p').id", "1:29 error invalid_selector", ":scope"},
		{"document.querySelector('a[title=\":contains(x)\"], :is(b):has(> i)').id", "", ""},
		{"let css = 'ul >'; css += ' li'; document.querySelector(css).id", "", ""},
		{"({matches: text => text}).matches('(((')", "", ""},

		{"document.querySelectorAll('a').map(a => a.href)", "1:32 error not_an_array", "[...document"},
		{
			"const links = document.getElementsByTagName('a');\nlinks.forEach(a => a); links.filter(Boolean)", "2:7 error not_an_array; 2:30 error not_an_array",
			"HTMLCollection",
		},
		{"document.body?.children.slice(1)", "1:25 error not_an_array", ""},
		{"document.querySelector('table').rows.map(r => r.id)", "1:38 warning not_an_array", ""},
		{"document.querySelectorAll('a').values().map(a => a.href).toArray()", "", ""},
		{"NodeList.prototype.map = [].map; document.querySelectorAll('a').map(a => a.href)", "1:20 note may_write", ""},

		{"[...document.querySelectorall('a')].length", "1:14 warning unknown_name; 1:14 note may_write", "Write querySelectorAll."},
		{"docment.title", "1:1 warning unknown_name", "Write document."},
		{"[...document.querySelectorAll('a')].map(a => a.textcontent)", "1:48 warning unknown_name", "Write textContent."},
		{"document.querySelectorAll('a').legnth", "1:32 warning unknown_name", "Write length."},
		{"document.querySelector('a').herf", "1:29 warning unknown_name", "Write href."},
		{"document.title.toLowercase()", "1:16 warning unknown_name", "Write toLowerCase."},
		{"[1].fliter(n => n)", "1:5 warning unknown_name; 1:5 note may_write", "Write filter."},
		{"JSON.prase('1')", "1:6 warning unknown_name", "Write parse."},
		{"math.PI", "1:1 warning unknown_name", "Write Math."},
		{"[path, match, Math.fround(1), document.forms, document.body.valid, ({fliter: () => 1}).fliter()]", "", ""},
		{"[locations, window.docment, JSON.parse('{}').textcontent, document.body.hasAttributes(), document.body.outerText]", "", ""},

		{"const title = document.title;", "1:1 error no_value", `such as "title"`},
		{"const n = 1;\n() => { document.title }", "2:1 error no_value", `Add "return"`},
		{"(async () => { document.title })()", "1:1 error no_value", ""},
		{"const out = [];\n[1].forEach(n => out.push(n))", "2:1 error no_value", ""},
		{"console.log(document.title)", "1:1 error no_value", ""},
		{"function a() { return 1 }\nfunction b() { return 2 }", "2:1 error no_value", ""},
		{"undefined", "1:1 warning no_value", ""},
		{"const out = [];\nfor (const a of document.links) if (a.href) out.push(a.href)", "2:1 error no_value", `such as "out"`},
		{"[...document.links].map(a => {url: a.href})", "1:1 warning no_value", "in parentheses"},
		{"$0.textContent", "1:1 warning automation_api", "DevTools"},
		{"while(1){}", "", ""},
		{"const a = []; for (;;) a.push([1])", "", ""},
		{"new Promise(() => {})", "", ""},
		{"new Promise(done => { document.body.onload = done }).catch(e => console.error(e))", "", ""},
		{"() => { throw new Error('no') }", "", ""},
		{"() => { if (document.title) return 1 }", "", ""},

		{"1;\nfetch('/', {method: 'POST'}); buy()", "2:1 note may_write", `the method "POST"`},
	})
}

func TestObstaclesDependOnTheEngine(t *testing.T) {
	const source = "const a = document.body.innerText + document.head.innerText;\n[a, window.__DATA__]"
	checkDiagnostics(t, template.Static, []diagnosticCase{
		{source, "1:25 error needs_browser; 2:12 error needs_browser", "use textContent"},
		{"document.body.click(); 1", "1:15 error needs_browser", "only reads"},
		{"const f = 1; async function* g() {}; f", "1:14 error needs_browser", "async generators"},
		{"try { typeof Intl } catch { 0 }", "1:14 error needs_browser", ""},
	})
	checkDiagnostics(t, template.Auto, []diagnosticCase{{source, "1:25 warning needs_browser; 2:12 warning needs_browser", ""}})
	checkDiagnostics(t, template.Browser, []diagnosticCase{{source, "", ""}})
	if got, want := mustCompile(t, source).NeedsBrowser, "The static engine does not support innerText (line 1)"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFormat(t *testing.T) {
	definition := valid()
	definition.Engine, definition.Source = "fast", "1;\n\t'商\x1b' + require"
	_, diagnostics := compiler.Compile(definition)
	want := `engine: error: There is no engine "fast". [invalid_setting]
  Use one of "browser", "static", "auto"; the first is the default.
shop.js:2:9: error: require belongs to Node.js, but a script runs inside the page. [node_api]
    ` + "\t'商\uFFFD' + require\n    \t        ^" + `
  Use what the page has: document.querySelectorAll, DOMParser, fetch. If the page itself defines it, write window.require.
`
	if got := diagnostics.Format("shop.js"); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	encoded, err := json.Marshal(diagnostics[1])
	if keys := regexp.MustCompile(`"(\w+)":`).FindAllString(string(encoded), -1); err != nil ||
		strings.Join(keys, "") != `"severity":"code":"field":"message":"line":"column":"sourceLine":"suggestion":` {
		t.Errorf("got %s, %v", encoded, err)
	}
}

func TestCaretInALongLine(t *testing.T) {
	for _, before := range []int{0, 79, 80, 81, 82, 5000} {
		_, diagnostics := compiler.CompileScript(strings.Repeat(";", before)+"require"+strings.Repeat(";", 5000), template.Browser)
		lines := strings.Split(diagnostics.Format(""), "\n")
		if shown := []rune(lines[1]); len(shown) > 200 || shown[len(lines[2])-1] != 'r' || diagnostics[0].Column != before+1 {
			t.Errorf("after %d characters:\n%s", before, diagnostics.Format(""))
		}
	}
}

func TestDiagnosticsAreBounded(t *testing.T) {
	_, diagnostics := compiler.CompileScript(strings.Repeat("Buffer;\n", 5000)+"require", template.Browser)
	if len(diagnostics) != diag.Limit || !diagnostics.HasErrors() || diagnostics[diag.Limit-1].Code != diag.TooMany {
		t.Errorf("got %s", summary(diagnostics))
	}
}

func TestEveryCodeIsDocumented(t *testing.T) {
	codes, err := os.ReadFile("diag/codes.go")
	if err != nil {
		t.Fatal(err)
	}
	manual, err := os.ReadFile("../docs/reference/diagnostics.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, code := range regexp.MustCompile(`Code = "(\w+)"`).FindAllStringSubmatch(string(codes), -1) {
		if !regexp.MustCompile("(?m)^\\|[^|]*`" + code[1] + "`").Match(manual) {
			t.Errorf("%s is not documented", code[1])
		}
	}
}

func FuzzCompileScript(f *testing.F) {
	for _, c := range slices.Concat(forms, modernForms, traitCases(f)) {
		f.Add(c.source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		compiled, diagnostics := compiler.CompileScript(source, template.Auto)
		if (compiled.Code == "") != diagnostics.HasErrors() || len(diagnostics) > diag.Limit {
			t.Fatalf("got %q\n%s", compiled.Code, diagnostics.Format(""))
		}
		if compiled.Code == "" || compiled.NeedsBrowser != "" {
			return
		}
		// Evaluating the code must give a function and do nothing else.
		value, err := goja.New().RunString("(" + compiled.Code + ")")
		if err != nil || value.String() != compiled.Code {
			t.Fatalf("%q gave %v, %v", compiled.Code, value, err)
		}
	})
}
