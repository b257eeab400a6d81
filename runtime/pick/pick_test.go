package pick

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"apimemcp/runtime/fault"
)

const search = `{"total":12345678901234567890,"results":[{"title":"A","id":1,"price":1.50,"by":{"name":"x","age":3}},{"id":2,"by":null},7],"a.b":{"c ` +
	`d":[10,20]}}`

func TestApply(t *testing.T) {
	for _, c := range []struct{ data, paths, want, missing string }{
		{search, `total`, `{"total":12345678901234567890}`, ``},
		{search, `results[].{id,title}, total`, `{"total":12345678901234567890,"results":[{"title":"A","id":1},{"id":2},null]}`, ``},
		{search, `results[*]{ price , by.name }`, `{"results":[{"price":1.50,"by":{"name":"x"}},{"by":null},null]}`, ``},
		{search, `results[1].id`, `{"results":[{"id":2}]}`, ``},
		{search, `results[].id,results[0].title`, `{"results":[{"title":"A","id":1},{"id":2},null]}`, ``},
		{search, `"a.b".'c d'[1]`, `{"a.b":{"c d":[20]}}`, ``},
		{search, `["a\u002eb"],"a.b".e`, `{"a.b":{"c d":[10,20]}}`, `"a.b".e`},
		{search, `results[].{id,sku},count,count,results[9]`, `{"results":[{"id":1},{"id":2},null]}`, `results[].sku count results[9]`},
		{search, `results.id,total[]`, `{"results":[{"id":1},{"id":2},null]}`, `total[]`},
		{search, ` `, search, ``},
		{`[{"name":"é","n":1},{"n":2}]`, `[].name`, `[{"name":"é"},{}]`, ``},
		{` [ [ 1 , 2 ] , [ 3 ] ] `, `.[][0]`, `[[1],[3]]`, ``},
		{`{"n\u00e9":null,"x":1}`, `né`, `{"n\u00e9":null}`, ``},
		{`[]`, `[].name`, `[]`, `[].name`},
		{`[{"name":"a","n":1,"x":2},{"n":2}]`, `name,[0].n`, `[{"name":"a","n":1},{}]`, ``},
		{`[1]`, `name`, `[null]`, `name`},
		{`"text"`, `[]`, `null`, `[]`},
	} {
		selection, err := Parse([]string{c.paths})
		if err != nil {
			t.Fatal(err)
		}
		got, missing := selection.Apply(json.RawMessage(c.data))
		if string(got) != c.want || !slices.Equal(missing, strings.Fields(c.missing)) {
			t.Errorf("%s gave %s, missing %q; want %s, missing %q", c.paths, got, missing, c.want, c.missing)
		}
	}
}

func TestErrorsNameThePosition(t *testing.T) {
	for path, want := range map[string]string{
		`a.`:                            "character 3: expected a key",
		`é,,b`:                          "character 3: expected a key",
		`a[x]`:                          `character 3: expected "]"`,
		`a[99999999999999999999]`:       "character 3: the index is too large",
		`a.{b,c`:                        `character 7: expected "," or "}"`,
		`{a}.b`:                         "character 4",
		`unit price`:                    "in quotes",
		`a."b`:                          "character 3: the quoted key is not closed",
		strings.Repeat("{", 1000):       "at most 32 steps",
		strings.Repeat("a.", 32) + "a":  "at most 32 steps",
		strings.Repeat("a", MaxBytes+1): "longer than 8 KB",
	} {
		if _, err := Parse([]string{path}); fault.CodeOf(err) != fault.InvalidInput || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s gave %v, want %s", path, err, want)
		}
	}
}

func FuzzSelect(f *testing.F) {
	f.Add(`results[].{id,by.{name}},total`, search)
	f.Add(`[0][],"a"['b']`, `[[1,{"a":2}],null]`)
	f.Fuzz(func(t *testing.T, paths, data string) {
		selection, err := Parse([]string{paths})
		if err != nil || !json.Valid([]byte(data)) {
			return
		}
		narrowed, missing := selection.Apply(json.RawMessage(data))
		if !json.Valid(narrowed) {
			t.Fatalf("%q of %s gave %s", paths, data, narrowed)
		}
		for _, path := range missing {
			alone, err := Parse([]string{path})
			if err != nil {
				t.Fatal(err)
			}
			if _, stillMissing := alone.Apply(json.RawMessage(data)); len(stillMissing) != 1 {
				t.Fatalf("%q is missing among %q, but not alone", path, paths)
			}
		}
	})
}
