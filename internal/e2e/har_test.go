package e2e

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

const shopArchive = `{"log": {"entries": [
{"request": {"method": "GET", "url": "SITE/"},
 "response": {"status": 200, "content": {"mimeType": "text/html", "text": "<form><input type=hidden name=csrf value=CANARY-old></form>"}}},
{"request": {"method": "GET", "url": "SITE/api/items/7", "headers": [{"name": "authorization", "value": "Bearer CANARY-key"}, {"name": "cookie", ` +
	`"value": "sid=CANARY-sid"}]},
 "response": {"status": 200, "content": {"mimeType": "application/json", "text": "{\"id\": \"7\"}"}}},
{"request": {"method": "GET", "url": "SITE/api/gone"}, "response": {"status": 404, "content": {"mimeType": "application/json", "text": "{}"}}},
{"request": {"method": "POST", "url": "SITE/notes", "postData": {"mimeType": "application/x-www-form-urlencoded", "text": "csrf=CANARY-old&text=hi"}},
 "response": {"status": 200, "content": {"mimeType": "text/html", "text": "<p>Saved hi"}}}
]}}`

func TestAHARBecomesAWorkspace(t *testing.T) {
	t.Parallel()
	var reads, writes atomic.Int32
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch id, isItem := strings.CutPrefix(r.URL.Path, "/api/items/"); {
		case r.Method == http.MethodPost && r.FormValue("csrf") == fmt.Sprint("t", reads.Load()):
			writes.Add(1)
			fmt.Fprint(w, "<p>Saved ", r.FormValue("text"))
		case isItem && r.Header.Get("Authorization") == "Bearer CANARY-key" && r.Header.Get("Cookie") == "sid=CANARY-sid":
			reads.Add(1)
			fmt.Fprintf(w, `{"id":%q}`, id)
		case r.URL.Path == "/":
			fmt.Fprintf(w, "<html><input type=hidden name=csrf value=t%d>", reads.Add(1))
		default:
			http.Error(w, "no", http.StatusForbidden)
		}
	}))
	defer site.Close()
	f := newFolder(t)
	f.write("a.har", strings.ReplaceAll(shopArchive, "SITE", site.URL))
	learn := func(flags ...string) exited {
		return f.cli(append([]string{"from", "har", "a.har", "-o", "shop"}, flags...)...)
	}

	f.scenario("a dry run", func(t *testing.T) {
		learn("--dry-run", "--verify").ok().says("get-item(itemId)", "create-note(text)", "[may write]")
		learn("--domain", "other.test").fails(2, "Nothing was learned", "other domains")
		if f.read("shop/templates/manifest.json") != "" {
			t.Error("a dry run stored templates")
		}
	})
	f.scenario("choosing", func(t *testing.T) {
		choosing := f.command(binary, "from", "har", "a.har", "--interactive", "-n", "My Shop", "--include-errors", "-e", "/api/items/*")
		choosing.Stdin = strings.NewReader("n\nJot Down\n")
		if got := f.run(choosing).ok(); !strings.HasPrefix(got.stdout, "jot-down(text)") || !strings.Contains(got.stderr, "my-shop-get-gone") || reads.Load() > 0 {
			t.Errorf("after %d requests: %s%s", reads.Load(), got.stdout, got.stderr)
		}
	})
	f.scenario("verifying", func(t *testing.T) {
		learn("--verify").ok().says("[verified]", "in the vault")
		learn("--include", "item").fails(2, "already has get-item")
		learn("--force", "--verify", "--include-errors", "-i", "gone,item").fails(4, "HTTP 403")
		if writes.Load() > 0 {
			t.Error("learning wrote to the site")
		}
	})

	t.Run("the new workspace", func(t *testing.T) {
		shop := &folder{t: t, dir: filepath.Join(f.dir, "shop")}
		_ = filepath.WalkDir(shop.dir, func(path string, _ fs.DirEntry, _ error) error {
			if name, _ := filepath.Rel(shop.dir, path); strings.Contains(shop.read(name), "CANARY") {
				t.Errorf("%s holds a credential", name)
			}
			return nil
		})
		server := shop.connect(shop.command(strings.TrimSpace(shop.cli("build", "--site", "127.0.0.1").ok().stdout), "--mcp"))
		server.call("create-note", object{"text": "a&b"}).gives(`{"title":"","text":"Saved a&b","links":[]}`)
		server.call("get-item", object{"itemId": "9007199254740993"}).gives(`{"id":"9007199254740993"}`)
		shop.cli("run", "get-item", "--set", "itemId=8").prints(`{"id":"8"}`)
	})
}
