//go:build unix

package workspace

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

const roleVariable = "WORKSPACE_TEST_ROLE"

// roles are what this test binary does when it is started as another process.
var roles = map[string]func(w *Workspace) error{
	"register 30": func(w *Workspace) (err error) {
		for i := range 30 {
			var count int
			err = errors.Join(err, register(w, fmt.Sprintf("t%d-%d", os.Getpid(), i), "1"), w.UpdateState("count", &count, func() error {
				count++
				return nil
			}))
		}
		return err
	},
	"replace": func(w *Workspace) (err error) {
		for i := 0; i < 2000 && err == nil; i++ {
			err = register(w, "shop", fmt.Sprint(os.Getpid(), "-", i))
		}
		return err
	},
	// A limit on the size of files fails a write half way, as a full disk does.
	"run out of space": func(w *Workspace) error {
		if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 4096, Max: 4096}); err != nil {
			return err
		}
		large := strings.Repeat("x", 5000)
		fmt.Println(register(w, "shop", large), register(w, "new", large), w.WriteState("count", large))
		return nil
	},
	"use without permission": func(w *Workspace) error {
		const nobody = 65534
		if os.Getuid() == 0 {
			if err := syscall.Setuid(nobody); err != nil {
				return err
			}
		}
		_, source, err := w.Load("shop")
		fmt.Println("script:", source, register(w, "shop", "2"))
		return err
	},
}

func TestMain(m *testing.M) {
	role := roles[os.Getenv(roleVariable)]
	if role == nil {
		m.Run()
	} else if err := role(Open(os.Args[1])); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

type process struct {
	*exec.Cmd
	output bytes.Buffer
}

func start(t *testing.T, role string, w *Workspace) *process {
	t.Helper()
	p := &process{Cmd: exec.CommandContext(t.Context(), os.Args[0], w.root)}
	p.Env = append(p.Environ(), roleVariable+"="+role)
	p.Stdout, p.Stderr = &p.output, &p.output
	must(t, p.Start())
	return p
}

func (p *process) finish(t *testing.T) string {
	t.Helper()
	if err := p.Wait(); err != nil {
		t.Fatal(err, p.output.String())
	}
	return p.output.String()
}

func (p *process) kill(t *testing.T) {
	t.Helper()
	must(t, p.Process.Kill())
	if _ = p.Wait(); p.output.Len() > 0 {
		t.Fatal(p.output.String())
	}
}

func TestTwoProcessesLoseNothing(t *testing.T) {
	w := workspaceWith(t)
	first, second := start(t, "register 30", w), start(t, "register 30", w)
	first.finish(t)
	second.finish(t)
	var count int
	must(t, w.ReadState("count", &count))
	names := strings.Fields(ids(t, w))
	if len(names) != 60 || count != 60 {
		t.Fatalf("%d templates, %d state updates", len(names), count)
	}
	for _, id := range names {
		wantScript(t, w, id, "1")
	}
}

func TestLoadGivesAPairWhileAnotherProcessWrites(t *testing.T) {
	w := workspaceWith(t)
	must(t, register(w, "shop", "0"))
	writer := start(t, "replace", w)
	defer writer.kill(t)
	seen := map[string]bool{}
	for deadline := time.Now().Add(time.Minute); len(seen) < 100; {
		entry, source := load(t, w, "shop")
		if entry.Description != source || time.Now().After(deadline) {
			t.Fatalf("after %d versions, entry %s came with script %s", len(seen), entry.Description, source)
		}
		seen[source] = true
	}
}

// killAt kills a writer a moment after it has made path, and reports whether path was left behind.
func killAt(t *testing.T, w *Workspace, path string, delay time.Duration) bool {
	t.Helper()
	writer := start(t, "replace", w)
	for deadline := time.Now().Add(time.Minute); !exists(w.Path(path)); time.Sleep(10 * time.Microsecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%s never appeared", path)
		}
	}
	time.Sleep(delay)
	writer.kill(t)
	return exists(w.Path(path))
}

func TestKillLeavesAWholeTemplate(t *testing.T) {
	w := workspaceWith(t)
	must(t, errors.Join(register(w, "shop", "0"), register(w, "shop", "1")))
	clean := len(tree(t, w))
	random := rand.New(rand.NewPCG(1, 2))
	for _, stage := range []string{planPath, journalPath} {
		for caught, tries := 0, 0; caught < 15; tries++ {
			if tries == 1000 {
				t.Fatalf("only %d kills left %s", caught, stage)
			}
			if killAt(t, w, stage, time.Duration(random.IntN(3)*random.IntN(400))*time.Microsecond) {
				caught++
			}
			// Readers and writers take turns at being the first to come back.
			next := Open(w.root)
			if tries%2 == 0 {
				must(t, next.Update(func(*Tx) error { return nil }))
			}
			entry, source := load(t, next, "shop")
			if entry.Description != source {
				t.Fatalf("entry %s has script %s", entry.Description, source)
			}
			wantFile(t, w, "apis/shop.mjs", marker+source)
			wantFile(t, w, "apis/shop/main.go", marker+source)

			must(t, next.Update(func(*Tx) error { return nil }))
			must(t, os.RemoveAll(w.Path(".apimemcp/kept")))
			if files := tree(t, w); len(files) != clean {
				t.Fatalf("files were left behind: %v", files)
			}
		}
	}
}

// interrupted leaves the workspace as a writer does that dies right after committing.
func interrupted(t *testing.T, w *Workspace, c changes) {
	t.Helper()
	must(t, w.prepare(c.journal(), c))
}

func TestRecoveryKeepsEditsMadeAfterTheCrash(t *testing.T) {
	w := workspaceWith(t)
	must(t, register(w, "shop", "1"))
	staged := changes{"apis/shop/main.go": nil}
	staged.write("templates/shop.js", []byte("2"))
	interrupted(t, w, staged)
	write(t, w, "templates/shop.js", "by hand")
	wantScript(t, w, "shop", "2")
	wantAbsent(t, w, "apis/shop")
	wantFile(t, w, keptPath("templates/shop.js", []byte("by hand")), "by hand")
}

func TestJournalCannotLeaveTheWorkspace(t *testing.T) {
	w := workspaceWith(t, "../file", "mine", "../.file.apimemcp-new", "", journalPath, `{"remove": ["../file"]}`)
	_, err := w.Entries()
	wantError(t, err, "not within the workspace")
	wantFile(t, w, "../file", "mine")
}

func TestFullDiskLosesNothing(t *testing.T) {
	w := workspaceWith(t)
	must(t, errors.Join(register(w, "shop", "1"), w.WriteState("count", 1)))
	before := tree(t, w)
	if output := start(t, "run out of space", w).finish(t); strings.Count(output, "nothing was changed") != 3 {
		t.Error(output)
	}
	if after := tree(t, w); !maps.Equal(before, after) {
		t.Errorf("before: %v\nafter: %v", before, after)
	}
	wantAbsent(t, w, "apis/new")
}

func TestReadOnlyWorkspace(t *testing.T) {
	w := workspaceWith(t)
	must(t, register(w, "shop", "1"))
	write(t, w, "templates/shop.js", "edited")
	testDir := filepath.Dir(filepath.Dir(w.root))
	must(t, exec.Command("chmod", "-R", "a+rX,a-w", testDir).Run())
	defer func() { must(t, exec.Command("chmod", "-R", "u+w", testDir).Run()) }()
	if output := start(t, "use without permission", w).finish(t); !strings.Contains(output, "script: edited cannot write to the workspace") {
		t.Error(output)
	}
}
