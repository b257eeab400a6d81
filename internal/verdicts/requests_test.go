//go:build slow

package verdicts

import (
	"bytes"
	"compress/gzip"
	"net/http"
	"testing"
	"time"

	"apimemcp/runtime/engine"
	"apimemcp/runtime/template"
)

func TestRequestsAfterASearch(t *testing.T) {
	const steps = `"steps": [{"type": "fill", "selector": "#q", "value": "tea"}, {"type": "click", "selector": "#go"}]`
	const byFetch = `go.onclick = async () => { const r = await fetch("/find?q=" + q.value); if (r.ok) { const rows = await r.json(); list.innerHTML = ""; ` +
		`show(rows) } }`
	const byXHR = `go.onclick = () => { const r = new XMLHttpRequest(); r.onload = () => r.status < 400 && show(JSON.parse(r.response)); ` +
		`r.open("GET", "/find"); r.send() }`
	search := func(name, code string, answer http.HandlerFunc, want, says string) mishap {
		page := shop(91, 93, `<input id="q"><button id="go">Go</button>`+script(code))
		return mishap{
			name: name, settings: steps, script: names, routes: routes{"/": page, "/find": answer, "/track": reply(500, ""), "/login": layout("Welcome")},
			want: want, says: says,
		}
	}
	check(t, []mishap{
		search("500", byFetch, reply(500, "Broken"), "http_error", "/find was answered with HTTP 500: Broken"),
		search("500 to XHR", byXHR, reply(500, ""), "http_error", "HTTP 500"),
		search("429", byFetch, reply(429, ""), "http_error", "ask less often"),
		search("401", byFetch, reply(401, ""), "login_required", "HTTP 401"),
		search("404", byFetch, reply(404, ""), "http_error", "HTTP 404"),
		search("reset", byFetch, reset, "network_error", "net::ERR_"),
		search("a page in place of JSON", byFetch, reply(200, "<h1>Langsam</h1>"), "http_error", "could not read: Langsam"),
		search("an error with status 200", byFetch, reply(200, `{"error":"busy"}`), "http_error", "busy"),
		search("sent to sign in", byFetch, redirect("/login"), "login_required", "sign-in form"),
		search("slow", byFetch, after(6500*time.Millisecond, rowsJSON(1, 10)), teas(1, 10), ""),
		search("no hits", byFetch, rowsJSON(1, 0), "[]", ""),
		search("beside a failing tracker", byFetch+`; addEventListener("click", () => fetch("/track", {method: "POST"}))`, rowsJSON(1, 2), teas(1, 2), ""),
	})
}

func TestWrites(t *testing.T) {
	write := func(name, code string, answer http.HandlerFunc, want, says string) mishap {
		page := layout(`<button id="go">Save</button><script>go.onclick = () => ` + code + `</script>`)
		return mishap{name: name, settings: `"timeoutMs": 12000, "steps": [{"type": "click", "selector": "#go"}]`, want: want, says: says,
			routes: routes{"/": page, "/save": answer, "/done": layout("Done"), "/analytics": reply(500, "")}}
	}
	const post = `fetch("/save", {method: "POST"})`
	check(t, []mishap{
		write("400", post, reply(400, `{"errorMessage":"The title is empty"}`), "http_error", "The title is empty"),
		write("403", post+`.then((r) => r.text())`, reply(403, "<p>Not yours</p>"), "http_error", "Not yours"),
		write("500, and the page moves on", post+`.then(() => (location = "/done"))`, reply(500, ""), "http_error", "HTTP 500"),
		write("refused with status 200", post+`.then((r) => r.json())`, reply(200, `{"ok":false,"message":"Closed"}`), "http_error", "Closed"),
		write("reset", post, reset, "outcome_unknown", "may have taken effect"),
		write("no answer", post, never, "outcome_unknown", "may have taken effect"),
		write("done", post+`.then((r) => r.json())`, reply(201, ""), `{"completedSteps":1}`, ""),
		write("done beside a failing tracker", `[`+post+`, fetch("/analytics", {method: "POST"}).then(() => {})]`, reply(200, "{}"), `{"completedSteps":1}`, ""),
		{name: "by a script", script: `document.querySelector("#go").click(); return true`, want: "http_error", says: "HTTP 422",
			routes: routes{"/": `<button id="go" onclick='` + post + `'></button>`, "/save": reply(422, "")}},
	})
}

