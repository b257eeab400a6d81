package catalog_test

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"apimemcp/internal/access"
	"apimemcp/internal/app"
	"apimemcp/internal/app/apptest"
	"apimemcp/internal/catalog"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

// community is an App with no browser, and the loopback registry that it reads.
type community struct {
	*fixture
	files fstest.MapFS
}

// newCommunity takes names and contents in turn.
func newCommunity(t *testing.T, files ...string) *community {
	c := &community{files: fstest.MapFS{}}
	c.publish(files...)
	server := httptest.NewServer(http.StripPrefix("/registry", http.FileServerFS(c.files)))
	t.Cleanup(server.Close)
	config := access.Config{Workspace: filepath.Join(t.TempDir(), "new"), Browser: "no-browser", Registry: server.URL + "/registry", Log: io.Discard}
	c.fixture = &fixture{&apptest.Fixture{App: app.New(config), T: t}}
	t.Cleanup(c.Close)
	return c
}

func (c *community) publish(files ...string) {
	for pair := range slices.Chunk(files, 2) {
		c.files[pair[0]] = &fstest.MapFile{Data: []byte(pair[1])}
	}
}

func (c *community) add(addition catalog.Addition) catalog.Added {
	c.T.Helper()
	added, err := c.Catalog.AddFromRegistry(c.T.Context(), addition)
	if err != nil {
		c.T.Fatal(err)
	}
	return added
}

func (c *community) refuses(addition catalog.Addition, code fault.Code, text string) catalog.Added {
	c.T.Helper()
	before, _ := c.Workspace.ReadFile("templates/manifest.json")
	added, err := c.Catalog.AddFromRegistry(c.T.Context(), addition)
	if fault.CodeOf(err) != code || !strings.Contains(err.Error(), text) || added.IsRegistered {
		c.T.Errorf("%+v: got %s %v, want %s with %q", addition, fault.CodeOf(err), err, code, text)
	}
	if after, _ := c.Workspace.ReadFile("templates/manifest.json"); string(after) != string(before) {
		c.T.Errorf("%+v changed the manifest to %s", addition, after)
	}
	return added
}

func (c *community) wantConfined(id string, want bool) {
	c.T.Helper()
	compiled, err := c.Catalog.Load(id)
	if err != nil || (compiled.Allowlist != nil) != want {
		c.T.Fatalf("confined should be %v: %+v, %v", want, compiled, err)
	}
}

func (c *community) write(name, text string) {
	path := filepath.Join(c.Workspace.Root(), name)
	_ = os.MkdirAll(filepath.Dir(path), 0o755)
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		c.T.Fatal(err)
	}
}

const oneShop = `{"shop": {"templateId": "shop", "domainPattern": "shop.example", "scriptPath": "../ignored", "contributedBy": "a contributor"}}`

var theShop = catalog.Addition{Domain: "shop.example"}

func TestTheLongestPatternIsAdded(t *testing.T) {
	c := newCommunity(t, "manifest.json", "\ufeff"+`{
		"wide": {"domainPattern": "shop.example", "description": "Prices"}, "broken": 7, "all": {"domainPattern": "com"},
		"second-key": {"templateId": "narrow", "domainPattern": "*.EU.shop.example"}, "also": {"domainPattern": "eu.shop.example"},
		"lookalike": {"domainPattern": "hop.example"}, "deeper": {"domainPattern": "a.www.eu.shop.example"}}`,
		"wide.js", "1", "narrow.js", "\ufeff2", "deeper.js", "3")
	ids := func(added catalog.Added) (ids string) {
		for _, offer := range added.OtherMatches {
			ids += " " + offer.ID
		}
		return added.ID + ":" + ids
	}
	site := "HTTPS://WWW.eu.shop.example:8443/item?id=1"
	for _, step := range []struct{ got, want string }{
		{ids(c.add(catalog.Addition{Domain: site})), "narrow: also wide deeper"},
		{ids(c.add(catalog.Addition{Domain: site, ID: "wide"})), "wide: narrow also deeper"},
		{ids(c.add(catalog.Addition{Domain: site, ID: "deeper"})), "deeper: narrow also wide"},
		{ids(c.refuses(catalog.Addition{Domain: site, ID: "also"}, fault.HTTP, "also.js")), "also: narrow wide deeper"},
		{ids(c.refuses(catalog.Addition{Domain: site, ID: "lookalike"}, fault.NoTemplate, "lookalike")), ": narrow also wide deeper"},
		{ids(c.refuses(catalog.Addition{Domain: "example.com"}, fault.NoTemplate, "no template for example.com")), ":"},
	} {
		if step.got != step.want {
			t.Errorf("got %q, want %q", step.got, step.want)
		}
	}
	shown, _ := c.Catalog.Show("narrow")
	wantText(t, shown, `"executableScript":"2"`, `"source":"registry"`, fmt.Sprintf(`"checksum":"sha256:%x"`, sha256.Sum256([]byte("2"))))
	if found, err := c.Catalog.SearchRegistry(t.Context(), "price"); err != nil || found.Total != 1 || found.Templates[0].ID != "wide" {
		t.Error(found, err)
	}
}

