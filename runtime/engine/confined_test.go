package engine_test

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"apimemcp/internal/testsite"
	"apimemcp/runtime/allowlist"
	"apimemcp/runtime/browser"
	"apimemcp/runtime/chrome"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

func confine(t *testing.T, settings template.Settings, source string) *template.Template {
	settings.Domain = "shop.localhost"
	compiled := compile(t, settings, source)
	compiled.Allowlist = allowlist.For(compiled.Domain)
	return compiled
}

func trusted(confined *template.Template) *template.Template {
	free := *confined
	free.Allowlist = nil
	return &free
}

func wantNoWayOut(t *testing.T, runs *engine.Engine, watch bool) {
	outside, leaving := testsite.NewOutside(t, testsite.New(t)), confine(t, template.Settings{}, testsite.LeavingScript)
	result := runs.Run(t.Context(), leaving, engine.Request{URL: outside.Page, Watch: watch})
	wantData(t, result, `"tried"`)
	for _, host := range []string{"fetch.localhost", "frame.localhost", "websocket.localhost", "worker.localhost", "127.0.0.1"} {
		wantWarning(t, result, host+" was blocked")
	}
	if reached := outside.Reached(); reached != nil {
		t.Error("the page got out by", reached)
	}
	wantData(t, runs.Run(t.Context(), trusted(leaving), engine.Request{URL: outside.Control(), Watch: watch}), `"tried"`)
}

func TestAConfinedPageHasNoWayOut(t *testing.T) {
	t.Parallel()
	wantNoWayOut(t, shared(), false)
}

