//go:build slow

package derive_test

import (
	"cmp"
	"strings"
	"testing"

	"apimemcp/internal/access"
	"apimemcp/runtime/template"
)

// In each case the samples look as if the page showed its JSON as it is, and another shelf shows that it does not.
func TestACoincidenceInTheSamplesGivesNoWrongAnswer(t *testing.T) {
	const plain = "shelf.items"
	for name, c := range map[string]struct {
		page
		script string
		// declined is part of the reason. Without it, unlike pages go to Chromium unless isLearned is set.
		declined  string
		isLearned bool
	}{
		"an order":        {page: page{items: plain + ".sort((a, b) => a.price - b.price)"}, isLearned: true},
		"upper case":      {page: page{name: "item.name.toUpperCase() + ' (' + item.stock + ')'"}, isLearned: true},
		"an order by sum": {page: page{items: plain + ".sort((a, b) => a.price * a.stock - b.price * b.stock)"}, declined: "more entries"},
		"a filter by sum": {page: page{items: plain + ".filter((item) => (item.price * 100 + item.stock) % 13 != 3)"}, declined: "more entries"},
		"a threshold":     {page: page{items: plain + ".filter((item) => item.price < 500)"}},
		"a cut":           {page: page{items: plain + ".slice(0, 4)"}},
		"an expiry":       {page: page{items: plain + ".filter((item) => new Date(item.until) > new Date())"}, declined: "on another day"},
		"a shortening":    {page: page{name: "item.name.slice(0, 20)"}},
		"markup":          {page: page{name: "new DOMParser().parseFromString(item.name, 'text/html').body.textContent"}},
		"a time zone":     {page: page{price: "new Date(item.until).toISOString().slice(0, 10)"}},
		"a second call":   {page: page{name: "(item.stock || fetch('/api/shelves/0'), item.stock ? item.name : 'Gone')"}},
		"the title":       {script: strings.Replace(rowsScript, "name: ", "name: document.title + ': ' + ", 1)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newShop(t, access.Config{}, c.page)
			optimized := optimize(s.Fixture, "teas", cmp.Or(c.script, rowsScript), nil, s.samples()...)
			if optimized.Optimized != (c.declined == "") || !strings.Contains(optimized.Summary, c.declined) {
				t.Fatal(optimized.Summary)
			} else if !optimized.Optimized {
				return
			}
			wantEngine(s.Fixture, s.samples()[0], template.Requests, "fits")
			s.files.Store("/shop", strings.Replace(shell, "Shop", "Sale", 1))
			unlike := s.shelf(13, tea(9, "Zhu <i>Cha</i>", 900), with(tea(8, "A tea with quite a long name", 1), object{"stock": 0}),
				with(tea(7, "Bancha", 5), object{"until": "2045-01-05T00:30:00+02:00"}), tea(6, "Assam", 4), tea(5, "Keemun", 3))
			wantEngine(s.Fixture, unlike, map[bool]template.Engine{true: template.Requests, false: template.Browser}[c.isLearned], "")
		})
	}
}
