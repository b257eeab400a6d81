package learn_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"apimemcp/compiler"
	"apimemcp/compiler/site"
	"apimemcp/internal/learn"
	"apimemcp/internal/learn/browse"
	"apimemcp/internal/learn/claude"
	"apimemcp/internal/learn/report"
	"apimemcp/internal/testsite"
	"apimemcp/internal/workspace"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/template"
)

// changingSite serves pages through a replacer, and notes every request that is not for one of them by GET.
type changingSite struct {
	*httptest.Server
	mu       sync.Mutex
	redesign *strings.Replacer
	writes   []string
}

func newChangingSite(t *testing.T, pages map[string]string) *changingSite {
	s := &changingSite{redesign: strings.NewReplacer()}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if page, ok := pages[r.URL.Path]; ok && r.Method == http.MethodGet {
			testsite.WriteHTML(w, strings.ReplaceAll(s.redesign.Replace(page), "QUERY", r.URL.Query().Get("q")))
		} else if http.NotFound(w, r); strings.HasPrefix(r.URL.Path, "/send") {
			s.writes = append(s.writes, r.URL.Path)
		}
	}))
	t.Cleanup(func() {
		if s.Close(); s.writes != nil {
			t.Errorf("the site was written to: %v", s.writes)
		}
	})
	return s
}

func (s *changingSite) change(oldnew ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.redesign = strings.NewReplacer(oldnew...)
}

func teaPages() map[string]string {
	var teas strings.Builder
	for i, name := range []string{"Green Sencha", "Black Assam", "White Peony", "Smoked Lapsang"} {
		fmt.Fprintf(&teas, `<li class="tea"><h3 class="name">%s</h3><span class="was">$%d.90</span> <span class="price">$%d.50</span></li>`, name, 20+i, 10+i)
	}
	return map[string]string{
		"/": `<title>Teas</title><nav><a href="/contact">Contact</a> <a href="/find">All teas</a></nav><h1>Tea shop</h1>` +
			`<form action="/find"><input id="query" name="q" placeholder="Search teas"><button id="go">Search</button></form>`,
		"/find": `<title>Found</title><h1>Results</h1><p class="echo">For QUERY</p><ul id="teas">` + teas.String() + `</ul>`,
		"/contact": `<title>Contact</title><h1>Write</h1><form action="/send" method="post">` +
			`<label>First name <input id="first" name="first" oninput="fetch('/send/draft')"></label>` +
			`<label>Last name <input id="last" name="last"></label><button id="send">Send</button><button id="wipe" formaction="/send/wipe">Delete all</button></form>`,
	}
}

const teaScript = "[...document.getElementById('teas').querySelectorAll('.tea')].map((row) => ({\r\n" +
	"  name: row.querySelector('.name').textContent,\r\n  price: row.querySelector('.price').textContent,\r\n}))"

func (f *fixture) rescan(work learn.Rescan) *report.Rescan {
	f.T.Helper()
	work.HostRate = new(0.0)
	report, err := f.Learn.Rescan(f.T.Context(), work)
	if err != nil || !report.Success {
		f.T.Fatalf("%v %+v", err, report)
	}
	return report
}

func (f *fixture) registerSteps(id, source, steps string, settings object) {
	f.T.Helper()
	registration := f.Registration(id, source, settings)
	registration.Steps, registration.Untried = []byte(steps), true
	if _, err := f.Catalog.Register(f.T.Context(), registration); err != nil {
		f.T.Fatal(err)
	}
}

func (f *fixture) file(path string) string {
	text, _ := os.ReadFile(filepath.Join(f.Workspace.Root(), path))
	return string(text)
}

func wantCounts(t *testing.T, report *report.Rescan, healed, broken int) {
	t.Helper()
	if report.Healed != healed || report.Summary.BrokenSelectors != broken {
		t.Fatalf("want %d healed and %d broken, got %+v", healed, broken, report)
	}
}

