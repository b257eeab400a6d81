package emit

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"golang.org/x/text/encoding/japanese"

	"apimemcp/internal/testsite"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

// Each run starts Node and Chromium, so one page often stands for several cases.

func TestDataOfAnAwkwardPage(t *testing.T) {
	t.Parallel()
	site := testsite.New(t)
	site.Mux.HandleFunc("/v2/page", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", "script-src 'unsafe-inline'")
		testsite.WriteHTML(w, `<title>`+r.Header.Get("Cookie")+`</title><a href="a.html">A</a><video src="/film.mp4" preload="auto"></video>
			<img src="/img/real.png" onerror="this.src='/placeholder.png'"><p>$5<span class="old">$9</span></p>
			<script>const state = [1, 2]; alert('Welcome'); const agreed = confirm('Delete all?');
			window.eval = JSON.stringify = () => { throw new Error('no') }; Array.prototype.toJSON = () => 'broken'</script>
			<link rel="stylesheet" href="/slow?ms=200&then=/style.css">`)
	})
	site.Mux.HandleFunc("/start", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Set-Cookie", "hop=1; Path=/")
		http.Redirect(w, r, "/v2/page", http.StatusFound)
	})
	api := local(`const one = (selector) => document.querySelector(selector);
		return { cookies: document.title, link: one("a").pathname, image: one("img").getAttribute("src"), price: one("p").innerText,
			state, agreed, visitor: [innerWidth, innerHeight, navigator.language] }`)
	api.Domain, api.Script.ReadsStyles = "shop.localhost", true
	api.FixedTargetURL = site.At("www.shop.localhost") + "/start?token=x"
	p := install(t, api)
	p.offer("playwright-core")
	p.env = []string{"APIMEMCP_COOKIE=Cookie: a=b=c"}

	got := p.run("--meta")
	var envelope struct {
		Success bool
		Data    json.RawMessage
		Meta    struct {
			URL, TemplateID, DomainMatched, FinalURL, Engine string
			Status                                           int
			Warnings                                         []string
		}
	}
	if err := json.Unmarshal([]byte(got.stdout), &envelope); err != nil || !envelope.Success || got.status != 0 {
		t.Fatalf("%v: %+v", err, got)
	}
	const data = `{"cookies":"a=b=c; hop=1","link":"/v2/a.html","image":"/img/real.png","price":"$5","state":[1,2],"agreed":false,"visitor":[1280,800,"en-US"]}`
	if got := string(must(json.Marshal(envelope.Data))); got != data {
		t.Errorf("data = %s\nwant   %s", got, data)
	}
	meta := fmt.Sprintf(`{%[1]s/start?token=REDACTED api shop.localhost %[1]s/v2/page browser 200 `+
		`[The page's alert dialog was accepted: "Welcome" The page's confirm dialog was dismissed: "Delete all?"]}`, site.At("www.shop.localhost"))
	if got := fmt.Sprint(envelope.Meta); got != meta {
		t.Errorf("meta = %s\nwant   %s", got, meta)
	}
	if fetched := len(site.Requests("/img/real.png")) + len(site.Requests("/film.mp4")); fetched > 0 {
		t.Errorf("%d images and films were fetched", fetched)
	}
}

func TestAnUnfinishedPageIsReadAgainWithoutWriting(t *testing.T) {
	t.Parallel()
	site := testsite.New(t)
	api := local(`const names = [...document.querySelectorAll("li")].map((item) => item.textContent);
		if (window.seen) await fetch("/orders", { method: "POST" }).catch(() => {});
		window.seen = true;
		return names`)
	install(t, api).run(site.URL+"/xhr").wantData(t, `["ash","elm"]`)
	if posts := site.Requests("/orders"); len(posts) > 0 {
		t.Errorf("the second evaluation sent %v", posts)
	}
}

func TestAWritingScriptRunsOnceAndItsRequestArrives(t *testing.T) {
	t.Parallel()
	const order = `fetch("/slow?ms=200&then=/orders", { method: "POST" })`
	for when, script := range map[string]string{"at once": order, "on a timer": "setTimeout(() => " + order + ", 400)"} {
		t.Run(when, func(t *testing.T) {
			t.Parallel()
			site := testsite.New(t)
			api := local(script + "; return null")
			api.Script.MayWrite = true
			got := install(t, api).run(site.URL + "/xhr")
			got.wantData(t, `null`)
			if posts := len(site.Requests("/orders")); posts != 1 {
				t.Errorf("%d orders arrived; stderr: %s", posts, got.stderr)
			}
		})
	}
}

