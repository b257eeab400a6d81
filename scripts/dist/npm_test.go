//go:build slow && linux

package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"apimemcp/internal/testsite"
)

// publish serves the packed files as a registry would.
func publish(t *testing.T) (url string) {
	mux := http.NewServeMux()
	registry := httptest.NewServer(mux)
	t.Cleanup(registry.Close)
	packed := filepath.Join(*folder, "npm")
	mux.Handle("/files/", http.StripPrefix("/files", http.FileServer(http.Dir(packed))))
	files, _ := filepath.Glob(filepath.Join(packed, "*.tgz"))
	for _, file := range files {
		text, err := exec.CommandContext(t.Context(), "tar", "-xzOf", file, "package/package.json").Output()
		var about map[string]any
		if err != nil || json.Unmarshal(text, &about) != nil || about["scripts"] != nil {
			t.Fatalf("%s: %v: %s", file, err, text)
		}
		about["dist"] = map[string]string{"tarball": registry.URL + "/files/" + filepath.Base(file)}
		mux.HandleFunc(fmt.Sprint("/", about["name"]), func(w http.ResponseWriter, _ *http.Request) {
			_ = json.NewEncoder(w).Encode(map[string]any{
				"name": about["name"], "dist-tags": map[string]any{"latest": about["version"]}, "versions": map[string]any{npmVersion(): about},
			})
		})
	}
	return registry.URL
}

func TestNpxRunsThePackedProgram(t *testing.T) {
	t.Chdir("../..")
	*version, *folder = "v1.2.3", t.TempDir()
	_, _, own, err := build("linux", runtime.GOARCH)
	// Another system's package has only to be passed over, so any file will do for its program.
	other, otherErr := packProgram("windows", "amd64", "go.mod")
	if err != nil || otherErr != nil || packLauncher([]string{own, other}) != nil {
		t.Fatal(err, otherErr)
	}
	home, registry, site := t.TempDir(), publish(t), testsite.New(t)
	shell := func(line string) *exec.Cmd {
		command := exec.CommandContext(t.Context(), "sh", "-c", line)
		command.Dir, command.Env = home, []string{
			"PATH=" + os.Getenv("PATH"), "HOME=" + home, "APIMEMCP_LISTEN=off", "SITE=" + site.URL,
			"npm_config_registry=" + registry, "npm_config_globalconfig=" + home + "/none", "npm_config_prefix=" + home, "npm_config_ignore_scripts=true",
			"npm_config_audit=false", "npm_config_update_notifier=false",
		}
		return command
	}
	const initialize = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"t"}}}`
	for _, step := range [][2]string{
		{`npx -y apimemcp --version`, "1.2.3"},
		{`echo '6 * 7' | npx -y apimemcp register answer --engine static --url $SITE/shop --script - && npx -y apimemcp run "the answer"`, "42"},
		{`npx -y apimemcp run absent; echo "status $?"`, "status 2"},
		{`echo '` + initialize + `' | npx -y apimemcp`, `"serverInfo":{"name":"apimemcp","version":"1.2.3"`},
		{`npm install -g apimemcp && cat "$(npm root -g)/apimemcp/skills/using-apimemcp/SKILL.md"`, "name: using-apimemcp"},
		{`npm install --omit=optional apimemcp && node_modules/.bin/apimemcp`, own + " is missing"},
	} {
		if output, _ := shell(step[0]).CombinedOutput(); !strings.Contains(string(output), step[1]) {
			t.Errorf("%s\ndid not print %q:\n%s", step[0], step[1], output)
		}
	}
	if installed, _ := filepath.Glob(home + "/.npm/_npx/*/node_modules/apimemcp-*"); len(installed) != 1 || filepath.Base(installed[0]) != own {
		t.Errorf("npx installed %q", installed)
	}

	server := shell("exec bin/apimemcp serve --no-stdio --listen 127.0.0.1:0")
	log, _ := server.StderrPipe()
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	// The log ends only when both the launcher and the program have.
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if slices.Contains(strings.Fields(lines.Text()), `msg="serving`) {
			_ = server.Process.Signal(syscall.SIGTERM)
		}
	}
	if err := server.Wait(); err != nil {
		t.Errorf("after SIGTERM to the launcher: %v", err)
	}
}
