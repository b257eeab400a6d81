package crawl

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"apimemcp/compiler"
	"apimemcp/internal/testsite"
	"apimemcp/runtime/batch"
	"apimemcp/runtime/dataset"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

func TestMain(m *testing.M) { testsite.Main(m) }

// library has shelves that link to each other and to three books each, and a book that only its sitemap knows.
type library struct {
	*testsite.Site
	t      *testing.T
	engine *engine.Engine
	// torn is the number of a book that cannot be read.
	torn atomic.Int64
	// sitemapStatus is zero while the sitemap can be read.
	sitemapStatus atomic.Int64
}

func newLibrary(t *testing.T, shelves int) *library {
	t.Parallel()
	l := &library{Site: testsite.New(t), t: t, engine: engine.New(engine.Options{})}
	t.Cleanup(l.engine.Close)
	l.Mux.Handle("/robots.txt", testsite.Text("User-agent: *\nDisallow: /book/666\nSitemap: /sitemap.xml"))
	l.Mux.HandleFunc("/sitemap.xml", func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(cmp.Or(int(l.sitemapStatus.Load()), http.StatusOK))
		fmt.Fprintf(w, "<urlset><url><loc>%s/book/900</loc></url><url><loc>%[1]s/book/1</loc></url></urlset>", l.URL)
	})
	l.Mux.HandleFunc("/shelf/{n}", func(w http.ResponseWriter, r *http.Request) {
		n, _ := strconv.Atoi(r.PathValue("n"))
		page := fmt.Sprintf(`<a href="/book/%d">A</a><a href="/book/%d#end">Remove the old lamp</a><a href="/book/%d">C</a><a href="/gone">G</a>`, 3*n-2, 3*n-1, 3*n)
		if n < shelves {
			page += fmt.Sprintf(`<a href="%d">On</a>`, n+1)
		}
		testsite.WriteHTML(w, page)
	})
	l.Mux.HandleFunc("/gone", http.NotFound)
	l.Mux.HandleFunc("/book/{n}", func(w http.ResponseWriter, r *http.Request) {
		n := r.PathValue("n")
		if n == strconv.FormatInt(l.torn.Load(), 10) {
			w.WriteHeader(http.StatusInternalServerError)
		}
		testsite.WriteHTML(w, `<link rel=canonical href="/book/`+n+`"><h1>`+n+`</h1><a href="/shelf/1">Back</a><a href="/logout">Log out</a>`)
	})
	return l
}

func (l *library) define(id, pattern, source string, by template.Engine) *template.Template {
	compiled, diagnostics := compiler.Compile(compiler.Definition{
		Settings: template.Settings{ID: id, Domain: "127.0.0.1", URLPattern: pattern, Engine: by}, Source: source,
	})
	if compiled == nil {
		l.t.Fatal(diagnostics.Format(id))
	}
	return compiled
}

func (l *library) book(by template.Engine) *template.Template {
	return l.define("book", "/book/*", `Number(document.querySelector('h1').textContent)`, by)
}

func (l *library) extract(path string, work Extraction, sink *shelf) (Report, error) {
	if work.Request.URL = l.URL + path; work.Templates == nil {
		work.Templates = []*template.Template{l.book(template.Static)}
	}
	options := dataset.Options{Sink: sink, Pace: batch.Options{Hosts: batch.NewHosts(4, 0), Attempts: 1}}
	return Extract(dataset.With(l.t.Context(), options), l.engine, work)
}

// shelf is a sink that fails once it has room for no more.
type shelf struct {
	dataset.Records
	marks []string
	urls  []string
	data  []json.RawMessage
	room  int
}

var errFull = errors.New("full")

func (s *shelf) Done() iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		for _, mark := range s.marks {
			if !yield(mark, nil) {
				return
			}
		}
	}
}

func (s *shelf) Take(part dataset.Part) error {
	if s.room > 0 && len(s.data) == s.room {
		return errFull
	}
	if part.Err == nil {
		s.marks = append(s.marks, part.Mark)
	}
	if part.Data != nil {
		s.data, s.urls = append(s.data, part.Data), append(s.urls, part.URL)
	}
	return nil
}

func (s *shelf) String() string { return fmt.Sprintf("%s", s.data) }

