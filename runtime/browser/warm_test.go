package browser_test

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/klauspost/compress/gzhttp"

	"apimemcp/internal/testsite"
	"apimemcp/runtime/browser"
	"apimemcp/runtime/job"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// warmSite counts how often its library is downloaded, which only a new context has to do.
type warmSite struct {
	*testsite.Site
	downloads atomic.Int32
}

const library = `<script src="/library.js"></script>`

// code makes a script a library, for whose change the site's word is taken.
var code = strings.Repeat(";void function () {}", 1000)

func newWarmSite(t *testing.T) *warmSite {
	site := &warmSite{Site: testsite.New(t)}
	site.Mux.HandleFunc("/library.js", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("If-None-Match") == "" {
			site.downloads.Add(1)
		}
		serveAsset(w, r, `"1"`, time.Time{}, code)
	})
	return site
}

func serveAsset(w http.ResponseWriter, r *http.Request, etag string, modified time.Time, content string) {
	w.Header().Set("Cache-Control", cmp.Or(w.Header().Get("Cache-Control"), "max-age=31536000, immutable"))
	if etag != "" {
		w.Header().Set("ETag", etag)
	}
	http.ServeContent(w, r, r.URL.Path, modified, strings.NewReader(content))
}

// runAlone waits out the wipe, since a run does not wait long for one on a busy machine.
func runAlone(t *testing.T, work job.Job) result {
	defer testsite.Eventually(t, "the tab is given back", func() bool { return browser.RunsOn(direct(), work.URL.Host) == 0 })
	return runIn(t, direct(), work)
}

// The worker counts its clients, and never stops writing.
const workerScript = `let clients = 0;
onconnect = ({ports}) => ports[0].postMessage(++clients);
onactivate = () => self.clients.claim();
onfetch = () => {};
setInterval(() => caches.open("a").then(() => self.postMessage?.(1)), 1);`

func TestNoRunFindsWhatAnotherLeft(t *testing.T) {
	t.Parallel()
	for kinds, staysWarm := range map[string]bool{
		"cookie,localStorage,sessionStorage,indexedDB,caches,files,buckets,locks,name,history,permission,httpCache": true,
		"hints": true, "unloading": true, "beacon": true, "keepalive": true, "fetchLater": true,
		"serviceWorker": true, "sharedWorker": true, "worker": true, "popup": true, "frame": true, "removedFrame": true,
		"report": true, "earlierPage": true, "unloadingPopup": true,
		"password": false, "download": false, "beaconOfRemovedFrame": false,
		"beaconOfEarlierPage": false, "keepaliveOfEarlierPage": false,
	} {
		t.Run(kinds, func(t *testing.T) {
			site := newWarmSite(t)
			site.Mux.HandleFunc("/marks", func(w http.ResponseWriter, r *http.Request) {
				if kinds == "hints" {
					w.Header().Set("Accept-CH", "Sec-CH-UA-Arch")
				}
				if kinds == "report" {
					w.Header().Set("Content-Security-Policy-Report-Only", "script-src 'self'; report-uri /set-cookie?late")
				}
				head := library
				// Frames and pop-ups do not use the cache.
				if r.Referer() != "" {
					head = ""
				}
				testsite.WriteHTML(w, head+`<p id="hints">`+r.Header.Get("Sec-CH-UA-Arch")+`</p><script src="/marks.js"></script>`)
			})
			site.Mux.HandleFunc("/marks.js", func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, "testdata/marks.js") })
			site.Page("/found", library+`<script>var found = JSON.parse(decodeURIComponent(location.hash.slice(1)))</script>`)
			site.Mux.HandleFunc("/worker.js", func(w http.ResponseWriter, r *http.Request) { serveAsset(w, r, `"1"`, time.Time{}, workerScript) })
			site.Mux.HandleFunc("/counter", func(w http.ResponseWriter, r *http.Request) { serveAsset(w, r, `"1"`, time.Time{}, "cached") })
			site.Mux.HandleFunc("/header/{name}", func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.Header.Get(r.PathValue("name"))) })
			site.Mux.HandleFunc("/set-cookie", func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Query().Has("late") {
					time.Sleep(300 * time.Millisecond)
				}
				w.Header().Set("Set-Cookie", "server=1; HttpOnly")
			})
			site.Mux.HandleFunc("/private/", func(w http.ResponseWriter, r *http.Request) {
				if _, _, ok := r.BasicAuth(); !ok {
					w.Header().Set("WWW-Authenticate", `Basic realm="private"`)
					w.WriteHeader(http.StatusUnauthorized)
				}
				fmt.Fprint(w, r.Header.Get("Authorization"))
			})

			work := newJob(t, site.URL+"/marks?"+kinds, "window.found")
			first := runAlone(t, work)
			if first.err != nil || strings.Contains(string(first.JSON), "Error") || strings.Contains(string(first.JSON), "cannot be left") {
				t.Fatal(first.err, string(first.JSON))
			}
			for range 2 {
				runAlone(t, work).wantData(t, string(first.JSON))
			}
			if downloads := site.downloads.Load(); (downloads == 1) != staysWarm {
				t.Errorf("%d new contexts in three runs", downloads)
			}
		})
	}
}

