package dataset_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"apimemcp/compiler"
	"apimemcp/internal/testsite"
	"apimemcp/runtime/batch"
	"apimemcp/runtime/dataset"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

func TestMain(m *testing.M) { testsite.Main(m) }

const (
	listScript    = `[...document.querySelectorAll('li')].map((li) => ({name: li.textContent, url: li.querySelector('a')?.getAttribute('href') ?? null}))`
	productScript = `({name: 'from the detail', price: Number(document.querySelector('b').textContent)})`
	followProduct = `"follow": {"field": "url", "template": "product"}`
	paged         = `"paginate": {"next": "a.next"}`
)

// shop has three pages of two teas, each of which costs its number.
type shop struct {
	*testsite.Site
	t         *testing.T
	engine    *engine.Engine
	templates map[string]*template.Template
	// before may answer in a page's place.
	before atomic.Pointer[func(w http.ResponseWriter, r *http.Request) (answered bool)]
}

func newShop(t *testing.T) *shop {
	t.Parallel()
	s := &shop{Site: testsite.New(t), t: t, engine: engine.New(engine.Options{}), templates: map[string]*template.Template{}}
	t.Cleanup(s.engine.Close)
	serve := func(pattern string, page func(n int) string) {
		s.Mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if before := s.before.Load(); before == nil || !(*before)(w, r) {
				n, _ := strconv.Atoi(r.PathValue("n"))
				testsite.WriteHTML(w, page(n))
			}
		})
	}
	serve("/shelf/{n}/", func(n int) string {
		page := fmt.Sprintf(`<li><a href="tea/%d#top">Tea %[1]d</a><li><a href="tea/%d">Tea %[2]d</a></li>`, 2*n-1, 2*n)
		if n < 3 {
			page += fmt.Sprintf(`<a class=next href="../%d/">more</a>`, n+1)
		}
		return page
	})
	serve("/shelf/{shelf}/tea/{n}", func(n int) string { return fmt.Sprintf(`<b>%d</b><a href="/grower/%d">grower</a>`, n, n%2) })
	s.Mux.HandleFunc("/api/{n}/", func(w http.ResponseWriter, r *http.Request) {
		if before := s.before.Load(); before != nil && (*before)(w, r) {
			return
		}
		w.Header().Set("Content-Type", "application/json")
		if n, _ := strconv.Atoi(r.PathValue("n")); n <= 3 {
			fmt.Fprintf(w, `[{"url": "/shelf/%d/tea/%d"}, {"url": "/shelf/%[1]d/tea/%[3]d"}]`, n, 2*n-1, 2*n)
		} else {
			fmt.Fprint(w, "[]")
		}
	})
	serve("/grower/{n}", func(n int) string { return fmt.Sprintf(`<h1>Grower %d</h1>`, n) })
	s.define("product", productScript, "")
	return s
}

func (s *shop) intercept(before func(http.ResponseWriter, *http.Request) bool) {
	s.before.Store(&before)
}

// define takes a script or a list of requests, and settings as the members of a JSON object.
func (s *shop) define(id, source string, settings ...string) *template.Template {
	s.t.Helper()
	definition := compiler.Definition{Settings: template.Settings{ID: id, Domain: "127.0.0.1", Engine: template.Static}, Source: source}
	if strings.HasPrefix(source, `[{"`) {
		definition.Source, definition.Requests = "", json.RawMessage(source)
	}
	if err := json.Unmarshal([]byte("{"+strings.Join(settings, ",")+"}"), &definition.Settings); err != nil {
		s.t.Fatal(err)
	}
	compiled, diagnostics := compiler.Compile(definition)
	if s.templates[id] = compiled; compiled != nil {
		compiled, diagnostics = compiler.Link(compiled, func(id string) (*template.Template, error) { return s.templates[id], nil })
	}
	if compiled == nil {
		s.t.Fatal(diagnostics.Format("script"))
	}
	return compiled
}

