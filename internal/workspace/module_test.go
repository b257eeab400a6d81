package workspace

import (
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"apimemcp"
	"apimemcp/internal/testsite"
)

// The program needs the runtime, a file that it embeds and a module that it requires.
const program = marker + `package main

import (
	"fmt"

	_ "apimemcp/runtime/script"
	"apimemcp/runtime/template"
	_ "golang.org/x/net/idna"
)

func main() { fmt.Print(template.Static) }
`

func goOffline(t *testing.T, dir string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "GOPROXY=off", "GOFLAGS=-buildvcs=false")
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("go %v: %v\n%s", args, err, output)
	}
	return string(output)
}

func TestLaidRuntimeIsWhatThePackagesNeed(t *testing.T) {
	var laid []string
	for _, file := range runtimeFiles() {
		laid = append(laid, file.path)
	}
	const format = `{{$dir := .ImportPath}}{{range .GoFiles}}{{$dir}}/{{.}} {{end}}{{range .IgnoredGoFiles}}{{$dir}}/{{.}} {{end}}{{range ` +
		`.EmbedFiles}}{{$dir}}/{{.}} {{end}}`
	for file := range strings.FieldsSeq(goOffline(t, testsite.Root(), "list", "-f", format, "./runtime/...")) {
		file = strings.TrimPrefix(file, "apimemcp/")
		if isTest := strings.HasSuffix(file, "_test.go"); slices.Contains(laid, file) == isTest {
			t.Errorf("%s: laid is %v; see the patterns in embed.go", file, isTest)
		}
	}
	must(t, fs.WalkDir(apimemcp.Runtime, ".", func(path string, _ fs.DirEntry, err error) error {
		if strings.Contains(path, "/testdata") {
			t.Errorf("%s is embedded", path)
		}
		return err
	}))
}

func TestProgramsRunInEveryLayout(t *testing.T) {
	const theirs = "module example.test/theirs\n\ngo 1.22\n"
	for name, foreignGoMod := range map[string]string{"alone": "", "in their root": "go.mod", "below their root": "../go.mod"} {
		t.Run(name, func(t *testing.T) {
			w := workspaceWith(t, "apis/shop/main.go", program)
			nested, args := foreignGoMod != "", []string{"run", "./apis/shop"}
			if nested {
				write(t, w, foreignGoMod, theirs)
				args = []string{"-C", "apis", "run", "./shop"}
			}
			before := w.Layout()
			must(t, w.EnsureModule())
			if before.NestedModule != nested || w.Layout() != before {
				t.Errorf("layout before %+v, after %+v", before, w.Layout())
			}
			if got := goOffline(t, w.root, args...); got != "static" {
				t.Errorf("output %q", got)
			}
			if nested {
				wantFile(t, w, foreignGoMod, theirs)
				wantAbsent(t, w, "go.sum")
			}
			if files, err := w.GeneratedFiles(); len(files) != 1 || err != nil {
				t.Errorf("generated files: %v, %v", files, err)
			}
		})
	}
}

func TestUpToDateModuleIsNotTouched(t *testing.T) {
	laid := workspaceWith(t)
	must(t, laid.EnsureModule())
	must(t, os.Remove(laid.Path(writeLockPath)))
	for _, path := range []string{"go.mod", "go.sum"} {
		write(t, laid, path, strings.ReplaceAll(read(t, laid, path), "\n", "\r\n"))
	}
	for _, w := range []*Workspace{laid, workspaceWith(t, "go.mod", apimemcp.GoMod)} {
		before := tree(t, w)
		must(t, w.EnsureModule())
		if !maps.Equal(before, tree(t, w)) || w.Layout().NestedModule {
			t.Errorf("%s changed", read(t, w, "go.mod"))
		}
	}
}

func TestUpgradeKeepsTheUsersRequirements(t *testing.T) {
	const sum = "example.test/lib v1.0.0 h1:x=\n"
	w := workspaceWith(t, ".apimemcp/runtime-old/go.mod", "module apimemcp\n", "go.sum", sum, "go.mod", newGoMod+`
go 1.21

require (
	apimemcp v0.0.0
	example.test/lib v1.0.0
	golang.org/x/net v0.1.0
	golang.org/x/text v0.999.0
)

replace apimemcp => ./.apimemcp/runtime-old
`)
	must(t, w.EnsureModule())
	mod := read(t, w, "go.mod")
	for part, want := range map[string]bool{
		"example.test/lib v1.0.0": true, "x/text v0.999.0": true, "=> ./" + runtimeDir(): true,
		"x/net v0.1.0": false, "runtime-old": false, "go 1.21": false,
	} {
		if strings.Contains(mod, part) != want {
			t.Errorf("%q should be present: %v\n%s", part, want, mod)
		}
	}
	wantFile(t, w, "go.sum", sum+apimemcp.GoSum)
	wantAbsent(t, w, ".apimemcp/runtime-old")

	// A fresh clone has go.mod but not the ignored folder.
	must(t, os.RemoveAll(w.Path(privateDir)))
	must(t, w.EnsureModule())
	wantFile(t, w, runtimeDir()+"/go.mod", apimemcp.GoMod)
}

func TestOtherPeoplesGoCodeIsLeftAlone(t *testing.T) {
	w := workspaceWith(t, "apis/go.mod", "module theirs\n")
	wantError(t, w.EnsureModule(), "go.mod was not generated")
	wantFile(t, w, "apis/go.mod", "module theirs\n")

	w = workspaceWith(t, "go.mod", "module theirs\n", "apis/v1/types.go", "package v1\n")
	wantError(t, w.EnsureModule(), "types.go belongs to your Go module")
	wantAbsent(t, w, "apis/go.mod")
}
