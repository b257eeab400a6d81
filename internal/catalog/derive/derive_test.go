package derive_test

import (
	"maps"
	"strings"
	"testing"

	"apimemcp/internal/access"
	"apimemcp/internal/app/apptest"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

func with(item, changes object) object {
	maps.Copy(item, changes)
	return item
}

func TestAPageIsAnsweredFromItsJSONUnderGuards(t *testing.T) {
	t.Parallel()
	// The samples show neither the filters nor that the name, and not the title, is read.
	drawn := page{
		items: "shelf.items.filter((item) => item.isListed && item.status !== 'withdrawn' && item.id !== 424242)",
		price: "(item.currency === 'USD' ? '$' : '€') + item.price.toFixed(2)",
	}
	s := newShop(t, access.Config{}, drawn)
	optimized := optimize(s.Fixture, "teas", rowsScript, nil, s.samples()...)
	apptest.WantText(t, optimized, `"optimized":true`, "The page's JSON gave Chromium's data on 2 of 2")

	usual := s.shelf(4071, tea(900, "Zhū Chá, 2nd flush", 1250), with(tea(17, " Assam & <b>co</b> ", 0.125), object{"title": "x"}),
		with(tea(18, "Hidden", 1), object{"isListed": false}), with(tea(19, "Matcha", 30), object{"status": "seasonal"}))
	fits := func() { wantEngine(s.Fixture, usual, template.Requests, "fits") }
	fits()
	for reason, item := range map[string]object{
		`"withdrawn", which the page's code names`:                  {"status": "withdrawn"},
		"reply1's /items/*/currency has a value that no sample had": {"currency": "EUR"},
		"/items/*/salePrice is new":                                 {"salePrice": 1},
		"/items/*/name has a kind of value that was not tried":      {"name": nil},
	} {
		wantEngine(s.Fixture, s.shelf(13, tea(1, "Assam", 3), with(tea(2, "Bancha", 4), item)), template.Browser, reason)
		fits()
	}
	wantEngine(s.Fixture, usual+"?sort=price", template.Browser, "the address's query.sort is new")
	if ran := s.Run(t.Context(), "teas", engine.Request{URL: usual, Cookies: "session=abcdef123456"}); ran.Meta.Engine != template.Browser {
		t.Errorf("with cookies: %+v", ran.Meta)
	}

	s.files.Store("/shop", strings.Replace(shell, "<ul>", `<ul><li><a href="/ad">Ad</a><b>0</b></li>`, 1))
	wantEngine(s.Fixture, usual, template.Browser, "markup or scripts have changed")
	s.files.Store("/shop", strings.Replace(shell, "Shop", "Sale", 1))
	fits()
	s.files.Store("/shop.js", page{name: "item.title"}.script())
	wantEngine(s.Fixture, usual, template.Browser, "/shop.js has changed")
	s.files.Store("/shop.js", drawn.script())
	fits()

	s.files.Delete("/api/shelves/4071")
	if ran := s.Run(t.Context(), "teas", engine.Request{URL: usual}); ran.Success || ran.ErrorCode == fault.Unsupported {
		t.Errorf("without its JSON: %+v", ran)
	}
	if checked := s.Catalog.CheckOne(t.Context(), "teas"); checked.Err != nil || checked.Samples[0].Comparison.Verdict != engine.Agrees {
		t.Errorf("%+v", checked)
	}

	// No guard sees a page that singles out one id, but an audit does.
	sample := s.shelf(11, tea(1, "Assam", 3), tea(424242, "Bancha", 4))
	if checked := s.Catalog.CheckOne(t.Context(), "teas"); fault.CodeOf(checked.Err) != fault.NotVerified {
		t.Errorf("%+v", checked)
	}
	wantEngine(s.Fixture, sample, template.Browser, "the engines disagreed")
}

func TestWhatTheSamplesDoNotProveIsDeclined(t *testing.T) {
	t.Parallel()
	for reason, drawn := range map[string]page{
		`[].price is \"Ask us\" in every sample`: {price: "'Ask us'"},
		"no rule gives":                          {price: "(item.price * 1.19).toFixed(2)"},
		"that no rule gives":                     {items: "shelf.items.filter((item) => item.name.length > 5)"},
	} {
		s := newShop(t, access.Config{}, drawn)
		apptest.WantText(t, optimize(s.Fixture, "teas", rowsScript, nil, s.samples()...), `"optimized":false`, `"engine":"browser"`, reason)
	}
}
