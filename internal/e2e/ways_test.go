package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"apimemcp/internal/testsite"
)

// ways lists the commands that run a template, each awaiting its arguments.
func (f *folder) ways(id string) [][]string {
	runner := strings.TrimSpace(f.cli("build", id).ok().stdout)
	return [][]string{{binary, "run", id}, {"go", "run", "./apis/" + id}, {runner}, {"node", "apis/" + id + ".mjs"}}
}

func (f *folder) by(way []string, args ...string) exited {
	return f.run(f.command(way[0], append(way[1:len(way):len(way)], args...)...))
}

func TestEveryWayOutGivesTheSameData(t *testing.T) {
	site, f := testsite.New(t), newFolder(t)
	server := f.serve("--listen", "0")
	var wants []string
	for _, c := range []struct{ id, engine, source, path, want string }{
		{"shop", "browser", testsite.ShopScript, "/shop?n=2", twoProducts(site)},
		{"shop-static", "static", testsite.ShopScript, "/shop?n=2", twoProducts(site)},
		{"price", "browser", "document.querySelector('.price').innerText + '`${a}*/</script>'", "/hidden", "\"$5`${a}*/</script>\""},
	} {
		f.register(c.id, c.source, "--engine", c.engine, "--sample", site.URL+c.path, "--description", "a `b` ${c} */ </script> \"\"\" \\\n\u2028")
		server.call("execute_native_extraction", object{"templateId": c.id, "targetUrl": site.URL + c.path}).gives(c.want)
		givesOverHTTP(t, server.dashboard(), c.id, site.URL+c.path, c.want)
		for _, way := range f.ways(c.id) {
			f.by(way, site.URL+c.path).prints(c.want)
		}
		wants = append(wants, c.want)
	}
	f.checkLibraries(site, wants)
}

func TestEveryWayOutFailsAlike(t *testing.T) {
	site, f := testsite.New(t), newFolder(t)
	f.register("title", "document.title", "--engine", "static")
	for _, way := range f.ways("title") {
		if way[0] == "go" {
			continue // go run hides the program's exit status.
		}
		f.by(way, site.URL+"/status/404").fails(1, "http_error", "404")
		f.by(way, site.URL+"/account", "--meta").fails(3, `"errorCode": "login_required"`)
		f.by(way).fails(2, "fixedTargetUrl")
		f.by(way, "--bogus").fails(2, "bogus")
		f.by(way, site.URL+"/cookies", "--cookie", "a=1").prints(`"a=1"`)
		f.by(way, "--help").ok().says("--meta", "--timeout", "--proxy", "--cookie")
	}
}

func TestAStaticRunnerNeedsNothing(t *testing.T) {
	site, f := testsite.New(t), newFolder(t)
	f.register("shop", testsite.ShopScript, "--engine", "static", "--url", site.URL+"/shop?n=2")
	built := f.serve().call("build_runner", object{"templateId": "shop", "outputPath": "dist/"}).ok()
	if built.string("path") != filepath.Join(f.dir, "dist", "shop") || built.string("needs") != "nothing" {
		t.Fatal(built.text)
	}
	bare := exec.Command(built.string("path"))
	bare.Env, bare.Dir = []string{}, "/"
	f.run(bare).prints(twoProducts(site))
}

func TestWithoutGoOnlyBuildFails(t *testing.T) {
	site, f := testsite.New(t), newFolder(t)
	f.env = []string{"PATH=" + t.TempDir()}
	f.register("shop", testsite.ShopScript, "--engine", "static")
	f.cli("run", "shop", site.URL+"/shop?n=2").prints(twoProducts(site))
	f.cli("build", "shop").fails(1, "go.dev/dl")
}

func TestTheTypeScriptClientRegistersAndRuns(t *testing.T) {
	site, f := testsite.New(t), newFolder(t)
	program, _ := os.ReadFile("testdata/sdk-client.mjs")
	f.write("client.mjs", string(program))
	f.by([]string{"node", "client.mjs"}, binary, site.URL+"/shop?n=2", testsite.ShopScript).prints(twoProducts(site))
}
