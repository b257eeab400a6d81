package browse_test

import (
	"slices"
	"strings"
	"testing"

	"apimemcp/internal/learn"
	"apimemcp/internal/learn/browse"
	"apimemcp/internal/testsite"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

func TestDokuWiki(t *testing.T) {
	t.Parallel()
	wiki := testsite.DokuWiki(t)
	t.Run("search", func(t *testing.T) {
		t.Parallel()
		a := open(t, wiki.URL+"/doku.php")
		a.act(a.fill("textbox", "leaves"), enter)
		has(t, a.text, "link: oolong")
		a.finish(browse.Goal{ID: "wiki-search", Script: `[...document.querySelectorAll(".search_results dt a")].map((link) => link.title)`}, request, "nonsense q")
		if got := a.run("wiki-search", `{"q": "smoked"}`); got != `["black"]` {
			t.Error(got)
		}
	})
	t.Run("search and read", func(t *testing.T) {
		t.Parallel()
		a := open(t, wiki.URL+"/doku.php")
		a.act(a.fill("textbox", "smoked"), enter, browse.Action{Step: template.Step{Type: template.Click}, Selector: ".search_results dt a"})
		a.finish(browse.Goal{ID: "wiki-read", Script: `document.querySelector(".page h1").textContent`}, steps, "same data for a nonsense q")
		if got := a.run("wiki-read", `{"q": "pearls"}`); got != `"Oolong Tea"` {
			t.Error(got)
		}
	})
	t.Run("sign in and edit", func(t *testing.T) {
		t.Parallel()
		a := open(t, wiki.URL+"/doku.php?id=storage")
		a.act(a.click("link: Log In"))
		lacks(t, a.act(a.fill("textbox: Username", wiki.User), a.fill("password", wiki.Password), a.click("button: Log In")), wiki.Password)
		a.act(a.click("link: Edit this page"))
		text := a.fill("textbox: wikitext", "Keep it dry.")
		a.act(text, a.click("button: Save"))
		lacks(t, a.finish(browse.Goal{}, steps, "may both write"), wiki.Password)
		a.finish(browse.Goal{ID: "wiki-edit", Kind: request}, request, "not replayed")
		has(t, wiki.Page("storage"), "Keep it dry.")
		a.run("wiki-edit", `{"wikitext": "Keep it cool."}`)
		has(t, wiki.Page("storage"), "Keep it cool.")
		notOnDisk(t, wiki.Password)
	})
}

func TestPrometheus(t *testing.T) {
	t.Parallel()
	console := testsite.Prometheus(t)
	a := open(t, console)
	a.act(a.fill("textbox", "vector(6 * 7)"), a.click("button: Execute"))
	has(t, a.text, "{} | 42")
	finished := a.finish(browse.Goal{ID: "evaluate"}, request, "/api/v1/query", "nonsense expr")
	lacks(t, finished.Requests, "time=")
	has(t, a.run("evaluate", `{"expr": "2 ^ 10"}`), `"1024"`)

	capture := browse.Capture{Request: engine.Request{URL: console}, Navigate: []string{"http://localhost:1/other", "?g0.expr=1%2B1&g0.tab=1"}}
	adopted := must(a.Learn.LearnCapture(t.Context(), capture, learn.Adoption{Name: "metrics"}))
	has(t, strings.Join(adopted.Warnings, " "), "http://localhost:1/other was skipped")
	at := slices.IndexFunc(adopted.Templates, func(p learn.Proposed) bool { return slices.Contains(p.Inputs, "query") })
	if at < 0 {
		t.Fatalf("%+v", adopted)
	}
	lacks(t, adopted.Templates[at].Inputs, "time")
	has(t, a.run(adopted.Templates[at].ID, `{"query": "3 * 5"}`), `"15"`)
}

func TestAVisitThatCapturesNothingSaysWhatToDo(t *testing.T) {
	t.Parallel()
	_, err := shared().Learn.LearnCapture(t.Context(), browse.Capture{Request: engine.Request{URL: testsite.New(t).Page("/plain", "Hello")}}, learn.Adoption{})
	fails(t, err, fault.NoTemplate, "Add --navigate")
}
