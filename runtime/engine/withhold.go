package engine

import "apimemcp/runtime/template"

// Withhold makes a secret of a value that the caller types. Typed lists it without a field.
func (s *Session) Withhold(value string) {
	s.plan.typed.LoadOrStore(value, template.VaultField(""))
}

// Conceal takes what was typed in secret out of a page's text.
func (s *Session) Conceal(text string) string {
	return (&plan{typed: s.plan.typed}).scrub(text)
}
