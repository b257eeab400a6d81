package learn_test

import (
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"

	"apimemcp/compiler/site"
	"apimemcp/internal/learn"
	"apimemcp/internal/testsite"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
)

// teaShop has a list, products with JSON-LD, a search that calls an API, a form with a token, and traps.
type teaShop struct {
	*testsite.Site
	mu     sync.Mutex
	tokens int
	orders []url.Values
}

// awkward would end a string, a selector or a slot if it were taken for anything but text.
const awkward = `it's "x"]\ ${1} </script>`

func newTeaShop(t *testing.T) *teaShop {
	s := &teaShop{Site: testsite.New(t)}
	page := func(head, main string) string {
		return `<title>Teas</title>` + head +
			`<header><nav><a href="/">Home</a> <a href="/contact">Contact</a> <a href="/logout">Log out</a> <a href="/x/7">Delete</a>
			<a href="/calendar?month=2031-02">Events</a> <a href="/run?action=publish">Go live</a></nav>
			<form action="/find"><input name="q" type="search"></form></header><main>` + main + `</main><script>fetch("/seen", {method: "POST"})</script>`
	}
	cards, teas := "", []string{"Sencha", "Assam", "Keemun"}
	for i, tea := range teas {
		cards += fmt.Sprintf(`<div class="product-card"><h2><a href="/products/%d">%s</a></h2><span class="price">$%d.50</span></div>`, i+1, tea, i+4)
		s.Page(fmt.Sprint("/products/", i+1), page(
			fmt.Sprintf(`<script type="application/ld+json">{"@graph": [{"@type": "WebSite"}, {"@type": "Product", "name": %q, `+
				`"offers": [{"price": "%d.50"}]}]}</script>`, tea, i+4),
			`<h1>`+tea+`</h1><p>Wonderfully mild.</p><p>Sold by weight.</p>`))
	}
	s.Mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) { testsite.WriteHTML(w, page("", cards)) })
	s.Page("/find", page("", `<ul id="hits"></ul><script>fetch("/api/find" + location.search).then((r) => r.json()).then((all) => {
		hits.innerHTML = all.map((hit) => '<li class="hit"><a href="' + hit.link + '">' + hit.name + '</a> <p>' + hit.about + '</p></li>').join("") })</script>`))
	s.Mux.HandleFunc("/api/find", func(w http.ResponseWriter, r *http.Request) {
		var hits []object
		for i, tea := range teas {
			hits = append(hits, object{"name": tea, "link": fmt.Sprint("/products/", i+1), "about": tea + " is " + r.FormValue("q")})
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(hits)
	})
	s.Mux.HandleFunc("/contact", func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		notice := ""
		if r.Method == http.MethodPost {
			if r.PostFormValue("csrf") == fmt.Sprint("fresh-token-", s.tokens) && r.PostFormValue("message") != "spam" {
				s.orders = append(s.orders, r.PostForm)
				testsite.WriteHTML(w, page("", `<p class="success">Thank you.</p>`))
				return
			}
			notice = `<p id="errorExplanation">That is not allowed.</p>`
		}
		s.tokens++
		testsite.WriteHTML(w, page("", fmt.Sprintf(`%s<h1>Contact</h1><form method="post"><input type="hidden" name="csrf" value="fresh-token-%d">
			<label>Email <input name="email" type="email" required></label><input name="trap" style="position: absolute; left: -9999px">
			<select name="topic"><option>tea<option>pots</select><label><input type="radio" name="reply" value="mail" checked> Mail</label><label>`+
			`<input type="radio" name="reply" value="phone"> Phone</label>
			<textarea name="message"></textarea><button>Send message</button></form>
			<form method="post" action="/notes"><input name="%s" aria-label="Note"><button name="{vault:password}">Add note</button></form>
			<form method="post" action="/invite" style="visibility: hidden"><input name="friend"><button>Invite friend</button></form>
			<form method="post" action="/bulk"><select name="action"><option>archive</select><button>Apply to all</button>
			<table><thead><tr><th>Pick<tbody><tr><td><input type="checkbox" name="picked" value="7"></table></form>
			<form method="post" action="/account"><input name="reason"><button>Delete account</button></form>`, notice, s.tokens, html.EscapeString(awkward))))
	})
	return s
}

