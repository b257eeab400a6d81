//go:build slow

package verdicts

import (
	"net/http"
	"strings"
	"sync"
	"testing"

	"apimemcp/runtime/engine"
	"apimemcp/runtime/template"
)

const product = `({
  name: document.querySelector("h1")?.textContent ?? null,
  price: document.querySelector(".price")?.textContent ?? null,
  url: location.pathname,
})`

var (
	sencha, assam = layout(`<h1>Sencha</h1><p class="price">8</p>`), layout(`<h1>Assam</h1>`)
	redesigned    = strings.NewReplacer(`"row"`, `"card"`)
	repriced      = strings.NewReplacer(`"price"`, `"cost"`)
)

func TestRecords(t *testing.T) {
	second := func(name string, page any, sample, want, says string) mishap {
		return mishap{name: name, script: product, path: "/product/2", sample: sample, served: true, want: want, says: says,
			routes: routes{"/": layout("<h1>Welcome</h1>"), "/product/1": sencha, "/product/2": page, "/product/assam": assam, "/sale/all": layout("<h1>Sale</h1>")}}
	}
	everywhere := second("the price is gone from every page", assam, "/product/1", "not_verified", "has lost it too")
	everywhere.routes["/product/1"], everywhere.before = repriced.Replace(sencha), routes{"/product/1": sencha}
	itself := second("the price is gone from the sample itself", assam, "/product/2", "not_verified", "price is empty")
	itself.before = routes{"/product/2": sencha}
	admitted := itself
	admitted.name, admitted.settings = "the outputSchema admits that", `"outputSchema": {"type": "object", "properties": {"price": {"type": ["string", "null"]}}}`
	admitted.want, admitted.says = `{"name":"Assam","price":null,"url":"/product/2"}`, ""
	limited := second("a rate limit in Finnish", "<title>Odota</title><p>Liian monta pyyntöä</p>", "/product/1", "not_verified", "name, price")
	unsampled := limited
	unsampled.name, unsampled.sample = "the same with no sample", ""
	check(t, []mishap{
		second("redirected to the home page", redirect("/"), "", "not_verified", "which is another page"),
		second("redirected to another kind of page", redirect("/sale/all"), "/product/1", "not_verified", "which is another page"),
		second("redirected to its slug", redirect("/product/assam"), "/product/1", `{"name":"Assam","price":null,"url":"/product/assam"}`, ""),
		second("not found under the usual title", layout("<h1>404 - Page not found</h1>"), "", "http_error", "means 404"),
		second("not found in Finnish", layout("<h1>404 – Sivua ei löydy</h1>"), "/product/1", "http_error", "means 404"),
		second("a number in a name", layout("<h1>500 tea bags</h1>"), "/product/1", `{"name":"500 tea bags","price":null,"url":"/product/2"}`, ""),
		second("one field is honestly lacking", assam, "/product/1", `{"name":"Assam","price":null,"url":"/product/2"}`, ""),
		everywhere, itself, admitted, limited, unsampled,
	})
}

func TestEmptyLists(t *testing.T) {
	whole := shop(1, 3, "")
	list := func(name, page, control, want, says string) mishap {
		m := mishap{name: name, script: goods, path: "/find", served: true, routes: routes{"/find": page, "/teas": control}, want: want, says: says}
		if control != "" {
			m.sample, m.before = "/teas", routes{"/teas": whole}
		}
		return m
	}
	with := func(settings string, m mishap) mishap {
		m.settings = settings
		return m
	}
	gone := list("the control page is gone", shop(1, 0, ""), whole, "not_verified", "allowEmpty")
	gone.routes["/teas"] = reply(404, "")
	zeros := list("a default hides the redesign", repriced.Replace(whole), repriced.Replace(whole), "not_verified", "[].price")
	zeros.script = strings.Replace(goods, `?.textContent),`, `?.textContent ?? 0),`, 1)
	check(t, []mishap{
		list("a search with no hits", shop(1, 0, "<p>Ei tuloksia</p>"), whole, "[]", ""),
		list("a redesign", redesigned.Replace(whole), redesigned.Replace(whole), "not_verified", "rescan"),
		list("a redesign, with no sample", redesigned.Replace(whole), "", "not_verified", "rescan"),
		list("a column is gone", repriced.Replace(whole), repriced.Replace(whole), "not_verified", "[].price is empty in every row"),
		list("a column is gone, with no sample", repriced.Replace(whole), "", "not_verified", "[].price"),
		list("a column is honestly empty", repriced.Replace(shop(1, 1, "")), whole, `[{"name":"Tea 1","price":null}]`, ""),
		list("a rate limit in Finnish", "<p>Liian monta pyyntöä</p>", whole, "not_verified", "nothing in common"),
		with(`"allowEmpty": true`, list("allowEmpty", shop(1, 0, ""), "", "[]", "")),
		with(`"outputSchema": {"type": "array"}`, list("the outputSchema admits it", shop(1, 0, ""), "", "[]", "")),
		with(`"outputSchema": {"type": "array"}`, list("but not a redesign", redesigned.Replace(whole), redesigned.Replace(whole), "not_verified", "no rows either")),
		gone, zeros,
	})
}