func (s *shop) run(compiled *template.Template, request engine.Request, sink dataset.Sink) *engine.Result {
	ctx := dataset.With(s.t.Context(), dataset.Options{Sink: sink, Pace: batch.Options{Hosts: batch.NewHosts(4, 0)}})
	return dataset.Run(ctx, s.engine, compiled, request)
}

func (s *shop) first() engine.Request { return engine.Request{URL: s.URL + "/shelf/1/"} }

// teas are the complete rows of these numbers.
func teas(numbers ...int) (rows []string) {
	for _, n := range numbers {
		rows = append(rows, fmt.Sprintf(`{"name":"Tea %d","url":"tea/%[1]d%s","price":%[1]d}`, n, strings.Repeat("#top", n%2)))
	}
	return rows
}

func listOf(rows []string) string { return "[" + strings.Join(rows, ",") + "]" }

func wantData(t *testing.T, result *engine.Result, code fault.Code, data string) {
	t.Helper()
	if result.ErrorCode != code || result.Success != (code == "") || string(result.Data) != data {
		t.Errorf("got %q %s\n%s\nwant %q\n%s", result.ErrorCode, result.Error, result.Data, code, data)
	}
}

// memory is a sink that fails once it has room for no more rows.
type memory struct {
	dataset.Records
	// earlier are the marks of the run before.
	earlier, marks, rows, failures []string
	room                           int
}

var errFull = errors.New("full")

func (m *memory) Reserve(mark string) (slot int, isDone bool) {
	return 1, slices.Contains(m.earlier, mark)
}

func (m *memory) Take(part dataset.Part) error {
	switch {
	case part.Err != nil:
		m.failures = append(m.failures, part.Err.Error())
	case m.room > 0 && len(m.rows) == m.room:
		return errFull
	default:
		m.marks, m.rows = append(m.marks, part.Mark), append(m.rows, string(part.Data))
	}
	return nil
}

func TestEachEngineGivesTheRowsWithTheirDetails(t *testing.T) {
	s := newShop(t)
	for _, by := range []template.Engine{template.Static, template.Browser, template.Auto} {
		list := s.define("list", listScript, paged, followProduct, fmt.Sprintf(`"engine": %q`, by))
		wantData(t, s.run(list, s.first(), nil), "", listOf(teas(1, 2, 3, 4, 5, 6)))
	}
	// A link is read against the page that has it.
	if asked := len(s.Requests("/shelf/3/tea/6")); asked != 3 {
		t.Errorf("three runs asked for the last tea %d times", asked)
	}
}

// eachList gives a test the shop's list on each engine, in a shop of its own.
func eachList(t *testing.T, settings string, test func(t *testing.T, s *shop, list *template.Template)) {
	t.Parallel()
	for _, name := range []string{"static", "browser", "requests"} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t)
			if name == "requests" {
				test(t, s, s.define("list", `[{"url": "`+s.URL+`/api/{page}/"}]`, `"paginate": {"param": "page"}`, followProduct, settings))
			} else {
				test(t, s, s.define("list", listScript, `"engine": "`+name+`", "fixedTargetUrl": "`+s.first().URL+`"`, paged, followProduct, settings))
			}
		})
	}
}

func wantAllTeas(t *testing.T, result *engine.Result) {
	t.Helper()
	if prices := gjson.GetBytes(result.Data, "#.price").Raw; !result.Success || prices != "[1,2,3,4,5,6]" {
		t.Errorf("got %s %s", prices, result.Error)
	}
}

func TestDetailsStartWhileTheListPages(t *testing.T) {
	eachList(t, `"timeoutMs": 20000`, func(t *testing.T, s *shop, list *template.Template) {
		detailAsked := make(chan struct{})
		tell := sync.OnceFunc(func() { close(detailAsked) })
		s.intercept(func(_ http.ResponseWriter, r *http.Request) bool {
			if strings.Contains(r.URL.Path, "tea") {
				tell()
			} else if r.PathValue("n") != "1" {
				select {
				case <-detailAsked:
				case <-r.Context().Done():
				}
			}
			return false
		})
		wantAllTeas(t, s.run(list, engine.Request{}, nil))

		s.intercept(func(_ http.ResponseWriter, r *http.Request) bool { <-r.Context().Done(); return true })
		wantData(t, s.run(list, engine.Request{Timeout: 50 * time.Millisecond}, nil), fault.Timeout, "")
	})
}

