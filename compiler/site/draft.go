package site

import (
	"slices"

	"apimemcp/compiler/extract"
)

// draft makes the template that reads the long text which an editor came with. Without it
// a caller could only replace that text, and never change a part of it.
func (s *distinctForm) draft() []Learned {
	at := slices.IndexFunc(s.form.Fields, func(field Field) bool { return field.Type == "textarea" && field.Filled && field.Name != "" })
	if at < 0 {
		return nil
	}
	b, field := s.newFormBuilder(), s.form.Fields[at]
	b.chooseSubject()
	name := inputName(field)
	b.Description = "Read the " + name + " that " + b.ID + " would replace."
	b.ID, b.FixedTargetURL, b.InputSchema = kebab("get "+name, "get text"), b.withSubject(s.pages[0].URL), b.inputs.schema()
	b.URLPattern = patternOf(s.pages.addresses())
	b.Source = "return {" + extract.PropertyKey(name) + ": document.querySelector(" + extract.Quote("textarea"+named(field.Name)) + ")?.value ?? null};"
	return []Learned{b.Learned}
}
