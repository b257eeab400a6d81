package site

import (
	"cmp"
	"slices"
	"strings"

	"apimemcp/compiler/extract"
	"apimemcp/compiler/words"
)

const labelledHelper = `const letters = (text) => text.replace(/[^\p{L}\p{N}]/gu, '');
const labelled = (label) => [...document.querySelectorAll('input, textarea')]
  .findLast((field) => letters(field.labels?.[0]?.textContent ?? field.ariaLabel ?? field.placeholder) === letters(label));
`

// draft makes the template that reads what a form shows of saved values. Without it
// a caller could only replace them, and never change a part.
func (s *distinctForm) draft() []Learned {
	if !s.form.isFilled() || s.form.Purpose != "" || s.form.Opener != nil {
		return nil
	}
	fields := slices.DeleteFunc(slices.Clone(s.form.Fields), func(field Field) bool {
		isNameless := field.Name == "" && (field.isChoice() || field.Label == "")
		return isNameless || (field.Editor != "" && field.Name == "") || isAmong(field.Type, "radio file") || s.form.isInGroup(field) || field.property().WriteOnly
	})
	filled := slices.DeleteFunc(slices.Clone(fields), func(field Field) bool { return !field.Filled })
	b := s.newFormBuilder(s.form.Submit)
	what, isUpdate := strings.CutPrefix(b.ID, "update-")
	if !isUpdate {
		what, isUpdate = strings.CutPrefix(b.ID, "edit-")
	}
	if len(filled) == 1 && filled[0].Type == "textarea" {
		name := s.form.inputName(filled[0])
		if isUpdate && isAmong(name, "text content body") {
			name = what + " " + name
		}
		fields, what = filled, name
	} else if !isUpdate || len(filled) == 0 {
		return nil
	}
	helper, names := "", words.Names{}
	var members []string
	for _, field := range fields {
		element := "document.querySelector(" + extract.Quote(":is(input:not([type=hidden]), textarea, select)"+named(field.Name)) + ")"
		if field.Name == "" {
			helper, element = labelledHelper, "labelled("+extract.Quote(field.Label)+")"
		}
		member := cmp.Or(map[string]string{"select": "selectedOptions[0]?.text", "checkbox": "checked"}[field.Type], "value")
		members = append(members, extract.PropertyKey(names.Take(s.form.inputName(field), ""))+": "+element+"?."+member+" ?? null")
	}
	b.Description = "Read the " + strings.Join(words.Split(what), " ") + " that " + b.ID + " would replace."
	b.standsFor = s.pages.shownAs(asRecord)
	b.ID, b.FixedTargetURL, b.Form = cmp.Or(kebab("get "+what), "get-text"), b.start(), nil
	b.InputSchema, b.URLPattern = b.inputs.schema(), s.things.patternOf(s.pages[:1].addresses())
	b.Source = waitIf(s.pages.isScripted()) + helper + "return {" + strings.Join(members, ", ") + "};"
	return []Learned{b.Learned}
}
