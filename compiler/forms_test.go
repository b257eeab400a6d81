package compiler_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/dop251/goja"

	"apimemcp/compiler"
	"apimemcp/runtime/script"
	"apimemcp/runtime/template"
)

type form struct{ source, want string }

var forms = []form{
	{`document.title`, `"Shop"`},
	{`const a=7; a`, `7`},
	{`(()=>1)()`, `1`},
	{`(async()=>4)()`, `4`},
	{`()=>2`, `2`},
	{`async()=>{return 3}`, `3`},
	{`(function(){return 5})`, `5`},
	{`function f(){return 6}; f()`, `6`},
	{`function f(){return 6}; f`, `6`},
	{`({q}) => q`, `"tea"`},
	{`document.title;`, `"Shop"`},
	{"// first\ndocument.title // last", `"Shop"`},
	{"document.title /* } */ ;;\n<!-- }", `"Shop"`},
	{"/* ( */ ( // (\n (document)).title", `"Shop"`},
	{`'just text'`, `"just text"`},
	{"`${`${1}`}}` + /[/(]/.test('(')", `"1}true"`},
	{"(String).raw`a\\b`?.length + 1", `4`},
	{`let a = 8; if (a) /\(/.test('(')`, `true`},
	{`let a = 8; (a++ / 2) / (1)`, `4`},
	{`1, 2`, `2`},
	{`this === globalThis`, `true`},
	{"//# sourceMappingURL=app.js.map\n1", `1`},

	// Completion values.
	{`if (document.title) 'yes'; else 'no'`, `"yes"`},
	{`if (!document.title) {1} else if (0) 2; else(3)`, `3`},
	{`try { JSON.parse('{') } catch { 'bad' } finally { 'ignored' }`, `"bad"`},
	{`try { ({ok: 1}) } catch (e) { ({ok: 0}) }`, `{"ok":1}`},
	{`switch (2) { case 1: 'one'; break; case 2: 'two'; break; default: 'many' }`, `"two"`},
	{`for (const n of [1, 2]) n, (n * 2)`, `4`},
	{`found: { 'early'; break found; 'late' }`, `"early"`},
	{`f(); function f() { return 9 }`, `9`},
	{`const out = []; out; const later = out.push(1)`, `[1]`},
	{`const $value = 1; if ($value) $value + 1`, `2`},
	{`{ const a = 1; a + 1 }`, `2`},
	{"const a = 1\nif (a)\n{ a }", `1`},
	{"const a = 1\ntry { a }\ncatch\n{ a }", `1`},

	// Function bodies and modules.
	{`return document.title`, `"Shop"`},
	{`if (!document.title) return 1; 2`, `2`},
	{`if (document.title) return 1; 2`, `1`},
	{`const n = await Promise.resolve(3); n * 2`, `6`},
	{`await (async () => 5)()`, `5`},
	{`for await (const n of [Promise.resolve(1)]) return n`, `1`},
	{`function f(){return 1}`, `1`},
	{`async function f({q}){return q}`, `"tea"`},
	{`function main(){return {main: twice(2)}} function twice(n){return n * 2}`, `{"main":4}`},
	{`const base = 2; const scrape = async () => base + 1;`, `3`},
	{`function(){return 1}`, `1`},
	{"const n = 2\nasync function (input) {return input.q + n};", `"tea2"`},
	{`export default () => 1`, `1`},
	{`export default {a: 1};`, `{"a":1}`},
	{"export\ndefault async function () { return later }\nconst later = 2; later + 1", `2`},
	{`export default function main() { return helper() } export function helper() { return 3 }`, `3`},
	{`export const run = () => 4`, `4`},
	{`{a:1}`, `{"a":1}`},
	{`{a:1,"b":2};`, `{"a":1,"b":2}`},
	{`{...{a: 1}}`, `{"a":1}`},
	{`{['a']: (() => { return 1; })()}`, `{"a":1}`},
	{"const title = document.title.trim()\n{ title, n: 1 }", `{"title":"Shop","n":1}`},
	{"function f()\n{ return 1 }\n{ n: f() }", `{"n":1}`},

	// Files as they are saved and pasted.
	{"\uFEFFdocument.title", `"Shop"`},
	{"const a = `x\r\ny`\r\na\r\n", `"x\ny"`},
	{"```js\ndocument.title\n```\n", `"Shop"`},
	{"\uFEFF\r\n```JavaScript \r\n{a: `1`}\r\n```", `{"a":"1"}`},
	{"~~~\n() => 1 // one\n~~~", `1`},
	{"```document.title```", `"Shop"`},
	{"#!/usr/bin/env node\n1", `1`},
	{`'use strict'; (function () { return this === undefined })()`, `true`},
	{`'use strict'; if (1) (function () { return this === undefined })()`, `true`},
	{`"use strict"; function f() { return this === undefined }`, `true`},
	{`total = 010; total`, `8`},
}

