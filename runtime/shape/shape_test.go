package shape

import (
	"fmt"
	"strings"
	"testing"

	"apimemcp/runtime/template"
)

func TestChanges(t *testing.T) {
	var known *template.Shape
	for _, sample := range []string{
		`{"title":"A","items":[{"name":"a","price":1,"sale":null},{"name":"b","price":2,"sale":"x","tag":"t"}]}`,
		`{"title":"B","items":[{"name":"c","price":3,"sale":"y"}]}`,
	} {
		known = Merge(known, Of([]byte(sample)))
	}
	for result, want := range map[string]string{
		`{"title":"\"","items":[{"name":"d","price":0,"sale":"z"},{"name":"e","price":4,"sale":null}]}`: "[]",
		`{"items":[{"name":"d","price":4,"sale":"z"}]}`:                                                 "[title is gone]",
		`{"title":" \n","items":[]}`:                                                                    "[items is empty title is empty]",
		`{"title":"C","items":[{"name":"d","price":"4","sale":"z"}]}`:                                   "[items[].price changed from number to string]",
		`{"title":"C","items":[{"name":"d","price":4,"sale":null}]}`:                                    "[items[].sale is empty]",
		`{"title":"C","items":[{"name":"d","price":4,"sale":"z"},{"name":"","sale":"z"}]}`: "[items[].name is empty in some items items[].price is " +
			"missing from some items]",
		`{"title":"C","a b":1,"items":[{"name":"d","price":4,"sale":"z"}]}`: `[["a b"] is new]`,
		`[1]`: "[the result changed from object to array]",
	} {
		if got := fmt.Sprint(Changes(known, Of([]byte(result)))); got != want {
			t.Errorf("%s:\n got %s\nwant %s", result, got, want)
		}
	}
}

func TestTheKeysOfALargeMapAreNotKept(t *testing.T) {
	var members []string
	for i := range 500 {
		members = append(members, fmt.Sprintf(`"k%d":%d`, i, i))
	}
	if got := Of([]byte("{" + strings.Join(members, ",") + "}")); got.Is != "object" || got.Fields != nil {
		t.Errorf("%s with %d fields", got.Is, len(got.Fields))
	}
}

func TestFirstDifference(t *testing.T) {
	for _, c := range [][3]string{
		{`[{"a":1}]`, `[{"a":1}]`, "<nil>"},
		{`[{"a":1},{"a":9007199254740993}]`, `[{"a":1},{"a":9007199254740992}]`, "&{[1].a 9007199254740993 9007199254740992}"},
		{`{"a":[1,2]}`, `{"a":[]}`, "&{a 2 items 0 items}"},
		{`{"a":1,"b":2}`, `{"b":2,"a":1}`, "&{the result one order of keys another}"},
	} {
		if got := fmt.Sprint(FirstDifference([]byte(c[0]), []byte(c[1]))); got != c[2] {
			t.Errorf("got %s, want %s", got, c[2])
		}
	}
}

func TestShorten(t *testing.T) {
	long := strings.Repeat("é", 200)
	for _, c := range []struct {
		data  string
		limit int
		want  string
	}{
		{`[1, 2, 3, 4]`, 99, `[1, 2, 3, 4]`},
		{`[ 9007199254740993, {"a\\": "\u003c]"}, [], [[1], {"b": "}"}], null ]`, 50, `[9007199254740993,{"a\\":"<]"},[],"… 2 more"]`},
		{`{"a":"` + long + `x","b":{"c":[1]},"d":2}`, 99, `{"a":"` + long + `…","…":"2 more"}`},
	} {
		if got := Shorten([]byte(c.data), c.limit); string(got) != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}
