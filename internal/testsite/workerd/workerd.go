// Package workerd serves an exported Worker in Cloudflare's runtime, for tests and the benchmark.
package workerd

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/evanw/esbuild/pkg/api"
	"github.com/tidwall/gjson"

	"apimemcp/internal/testsite"
)

const config = `using Workerd = import "/workerd/workerd.capnp";
const config :Workerd.Config = (
  services = [
    (name = "main", worker = (
      modules = [(name = "worker", esModule = embed "bundle.mjs")],
      compatibilityDate = %s, compatibilityFlags = %s, bindings = [%s],
    )),
    (name = "internet", network = (allow = ["local"])),
  ],
  sockets = [(name = "http", address = "127.0.0.1:0", service = "main")],
);`

// Serve bundles a project as wrangler does. The Worker can reach only loopback.
func Serve(project string, bindings map[string]string) (url string, stop func(), err error) {
	text, err := os.ReadFile(filepath.Join(project, "wrangler.jsonc"))
	if err != nil {
		return "", nil, err
	}
	_, settings, _ := strings.Cut(string(text), "\n")
	bundled := api.Build(api.BuildOptions{
		EntryPoints: []string{filepath.Join(project, gjson.Get(settings, "main").Str)}, Outfile: filepath.Join(project, "bundle.mjs"),
		Bundle: true, Write: true, Format: api.FormatESModule, External: []string{"node:*"}, Conditions: []string{"workerd", "worker", "browser"},
		NodePaths: []string{testsite.NodeModules()},
	})
	if len(bundled.Errors) > 0 {
		return "", nil, errors.New(bundled.Errors[0].Text)
	}
	var bound []byte
	for name, value := range bindings {
		bound = fmt.Appendf(bound, "(name = %q, text = %q),", name, value)
	}
	filled := fmt.Appendf(nil, config, gjson.Get(settings, "compatibility_date").Raw, gjson.Get(settings, "compatibility_flags").Raw, bound)
	// npm's launcher would stay between us and the program.
	program, err := exec.Command("node", "-p", "require(process.argv[1]).default", filepath.Join(testsite.NodeModules(), "workerd")).Output()
	if err := cmp.Or(err, os.WriteFile(filepath.Join(project, "config.capnp"), filled, 0o600)); err != nil {
		return "", nil, err
	}
	command := exec.Command(strings.TrimSpace(string(program)), "serve", "config.capnp", "--control-fd", "1")
	command.Dir, command.Stderr = project, os.Stderr
	events, err := command.StdoutPipe()
	if err := cmp.Or(err, command.Start()); err != nil {
		return "", nil, err
	}
	listening, err := bufio.NewReader(events).ReadString('\n')
	return "http://127.0.0.1:" + gjson.Get(listening, "port").Raw, func() { _, _ = command.Process.Kill(), command.Wait() }, err
}