// modernForms are valid in Chromium but not in goja.
var modernForms = []form{
	{`async function* g() { yield 1; yield 2 } const out = []; for await (const n of g()) out.push(n); out`, `[1,2]`},
	{`/b/d.exec('ab').indices[0]`, `[1,2]`},
	{`if (1) /[\p{L}--[a-z]]/v.test('a')`, `false`},
	{`(await import('node:path')).sep.length`, `1`},
	{"```js\nexport default async () => `é${typeof (await import('node:path')).join}`\n```", `"éfunction"`},
}

func mustCompile(t testing.TB, source string) template.Script {
	t.Helper()
	compiled, diagnostics := compiler.CompileScript(source, template.Browser)
	if diagnostics.HasErrors() {
		t.Fatalf("%s\n%s", source, diagnostics.Format("script.js"))
	}
	return compiled
}

func runInGoja(t *testing.T, code string) string {
	t.Helper()
	vm := goja.New()
	main, err := vm.RunScript(script.FileName, "("+code+")")
	if err != nil {
		t.Fatalf("%s\n%v", code, err)
	}
	if err := vm.Set("code", main); err != nil {
		t.Fatal(err)
	}
	answer, err := vm.RunString(`var document = {title: "Shop"}; (` + script.Wrapper + `)()(code, {q: "tea"})`)
	if err != nil {
		t.Fatal(err)
	}
	return answer.Export().(*goja.Promise).Result().String()
}

func runInNode(t *testing.T, codes []string) (answers []string) {
	t.Helper()
	request, err := json.Marshal(map[string]any{"wrapper": script.Wrapper, "codes": codes})
	if err != nil {
		t.Fatal(err)
	}
	node := exec.CommandContext(t.Context(), "node", "testdata/run.mjs")
	node.Stdin, node.Stderr = bytes.NewReader(request), t.Output()
	out, err := node.Output()
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(out, &answers); err != nil || len(answers) != len(codes) {
		t.Fatalf("node printed %s: %v", out, err)
	}
	return answers
}

func TestFormsInGoja(t *testing.T) {
	for _, f := range forms {
		code := mustCompile(t, f.source).Code
		if got := runInGoja(t, code); got != "data:"+f.want {
			t.Errorf("%q became %q and gave %s, want %s", f.source, code, got, f.want)
		}
	}
}

func TestFormsInNode(t *testing.T) {
	all := slices.Concat(forms, modernForms)
	var codes []string
	for _, f := range all {
		codes = append(codes, mustCompile(t, f.source).Code)
	}
	for i, got := range runInNode(t, codes) {
		if got != "data:"+all[i].want {
			t.Errorf("%q became %q and gave %s, want %s", all[i].source, codes[i], got, all[i].want)
		}
	}
}

func TestModernFormsNeedTheBrowser(t *testing.T) {
	for _, f := range modernForms {
		if mustCompile(t, f.source).NeedsBrowser == "" {
			t.Errorf("%q is left to the static engine", f.source)
		}
	}
}

