package site

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"apimemcp/compiler/har"
	"apimemcp/runtime/template"
)

// canReplay reports whether two plain calls do what a browser would.
func (b *formBuilder) canReplay() bool {
	form, page := b.form, b.pages[0]
	texts := slices.Clone(form.Hidden)
	if b.button != nil {
		texts = append(texts, b.button.Name, b.button.Value)
	}
	for _, field := range form.Fields {
		texts = append(texts, field.Name)
		// A call cannot leave a field as the page has it.
		if field.Name == "" || field.Type == "file" || field.Type == "checkbox" || (len(form.Fields) > 1 && (field.Filled || form.isFilled())) {
			return false
		}
	}
	// A call cannot check which way a toggle stands.
	if form.Opener != nil || (len(form.senders()) > 1 && b.Subjects != nil) {
		return false
	}
	// An action that names a thing in another way than the page's URL would always be sent to the crawled one.
	if b.Subjects != nil && len(template.Placeholders(b.action())) < len(b.things.Subjects(form.Action)) {
		return false
	}
	// Braces would make a page's text the place of an input or a secret.
	return form.Plain && page.Status == 0 && !strings.ContainsAny(strings.Join(texts, ""), "{}") &&
		parseAddress(form.Action).origin == parseAddress(page.URL).origin && !strings.Contains(form.Action, template.Redacted)
}

// action is the form's, with the inputs of the things that it names.
func (b *formBuilder) action() string {
	target := parseAddress(b.form.Action)
	var own []Subject
	for _, subject := range b.things.Subjects(b.form.Action) {
		if at := slices.IndexFunc(b.Subjects, func(other Subject) bool { return other.Value == subject.Value }); at >= 0 {
			subject.Name = b.Subjects[at].Name
			own = append(own, subject)
		}
	}
	return WithSubjects(target.String(), own)
}

// byCalls loads the form's page for its hidden fields, which may be tokens, and then posts it.
func (b *formBuilder) byCalls(start string) {
	form := b.form
	load := template.Call{URL: start, Capture: map[string]template.Capture{}}
	post := template.Call{Method: http.MethodPost, URL: b.action(), Headers: map[string]string{"Origin": parseAddress(start).origin}}
	scope := "form:has(" + named(form.Fields[0].Name) + ") "
	for i, field := range form.Fields {
		post.Form = append(post.Form, template.Field{Name: field.Name, Value: "{" + b.inputs.add(b.input(i)) + "}"})
	}
	var hidden template.Form
	for i, name := range form.Hidden {
		slot := b.inputs.names.Take(fmt.Sprint("hidden", i+1), "_")
		load.Capture[slot] = template.Capture{Selector: scope + "input" + named(name)}
		hidden = append(hidden, template.Field{Name: name, Value: "{" + slot + "}"})
	}
	if post.Form = append(hidden, post.Form...); b.button != nil && b.button.Name != "" {
		post.Form = append(post.Form, template.Field{Name: b.button.Name, Value: b.button.Value})
	}
	b.Requests, b.Source = encode([]template.Call{load, post}), outcomeScript(form, false)
	if form.Purpose == ForSearch {
		b.Source = har.PageScript
	}
}
