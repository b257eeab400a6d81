package recording

import (
	"cmp"
	"errors"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

// Performed is a step that was done on a live page, with its value as it was typed.
type Performed struct {
	template.Step
	// Page is the address of the element's frame.
	Page string
	// Name, Label and ID are the field's. Input, if set, takes their place in naming its input.
	Name, Label, ID, Input string
	// Secret is "password", or "other" for any other field that is masked or takes a code or card.
	Secret string
}

// Input is a value that was typed or chosen, and the name that it got.
type Input struct {
	Name string
	// Value is a string, or a list of them.
	Value any
	// Chosen is set for options and files.
	Secret, Chosen bool
}

func (p Performed) action() action {
	var seen observed
	seen.Called.Name, seen.Called.Label, seen.Called.ID = p.Name, p.Label, p.ID
	return action{Step: p.Step, element: ranked([]chain{p.Selectors}), names: seen.names(), secret: p.Secret, page: p.Page, input: p.Input}
}

// IsSecret reports whether the step's value may appear in no template.
func (p Performed) IsSecret() bool { return p.action().typesSecret() }

// FromPerformed gives one step for each. Every input is required, so that no run repeats a write unasked.
func FromPerformed(startURL string, steps []Performed) (Imported, []Input, error) {
	im := importer{Imported: Imported{StartURL: startURL}, marksSecrets: true, requiresAll: true}
	for i, step := range steps {
		im.actions = append(im.actions, step.action())
		im.actions[i].event = i
	}
	if im.finish(); im.errors != nil {
		return Imported{}, nil, fault.New(fault.InvalidInput, "The steps cannot be replayed.\n%w", errors.Join(im.errors...))
	}
	return im.Imported, im.inputs, nil
}

func (a action) inputName(withheld secrets) string {
	return cmp.Or(a.input, a.called().inputName(withheld))
}
