package browse_test

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"apimemcp/internal/learn/browse"
	"apimemcp/internal/testsite"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

const (
	steps   = "action-sequence"
	request = "request"
	items   = `[...document.querySelectorAll("li")].map((item) => item.textContent)`
)

// finder is a page that lists the value of an expression, in which q is what was typed.
func finder(expression string) string {
	return `<input aria-label=Tea><button>Find</button><ul></ul><script>
		const get = (...call) => fetch(...call).then((reply) => reply.json());
		document.querySelector("button").onclick = async () => {
			const q = document.querySelector("input").value;
			document.querySelector("ul").innerHTML = (` + expression + `).map((name) => "<li>" + name).join("");
		}</script>`
}

func teas(w http.ResponseWriter, r *http.Request) {
	found := slices.DeleteFunc([]string{"green tea", "black tea", "green mate"}, func(name string) bool { return !strings.Contains(name, r.FormValue("q")) })
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(must(template.JSON(map[string]any{"names": found, "took": time.Now().Nanosecond()}, "")))
}

func TestAReadIsARequestOnlyIfItsReplayIsRight(t *testing.T) {
	t.Parallel()
	for id, c := range map[string]struct {
		expression, kind, reason string
		readOnly                 bool
	}{
		"by-the-server": {`(await get("/teas?now=" + Date.now() + "&q=" + q)).names`, request, "other data for a nonsense tea", false},
		"by-the-page":   {`(await get("/teas")).names.filter((name) => name.includes(q))`, steps, "reaches no request", true},
		"only-logged":   {`(await get("/teas?q=lack&typed=" + q)).names.filter((name) => name.includes(q))`, steps, "same data for a nonsense tea", false},
		"since-monday":  {`(await get("/teas?since=" + (Date.now() - 4e8) + "&q=" + q)).names`, steps, "put the time", false},
		"posted":        {`(await get("/teas", {method: "POST", body: new URLSearchParams({q, size: 9})})).names`, request, "gave the same data", true},
	} {
		t.Run(id, func(t *testing.T) {
			t.Parallel()
			site := testsite.New(t)
			site.Mux.HandleFunc("/teas", teas)
			a := open(t, site.Page("/finder", finder(c.expression)))
			a.act(a.fill("textbox", "blue"), a.fill("textbox", "black"), a.click("button"))
			finished := a.finish(browse.Goal{ID: id, Script: items, ReadOnly: c.readOnly}, c.kind, c.reason)
			if proved := c.kind == request || c.readOnly; *finished.Verified != proved {
				t.Fatalf("verified is %v: %s", *finished.Verified, finished.Reason)
			} else if proved && a.run(id, `{"tea": "green"}`) != `["green tea","green mate"]` {
				t.Error(a.run(id, `{"tea": "green"}`))
			}
		})
	}
}

func TestSpacedJSONIsTheSameData(t *testing.T) {
	t.Parallel()
	site := testsite.New(t)
	site.Mux.HandleFunc("/teas", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "{\n  \"names\": [%q, \"gr\\u00fcn\"]\n}\n", r.FormValue("q")+" tea")
	})
	a := open(t, site.Page("/finder", finder(`(await get("/teas?q=" + q)).names`)))
	a.act(a.fill("textbox", "black"), a.click("button"))
	a.finish(browse.Goal{ID: "spaced"}, request, "gave the same data")
}

func TestTheTextOfAPageKeepsItsWordsApart(t *testing.T) {
	t.Parallel()
	a := open(t, testsite.New(t).Page("/prices", `<table><tr><td>12<td>34</table><p><b>T</b><!-- -->ea<br>time`))
	if finished := a.finish(browse.Goal{ID: "prices"}, request, "gave the same data"); !strings.Contains(string(finished.Data), `"12 34 Tea time"`) {
		t.Errorf("got %s", finished.Data)
	}
}