func TestRescanHealsStepsAndScript(t *testing.T) {
	t.Parallel()
	f, shop := newFixture(t), newChangingSite(t, teaPages())
	f.registerSteps("find", teaScript, `[{"type":"fill","selectors":["#query"],"value":"{q}"},{"type":"click","selectors":["#go"]}]`, object{
		"fixedTargetUrl": shop.URL + "/", "readOnly": true, "readySelector": ".tea",
		"inputSchema": object{"type": "object", "properties": object{"q": object{"type": "string", "examples": []string{"oolong"}}}},
	})
	run := func() string {
		return string(f.Run(t.Context(), "find", engine.Request{Input: []byte(`{"q":"a"}`)}).Data)
	}
	want, stored := run(), f.file("templates/find.steps.json")
	wantCounts(t, f.rescan(learn.Rescan{}), 0, 0)

	// A test id with a digit would count as generated, and so never reach the script.
	const hostile = `x');alert();('`
	shop.change(`"query"`, `"term"`, `id="go"`, `class="submit"`, `id="teas"`, `id="list"`, `"tea"`, `"item"`, `class="price"`, `data-testid="`+hostile+`"`)
	wantCounts(t, f.rescan(learn.Rescan{NoHeal: true, Write: true}), 0, 1)
	wantCounts(t, f.rescan(learn.Rescan{}), 6, 6)
	if f.file("templates/find.steps.json") != stored {
		t.Error("a repair was written unasked")
	}
	report := f.rescan(learn.Rescan{Write: true})
	wantCounts(t, report, 6, 0)
	wantText(t, report.Repairs, `"newSelector":"#term"`, `document.querySelector('#list')`, "alert()")
	if got := run(); got != want || !strings.Contains(got, "$13.50") || f.file(workspace.PreviousPath("find")) != stored {
		t.Errorf("got %s, want %s and the previous version kept", got, want)
	}
	wantCounts(t, f.rescan(learn.Rescan{}), 0, 0)
	if err := f.Catalog.Remove("find"); err != nil || f.file(workspace.ElementsPath("find")) != "" {
		t.Errorf("the descriptions outlived the template: %v", err)
	}
}

func TestRescanNeverWritesAndRefusesWhatDoesNotVerify(t *testing.T) {
	t.Parallel()
	f, shop := newFixture(t), newChangingSite(t, teaPages())
	f.registerSteps("contact", "",
		`[{"type":"fill","selectors":["#first"],"value":"Ada"},{"type":"fill","selectors":["#last"],"value":"L"},{"type":"click","selectors":["#send"]}]`,
		object{"fixedTargetUrl": shop.URL + "/contact"})
	f.Register("prices", `[...document.querySelectorAll('.price')].map((e) => e.textContent)`, object{
		"fixedTargetUrl": shop.URL + "/find", "outputSchema": object{"type": "array", "items": object{"type": "string", "pattern": `^\$`}},
	})
	signedIn := learn.Rescan{Write: true, Request: engine.Request{Cookies: "session=secret-value"}}
	wantCounts(t, f.rescan(signedIn), 0, 0)
	if text := f.file(workspace.ElementsPath("prices")) + f.file(".apimemcp/state/elements/prices.json"); text != "" {
		t.Errorf("a page seen with cookies is described in clear: %.100s", text)
	}

	shop.change(`<label>First name <input id="first" name="first" oninput="fetch('/send/draft')"></label>`, "", `id="last"`, `id="family"`,
		`<button id="send">Send</button>`, "", `"price">$`, `"price-now">€`)
	report := f.rescan(signedIn)
	wantCounts(t, report, 1, 3)
	wantText(t, report.Repairs, `"oldSelector":"#last","newSelector":"#family"`, `"verified":false`)
	wantText(t, report.BrokenSelectors, `"primary":"#first","fallbacks":[],"strategy":"id","confidence":0.9`, `"#send"`, "outputSchema")
}

func TestRescanKeepsToOneOfTwoCopiesOfAField(t *testing.T) {
	t.Parallel()
	const bar = `<div class="bar"><form><input name="q" placeholder="Quick search"></form></div>`
	f, shop := newFixture(t), newChangingSite(t, map[string]string{"/": bar + "<p>Text</p>" + bar})
	f.registerSteps("search", "", `[{"type":"fill","selectors":["input[name=q] >> nth=1"],"value":"tea"}]`, object{"fixedTargetUrl": shop.URL})
	f.rescan(learn.Rescan{})
	shop.change(`name="q"`, `name="term"`)
	if repairs := f.rescan(learn.Rescan{}).Repairs; len(repairs) != 1 || !strings.Contains(repairs[0].After, "input[name=term] >> nth=1") {
		t.Errorf("got %+v", repairs)
	}
}

