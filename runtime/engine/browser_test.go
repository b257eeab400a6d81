package engine_test

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"apimemcp/internal/testsite"
	"apimemcp/runtime/browser"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/job"
	"apimemcp/runtime/template"
)

var defaults template.Settings

func TestWhatTheScriptReadsIsLoaded(t *testing.T) {
	t.Parallel()
	site := testsite.New(t)
	wantData(t, run(t, defaults, "document.querySelector('.price').innerText", site.URL+"/hidden"), `"$5"`)
	for path, styles := range map[string]string{
		"/import":  `<style>@import "/slow?ms=300&then=/style.css";</style>`,
		"/preload": `<link rel="preload" as="style" href="/slow?ms=300&then=/style.css" onload="this.rel = 'stylesheet'">`,
	} {
		wantData(t, run(t, defaults, "document.body.innerText", site.Page(path, styles+`$5<s class="old">$9</s>`)), `"$5"`)
	}
	wantData(t, run(t, defaults, "document.images[0].getAttribute('src')", site.URL+"/onerror"), `"/img/real.png"`)
	wantData(t, run(t, defaults, "document.images[0].naturalWidth", site.URL+"/onerror"), `3`)
}

func TestLowBandwidthChoosesTheAssets(t *testing.T) {
	t.Parallel()
	assets := []string{"/style.css", "/img/1.png", "/font.woff2", "/film.mp4"}
	for want, lowBandwidth := range map[int]*bool{0: new(true), 1: nil, 4: new(false)} {
		site := testsite.New(t)
		compiled := compile(t, template.Settings{WaitStrategy: template.NetworkIdle}, "1")
		wantData(t, shared().Run(t.Context(), compiled, engine.Request{URL: site.URL + "/assets", LowBandwidth: lowBandwidth}), "1")
		loaded := slices.DeleteFunc(slices.Clone(assets), func(path string) bool { return site.Requests(path) == nil })
		if !slices.Equal(loaded, assets[:want]) {
			t.Errorf("loaded %v, want %v", loaded, assets[:want])
		}
	}
}

func TestLateContentIsWaitedFor(t *testing.T) {
	t.Parallel()
	site := testsite.New(t)
	names := "[...document.querySelectorAll('li')].map((li) => li.textContent)"
	wantData(t, run(t, defaults, names, site.URL+"/xhr"), `["ash","elm"]`)
	wantData(t, run(t, defaults, "({kind: 'trees', names: "+names+"})", site.URL+"/xhr"), `{"kind":"trees","names":["ash","elm"]}`)
	wantData(t, run(t, defaults, "[{data: {kind: 'trees', names: "+names+"}}]", site.URL+"/xhr"), `[{"data":{"kind":"trees","names":["ash","elm"]}}]`)
	wantData(t, run(t, defaults, "document.querySelector('li').textContent", site.URL+"/xhr"), `"ash"`)

	timer := site.Page("/timer", "<p>Loading…</p><script>setTimeout(() => document.querySelector('p').textContent = 'Done', 900)</script>")
	wantData(t, run(t, defaults, "document.querySelector('p').textContent", timer), `"Done"`)
	posted := site.Page("/posted", `<ul></ul><script>setTimeout(async () => {
		document.querySelector('ul').innerHTML = '<li>' + await (await fetch('/api/names', {method: 'POST'})).json() }, 200)</script>`)
	wantData(t, run(t, defaults, names, posted), `["ash,elm"]`)
}

func TestWaitsEnd(t *testing.T) {
	t.Parallel()
	site := testsite.New(t)
	hidden := template.Settings{ReadySelector: "script#state"}
	wantData(t, run(t, hidden, "JSON.parse(document.getElementById('state').text)", site.URL+"/late-json"), `{"a":1}`)
	wantData(t, run(t, template.Settings{ReadySelector: "text=elm"}, "document.querySelectorAll('li').length", site.URL+"/xhr"), `2`)

	polling := run(t, template.Settings{WaitStrategy: template.NetworkIdle, TimeoutMs: 5000}, "document.title", site.URL+"/polling")
	wantData(t, polling, `"Polling"`)
	wantWarning(t, polling, "never went idle")
	wantFailure(t, run(t, template.Settings{ReadySelector: "#never", TimeoutMs: 2500}, "1", site.URL+"/shop"), fault.Timeout, `readySelector "#never"`)
}

func TestDialogsAreAnsweredAndReported(t *testing.T) {
	t.Parallel()
	site := testsite.New(t)
	result := run(t, defaults, "document.querySelector('button').click(); document.title", site.URL+"/dialogs")
	wantData(t, result, `"false"`)
	wantWarning(t, result, `alert dialog was accepted: "Welcome"`)
	wantWarning(t, result, `confirm dialog was dismissed: "Delete all?"`)
}

func TestAWriteIsSentOnceAndWhole(t *testing.T) {
	t.Parallel()
	site := testsite.New(t)
	wantData(t, run(t, defaults, "document.querySelector('button').click(); null", site.URL+"/form"), `null`)
	if orders := site.Requests("/orders"); len(orders) != 1 || orders[0].Method != http.MethodPost {
		t.Errorf("orders: %+v", orders)
	}
	stuck := run(t, template.Settings{TimeoutMs: 2500}, "fetch('/slow', {method: 'POST'})", site.URL+"/form")
	wantFailure(t, stuck, fault.OutcomeUnknown, "may have taken effect")
}

