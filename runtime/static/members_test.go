package static

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite interfaces.txt")

func serveAwkward(t *testing.T) string {
	page := readFile(t, "testdata/awkward.html")
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/a/b/page.html":
			_, _ = io.WriteString(w, page)
		case "/echo":
			w.Header()["X-Two"] = []string{"a", "b"}
			w.Header().Set("Set-Cookie", "hidden=1; Path=/elsewhere")
			_, _ = io.WriteString(w, "\ufeff")
			_ = json.NewEncoder(w).Encode([]any{"é", r.URL.RawQuery, r.Referer(), r.Header["X-One"], r.Header["Cookie"], r.Header["Accept"], r.UserAgent() == "no"})
		case "/moved":
			http.Redirect(w, r, "/echo", http.StatusFound)
		case "/broken":
			panic(http.ErrAbortHandler)
		default:
			http.NotFound(w, r)
		}
	}) + "/a/b/page.html?x=1#part"
}

const helpers = `const $ = (s) => document.querySelector(s), $$ = (s) => document.querySelectorAll(s);
	const tried = (f) => { try { return f() } catch (error) { return "threw " + error.name } };
	const made = (html) => Object.assign(document.createElement("div"), { innerHTML: html });`

func TestExpressionsAgree(t *testing.T) {
	var lines []string
	v := pageLoad{URL: serveAwkward(t)}
	for line := range strings.Lines(readFile(t, "testdata/expressions.js")) {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "//") {
			lines, v.Scripts = append(lines, line), append(v.Scripts, function(helpers+"return "+line))
		}
	}
	ask := askStatic(t, v.URL)
	for i, theirs := range askChromium(t, v)[0] {
		if strings.HasPrefix(theirs, "script_error") {
			t.Errorf("%.100s: %s", lines[i], theirs)
		} else if diff := difference(ask(v.Scripts[i]), theirs); diff != "" {
			t.Errorf("%.100s%s", lines[i], diff)
		}
	}
}

// sweep compares, for each case, what the function makes of it. The static engine may decline
// single cases; their number is returned.
func sweep(t *testing.T, url, cases string, functions []string) (declines, total int) {
	t.Helper()
	script := func(selection, read string) string {
		return function(helpers + "const cases = " + cases + "; return cases" + selection + ".map(" + read + ")")
	}
	v := pageLoad{URL: url}
	for _, read := range functions {
		v.Scripts = append(v.Scripts, script("", read))
	}
	split := func(answer string) (items []json.RawMessage) {
		_, list, _ := strings.Cut(answer, ":")
		if err := json.Unmarshal([]byte(list), &items); err != nil {
			t.Fatalf("%.300s", answer)
		}
		return items
	}
	ask := askStatic(t, url)
	for f, answer := range askChromium(t, v)[0] {
		theirs := split(answer)
		total += len(theirs)
		var compare func(from, to int)
		compare = func(from, to int) {
			switch ours := ask(script(fmt.Sprintf(".slice(%d, %d)", from, to), functions[f])); {
			case !declined(ours):
				for i, item := range split(ours) {
					if diff := difference(string(item), string(theirs[from+i])); diff != "" {
						t.Errorf("case %d of …%s%s", from+i, functions[f][max(len(functions[f])-40, 0):], diff)
					}
				}
			case to-from == 1:
				declines++
				t.Logf("%.100s: %s", theirs[from], ours)
			default:
				compare(from, (from+to)/2)
				compare((from+to)/2, to)
			}
		}
		compare(0, len(theirs))
	}
	return declines, total
}

func TestEveryMemberOnEveryNode(t *testing.T) {
	const nodes = `((walker, all = [document]) => { while (walker.nextNode()) all.push(walker.currentNode); return all })(document.createTreeWalker(document))`
	const show = `const show = (v) => v instanceof Node ? "node " + cases.indexOf(v) : typeof v !== "object" || !v ? [typeof v, v] :
		v instanceof SVGAnimatedString ? v.baseVal : v instanceof CSSStyleDeclaration ? "style" : v instanceof DOMStringMap ? { ...v } :
		v === window || v === location ? "global" : ["" + v, ...[...v].map(show)];`
	// Each member is read on the classes that model it.
	owners := map[string][]string{}
	for _, class := range catalog().classes {
		for name, m := range class.load().members {
			if m.get != nil && m.constant == nil && class.inChromium("nodeType") && name != "readyState" {
				owners[name] = append(owners[name], class.name)
			}
		}
	}
	var functions []string
	for _, name := range slices.Sorted(maps.Keys(owners)) {
		functions = append(functions,
			fmt.Sprintf(`(node) => { %s return %q.includes(" " + node.constructor.name + " ") ? [node.nodeName, show(node.%s)] : node.constructor.name }`,
				show, " "+strings.Join(owners[name], " ")+" ", name))
	}
	for name := range styleMembers() {
		functions = append(functions, fmt.Sprintf(`(node) => node.style?.[%q]?.length ? node.style[%[1]q] : 0`, strings.Replace(name, "getPropertyValue", "none", 1)))
	}
	if declines, total := sweep(t, serveAwkward(t), nodes, functions); declines > 30 {
		t.Errorf("%d of %d readings were declined", declines, total)
	}
}

// The list was made by testdata/interfaces.js.
func TestInterfacesAreChromiums(t *testing.T) {
	answer := askChromium(t, pageLoad{serveAwkward(t), []string{function(readFile(t, "testdata/interfaces.js"))}})[0][0]
	var current string
	if err := json.Unmarshal([]byte(strings.TrimPrefix(answer, "data:")), &current); err != nil {
		t.Fatal(answer)
	}
	if *update {
		must(0, os.WriteFile("interfaces.txt", []byte(current), 0o644))
		return
	}
	for line := range strings.Lines(current) {
		words := strings.Fields(line)
		if tag, ok := strings.CutPrefix(words[0], "<"); ok && catalog().tags[tag] == nil {
			t.Errorf("interfaces.txt lacks <%s>; run this test with -update", tag)
		}
		for _, name := range words[2:] {
			if !catalog().classes[words[0]].inChromium(name) {
				t.Errorf("interfaces.txt lacks %s.%s; run this test with -update", words[0], name)
			}
		}
	}
}

// A built-in that goja lacks must be declined rather than read as undefined.
func TestBuiltInsArePresentOrDeclined(t *testing.T) {
	url := serveAwkward(t)
	list := function(`return "` + strings.TrimSpace(languageGlobals) + `".split(" ").filter((name) => Object(window[name]) === window[name])
		.flatMap((name) => [name, name + ".prototype"].flatMap((path, i) => Object.getOwnPropertyNames((i ? window[name].prototype : window[name]) ?? {})
		.map((key) => JSON.stringify(key) + " in " + path + " && !!Object(" + path + "[" + JSON.stringify(key) + "])")))`)
	var probes []string
	must(0, json.Unmarshal([]byte(strings.TrimPrefix(askChromium(t, pageLoad{url, []string{list}})[0][0], "data:")), &probes))
	for _, probe := range probes {
		present, read, _ := strings.Cut(probe, " && ")
		outcome, err := runOnShop(t.Context(), "try { "+read+" } catch {} return "+present)
		if err == nil && string(outcome.JSON) != "true" {
			t.Errorf("%s is false", present)
		}
	}
	if len(probes) < 500 {
		t.Errorf("only %d built-ins were listed", len(probes))
	}
}
