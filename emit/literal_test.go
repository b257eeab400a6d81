package emit

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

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

// fillAll sets every field that is zero, with one item in each container, down to a depth.
func fillAll(v reflect.Value, depth int) {
	switch kind := v.Kind(); {
	case kind == reflect.Func || (kind != reflect.Struct && !v.IsZero()):
	case v.Type() == reflect.TypeFor[json.RawMessage]():
		v.SetBytes([]byte(`{"a":1}`))
	case kind == reflect.String:
		v.SetString("text")
	case kind == reflect.Bool:
		v.SetBool(true)
	case kind == reflect.Struct:
		for _, field := range v.Fields() {
			fillAll(field, depth)
		}
	case kind != reflect.Pointer && kind != reflect.Slice && kind != reflect.Map:
		v.Set(reflect.ValueOf(1).Convert(v.Type()))
	case depth > 0:
		item := reflect.New(v.Type().Elem())
		switch fillAll(item.Elem(), depth-1); kind {
		case reflect.Pointer:
			v.Set(item)
		case reflect.Slice:
			v.Set(reflect.Append(v, item.Elem()))
		default:
			v.Set(reflect.MakeMap(v.Type()))
			v.SetMapIndex(reflect.ValueOf("key"), item.Elem())
		}
	}
}