func TestAWriteIsSentOnceAndFreezesNothing(t *testing.T) {
	t.Parallel()
	for id, c := range map[string]struct{ call, kind, reason string }{
		"all-typed":   {`post({text: q})`, request, "not replayed"},
		"old-state":   {`post({text: q, owner: "ann"})`, steps, "send owner as recorded"},
		"two-at-once": {`post({text: q}).then(() => post({}))`, steps, "may both write"},
	} {
		t.Run(id, func(t *testing.T) {
			t.Parallel()
			site, posted := testsite.New(t), sync.Map{}
			site.Mux.HandleFunc("/notes", func(w http.ResponseWriter, r *http.Request) {
				posted.Store(string(must(io.ReadAll(r.Body))), r.Header.Get("Cookie"))
				w.Header().Set("Content-Type", "application/json")
				fmt.Fprint(w, `["Saved"]`)
			})
			page := finder("await "+c.call) + `<script>const post = (note) => get("/notes", {method: "POST", body: JSON.stringify(note)})</script>`
			a := openWith(t, engine.Request{URL: site.Page("/write", page), Cookies: "sid=given-at-the-start"})
			note := a.fill("textbox", "first")
			note.Name = "note_text"
			a.act(note, a.click("button"))
			sent := len(site.Requests("/notes"))
			if finished := a.finish(browse.Goal{ID: id}, c.kind, c.reason); *finished.Verified || !finished.MayWrite || len(site.Requests("/notes")) != sent {
				t.Errorf("after %d requests: %+v", len(site.Requests("/notes")), finished)
			}
			if result := a.Run(t.Context(), id, engine.Request{}); result.ErrorCode != fault.InputRequired {
				t.Errorf("without input: %+v", result)
			}
			a.run(id, `{"note_text": "second"}`)
			if cookie, _ := posted.Load(map[bool]string{true: `{"text":"second","owner":"ann"}`, false: `{"text":"second"}`}[id == "old-state"]); cookie !=
				"sid=given-at-the-start" {
				t.Errorf("the second note came with %v", cookie)
			}
			notOnDisk(t, "given-at-the-start")
		})
	}
}

func TestATaskOnOneThingTakesAnother(t *testing.T) {
	t.Parallel()
	site, posted := testsite.New(t), make(chan string, 3)
	site.Mux.HandleFunc("/ann/issues/{number}", func(w http.ResponseWriter, r *http.Request) {
		label, known := map[string]string{"1": "Close", "2": "Close", "3": "Reopen"}[r.PathValue("number")]
		if !known {
			http.NotFound(w, r)
			return
		} else if r.Method == http.MethodPost {
			posted <- r.PathValue("number") + " " + r.FormValue("note")
		}
		testsite.WriteHTML(w, `<a href="/ann">ann</a><form method=post><input name=note><button id=toggle>`+label+`</button></form>`)
	})
	a := open(t, site.Page("/start", `<a href="/ann/issues/1?tab=all">First</a>`))
	a.act(a.click("link"))
	a.act(a.fill("textbox", "done"), a.click("button"))
	if finished := a.finish(browse.Goal{ID: "close", Kind: browse.AsSteps}, steps); !slices.Equal(finished.Inputs, []string{"issue", "name", "note"}) {
		t.Errorf("the inputs are %s", finished.Inputs)
	}
	a.run("close", `{"issue": "2", "note": "too"}`)
	has(t, a.Run(t.Context(), "close", engine.Request{Input: []byte(`{"issue": "3", "note": "no"}`)}).Error, `says "Reopen" and not "Close"`)
	if first, second := <-posted, <-posted; first != "1 done" || second != "2 too" || len(posted) > 0 {
		t.Errorf("the site got %q, %q and %d more", first, second, len(posted))
	}
}

func TestAMenuOfDivsHasRefs(t *testing.T) {
	t.Parallel()
	a := open(t, testsite.New(t).Page("/menus", `<div style="cursor: pointer; position: relative" onclick="list.hidden = false">Sort
		<div id=list hidden style="position: absolute; top: 100%"><div onclick="out.textContent = 'by age'">Oldest</div><div>Newest</div></div></div>
		<div style="cursor: pointer">Label <div hidden><input><a href="?bug">bug</a></div></div><p id=out style="margin-top: 9em"></p>`))
	has(t, a.text, "clickable: Label]")
	a.act(a.click("clickable: Sort"))
	a.act(a.click("clickable: Oldest"))
	has(t, a.text, "by age")
}
