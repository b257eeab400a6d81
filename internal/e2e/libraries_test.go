package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"apimemcp/internal/testsite"
	"apimemcp/runtime/template"
)

// project is an empty folder of a user's, which finds npm's packages.
func (f *folder) project(name string, programs ...string) *folder {
	project := &folder{t: f.t, dir: filepath.Join(filepath.Dir(f.dir), name), env: f.env}
	for _, program := range programs {
		source, _ := os.ReadFile(filepath.Join("testdata", "libraries", program))
		project.write(program, string(source))
	}
	return project
}

func npmProgram(name string) string {
	return filepath.Join(testsite.NodeModules(), ".bin", name)
}

// checkLibraries calls the templates of TestEveryWayOutGivesTheSameData, and one with awkward names, from a new project in each language.
func (f *folder) checkLibraries(site *testsite.Site, wants []string) {
	site.Mux.HandleFunc("PUT /notes/9007199254740993", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("class") == `b"` && r.Header.Get("Cookie") == "a=1" {
			_, _ = io.Copy(w, r.Body)
		}
	})
	document, _ := filepath.Abs("testdata/libraries/api.yaml")
	f.cli("from", "openapi", document, "--server", site.URL).ok()
	wants = append(wants, "3", `{"count":0,"note":{"名前":"茶","prices":{"Price (€), net":1.5}}}`, `"login_required"`)
	for _, language := range []struct {
		target, program string
		// The last command runs the program.
		commands [][]string
	}{
		{"go", "main.go", [][]string{{"go", "mod", "tidy"}, {"go", "run", "."}}},
		{"typescript", "main.mts", [][]string{{npmProgram("tsc"), "--strict", "--module", "nodenext", "--types", "node", "main.mts"}, {"node", "main.mjs"}}},
		{"python", "main.py", [][]string{{npmProgram("pyright"), "--warnings"}, {"python3", "main.py"}}},
	} {
		f.scenario(language.target, func(t *testing.T) {
			project := f.project(language.target, language.program)
			export := func() exited {
				return f.cli("export", "--site", "127.0.0.1", "--target", language.target, "-o", filepath.Join(project.dir, "shop"))
			}
			if language.target == "go" {
				export().fails(2, "go mod init")
				project.by([]string{"go", "mod", "init", "example.com/user"}).ok()
			}
			export().ok()
			project.by(language.commands[0]).ok()
			export().ok()
			got := project.by(language.commands[1], site.URL).ok().stdout
			asList := func(lines []string) any {
				return template.Decoded(fmt.Appendf(nil, "[%s]", strings.ReplaceAll(strings.Join(lines, ","), "3.0", "3")))
			}
			if !reflect.DeepEqual(asList(strings.Split(strings.TrimSpace(got), "\n")), asList(wants)) {
				t.Errorf("got\n%swant\n%s", got, strings.Join(wants, "\n"))
			}
		})
	}
}

func TestAnExportReplacesOnlyItsOwnFiles(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.register("title", "document.title")
	f.write("mine/index.mjs", "// Mine")
	f.cli("export", "title", "--target", "typescript", "-o", "mine").fails(2, "index.mjs was not written by an export")
	if f.read("mine/index.mjs") != "// Mine" || f.read("mine/programs.mjs") != "" {
		t.Error("a refused export wrote a file")
	}
	f.cli("export", "title", "--target", "rust", "-o", "out").fails(2, "cloudflare, go, python, typescript")
	f.cli("export", "title", "--target", "python", "-o", "my-api").fails(2, "could not import")
	f.cli("export", "titel", "--target", "typescript", "-o", "out").fails(2, `"title"`)
}