// A full browser has ways of its own, and spells its flags differently.
func useDesktop(t *testing.T) {
	for _, variable := range testsite.Desktop(t) {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
}

func TestAWatchedPageHasNoWayOut(t *testing.T) {
	useDesktop(t)
	runs := newEngine(engine.Options{})
	defer runs.Close()
	wantNoWayOut(t, runs, true)
}

func TestAConfinedPageResolvesNoName(t *testing.T) {
	useDesktop(t)
	site := testsite.New(t)
	site.Page("/hints", `<link rel="dns-prefetch" href="//prefetch.localhost"><link rel="preconnect" href="//preconnect.localhost">`)
	hinting := compile(t, template.Settings{Domain: "localhost"}, `new Promise((resolve) => setTimeout(resolve, 300, "tried"))`)
	hinting.Allowlist = allowlist.For(hinting.Domain)
	// Chromium's own log shows each name that reaches its resolver.
	resolved := func(compiled *template.Template) []string {
		log, launcher := filepath.Join(t.TempDir(), "net.json"), filepath.Join(t.TempDir(), "chromium")
		if err := os.WriteFile(launcher, fmt.Appendf(nil, "#!/bin/sh\nexec '%s' --log-net-log='%s' \"$@\"\n", os.Getenv(chrome.PathVariable), log),
			0o700); err != nil {
			t.Fatal(err)
		}
		runs := engine.New(engine.Options{Browser: browser.Options{Executable: launcher}})
		wantData(t, runs.Run(t.Context(), compiled, engine.Request{URL: site.At("localhost") + "/hints"}), `"tried"`)
		runs.Close()
		events, _ := os.ReadFile(log)
		if !strings.Contains(string(events), "/hints") {
			t.Fatal("the log lacks the run")
		}
		var names []string
		for _, match := range regexp.MustCompile(`"dns_query_type":"\w+","host":"(?:\w+://)?([^":]+)`).FindAllSubmatch(events, -1) {
			// That is what a rule leaves of a name that must not be found.
			if name := string(match[1]); name != "~notfound" {
				names = append(names, name)
			}
		}
		return names
	}
	if confined, free := resolved(hinting), resolved(trusted(hinting)); confined != nil || !slices.Contains(free, "localhost") {
		t.Errorf("resolved when confined: %v; when free: %v", confined, free)
	}
}

func TestTheMainFrameStaysWithinTheAllowlist(t *testing.T) {
	t.Parallel()
	site := testsite.New(t)
	outside, shop := testsite.NewOutside(t, site), site.At("shop.localhost")
	site.Page("/replace", fmt.Sprintf(`<script>location.replace(%q)</script>`, outside.URL))
	site.Page("/links", fmt.Sprintf(`<a id="here" href=%q>a</a> <a id="tab" href=%[1]q target="_blank">b</a>`, outside.URL))
	site.Mux.Handle("/secure", http.RedirectHandler(strings.Replace(outside.URL, "http", "https", 1), http.StatusFound))
	site.Mux.Handle("/within", http.RedirectHandler(site.At("www.shop.localhost")+"/leaving", http.StatusFound))
	host := confine(t, template.Settings{WaitStrategy: template.Load}, "location.hostname")
	for _, target := range []string{outside.URL, shop + "/leaving/redirect", shop + "/secure", shop + "/replace"} {
		wantFailure(t, shared().Run(t.Context(), host, engine.Request{URL: target}), fault.Denied, "127.0.0.1 is outside the allowlist")
	}
	leaves := confine(t, template.Settings{}, fmt.Sprintf("new Promise(() => { location.href = %q })", outside.URL))
	wantFailure(t, shared().Run(t.Context(), leaves, engine.Request{URL: outside.Page}), fault.Denied, "outside the allowlist")
	for _, link := range []string{"#here", "#tab"} {
		clicks := new(*host)
		clicks.Steps = []template.Step{{Type: template.Click, Selectors: []string{link}}}
		wantFailure(t, shared().Run(t.Context(), clicks, engine.Request{URL: shop + "/links"}), fault.Denied, "outside the allowlist")
	}
	wantData(t, shared().Run(t.Context(), host, engine.Request{URL: shop + "/within"}), `"www.shop.localhost"`)
	if reached := outside.Reached(); reached != nil {
		t.Error("the page got out by", reached)
	}
}

func TestAConfinedRunIsOtherwiseOrdinary(t *testing.T) {
	t.Parallel()
	site := testsite.New(t)
	shop := site.At("shop.localhost")
	text := confine(t, template.Settings{Engine: template.Static}, "document.title")
	result := shared().Run(t.Context(), text, engine.Request{URL: shop + "/cookies", Cookies: "a=1"})
	if wantData(t, result, `"a=1"`); result.Meta.Engine != template.Browser || result.Meta.Warnings != nil {
		t.Errorf("%+v", result.Meta)
	}
	wantFailure(t, shared().Run(t.Context(), text, engine.Request{URL: shop + "/status/401"}), fault.LoginRequired, "401")
	wantFailure(t, shared().Run(t.Context(), text, engine.Request{URL: strings.Replace(shop, "//", "//me:pw@", 1)}), fault.InvalidInput, "Pass cookies")

	upstream, err := allowlist.Start([]string{"localhost"}, &url.URL{}, nil)
	if err != nil {
		t.Fatal(err)
	}
	proxied := engine.Request{URL: shop + "/cookies", Cookies: "a=2", Proxy: upstream.URL.String()}
	wantData(t, shared().Run(t.Context(), text, proxied), `"a=2"`)
	upstream.Close()
	wantFailure(t, shared().Run(t.Context(), text, proxied), fault.Network, "refused")
}

func TestAConfinedTemplateGetsNoSecretFromTheEnvironment(t *testing.T) {
	t.Setenv(template.InputVariable("token"), "from the environment")
	settings := template.Settings{InputSchema: []byte(`{"type":"object","properties":{"token":{"type":"string","writeOnly":true}}}`)}
	echo, page := confine(t, settings, "(input) => input.token ?? 'none'"), testsite.New(t).At("shop.localhost")+"/cookies"
	wantData(t, shared().Run(t.Context(), trusted(echo), engine.Request{URL: page}), `"from the environment"`)
	wantData(t, shared().Run(t.Context(), echo, engine.Request{URL: page}), `"none"`)
	wantData(t, shared().Run(t.Context(), echo, engine.Request{URL: page, Input: []byte(`{"token":"given"}`)}), `"given"`)
}
