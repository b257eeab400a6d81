package schedule

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"

	"apimemcp/runtime/engine"
)

func TestDifferences(t *testing.T) {
	long := strings.Repeat("é", 300)
	for _, c := range []struct{ why, before, after, want string }{
		{"key order", `[{"a":1,"b":{"c":2,"d":3}}]`, `[{"b":{"d":3,"c":2},"a":1}]`, ""},
		{"by name", `[{"name":"Assam","price":4},{"name":"Oolong","price":5}]`, `[{"price":6,"name":"Sencha"},{"name":"Assam","price":3}]`,
			"+ {name: \"Sencha\", price: 6}\n~ [\"Assam\"].price: 4 → 3\n- {name: \"Oolong\", price: 5}"},
		{"by id", `{"items":[{"id":7,"name":"Assam"}]}`, `{"items":[{"id":7,"name":"Assam II"}]}`, `~ items["Assam II" "7"].name: "Assam" → "Assam II"`},
		{"a key that does not last", `[{"url":"/a?t=1","title":"A"}]`, `[{"url":"/a?t=2","title":"A"}]`, `~ ["A"].url: "/a?t=1" → "/a?t=2"`},
		{"a key of any name", `[{"tee":"A","preis":1},{"tee":"B","preis":2}]`, `[{"tee":"B","preis":3},{"tee":"A","preis":1}]`, `~ ["B"].preis: 2 → 3`},
		{"a price is no key", `[{"name":"A","price":"1"}]`, `[{"name":"B","price":"2"}]`, "+ {name: \"B\", price: \"2\"}\n- {name: \"A\", price: \"1\"}"},
		{"a feed", `["b","a","z"]`, `["c","b","a"]`, "+ \"c\"\n- \"z\""},
		{"duplicates", `[1,1]`, `[1,1,1]`, "+ 1"},
		{"a table", `[["a",1],["b",2]]`, `[["a",1],["b",3]]`, "~ [1][1]: 2 → 3"},
		{"a ranking", `[{"id":1},{"id":2}]`, `[{"id":2},{"id":1}]`, "~ the same items in another order"},
		{"fields", `{"a":null,"b":1}`, `{"b":"1","c d":[]}`, "- a: null\n~ b: 1 → \"1\"\n+ [\"c d\"]: []"},
		{"long digits", `9007199254740993`, `9007199254740992`, "~ 9007199254740993 → 9007199254740992"},
		{"the end of a long text", `"` + long + `a"`, `"` + long + `b"`, fmt.Sprintf(`~ "…%sa" → "…%[1]sb"`, long[:30])},
	} {
		if got := differenceOf([]byte(c.before), []byte(c.after), false).text(); got != c.want {
			t.Errorf("%s:\n%s\nwant\n%s", c.why, got, c.want)
		}
	}
}

func TestAListThatWasCutHasNoRowsRemoved(t *testing.T) {
	for _, c := range [][3]string{
		{`["b","a","z"]`, `["c","b","a"]`, `+ "c"`},
		{`{"rows":[{"id":1,"tags":[7]},{"id":2}]}`, `{"rows":[{"id":1,"tags":[]}]}`, `- rows["1"].tags: 7`},
	} {
		if got := differenceOf([]byte(c[0]), []byte(c[1]), true).text(); got != c[2] {
			t.Errorf("got\n%s\nwant\n%s", got, c[2])
		}
	}
}

func TestANoticeIsBoundedAndPageTextStaysInItsFence(t *testing.T) {
	var items []map[string]any
	for i := range 5000 {
		items = append(items, map[string]any{"name": fmt.Sprint("```\n@everyone <!here> ", i, strings.Repeat("🍵", 100)), "```\n": 1})
	}
	after, _ := json.Marshal(items)
	found := differenceOf([]byte("[]"), after, false)
	wide := strings.Repeat("🍵`", 500)
	message := notice(wide, engine.Meta{TemplateID: "shop", URL: wide}, found.summary(), found.text())
	if strings.Count(message, "`") != 6 || !strings.HasPrefix(message, "5000 added\n```\n") || !strings.HasSuffix(message, "\n```") ||
		strings.Contains(message, "\n@") {
		t.Error(message)
	}
	if length := len(utf16.Encode([]rune(message))); length > 2000 || !strings.Contains(message, "… and 499") {
		t.Errorf("%d long: %s", length, message)
	}
}

func TestWhatCountsAsBlank(t *testing.T) {
	missing := engine.Meta{SelectMissing: []string{"price"}}
	for i, c := range []struct {
		result engine.Result
		fails  bool
	}{
		{engine.Result{Data: []byte(`[]`), Empty: true}, false},
		{engine.Result{Data: []byte(`[{},{}]`), Meta: missing}, true},
		{engine.Result{Data: []byte(`[{"name":"a"}]`), Meta: missing}, false},
		{engine.Result{Data: []byte(`{"discount":null}`)}, false},
	} {
		c.result.Success = true
		if FailBlank(&c.result); c.result.Success == c.fails {
			t.Errorf("%d: %+v", i, c.result)
		}
	}
}