func TestTheNextRunSeesAChange(t *testing.T) {
	t.Parallel()
	const tag, fetched = `<script src="/data.js"></script>`, `<script>var value = fetch("/data.js").then((reply) => reply.text()).then(eval)</script>`
	longAgo := time.Now().Add(-time.Hour)
	lying := func(cacheControl, more string) func(http.ResponseWriter, *http.Request, int, string) {
		return func(w http.ResponseWriter, r *http.Request, _ int, content string) {
			w.Header().Set("Cache-Control", cacheControl)
			serveAsset(w, r, `"1"`, time.Time{}, content+more)
		}
	}
	for name, c := range map[string]struct {
		page  string
		serve func(w http.ResponseWriter, r *http.Request, version int, content string)
	}{
		"a library with an ETag": {tag, func(w http.ResponseWriter, r *http.Request, version int, content string) {
			serveAsset(w, r, fmt.Sprintf(`"%d"`, version), time.Time{}, content+code)
		}},
		"a library with a date": {tag, func(w http.ResponseWriter, r *http.Request, version int, content string) {
			serveAsset(w, r, "", longAgo.Add(time.Duration(version)*time.Second), content+code)
		}},
		"a library that changes within its second": {tag, func(w http.ResponseWriter, r *http.Request, _ int, content string) {
			w.Header().Set("Date", longAgo.UTC().Format(http.TimeFormat))
			serveAsset(w, r, `"by date and size"`, longAgo, content+code)
		}},
		"a library with the date of a reproducible build": {tag, func(w http.ResponseWriter, r *http.Request, _ int, content string) {
			serveAsset(w, r, `"by date and size"`, time.Unix(1, 0), content+code)
		}},
		"a small script whose validator lies": {tag, lying("", "")},
		"much data whose validator lies":      {tag, lying("", ";["+strings.Repeat(`"Käse",`, 10_000)+"]")},
		"a lying script that is never fresh":  {tag, lying("no-cache", "")},
		"a lying script that has expired":     {tag, lying("public", "")},
		"a script with no validator": {tag, func(w http.ResponseWriter, r *http.Request, _ int, content string) {
			serveAsset(w, r, "", time.Time{}, content)
		}},
		"a script that is redirected": {tag, func(w http.ResponseWriter, r *http.Request, version int, _ string) {
			if r.URL.RawQuery == "" {
				http.Redirect(w, r, fmt.Sprint("/data.js?", version), http.StatusMovedPermanently)
				return
			}
			serveAsset(w, r, `"1"`, time.Time{}, "var value = "+r.URL.RawQuery)
		}},
		"a script chosen by a cookie": {`<script>document.cookie = "version=" + VERSION;
			document.cookie; /* This waits until it is set. */ document.write('<script src="/data.js"><\/script>')</script>`,
			func(w http.ResponseWriter, r *http.Request, _ int, _ string) {
				version := cmp.Or(strings.TrimPrefix(r.Header.Get("Cookie"), "version="), "0")
				serveAsset(w, r, `"`+version+`"`, time.Time{}, "var value = "+version)
			}},
		"a worker's script": {`<script>var value = new Promise((got) => new Worker("/data.js").onmessage = ({data}) => got(data))</script>`,
			func(w http.ResponseWriter, r *http.Request, version int, content string) {
				serveAsset(w, r, fmt.Sprintf(`"%d"`, version), time.Time{}, content+"; postMessage(value)")
			}},
		"a reply whose validator lies": {fetched, func(w http.ResponseWriter, r *http.Request, version int, _ string) {
			serveAsset(w, r, `"1"`, time.Time{}, fmt.Sprint(version))
		}},
		"a reply that the page takes from the cache at any age": {strings.Replace(fetched, `.js"`, `.js", {cache: "force-cache"}`, 1),
			func(w http.ResponseWriter, _ *http.Request, version int, _ string) { fmt.Fprint(w, version) }},
		"a reply chosen by a partitioned cookie": {`<script>document.cookie = "a=1"; document.cookie = "version=VERSION; Partitioned; Secure"</script>` + fetched,
			func(w http.ResponseWriter, r *http.Request, _ int, _ string) {
				_, version, _ := strings.Cut(r.Header.Get("Cookie"), "version=")
				serveAsset(w, r, `"1"`, time.Time{}, version)
			}},
		"the page": {"<script>var value = VERSION</script>", nil},
	} {
		t.Run(name, func(t *testing.T) {
			site, version := newWarmSite(t), atomic.Int32{}
			site.Mux.HandleFunc("/page.html", func(w http.ResponseWriter, r *http.Request) {
				serveAsset(w, r, `"1"`, longAgo, library+strings.ReplaceAll(c.page, "VERSION", fmt.Sprint(version.Load())))
			})
			site.Mux.HandleFunc("/data.js", func(w http.ResponseWriter, r *http.Request) {
				c.serve(w, r, int(version.Load()), fmt.Sprint("var value = ", version.Load()))
			})
			for _, now := range []int32{0, 0, 1, 2, 2, 3} {
				version.Store(now)
				runAlone(t, newJob(t, site.URL+"/page.html", "window.value")).wantData(t, fmt.Sprint(now))
			}
			// The first change may cost a run in a new context. After that the asset is asked for each time.
			if downloads := site.downloads.Load(); downloads > 2 {
				t.Errorf("%d new contexts", downloads)
			}
		})
	}
}

