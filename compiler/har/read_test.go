package har_test

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"apimemcp/compiler/har"
)

const archive = `{"log": {"pages": [{"id": "entries"}], "entries": [
{"startedDateTime": "2026-01-01T00:00:02Z", "request": {"method": "POST", "url": "https://a.test/notes", "headers": [],
  "postData": {"mimeType": "application/x-www-form-urlencoded", "params": [{"name": "csrf", "value": "a1b2c3"}, {"name": "text", "value": "é &"}]}},
 "response": {"status": 200, "headers": [], "content": {"mimeType": "application/json", "size": 90}}},
{"startedDateTime": "2026-01-01T00:00:01Z", "request": {"method": "GET", "url": "https://a.test/session",
  "headers": [{"name": ":authority", "value": "a.test"}, {"name": "accept-encoding", "value": "br, zstd"}, {"name": "if-none-match", "value": "x"}]},
 "response": {"status": 200, "headers": [{"name": "content-encoding", "value": "br"}], "content": {"mimeType": "application/json", "encoding": "base64", ` +
	`"text": "eyJjc3JmIjoiYTFiMmMzIn0="}}}
]}}`

func TestAnArchiveIsReadHoweverItWasSaved(t *testing.T) {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(archive)
	for _, text := range []string{archive, "\uFEFF" + strings.ReplaceAll(archive, "\n", "\r\n"), wide} {
		read, _, err := har.Read(strings.NewReader(text))
		if err != nil {
			t.Fatal(err)
		}
		learned, _ := har.Learn([]har.Recording{read}, har.Options{})
		wantOutlines(t, learned.Candidates, "get-session: GET /session", "create-note: GET /session {csrf:{json:csrf}} ; POST /notes {csrf:{csrf},text:{text}}")
		wantText(t, string(read.Exchanges[0].Body)+string(read.Exchanges[1].Body), "text=%C3%A9+%26")
		wantText(t, learned.Warnings, "absent")
	}
}

func TestANumberIsReadHoweverItIsWritten(t *testing.T) {
	for _, numbers := range [][2]string{{"200", "0"}, {"200.0", "0.0"}, {"2e2", "0e0"}, {`"200"`, `"0"`}} {
		read, _, err := har.Read(strings.NewReader(fmt.Sprintf(
			`{"log": {"entries": [{"request": {"url": "https://a.test/ping"}, "response": {"status": %s, "content": {"size": %s}}}]}}`, numbers[0], numbers[1])))
		if err != nil || len(read.Exchanges) != 1 || read.Exchanges[0].Status != 200 || read.Exchanges[0].Reply == nil {
			t.Errorf("%s gave %+v, %v", numbers, read.Exchanges, err)
		}
	}
}

func TestWhatIsNoArchiveIsRefused(t *testing.T) {
	for text, want := range map[string]string{"": "not a HAR", "[]": "not a HAR", `{"log": {}}`: "not a HAR", archive[:len(archive)-40]: "at entry 2"} {
		_, _, err := har.Read(strings.NewReader(text))
		wantText(t, fmt.Sprint(err), want)
	}
}

func TestLittleOfALargeArchiveIsKept(t *testing.T) {
	entry := func(path, body string) io.Reader {
		return strings.NewReader(`{"request": {"url": "https://a.test/` + path +
			`"}, "response": {"status": 200, "content": {"mimeType": "application/json", "text": "` + body + `"}}},`)
	}
	parts := []io.Reader{strings.NewReader(`{"log": {"entries": [`), entry("huge", strings.Repeat(`\\\"\u00e9`, 500_000))}
	for i := range 1000 {
		parts = append(parts, entry(fmt.Sprint("items/", i), "[1]"))
	}
	read, _, err := har.Read(io.MultiReader(append(parts, bytes.NewReader([]byte(`{}]}}`)))...))
	if err != nil || len(read.Exchanges) != 21 || read.Exchanges[0].Reply != nil || string(read.Exchanges[20].Reply) != "[1]" {
		t.Errorf("kept %d exchanges: %v", len(read.Exchanges), err)
	}
}
