package har_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"apimemcp/compiler"
	"apimemcp/compiler/har"
	"apimemcp/runtime/fault"
)

func FuzzRead(f *testing.F) {
	f.Add(archive)
	f.Fuzz(func(t *testing.T, text string) {
		read, _, err := har.Read(strings.NewReader(text))
		slowly, _, slowErr := har.Read(iotest.OneByteReader(strings.NewReader(text)))
		if (err == nil) != (slowErr == nil) || (err == nil && !reflect.DeepEqual(read, slowly)) {
			t.Fatalf("the size of the reads matters: %v, %v", err, slowErr)
		}
		if err == nil {
			learnedCompiles(t, read)
		} else if fault.CodeOf(err) == "" {
			t.Fatal(err)
		}
	})
}

// FuzzLearn varies the traffic itself, which few changes to an archive's bytes would reach.
func FuzzLearn(f *testing.F) {
	f.Add("items/12?q=tea&page=2", `{"csrf":"a1b2c3d4","tags":["a"],"n":1.5}`, `{"items":[{"id":12}],"csrf":"a1b2c3d4"}`)
	f.Add("graphql", `{"query":"query Teas($q: String) { teas(q: $q) { id } }","variables":{"q":"tea"}}`, `{"data":{"teas":[]}}`)
	f.Add("save", `csrf=a1b2c3d4&text=%7Bb%7D&text=c`, `<form><input name="csrf" value="a1b2c3d4"></form>`)
	f.Fuzz(func(t *testing.T, path, body, reply string) {
		const secret = "s3cr3t9f8e7d6c5b4a"
		if body == "" || reply == "" || strings.Contains(path+body+reply, "|") || strings.Contains(path+body+reply, "=>") {
			return
		}
		signed := " | Authorization: Bearer " + secret
		for _, candidate := range learnedCompiles(t, recording("GET /"+path+signed+" => 200 | "+reply, "POST /"+path+signed+" | "+body+" => 200 | "+reply)) {
			if stored, _ := json.Marshal(candidate.Definition); strings.Contains(string(stored), secret) {
				t.Fatalf("the token is in %s", stored)
			}
		}
	})
}

func learnedCompiles(t *testing.T, traffic har.Recording) []har.Candidate {
	learned, err := har.Learn([]har.Recording{traffic}, har.Options{})
	if err != nil && fault.CodeOf(err) != fault.NoTemplate {
		t.Fatal(err)
	}
	for _, candidate := range learned.Candidates {
		if _, diagnostics := compiler.Compile(candidate.Definition); diagnostics.HasErrors() {
			t.Fatalf("%s\n%s", candidate.Requests, diagnostics.Format(""))
		}
	}
	return learned.Candidates
}