func TestAWriteThatThePageDelaysIsSent(t *testing.T) {
	t.Parallel()
	site := testsite.New(t)
	page := site.Page("/delays", `<form method="post" action="/orders"></form><button onclick="setTimeout(() => document.forms[0].submit(), 400)">Order</button>`)
	wantData(t, run(t, defaults, "document.querySelector('button').click(); null", page), `null`)
	if orders := site.Requests("/orders"); len(orders) != 1 {
		t.Errorf("orders: %+v", orders)
	}
}

func TestParallelRunsShareNoState(t *testing.T) {
	site := testsite.New(t)
	var runs sync.WaitGroup
	for id := range 20 {
		runs.Go(func() {
			wantData(t, run(t, defaults, "document.title", fmt.Sprintf("%s/visitor/%d", site.URL, id)), fmt.Sprintf(`"%d"`, id))
		})
	}
	runs.Wait()
}

func TestAFailureKeepsThePageUnlessItUsedSecrets(t *testing.T) {
	site := testsite.New(t)
	var kept []*job.Capture
	runs := newEngine(engine.Options{KeepCapture: func(runID string, capture *job.Capture) []string {
		kept = append(kept, capture)
		return []string{runID}
	}})
	defer runs.Close()
	failing := compile(t, defaults, "throw 'no'")
	runs.Run(t.Context(), failing, engine.Request{URL: site.URL + "/base", Cookies: "sid=1"})
	thrown := runs.Run(t.Context(), failing, engine.Request{URL: site.URL + "/base"})
	runs.Run(t.Context(), compile(t, template.Settings{TimeoutMs: 2000}, "() => { while (1) {} }"), engine.Request{URL: site.URL + "/base"})
	if len(kept) != 2 || !slices.Equal(thrown.Meta.Captures, []string{thrown.Meta.RunID}) {
		t.Fatalf("%d captures, named %v", len(kept), thrown.Meta.Captures)
	}
	for _, capture := range kept {
		if !strings.Contains(capture.DOM, `<a href="a.html">`) || !bytes.HasPrefix(capture.Screenshot, []byte("\x89PNG")) {
			t.Errorf("DOM %q, screenshot of %d bytes", capture.DOM, len(capture.Screenshot))
		}
	}
}

func TestRunsSurviveTheDeathOfChromiumOrItsDriver(t *testing.T) {
	victims := []string{"--remote-debugging-pipe"}
	if testsite.AlwaysPlaywright {
		victims = append(victims, "run-driver")
	}
	for _, victim := range victims {
		t.Run(victim, func(t *testing.T) {
			site := testsite.New(t)
			others := testsite.Descendants(t, os.Getpid(), victim)
			kill := func() {
				for _, process := range testsite.Descendants(t, os.Getpid(), victim) {
					if found, err := os.FindProcess(process.PID); err == nil && !slices.Contains(others, process) {
						_ = found.Kill()
					}
				}
			}
			var armed atomic.Bool
			site.Mux.HandleFunc("/trap", func(w http.ResponseWriter, _ *http.Request) {
				if armed.Swap(false) {
					kill()
				}
				_, _ = w.Write([]byte("alive"))
			})
			runs := newEngine(engine.Options{})
			defer runs.Close()
			attempt := func(method string) *engine.Result {
				source := "fetch('/trap', {method: '" + method + "'}).then((reply) => reply.text())"
				return runs.Run(t.Context(), compile(t, defaults, source), engine.Request{URL: site.URL + "/base"})
			}

			armed.Store(true)
			repeated := attempt("GET")
			wantData(t, repeated, `"alive"`)
			wantWarning(t, repeated, "repeated")

			armed.Store(true)
			wantFailure(t, attempt("POST"), fault.OutcomeUnknown, "stopped unexpectedly")
			if sent := len(site.Requests("/trap")); sent != 3 {
				t.Errorf("%d requests, want two reads and one write", sent)
			}

			wantData(t, attempt("GET"), `"alive"`)
			if !runs.Browser.Ready() {
				t.Error("not ready after a run")
			}
			kill()
			testsite.Eventually(t, "Ready turns false", func() bool { return !runs.Browser.Ready() })
			wantData(t, attempt("POST"), `"alive"`)
		})
	}
}

func TestAMissingBrowserIsNamed(t *testing.T) {
	t.Parallel()
	runs := engine.New(engine.Options{Browser: browser.Options{Executable: "/no/such/chromium"}})
	defer runs.Close()
	wantFailure(t, runs.Run(t.Context(), compile(t, defaults, "1"), engine.Request{URL: "http://127.0.0.1:1/"}), fault.BrowserUnavailable, "/no/such/chromium")
}

func TestOurFlagsLeaveThePageAsPlaywrightWould(t *testing.T) {
	page := testsite.New(t).Page("/lazy", `<p></p><script>
		requestAnimationFrame(() => new IntersectionObserver(() => document.title = 'Seen').observe(document.querySelector('p')))</script>`)
	wantData(t, run(t, defaults, "document.title", page), `"Seen"`)
	wantData(t, run(t, defaults, "matchMedia('(hover) and (pointer: fine)').matches", page), "true")

	wantData(t, run(t, template.Settings{ReadySelector: "p:visible, html:visible"}, "1", page), "1")
	command := testsite.Descendants(t, os.Getpid(), "--export-tagged-pdf")[0].Command
	lists := regexp.MustCompile(`--disable-features=(\S+)`).FindAllStringSubmatch(command, -1)
	if len(lists) != 2 || !strings.HasSuffix(lists[1][1], ","+lists[0][1]) {
		t.Errorf("our list of disabled features does not end in Playwright's: %q", lists)
	}
}