func TestReplies(t *testing.T) {
	call := func(name, request string, answer http.HandlerFunc, want, says string) mishap {
		return mishap{name: name, settings: `"requests": [{"url": "SITE/api"` + request + `}]`, routes: routes{"/api": answer}, want: want, says: says}
	}
	const items, query = `, "data": "items"`, `, "method": "POST", "json": {"query": "{ teas { name } }"}, "data": "data.teas"`
	renamed := call("a column is gone", items, reply(200, `{"items":[{"id":1,"cost":2},{"id":2,"cost":3}]}`), "not_verified", "[].price")
	renamed.sample, renamed.before = "/", routes{"/api": reply(200, `{"items":[{"id":1,"price":2}]}`)}
	check(t, []mishap{
		call("an empty reply", items, reply(202, ""), "not_verified", "no data"),
		call("an empty reply without a path", "", reply(200, ""), "not_verified", "no data"),
		call("an empty reply to a write", `, "method": "DELETE"`, reply(204, ""), `{"status":204}`, ""),
		call("an empty list", items, reply(200, `{"items":[]}`), "[]", ""),
		call("null for a list", items, reply(200, `{"items":null}`), "not_verified", "no data"),
		call("an error with status 200", "", reply(200, `{"error":{"code":"quota"}}`), "not_verified", "quota"),
		call("a record that tells of an error", "", reply(200, `{"job":7,"error":"disk full"}`), `{"job":7,"error":"disk full"}`, ""),
		call("GraphQL errors beside data", query, reply(200, `{"data":{"teas":[{"name":"A"},null]},"errors":[{"message":"No access"}]}`), "not_verified",
			"No access"),
		renamed,
	})
}

func TestGoodRunsStandInForSamples(t *testing.T) {
	t.Parallel()
	m := mishap{script: product, routes: routes{"/1": repriced.Replace(sencha), "/2": assam, "/3": assam}, before: routes{"/1": sencha}}
	site, changed := m.serve(t)
	compiled, runs := m.compile(t, site.URL, template.Static), forgetful()
	run := func(path string) *engine.Result {
		return runs.Run(t.Context(), compiled, engine.Request{URL: site.URL + path})
	}
	for _, path := range []string{"/1", "/2", "/3"} {
		if result := run(path); !result.Success {
			t.Fatal(result.Error)
		}
	}
	changed.Store(true)
	mishap{want: "not_verified", says: "price is empty"}.judge(t, run("/1"))
	mishap{want: "not_verified", says: "has lost it too"}.judge(t, run("/2"))
	runs.Restart(compiled, nil)
	mishap{want: `{"name":"Sencha","price":null,"url":"/1"}`}.judge(t, run("/1"))
}

func TestABatchPaysForOneControlRunWithItsOwnLogin(t *testing.T) {
	t.Parallel()
	m := mishap{script: names, path: "/find", sample: "/teas", routes: routes{"/find": shop(1, 0, ""), "/teas": shop(1, 3, "")}}
	site, _ := m.serve(t)
	compiled, runs := m.sampled(t, m.compile(t, site.URL, template.Static), site.URL), forgetful()
	before, request := len(site.Requests("/teas")), engine.Request{Cookies: "sid=abcdef", Controls: &engine.Controls{}}
	var batch sync.WaitGroup
	for range 8 {
		batch.Go(func() { mishap{want: "[]"}.judge(t, runs.Run(t.Context(), compiled, request)) })
	}
	batch.Wait()
	if controls := site.Requests("/teas")[before:]; len(controls) != 1 || controls[0].Header.Get("Cookie") != "sid=abcdef" {
		t.Errorf("the control runs were %v", controls)
	}
	request.URL = site.At("other.localhost") + "/find"
	compiled.Domain = "other.localhost"
	mishap{want: "not_verified"}.judge(t, runs.Run(t.Context(), compiled, engine.Request{URL: request.URL, Cookies: request.Cookies}))
	if len(site.Requests("/teas")) != before+1 {
		t.Error("cookies for one site brought about a control run on another")
	}
}