func TestAPageOfTheListIsTriedAgainWhenTheSiteAllows(t *testing.T) {
	eachList(t, `"timeoutMs": 20000`, func(t *testing.T, s *shop, list *template.Template) {
		var refusedAt atomic.Pointer[time.Time]
		s.intercept(func(w http.ResponseWriter, r *http.Request) bool {
			if strings.Contains(r.URL.Path, "tea") || r.PathValue("n") != "2" {
				return false
			}
			if !refusedAt.CompareAndSwap(nil, new(time.Now())) {
				if waited := time.Since(*refusedAt.Load()); waited < time.Second {
					t.Errorf("it came back after %v", waited)
				}
				return false
			}
			w.Header().Set("Retry-After", "1")
			http.Error(w, "Slow down.", http.StatusTooManyRequests)
			return true
		})
		wantAllTeas(t, s.run(list, engine.Request{}, nil))
	})
}

func TestAFailedDetailIsNamedAndLeftOut(t *testing.T) {
	s := newShop(t)
	s.intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if strings.HasSuffix(r.URL.Path, "tea/4") {
			http.NotFound(w, r)
		}
		return strings.HasSuffix(r.URL.Path, "tea/4")
	})
	list := s.define("list", "({total: 6, items: "+listScript+"})", paged, followProduct)
	result := s.run(list, s.first(), nil)
	wantData(t, result, fault.Incomplete, `{"total":6,"items":`+listOf(teas(1, 2, 3, 5, 6))+"}")
	if failed := result.FailedRows; len(failed) != 1 || failed[0].Row != 4 || failed[0].ErrorCode != fault.HTTP || failed[0].URL != s.URL+"/shelf/2/tea/4" ||
		string(failed[0].Data) != `{"name":"Tea 4","url":"tea/4"}` || !strings.Contains(result.Error, "1 of 6 rows failed") {
		t.Errorf("got %+v: %s", failed, result.Error)
	}

	sink := &memory{}
	wantData(t, s.run(list, s.first(), sink), fault.Incomplete, "")
	s.before.Store(nil)
	sink.earlier = sink.marks
	wantData(t, s.run(list, s.first(), sink), "", "")
	if !slices.Equal(sink.rows, teas(1, 2, 3, 5, 6, 4)) || len(sink.failures) != 1 || len(s.Requests("/shelf/1/tea/1")) != 2 {
		t.Errorf("got %+v", sink)
	}
}

func TestRowsWithoutDetailsAndLinksThatAreNotFollowed(t *testing.T) {
	s := newShop(t)
	page := engine.Request{URL: s.Page("/odd", `<li>none<li><a href="`+s.At("localhost")+`/shelf/1/tea/1">away</a><li><a href="mailto:a@b.example">mail</a>`)}
	result := s.run(s.define("list", listScript, followProduct), page, nil)
	if wantData(t, result, fault.Incomplete, `[{"name":"none","url":null}]`); len(result.FailedRows) != 2 || result.FailedRows[0].ErrorCode != fault.OffDomain {
		t.Errorf("got %+v", result.FailedRows)
	}
	if asked := s.Requests("/shelf/1/tea/1"); asked != nil {
		t.Errorf("the other host was asked: %v", asked)
	}
	misspelt := s.run(s.define("list", listScript, `"follow": {"field": "href", "template": "product"}`), page, nil)
	if misspelt.ErrorCode != fault.NotVerified || !strings.Contains(misspelt.Error, "No row has the field href") {
		t.Errorf("got %+v", misspelt)
	}
}

