package schema

import (
	"encoding/json"
	"strings"
	"testing"

	"apimemcp/runtime/fault"
)

func TestResolve(t *testing.T) {
	inputs, err := ParseInputs([]byte(`{"type":"object","$defs":{"n":{"type":"integer"}},"required":["query","pin"],"properties":{
		"query":{"type":"string"}, "page":{"type":"integer","default":1,"minimum":1}, "sort":{"enum":["new","top"]},
		"exact":{"type":"boolean"}, "size":{"enum":[1,2]}, "year":{"anyOf":[{"type":"integer"},{"type":"null"}]}, "day":{"$ref":"#/$defs/n"}, ` +
		`"ids":{"type":"array","items":{"type":"integer"}},
		"keys":{"type":"array","writeOnly":true,"items":{"pattern":"^\\d+$"}}, "pin":{"type":"string","writeOnly":true,"pattern":"^\\d+$"}}}`))
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		given, pin string
		code       fault.Code
		want       string
	}{
		{`{"query":7}`, "1", "", `{"page":1,"pin":"1","query":"7"}`},
		{`"{\"query\":\"007\",\"page\":\"2\",\"exact\":\"TRUE\",\"ids\":\"5\",\"sort\":null}"`, "1", "", `{"exact":true,"ids":[5],"page":2,"pin":"1","query":"007"}`},
		{`{"query":"","ids":[9007199254740993,"-9007199254740993",9007199254740991],"page":3.0}`, "1", "",
			`{"ids":["9007199254740993","-9007199254740993",9007199254740991],"page":3,"pin":"1","query":""}`},
		{`{"query":"a","size":"2","year":"2020","day":"3"}`, "1", "", `{"day":3,"page":1,"pin":"1","query":"a","size":2,"year":2020}`},
		{``, "", fault.InputRequired, "pin, query"},
		{`{"query":"a"}`, "", fault.InputRequired, "set APIMEMCP_INPUT_PIN."},
		{`{"query":"a","pgae":2}`, "1", fault.InvalidInput, `"pgae"`},
		{`{"query":"a","page":"1.5"}`, "1", fault.InvalidInput, "page must be of type integer"},
		{`{"query":"a","page":0,"sort":"old"}`, "1", fault.InvalidInput, "page: minimum: got 0, want 1; sort: value must be one of 'new', 'top'"},
		{`{"query":"a","keys":["s3cret","s3cret"]}`, "1", fault.InvalidInput, "valid. keys: does not fit its schema."},
		{`{"query":"a"}`, "s3cret", fault.InvalidInput, "pin: does not fit its schema."},
	} {
		values, err := inputs.Resolve(json.RawMessage(c.given), func(name string) string { return map[string]string{"pin": c.pin}[name] }, nil)
		got := string(values.Argument())
		if err != nil {
			got = err.Error()
		}
		if fault.CodeOf(err) != c.code || !strings.Contains(got, c.want) || strings.Contains(got, "s3cret") {
			t.Errorf("%s:\n got %s\nwant %s %s", c.given, got, c.code, c.want)
		}
	}
}

func TestViolationsNameTheirPaths(t *testing.T) {
	schema := []byte(`{"type":"array","items":{"required":["name"],"properties":{"price":{"type":"number"}}}}`)
	got, err := Violations(schema, []byte(`[{"name":"a","price":1},{"name":"b","price":null},{}]`))
	if want := "[1].price: got null, want number|[2]: missing property 'name'"; err != nil || strings.Join(got, "|") != want {
		t.Errorf("%q, %v", got, err)
	}
	if _, err := Violations([]byte(`{"$ref":"file:///etc/hosts"}`), []byte("1")); err == nil || !strings.Contains(err.Error(), "no URLLoader") {
		t.Errorf("a file reference gave %v", err)
	}
}

func TestPatternsMatchAsInJavaScript(t *testing.T) {
	for _, c := range [][3]string{
		{`^5\s€$`, "5\u00a0€", "5€"}, {`^[\d\s-]+$`, "1\u202f000", "1x"}, {`^\S+$`, "a", "a\u00a0b"}, {`^\\s[\\s]$`, `\ss`, `\s `}, {`^[\s\S]$`, "\u00a0", ""},
		{`^(?!0)\p{L}+$`, "Müller", "p{L}"}, {`^(?!0)\d\-\d$`, "1-2", "0-2"}, {`^\u{1F375}$`, "🍵", "u"},
	} {
		if pattern, err := compilePattern(c[0]); err != nil || !pattern.MatchString(c[1]) || pattern.MatchString(c[2]) {
			t.Errorf("%s is to take %q and not %q: %v", c[0], c[1], c[2], err)
		}
	}
}

func TestSimplifyLeavesNoBooleanSchema(t *testing.T) {
	inputs, err := ParseInputs([]byte(`{"properties": {"a": {}, "b": true, "c": false, "d": {"format": "uri"}, "e": {"type": "array", "items": {}}}}`))
	if err != nil {
		t.Fatal(err)
	}
	simple := inputs.CloneSchemas()
	Simplify(simple)
	text, _ := json.Marshal(simple.Properties)
	if rest := strings.Replace(string(text), `"not":true`, "", 1); strings.Contains(rest, "true") || strings.Contains(rest, "false") {
		t.Error(string(text))
	}
}
