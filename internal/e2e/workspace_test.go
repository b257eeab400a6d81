package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"apimemcp/internal/testsite"
)

func TestTwoServersRegisterAtOnce(t *testing.T) {
	f := newFolder(t)
	var servers sync.WaitGroup
	for _, name := range []string{"a", "b"} {
		server := f.serve()
		servers.Go(func() {
			for n := range 30 {
				server.call("register_extraction_template", object{"templateId": fmt.Sprint(name, n), "domainPattern": "a.test", "executableScript": "1"})
			}
		})
	}
	servers.Wait()
	var manifest object
	if err := json.Unmarshal([]byte(f.read("templates/manifest.json")), &manifest); err != nil || len(manifest) != 60 {
		t.Errorf("%d templates, %v", len(manifest), err)
	}
	f.cli("gen-usage", "--check").ok()
}

func TestRegisteringAgainChangesOnlyWhatIsGiven(t *testing.T) {
	site, f := testsite.New(t), newFolder(t)
	f.register("page", "document.title", "--engine", "static", "--description", "Titles", "--ready-selector", "h1", "--sample", site.URL+"/shop")
	server := f.serve()
	changed := server.call("register_extraction_template", object{"templateId": "page", "readySelector": nil, "timeoutMs": 9000})
	changed.says(`"description":"Titles"`, `"engine":"static"`, `"timeoutMs":9000`, `"lastVerified":{"success":true`)
	if changed.fields["readySelector"] != nil {
		t.Error("null did not clear readySelector")
	}
	// This script may write, so it is not sampled and earns no proofs of its own.
	server.call("register_extraction_template", object{"templateId": "page", "engine": nil, "executableScript": "document.body.click(); 2"}).ok()
	if manifest := f.read("templates/manifest.json"); strings.Contains(manifest, "lastVerified") || strings.Contains(f.read("apis/page.md"), `"Shop"`) {
		t.Errorf("proofs about the old script remain: %s", manifest)
	}
	if samples := len(site.Requests("/shop")); samples != 2 {
		t.Errorf("%d sample runs, want 2", samples)
	}
	server.call("list_templates", object{"templateId": "page"}).says(`"executableScript":"document.body.click(); 2"`, `"previousScript":"document.title"`)
	server.call("delete_template", object{"templateId": "page"}).ok()
	f.cli("show", "page").fails(2, "no_template")
	f.cli("show", "page", "--previous").ok().says("document.body.click(); 2")
	if left := f.read("apis/page.md") + f.read("apis/page.mjs") + f.read("apis/page/main.go"); left != "" {
		t.Error("generated files remain")
	}
}

func TestChoiceByURL(t *testing.T) {
	site, f := testsite.New(t), newFolder(t)
	static := func(id, domain string, flags ...string) exited {
		return f.register(id, "'"+id+"'", append(flags, "--engine", "static", "--domain", domain)...)
	}
	shop := site.At("www.shop.localhost")
	static("first", "https://Shop.localhost/")
	static("second", "*.shop.localhost:80").says("takes over", `"first"`)
	static("docs", "shop.localhost", "--url-pattern", "/docs/*")
	static("api", "api.shop.localhost")
	f.cli("run", shop+"/shop").prints(`"second"`)
	f.cli("run", "first", shop+"/shop").prints(`"first"`)
	f.cli("run", shop+"/docs/v2/").prints(`"docs"`)
	f.cli("run", site.At("api.shop.localhost")+"/docs/v2/").prints(`"api"`)
	f.cli("run", site.At("evil-shop.localhost")+"/shop").fails(2, "no_template")
	f.cli("run", "--meta", "first", site.URL+"/shop").ok().says(`"domainMatched": ""`)
}

func TestSearchRanksByWords(t *testing.T) {
	f := newFolder(t)
	f.register("tea-prices", "1", "--description", "Prices in the shop")
	f.register("coffee", "1", "--description", "Price list")
	f.register("weather", "1")
	lines := strings.Split(strings.TrimSpace(f.cli("list", "Tea", "price").ok().stdout), "\n")
	if len(lines) != 3 || !strings.HasPrefix(lines[1], "tea-prices") || !strings.HasPrefix(lines[2], "coffee") {
		t.Errorf("%q", lines)
	}
}