func TestSyntaxThatOnlyEsbuildParses(t *testing.T) {
	const source = "using lock = null; const é = '😀'; (document.body).innerText"
	got := mustCompile(t, source)
	if want := "async function () {using lock = null; const é = '😀'; $value = (document.body).innerText\n;var $value; return $value}"; got.Code != want {
		t.Errorf("got %q, want %q", got.Code, want)
	}
	if !got.ReadsStyles || got.NeedsBrowser == "" {
		t.Errorf("got %+v", got)
	}
}

func TestLinesKeepTheirNumbers(t *testing.T) {
	for _, source := range []string{
		"const a = null\r\n\r\na.b",
		"```js\nconst a = null\na.b\n```",
		"#!/bin/node\nconst a = null\nif (1) a.b",
		"export\ndefault\n() => null.b",
	} {
		if got := runInGoja(t, mustCompile(t, source).Code); !strings.HasSuffix(got, "(line 3)") {
			t.Errorf("%q: %s", source, got)
		}
	}
}

func TestSavedFilesCompileAlike(t *testing.T) {
	const clean = "const a = 1\nconst b = `\n`\na + b\n"
	want := mustCompile(t, clean)
	for _, source := range []string{"\uFEFF" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", "\r")} {
		if got := mustCompile(t, source); got != want {
			t.Errorf("%q: got %+v, want %+v", source, got, want)
		}
	}
}

// randomStatements writes statements in which every expression has a value of its own.
func randomStatements(random *rand.Rand, depth int, inLoop bool) string {
	var out strings.Builder
	for range 1 + random.IntN(3) {
		inner := func(inLoop bool) string { return randomStatements(random, depth-1, inLoop) }
		n := random.IntN(1_000_000)
		switch choice := random.IntN(4 + 6*min(depth, 1)); {
		case choice == 0:
			fmt.Fprintf(&out, "var v = %d;", n)
		case choice == 1 && inLoop:
			out.WriteString("break;")
		case choice == 2:
			fmt.Fprintf(&out, "(0), (%d);", n)
		case choice < 4:
			fmt.Fprintf(&out, "(%d) + 1;", n)
		case choice == 4:
			fmt.Fprintf(&out, "if (%d) {%s} else {%s}", n%2, inner(inLoop), inner(inLoop))
		case choice == 5:
			fmt.Fprintf(&out, "try {%s} finally {%s}", inner(inLoop), inner(false))
		case choice == 6:
			fmt.Fprintf(&out, "try {%s throw 1} catch {%s}", inner(inLoop), inner(inLoop))
		case choice == 7:
			fmt.Fprintf(&out, "for (const i of [1, 2]) {%s}", inner(true))
		case choice == 8:
			fmt.Fprintf(&out, "switch (%d) {case 0: %s case 1: %s}", n%2, inner(true), inner(true))
		default:
			fmt.Fprintf(&out, "{;%s}", inner(inLoop))
		}
	}
	return out.String()
}

func TestCompletionValuesAgreeWithEval(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var codes []string
	for range 600 {
		source := randomStatements(random, 3, false)
		literal, _ := json.Marshal(source)
		compiled, _ := compiler.CompileScript(source, template.Browser)
		codes = append(codes, fmt.Sprintf("() => (0, eval)(%s)", literal), cmp.Or(compiled.Code, "() => 'refused'"))
	}
	compared := 0
	answers := runInNode(t, codes)
	for i := 0; i < len(codes); i += 2 {
		if want, got := answers[i], answers[i+1]; strings.HasPrefix(want, "data:") {
			if compared++; got != want {
				t.Errorf("%s gave %s, want %s", codes[i+1], got, want)
			}
		}
	}
	if compared < 300 {
		t.Errorf("only %d scripts had a value", compared)
	}
}