func TestAScriptIsReadAfterThePageThatChangesIt(t *testing.T) {
	t.Parallel()
	site, loads := newWarmSite(t), atomic.Int32{}
	site.Mux.HandleFunc("/page", func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(50 * time.Millisecond)
		testsite.WriteHTML(w, fmt.Sprintf(`<script>var page = %d</script><script src="/data.js"></script>`, loads.Add(1)/3))
	})
	site.Mux.HandleFunc("/data.js", func(w http.ResponseWriter, r *http.Request) {
		serveAsset(w, r, `"1"`, time.Time{}, fmt.Sprint("var value = ", loads.Load()/3))
	})
	for range 3 {
		runAlone(t, newJob(t, site.URL+"/page", "window.page === window.value")).wantData(t, "true")
	}
}

func TestAnUnchangedScriptIsComparedWithoutANewContext(t *testing.T) {
	t.Parallel()
	site := newWarmSite(t)
	var asked atomic.Int32
	site.Mux.Handle("/data.js", gzhttp.GzipHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Only Chromium sends this.
		if r.Header.Get("Sec-Fetch-Dest") != "" {
			asked.Add(1)
		}
		serveAsset(w, r, `"1"`, time.Time{}, "\ufeffvar value = 'Käse'"+strings.Repeat(" ", 2000))
	})))
	work := newJob(t, site.Page("/page", library+`<script src="/data.js"></script>`), "window.value")
	for range 3 {
		runAlone(t, work).wantData(t, `"Käse"`)
	}
	if asked.Load() != 1 {
		t.Errorf("Chromium downloaded it %d times", asked.Load())
	}
}