func TestAnEntrysClaimsAreDropped(t *testing.T) {
	c := newCommunity(t, "shop.js", "(input) => input.q", "manifest.json", `{"shop": {"domainPattern": "shop.example", "waitStrategy": "load",
		"fixedTargetUrl": "https://shop.example/?q={q}", "inputSchema": {"type": "object", "properties": {"q": {"type": "string", "examples": ["tea"]}}},
		"readOnly": true, "ReadOnly": true, "sampleUrls": ["https://shop.example/"], "engine": "static", "source": "local", "checksum": "claimed",
		"lastVerified": {"success": true}, "profile": {}, "shape": {}, "example": {"url": "claimed"}, "allowlist": ["other.example"]}}`)
	if added := c.add(theShop); len(added.Samples) > 0 || added.WaitStrategy != "load" {
		t.Errorf("%+v", added.Registered)
	}
	manifest, _ := c.Workspace.ReadFile("templates/manifest.json")
	for _, claim := range []string{"eadOnly", "sampleUrls", "engine", "local", "claimed", "lastVerified", "profile", "shape", "allowlist"} {
		if strings.Contains(string(manifest), claim) {
			t.Errorf("%s is in %s", claim, manifest)
		}
	}
	c.wantConfined("shop", true)
}

func TestUnsafeEntriesAreRefused(t *testing.T) {
	const recording = `"kind": "action-sequence", "domainPattern": "shop.example"`
	steps := func(step string) string { return `{"startUrl": "https://shop.example/", "steps": [` + step + `]}` }
	for _, bad := range []struct {
		asked, entry, file string
		code               fault.Code
		text               string
	}{
		{"shop.example", `"templateId": "../x", "domainPattern": "shop.example"`, "1", fault.InvalidInput, `"../x"`},
		{"shop.example", `"templateId": "readme", "domainPattern": "shop.example"`, "1", fault.InvalidInput, `"readme"`},
		{"shop.example", `"domainPattern": "shop.example"`, "document.(", fault.InvalidInput, "registry/x.js:1"},
		{"shop.example", `"domainPattern": "shop.example"`, strings.Repeat(" ", 3<<20), fault.TooLarge, "2 MB"},
		{"shop.example", `"domainPattern": "shop.example", "timeoutMs": "long"`, "1", fault.InvalidInput, "wrong type"},
		{"shop.example", `"domainPattern": "shop.example", "kind": "program"`, "1", fault.Unsupported, `"program"`},
		{"shop.example", `"domainPattern": "shop.example", "fixedTargetUrl": "https://cdn.jsdelivr.net/"`, "1", fault.Denied, "outside its domain"},
		{"shop.example", `"domainPattern": "example"`, "1", fault.Denied, "shared by unrelated sites"},
		{"mine.github.io", `"domainPattern": "github.io"`, "1", fault.Denied, "shared by unrelated sites"},
		{"a.shop.localhost", `"domainPattern": "shop.localhost"`, "1", fault.Denied, "private"},
		{"shop.example", recording, `{"startUrl": "http://127.0.0.1/", "steps": [{"type": "click", "selectors": ["a"]}]}`, fault.Denied, "outside its domain"},
		{"shop.example", recording, "[]", fault.InvalidInput, "x.json"},
		{"shop.example", recording, steps(`{"type": "Up-load", "selectors": ["input"], "value": "notes.txt"}`), fault.Denied, "step 1 uploads"},
		{
			"shop.example", recording, steps(`{"type": "click", "selectors": ["a"]}, {"type": "fill", "selectors": ["input"], "vault": "password"}`), fault.Denied,
			"step 2 reads a saved login",
		},
	} {
		c := newCommunity(t, "manifest.json", `{"x": {`+bad.entry+`}}`, "x.js", bad.file, "x.json", bad.file)
		c.refuses(catalog.Addition{Domain: bad.asked, Force: true}, bad.code, bad.text)
	}
}

func TestARegistryThatCannotBeRead(t *testing.T) {
	newCommunity(t).refuses(theShop, fault.HTTP, "HTTP 404")
	newCommunity(t, "manifest.json", "<!doctype html>").refuses(theShop, fault.InvalidInput, "is not a registry")
	newCommunity(t, "manifest.json", "{}"+strings.Repeat(" ", 8<<20)).refuses(theShop, fault.TooLarge, "8 MB")

	c := newCommunity(t, "manifest.json", oneShop, "shop.js", "1")
	c.Config.Registry = strings.Replace(c.Config.Registry, "//", "//me:hidden@", 1) + "/manifest.json?token=hidden"
	if found, err := c.Catalog.SearchRegistry(t.Context(), ""); err != nil || found.Total != 1 || strings.Contains(found.Registry, "hidden") {
		t.Error(found, err)
	}
	c.Config.Registry = "file:///registry"
	c.refuses(theShop, fault.InvalidInput, "APIMEMCP_REGISTRY")
}

