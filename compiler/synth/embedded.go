package synth

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"apimemcp/compiler/extract"
	"apimemcp/compiler/words"
)

// Embedded is data that a page carries for machines or for its own scripts.
type Embedded struct {
	// Expression gives its value in the page, or its text if that is not valid JSON.
	Expression string
	Text       string
	IsLinked   bool
}

// Embedded has the page's largest JSON scripts, and then the globals that are likeliest to hold its data.
func (p *Page) Embedded() []Embedded {
	const maxScripts, maxGlobals = 12, 3
	var scripts []Embedded
	for _, script := range first(p.root.all(`script[type*="json"]`), 200) {
		raw, kind := script.element.TextContent(), script.attribute("type")
		selector := "script" + attributeTest("type", "=", kind)
		if id := script.attribute("id"); len(id) <= 40 && !hasDigit(id) && firstOf(p.root.all("#"+escapeName(id))) == script {
			selector = "#" + escapeName(id)
		}
		found := Embedded{"document.querySelector(" + quote(selector) + ").textContent", ScriptJSON(raw), strings.Contains(kind, "ld+json")}
		if at := slices.Index(p.root.all(selector), script); at > 0 {
			found.Expression = "document.querySelectorAll(" + quote(selector) + ")[" + itoa(at) + "].textContent"
		}
		if json.Valid([]byte(raw)) {
			found.Expression = "JSON.parse(" + found.Expression + ")"
		} else if script.parsed() != nil {
			found.Expression = "JSON.parse(" + found.Expression + withoutWrapping + ")"
		}
		if strings.Trim(found.Text, " {}[]") != "" {
			scripts = append(scripts, found)
		}
	}
	slices.SortStableFunc(scripts, func(a, b Embedded) int { return len(b.Text) - len(a.Text) })

	weight := func(name string) int {
		if text := string(p.globals[name]); pattern(`(?i)state|data|store|props|product|items|^__\w+__$`).MatchString(name) || strings.Contains(text, "},{") {
			return 50 * len(text)
		}
		return len(p.globals[name])
	}
	names := filtered(slices.Sorted(maps.Keys(p.globals)), func(name string) bool { return weight(name) > 400 && !words.IsSecretMember(name) })
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(weight(b), weight(a)) })
	return append(first(scripts, maxScripts), mapped(first(names, maxGlobals), func(name string) Embedded {
		return Embedded{Expression: "window" + extract.Accessor(name), Text: string(p.globals[name])}
	})...)
}
