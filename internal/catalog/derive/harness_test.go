package derive_test

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"apimemcp/internal/access"
	"apimemcp/internal/app/apptest"
	"apimemcp/internal/catalog"
	"apimemcp/internal/testsite"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/template"
)

func TestMain(m *testing.M) { testsite.Main(m) }

type object = map[string]any

// shop has pages /shop/ID, whose script /shop.js draws the JSON at /api/shelves/ID.
type shop struct {
	*apptest.Fixture
	// files are by path.
	files sync.Map
}

const (
	shell = `<title>Shop</title><h1></h1><ul></ul><script src="/shop.js"></script>`
	// drawing is the page's script. It takes the code that picks the items, and the expressions of an item's name and price.
	drawing = `fetch('/api/shelves/' + location.pathname.split('/')[2], {headers: {'X-Client': 'shop'}}).then((reply) => reply.json()).then((shelf) => {
  document.querySelector('h1').textContent = shelf.title;
  for (const item of %s) {
    const row = document.querySelector('ul').appendChild(document.createElement('li'));
    row.innerHTML = '<a></a><b></b>';
    row.firstChild.href = '/tea/' + item.id;
    row.firstChild.textContent = %s;
    row.lastChild.textContent = %s;
  }
});`
	rowsScript = `[...document.querySelectorAll('li')].map(({children: [a, b]}) => ({name: a.textContent.trim(), url: a.href, price: b.textContent}))`
)

type page struct{ items, name, price string }

func (p page) script() string {
	return fmt.Sprintf(drawing, cmp.Or(p.items, "shelf.items"), cmp.Or(p.name, "item.name"), cmp.Or(p.price, "'$' + item.price.toFixed(2)"))
}

func newShop(t *testing.T, config access.Config, drawn page) *shop {
	s := &shop{Fixture: apptest.New(t, config)}
	s.files.Store("/shop", shell)
	s.files.Store("/shop.js", drawn.script())
	s.Site.Mux.HandleFunc("/shop/{id}", func(w http.ResponseWriter, _ *http.Request) { testsite.WriteHTML(w, s.file("/shop")) })
	serve := func(w http.ResponseWriter, r *http.Request) {
		text := s.file(r.URL.Path)
		if text == "" || (strings.HasPrefix(r.URL.Path, "/api/") && r.Header.Get("X-Client") != "shop") {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", map[bool]string{true: "text/javascript; charset=utf-8", false: "application/json"}[r.URL.Path == "/shop.js"])
		w.Header().Set("Etag", fmt.Sprintf(`"%x"`, sha256.Sum256([]byte(text))))
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(text))
	}
	s.Site.Mux.HandleFunc("/shop.js", serve)
	s.Site.Mux.HandleFunc("/api/shelves/", serve)
	return s
}

func (s *shop) file(path string) string {
	value, _ := s.files.Load(path)
	text, _ := value.(string)
	return text
}

// tea is an item with nothing special about it.
func tea(id int, name string, price float64) object {
	return object{
		"id": id, "name": name, "title": name, "price": price, "currency": "USD", "stock": 10 + id, "isListed": true, "status": "new",
		"until": fmt.Sprintf("2045-01-%02dT12:00:00+02:00", 1+id%28),
	}
}

// shelf returns the address of a page with these items.
func (s *shop) shelf(id int, items ...object) string {
	text, _ := json.Marshal(object{"title": fmt.Sprint("Shelf ", id), "items": items})
	s.files.Store(fmt.Sprint("/api/shelves/", id), string(text))
	return fmt.Sprint(s.Site.URL, "/shop/", id)
}

// samples happen to be in the order of their ids, names and prices, and all in stock.
func (s *shop) samples() []string {
	return []string{
		s.shelf(11, tea(1, "Assam", 3.5), tea(2, "Bancha", 4), tea(3, "Earl Grey", 7.25)),
		s.shelf(12, tea(4, "Keemun", 2), tea(5, "Oolong", 12.5)),
	}
}

func optimize(f *apptest.Fixture, id, script string, settings object, samples ...string) *catalog.Optimized {
	f.T.Helper()
	f.Register(id, script, settings)
	f.Register(id+"-browser", script, settings)
	optimized, err := f.Catalog.Optimize(f.T.Context(), id, samples)
	if err != nil {
		f.T.Fatal(err)
	}
	return optimized
}

// compare holds a template to its twin in Chromium, and returns what it says of its run.
func compare(f *apptest.Fixture, id, url string) engine.Meta {
	f.T.Helper()
	got, want := f.Run(f.T.Context(), id, engine.Request{URL: url}), f.Run(f.T.Context(), id+"-browser", engine.Request{URL: url})
	if got.Success && string(got.Data) != string(want.Data) || !got.Success && want.Success {
		f.T.Errorf("%s by %s:\n got %.1500s %s\nwant %.1500s %s", url, got.Meta.Engine, got.Data, got.Error, want.Data, want.Error)
	}
	return got.Meta
}

func wantEngine(f *apptest.Fixture, url string, by template.Engine, reason string) {
	f.T.Helper()
	if meta := compare(f, "teas", url); meta.Engine != by || !strings.Contains(meta.EngineReason, reason) {
		f.T.Errorf("%s: by %s: %s\nwant %s: %s", url, meta.Engine, meta.EngineReason, by, reason)
	}
}
