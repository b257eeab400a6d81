// Package recording turns a recorded browser session into steps and inputs. It reads the JSON
// export of Chrome DevTools' Recorder, what our extension posts, and the older form {"startUrl", "steps", "cookies"}.
//
// No error or warning quotes a recorded value, since any of them may be a secret.
package recording

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"apimemcp/compiler"
	"apimemcp/compiler/internal/syntax"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

// Limits on a recording. Most of its events are keys, which make no step.
const (
	MaxBytes  = 10 << 20
	maxEvents = 20 * compiler.MaxSteps
	maxErrors = 20
)

// Imported is a recording in the terms of a compiler.Definition.
type Imported struct {
	StartURL, Title string
	Steps           json.RawMessage
	// InputSchema is nil if nothing was typed.
	InputSchema json.RawMessage
	// Cookies and Login are secrets, and no part of the template.
	Cookies  []Cookie
	Login    Login
	Warnings []string
}

// Login is the password that the steps take from the vault, if they do.
type Login struct {
	Origin, Password string
}

// Cookie is as Chrome's extension API gives it.
type Cookie struct {
	Name     string `json:"name"`
	Value    string `json:"value"`
	Domain   string `json:"domain"`
	Path     string `json:"path"`
	Secure   bool   `json:"secure"`
	HTTPOnly bool   `json:"httpOnly"`
	// SameSite is "no_restriction", "lax" or "strict"; anything else means lax.
	SameSite string `json:"sameSite"`
	HostOnly *bool  `json:"hostOnly,omitempty"`
	// Expires is in seconds since 1970, and zero for a session cookie.
	Expires float64 `json:"expirationDate"`
}

// file has the fields of every format.
type file struct {
	Format      string
	Title, Name string
	StartURL    *string
	Timeout     int
	Steps       []event
	Cookies     []Cookie
}

// event is a step of any format.
type event struct {
	observed
	Type, Target, Value, URL, Key, Button, Operator, Expression string
	Selectors                                                   []chain
	Frame                                                       []int
	AssertedEvents                                              []struct{ Type, URL string }
	X, Y, Duration, Width, Height                               float64
	Timeout                                                     int
	IsMobile, HasTouch                                          bool
	Count                                                       *int
	Visible                                                     *bool
	Properties, Attributes                                      map[string]json.RawMessage
}

// action is a step whose selectors and value are still as recorded.
type action struct {
	template.Step
	element element
	// event is its place in the recording.
	event int
	// page is the last URL that the recording gave for the element's frame, if any.
	page string
	// names and secret are as observed, and only the extension gives them.
	names  element
	secret string
	// input is the name that was asked for.
	input string
}

type importer struct {
	Imported
	actions []action
	// event is the place in the recording that is being read.
	event  int
	page   string
	errors []error
	// marksSecrets is set if the recording says which fields were masked.
	marksSecrets bool
	// requiresAll makes what was typed an example in place of a default.
	requiresAll bool
	inputs      []Input
}

// Import reads a recording. What cannot be replayed is an error, or a warning if the replay can go on without it.
func Import(text string) (Imported, error) {
	if len(text) > MaxBytes {
		return Imported{}, fault.New(fault.TooLarge, "The recording is larger than %d MB. Record a shorter session.", MaxBytes>>20)
	}
	var recorded file
	if err := syntax.DecodeJSON(text, &recorded); err != nil {
		return Imported{}, fault.New(fault.InvalidInput, "The recording cannot be read: %w In DevTools' Recorder, export it as JSON.", err)
	}
	im := importer{Imported: Imported{Title: cmp.Or(recorded.Title, recorded.Name), Cookies: recorded.Cookies}}
	switch {
	case len(recorded.Steps) > maxEvents:
		return Imported{}, fault.New(fault.TooLarge, "The recording has more than %d events. Record a shorter session.", maxEvents)
	case recorded.Format == extensionFormat:
		im.readExtension(recorded)
	case recorded.StartURL != nil:
		im.readOlder(recorded)
	default:
		im.readDevTools(recorded)
	}
	switch {
	case len(im.actions) > compiler.MaxSteps:
		return Imported{}, fault.New(fault.TooLarge, "The recording makes %d steps; the limit is %d. Record it in parts.", len(im.actions), compiler.MaxSteps)
	case im.errors == nil && !im.hasActed():
		return Imported{}, fault.New(fault.InvalidInput, "The recording has no steps to replay. Record again, and click or type on the page.")
	}
	im.finish()
	if im.errors != nil {
		return Imported{}, fault.New(fault.InvalidInput, "The recording cannot be replayed.\n%w", errors.Join(im.errors...))
	}
	return im.Imported, nil
}

