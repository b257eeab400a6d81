//go:build unix

package e2e

import (
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"apimemcp/internal/testsite"
)

// stocked is a workspace with one of everything that can be lost.
type stocked struct {
	*folder
	site *testsite.Site
	job  string
}

func newStocked(t *testing.T) stocked {
	s := stocked{folder: newFolder(t), site: testsite.New(t)}
	s.site.Mux.HandleFunc("/order", testsite.Text("{}"))
	s.register("shop", testsite.ShopScript, "--engine", "static", "--url", s.site.URL+"/shop?n=2")
	s.cli("register", "order", "--requests", `[{"method": "POST", "url": "`+s.site.URL+`/order"}]`).ok()
	s.write("cookies.txt", "a=1")
	s.cli("cookies", "shop", "cookies.txt").ok()
	s.write("cookies.txt", "a=2")
	s.write("urls.txt", s.site.URL+"/shop?n=2")
	s.write("traffic.har", `{"log": {"entries": [{"request": {"url": "https://a.test/items"}, "response": {"status": 200, `+
		`"content": {"mimeType": "application/json", "text": "[1]"}}}]}}`)
	s.job = strings.TrimSpace(s.cli("schedule", "add", "shop", "--cron", "0 0 1 1 *").ok().stdout)
	s.cli("run", "shop").ok()
	return s
}

// contents leaves out empty files, such as locks.
func (s stocked) contents() map[string]string {
	all := map[string]string{}
	_ = fs.WalkDir(os.DirFS(s.dir), ".", func(name string, _ fs.DirEntry, _ error) error {
		if text := s.read(name); text != "" {
			all[name] = text
		}
		return nil
	})
	return all
}

// nothingIsLost tries every writer. Each must fail with one of the causes.
func (s stocked) nothingIsLost(cli func(args ...string) exited, causes ...string) {
	before := s.contents()
	for _, args := range [][]string{
		{"register", "new", "--domain", "a.test", "--script", "script.js"}, {"register", "shop", "--description", "Changed"}, {"remove", "shop"},
		{"from", "har", "traffic.har"}, {"schedule", "add", "shop", "--cron", "0 0 2 1 *"}, {"schedule", "cancel", s.job},
		{"cookies", "shop", "cookies.txt"}, {"run", "order"}, {"run", "shop", "--urls", "urls.txt", "--queue"}, {"download", s.site.URL + "/shop?n=2"},
	} {
		failed := cli(args...)
		if failed.status == 0 || !slices.ContainsFunc(causes, func(cause string) bool { return strings.Contains(failed.stderr, cause) }) {
			s.t.Errorf("%s: status %d\n%s", args, failed.status, failed.stderr)
		}
	}
	read := cli("run", "shop")
	read.prints(twoProducts(s.site))
	read.says("Not recorded in the history")
	if after := s.contents(); !maps.Equal(before, after) {
		maps.DeleteFunc(after, func(name, text string) bool { return before[name] == text })
		s.t.Errorf("of %d files, these are new or changed: %v", len(before), slices.Collect(maps.Keys(after)))
	}
	if len(s.site.Requests("/order")) > 0 {
		s.t.Error("a write was made that is not on record")
	}
}

// limited runs the program with a limit, in blocks of 512 bytes, on the size of its files.
func (s stocked) limited(blocks string, args ...string) exited {
	return s.run(s.command("sh", append([]string{"-c", `ulimit -f "$0" && exec "$@"`, blocks, binary}, args...)...))
}

func TestAFullDiskLosesNothing(t *testing.T) {
	t.Parallel()
	s := newStocked(t)
	s.nothingIsLost(func(args ...string) exited { return s.limited("0", args...) }, "file too large", "disk is full")

	const metrics = "templates/extraction_metrics.csv"
	nearlyABlock := s.read(metrics) + strings.Repeat("\n", 500-len(s.read(metrics)))
	s.write(metrics, nearlyABlock)
	if s.limited("1", "run", "shop").ok(); s.read(metrics) != nearlyABlock {
		t.Errorf("part of a row was kept: %q", s.read(metrics))
	}
	s.cli("schedule", "list").says(s.job)
}

func TestAReadOnlyWorkspaceLosesNothing(t *testing.T) {
	t.Parallel()
	s := newStocked(t)
	chmod := func(args ...string) { s.run(exec.Command("chmod", args...)).ok() }
	chmod("-R", "a+rX,a-w", s.dir)
	t.Cleanup(func() { chmod("-R", "u+w", s.dir) })
	// No permission stops root, so the program runs as a user who can reach it and the key, and no more.
	var user *syscall.Credential
	above := filepath.Dir(s.dir)
	s.run(exec.Command("cp", binary, os.Getenv("APIMEMCP_VAULT_KEY"), above)).ok()
	s.env = []string{"APIMEMCP_VAULT_KEY=" + filepath.Join(above, "vault.key")}
	if os.Geteuid() == 0 {
		user = &syscall.Credential{Uid: 65534, Gid: 65534}
		chmod("a+rX", filepath.Dir(above), above, filepath.Join(above, "apimemcp"))
		s.run(exec.Command("chown", "65534", filepath.Join(above, "vault.key"))).ok()
	}
	s.nothingIsLost(func(args ...string) exited {
		command := s.command(filepath.Join(above, "apimemcp"), args...)
		command.SysProcAttr = &syscall.SysProcAttr{Credential: user}
		return s.run(command)
	}, "permission")
}

func TestABrokenFileOfStepsIsBadInput(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.write("steps.json", "[\n{},]")
	f.cli("register", "a", "--steps", "steps.json").fails(2, "steps.json:2:4")
}