func gzipped(text string, share float64) http.HandlerFunc {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write([]byte(text))
	_ = writer.Close()
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		reply(200, packed.String()[:int(float64(packed.Len())*share)])(w, r)
	}
}

func TestDataThatComesLate(t *testing.T) {
	const more = `fetch("/more").then((r) => r.json()).then(show)`
	late := func(name, code string, answer http.HandlerFunc, want, says string) mishap {
		return mishap{name: name, script: names, routes: routes{"/": shop(1, 5, script(code)), "/more": answer}, want: want, says: says}
	}
	skeleton := layout(`<ul id="list">` + joined(`<li class="row" id="s%d"><b class="name"></b><i class="price"></i></li>`, 1, 6, "") + "</ul>")
	sampled := func(m mishap, before routes) mishap {
		m.sample, m.before = "/", before
		return m
	}
	widget := script(`fetch("/more").then((r) => r.json()).then((rows) => document.querySelector("footer").append(rows))`)
	check(t, []mishap{
		late("by a slow request", more, after(300*time.Millisecond, rowsJSON(6, 20)), teas(1, 20), ""),
		late("by a timer and a request", `setTimeout(() => `+more+`, 300)`, rowsJSON(6, 20), teas(1, 20), ""),
		late("after the load event", `onload = () => `+more, rowsJSON(6, 20), teas(1, 20), ""),
		late("after 6.5 s", more, after(6500*time.Millisecond, rowsJSON(6, 20)), teas(1, 20), ""),
		late("tick by tick", `let n = 5; const timer = setInterval(() => (show([++n]), n == 9 && clearInterval(timer)), 150)`, nil, teas(1, 9), ""),
		late("by a module", `import("/more").then((m) => show(m.rows))`, after(400*time.Millisecond, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/javascript")
			_, _ = w.Write([]byte("export const rows = [6, 7]"))
		}), teas(1, 7), ""),
		late("500", more, reply(500, ""), "http_error", "HTTP 500"),
		late("403", more+`.catch(() => {})`, reply(403, ""), "http_error", "HTTP 403"),
		late("reset", more+`.catch(() => {})`, reset, "network_error", "net::ERR_"),
		late("a request that nothing waits for fails", `fetch("/more").catch(() => {})`, reply(500, ""), teas(1, 5), ""),
		{
			name: "never", settings: `"timeoutMs": 12000`, script: names, routes: routes{"/": shop(1, 5, script(more)), "/more": never}, want: "timeout",
			says: "/more was not answered",
		},
		{name: "from api. beside www.", host: "www.shop.localhost", script: names, want: "http_error", says: "api.shop.localhost",
			routes: routes{"/": shop(1, 5, script(`fetch(location.origin.replace("www", "api") + "/more").then((r) => r.json()).then(show)`)), "/more": reply(503, "")}},
		{name: "another site fails", host: "www.shop.localhost", script: names, want: teas(1, 5),
			routes: routes{"/": shop(1, 5, script(`fetch(location.origin.replace("www.shop", "ads") + "/more").then((r) => r.json())`)), "/more": reply(503, "")}},
		{name: "a visitor who is not signed in", script: names, want: teas(1, 5),
			routes: routes{"/": shop(1, 5, script(`fetch("/api/me").then((r) => r.ok)`)), "/api/me": reply(401, "")}},
		{
			name: "a skeleton is replaced", script: goods, routes: routes{"/": skeleton + script(`setTimeout(() => (list.innerHTML = "", show([1, 2])), 300)`)},
			want: priced(1, 2),
		},
		{name: "a skeleton is replaced much later", script: goods, want: priced(1, 2),
			routes: routes{"/": skeleton + script(`setTimeout(() => (list.innerHTML = "", show([1, 2])), 2500)`)}},
		{name: "a skeleton stays", script: goods, routes: routes{"/": skeleton}, served: true, want: "not_verified", says: "[].name"},
		{
			name: "a placeholder stays", script: `document.querySelector("p").textContent`, routes: routes{"/": "<p>Loading…</p>"}, served: true, want: "not_verified",
			says: "placeholder",
		},
		{name: "a cut gzip stream", script: names, routes: routes{"/": gzipped(shop(1, 2000, ""), 0.5)}, served: true, want: "network_error"},
		{name: "a whole gzip stream without end tags", script: names, routes: routes{"/": gzipped(shop(1, 3, ""), 1)}, served: true, want: teas(1, 3)},
		sampled(late("the sample's request brought rows", `setTimeout(() => `+more+`, 300)`, rowsJSON(6, 20), teas(1, 20), ""), routes{"/more": rowsJSON(6, 7)}),
		sampled(late("the sample's request brought nothing", `setTimeout(() => `+more+`, 300)`, rowsJSON(6, 20), teas(1, 20), ""), routes{"/more": rowsJSON(6, 5)}),
		sampled(late("the sample's request is gone", more+`.catch(() => {})`, reply(404, ""), "http_error", "HTTP 404"), routes{"/more": rowsJSON(6, 7)}),
		{name: "a widget fails that the sample showed not to matter", script: names, sample: "/", want: teas(1, 5),
			routes: routes{"/": shop(1, 5, widget), "/more": reply(500, "")}, before: routes{"/more": after(100*time.Millisecond, rowsJSON(1, 2))}},
	})
}

