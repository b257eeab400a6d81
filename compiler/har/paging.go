package har

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// paging is the way in which the main call's list goes on, or nil. What a reply says of its next page goes before counting.
func (b *builder) paging() *template.Paginate {
	samples := b.main.operation.samples
	const deepestList = 3
	if b.main.mayWrite() || !slices.ContainsFunc(samples, func(c *call) bool { return listsIn(gjson.ParseBytes(c.read().JSON), deepestList) != nil }) {
		return nil
	}
	for _, in := range b.inputs {
		if path := cursorPath(samples, in); path != "" && !in.required && !in.hasDefault {
			return &template.Paginate{Param: in.name, Cursor: path}
		}
	}
	for _, c := range samples {
		if cursor := c.nextURLPath(); cursor != "" {
			return &template.Paginate{Cursor: cursor}
		}
	}
	for _, in := range b.inputs {
		if placeName().MatchString(in.field.name) && in.kind() == "integer" && in.hasKnownStart() {
			return &template.Paginate{Param: in.name}
		}
	}
	return nil
}

// cursorPath is where the reply before a call had the value that it sent for an input, or "".
func cursorPath(samples []*call, in *input) string {
	for i, c := range samples[1:] {
		sent, _ := c.field(in.field.place, in.field.key)
		if sent.value == "" || samples[i].carries(sent.value) || (integer().MatchString(sent.value) && !cursorName().MatchString(sent.name)) {
			continue
		}
		path, inList, _ := pathTo(gjson.ParseBytes(samples[i].read().JSON), func(leaf gjson.Result) bool {
			return leaf.Type != gjson.JSON && leaf.String() == sent.value
		})
		if !inList && nextName().MatchString(path) {
			return path
		}
	}
	return ""
}

// nextURLPath is the cursor at which a reply has the address of its next page, or "".
func (c *call) nextURLPath() string {
	paths := []string{template.LinkHeader, "next", "next_url", "nextUrl", "next_page", "next_page_url", "nextPageUrl", "nextLink", `@odata\.nextLink`}
	for _, holder := range []string{"links", "_links", "paging", "pagination", "meta", "info"} {
		paths = append(paths, holder+".next", holder+".next.href")
	}
	for _, path := range paths {
		text := gjson.ParseBytes(c.read().Cursor(path)).Str
		if next, err := web.Resolve(c.url, text); err == nil && strings.ContainsAny(text, "/?") && web.Origin(next) == web.Origin(c.url) {
			return path
		}
	}
	return ""
}

// hasKnownStart reports whether a run without the input begins at the first page. A site may count pages from 0 or from 1.
func (in *input) hasKnownStart() bool {
	name := strings.ToLower(in.field.name)
	lowest := slices.MinFunc(append([]field{in.field}, in.seen...), func(a, b field) int { return a.number() - b.number() })
	return in.hasDefault || name == "offset" || name == "skip" || (strings.HasPrefix(name, "page") && lowest.number() == 2)
}

func (f field) number() int {
	number, _ := strconv.Atoi(f.value)
	return number
}
