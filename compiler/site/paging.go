package site

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"apimemcp/compiler/words"
	"apimemcp/runtime/template"
)

// pagers are the ways in which the list may go on: the one that its call shows, or else the usual parameters.
func (e *endpoint) pagers(shown *template.Paginate) []template.Paginate {
	if shown != nil {
		return []template.Paginate{*shown}
	} else if !e.mayGoOn() {
		return nil
	}
	return []template.Paginate{{Param: "page"}, {Param: "offset"}, {Param: "skip"}}
}

// mayGoOn reports whether the list has as many rows as were asked for, or as a site gives at a time.
func (e *endpoint) mayGoOn() bool {
	return slices.ContainsFunc(e.calls, func(c Call) bool {
		return (c.rows > 10 && c.rows%5 == 0) || (c.rows >= 5 && slices.Contains(words.Split(c.sent()), fmt.Sprint(c.rows)))
	})
}

// innerPage is a page's number within a parameter's value, as in q=(page:0).
var innerPage = lazy(`(?i)((?:[(,{]|%28|%2C|%22)(?:page|offset|skip)(?:%22)?(?::|%3A))([01])\b`)

// Paged is a template with a way to go on. A call gets the parameter for that if it lacks it.
func (l *Learned) Paged(pager *template.Paginate) Learned {
	paged := *l
	var calls []template.Call
	if paged.Paginate = pager; pager == nil || pager.Param == "" || json.Unmarshal(l.Requests, &calls) != nil ||
		strings.Contains(string(l.Requests), "{"+pager.Param+"}") {
		return paged
	}
	if first := innerPage().FindStringSubmatch(calls[0].URL); first != nil && strings.Contains(strings.ToLower(first[1]), pager.Param) {
		calls[0].URL = strings.Replace(calls[0].URL, first[0], first[1]+"{"+pager.Param+"}", 1)
		declared := map[string]any{"type": "object", "properties": map[string]any{}}
		_ = json.Unmarshal(l.InputSchema, &declared) // It is ours, or absent.
		declared["properties"].(map[string]any)[pager.Param] = property{Type: "integer", Default: json.Number(first[2])}
		paged.InputSchema = encode(declared)
	} else {
		calls[0].URL += map[bool]string{true: "&", false: "?"}[strings.Contains(calls[0].URL, "?")] + pager.Param + "={" + pager.Param + "}"
	}
	paged.Requests = encode(calls)
	return paged
}
