package compiler

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"apimemcp/compiler/diag"
	"apimemcp/runtime/static/dom/selector"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// flow checks where the values of a template's slots come from and go to.
func (c *settingsCheck) flow(compiled *template.Template, hasScript bool) {
	captured, used := map[string]bool{}, map[string]bool{}
	for i, call := range compiled.Calls {
		place, isLast := fmt.Sprintf("requests[%d]", i), i == len(compiled.Calls)-1
		for _, use := range call.Uses() {
			isPage := isLast && compiled.Paginate != nil && compiled.Paginate.Param == use.Name
			if used[use.Name] = used[use.Name] || !use.Vault; len(c.diagnostics) <= maxFindings {
				c.use(place, call, use, captured[use.Name] || isPage, compiled.Calls[i:])
			}
		}
		for _, name := range slices.Sorted(maps.Keys(call.Capture)) {
			field := place + ".capture." + diag.Clip([]rune(name), 1)
			if _, isInput := c.inputs[name]; isInput || !slices.Equal(template.Placeholders("{"+name+"}"), []string{name}) {
				c.refuse(diag.InvalidRequest, field, quote(name)+" cannot name a captured value.", "Use ASCII letters, digits, _ and -, and no input's name.")
			}
			call.Capture[name], captured[name] = c.capture(field, call.Capture[name]), true
		}
		switch {
		// What a sign-in captures serves the templates that it signs in.
		case isLast && len(call.Capture) > 0 && !compiled.TypesLogin():
			c.refuse(diag.InvalidRequest, place+".capture", "No request follows to use what the last one captures.",
				"To choose the template's data, give data or a script.")
		case call.Data != "" && (!isLast || hasScript):
			c.refuse(diag.InvalidRequest, place+".data", "data is only for the last request of a template without a script.",
				"To carry a value to a later request, use capture.")
		}
	}
	for _, name := range c.inputNames() {
		if !used[name] && !hasScript && compiled.Calls != nil {
			c.report(diag.Warning, diag.MisplacedInput, "inputSchema.properties."+name, "No request uses the input "+name+".",
				"Write {"+name+"} where it goes. In GraphQL that is among the variables.")
		}
	}
}

func (c *settingsCheck) use(place string, call template.Call, use template.Use, isKnown bool, rest []template.Call) {
	input, isInput := c.inputs[use.Name]
	site, err := web.ParseURL(template.URLPrefix(call.URL))
	switch isSecret := use.Vault || input.secret; {
	case isSecret && use.InPath:
		c.refuse(diag.SecretInput, place+".url", "The secret "+use.Name+" is in a URL's path, which is shown and logged.",
			"Send it in a header, the query or the body.")
	case isSecret && !use.Vault && err == nil && c.domain != "" && !template.Covers(c.domain, site.Hostname()):
		c.refuse(diag.SecretInput, place, "The secret input "+use.Name+" would go to "+site.Host+", outside the template's domain.",
			"Write {vault:"+use.Name+"} for a secret that is saved for that site.")
	case use.Vault || isInput || isKnown || c.inputsUnknown:
	case slices.ContainsFunc(rest, func(later template.Call) bool { _, ok := later.Capture[use.Name]; return ok }):
		c.refuse(diag.InvalidRequest, place, "{"+use.Name+"} is used before it is captured.", "Move the request that captures it up.")
	default:
		c.report(diag.Warning, diag.UndeclaredInput, place, "{"+diag.Clip([]rune(use.Name), 1)+"} is neither an input nor captured, so it stays as it is.",
			"If it should be filled in, add it to inputSchema's properties.")
	}
}

func (c *settingsCheck) capture(field string, capture template.Capture) template.Capture {
	capture.JSON = jsonPath(capture.JSON)
	sources := slices.DeleteFunc([]string{capture.JSON, capture.Selector, capture.Cookie, capture.Header, strings.Join(capture.Between, "")},
		func(source string) bool { return source == "" })
	if len(sources) != 1 || (capture.Attribute != "" && capture.Selector == "") ||
		(capture.Between != nil && (len(capture.Between) != 2 || slices.Contains(capture.Between, ""))) {
		c.refuse(diag.InvalidRequest, field, "A capture names one place in the reply.",
			`Write {"json": "items.0.id"}, {"selector": "input[name=csrf]"} with an optional attribute, {"cookie": "name"}, `+
				`{"header": "name"} or {"between": ["before", "after"]}.`)
	} else if _, err := selector.Compile(capture.Selector); err != nil && capture.Selector != "" {
		c.refuse(diag.InvalidSelector, field, "The selector "+quote(capture.Selector)+" cannot be matched without a browser.", "Use plain CSS.")
	}
	return capture
}

func (c *settingsCheck) paginateCalls(given *template.Paginate, calls []template.Call, hasScript bool) *template.Paginate {
	if given == nil || calls == nil {
		return nil
	}
	const field = "paginate"
	paging := template.Paginate{
		Next: strings.TrimSpace(given.Next), Param: strings.TrimSpace(given.Param), Cursor: jsonPath(given.Cursor), MaxPages: given.MaxPages,
	}
	c.maxPages(paging.MaxPages)
	switch _, err := selector.Compile(paging.Next); {
	case given.Scroll || (paging.Next == "") == (paging.Param+paging.Cursor == ""):
		c.refuse(diag.InvalidSetting, field, "paginate must have param, cursor, both of them, or next.",
			`Write {"param": "page"} to count {page} up, {"param": "after", "cursor": "pageInfo.endCursor"} to fill {after} from each reply, `+
				`{"cursor": "links.next"} for a URL in the reply, or {"next": "a.next"} for a link.`)
	case paging.Next != "" && (err != nil || !hasScript):
		c.refuse(diag.InvalidSetting, field+".next", "paginate.next is the CSS selector of a link, in a template whose script reads the page.", "")
	case paging.Param != "" && !slices.ContainsFunc(calls[len(calls)-1].Uses(), func(use template.Use) bool { return !use.Vault && use.Name == paging.Param }):
		c.refuse(diag.InvalidSetting, field+".param", "The last request has no place for "+quote(paging.Param)+".",
			"Write {"+diag.Clip([]rune(paging.Param), 1)+"} where the page goes.")
	}
	return &paging
}