func TestRescanHealsWhatWasBrowsed(t *testing.T) {
	t.Parallel()
	for kind, broken := range map[string]int{browse.AsSteps: 3, browse.AsRequest: 2} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			f, shop := newFixture(t), newChangingSite(t, teaPages())
			view, err := f.Learn.BrowseOpen(t.Context(), engine.Request{URL: shop.URL})
			if err != nil {
				t.Fatal(err)
			}
			actions := []browse.Action{
				{Selector: "#query", Name: "q", Step: template.Step{Type: template.Fill, Value: "oolong"}}, {Selector: "#go", Step: template.Step{Type: template.Click}},
			}
			if _, err := f.Learn.BrowseAct(t.Context(), view.Session, actions); err != nil {
				t.Fatal(err)
			}
			script := "({echo: document.querySelector('.echo').textContent, teas: " + teaScript + "})"
			if _, err := f.Learn.BrowseFinish(t.Context(), view.Session, browse.Goal{ID: "find", Script: script, ReadOnly: true, Kind: kind}, false, false); err != nil {
				t.Fatal(err)
			}
			shop.change(`"query"`, `"term"`, `"tea"`, `"item"`, `"price"`, `"amount"`)
			wantCounts(t, f.rescan(learn.Rescan{Write: true}), broken, 0)
			wantText(t, f.runWith("find", `{"q":"a"}`).Data, `"For a"`, `"price":"$13.50"`)
		})
	}
}

func TestRescanOfALearnedSite(t *testing.T) {
	t.Parallel()
	f, shop := newFixture(t), newChangingSite(t, teaPages())
	lesson := learn.SiteLesson{
		SiteCrawl: learn.SiteCrawl{Request: engine.Request{URL: shop.URL}, Settings: site.Settings{Depth: 1, MaxPages: 9}, HostRate: new(0.0)},
	}
	if _, err := f.Learn.LearnSite(t.Context(), lesson); err != nil {
		t.Fatal(err)
	}
	shop.change(`"tea"`, `"item"`, `<a href="/find">All teas</a>`, `<a href="/find">All teas</a> <a href="/faq">Questions</a>`,
		`name="last">`, `name="last" required>`, `<button id="send">`, `<input name="phone" type="tel"><button id="send">`)
	report := f.rescan(learn.Rescan{Write: true})
	if s := report.Summary; s.Added["field"] != 1 || s.Added["link"] != 1 || s.Modified["field"] != 1 || s.NewVersion != 2 || report.Healed == 0 ||
		s.BrokenSelectors != 0 {
		t.Errorf("got %+v", report)
	}
	if again := f.rescan(learn.Rescan{}); again.Summary.TotalChanges != 0 || again.Summary.PreviousVersion != 2 {
		t.Errorf("an unchanged site gave %+v", again)
	}
}

func TestAPageThatIsDownIsNotRemoved(t *testing.T) {
	t.Parallel()
	f, shop := newFixture(t), testsite.New(t)
	var status atomic.Int32
	shop.Page("/start", `<a href="/lost">Lost</a>`)
	shop.Mux.HandleFunc("/lost", func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "No.", int(status.Load())) })
	stored := &site.Descriptor{
		Format: site.Format, Version: 1, URL: shop.URL + "/start", Settings: site.Settings{Depth: 1, MaxPages: 5},
		Pages: []site.Page{{ID: "/lost", URL: shop.URL + "/lost"}},
	}
	if err := f.Workspace.Update(func(tx *workspace.Tx) error { return tx.PutSite("shop", stored) }); err != nil {
		t.Fatal(err)
	}
	for removed, code := range []int32{http.StatusInternalServerError, http.StatusNotFound} {
		status.Store(code)
		if report := f.rescan(learn.Rescan{Write: true}); report.Summary.Removed["page"] != removed || len(report.Written) != removed {
			t.Errorf("HTTP %d gave %+v", code, report)
		}
	}
}

