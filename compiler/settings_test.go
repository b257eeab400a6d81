package compiler_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"apimemcp/compiler"
	"apimemcp/runtime/template"
)

func valid() compiler.Definition {
	return compiler.Definition{Settings: template.Settings{ID: "shop", Domain: "a.test"}, Source: "document.title"}
}

func TestCheckID(t *testing.T) {
	for _, id := range []string{"a", "shop-list", "7", "manifest", "jobs", "main", "con-page", "com10", "v1", "a-test", strings.Repeat("a", 64)} {
		if err := compiler.CheckID(id); err != nil {
			t.Errorf("%s: %v", id, err)
		}
	}
	for id, reason := range map[string]string{
		"": "missing", "../x": `such as "x"`, "Shop_List": `such as "shop-list"`, "a--b": `"a-b"`, "a\n": `"a"`, "商品": `"shop-products"`,
		"CON": `"shop-products"`, "con": "Windows", "nul": "Windows", "com1": "Windows", "lpt9": "Windows", "readme": "README.md",
		"vendor": "Go", "internal": "Go", "testdata": "Go", "apis": "go build", "templates": "go build", "v2": "version",
		strings.Repeat("a", 300): "64",
	} {
		if err := compiler.CheckID(id); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("%q: got %v, want %s", id, err, reason)
		}
	}
}

func TestNormalizeDomain(t *testing.T) {
	for pattern, want := range map[string]string{
		"https://A.test/": "a.test", "*.a.test": "a.test", ".a.test": "a.test", "a.test:80": "a.test", "a.test.": "a.test",
		"*://*.a.test/*": "a.test", "a.test/go?to=https://b.test": "a.test", "www.a.test": "www.a.test", "//a.test/": "a.test",
		"Bücher.test": "xn--bcher-kva.test", "例え。テスト": "xn--r8jz45g.xn--zckzah", "my_host.a.test": "my_host.a.test",
		"127.0.0.1:8080": "127.0.0.1", "::1": "::1", "http://[0:0::1]:80/": "::1", "[2001:DB8::1]": "2001:db8::1",
		"localhost": "localhost", "intranet": "intranet", "bbc.co.uk": "bbc.co.uk", "github.io": "github.io",
	} {
		if got, err := compiler.NormalizeDomain(pattern); got != want || err != nil {
			t.Errorf("%q: got %q, %v; want %q", pattern, got, err, want)
		}
	}
	for pattern, reason := range map[string]string{
		"": "missing", " ": "missing", "com": "public suffix", "*.CO.UK": "public suffix", "com.": "public suffix",
		"*": "not a host", "a.*.test": "not a host", "a b.test": "not a host", "a..test": "not a host", "a.test,b.test": "not a host",
		"ftp://a.test": "not a host", "a`${x}`.test": "not a host", "/products": "not a host", strings.Repeat("a", 64) + ".test": "not a host",
	} {
		if got, err := compiler.NormalizeDomain(pattern); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("%q: got %q, %v; want %s", pattern, got, err, reason)
		}
	}
}

func TestSettingsAreNormalised(t *testing.T) {
	definition := valid()
	definition.Settings = template.Settings{
		ID: "shop", Domain: "https://A.test/", Description: " Products \n", URLPattern: "https://www.a.test/p/*",
		FixedTargetURL: " https://A.test/é?q={} ", Engine: "Static", WaitStrategy: "networkIdle", ReadySelector: " css=li ",
		AllowStatus: []int{410, 404, 404}, TimeoutMs: 5000, SampleURLs: []string{"http://a.test/1", "http://a.test/1 "},
	}
	want := template.Settings{
		ID: "shop", Domain: "a.test", Description: "Products", URLPattern: "/p/*",
		FixedTargetURL: "https://A.test/é?q={}", Engine: template.Static, WaitStrategy: template.NetworkIdle, ReadySelector: "css=li",
		AllowStatus: []int{404, 410}, TimeoutMs: 5000, SampleURLs: []string{"http://a.test/1"},
	}
	for range 2 {
		compiled, diagnostics := compiler.Compile(definition)
		if len(diagnostics) > 0 || !reflect.DeepEqual(compiled.Settings, want) {
			t.Fatalf("got %+v\n%s", compiled, diagnostics.Format(""))
		}
		definition.Settings = compiled.Settings
	}
}

