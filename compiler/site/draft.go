package site

import (
	"slices"

	"apimemcp/compiler/extract"
)

// draft makes the template that reads the long text which an editor came with. Without it
// a caller could only replace that text, and never change a part of it.
func (s *sighting) draft() []Learned {
	at := slices.IndexFunc(s.form.Fields, func(field Field) bool { return field.Type == "textarea" && field.Filled && field.Name != "" })
	if at < 0 {
		return nil
	}
	m, field := s.newMaker(), s.form.Fields[at]
	m.chooseSubject()
	name := inputName(field)
	m.Description = "Read the " + name + " that " + m.ID + " would replace."
	m.ID, m.FixedTargetURL, m.InputSchema = kebab("get "+name, "get text"), m.withSubject(s.pages[0].URL), m.inputs.schema()
	m.URLPattern = patternOf(s.pages.addresses())
	m.Source = extract.Record([]extract.Field{{Name: name, Selector: "textarea" + named(field.Name), Property: "value"}})
	return []Learned{m.Learned}
}