func TestFollowedTemplatesFollowInTurnAndEachURLIsFetchedOnce(t *testing.T) {
	s := newShop(t)
	s.define("grower", `document.querySelector('h1').textContent`)
	s.define("product", `({by: {url: document.querySelector('a').getAttribute('href')}})`, `"follow": {"field": "by.url", "template": "grower", "into": "by"}`)
	s.define("shelf", listScript, paged, followProduct)
	top := s.define("top", `({shelves: ['/shelf/2/', '/shelf/3/', '/shelf/3/'], one: '/grower/1'})`,
		`"follow": [{"field": "shelves", "template": "shelf", "into": "teas"}, {"field": "one", "template": "grower", "into": "first"}]`)
	// With one place at the host, a list that kept it would wait for its details for ever.
	ctx := dataset.With(t.Context(), dataset.Options{Pace: batch.Options{Hosts: batch.NewHosts(1, 0)}})
	result := dataset.Run(ctx, s.engine, top, engine.Request{URL: s.Page("/top", "<p>Shelves"), Select: []string{"teas[][].by", "first"}})
	const pair = `{"by":"Grower 1"},{"by":"Grower 0"}`
	wantData(t, result, "", `{"teas":[[`+pair+`,`+pair+`],[`+pair+`],[`+pair+`]],"first":"Grower 1"}`)
	for _, path := range []string{"/grower/0", "/grower/1", "/shelf/3/tea/5"} {
		if asked := len(s.Requests(path)); asked != 1 {
			t.Errorf("%s was asked %d times", path, asked)
		}
	}
}

