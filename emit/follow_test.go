package emit

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"apimemcp/compiler"
	"apimemcp/internal/testsite"
	"apimemcp/runtime/batch"
	"apimemcp/runtime/dataset"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/template"
)

func TestProgramFollowsAsTheEngineDoes(t *testing.T) {
	t.Parallel()
	site := testsite.New(t)
	site.Page("/a/list", `<li><a href="tea/1#top">one</a><li><a href="tea/gone">gone</a><li>none</li><a class=next href="/b/list">more</a>`)
	site.Page("/b/list", `<li><a href="tea/2">two</a><li><a href="../a/tea/1">one again</a><li><a href="`+site.At("localhost")+`/b/tea/2">away</a>`)
	site.Page("/a/tea/1", `<b>1</b>`)
	site.Page("/b/tea/2", `<b>2</b>`)
	site.Mux.HandleFunc("/a/tea/gone", http.NotFound)
	site.Mux.HandleFunc("/stock/{shop}/{id}", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"at":"%s/%s","left":9007199254740993,"cookie":%q}`, r.PathValue("shop"), r.PathValue("id"), r.Header.Get("Cookie"))
	})
	parts := map[string]*template.Template{
		"stock": define(t, "", `"templateId": "stock", "inputSchema": {"properties": {"id": {}, "shop": {}}},
			"requests": [{"url": "`+site.URL+`/stock/{shop}/{id}"}]`, ""),
		"tea": define(t, "", `"templateId": "tea", "inputSchema": {"properties": {"shop": {}}},
			"follow": {"template": "stock", "input": {"id": "price", "shop": "{shop}"}, "into": "stock"}`,
			`({name: 'lost', price: Number(document.querySelector('b').textContent)})`),
	}
	list := define(t, site.URL+"/a/list", `"paginate": {"next": "a.next"}, "inputSchema": {"properties": {"shop": {"default": "north"}}},
		"follow": {"field": "url", "template": "tea", "input": {"shop": "{shop}"}}`,
		`({total: 6, items: [...document.querySelectorAll('li')].map((li) => ({name: li.textContent, url: li.querySelector('a')?.getAttribute('href') ?? null}))})`)
	list, diagnostics := compiler.Link(list, func(id string) (*template.Template, error) { return parts[id], nil })
	if list == nil {
		t.Fatal(diagnostics.Format(""))
	}
	describe := func(result *engine.Result) (text string) {
		for _, failed := range result.FailedRows {
			text += fmt.Sprintln(failed.Row, failed.URL, failed.TemplateID, failed.ErrorCode)
		}
		return text + gist(result)
	}

	ctx := dataset.With(t.Context(), dataset.Options{Pace: batch.Options{Hosts: batch.NewHosts(0, 0)}})
	want := describe(dataset.Run(ctx, newEngine(t), list, engine.Request{Cookies: "sid=secret"}))
	const second = `{"name":"two","url":"tea/2","price":2,"stock":{"at":"north/2","left":9007199254740993,"cookie":"sid=secret"}}`
	if !strings.Contains(want, `{"name":"none","url":null},`+second) || !strings.Contains(want, "incomplete") {
		t.Errorf("the engine gave %s", want)
	}
	if got := describe(install(t, list).run("--meta", "--cookie", "sid=secret", "--host-rate", "0").envelope(t)); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if asked := len(site.Requests("/a/tea/1")); asked != 2 {
		t.Errorf("two runs asked for the first tea %d times", asked)
	}
}

func TestProgramFollowsNothingOfAnEmptyWrappedList(t *testing.T) {
	t.Parallel()
	site := testsite.New(t)
	const none = `{"query":"none","total":0,"items":[]}`
	site.Mux.Handle("/search", testsite.Text(none))
	tea := define(t, "", `"templateId": "tea", "inputSchema": {"properties": {"id": {}}}, "requests": [{"url": "`+site.URL+`/tea/{id}"}]`, "")
	list := define(t, "", `"requests": [{"url": "`+site.URL+`/search"}], "follow": {"template": "tea", "input": {"id": "id"}}`, "")
	list, _ = compiler.Link(list, func(string) (*template.Template, error) { return tea, nil })
	if result := install(t, list).run("--meta").envelope(t); !result.Success || !strings.Contains(gist(result), none) {
		t.Errorf("got %s", gist(result))
	}
}