func TestEachEngineReadsEveryWantedPageOnce(t *testing.T) {
	l := newLibrary(t, 2)
	l.Mux.Handle("/former", http.RedirectHandler("/book/700", http.StatusMovedPermanently))
	l.Page("/hall", `<a href="/book/1?from=hall">1</a><a href="/former">Old</a><a href="/book/666">Shut</a><a href="/book/7">Delete</a>`)
	for i, by := range []template.Engine{template.Static, template.Browser} {
		sink := &shelf{}
		report, err := l.extract("/hall", Extraction{Templates: []*template.Template{l.book(by)}}, sink)
		if err != nil || sink.String() != "[1 900 700 2 3 4 5 6]" || report.StoppedReason != Complete || report.Pages != 8 || report.SitemapsRead != 1 {
			t.Errorf("%s: got %v, %+v, %v", by, sink, report, err)
		}
		if passed := strings.Join(report.Warnings, " "); !strings.Contains(passed, "/book/666 (robots)") || !strings.Contains(passed, "/book/7 (action)") {
			t.Errorf("%s: the warnings are %q", by, passed)
		}
		for path, want := range map[string]int{"/book/2": i + 1, "/book/700": i + 1, "/shelf/1": i + 1, "/book/666": 0, "/book/7": 0, "/logout": 0} {
			if asked := len(l.Requests(path)); asked != want {
				t.Errorf("%s: %s has been asked %d times", by, path, asked)
			}
		}
	}
}

func TestLimitsSayThatTheyEndedACrawl(t *testing.T) {
	l := newLibrary(t, 30)
	for want, work := range map[string]Extraction{
		"maxPages [1 2 3 900]": {Scope: Scope{MaxPages: 4}},
		"depth [900 1]":        {Scope: Scope{Depth: new(0)}},
		"depth [1 2 3 4 5 6]":  {Scope: Scope{Depth: new(2), Sitemaps: new(false)}},
		"complete [1 2 3]":     {Scope: Scope{Exclude: []string{"shelf/2", "900"}}},
		"maxPages [80 81 82]":  {Scope: Scope{Include: []string{"book/8*"}, Exclude: []string{"book/8$"}, MaxPages: 3}},
		`complete ["shelf" 1 2 3]`: {
			Templates: []*template.Template{l.define("any", "", `'shelf'`, template.Static), l.book(template.Static)},
			Scope:     Scope{Exclude: []string{"shelf/2", "900", "gone"}},
		},
	} {
		sink := &shelf{}
		report, err := l.extract("/shelf/1", work, sink)
		if got := fmt.Sprint(report.StoppedReason, " ", sink); err != nil || got != want || (len(report.Warnings) == 0) != (report.StoppedReason == Complete) {
			t.Errorf("got %s, want %s: %+v, %v", got, want, report, err)
		}
	}
}

func TestPagesWithoutEndComeAfterTheListAndEndTheCrawl(t *testing.T) {
	l := newLibrary(t, 40)
	l.Mux.HandleFunc("/history", func(w http.ResponseWriter, r *http.Request) {
		testsite.WriteHTML(w, fmt.Sprintf(`<a href="?at=%s0">a</a><a href="?at=%[1]s1">b</a><a href="/shelf/1">c</a>`, r.URL.Query().Get("at")))
	})
	sink := &shelf{}
	report, err := l.extract("/history", Extraction{Scope: Scope{Sitemaps: new(false)}}, sink)
	if err != nil || len(sink.data) != 120 || report.StoppedReason != AtBarren || report.PagesLoaded > 2*MaxBarren {
		t.Errorf("got %d pages, %+v, %v", len(sink.data), report, err)
	}
}

func TestAResumedCrawlRepeatsOnlyWhatFailedOrWasUnderWay(t *testing.T) {
	l := newLibrary(t, 4)
	sink := &shelf{room: 7}
	l.torn.Store(2)
	if _, err := l.extract("/shelf/1", Extraction{}, sink); !errors.Is(err, errFull) {
		t.Fatal(err)
	}
	sink.room = 0
	if report, err := l.extract("/shelf/1", Extraction{}, sink); fault.CodeOf(err) != fault.Incomplete || !strings.Contains(err.Error(), "/book/2") {
		t.Errorf("got %+v, %v", report, err)
	}
	l.torn.Store(0)
	report, err := l.extract("/shelf/1", Extraction{}, sink)
	if err != nil || sink.String() != "[1 3 900 4 5 6 7 8 9 10 11 12 2]" || report.Pages != 13 || report.PagesLoaded != 2 {
		t.Errorf("got %v, %+v, %v", sink, report, err)
	}
	if asked := len(l.Requests("/book/4")) + len(l.Requests("/shelf/2")); asked != 2 {
		t.Errorf("two pages that were done have been asked %d times", asked)
	}
}

func TestAMovedPageHasItsNewAddress(t *testing.T) {
	l, sink := newLibrary(t, 1), &shelf{}
	l.Mux.Handle("/book/old", http.RedirectHandler("/book/5", http.StatusMovedPermanently))
	l.Page("/hall", `<a href="/book/old">Old</a><a href="/book/5">5</a>`)
	_, err := l.extract("/hall", Extraction{Scope: Scope{Sitemaps: new(false), Exclude: []string{"shelf"}}}, sink)
	if err != nil || !slices.Equal(sink.urls, []string{l.URL + "/book/5"}) {
		t.Errorf("got %v, %v", sink.urls, err)
	}
}

