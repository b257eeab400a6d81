package site

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"apimemcp/compiler/har"
	"apimemcp/runtime/template"
)

// canReplay reports whether two plain calls do what a browser would. A sign-in stays in the
// browser, which is what keeps its cookies.
func (b *formBuilder) canReplay() bool {
	form, page := b.form, b.pages[0]
	texts := slices.Clone(form.Hidden)
	if form.Submit != nil {
		texts = append(texts, form.Submit.Name, form.Submit.Value)
	}
	for _, field := range form.Fields {
		texts = append(texts, field.Name)
		// A call cannot leave a choice as the page has it.
		if field.Name == "" || field.Type == "file" || (field.isChoice() && (form.isFilled() || field.Type == "checkbox")) {
			return false
		}
	}
	// Braces would make a page's text the place of an input or a secret.
	return form.Plain && form.Purpose != ForLogin && page.Status == 0 && !strings.ContainsAny(strings.Join(texts, ""), "{}") &&
		parseAddress(form.Action).origin == parseAddress(page.URL).origin && !strings.Contains(form.Action, template.Redacted)
}

// byCalls loads the form's page for its hidden fields, which may be tokens, and then posts it.
func (b *formBuilder) byCalls(start string) {
	form := b.form
	load := template.Call{URL: start, Capture: map[string]template.Capture{}}
	post := template.Call{Method: http.MethodPost, URL: b.withSubject(form.Action), Headers: map[string]string{"Origin": parseAddress(start).origin}}
	scope := "form:has(" + named(form.Fields[0].Name) + ") "
	for i, field := range form.Fields {
		if place := b.input(i); place != "" {
			post.Form = append(post.Form, template.Field{Name: field.Name, Value: place})
		}
	}
	var hidden template.Form
	for i, name := range form.Hidden {
		slot := b.inputs.names.Take(fmt.Sprint("hidden", i+1), "_")
		load.Capture[slot] = template.Capture{Selector: scope + "input" + named(name)}
		hidden = append(hidden, template.Field{Name: name, Value: "{" + slot + "}"})
	}
	if post.Form = append(hidden, post.Form...); form.Submit != nil && form.Submit.Name != "" {
		post.Form = append(post.Form, template.Field{Name: form.Submit.Name, Value: form.Submit.Value})
	}
	b.Requests, b.Source = encode([]template.Call{load, post}), outcomeScript(form, false, "")
	if form.Purpose == ForSearch {
		b.Source = har.PageScript
	}
}
