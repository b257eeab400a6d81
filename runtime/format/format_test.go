package format

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
)

func TestOneResult(t *testing.T) {
	for _, c := range []struct {
		format     Format
		data, want string
	}{
		{JSON, `{"b":1.50,"a":"<&>"}`, "{\n  \"b\": 1.50,\n  \"a\": \"<&>\"\n}\n"},
		{JSONL, `[{"b": 12345678901234567890}, 2]`, "{\"b\":12345678901234567890}\n2\n"},
		{JSONL, `{"a": [1], "b": 2}`, "{\"a\":[1],\"b\":2}\n"},
		{JSONL, `{"total": 9, "items": [{"id": 1}, {"id": 2}]}`, "{\"id\":1}\n{\"id\":2}\n"},
		{CSV, `{"total": 9, "items": [{"id": 1}, {"id": 2}]}`, "id\n1\n2\n"},
		{CSV, `[{"b":1.50,"by":null},{"a":true,"by":{"name":"x"},"tags":["p", 1],"none":null}]`, "b,a,by.name,tags,none\n1.50,,,,\n,true,x,\"[\"\"p\"\",1]\",\n"},
		{
			CSV, `[{"=a":"=1+1","b":"+1","c":"-5","d":-5,"e":"@x","f":"\tx","g":"\rx","h":"a\n=b"}]`,
			"'=a,b,c,d,e,f,g,h\n'=1+1,'+1,'-5,-5,'@x,\"'\tx\",\"'\rx\",\"a\n=b\"\n",
		},
		{CSV, `{"a.b":1,"a":{"b":2}}`, "a.b,data.a.b\n1,2\n"},
		{CSV, `{"page":{"results":[{"id":1},null,{"id":2}]}}`, "id\n1\n\"\"\n2\n"},
		{CSV, `{"tags":["a","b"]}`, "tags\na\nb\n"},
		{CSV, `[["a","b"],["c"]]`, "1,2\na,b\nc,\n"},
		{CSV, `"text"`, "value\ntext\n"},
		{CSV, `[]`, ""},
		{Table, `[{"name":"緑茶","n":5},{"name":"e\u0301\n\u001b[2J\u202e","n":120}]`, "name     n\n緑茶       5\ne\u0301 \uFFFD[2J\uFFFD  120\n"},
		{Table, `"` + strings.Repeat("茶", 100) + `"`, "value\n" + strings.Repeat("茶", 39) + "…\n"},
	} {
		var out strings.Builder
		if err := c.format.Write(&out, json.RawMessage(c.data)); err != nil || out.String() != c.want {
			t.Errorf("%s of %s gave %v and\n%q, want\n%q", c.format, c.data, err, out.String(), c.want)
		}
	}
}

func TestAListIsToldFromARecord(t *testing.T) {
	for data, want := range map[string]string{
		`{"count":2,"next":null,"previous":null,"teas":[{"a":1},{"a":2}]}`:              `{"a":1} {"a":2}`,
		`{"data":{"search":{"totalCount":1,"pageInfo":{"end":"x"},"nodes":[{"a":1}]}}}`: `{"a":1}`,
		`{"total":0,"items":[]}`:                           ``,
		`{"query":"x","results":[]}`:                       ``,
		`{"total":2,"names":["a","b"]}`:                    `{"names":"a"} {"names":"b"}`,
		`{"q":"x","page":1,"results":[{"a":1},{"q":"y"}]}`: `{"a":1,"q":"x"} {"q":"y","list.q":"x"}`,
		`{"shop":"x","total":7,"teas":[{"a":1},{}]}`:       `{"a":1,"shop":"x","total":7} {"shop":"x","total":7}`,
		`{"tags":[{"t":1}],"items":[{"a":1}]}`:             `{"a":1,"tags":[{"t":1}]}`,
		`{"title":"x","comments":[{"a":1},{"a":2}]}`:       "itself",
		`{"title":"x","total":1,"lines":[{},{}]}`:          "itself",
		`{"title":"x","items":[]}`:                         "itself",
		`{"count":5,"errors":[]}`:                          "itself",
		`{"total":9.5,"items":[{"a":1}]}`:                  `{"a":1,"total":9.5}`,
		`{"title":"x","items":["a","b"]}`:                  "itself",
		`{"page":1,"seller":{"name":"x","tags":[{}]}}`:     "itself",
	} {
		if want == "itself" {
			want = data
		}
		if got := strings.Join(slices.Collect(Rows([]byte(data))), " "); got != want {
			t.Errorf("%s gave %s", data, got)
		}
	}
	if got := (Row{`{"url":"u"}`, `{"url":"a","data.url":null}`}).JSON(); got != `{"url":"u","data.data.url":"a","data.url":null}` {
		t.Error(got)
	}
}

