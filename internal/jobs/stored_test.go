package jobs

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"apimemcp/internal/jobs/queue"
	"apimemcp/internal/jobs/schedule"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/logins"
	"apimemcp/runtime/template"
)

var update = flag.Bool("update", false, "rewrite the list of stored fields")

// jsonFields lists the path and kind of each value in a type's JSON.
func jsonFields(path string, t reflect.Type, within []reflect.Type) (fields []string) {
	switch kind := t.Kind(); {
	case slices.Contains(within, t) || t.Implements(reflect.TypeFor[json.Marshaler]()):
		return []string{path + " json"}
	case kind == reflect.Pointer:
		return jsonFields(path, t.Elem(), within)
	case kind == reflect.Slice:
		return jsonFields(path+"[]", t.Elem(), within)
	case kind == reflect.Map:
		return jsonFields(path+".*", t.Elem(), within)
	case kind != reflect.Struct:
		return []string{fmt.Sprint(path, " ", kind)}
	}
	for field := range t.Fields() {
		switch name, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case field.Anonymous && name == "":
			fields = append(fields, jsonFields(path, field.Type, append(within, t))...)
		case field.IsExported() && name != "-":
			fields = append(fields, jsonFields(path+"."+cmp.Or(name, field.Name), field.Type, append(within, t))...)
		}
	}
	return fields
}

// Queued runs and schedules outlive the program that stored them, and most of these types are
// declared far from any database.
func TestStoredFieldsChangeOnlyWithTheSchema(t *testing.T) {
	t.Parallel()
	var fields []string
	for name, value := range map[string]any{
		"job": queue.Job{}, "template": template.Template{}, "shared": sharedPart{}, "own": ownPart{}, "label": label{},
		"result": engine.Result{}, "connection": logins.Connection{}, "sessions": logins.SiteSessions{}, "schedule": schedule.Status{},
	} {
		// A template within another type is listed once, under its own name.
		var listedApart []reflect.Type
		if name != "template" {
			listedApart = append(listedApart, reflect.TypeFor[template.Template]())
		}
		fields = append(fields, jsonFields(name, reflect.TypeOf(value), listedApart)...)
	}
	slices.Sort(fields)
	const file = "testdata/stored-fields.txt"
	if *update {
		if err := os.WriteFile(file, []byte(strings.Join(fields, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	text, _ := os.ReadFile(file)
	known := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\r' || r == '\n' })
	for _, field := range known {
		if !slices.Contains(fields, field) {
			t.Errorf("%q is gone, but databases have it: keep its JSON name, or migrate them and run this with -update", field)
		}
	}
	for _, field := range fields {
		if !slices.Contains(known, field) {
			t.Errorf("%q is new to older processes: add a migration, which may be empty, and run this with -update", field)
		}
	}
}
