package heal

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"apimemcp/compiler"
	"apimemcp/internal/testsite"
	"apimemcp/runtime/browser"
	"apimemcp/runtime/chrome"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/template"
)

func TestMain(m *testing.M) { testsite.Main(m) }

var (
	firstSeed = flag.Uint64("seed", 0, "the first seed of the redesigns")
	rounds    = flag.Int("rounds", 1, "how many times each page gets each redesign")
)

// redesigns name what is done to a page. With "content" it is written afresh, so that no value stays.
var redesigns = []string{
	"rename", "wrap reorder move", "rename remove", "content rename", "content reorder remove", "rename wrap reorder move",
	"content rename wrap reorder move remove",
}

// lab serves pages and examines templates on them.
type lab struct {
	engine *engine.Engine
	url    string
	pages  sync.Map
	served atomic.Int64
}

func newLab(t *testing.T) *lab {
	l := &lab{engine: engine.New(engine.Options{Browser: browser.Options{Executable: os.Getenv(chrome.PathVariable)}})}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if text, ok := l.pages.Load(r.URL.Path); ok {
			testsite.WriteHTML(w, text.(string))
		}
	}))
	l.url = server.URL
	t.Cleanup(server.Close)
	t.Cleanup(l.engine.Close)
	return l
}

func (l *lab) serve(text string) engine.Request {
	path := fmt.Sprint("/", l.served.Add(1))
	l.pages.Store(path, text)
	return engine.Request{URL: l.url + path}
}

func (l *lab) subject(t *testing.T, source, text string, memory Memory) Subject {
	definition := compiler.Definition{Settings: template.Settings{ID: "test", Domain: "127.0.0.1", Engine: template.Static}, Source: source}
	compiled, diagnostics := compiler.Compile(definition)
	if compiled == nil {
		t.Fatal(diagnostics)
	}
	return Subject{Engine: l.engine, Definition: definition, Template: compiled, Samples: []engine.Request{l.serve(text)}, Memory: memory, Mend: true}
}

// learn takes the memory through JSON, as storing it does.
func (l *lab) learn(t *testing.T, source, text string) (memory Memory) {
	outcome := Examine(t.Context(), l.subject(t, source, text, Memory{}))
	if outcome.Err != nil || outcome.Findings != nil || json.Unmarshal(literal(outcome.Learned), &memory) != nil {
		t.Fatalf("a sound template gave %v, %+v", outcome.Err, outcome.Findings)
	}
	return memory
}

// read gives the values of each field.
func (l *lab) read(t *testing.T, source, text string) map[string][]string {
	// The truth is judged without the throw that one missing field would cause.
	subject := l.subject(t, strings.Replace(source, "=> e.getAttribute('src') ?? e.textContent", "=> e?.getAttribute('src') ?? e?.textContent", 1), text, Memory{})
	var rows []map[string]any
	_ = json.Unmarshal(l.engine.Run(t.Context(), subject.Template, subject.Samples[0]).Data, &rows)
	values := map[string][]string{}
	for _, row := range rows {
		for field, value := range row {
			list, isList := value.([]any)
			if !isList && value != nil {
				list = []any{value}
			}
			for _, item := range list {
				values[field] = append(values[field], item.(string))
			}
		}
	}
	return values
}

// tally counts fields, and whole pages on which every field that could be healed was.
type tally struct{ healable, healed, removed, pages, wholePages atomic.Int64 }

func (n *tally) check(t *testing.T) {
	t.Logf("%d of %d healable fields healed, %d of %d broken pages wholly; %d removed fields", n.healed.Load(), n.healable.Load(), n.wholePages.Load(),
		n.pages.Load(), n.removed.Load())
	if n.healable.Load() == 0 || n.healed.Load()*10 < n.healable.Load()*9 {
		t.Error("fewer than 90% were healed")
	}
}

func reasons(outcome Outcome) (text string) {
	for _, finding := range outcome.Findings {
		if finding.Reason != "" {
			text += fmt.Sprintf("[%s: %s]", finding.Selector, finding.Reason)
		}
	}
	return text
}

func (l *lab) redesign(t *testing.T, d design, seed uint64, n *tally, redesigns ...string) {
	fields := slices.Sorted(maps.Keys(d.fields))
	source, original := d.script(seed%2 == 0, fields), d.write(rand.New(rand.NewPCG(seed, 0)))
	memory := l.learn(t, source, parse(original).served())
	for i, changes := range redesigns {
		r := rand.New(rand.NewPCG(seed, uint64(i+1)))
		changed, removed := parse(original), ""
		for change := range strings.FieldsSeq(changes) {
			switch change {
			case "content":
				changed = parse(d.write(r))
			case "remove":
				removed = changed.remove(r)
				n.removed.Add(1)
			default:
				map[string]func(*rand.Rand){"rename": changed.rename, "wrap": changed.wrap, "reorder": changed.reorder, "move": changed.move}[change](r)
			}
		}
		text, truth := changed.served(), changed.truth()
		outcome := Examine(t.Context(), l.subject(t, source, text, memory))
		before := l.read(t, source, text)
		after := before
		if outcome.Repaired != nil {
			after = l.read(t, outcome.Repaired.Source, text)
		}
		healable, healed := 0, 0
		for _, field := range fields {
			isReported := outcome.Err != nil || slices.ContainsFunc(outcome.Findings, func(f Finding) bool {
				return f.Repair == nil && slices.ContainsFunc(f.Fields, func(path string) bool { return strings.Contains(path, "."+field) })
			})
			isRepaired := slices.ContainsFunc(outcome.Findings, func(f Finding) bool {
				return f.Repair != nil && f.Place == fmt.Sprint("line ", 3+slices.Index(fields, field))
			})
			isRight := field != removed && slices.Equal(after[field], truth[field])
			if field != removed && !slices.Equal(before[field], truth[field]) {
				if healable++; isRight {
					healed++
				} else {
					t.Logf("%s, seed %d, %s: %s was not healed: %v %s", d.name, seed, changes, field, outcome.Err, reasons(outcome))
				}
			}
			if !isRight && (isRepaired || !isReported) {
				t.Errorf("%s, seed %d, %s: %s reads %.3q, want %.3q or a report: %+v", d.name, seed, changes, field, after[field], truth[field], outcome.Findings)
			}
		}
		n.healable.Add(int64(healable))
		n.healed.Add(int64(healed))
		if healable > 0 {
			if n.pages.Add(1); healed == healable {
				n.wholePages.Add(1)
			}
		}
	}
}

func TestRedesignsAreHealedAndNeverWrongly(t *testing.T) {
	t.Parallel()
	l, n := newLab(t), &tally{}
	t.Cleanup(func() { n.check(t) })
	for i, d := range designs {
		t.Run(d.name, func(t *testing.T) {
			t.Parallel()
			for round := range *rounds {
				l.redesign(t, d, *firstSeed+uint64(round*len(designs)+i), n, redesigns...)
			}
		})
	}
}

func TestARepairPrefersATestID(t *testing.T) {
	t.Parallel()
	const source = `document.querySelector(".price").textContent`
	page := func(mark string) string {
		return frame("", `<main><h1>Green tea</h1><p>Now <span `+mark+`>$12.50</span></p></main>`)
	}
	l := newLab(t)
	outcome := Examine(t.Context(), l.subject(t, source, page(`class="cost" data-cy="price"`), l.learn(t, source, page(`class="price"`))))
	if outcome.Repaired == nil || !strings.Contains(outcome.Repaired.Source, "[data-cy=price]") {
		t.Errorf("%v, %+v, %+v", outcome.Err, outcome.Repaired, outcome.Findings)
	}
}
