package outline

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func shapeOf(t *testing.T, text string, budget int) string {
	t.Helper()
	parsed, err := parseValue([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return parsed.shape(budget)
}

func TestShape(t *testing.T) {
	for text, want := range map[string]string{
		`{"z": 1.50, "a": [], "it's": null}`:                                      `{z:1.50,a:[],'it\'s':null}`,
		`[1, 2, 3, 4, 5]`:                                                         `[1,2,3,…2 more]`,
		`[{"@type": "A"}, {"@type": "A"}, {"@type": "B"}]`:                        `[{'@type':'A'},{'@type':'B'},…1 more]`,
		`{"a": {"n": 1}, "b": {"n": 2}, "c": {"n": 3}, "d": {"n": 4}}`:            `{a:{n:1},…3 more}`,
		`{"author": "Ann", "authKey": "x", "X-CSRF": "x", "credentials": [1]}`:    `{author:'Ann',authKey:REDACTED,'X-CSRF':REDACTED,credentials:REDACTED}`,
		`{"next": "/list?page=2&api_key=abc", "note": "a\nb", "password": "abc"}`: `{next:'/list?page=2&api_key=REDACTED',note:'a\u000ab',password:REDACTED}`,
	} {
		if got := shapeOf(t, text, 400); got != want {
			t.Errorf("%s\ngot  %s\nwant %s", text, got, want)
		}
	}
}

func TestShapeReachesBuriedRecords(t *testing.T) {
	settings := repeat(40, `"setting%[1]d": "value %[1]d",`)
	records := repeat(200, `{"name": "Tea %[1]d", "price": %[1]d},`)
	got := shapeOf(t, `{`+settings+`"props": {"pageProps": {`+settings+`"products": [`+records+`{}]}}}`, 450)
	if !strings.Contains(got, "products:[{name:'Tea 1',price:1},…200 more]") {
		t.Error(got)
	}
}

func TestShapeKeepsNearItsBudget(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var generate func(depth int) string
	generate = func(depth int) string {
		if depth == 0 || random.IntN(4) == 0 {
			return fmt.Sprintf("%q", strings.Repeat("x", random.IntN(80)))
		}
		isList := random.IntN(2) == 0
		parts := make([]string, random.IntN(8))
		for i := range parts {
			if parts[i] = generate(depth - 1); !isList {
				parts[i] = fmt.Sprintf(`"k%d":%s`, random.IntN(1000), parts[i])
			}
		}
		if isList {
			return "[" + strings.Join(parts, ",") + "]"
		}
		return "{" + strings.Join(parts, ",") + "}"
	}
	for range 200 {
		if got := shapeOf(t, generate(5), 450); len(got) > 700 {
			t.Fatalf("%d bytes: %s", len(got), got)
		}
	}
}

func TestUnreadableResultIsAnError(t *testing.T) {
	if _, err := Describe([]byte(`{"groups": "broken"}`), Options{}); err == nil {
		t.Error("no error")
	}
}