func TestURLPattern(t *testing.T) {
	for pattern, want := range map[string]string{
		"/p/*": "/p/*", "p/*": "/p/*", "*.html": "*.html", "*/p/*": "*/p/*", "index.html": "/index.html", "v1.2/*": "/v1.2/*",
		"a.test/p/*": "/p/*", "*.a.test/p/*": "/p/*", "a.test:8080/p": "/p", "*://*.a.test/p?id=*#top": "/p?id=*",
		"//a.test/p": "/p", "https://a.test": "", "a.test": "", "https://a.test?q=*": "/?q=*", "/go?to=https://b.test/": "/go?to=https://b.test/",
		"https://a.test/admin/#/orders/*": "/admin/#/orders/*",
	} {
		definition := valid()
		definition.URLPattern = pattern
		compiled, diagnostics := compiler.Compile(definition)
		if len(diagnostics) > 0 || compiled.URLPattern != want {
			t.Errorf("%q: got %+v, want %q\n%s", pattern, compiled, want, diagnostics.Format(""))
		}
	}
}

func TestSettingDiagnostics(t *testing.T) {
	type definition = compiler.Definition
	ready := func(engine template.Engine, selector string) func(*definition) {
		return func(d *definition) { d.Engine, d.ReadySelector = engine, selector }
	}
	for i, c := range []struct {
		change func(*definition)
		want   string
	}{
		{func(d *definition) { d.ID, d.Domain, d.Source = "A", "com", "(" },
			"error invalid_id templateId; error invalid_domain domainPattern; error syntax_error executableScript"},
		{func(d *definition) { d.FixedTargetURL = "file:///etc/hosts" }, "error invalid_url fixedTargetUrl"},
		{func(d *definition) { d.SampleURLs = []string{"/relative"} }, "error invalid_url sampleUrls"},
		{func(d *definition) { d.FixedTargetURL = "https://me:hunter2@a.test/" }, "error secret_in_url fixedTargetUrl"},
		{func(d *definition) { d.FixedTargetURL = "https://a.test/?token=hunter2" }, "warning secret_in_url fixedTargetUrl"},
		{func(d *definition) { d.SampleURLs = []string{"https://evil-a.test/"} }, "warning off_domain sampleUrls"},
		{func(d *definition) { d.URLPattern = "https://b.test/p/*" }, "warning off_domain urlPattern"},
		{func(d *definition) { d.URLPattern = `^/p/\d+$` }, "error invalid_setting urlPattern"},
		{func(d *definition) { d.SampleURLs = make([]string, 21) }, "error invalid_setting sampleUrls"},
		{func(d *definition) { d.SampleURLs, d.Source = []string{"http://a.test/"}, "buy()" },
			"warning samples_not_run sampleUrls; note may_write executableScript"},
		{func(d *definition) { d.Engine = "fast" }, "error invalid_setting engine"},
		{func(d *definition) { d.WaitStrategy = "idle" }, "error invalid_setting waitStrategy"},
		{func(d *definition) { d.AllowStatus = []int{404, 40} }, "error invalid_setting allowStatus"},
		{func(d *definition) { d.TimeoutMs = -1 }, "error invalid_setting timeoutMs"},
		{func(d *definition) { d.TimeoutMs = 600_001 }, "error invalid_setting timeoutMs"},
		{func(d *definition) { d.Description = strings.Repeat("é", 1000) }, ""},
		{func(d *definition) { d.Description = strings.Repeat("é", 1001) }, "error invalid_setting description"},
		{func(d *definition) { d.Description = "caf\xe9" }, "error bad_encoding description"},
		{ready(template.Browser, "text=Next >> a:visible"), ""},
		{ready(template.Browser, "a:contains(Next)"), "error invalid_selector readySelector"},
		{ready(template.Static, "xpath=//li"), ""},
		{ready(template.Static, "(//li)[2]"), ""},
		{ready(template.Static, "text=Next"), "error needs_browser readySelector"},
		{ready(template.Auto, "a:has-text('Next')"), "warning needs_browser readySelector"},
	} {
		d := valid()
		c.change(&d)
		compiled, diagnostics := compiler.Compile(d)
		var got []string
		for _, found := range diagnostics {
			got = append(got, fmt.Sprint(found.Severity, " ", found.Code, " ", found.Field))
		}
		text := diagnostics.Format("")
		if strings.Join(got, "; ") != c.want || (compiled == nil) != diagnostics.HasErrors() || strings.Contains(text, "hunter2") {
			t.Errorf("case %d: want %s, got\n%s", i, c.want, text)
		}
	}
}