func TestACrawlThatLacksASitemapIsNotComplete(t *testing.T) {
	l := newLibrary(t, 1)
	for status, want := range map[int64]string{404: "complete ", 403: "sitemaps ", 500: "sitemaps incomplete"} {
		l.sitemapStatus.Store(status)
		if report, err := l.extract("/shelf/1", Extraction{}, &shelf{}); fmt.Sprintf("%s %s", report.StoppedReason, fault.CodeOf(err)) != want {
			t.Errorf("%d: got %+v, %v", status, report, err)
		}
	}
}

func TestACrawlThatIsShutOutFailsAndOneWithAPrivatePageDoesNot(t *testing.T) {
	l := newLibrary(t, 1)
	var isShut atomic.Bool
	l.Page("/hall", `<a href="/book/1">1</a><a href="/staff">Staff</a>`)
	l.Mux.HandleFunc("/staff", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) })
	l.Mux.HandleFunc("/strict", func(w http.ResponseWriter, _ *http.Request) {
		if isShut.Swap(true) {
			w.WriteHeader(http.StatusForbidden)
		}
		testsite.WriteHTML(w, `<a href="/book/1">1</a><a href="?page=2">On</a>`)
	})
	l.Page("/welcome", `<input type="password">`)
	wanted := map[string]fault.Code{"/hall": "", "/strict": fault.Incomplete}
	for name, signIn := range map[string]string{"near": "/welcome?from=", "far": "http://localhost:1/welcome?from="} {
		var hasExpired atomic.Bool
		l.Mux.HandleFunc("/expiring/"+name, func(w http.ResponseWriter, r *http.Request) {
			if hasExpired.Swap(true) {
				http.Redirect(w, r, signIn+url.QueryEscape(r.URL.String()), http.StatusFound)
			}
			testsite.WriteHTML(w, `<a href="/book/1">1</a><a href="?page=2">On</a>`)
		})
		l.Mux.Handle("/members/"+name, http.RedirectHandler(signIn, http.StatusFound))
		l.Page("/lobby/"+name, `<a href="/book/1">1</a><a href="/members/`+name+`">Members</a>`)
		wanted["/expiring/"+name], wanted["/lobby/"+name] = fault.Incomplete, ""
	}
	for path, want := range wanted {
		if _, err := l.extract(path, Extraction{Scope: Scope{Exclude: []string{"shelf"}}}, &shelf{}); fault.CodeOf(err) != want {
			t.Errorf("%s: got %v", path, err)
		}
	}
}

func TestACrawlWithoutDataFails(t *testing.T) {
	l := newLibrary(t, 1)
	for want, compiled := range map[fault.Code]*template.Template{
		fault.NotVerified: l.define("film", "/film/*", `document.title`, template.Static),
		fault.Incomplete:  l.define("book", "/book/*", `document.querySelector('h2').textContent`, template.Static),
		fault.Denied:      l.define("book", "/book/*", `document.querySelector("a").click(); 1`, template.Browser),
	} {
		if _, err := l.extract("/shelf/1", Extraction{Templates: []*template.Template{compiled}}, &shelf{}); fault.CodeOf(err) != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestLinksThatScriptsMakeAreFound(t *testing.T) {
	l := newLibrary(t, 1)
	const script = `<script>document.write('<a href="/book/' + 50 + '">50</a>')</script>`
	l.Page("/app", script)
	l.Page("/half", `<a href="/gone">G</a>`+script)
	for path, work := range map[string]Extraction{"/app": {}, "/half": {Scope: Scope{Render: true}}} {
		sink := &shelf{}
		work.Sitemaps, work.Exclude = new(false), []string{"shelf"}
		if _, err := l.extract(path, work, sink); err != nil || sink.String() != "[50]" {
			t.Errorf("%s: got %v, %v", path, sink, err)
		}
	}
}

func TestAnAgendaKeepsItsOrderBeyondMemory(t *testing.T) {
	waiting := agenda{index: map[laneKey]*lane{}}
	defer waiting.store.Discard()
	var added, taken []int
	for n := range 6000 {
		target := *example
		target.RawQuery = strings.Repeat("x", 1000)
		if added = append(added, n); waiting.add(Found{Link: Link{URL: &target}, Depth: n}, true) != nil {
			t.Fatal("it was not added")
		}
		for from := waiting.first(); from != nil && (n == 5999 || len(taken) < n/10); from = waiting.first() {
			found, _ := waiting.take(from)
			taken = append(taken, found.Depth)
		}
	}
	if !slices.Equal(added, taken) {
		t.Errorf("%d were taken", len(taken))
	}
}
