package screenshot

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"

	"apimemcp/internal/read/messages"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

const (
	defaultPauseMs = 1000
	elementWaitMs  = 5000
)

// Action is something to do before the page is photographed.
type Action struct {
	Type     string  `json:"type" jsonschema:"click, hover, clear (selector); type (selector, text); select (selector, value); scroll (x and y, else selector, else to the end); wait (duration ms); waitForElement (selector, timeout ms); navigate (url)."`
	Selector string  `json:"selector,omitempty"`
	Text     *string `json:"text,omitempty"`
	Value    *string `json:"value,omitempty"`
	X        *int    `json:"x,omitempty"`
	Y        *int    `json:"y,omitempty"`
	Duration *int    `json:"duration,omitempty"`
	URL      string  `json:"url,omitempty"`
	Timeout  int     `json:"timeout,omitempty"`
}

// stepsOf checks all actions before any is done.
func stepsOf(actions []Action, site *url.URL) (steps []template.Step, err error) {
	if err := messages.Within("actions.length", len(actions), 0, MaxActions); err != nil {
		return nil, err
	}
	for i, action := range actions {
		step, err := action.step(fmt.Sprintf("actions[%d].", i), site)
		if err != nil {
			return nil, err
		}
		steps = append(steps, step)
	}
	return steps, nil
}

func (a Action) step(place string, site *url.URL) (template.Step, error) {
	step := template.Step{Type: template.StepType(a.Type), TimeoutMs: cmp.Or(a.Timeout, elementWaitMs)}
	if strings.TrimSpace(a.Selector) != "" {
		step.Selectors = []string{a.Selector}
	}
	need := func(field string, present bool) error {
		if present {
			return nil
		}
		return messages.Fault(fault.InvalidInput, "shots.missing", messages.Values{"Field": place + field, "Type": a.Type})
	}
	err := need("selector", step.Selectors != nil)
	switch step.Type {
	case template.Click, template.Clear, template.Hover, template.WaitForElement:
	case template.Type:
		step.Value, err = *cmp.Or(a.Text, new("")), cmp.Or(err, need("text", a.Text != nil))
	case template.Select:
		step.Value, err = *cmp.Or(a.Value, new("")), cmp.Or(err, need("value", a.Value != nil))
	case template.Scroll:
		if err = nil; (a.X != nil && a.Y != nil) || step.Selectors == nil {
			step.Selectors, step.X, step.Y = nil, a.X, a.Y
		}
	case template.Pause:
		step.Selectors, step.DurationMs = nil, *cmp.Or(a.Duration, new(defaultPauseMs))
		err = messages.Within(place+"duration", step.DurationMs, 0, maxMs)
	case template.Navigate:
		_, err = web.Resolve(site, a.URL)
		step.Selectors, step.URL, err = nil, a.URL, cmp.Or(need("url", a.URL != ""), err)
	default:
		err = oneOf(place+"type", a.Type, "click", "type", "clear", "hover", "select", "scroll", "wait", "waitForElement", "navigate")
	}
	return step, cmp.Or(err, messages.Within(place+"timeout", step.TimeoutMs, 1, maxMs))
}
