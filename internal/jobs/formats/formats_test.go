package formats

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"apimemcp/runtime/dataset"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/outfile"
	"apimemcp/runtime/template"
)

// save writes rows, of which "fail" is one that failed, "capped" says that there are more, and "doubt" is the judge's refusal of them all.
func save(t *testing.T, options outfile.Options, source string, rows ...string) (outfile.Summary, error) {
	t.Helper()
	file, err := outfile.Open(options, outfile.Source{Name: source})
	if err != nil {
		return outfile.Summary{}, err
	}
	list := &template.Template{Settings: template.Settings{Paginate: &template.Paginate{}}}
	run := func(ctx context.Context, _ engine.Request) *engine.Result {
		result := &engine.Result{Success: true}
		for _, row := range rows {
			part := dataset.Part{Data: []byte(row), IsRow: true}
			if row == "fail" {
				part = dataset.Part{Err: fault.New(fault.HTTP, "Gone.")}
			}
			if row == "doubt" {
				return &engine.Result{ErrorCode: fault.NotVerified}
			} else if row == "capped" {
				result.Meta.Capped = true
			} else if err := dataset.OptionsOf(ctx).Sink.Take(part); err != nil {
				return engine.Failure("", "", err)
			}
		}
		return result
	}
	_, err = file.Run(t.Context(), outfile.Work{Run: run, Template: func(engine.Request) *template.Template { return list }})
	return file.Close(err)
}

func query(t *testing.T, path, text string) string {
	t.Helper()
	db, _ := sql.Open("sqlite", path)
	defer db.Close()
	tx, err := db.Begin()
	if err != nil {
		t.Fatal(err)
	}
	var found []string
	run := statements{tx: tx}
	if run.each(func(values []any) { found = append(found, fmt.Sprintf("%#v", values)[len("[]interface {}"):]) }, text); run.err != nil || tx.Commit() != nil {
		t.Fatal(run.err)
	}
	return strings.ReplaceAll(strings.Join(found, " "), "interface {}(nil)", "nil")
}

var mixed = []string{
	`{"zip":7,"Name":"Müller","name":"=1","price":4,"id":9007199254740993,"big":12345678901234567890,"ok":true,"by":null,"a\"); DROP TABLE rows; --":1}`,
	`{"zip":"007","price":4.5,"id":1,"ok":false,"by":{"tags":["a", 1]}}`,
}

func TestSQLiteKeepsEachValuesType(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a b?#.sqlite")
	if _, err := save(t, outfile.Options{Path: path}, "teas", mixed...); err != nil {
		t.Fatal(err)
	}
	plain := filepath.Join(filepath.Dir(path), "plain.sqlite")
	_ = os.Rename(path, plain)
	want := `{7, "Müller", "=1", 4, 9007199254740993, "12345678901234567890", 1, 1, nil} {"007", nil, nil, 4.5, 1, nil, 0, nil, "[\"a\",1]"}`
	if got := query(t, plain, "SELECT * FROM rows"); got != want {
		t.Error(got)
	}
	if got := query(t, plain, `SELECT name_, "by.tags" IS NULL FROM rows LIMIT 1`); got != `{"=1", 1}` {
		t.Error(got)
	}
}

func TestParquetGivesEachColumnATypeThatLosesNothing(t *testing.T) {
	for want, rows := range map[string][]string{
		`zip:BYTE_ARRAY Name:BYTE_ARRAY name:BYTE_ARRAY price:DOUBLE id:INT64 big:BYTE_ARRAY ok:BOOLEAN a"); DROP TABLE rows; --:INT64 by.tags:BYTE_ARRAY ` +
			`[7 Müller =1 4 9007199254740993 12345678901234567890 true 1 <null>] [007 <null> <null> 4.5 1 <null> false <null> ["a",1]]`: mixed,
		"value:BYTE_ARRAY": nil,
	} {
		path := filepath.Join(t.TempDir(), "a.parquet")
		if _, err := save(t, outfile.Options{Path: path}, "teas", rows...); err != nil {
			t.Fatal(err)
		}
		file, _ := os.Open(path)
		reader := parquet.NewReader(file)
		var got []string
		for _, field := range reader.Schema().Fields() {
			got = append(got, fmt.Sprint(field.Name(), ":", field.Type().Kind()))
		}
		read := make([]parquet.Row, 3)
		count, _ := reader.ReadRows(read)
		for _, row := range read[:count] {
			got = append(got, fmt.Sprintf("%s", []parquet.Value(row)))
		}
		if _ = file.Close(); strings.Join(got, " ") != want {
			t.Error(got)
		}
	}
}

