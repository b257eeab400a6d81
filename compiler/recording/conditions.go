package recording

import (
	"cmp"
	"fmt"
	"strings"

	"apimemcp/runtime/template"
)

// Each of these takes the recorded values as JSON. Properties may nest, as in {"style": {"color": "red"}}.
const (
	hasAttributes = `elements.every((element) => Object.entries(%s).every(([name, value]) => element.getAttribute(name) === value))`
	hasProperties = `elements.every((element) => (function fits(wanted, actual) { return wanted === actual || (wanted instanceof Object && ` +
		`actual instanceof Object && Object.keys(wanted).every((key) => fits(wanted[key], actual[key]))); })(%s, element))`
)

func (s *session) waitForElement(step template.Step, e event) {
	awaited, count, operator := s.element(e), *cmp.Or(e.Count, new(1)), cmp.Or(e.Operator, ">=")
	holdsForNone, known := map[string]bool{">=": count <= 0, "==": count == 0, "<=": count >= 0}[operator]
	if !known {
		s.refuse(fmt.Sprintf("waitForElement has no operator %.10q.", operator))
	}
	// Despite its name, visible: false only negates the whole condition.
	wanted := *cmp.Or(e.Visible, new(true))
	if step.Type, step.State = template.WaitForElement, "attached"; holdsForNone == wanted {
		step.State = "hidden"
	}
	terms := []string{fmt.Sprintf("elements.length %s %d", operator, count)}
	if len(e.Attributes) > 0 {
		terms = append(terms, fmt.Sprintf(hasAttributes, encode(e.Attributes)))
	}
	if len(e.Properties) > 0 {
		terms = append(terms, fmt.Sprintf(hasProperties, encode(e.Properties)))
	}
	switch {
	case len(terms) > 1 || (operator == "==" && count != 0):
		if step.Condition = strings.Join(terms, " && "); !wanted {
			step.Condition = "!(" + step.Condition + ")"
		}
		s.add(step, awaited)
		return
	case operator != ">=":
		count++
	}
	// A bound on the count is a wait for the element at that place to come or go.
	for i := range awaited {
		if count > 1 {
			awaited[i].text += fmt.Sprintf(" >> nth=%d", count-1)
		}
	}
	if count > 0 {
		s.add(step, awaited)
	}
}

func (s *session) waitForExpression(step template.Step, e event) {
	step.Type, step.State, step.Condition = template.WaitForElement, "attached", strings.TrimRight(e.Expression, "; \t\r\n")
	if step.Condition == "" {
		s.refuse("It has no expression.")
	}
	s.add(step, element{{text: ":root", rank: byPath}})
}