func TestRequestTemplatesChainByTheirInputs(t *testing.T) {
	s := newShop(t)
	s.Mux.HandleFunc("/api/{repo}/issues", testsite.Text(`{"issues":[{"number":9007199254740993},{"number":null}]}`))
	s.Mux.HandleFunc("/api/{repo}/issues/{id}", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"body":"%s#%s"}`, r.PathValue("repo"), r.PathValue("id"))
	})
	s.define("issue", `[{"url": "`+s.URL+`/api/{repo}/issues/{id}"}]`,
		`"inputSchema": {"type": "object", "properties": {"repo": {"type": "string"}, "id": {"type": "string"}}, "required": ["repo", "id"]}`)
	list := s.define("issues", `[{"url": "`+s.URL+`/api/{repo}/issues"}]`, `"inputSchema": {"type": "object", "properties": {"repo": {"default": "tea"}}}`,
		`"follow": {"template": "issue", "input": {"id": "number", "repo": "{repo}"}}`)
	wantData(t, s.run(list, engine.Request{}, nil), "", `{"issues":[{"number":9007199254740993,"body":"tea#9007199254740993"},{"number":null}]}`)
}

func TestTheLoginGoesOnlyToTheListsOwnSite(t *testing.T) {
	s := newShop(t)
	s.define("away", productScript, `"domainPattern": "localhost"`)
	list := s.define("list", `({here: '/shelf/1/tea/1', there: '`+s.At("localhost")+`/shelf/1/tea/2', title: document.title})`,
		`"follow": [{"field": "here", "template": "product"}, {"field": "there", "template": "away", "into": "away"}]`)
	result := s.run(list, engine.Request{URL: s.Page("/two", "<title>Two</title>"), Cookies: "sid=secret"}, nil)
	if !result.Success {
		t.Fatal(result.Error)
	}
	here, there := s.Requests("/shelf/1/tea/1")[0].Header, s.Requests("/shelf/1/tea/2")[0].Header
	if here.Get("Cookie") != "sid=secret" || there.Get("Cookie") != "" {
		t.Errorf("the cookies were %q and %q", here.Get("Cookie"), there.Get("Cookie"))
	}
}

func TestTheOutputSchemaIsOfTheCompleteRows(t *testing.T) {
	s := newShop(t)
	schema := func(most int) string {
		return fmt.Sprintf(`"outputSchema": {"type": "array", "minItems": 2,
			"items": {"required": ["price"], "properties": {"url": {}, "price": {"maximum": %d}}}}`, most)
	}
	wantData(t, s.run(s.define("list", listScript, paged, followProduct, schema(6)), s.first(), nil), "", listOf(teas(1, 2, 3, 4, 5, 6)))
	strict, sink := s.define("list", listScript, paged, followProduct, schema(5)), &memory{}
	wantData(t, s.run(strict, s.first(), nil), fault.NotVerified, listOf(teas(1, 2, 3, 4, 5, 6)))
	if wantData(t, s.run(strict, s.first(), sink), fault.Incomplete, ""); !slices.Equal(sink.rows, teas(1, 2, 3, 4, 5)) {
		t.Errorf("got %+v", sink)
	}
}

func TestAnInterruptedRunGoesOnWithEveryRowOnce(t *testing.T) {
	s := newShop(t)
	for name, settings := range map[string][]string{"followed": {paged, followProduct}, "only paged": {paged}} {
		list, sink := s.define("list", listScript, settings...), &memory{room: 3}
		request := engine.Request{URL: s.first().URL, Select: []string{"[].name"}}
		if result := s.run(list, request, sink); result.Success || result.Error != errFull.Error() {
			t.Errorf("%s: got %+v", name, result)
		}
		sink.room, sink.earlier = 0, sink.marks
		wantData(t, s.run(list, request, sink), "", "")
		if got := strings.NewReplacer(`{"name":"Tea `, "", `"}`, "").Replace(listOf(sink.rows)); got != "[1,2,3,4,5,6]" {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestAWrappedListKeepsItsOtherMembers(t *testing.T) {
	s := newShop(t)
	s.Mux.HandleFunc("/said", func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.FormValue("json")) })
	s.define("product", `({price: Number(document.querySelector('b').textContent)})`)
	const row, whole = `{"url":"/shelf/1/tea/1"}`, `{"url":"/shelf/1/tea/1","price":1`
	for value, rows := range map[string]string{
		`{"total":0,"items":[]}`:                         "",
		`{"total":1,"items":[` + row + `]}`:              whole + "}",
		`{"order":"A","total":59,"lines":[` + row + `]}`: whole + `,"order":"A","total":59}`,
		`{"tags":["a"],"teas":[` + row + `]}`:            whole + `,"tags":["a"]}`,
	} {
		list, sink := s.define("list", `[{"url": "`+s.URL+`/said?json=`+url.QueryEscape(value)+`"}]`, followProduct), &memory{}
		wantData(t, s.run(list, engine.Request{}, nil), "", strings.Replace(value, row, whole+"}", 1))
		if wantData(t, s.run(list, engine.Request{}, sink), "", ""); strings.Join(sink.rows, "") != rows {
			t.Errorf("%s gave %s", value, sink.rows)
		}
	}
}

func TestAListThatBreaksOffFailsAndKeepsWhatWasHandedOver(t *testing.T) {
	s := newShop(t)
	s.intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path == "/shelf/3/" {
			w.WriteHeader(http.StatusInternalServerError)
		}
		return r.URL.Path == "/shelf/3/"
	})
	list, sink := s.define("list", listScript, paged, followProduct), &memory{}
	wantData(t, s.run(list, s.first(), nil), fault.HTTP, "")
	if wantData(t, s.run(list, s.first(), sink), fault.HTTP, ""); !slices.Equal(sink.rows, teas(1, 2, 3, 4)) {
		t.Errorf("got %+v", sink)
	}

	ctx, cancel := context.WithCancel(t.Context())
	s.intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if strings.Contains(r.URL.Path, "tea") {
			cancel()
		}
		return false
	})
	wantData(t, dataset.Run(ctx, s.engine, list, s.first()), fault.Cancelled, "")
}

func TestRowsBeyondMemoryArriveWhole(t *testing.T) {
	s := newShop(t)
	sink, padding := &memory{}, strings.Repeat("x", 1<<20)
	s.define("product", `({long: 'x'.repeat(1 << 20) + document.querySelector('b').textContent})`)
	list := s.define("list", listScript+".map((row) => ({...row, name: 'x'.repeat(1 << 20) + row.name}))", paged, followProduct)
	wantData(t, s.run(list, s.first(), sink), "", "")
	if got := strings.ReplaceAll(listOf(sink.rows), padding, ""); len(sink.rows) != 6 || !strings.HasSuffix(got, `{"name":"Tea 6","url":"tea/6","long":"6"}]`) {
		t.Errorf("got %.1000s", got)
	}
}