func TestAKeyUpdatesRows(t *testing.T) {
	options := outfile.Options{Path: filepath.Join(t.TempDir(), "a.sqlite")}
	const a, b, c = `{"key":"a","price":1,"sale":true}`, `{"key":"b","price":2}`, `{"key":"c","price":3}`
	if _, err := save(t, options, "teas", a, b, c); err != nil {
		t.Fatal(err)
	}
	query(t, options.Path, "ALTER TABLE rows ADD COLUMN note DEFAULT 'mine'")
	options.Key = "key"
	for i, step := range []struct {
		resume bool
		rows   []string
		want   string
	}{
		{false, []string{c, b, a, b}, "3 rows: 0 added, 0 changed, 0 removed"},
		{false, []string{a, "capped"}, "3 rows: 0 added, 0 changed, 0 removed"},
		{false, []string{`{"key":"a","price":1.5}`, `{"key":"d","new":"x"}`, "fail"}, "4 rows: 1 added, 1 changed, 0 removed"},
		{true, []string{b}, "3 rows: 1 added, 1 changed, 1 removed"},
	} {
		options.Resume = step.resume
		if summary, err := save(t, options, "teas", step.rows...); err != nil || fmt.Sprint(summary.Rows, " rows: ", summary.Changes) != step.want {
			t.Fatalf("step %d: %+v, %v", i, summary.Changes, err)
		}
	}
	const rows = `{"a", 1.5, nil, "mine", nil} {"b", 2, nil, "mine", nil} {"d", nil, nil, "mine", "x"}`
	if got := query(t, options.Path, "SELECT * FROM rows"); got != rows {
		t.Error(got)
	}
	if got := query(t, options.Path, "SELECT change, key, before ->> 'price', before ->> 'sale' FROM changes"); got !=
		`{"changed", "a", 1, 1} {"added", "d", nil, nil} {"removed", "c", 3, nil}` {
		t.Error(got)
	}

	options.Resume = false
	if _, err := save(t, options, "teas", `{"key":"a"}`, "doubt"); fault.CodeOf(err) != fault.NotVerified || query(t, options.Path, "SELECT * FROM rows") != rows {
		t.Errorf("rows in doubt gave %v, or were stored", err)
	}
	for complaint, run := range map[string][]string{
		"none of the rows' fields": {"teas", `{"id":1}`},
		"A row has no key":         {"teas", a, `{"price":1}`},
		"Two different rows":       {"teas", a, `{"key":"a","price":9}`},
		`has the rows of "teas"`:   {"cups", a},
	} {
		if _, err := save(t, options, run[0], run[1:]...); fault.CodeOf(err) != fault.InvalidInput || !strings.Contains(err.Error(), complaint) {
			t.Errorf("%s gave %v", run, err)
		}
		if got := query(t, options.Path, "SELECT * FROM rows"); got != rows {
			t.Errorf("%s left %s", run, got)
		}
	}
}

func TestAKeyIsNotANestedFieldOfItsName(t *testing.T) {
	options := outfile.Options{Path: filepath.Join(t.TempDir(), "a.sqlite"), Key: "id"}
	if summary, err := save(t, options, "teas", `{"id":1,"data":{"id":7}}`, `{"id":2,"data":{"id":7}}`); err != nil || summary.Rows != 2 {
		t.Errorf("got %+v, %v", summary, err)
	}
}

func TestAKeyThatStoredRowsShareIsRefused(t *testing.T) {
	options := outfile.Options{Path: filepath.Join(t.TempDir(), "a.sqlite")}
	if _, err := save(t, options, "teas", `{"id":1,"kind":"green"}`, `{"id":2,"kind":"green"}`); err != nil {
		t.Fatal(err)
	}
	options.Key = "kind"
	if _, err := save(t, options, "teas", `{"id":1,"kind":"green"}`); fault.CodeOf(err) != fault.InvalidInput || !strings.Contains(err.Error(), "the same kind") {
		t.Errorf("got %v", err)
	}
}

func TestAKeyLeavesOtherDatabasesAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.sqlite")
	query(t, path, "CREATE TABLE rows AS SELECT 1 AS id")
	if _, err := save(t, outfile.Options{Path: path, Key: "id"}, "teas", `{"id":2}`); err == nil || query(t, path, "SELECT * FROM rows") != "{1}" {
		t.Errorf("got %v", err)
	}
	summary, err := save(t, outfile.Options{Path: path, Key: "id", Overwrite: true}, "teas", `{"id":2}`)
	if err != nil || summary.Changes.Added != 1 || query(t, path, "SELECT * FROM rows") != "{2}" {
		t.Errorf("got %+v, %v", summary, err)
	}
}
