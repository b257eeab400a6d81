package emit

import (
	"fmt"
	"maps"
	"math"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"apimemcp/emit/testdata/shapes"
	"apimemcp/internal/testsite"
)

// output runs a command and returns its standard output.
func output(t *testing.T, dir, name string, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), name, args...)
	var stderr strings.Builder
	command.Dir, command.Stderr = dir, &stderr
	stdout, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", name, err, stderr.String())
	}
	return string(stdout)
}

// runGo compiles files as one program of this module and runs it.
func runGo(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	writeFiles(t, dir, files)
	return output(t, testsite.Root(), "go", append([]string{"run"}, must(filepath.Glob(filepath.Join(dir, "*.go")))...)...)
}

func TestLiteralCompilesToAnEqualValue(t *testing.T) {
	printer := literalPrinter{imports: map[string]bool{"reflect": true, "fmt": true}}
	literal := printer.print(reflect.ValueOf(shapes.Sample), unknownType)
	if printer.err != nil {
		t.Fatal(printer.err)
	}
	source := "package main\n"
	for _, path := range slices.Sorted(maps.Keys(printer.imports)) {
		source += fmt.Sprintf("import %q\n", path)
	}
	source += "func main() { fmt.Print(reflect.DeepEqual(shapes.Sample, " + literal + ")) }"
	if runGo(t, map[string]string{"main.go": source}) != "true" {
		t.Errorf("this is not the value that it was printed from:\n%s", literal)
	}
	if strings.Contains(literal, "Unset") {
		t.Errorf("a zero field is written:\n%s", literal)
	}
	for range 10 {
		if again := printer.print(reflect.ValueOf(shapes.Sample), unknownType); again != literal {
			t.Fatalf("printed\n%s\nand then\n%s", literal, again)
		}
	}
}

func TestLiteralRefusesWhatItWouldLose(t *testing.T) {
	for _, value := range []any{time.Unix(1, 0), math.NaN(), math.Inf(1), func() {}, make(chan int)} {
		printer := literalPrinter{imports: map[string]bool{}}
		if literal := printer.print(reflect.ValueOf(value), unknownType); printer.err == nil {
			t.Errorf("%T was printed as %s", value, literal)
		}
	}
}
