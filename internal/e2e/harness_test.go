// Package e2e uses the built program as its users do.
package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"apimemcp/internal/testsite"
)

var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "apimemcp-e2e")
	if err == nil {
		binary = filepath.Join(dir, "apimemcp")
		build := exec.Command("go", "build", "-o", binary, "apimemcp/cmd/apimemcp")
		build.Stderr = os.Stderr
		err = build.Run()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer os.RemoveAll(dir)
	testsite.Main(m)
}

// folder is a workspace outside the checkout.
type folder struct {
	t   *testing.T
	dir string
	// env adds to the test's environment.
	env []string
}

func newFolder(t *testing.T) *folder {
	dir := t.TempDir()
	// The .mjs finds Playwright in a folder above it.
	if err := os.Symlink(testsite.NodeModules(), filepath.Join(dir, "node_modules")); err != nil {
		t.Fatal(err)
	}
	f := &folder{t: t, dir: filepath.Join(dir, "work space")}
	f.write("script.js", testsite.ShopScript)
	f.cli("init").ok()
	return f
}

func (f *folder) write(name, text string) {
	f.t.Helper()
	path := filepath.Join(f.dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
		f.t.Fatal(err)
	}
}

// read returns "" for a file that is not there.
func (f *folder) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(f.dir, name))
	return string(data)
}

func (f *folder) command(name string, args ...string) *exec.Cmd {
	command := exec.Command(name, args...)
	command.Dir, command.Env = f.dir, append(os.Environ(), f.env...)
	return command
}

func (f *folder) cli(args ...string) exited {
	return f.run(f.command(binary, args...))
}

// register stores a template for the loopback site.
func (f *folder) register(id, source string, flags ...string) exited {
	f.t.Helper()
	command := f.command(binary, append([]string{"register", id, "--domain", "127.0.0.1", "--script", "-"}, flags...)...)
	command.Stdin = strings.NewReader(source)
	return f.run(command).ok()
}

func (f *folder) run(command *exec.Cmd) exited {
	var stdout, stderr bytes.Buffer
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Run(); command.ProcessState == nil {
		f.t.Fatal(err)
	}
	return exited{f.t, command.String(), stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
}

type exited struct {
	t                       *testing.T
	command, stdout, stderr string
	status                  int
}

func (e exited) ok() exited {
	e.t.Helper()
	if e.status != 0 {
		e.t.Fatalf("%s: status %d\n%s%s", e.command, e.status, e.stdout, e.stderr)
	}
	return e
}

// fails checks the status, and that the output mentions each text.
func (e exited) fails(status int, texts ...string) {
	e.t.Helper()
	if e.status != status {
		e.t.Errorf("%s: status %d, want %d\n%s%s", e.command, e.status, status, e.stdout, e.stderr)
	}
	e.says(texts...)
}

func (e exited) says(texts ...string) {
	e.t.Helper()
	wantText(e.t, e.stdout+e.stderr, texts...)
}

// prints checks that stdout is this JSON, spaces aside.
func (e exited) prints(want string) {
	e.t.Helper()
	if got := compact(e.ok().stdout); got != want {
		e.t.Errorf("%s:\n got %s\nwant %s", e.command, got, want)
	}
}

func wantText(t *testing.T, got string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(got, text) {
			t.Errorf("%q is not in:\n%.3000s", text, got)
		}
	}
}

func compact(text string) string {
	var buffer bytes.Buffer
	if err := json.Compact(&buffer, []byte(text)); err != nil {
		return "not JSON: " + text
	}
	return buffer.String()
}

// twoProducts is what testsite.ShopScript gives on /shop?n=2.
func twoProducts(site *testsite.Site) string {
	return fmt.Sprintf(`[{"id":"p1","name":"Café & crème 1","price":1.5,"url":"%s/item/1"},{"id":"p2","name":"Café & crème 2","price":2.5,"url":"%[1]s/item/2"}]`,
		site.URL)
}

// scenario runs body as a subtest, to which the folder and these servers report meanwhile. It starts from what earlier scenarios left.
func (f *folder) scenario(name string, body func(*testing.T), servers ...*client) {
	reportTo := func(t *testing.T) {
		f.t = t
		for _, server := range servers {
			server.t = t
		}
	}
	defer reportTo(f.t)
	f.t.Run(name, func(t *testing.T) {
		reportTo(t)
		body(t)
	})
}