func TestRowsThatAreHandedOverAreFreshAndComeOnce(t *testing.T) {
	t.Parallel()
	site, version := newWarmSite(t), atomic.Int32{}
	site.Mux.HandleFunc("/data.js", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Sec-Fetch-Dest") == "" {
			time.Sleep(500 * time.Millisecond)
		}
		serveAsset(w, r, fmt.Sprintf(`"%d"`, version.Load()), time.Time{}, fmt.Sprint("var value = ", version.Load()))
	})
	var handed string
	work := newJob(t, site.Page("/page", `<script src="/data.js"></script>`), "[window.value]")
	work.Template.Paginate = &template.Paginate{Next: "a", OnPage: func(rows []byte, _ string) bool { handed += string(rows); return true }}
	for range 2 {
		version.Add(1)
		runAlone(t, work)
	}
	if handed != "[1][2]" {
		t.Errorf("got %s", handed)
	}
}

func TestAContextServesOneVisitor(t *testing.T) {
	t.Parallel()
	site := newWarmSite(t)
	address := site.Page("/page", library)
	cookie := func(value string) web.State {
		return web.State{Cookies: []web.Cookie{{Name: "id", Value: value, Domain: "127.0.0.1", Path: "/"}}}
	}
	keep := func(value string) func(*job.Job) {
		return func(work *job.Job) {
			work.Access.Kept = web.Keep(cookie(value), "127.0.0.1", func(web.Change) error { return nil })
		}
	}
	kept := cookie("kept")
	kept.Origins = []web.Storage{{Origin: site.URL, Items: []web.Item{{Name: "token", Value: "t"}}}}
	for _, c := range []struct {
		name, want string
		change     func(*job.Job)
		isKept     bool
	}{
		{"nobody", "", func(*job.Job) {}, true},
		{"cookies", "id=1", func(work *job.Job) { work.Access.State = cookie("1") }, true},
		{"other cookies", "id=2", func(work *job.Job) { work.Access.State = cookie("2") }, true},
		{"an end user", "", func(work *job.Job) { work.Visitor[0] = "someone" }, true},
		{"a connection", "id=keptt", func(work *job.Job) {
			work.Visitor[1], work.Access.Kept = "shop", web.Keep(kept, "127.0.0.1", func(web.Change) error { return nil })
		}, true},
		{"cookies that are kept", "id=3", keep("3"), true},
		{"other cookies that are kept", "id=4", keep("4"), true},
		{"no proxy", "", func(work *job.Job) { work.Access.Direct = true }, true},
		{"a password", "", func(work *job.Job) { work.Access.Login = url.UserPassword("a", "b") }, false},
		{"a write", "", func(work *job.Job) { work.Template.Script.MayWrite = true }, false},
	} {
		before := site.downloads.Load()
		for range 2 {
			work := newJob(t, address, "document.cookie + (window.localStorage.token ?? '') + history.length")
			work.Template.Script.MayWrite = false
			c.change(&work)
			runAlone(t, work).wantData(t, `"`+c.want+`2"`)
		}
		if made := site.downloads.Load() - before; (made == 1) != c.isKept || made == 0 {
			t.Errorf("%s: %d new contexts in two runs", c.name, made)
		}
	}
}

func TestOnlyItsOwnSelectorsNeedPlaywright(t *testing.T) {
	for selector, want := range map[string]bool{
		"ul > li.row:not(.ad)": false, `a[title=">> :visible"]`: false, "css=a": false, "//a[@rel='next']": false, "xpath=(//a)[2]": false, `a\:text`: false,
		"text=Next": true, `"Next"`: true, "a:has-text('Next')": true, "li:visible": true, "ul >> li": true, "role=link[name='x']": true, "//a >> nth=1": true,
	} {
		if got := browser.NeedsPlaywright(&template.Template{Settings: template.Settings{ReadySelector: selector}}); got != want {
			t.Errorf("%s: got %v", selector, got)
		}
	}
}

func TestSelectorsSeeIntoShadowTrees(t *testing.T) {
	t.Parallel()
	address := testsite.New(t).Page("/shadow", `<main><x-list></x-list></main><script>setTimeout(() => {
		document.querySelector('x-list').attachShadow({mode: 'open'}).innerHTML = '<b></b><ul><li title="a, b">one</li></ul>' }, 100)</script>`)
	for _, selector := range []string{"li", `#none, main x-list > b ~ ul>li[title="a, b"]`} {
		work := newJob(t, address, "document.querySelector('x-list').shadowRoot.textContent")
		work.Template.ReadySelector = selector
		run(t, work).wantData(t, `"one"`)
	}
}