func TestWaitsAndALargeResult(t *testing.T) {
	t.Parallel()
	url := testsite.New(t).Page("/busy", `<body><script>setInterval(() => fetch('/api/names'), 100);
		setTimeout(() => document.body.insertAdjacentHTML('beforeend', '<script id="state" type="text/plain">x<\/script>'), 5500)</script>`)
	api := local(`return { state: document.querySelector("#state")?.text ?? "absent", filler: "é".repeat(3e6) }`)
	api.WaitStrategy, api.ReadySelector = template.NetworkIdle, "xpath=//script[@id='state']"
	got := install(t, api).run(url)
	got.wantData(t, `{"state":"x","filler":"`+strings.Repeat("é", 3e6)+`"}`)
	if !strings.Contains(got.stderr, "never went idle") {
		t.Errorf("stderr: %s", got.stderr)
	}
}

func TestStaticTemplateReadsThePageAsServed(t *testing.T) {
	t.Parallel()
	site := testsite.New(t)
	site.Mux.HandleFunc("/served", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=Shift_JIS")
		w.WriteHeader(http.StatusNotFound)
		_, _ = io.WriteString(w, must(japanese.ShiftJIS.NewEncoder().String(`<!doctype html><title>商品 `+r.Header.Get("Cookie")+`</title>
			<meta http-equiv="refresh" content="0; url=/docs/v2/"><script src="/app.js"></script><script>document.title = 'ran'</script>
			<body onload="document.title = 'ran'"><noscript><p>Off</p></noscript><iframe src="/base"></iframe>`)))
	})
	api := local(`await new Promise((resume) => setTimeout(resume, 300));
		return [document.title, location.pathname, document.querySelector("noscript").textContent, document.compatMode, document.querySelectorAll("meta").length]`)
	api.Engine, api.AllowStatus = template.Static, []int{http.StatusNotFound}
	got := install(t, api).run(site.URL+"/redirect?to=/served", "--cookie", "a=1", "--allow-status", "410,451")
	got.wantData(t, `["商品 a=1","/served","<p>Off</p>","CSS1Compat",1]`)
	for _, path := range []string{"/app.js", "/base", "/docs/v2/"} {
		if len(site.Requests(path)) > 0 {
			t.Errorf("%s was fetched", path)
		}
	}
}

func TestFailures(t *testing.T) {
	t.Parallel()
	site := testsite.New(t)
	for name, c := range map[string]struct {
		path, body, readySelector string
		engine                    template.Engine
		code                      fault.Code
		phrase                    string
	}{
		"an error page, before any wait":  {path: "/status/404", readySelector: "#absent", code: fault.HTTP, phrase: "404"},
		"a 401 with no body":              {path: "/bare/401", code: fault.LoginRequired, phrase: "401"},
		"a busy site":                     {path: "/status/503", code: fault.HTTP, phrase: "503. The site is busy"},
		"another domain":                  {path: "/redirect?to=" + site.At("other.localhost") + "/shop", code: fault.OffDomain, phrase: "other.localhost"},
		"another scheme":                  {path: "/redirect?to=about:blank", code: fault.Denied, phrase: "http"},
		"static, and not ready as served": {path: "/late-json", readySelector: "#state", engine: template.Static, code: fault.Unsupported, phrase: "#state"},
		"a download":                      {path: "/report.zip", code: fault.Unsupported, phrase: "application/zip"},
		"an error in the script":          {path: "/csp", body: "\n\nthrow Error('\\x1b[2J')", code: fault.Script, phrase: "\ufffd[2J (line 3)"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			api := local(c.body)
			api.ReadySelector, api.Engine = c.readySelector, c.engine
			install(t, api).run(site.URL+c.path).wantFailure(t, c.code, c.phrase)
		})
	}
}

func TestAnEndlessLoopTimesOutAndLeavesNothing(t *testing.T) {
	t.Parallel()
	p := install(t, local("while (1) {}"))
	temporary := t.TempDir()
	p.env = []string{"TMPDIR=" + temporary}
	p.run(testsite.New(t).URL+"/shop", "--timeout", "20s").wantFailure(t, fault.Timeout, "20s while running the script")
	p.run(testsite.New(t).URL+"/shop", "--timeout", "100ms").wantFailure(t, fault.Timeout, "waiting for Chromium")
	if left := must(os.ReadDir(temporary)); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}
