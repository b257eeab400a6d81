package e2e

import (
	"archive/zip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"apimemcp/internal/testsite"
)

// oldShop is http://shop.test, the site of the released workspace. It is reached as a proxy, since sealed files cannot be given a new port.
type oldShop struct {
	*httptest.Server
	// priceName is what its pages and its API call a price.
	priceName, notice atomic.Value
	surcharge         atomic.Int32
}

func newOldShop(t *testing.T) *oldShop {
	shop, mux := &oldShop{}, http.NewServeMux()
	shop.priceName.Store("price")
	shop.notice.Store("")
	rows := func(r *http.Request, format, separator string) string {
		var found []string
		for i, name := range []string{"Green Sencha", "Green Matcha", "Black Assam"} {
			if strings.Contains(name, r.FormValue("q")) {
				found = append(found, fmt.Sprintf(format, name, shop.priceName.Load(), 5+i+int(shop.surcharge.Load())))
			}
		}
		return strings.Join(found, separator)
	}
	mux.HandleFunc("/teas", func(w http.ResponseWriter, r *http.Request) {
		testsite.WriteHTML(w, `<title>Tea shop</title><form action="/teas" role="search"><input id="q" name="q" type="search"></form><main><h1>Teas</h1><ul>`+
			rows(r, `<li class="tea"><h2>%s</h2><span class="%s">%d</span></li>`, "")+`</ul></main>`)
	})
	mux.HandleFunc("/api/teas", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "[%s]", rows(r, `{"name":%q,%q:%d}`, ","))
	})
	mux.HandleFunc("/enter", func(w http.ResponseWriter, _ *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "sid", Value: "from-the-window"})
		testsite.WriteHTML(w, "<title>Welcome</title>")
	})
	mux.HandleFunc("/whoami", func(w http.ResponseWriter, r *http.Request) {
		testsite.WriteHTML(w, "<title>"+r.Header.Get("Cookie")+r.Header.Get("Authorization")+"</title>")
	})
	mux.HandleFunc("/hooks/sealed-path", func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		shop.notice.Store(string(body))
	})
	shop.Server = httptest.NewServer(mux)
	t.Cleanup(shop.Close)
	return shop
}

// openReleased unpacks a workspace that the program of commit 6e88681 wrote for the oldShop, and the vault's key.
// So that it does not age, its database's next pruning and its batch's expiry were moved to the year 3000.
// The runtime's source, go.sum and all but one .mjs are left out for their size.
func openReleased(t *testing.T) (*folder, *oldShop) {
	t.Parallel()
	archive, err := zip.OpenReader("testdata/released-workspace.zip")
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()
	dir, shop := t.TempDir(), newOldShop(t)
	if err := os.CopyFS(dir, archive); err != nil {
		t.Fatal(err)
	}
	env := []string{"APIMEMCP_VAULT_KEY=" + filepath.Join(dir, "test.key"), "all_proxy=" + shop.URL, "no_proxy=127.0.0.1"}
	return &folder{t: t, dir: filepath.Join(dir, "workspace"), env: env}, shop
}

func TestAWorkspaceOfTheReleasedProgram(t *testing.T) {
	t.Parallel()
	const (
		assam = `[{"name":"Black Assam","price":"7"}]`
		page  = "http://shop.test/teas?q="
	)
	for _, c := range []struct{ kind, id, argument, want string }{
		{"script", "teas", page, assam},
		{"auto", "quick", page, assam},
		{"learned", "learned-teas", page, `[{"title":"Black Assam","price":"7"}]`},
		{"steps", "find", "--set=q=", assam},
		{"request", "api", "--set=q=", `[{"name":"Black Assam","price":7}]`},
	} {
		t.Run("its "+c.kind+" template is held to its sample", func(t *testing.T) {
			f, shop := openReleased(t)
			// These come first, so that no good run can have taught what the sample must.
			f.cli("run", c.id, c.argument+"Coffee").prints("[]")
			shop.priceName.Store("cost")
			f.cli("run", c.id, c.argument+"a").fails(4, "not_verified", "price")
			shop.priceName.Store("price")
			f.cli("run", c.id, c.argument+"Black").prints(c.want)
		})
	}
	t.Run("its secrets open", func(t *testing.T) {
		f, _ := openReleased(t)
		f.cli("run", "token").prints(`"Bearer test-token"`)
		f.cli("run", "whoami", "--saved-cookies").prints(`"sid=from-a-file"`)
		f.cli("run", "whoami", "--connection", "shop").prints(`"sid=from-the-window"`)
		f.cli("login").ok().says("http://shop.test  a***  true")
	})
	t.Run("its history goes on", func(t *testing.T) {
		f, _ := openReleased(t)
		const keyed, sealed, waiting, unwritten = "o4j6xhj5js4w6nld", "yuyyeqjeyp7txsa6", "6faetgtipiwihjmn", "nibl4tdevdyfc2ci"
		f.cli("runs").ok().says(keyed, sealed, waiting, unwritten, "http_error")
		f.cli("runs", "inspect", sealed).ok().says("sid=from-the-window")
		f.cli("runs", "inspect", unwritten).ok().says("Green Sencha")
		wantText(t, compact(f.cli("stats", "--json").ok().stdout), `"templateId":"whoami","runs":3,"succeeded":2`)
		f.cli("runs", "resume", waiting, "q=Black").prints(`[{"name":"Black Assam","price":7}]`)
		f.cli("run", "teas", "http://shop.test/teas", "--idempotency-key", "first", "--meta").ok().says(keyed)
	})
	t.Run("its queue is worked and its schedule keeps its baseline", func(t *testing.T) {
		f, shop := openReleased(t)
		shop.surcharge.Store(1)
		f.serve()
		f.cli("run", "--collect", "batch-p5lnrcyl6o4lzyjr").prints(`[{"input":{"q":"Black"},"success":true,"data":[{"name":"Black Assam","price":8}]}]`)
		testsite.Eventually(t, "the notice", func() bool { return shop.notice.Load() != "" })
		wantText(t, shop.notice.Load().(string), "3 changed", `\"7\" → \"8\"`)
	})
	t.Run("its site and elements serve a rescan", func(t *testing.T) {
		f, shop := openReleased(t)
		shop.priceName.Store("cost")
		f.cli("rescan", "learned", "teas").ok().says("against version 1", "healable teas,", "healable learned-teas,", `'.cost'`)
	})
	t.Run("its programs are generated again", func(t *testing.T) {
		f, _ := openReleased(t)
		f.cli("gen-usage").ok()
		f.cli("gen-usage", "--check").ok()
		f.cli("check", "api", "quick").ok()
	})
}
