package recording

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"apimemcp/runtime/chrome"
	"apimemcp/runtime/template"
)

// session is the state of the browser along a DevTools recording.
type session struct {
	*importer
	places
	// held are the modifier keys that are down.
	held []string
	// sizes has the last size of each tab's window.
	sizes map[int][2]int
}

func (im *importer) readDevTools(recorded file) {
	s := session{importer: im, places: newPlaces(recorded.Steps), sizes: map[int][2]int{}}
	for i, e := range recorded.Steps {
		s.event = i
		if s.skip(e) {
			continue
		}
		if im.StartURL == "" {
			if !s.start(e) {
				return
			}
			continue
		}
		step := s.locate(e)
		switch {
		case len(e.Frame) > 0:
			s.page = ""
		case isMain(e):
			s.page = s.mainURL
		default:
			s.page = e.Target
		}
		if timeout := cmp.Or(e.Timeout, recorded.Timeout); timeout > template.DefaultStepTimeoutMs {
			step.TimeoutMs = min(timeout, int(template.MaxTimeout.Milliseconds()))
		}
		s.act(step, e)
		s.await(step, e)
	}
}

// skip reports the events that a replay goes on without.
func (s *session) skip(e event) bool {
	switch e.Type {
	case "emulateNetworkConditions":
		s.warn("Network throttling is left out.")
	case "customStep":
		s.warn("A customStep is left out, since only the program that made it knows what it does.")
	case "close":
		s.warn("Closing a tab is left out; all are closed when the run ends.")
	default:
		return false
	}
	return true
}

func (s *session) start(e event) (canGoOn bool) {
	switch {
	case e.Type == "setViewport":
		s.resize(template.Step{Tab: new(0)}, e)
	case e.Type != "navigate":
		s.refuse("It comes before any http or https page was opened. Put a navigate step first.")
		return false
	case isWebURL(e.URL):
		s.StartURL, s.mainURL = e.URL, e.URL
	default:
		s.warn("The browser's own page, on which the recording began, is left out.")
	}
	return true
}

func (s *session) act(step template.Step, e event) {
	switch e.Type {
	case "navigate":
		if step.Frame != nil {
			s.refuse("Only a tab can be sent to a URL, not a frame. Record a click on a link instead.")
		}
		s.navigate(step, e.URL)
		s.arrive(step, e.URL)
	case "click", "doubleClick":
		s.click(step, e)
	case "change":
		step.Type, step.Value = template.Fill, e.Value
		s.change(step, s.element(e))
	case "hover":
		step.Type = template.Hover
		s.add(step, s.element(e))
	case "scroll":
		var scrolled element
		if e.Selectors != nil {
			scrolled = s.element(e)
		}
		step.Type, step.X, step.Y = template.Scroll, new(int(e.X)), new(int(e.Y))
		s.add(step, scrolled)
	case "keyDown", "keyUp":
		s.key(step, e)
	case "waitForElement":
		s.waitForElement(step, e)
	case "waitForExpression":
		s.waitForExpression(step, e)
	case "setViewport":
		s.resize(step, e)
	default:
		s.refuse(fmt.Sprintf("A recording has no step type %.40q.", e.Type))
	}
}

func (s *session) await(step template.Step, e event) {
	for _, asserted := range e.AssertedEvents {
		if asserted.Type != "navigation" {
			s.warn(fmt.Sprintf("The asserted event %.40q is not waited for.", asserted.Type))
			continue
		}
		s.arrive(step, asserted.URL)
		// The keyUp of a chord that left the page is never recorded.
		s.held = nil
		if step.Type = template.WaitForNavigation; e.Type != "navigate" {
			s.add(step, nil)
		}
	}
}

func (s *session) resize(step template.Step, e event) {
	if e.IsMobile || e.HasTouch {
		s.warn("The window gets the recorded size, but touch and a phone's zoom are not emulated.")
	}
	size := cmp.Or(s.sizes[*step.Tab], [2]int{chrome.ViewportWidth, chrome.ViewportHeight})
	step.Type, step.Width, step.Height = template.Resize, cmp.Or(int(e.Width), size[0]), cmp.Or(int(e.Height), size[1])
	if s.sizes[*step.Tab] = [2]int{step.Width, step.Height}; s.sizes[*step.Tab] != size {
		s.add(step, nil)
	}
}

func (s *session) click(step template.Step, e event) {
	if e.Button == "back" || e.Button == "forward" {
		step.Type = template.StepType(e.Button)
		s.add(step, nil)
		return
	}
	button, known := map[string]string{"": "", "primary": "", "auxiliary": "middle", "secondary": "right"}[e.Button]
	switch {
	case !known:
		s.refuse(fmt.Sprintf("A mouse has no button %.20q.", e.Button))
	case s.held != nil:
		s.warn("The click is replayed without " + strings.Join(s.held, " and ") + ", which was held down.")
		// Switching windows with Alt or Meta loses their keyUp.
		s.held = nil
	}
	const longPressMs = 1000
	if e.Duration >= longPressMs {
		s.warn("A long press is replayed as a click.")
	}
	if step.Type, step.Button = template.Click, button; e.Type == "doubleClick" {
		step.Clicks = 2
	}
	clicked := s.element(e)
	if clicked.matches(surfaceTag()) {
		s.warn("The click is replayed at the middle of its canvas or slider, not where it was recorded.")
	}
	s.add(step, clicked)
}

func (s *session) key(step template.Step, e event) {
	name := strings.TrimSuffix(strings.TrimSuffix(e.Key, "Left"), "Right")
	switch {
	case slices.Contains([]string{"Shift", "Control", "Alt", "Meta"}, name):
		if s.held = slices.DeleteFunc(s.held, func(held string) bool { return held == name }); e.Type == "keyDown" {
			s.held = append(s.held, name)
		} else if len(s.held) == 0 {
			s.held = nil
		}
	// These only compose a character, which the next change holds.
	case e.Type == "keyUp" || slices.Contains([]string{"Dead", "Process", "Unidentified", "AltGraph", "CapsLock"}, e.Key):
	case e.Key == "":
		s.refuse("It names no key.")
	default:
		chord := slices.Clone(s.held)
		if isCharacter(e.Key) && slices.Equal(chord, []string{"Shift"}) {
			chord = nil
		}
		step.Type, step.Key = template.Press, strings.Join(append(chord, e.Key), "+")
		if !s.typeSecret(step) {
			s.add(step, nil)
		}
	}
}

// typeSecret gathers the characters that go to a secret field, which single presses would spell out.
func (s *session) typeSecret(press template.Step) bool {
	if len(s.actions) == 0 || !isCharacter(press.Key) {
		return false
	}
	switch last := &s.actions[len(s.actions)-1]; {
	case last.Type == template.Type || last.Type == template.Fill && last.element.isSecret():
		last.Value += press.Key
	case last.Type == template.Click && last.element.isSecret():
		press.Type, press.Value, press.Key, press.Frame = template.Type, press.Key, "", last.Frame
		s.add(press, last.element)
	default:
		return false
	}
	return true
}

func isCharacter(key string) bool { return utf8.RuneCountInString(key) == 1 }

// edits reports a key press that can only change or move about a field's text.
func edits(a action) bool {
	key := a.Key[strings.LastIndexByte(strings.TrimSuffix(a.Key, "+"), '+')+1:]
	return a.Type == template.Press &&
		(isCharacter(key) || slices.Contains([]string{"Backspace", "Delete", "ArrowLeft", "ArrowRight", "Home", "End"}, key))
}
