package e2e

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"apimemcp/internal/testsite"
)

func goList(t *testing.T, args ...string) string {
	t.Helper()
	list := exec.Command("go", append([]string{"list"}, args...)...)
	list.Dir = testsite.Root()
	output, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	return string(output)
}

func TestImportsPointOneWay(t *testing.T) {
	allowed := map[string][]string{
		"runtime":  {"runtime"},
		"compiler": {"compiler", "runtime"},
		"emit":     {"emit", "runtime/template", "runtime/script", "runtime/chrome", "runtime/fault", "runtime/schema", "runtime/shape"},
		"cmd":      {"internal/front/cli"},
		"apis":     {"runtime/runner", "runtime/template"},
	}
	for line := range strings.Lines(goList(t, "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...")) {
		packages := strings.Fields(line)
		top, _, _ := strings.Cut(strings.TrimPrefix(packages[0], "apimemcp/"), "/")
		for _, imported := range packages[1:] {
			path, ours := strings.CutPrefix(imported, "apimemcp/")
			permits := func(prefix string) bool { return strings.HasPrefix(path, prefix) }
			if ours && allowed[top] != nil && !slices.ContainsFunc(allowed[top], permits) {
				t.Errorf("%s imports %s", packages[0], imported)
			}
		}
	}
}

func TestAnAreaImportsNoLaterOne(t *testing.T) {
	areas := []string{"catalog", "signin", "jobs", "read", "learn", "app", "front"}
	rankOf := func(path string) int {
		area, _, _ := strings.Cut(strings.TrimPrefix(path, "apimemcp/internal/"), "/")
		return slices.Index(areas, area)
	}
	for line := range strings.Lines(goList(t, "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./internal/...")) {
		packages := strings.Fields(line)
		for _, imported := range packages[1:] {
			if rank := rankOf(packages[0]); rank >= 0 && rankOf(imported) > rank {
				t.Errorf("%s imports %s", packages[0], imported)
			}
		}
	}
}

func TestRunnersStayLight(t *testing.T) {
	linked := goList(t, "-deps", "./runtime/runner")
	for _, heavy := range []string{"esbuild", "sqlite", "riverqueue", "pdf", "excelize", "pgx", "apimemcp/internal"} {
		if strings.Contains(linked, heavy) {
			t.Errorf("a runner links %s", heavy)
		}
	}
}

// go install refuses a module that has a replace directive.
func TestNoModuleIsReplaced(t *testing.T) {
	if replaced := strings.TrimSpace(goList(t, "-deps", "-f", "{{with .Module}}{{with .Replace}}{{.Path}}{{end}}{{end}}", "./cmd/apimemcp")); replaced != "" {
		t.Error(replaced)
	}
}
