package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"apimemcp/internal/testsite"
)

func TestAMistakeIsAnsweredWithItsCure(t *testing.T) {
	t.Parallel()
	site, f := testsite.New(t), newFolder(t)
	f.write("shop.js", testsite.ShopScript)
	f.write("empty.js", "")
	for _, name := range []string{"urls.txt", "rows.csv", "cookies.txt"} {
		f.write(name, "x")
	}
	f.cli("register", "shop", "--script", "shop.js", "--engine", "static", "--sample", site.URL+"/shop?n=2", "--paginate", `{"next": "a.nxet"}`).ok().
		says("No sample got past its first page")
	wantText(t, f.read("templates/manifest.json"), `"domainPattern": "127.0.0.1"`)
	f.scenario("commands and flags", func(*testing.T) {
		for want, args := range map[string][]string{
			`"regster"; try register.`:               {"regster", "shop"},
			`"version"; try --version.`:              {"version"},
			`"hra"; try har.`:                        {"from", "hra", "a.har"},
			"try one of inspect, resume, cancel.":    {"runs", "everything"},
			"no flag --fromat; try --format.":        {"run", "shop", "--fromat", "csv"},
			"no flag --workspce; try --workspace.":   {"list", "--workspce", "."},
			"no flag -o. See":                        {"run", "shop", "-o", "out.json"},
			`Did you mean "shop"?`:                   {"run", "Shops"},
			"note: The workspace is ":                {"show", "other"},
			"URL. Put https:// in front.":            {"run", "shop", "shop.test/teas"},
			"address, put https:// in front.":        {"run", "shop.test/teas"},
			`Could not read the file "shp.js": `:     {"register", "shop", "--script", "shp.js"},
			`holds it, and "a.next" is neither. See`: {"register", "shop", "--paginate", "a.next"},
			"write --urls urls.txt":                  {"run", "shop", "urls.txt"},
			"write --inputs rows.csv":                {"run", "shop", "rows.csv"},
			"write --set query=VALUE":                {"run", "shop", site.URL, "query=tea"},
			"write --cookie-file cookies.txt":        {"run", "shop", site.URL, "--cookie", "cookies.txt"},
			"put --input in front":                   {"run", "shop", `{"query": "tea"}`},
			"write --set NAME=VALUE":                 {"run", "shop", "tea"},
			"try --set query=VALUE if":               {"run", "shop", "--query", "tea"},
			"try --format csv":                       {"run", "shop", "--csv"},
			"try the URL with no flag":               {"run", "shop", "--url", site.URL},
			"A URL needs no flag":                    {"run", "shop", "--urls", site.URL},
			"written with --out":                     {"run", "shop", site.URL, "out.csv"},
			"as in --NAME=false":                     {"run", "shop", site.URL, "--meta", "false"},
			"The id comes first":                     {"run", site.URL, "shop"},
			"themselves, write --cookie.":            {"run", "shop", site.URL, "--cookie-file", "sid=1"},
			"write --set size=VALUE":                 {"schedule", "add", "shop", "size=2", "--cron", "0 9 * * *"},
			"urls.txt is a file, and this":           {"fetch", "urls.txt"},
			"write --script shop.js":                 {"register", "shop", "shop.js"},
			"not the code itself":                    {"register", "shop", "--script", "document.title"},
			"write --listen":                         {"serve", "3001"},
			`"rm"; try remove.`:                      {"rm", "shop"},
			"Write 60s for seconds":                  {"register", "shop", "--timeout", "60"},
			"The script empty.js is empty":           {"inspect", site.URL, "--script", "empty.js"},
		} {
			f.cli(args...).fails(2, want)
		}
	})

	f.scenario("saved cookies left unused", func(*testing.T) {
		f.write("cookies.txt", "sid=1")
		f.cli("cookies", "shop", "cookies.txt").ok()
		f.cli("run", "shop", site.URL+"/status/401").fails(3, "--saved-cookies")
	})

	f.scenario("seconds in place of milliseconds", func(*testing.T) {
		f.serve().call("register_extraction_template", object{"templateId": "hasty", "domainPattern": "a.test", "executableScript": "1", "timeoutMs": 60}).
			says("For 60 seconds, write 60000.")
	})

	f.scenario("ways to write select", func(*testing.T) {
		server := f.serve()
		for paths, want := range map[string]string{
			"[].id": `[{"id":"p1"},{"id":"p2"}]`, "id": `[{"id":"p1"},{"id":"p2"}]`, "[1].id": `[{"id":"p2"}]`, `["[0].id"]`: `[{"id":"p1"}]`,
		} {
			server.call("execute_native_extraction", object{"targetUrl": site.URL + "/shop?n=2", "select": paths}).gives(want)
		}
	})
}

func TestADamagedDatabaseIsAnsweredWithItsCure(t *testing.T) {
	t.Parallel()
	const file = ".apimemcp/apimemcp.db"
	for name, intact := range map[string]int{"its header": 0, "its tables": 4096} {
		t.Run(name, func(t *testing.T) {
			page, f := testsite.New(t).URL+"/shop", newFolder(t)
			f.register("title", "document.title", "--engine", "static")
			f.cli("run", "title", page, "--idempotency-key", "k").ok()
			whole := f.read(file)
			f.write(file, whole[:intact]+strings.Repeat("x", len(whole)-intact))
			for _, suffix := range []string{"-wal", "-shm"} {
				_ = os.Remove(filepath.Join(f.dir, file+suffix))
			}
			f.cli("runs").fails(1, "is damaged", "move "+filepath.Join(f.dir, file)+" away")
			f.cli("run", "title", page).prints(`"Shop"`)
			if err := os.Remove(filepath.Join(f.dir, file)); err != nil {
				t.Fatal(err)
			}
			f.cli("runs").ok()
		})
	}
}