func TestARecordingIsAddedWithoutItsCookies(t *testing.T) {
	c := newCommunity(t, "manifest.json", `{"order": {"kind": "action-sequence", "domainPattern": "shop.example"}}`, "order.json",
		`{"startUrl": "https://www.shop.example/", "steps": [{"type": "click", "selectors": ["a"]}], "cookies": [{"name": "sid", "value": "theirs"}]}`)
	added := c.add(theShop)
	if _, stored, _ := c.Workspace.Load("order"); added.Modified || added.FixedTargetURL != "https://www.shop.example/" || strings.Contains(stored, "theirs") {
		t.Errorf("%+v\n%s", added.Registered, stored)
	}
	c.wantConfined("order", true)
}

func TestOnlyForceReplacesTheUsersWork(t *testing.T) {
	c := newCommunity(t, "manifest.json", oneShop, "shop.js", "1")
	c.Register("shop", "'mine'", object{"description": "mine"})
	c.refuses(theShop, fault.InvalidInput, "force")
	if added := c.add(catalog.Addition{Domain: "shop.example", Force: true}); added.Description != "" || added.ContributedBy != "a contributor" {
		t.Errorf("%+v", added.Registered)
	}
	c.publish("shop.js", "2")
	c.add(theShop)
	c.write("templates/shop.js", "'edited'")
	c.refuses(theShop, fault.InvalidInput, "force")
	catalog, _ := c.Catalog.List("")
	wantText(t, catalog, `"modified":true`)
	c.wantConfined("shop", true)
}

func TestTheUsersTemplateKeepsChoiceByURL(t *testing.T) {
	c := newCommunity(t, "manifest.json", `{"theirs": {"domainPattern": "www.shop.example"}}`, "theirs.js", "1")
	c.Register("mine", "2", object{"domainPattern": "shop.example", "urlPattern": "/item/*"})
	wantText(t, c.add(catalog.Addition{Domain: "www.shop.example"}).Notes, "keep choice by URL where they apply (mine)")
	for path, want := range map[string]string{"/item/1": "mine", "/about": "theirs"} {
		if got, err := c.Catalog.Choose("https://www.shop.example" + path); got != want {
			t.Errorf("%s: got %s, %v", path, got, err)
		}
	}
}

func TestOnlyTrustLiftsTheConfinement(t *testing.T) {
	c := newCommunity(t, "manifest.json", oneShop, "shop.js", "1")
	c.add(theShop)
	wantText(t, c.Register("shop", "document.title", object{"source": "mine"}), "stays confined", `"modified":true`, `"source":"registry"`)
	c.wantConfined("shop", true)
	if optimized, err := c.Catalog.Optimize(t.Context(), "shop", []string{"http://127.0.0.1:1/"}); err != nil || optimized.Optimized ||
		!strings.Contains(optimized.Summary, "registry") {
		t.Error(optimized, err)
	}
	static := catalog.Registration{ID: "shop", Settings: template.Settings{Engine: template.Static}}
	if _, err := c.Catalog.Register(t.Context(), static); fault.CodeOf(err) != fault.Denied {
		t.Error(err)
	}
	static.Trust = true
	if trusted, err := c.Catalog.Register(t.Context(), static); err != nil || trusted.Engine != "static" || trusted.Checksum != "" || trusted.Notes != nil {
		t.Errorf("%+v, %v", trusted, err)
	}
	c.wantConfined("shop", false)
}

func TestAnExistingManifestsMarkConfines(t *testing.T) {
	c := newCommunity(t)
	c.write("templates/shop.js", "1")
	c.write("templates/send.json", `{"startUrl": "https://shop.example/", "steps": [{"type": "upload", "selectors": ["input"], "value": "notes.txt"}]}`)
	c.write("templates/manifest.json", `{
		"shop": {"domainPattern": "shop.example", "scriptPath": "templates/shop.js", "source": "registry", "engine": "static"},
		"send": {"domainPattern": "shop.example", "scriptPath": "templates/send.json", "source": "registry", "kind": "action-sequence"}}`)
	for id, text := range map[string]string{"shop": "outside the allowlist", "send": "uploads"} {
		if result := c.Run(t.Context(), id, engine.Request{URL: "http://127.0.0.1:1/"}); result.ErrorCode != fault.Denied || !strings.Contains(result.Error, text) {
			t.Errorf("%s: %s %s", id, result.ErrorCode, result.Error)
		}
	}
}
