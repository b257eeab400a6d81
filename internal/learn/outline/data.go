package outline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"apimemcp/compiler/synth"
	"apimemcp/runtime/job"
)

// addData parses the page's embedded JSON and its calls, and puts the largest calls first.
func (f *findings) addData(page *synth.Page, calls []job.DataCall) {
	for _, source := range page.Embedded() {
		found := data{Expression: source.Expression}
		var err error
		if found.value, err = parseValue([]byte(source.Text)); err != nil {
			found.Error = "not valid JSON: " + err.Error()
		}
		if source.IsLinked {
			f.JSONLD = append(f.JSONLD, found)
		} else {
			f.EmbeddedJSON = append(f.EmbeddedJSON, found)
		}
	}

	calls = slices.Clone(calls)
	slices.SortStableFunc(calls, func(a, b job.DataCall) int { return cmp.Compare(len(b.Body), len(a.Body)) })
	seen := map[string]bool{}
	for _, call := range calls {
		body, err := parseValue(call.Body)
		if err != nil {
			continue
		}
		// Polling and paging repeat one call, but one GraphQL address answers many kinds.
		address, _, _ := strings.Cut(call.URL, "?")
		if kind := fmt.Sprint(call.Method, address, call.Status, body.kind(2)); !seen[kind] {
			seen[kind] = true
			f.JSONCalls = append(f.JSONCalls, data{Method: call.Method, URL: call.URL, Status: call.Status, value: body})
		}
	}
}
