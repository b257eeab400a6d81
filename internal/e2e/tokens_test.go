package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"apimemcp/internal/testsite"
)

const siteKey = canary + "+k3y/0123="

// keyedSite refuses a request that lacks the key.
func keyedSite(t *testing.T) (site *testsite.Site, inQuery string) {
	site = testsite.New(t)
	site.Mux.HandleFunc("/keyed/", func(w http.ResponseWriter, r *http.Request) {
		switch isAPI := r.URL.Path == "/keyed/api"; {
		case r.FormValue("appid") != siteKey || (isAPI && r.Header.Get("X-Api-Key") != canary+"-header"):
			http.Error(w, "wrong key", http.StatusForbidden)
		case isAPI:
			fmt.Fprint(w, `["in"]`)
		default:
			testsite.WriteHTML(w, `<title>in</title><input id="pw" oninput="document.title += this.value.length">`)
		}
	})
	return site, "?appid=" + canary + "%2Bk3y%2F0123%3D"
}

func TestKeysMoveToTheVaultAtRegistration(t *testing.T) {
	site, query := keyedSite(t)
	f := newFolder(t)
	requests := `[{"url": "` + site.URL + `/keyed/api` + query + `", "headers": {"X-Api-Key": "` + canary + `-header"}}]`
	registered := f.cli("register", "api", "--requests", requests).ok()
	registered.says("APIMEMCP_LOGIN_API_KEY")
	f.register("page", "[document.title]", "--url", site.URL+"/keyed/page"+query, "--engine", "static", "--description", "Reads "+query)
	f.register("sampled", "[document.title]", "--sample", site.URL+"/keyed/page"+query, "--engine", "static")
	environment := []string{
		"APIMEMCP_LOGIN_ORIGIN=https://other.test," + site.URL, "APIMEMCP_LOGIN_APPID=" + siteKey, "APIMEMCP_LOGIN_API_KEY=" + canary + "-header",
	}
	address := f.listen(f.command(binary, "serve", "--no-stdio", "--listen", "0", "--auth-token", "a-token-of-some-length"))

	for _, id := range []string{"api", "page"} {
		t.Run(id, func(t *testing.T) {
			f := &folder{t: t, dir: f.dir}
			f.cli("run", id).prints(`["in"]`)
			f.cli("run", id, "--queue").prints(`["in"]`)
			f.keepsTheCanary(f.cli("run", id, "--meta").ok().stdout, f.cli("show", id).ok().stdout, f.cli("runs", "--json").ok().stdout)
			_, reply := postJSON(t, address+"/api/run/"+id, object{}, "X-End-User", "ada", "Authorization", "Bearer a-token-of-some-length")
			if reply.Get("data").Raw != `["in"]` {
				t.Errorf("an end user got %s", reply)
			}
			wantText(t, f.read("apis/"+id+".md"), "APIMEMCP_LOGIN_APPID")
			node := []string{"node", "apis/" + id + ".mjs"}
			f.by(node).fails(3, "APIMEMCP_LOGIN_ORIGIN="+site.URL)
			f.env = environment
			f.by(node).prints(`["in"]`)
			f.keepsTheCanary(f.by(node, "--meta").ok().stdout)
			// A login in the environment does not hide the vault's tokens.
			f.env = environment[:1]
			f.cli("run", id).prints(`["in"]`)
		})
	}
	t.Run("a sample is checked with its key", func(t *testing.T) {
		(&folder{t: t, dir: f.dir}).cli("check", "sampled").ok()
	})
	t.Run("a caller's URL gets no token", func(t *testing.T) {
		(&folder{t: t, dir: f.dir}).cli("run", "page", site.URL+"/keyed/other?appid={vault:appid}").fails(1, "403")
	})
	t.Run("another key does not replace the first", func(t *testing.T) {
		f := &folder{t: t, dir: f.dir}
		f.cli("register", "second", "--requests", strings.Replace(requests, "-header", "-other", 1)).says("{vault:api_key_2}")
		f.cli("run", "api").prints(`["in"]`)
	})
	f.keepsTheCanary(registered.stdout, registered.stderr)
}

func TestStoredKeysMoveToTheVault(t *testing.T) {
	site, query := keyedSite(t)
	page := site.URL + "/keyed/page" + query
	stored := func(t *testing.T) *folder {
		f := newFolder(t)
		f.write("templates/manifest.json", `{
			"api": {"domainPattern": "127.0.0.1", "kind": "request", "scriptPath": "templates/api.request.json", "readOnly": true},
			"form": {"domainPattern": "127.0.0.1", "kind": "action-sequence", "scriptPath": "templates/form.json", "fixedTargetUrl": "`+page+`",
				"example": {"url": "`+page+`"}}}`)
		f.write("templates/api.request.json",
			`{"requests": [{"method": "POST", "url": "`+site.URL+`/keyed/api`+query+`", "headers": {"X-Api-Key": "`+canary+`-header"}}]}`)
		f.write(".apimemcp/previous/api.txt", canary+"-header")
		// The password is typed on another origin than the one at which the steps start.
		f.write("templates/form.json", `{"startUrl": "`+page+`", "script": "[document.title]", "steps": [
			{"type": "navigate", "url": "`+site.At("localhost")+`/keyed/next`+query+`"}, {"type": "fill", "selectors": ["#pw"], "value": "`+canary+`!"}]}`)
		return f
	}
	t.Run("by a run", func(t *testing.T) {
		f := stored(t)
		f.cli("run", "api").prints(`["in"]`)
		f.cli("run", "form").prints(`["in7"]`)
		f.keepsTheCanary()
		wantText(t, f.read("templates/manifest.json"), `"readOnly": true`)
		f.cli("gen-usage", "--check").ok()
		f.env = []string{
			"APIMEMCP_LOGIN_ORIGIN=" + site.URL + "," + site.At("localhost"),
			"APIMEMCP_LOGIN_APPID=" + siteKey, "APIMEMCP_LOGIN_APPID_2=" + siteKey, "APIMEMCP_LOGIN_SITE_PASSWORD=1234",
		}
		f.by([]string{"node", "apis/form.mjs"}).prints(`["in4"]`)
	})
	t.Run("by gen-usage", func(t *testing.T) {
		f := stored(t)
		f.cli("gen-usage").ok()
		f.keepsTheCanary()
	})
	t.Run("by a server", func(t *testing.T) {
		f := stored(t)
		f.serve()
		testsite.Eventually(t, "both are rewritten", func() bool {
			return !strings.Contains(f.read("templates/form.json")+f.read("templates/api.request.json"), canary)
		})
	})
	t.Run("not without the vault's key", func(t *testing.T) {
		f := stored(t)
		f.env = []string{"APIMEMCP_VAULT_KEY=mangled"}
		f.cli("run", "api").prints(`["in"]`)
		f.cli("gen-usage").fails(1, "cannot be moved to the vault")
		wantText(t, f.read("templates/api.request.json"), canary)
	})
}
