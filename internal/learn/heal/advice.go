package heal

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"apimemcp/compiler/locate"
	"apimemcp/runtime/schema"
)

// Adviser picks the candidate that plays the part of what was, by its index, or gives -1. It is given JSON.
type Adviser func(ctx context.Context, was string, candidates []string) (int, error)

// askAdviser asks about each broken selector that has options, once, and reports whether any was chosen.
// A choice is only as good as the run that verifies it, so nothing is asked for a template that cannot be run.
func (e *examination) askAdviser(ctx context.Context) (chose bool) {
	if e.Adviser == nil || e.Template.MayWrite() {
		return false
	}
	for _, p := range e.in(broken) {
		options := p.result.Options
		if p.asked || len(options) == 0 || p.Remembered == nil {
			continue
		}
		if p.asked = true; e.private {
			e.notes, e.Adviser = append(e.notes, "Claude was not asked, since the pages were seen with secrets."), nil
			return false
		}
		candidates := make([]string, len(options))
		for i, option := range options {
			candidates[i] = e.show(option.Kind)
		}
		choice, err := e.Adviser(ctx, e.show(p.Remembered.Kind), candidates)
		if err != nil {
			e.notes, e.Adviser = append(e.notes, err.Error()), nil
			return chose
		}
		if choice >= 0 && choice < len(options) {
			p.Choice, chose = options[choice].Selector, true
		}
	}
	return chose
}

// show describes a kind without the inputs and the steps' values, which a page may repeat.
func (e *examination) show(kind Kind) string {
	var typed []string
	for _, step := range e.Template.Steps {
		typed = append(append(typed, step.Value, step.DialogText), step.Values...)
	}
	for _, sample := range e.Samples {
		var inputs map[string]json.RawMessage
		_ = json.Unmarshal(sample.Input, &inputs) // A sample without inputs has none to hide.
		for _, value := range inputs {
			typed = append(typed, schema.TextsOf(value)...)
		}
	}
	slices.SortFunc(typed, func(a, b string) int { return len(b) - len(a) })
	text := literal(struct {
		Count   int                  `json:"count"`
		Samples []locate.Description `json:"samples"`
	}{kind.Count, kind.Samples})
	for _, value := range typed {
		if quoted := literal(strings.TrimSpace(value)); len(quoted) > len(`""`) {
			text = regexp.MustCompile("(?i)"+regexp.QuoteMeta(string(quoted[1:len(quoted)-1]))).ReplaceAllLiteral(text, []byte("…"))
		}
	}
	return string(text)
}
