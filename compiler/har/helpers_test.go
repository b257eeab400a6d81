package har_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"apimemcp/compiler"
	"apimemcp/compiler/har"
	"apimemcp/runtime/template"
)

// exchange reads "POST url | Header: value | body => 200 | Header: value | reply".
func exchange(text string) har.Exchange {
	message := func(parts []string) (header http.Header, body []byte) {
		header = http.Header{}
		for _, part := range parts {
			if name, value, found := strings.Cut(part, ": "); found && !strings.ContainsAny(name, `{<=["`) {
				header.Add(name, value)
			} else {
				body = []byte(part)
			}
		}
		if header.Get("Content-Type") == "" && body != nil {
			kinds := map[byte]string{'{': "application/json", '[': "application/json", '<': "text/html"}
			header.Set("Content-Type", kinds[body[0]])
			if kinds[body[0]] == "" {
				header.Set("Content-Type", "application/x-www-form-urlencoded")
			}
		}
		return header, body
	}
	sent, answer, found := strings.Cut(text, " => ")
	if !found {
		answer = `200 | {"ok":true}`
	}
	request, reply := strings.Split(sent, " | "), strings.Split(answer, " | ")
	var e har.Exchange
	e.Method, e.URL, _ = strings.Cut(request[0], " ")
	if e.URL[0] == '/' {
		e.URL = "https://a.test" + e.URL
	}
	_ = json.Unmarshal([]byte(reply[0]), &e.Status)
	e.Header, e.Body = message(request[1:])
	e.ReplyHeader, e.Reply = message(reply[1:])
	return e
}

func recording(lines ...string) (r har.Recording) {
	for _, line := range lines {
		r.Exchanges = append(r.Exchanges, exchange(line))
	}
	return r
}

// outline is a candidate on one line: its id, calls and captures.
func outline(t *testing.T, candidate har.Candidate) string {
	t.Helper()
	compiled, diagnostics := compiler.Compile(candidate.Definition)
	if compiled == nil {
		t.Fatal(diagnostics.Format(""))
	}
	var calls []string
	for _, call := range compiled.Calls {
		parts := []string{call.Method, strings.TrimPrefix(call.URL, "https://a.test")}
		delete(call.Headers, "Content-Type")
		for _, part := range []any{call.Headers, call.Form, call.JSON, call.Capture} {
			if text, _ := template.JSON(part, ""); len(text) > len("null") {
				parts = append(parts, strings.ReplaceAll(string(text), `"`, ""))
			}
		}
		calls = append(calls, strings.Join(parts, " "))
	}
	return candidate.ID + ": " + strings.Join(calls, " ; ")
}

func learn(t *testing.T, recordings ...har.Recording) []har.Candidate {
	t.Helper()
	learned, err := har.Learn(recordings, har.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return learned.Candidates
}

func wantOutlines(t *testing.T, candidates []har.Candidate, want ...string) {
	t.Helper()
	var got []string
	for _, candidate := range candidates {
		got = append(got, outline(t, candidate))
	}
	if strings.Join(got, "\n") != strings.Join(want, "\n") {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func wantText(t *testing.T, got any, texts ...string) {
	t.Helper()
	encoded, _ := template.JSON(got, "")
	for _, text := range texts {
		if !strings.Contains(string(encoded), text) {
			t.Errorf("%s is not in %.1000s", text, encoded)
		}
	}
}
