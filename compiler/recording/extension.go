package recording

import (
	"errors"
	"fmt"
	"slices"

	"apimemcp/compiler"
	"apimemcp/runtime/template"
)

// extensionFormat marks a recording whose steps the recorder extension has already merged and ranked.
const extensionFormat = "extension"

// observed is what the extension adds to an event, having seen the page.
type observed struct {
	Tab, Clicks int
	Frames      []string
	// Values is not nil for a field that takes several.
	Values []string
	Dialog string
	// Secret is "password", or "other" for any other field that is masked or takes a code or card.
	Secret string
	Called struct{ Name, Label, ID string }
}

func (im *importer) readExtension(recorded file) {
	if recorded.StartURL != nil {
		im.StartURL = *recorded.StartURL
	}
	if !isWebURL(im.StartURL) {
		im.errors = append(im.errors, errors.New("startUrl: It is not an http or https URL."))
	}
	im.marksSecrets = true
	for i, e := range recorded.Steps {
		im.event, im.page = i, e.URL
		step := template.Step{Type: template.StepType(e.Type), Tab: new(e.Tab), Frame: e.Frames, Dialog: e.Dialog}
		switch step.Type {
		case template.Navigate:
			im.navigate(step, e.URL)
			continue
		case template.WaitForNavigation, template.Hover:
		case template.Click:
			step.Button, step.Clicks = e.Button, e.Clicks
		case template.Press:
			step.Key = e.Key
		case template.Select, template.Upload:
			step.Value, step.Values = e.Value, e.Values
		case template.Fill, template.Check:
			step.Value = e.Value
		default:
			im.refuse(fmt.Sprintf("A recording has no step type %.40q.", e.Type))
		}
		im.actions = append(im.actions, action{Step: step, element: ranked(e.Selectors), names: e.names(), secret: e.Secret, event: i, page: e.URL})
	}
}

// ranked keeps the order in which the selectors came.
func ranked(selectors []chain) (found element) {
	for _, text := range slices.Concat(selectors[:min(len(selectors), compiler.MaxSelectors)]...) {
		found = append(found, selector{text: text, rank: byPath})
	}
	return found
}

func (o observed) names() element {
	named := func(name string, by rank) selector { return selector{text: name, name: name, rank: by} }
	return element{named(o.Called.Name, byName), named(o.Called.Label, byLabel), named(o.Called.ID, byID)}
}

// called is what names an action's field. Its selectors may name the form around it too.
func (a action) called() element {
	if a.names != nil {
		return a.names
	}
	return a.element
}