func TestWhatASampleShowsNotToMatterIsNotWaitedFor(t *testing.T) {
	t.Parallel()
	const noise = `<p id="clock"></p><script src="/noise.js"></script>`
	m := mishap{script: names, sample: "/", settings: `"timeoutMs": 9000`, routes: routes{"/": shop(1, 5, noise), "/hit": reply(500, ""), "/inbox": never,
		"/noise.js": reply(200, `setInterval(() => (clock.textContent = Date.now()), 1500);
			setTimeout(() => fetch("/hit", {method: "POST"}).catch(() => {}), 1500);
			(function wait() { fetch("/inbox").then((r) => r.json()).then(wait) })();`)}}
	site, _ := m.serve(t)
	compiled := m.sampled(t, m.compile(t, site.URL, template.Browser), site.URL)
	before := len(site.Requests("/hit"))
	m.want = teas(1, 5)
	m.judge(t, forgetful().Run(t.Context(), compiled, engine.Request{}))
	for key, role := range compiled.Known.Activity {
		if role != template.Ignored && role != template.Background {
			t.Errorf("%s is %s", key, role)
		}
	}
	if len(compiled.Known.Activity) != 5 || before != 1 {
		t.Errorf("the sample saw %v, and %d calls of the tracker", compiled.Known.Activity, before)
	}
}

func TestASampleShowsWhetherDataLagsBehindTimersAndLoading(t *testing.T) {
	for name, c := range map[string]struct {
		code string
		lag  template.Role
	}{
		"a timer":                {`setTimeout(() => show([6, 7]), 100)`, template.Ignored},
		"a load handler":         {`onload = async () => show(await [6, 7])`, template.Ignored},
		"a message":              {`onmessage = () => show([6, 7]); onload = () => postMessage("")`, template.Awaited},
		"a timer of a message's": {`onmessage = () => setTimeout(() => show([6, 7])); onload = () => postMessage("")`, template.Awaited},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := mishap{script: names, sample: "/", routes: routes{"/": shop(1, 5, script(c.code))}, want: teas(1, 7)}
			site, _ := m.serve(t)
			compiled := m.sampled(t, m.compile(t, site.URL, template.Browser), site.URL)
			if got := compiled.Known.Activity["lag"]; got != c.lag {
				t.Errorf("the lag is %q in %v", got, compiled.Known.Activity)
			}
			m.judge(t, forgetful().Run(t.Context(), compiled, engine.Request{}))
		})
	}
}