func (s *teaShop) learn(t *testing.T, f *fixture, hybrid bool) (*learn.LearnedSite, map[string]learn.Proposed) {
	t.Helper()
	learned, err := f.Learn.LearnSite(t.Context(), learn.SiteLesson{SiteCrawl: learn.SiteCrawl{
		Request: engine.Request{URL: s.URL}, HostRate: new(0.0), Settings: site.Settings{Depth: 2, MaxPages: 20, Hybrid: hybrid},
	}})
	if err != nil {
		t.Fatal(err)
	}
	byID, calls := map[string]learn.Proposed{}, ""
	for _, proposed := range learned.Templates {
		byID[proposed.ID], calls = proposed, calls+fmt.Sprint(proposed.ID, proposed.Inputs, " ")
	}
	reply := map[bool]string{true: "reply", false: "replyPhone"}[hybrid]
	if want := "search[query] product[product] send-message[email message " + reply + " topic] add-note[note] products[] "; calls != want ||
		learned.Warnings != nil {
		t.Fatalf("learned %s\nwant    %s\n%s", calls, want, learned.Warnings)
	}
	return learned, byID
}

func (f *fixture) runWith(id, input string) *engine.Result {
	return f.Run(f.T.Context(), id, engine.Request{Input: json.RawMessage(input)})
}

func TestLearningASite(t *testing.T) {
	t.Parallel()
	f, shop := newFixture(t), newTeaShop(t)
	learned, _ := shop.learn(t, f, false)
	for _, path := range []string{"/logout", "/x/7", "/calendar", "/run", "/seen", "/notes", "/account"} {
		if len(shop.Requests(path)) > 0 {
			t.Errorf("the crawl sent a request to %s", path)
		}
	}
	stored, err := f.Workspace.ReadFile(learned.Descriptor)
	if err != nil || strings.Contains(string(stored), "fresh-token") || len(shop.orders) > 0 || learned.StoppedReason != "complete" {
		t.Errorf("%v, %v, %s, in %s", err, shop.orders, learned.StoppedReason, stored)
	}
	wantText(t, learned.SuggestAuto, "product", "products")

	// The first run is judged by what the trial showed, so a page may lack a field that the crawled ones had.
	shop.Page("/products/9", `<title>Teas</title><script type="application/ld+json">{"@type": "Product", "name": "Sample"}</script>
		<main><h1>Sample</h1><p>Free.</p></main>`)
	wantText(t, f.runWith("product", `{"product": "9"}`).Data, `"title":"Sample","price":null`)
	byURL := f.Run(t.Context(), "", engine.Request{URL: shop.URL + "/products/2"})
	wantText(t, byURL.Data, `{"title":"Assam","price":5.5,"text":"Assam\nWonderfully mild.\nSold by weight."}`)
	wantText(t, byURL.Meta.Engine, "browser")
	wantText(t, f.runWith("products", `{}`).Data, `[{"title":"Sencha","url":"`+shop.URL+`/products/1","price":4.5},`)
	wantText(t, f.runWith("search", `{"query": "a#b"}`).Data, `"about":"Assam is a#b"`)
	wantText(t, f.runWith("send-message", `{"email": "nobody", "message": "Hi"}`).Error, "The form was not sent. email:")
	wantText(t, f.runWith("send-message", `{"email": "a@shop.test", "message": "Hi", "replyPhone": true}`).Data, `"messages":["Thank you."]`)
	wantText(t, shop.orders, `"message":["Hi"],"reply":["phone"],"topic":["tea"],"trap":[""]`)
	shop.Page("/notes", "Noted.")
	wantText(t, f.runWith("add-note", `{"note": "x"}`).Success, "true")

	again := learn.SiteLesson{SiteCrawl: learn.SiteCrawl{Request: engine.Request{URL: shop.URL}, Settings: site.Settings{MaxPages: 1}}}
	if _, err := f.Learn.LearnSite(t.Context(), again); fault.CodeOf(err) != fault.InvalidInput {
		t.Errorf("learning it again without force gave %v", err)
	}
}

func TestHybridLearningReplaysForms(t *testing.T) {
	t.Parallel()
	f, shop := newFixture(t), newTeaShop(t)
	_, learned := shop.learn(t, f, true)
	if learned["search"].Kind != "request" || learned["send-message"].Kind != "request" || learned["add-note"].Kind == "request" {
		t.Fatalf("%+v", learned)
	}
	wantText(t, f.runWith("search", `{"query": "malty"}`).Data, `"about":"Assam is malty"`)
	for range 2 {
		wantText(t, f.runWith("send-message", `{"email": "a@shop.test", "message": "Hi"}`).Data, `"messages":["Thank you."]`)
	}
	wantText(t, f.runWith("send-message", `{"email": "a@shop.test", "message": "spam"}`).Error, "That is not allowed.")
	if len(shop.orders) != 2 {
		t.Error(shop.orders)
	}
}
