package har_test

import (
	"fmt"
	"strings"
	"testing"

	"apimemcp/compiler/har"
)

func readRequest(t *testing.T, members string) har.Recording {
	t.Helper()
	read, _, err := har.Read(strings.NewReader(`{"log": {"entries": [{"request": {"method": "POST", "url": "https://a.test/notes", ` + members +
		`}, "response": {"status": 200, "content": {"mimeType": "application/json", "text": "[1]"}}}]}}`))
	if err != nil || len(read.Exchanges) != 1 {
		t.Fatalf("got %+v, %v", read, err)
	}
	return read
}

func TestParamsAreEncodedOnce(t *testing.T) {
	for name, c := range map[string]struct {
		name, value, want string
		size              int
	}{
		"as sent":                    {"filter%5Bkind%5D", "green+t%C3%A9", "filter%5Bkind%5D=green+t%C3%A9", -1},
		"decoded":                    {"filter[kind]", "a+b", "filter%5Bkind%5D=a%2Bb", -1},
		"only the name as sent":      {"a%5B%5D", "50% off", "a%5B%5D=50%25+off", -1},
		"a decoded address":          {"next", "/a%20b", "next=%2Fa%2520b", -1},
		"a plus, told by the size":   {"q", "a+b", "q=a+b", 5},
		"an escape, told by it also": {"q", "%41", "q=%2541", 7},
	} {
		t.Run(name, func(t *testing.T) {
			read := readRequest(t, fmt.Sprintf(`"bodySize": %d, "postData": {"mimeType": "application/x-www-form-urlencoded", "params": [{"name": %q, "value": %q}]}`,
				c.size, c.name, c.value))
			if got := string(read.Exchanges[0].Body); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestAHeaderThatCannotBeSentCostsOnlyItself(t *testing.T) {
	read := readRequest(t, `"headers": [{"name": "POST /notes", "value": "HTTP/1.1"},
		{"name": "X-Bad", "value": "a\u0000b"}, {"name": "X-View ", "value": "all"}]`)
	learned, err := har.Learn([]har.Recording{read}, har.Options{})
	if err != nil || len(learned.Candidates) != 1 {
		t.Fatalf("got %+v, %v", learned, err)
	}
	if got := string(learned.Candidates[0].Requests); !strings.Contains(got, "X-View") || strings.Contains(got, "X-Bad") {
		t.Error(got)
	}
}
