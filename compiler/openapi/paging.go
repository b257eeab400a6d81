package openapi

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"apimemcp/compiler/words"
	"apimemcp/runtime/template"
)

// queried is an input that fills one query parameter.
type queried struct {
	input  string
	schema *openapi3.Schema
}

func (q queried) counts() bool {
	return q.input != "" && slices.Contains([]string{"integer", "number", ""}, kindOf(q.schema))
}

// first is where a count starts, which is 0 or 1.
func (q queried) first(usual float64) float64 {
	if given, ok := q.schema.Default.(float64); ok && (given == 0 || given == 1) {
		return max(given, *cmp.Or(q.schema.Min, &given))
	}
	return min(1, max(0, *cmp.Or(q.schema.Min, &usual)))
}

// The usual names in paged APIs, in lower case and without separators.
var (
	cursorParameters = strings.Fields("cursor pagetoken nexttoken nextpagetoken nextcursor pagecursor startcursor continuationtoken after")
	cursorMembers    = strings.Fields("nextcursor nextpagetoken nexttoken endcursor continuationtoken")
	pageParameters   = strings.Fields("page pagenumber pageno pagenum")
	offsetParameters = strings.Fields("offset skip pageoffset")
)

func isAmong(name string, usual []string) bool {
	return slices.Contains(usual, strings.Join(words.ASCII(name), ""))
}

// paginate notes whether the operation reads a list in pages, and says how to join them if that is wanted.
func (b *builder) paginate(reply *openapi3.Schema) *template.Paginate {
	isList := func(ref *openapi3.SchemaRef) bool { return kindOf(merged(ref)) == "array" }
	if reply == nil || b.call.MayWrite() || (kindOf(reply) != "array" && !slices.ContainsFunc(slices.Collect(maps.Values(reply.Properties)), isList)) {
		return nil
	}
	named := func(usual []string) (found queried) {
		if i := slices.IndexFunc(b.queried, func(q queried) bool { return isAmong(q.input, usual) }); i >= 0 {
			return b.queried[i]
		}
		return found
	}
	paginate, first := template.Paginate{MaxPages: b.options.MaxPages}, 0.0
	switch cursor, page, offset := named(cursorParameters), named(pageParameters), named(offsetParameters); {
	case cursor.input != "" && cursorIn(reply, 2) != "":
		paginate.Param, paginate.Cursor = cursor.input, cursorIn(reply, 2)
	case page.counts():
		paginate.Param, first = page.input, page.first(1)
	case offset.counts():
		paginate.Param, first = offset.input, offset.first(0)
	default:
		return nil
	}
	if b.isPaged = true; paginate.MaxPages < 2 {
		return nil
	}
	if paginate.Cursor == "" {
		b.inputs[paginate.Param].(object)["default"] = first
	}
	return &paginate
}

// cursorIn is the path of the next page's cursor, within so many levels of a reply.
func cursorIn(schema *openapi3.Schema, levels int) string {
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		if isAmong(name, cursorMembers) {
			return name
		}
		if levels == 1 {
			continue
		}
		if inner := cursorIn(merged(schema.Properties[name]), levels-1); inner != "" {
			return name + "." + inner
		}
	}
	return ""
}
