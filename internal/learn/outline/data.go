package outline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"apimemcp/compiler/extract"
	"apimemcp/compiler/words"
	"apimemcp/runtime/job"
)

// addData parses the page's embedded JSON and its calls, and puts the largest calls first.
func (f *findings) addData(calls []job.DataCall) {
	for _, source := range f.Embedded {
		if source.LinkedData {
			f.JSONLD = append(f.JSONLD, source.data())
		} else if !words.IsSecretMember(source.Global) {
			f.EmbeddedJSON = append(f.EmbeddedJSON, source.data())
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

func (e embedded) data() data {
	expression, text := "window"+extract.Accessor(e.Global), []byte(e.Value)
	if e.Selector != "" {
		element := fmt.Sprintf("document.querySelector(%s)", extract.Quote(e.Selector))
		if e.Index > 0 {
			element = fmt.Sprintf("document.querySelectorAll(%s)[%d]", extract.Quote(e.Selector), e.Index)
		}
		expression, text = element+".textContent", []byte(e.Text)
	}
	parsed, err := parseValue(text)
	if err != nil {
		return data{Expression: expression, Error: "not valid JSON: " + err.Error()}
	}
	if e.Selector != "" {
		expression = "JSON.parse(" + expression + ")"
	}
	return data{Expression: expression, value: parsed}
}