func (im *importer) hasActed() bool {
	return slices.ContainsFunc(im.actions, func(a action) bool { return a.Type != template.Resize })
}

func (im *importer) finish() {
	secrets := im.makeInputs()
	im.withhold(secrets)
	steps := make([]template.Step, len(im.actions))
	for i, a := range im.actions {
		steps[i] = a.Step
	}
	im.Steps = encode(steps)
}

// encode leaves the > and & of selectors and URLs readable.
func encode(value any) json.RawMessage {
	text, _ := template.JSON(value, "") // Only strings, numbers and containers get here.
	return text
}

func (im *importer) warn(message string) {
	im.Warnings = append(im.Warnings, fmt.Sprintf("steps[%d] of the recording: %s", im.event, message))
}

func (im *importer) refuse(message string) {
	if len(im.errors) < maxErrors {
		im.errors = append(im.errors, fmt.Errorf("steps[%d]: %s", im.event, message))
	}
}

func (im *importer) add(step template.Step, on element) {
	im.actions = append(im.actions, action{Step: step, element: on, event: im.event, page: im.page})
}

// change adds the step that gives a field a value, in place of the keys and the earlier values that led to it.
func (im *importer) change(step template.Step, field element) {
	same := func(a action) bool {
		return a.element.is(field) && slices.Equal(a.Frame, step.Frame) && (a.Tab == nil || *a.Tab == *step.Tab)
	}
	from := len(im.actions)
	for from > 0 && (same(im.actions[from-1]) || edits(im.actions[from-1])) {
		from--
	}
	// Keys that came before the field was touched may be what brought it up.
	touched, clicked, isFile := false, false, fakePath().MatchString(step.Value)
	kept := slices.DeleteFunc(im.actions[from:], func(a action) bool {
		if a.Type == template.Press {
			return touched || a.event == im.event-1 || field.isSecret()
		}
		touched, clicked = true, clicked || a.Type == template.Click
		return a.Type == template.Fill || a.Type == template.Type || a.Type == template.Select || isFile && a.Type == template.Click
	})
	im.actions = im.actions[:from+len(kept)]
	switch {
	case isFile:
		step.Type = template.Upload
		im.warn("A recording does not hold the file that was chosen, so its path is a required input.")
	case field.isCheckable() && clicked:
		return
	case field.isCheckable():
		step.Type, step.Value = template.Check, fmt.Sprint(!slices.Contains([]string{"", "false", "off"}, step.Value))
	case field.isSelect():
		step.Type = template.Select
	}
	im.add(step, field)
}

func (im *importer) readOlder(recorded file) {
	im.StartURL, im.page = *recorded.StartURL, *recorded.StartURL
	if !isWebURL(im.StartURL) {
		im.errors = append(im.errors, errors.New("startUrl: It is not an http or https URL."))
	}
	for i, e := range recorded.Steps {
		im.event = i
		switch kind := template.StepType(e.Type); kind {
		case template.Click:
			im.add(template.Step{Type: kind}, im.element(e))
		case template.Fill, template.Select:
			im.change(template.Step{Type: kind, Value: e.Value}, im.element(e))
		case template.Navigate:
			im.navigate(template.Step{}, e.URL)
		case template.WaitForNavigation:
			im.add(template.Step{Type: kind}, nil)
		default:
			im.refuse(fmt.Sprintf("A recording has no step type %.40q.", e.Type))
		}
	}
}

func (im *importer) navigate(step template.Step, url string) {
	if !isWebURL(url) {
		im.refuse("It opens a page that is not http or https. Remove the step.")
	}
	step.Type, step.URL, im.page = template.Navigate, url, url
	im.add(step, nil)
}