func TestWhatPagedIsAList(t *testing.T) {
	for pages, want := range []string{"kind,page,teas\ngreen,1,\"[{\"\"n\"\":1}]\"\n", "n,kind\n1,green\n"} {
		var out strings.Builder
		result := &engine.Result{Data: []byte(`{"kind":"green","page":1,"teas":[{"n":1}]}`), Meta: engine.Meta{Pages: pages}}
		if err := CSV.WriteResult(&out, result); err != nil || out.String() != want {
			t.Errorf("with %d pages: %q, %v", pages, out.String(), err)
		}
	}
}

func streamed(t *testing.T, format Format, records ...Record) string {
	t.Helper()
	var out strings.Builder
	stream := format.NewStream(&out)
	for _, record := range records {
		if err := stream.Write(record); err != nil {
			t.Fatal(err)
		}
	}
	if err := stream.Close(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestStream(t *testing.T) {
	records := []Record{
		{URL: "u1", Success: true, Data: []byte(`[{"url":"a"},{"url":"b"}]`)},
		{URL: "u2", Line: 3, Error: "Gone.", ErrorCode: fault.HTTP},
		{URL: "u3", Input: []byte(`{"q":"x"}`), Success: true, Data: []byte(`{"late":1}`)},
	}
	indented, _ := json.MarshalIndent(records, "", "  ")
	for format, want := range map[Format]string{
		JSON: string(indented) + "\n",
		JSONL: `{"url":"u1","success":true,"data":[{"url":"a"},{"url":"b"}]}
{"url":"u2","line":3,"success":false,"error":"Gone.","errorCode":"http_error"}
{"url":"u3","input":{"q":"x"},"success":true,"data":{"late":1}}
`,
		CSV:   "url,input.q,data.url,late\nu1,,a,\nu1,,b,\nu3,x,,1\n",
		Table: "url  input.q  data.url  late\nu1            a\nu1            b\nu3   x                     1\n",
	} {
		if got := streamed(t, format, records...); got != want {
			t.Errorf("%s:\n%s\nwant\n%s", format, got, want)
		}
	}
	if got := streamed(t, JSON); got != "[]\n" {
		t.Errorf("no records gave %q", got)
	}
}

func TestALateColumnSurvivesTheSpool(t *testing.T) {
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	long := strings.Repeat("x", 10<<10)
	records := slices.Repeat([]Record{{Success: true, Data: []byte(`{"a":"` + long + `"}`)}}, 1000)
	rows, err := csv.NewReader(strings.NewReader(streamed(t, CSV, append(records, Record{Success: true, Data: []byte(`{"b":2}`)})...))).ReadAll()
	if err != nil || len(rows) != 1002 || !slices.Equal(rows[500], []string{long, ""}) || !slices.Equal(rows[1001], []string{"", "2"}) {
		t.Errorf("got %d rows, %v", len(rows), err)
	}
	if left, _ := os.ReadDir(temporary); len(left) > 0 {
		t.Errorf("%s was left behind", left[0].Name())
	}
}

func TestTooManyColumnsKeepsEarlierRows(t *testing.T) {
	wide := map[string]int{}
	for i := range MaxColumns + 1 {
		wide[fmt.Sprint("k", i)] = i
	}
	data, _ := json.Marshal(wide)
	var out strings.Builder
	stream := CSV.NewStream(&out)
	_ = stream.Write(Record{Success: true, Data: []byte(`{"a":1}`)})
	if err := stream.Write(Record{Success: true, Data: data}); fault.CodeOf(err) != fault.TooLarge {
		t.Errorf("got %v", err)
	}
	if err := stream.Close(); err != nil || out.String() != "a\n1\n" {
		t.Errorf("got %v and %.40q", err, out.String())
	}
}