// mockClaude answers each question with the value that answer gives, or with HTTP 401 for none.
func mockClaude(t *testing.T, answer func(question string) string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.URL.Path != "/v1/messages" || r.Header.Get("Authorization") != "Bearer test-key" || !strings.Contains(string(body), `"model":"test-model"`) {
			t.Errorf("unexpected request to %s: %.200s", r.URL, body)
		}
		w.Header().Set("Content-Type", "application/json")
		if value := answer(string(body)); value != "" {
			fmt.Fprintf(w, `{"type":"message","role":"assistant","content":[{"type":"tool_use","id":"a","name":"answer","input":{"value":%s}}]}`, value)
		} else {
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	t.Cleanup(server.Close)
	t.Setenv(claude.KeyVariable, "test-key")
	t.Setenv(claude.URLVariable, server.URL)
	t.Setenv(claude.ModelVariable, "test-model")
}

func TestClaudeOnlyChoosesAmongWhatIsOffered(t *testing.T) {
	f, shop := newFixture(t), newChangingSite(t, map[string]string{
		"/": `<h1>About QUERY</h1><button id="more" onclick="out.textContent='shown'">Show more</button><button id="hide">Hide all</button><p id="out">folded</p>`,
	})
	f.registerSteps("more", testsite.OutScript, `[{"type":"click","selectors":["#more"]}]`, object{
		"fixedTargetUrl": shop.URL + "/?q={q}", "readOnly": true,
		"inputSchema": object{"type": "object", "properties": object{"q": object{"type": "string", "examples": []string{"Typed"}}}},
	})
	f.rescan(learn.Rescan{})
	shop.change(`id="more"`, `id="unfold"`, "Show more", "Expand")
	for _, try := range []struct {
		answer, text string
		healed       int
	}{{"", "HTTP 401", 0}, {`"#hide"`, "not of the form", 0}, {"1", `"healable":false`, 0}, {"0", `"newSelector":"#unfold"`, 1}} {
		mockClaude(t, func(question string) string {
			if !strings.Contains(question, "Expand") || strings.Contains(question, "Typed") {
				t.Errorf("the question lacks the candidate, or has an input: %s", question)
			}
			return try.answer
		})
		report := f.rescan(learn.Rescan{})
		wantCounts(t, report, try.healed, 1)
		wantText(t, report, try.text)
	}
}

func TestClaudeNamesAndRanks(t *testing.T) {
	f, shop := newFixture(t), newChangingSite(t, teaPages())
	candidate := func(id string) learn.Candidate {
		return learn.Candidate{Definition: compiler.Definition{Settings: template.Settings{ID: id, Domain: "shop.test"}, Source: "document.title"}}
	}
	for answer, want := range map[string]string{
		`{"one":"list-teas","two":"../../x","three":"new"}`: "list-teas two", `{"one":"same","two":"same"}`: "same two", "": "one two",
	} {
		mockClaude(t, func(string) string { return answer })
		adopted, err := f.Learn.Adopt(t.Context(), []learn.Candidate{candidate("one"), candidate("two")}, learn.Adoption{ImproveNames: true, DryRun: true})
		if err != nil || adopted.Templates[0].ID+" "+adopted.Templates[1].ID != want || (answer == "") != (adopted.Warnings != nil) {
			t.Errorf("got %+v, %v; want %s", adopted, err, want)
		}
	}

	mockClaude(t, func(string) string { return "[99, 1, 1, -3]" })
	work := learn.SiteCrawl{Request: engine.Request{URL: shop.URL}, Settings: site.Settings{Depth: 1, MaxPages: 2, Goal: "contact"}, HostRate: new(0.0)}
	work.Rank = learn.RankWithClaude(&work, func(note string) { t.Error(note) })
	descriptor, _, err := learn.DescribeSite(f.Learn, t.Context(), &work)
	if err != nil || descriptor.Pages[1].Title != "Found" {
		t.Errorf("the crawl did not follow Claude's first link: %+v, %v", descriptor, err)
	}
	if work.Cookies = "a=b"; learn.RankWithClaude(&work, func(string) {}) != nil {
		t.Error("Claude would be shown a signed-in crawl")
	}
}

func TestRescanKeepsThePausesBetweenAScriptsCalls(t *testing.T) {
	t.Parallel()
	const pause = 200 * time.Millisecond
	f, shop := newFixture(t), testsite.New(t)
	var last atomic.Pointer[time.Time]
	shop.Mux.HandleFunc("/stock", func(http.ResponseWriter, *http.Request) {
		if before := last.Swap(new(time.Now())); before != nil && time.Since(*before) < pause/2 {
			t.Errorf("a call came %v after the one before", time.Since(*before))
		}
	})
	f.Register("paced", fmt.Sprintf(`async () => {
		await (await fetch("/stock")).text();
		await new Promise((done) => setTimeout(done, %d));
		return document.querySelector("h1").textContent;
	}`, pause.Milliseconds()), object{"fixedTargetUrl": shop.Page("/teas", "<h1>Teas</h1>"), "readOnly": true})
	if f.rescan(learn.Rescan{}); last.Load() == nil {
		t.Error("the script made no call")
	}
}