func TestIDsWorkEverywhereOrAreRefused(t *testing.T) {
	site, f := testsite.New(t), newFolder(t)
	for _, id := range []string{"../x", "con", "readme", "vendor", "internal", "testdata", strings.Repeat("a", 300)} {
		f.cli("register", id, "--domain", "a.test", "--script", "script.js").fails(2, "invalid_id")
	}
	for _, id := range []string{"manifest", "jobs", "help"} {
		f.register(id, "'"+id+"'", "--engine", "static")
		f.by([]string{"go", "run", "./apis/" + id}, site.URL+"/shop").prints(`"` + id + `"`)
	}
}

func TestHandEditsApplyAtOnceAndMistakesDestroyNothing(t *testing.T) {
	site, f := testsite.New(t), newFolder(t)
	f.register("page", "1", "--engine", "static", "--url", site.URL+"/shop")
	server := f.serve()
	server.call("execute_native_extraction", object{"templateId": "page"}).gives("1")
	f.write("templates/page.js", "2")
	server.call("execute_native_extraction", object{"templateId": "page"}).gives("2")
	f.write("templates/page.js", "2 +")
	f.cli("check").fails(2, "templates/page.js:1", "FAIL page")

	broken := "{\n  \"page\": {},\n}"
	f.write("templates/manifest.json", broken)
	f.cli("register", "other", "--domain", "a.test", "--script", "script.js").fails(2, "manifest.json:3:1")
	if f.read("templates/manifest.json") != broken {
		t.Error("the manifest was overwritten")
	}
}

func TestGenUsageMendsDriftAndRemovesOnlyItsOwn(t *testing.T) {
	site, f := testsite.New(t), newFolder(t)
	f.register("page", "1", "--engine", "static")
	f.cli("run", "page", site.URL+"/shop?token=s3cret").prints("1")
	f.cli("gen-usage", "--check").ok()

	f.write("apis/gone.md", f.read("apis/page.md"))
	f.write("apis/notes.md", "mine")
	f.write("templates/page.js", "2")
	if err := os.Remove(filepath.Join(f.dir, "apis/page.mjs")); err != nil {
		t.Fatal(err)
	}
	f.cli("gen-usage", "--check").fails(1, "changed apis/page/main.go", "missing apis/page.mjs", "stale   apis/gone.md")
	f.cli("gen-usage", "--refresh").ok()
	f.cli("gen-usage", "--check").ok()
	if f.read("apis/gone.md") != "" || f.read("apis/notes.md") != "mine" {
		t.Error("the wrong files were removed")
	}
	wantText(t, f.read("apis/page.md"), site.URL+"/shop?token=REDACTED")
}

func TestARunnerBuildsInsideSomeoneElsesModule(t *testing.T) {
	site, f := testsite.New(t), newFolder(t)
	theirs := "module example.test/theirs\n\ngo 1.22\n"
	f.write("go.mod", theirs)
	f.register("page", "document.title", "--engine", "static")
	wantText(t, f.read("apis/page.md"), "go -C apis run ./page")
	f.by([]string{"go", "-C", "apis", "run", "./page"}, site.URL+"/shop").prints(`"Shop"`)
	if f.read("go.mod") != theirs {
		t.Error("their go.mod was changed")
	}
}

func TestCommandLineBasics(t *testing.T) {
	f := newFolder(t)
	f.register("page", "1")
	f.cli("--version").ok().says("apimemcp version")
	f.cli("doctor").ok().says("ok    browser", "templates: 1")
	f.cli("setup").ok().says("is ready")
	f.cli("lsit").fails(2, "lsit")
	f.cli("run", "page", "--timeout").fails(2, "needs a value")
	f.cli("run", "page", "--help").ok().says("--cookie")
	f.cli("register", "x", "--domain", "a.test", "--script", "nowhere.js").fails(2, "nowhere.js")
	f.cli("list", "--workspace", t.TempDir()).ok().says("No templates")
	complete := `source <("$0" completion bash); COMP_WORDS=("$0" "$@"); COMP_CWORD=$#; _apimemcp; echo "${COMPREPLY[*]}"`
	for want, words := range map[string][]string{"register": {"reg"}, "page": {"run", "p"}, "--embed-driver": {"build", "page", "--em"}} {
		if got := f.by([]string{"bash", "-c", complete, binary}, words...).ok().stdout; got != want+"\n" {
			t.Errorf("%v completes to %q", words, got)
		}
	}
}
