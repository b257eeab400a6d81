package emit

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"apimemcp/runtime/template"
)

// jsObject builds an object literal on one line, from the members that are set.
type jsObject []string

func (o *jsObject) text(name, value string) {
	if value != "" {
		o.code(name, jsonText(value))
	}
}

func (o *jsObject) list(name string, values []string) {
	if len(values) > 0 {
		o.code(name, jsList(values))
	}
}

func (o *jsObject) number(name string, value *int) {
	if value != nil {
		o.code(name, strconv.Itoa(*value))
	}
}

func (o *jsObject) positive(name string, value int) {
	if value > 0 {
		o.number(name, &value)
	}
}

func (o *jsObject) flag(name string, value bool) {
	if value {
		o.code(name, "true")
	}
}

func (o *jsObject) code(name, code string) { *o = append(*o, name+": "+code) }

// String is empty if there are no members, as suits a call's options.
func (o *jsObject) String() string {
	if len(*o) == 0 {
		return ""
	}
	return "{ " + strings.Join(*o, ", ") + " }"
}

func jsList(values []string) string {
	quoted := make([]string, len(values))
	for i, value := range values {
		quoted[i] = jsonText(value)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

func inputObjects(inputs []input) []string {
	objects := make([]string, len(inputs))
	for i, in := range inputs {
		var object jsObject
		object.text("name", in.Name)
		if in.isSwitch {
			object.text("flag", "switch")
		} else if in.HasFlag {
			object.text("flag", "value")
		}
		object.text("variable", in.Variable)
		object.flag("inUrl", in.inURL)
		object.flag("inSteps", in.inSteps)
		object.flag("onlyInUrl", in.onlyInURL)
		object.flag("unused", in.unused)
		object.text("help", in.Help)
		objects[i] = object.String()
	}
	return objects
}

// stepWriter writes steps as the calls of the Node program's function steps.
type stepWriter struct {
	inputs    []input
	usesInput bool
}

func stepCalls(steps []template.Step, inputs []input) (calls []string, usesInput bool) {
	w := stepWriter{inputs: inputs}
	for _, step := range steps {
		arguments := w.place(step)
		if action := w.action(step); action != "" {
			arguments += ", (element) =>\n    element." + action
		}
		calls = append(calls, "step("+arguments+")")
	}
	return calls, w.usesInput
}

// place has what the program needs to know around the action.
func (w *stepWriter) place(step template.Step) string {
	var object jsObject
	object.text("type", string(step.Type))
	object.list("selectors", step.Selectors)
	if step.URL != "" {
		object.code("url", w.filled("url", step.URL))
	}
	object.text("vault", string(step.Vault))
	object.text("says", step.Says)
	if step.Writes {
		object.code("writes", "true")
	}
	if step.IfGiven {
		object.list("ifGiven", slices.DeleteFunc(step.Placeholders(), func(name string) bool { return !w.fills("{" + name + "}") }))
	}
	object.text("state", step.State)
	object.text("condition", step.Condition)
	object.positive("width", step.Width)
	object.positive("height", step.Height)
	object.number("x", step.X)
	object.number("y", step.Y)
	object.positive("durationMs", step.DurationMs)
	object.list("frame", step.Frame)
	object.number("tab", step.Tab)
	object.text("dialog", step.Dialog)
	object.text("dialogText", step.DialogText)
	object.positive("timeoutMs", step.TimeoutMs)
	return object.String()
}

// action is the call of a Playwright locator's method, if the step is one.
func (w *stepWriter) action(step template.Step) string {
	if step.Vault != "" || step.Condition != "" {
		return ""
	}
	switch step.Type {
	case template.Click:
		var options jsObject
		options.positive("clickCount", step.Clicks)
		options.text("button", step.Button)
		return "click(" + options.String() + ")"
	case template.Fill:
		return "fill(" + w.filled("text", step.Value) + ")"
	case template.Type:
		return "pressSequentially(" + w.filled("text", step.Value) + ")"
	case template.Clear:
		return "clear()"
	case template.Select:
		return "selectOption(" + w.values(step) + ")"
	case template.Upload:
		return "setInputFiles(" + w.values(step) + ")"
	case template.Check:
		if w.fills(step.Value) {
			return "setChecked(" + w.filled("checked", step.Value) + ")"
		}
		return "setChecked(" + strconv.FormatBool(step.Value != "false") + ")"
	case template.Press:
		return "press(" + jsonText(step.Key) + ")"
	case template.Hover:
		return "hover()"
	case template.WaitForElement:
		return "waitFor({ state: " + jsonText(cmp.Or(step.State, "visible")) + " })"
	default:
		return ""
	}
}

func (w *stepWriter) fills(pattern string) bool {
	found := slices.ContainsFunc(w.inputs, func(in input) bool { return strings.Contains(pattern, "{"+in.Name+"}") })
	w.usesInput = w.usesInput || found
	return found
}

func (w *stepWriter) filled(method, pattern string) string {
	if w.fills(pattern) {
		return "input." + method + "(" + jsonText(pattern) + ")"
	}
	return jsonText(pattern)
}

func (w *stepWriter) values(step template.Step) string {
	values := step.Values
	if values == nil {
		values = []string{step.Value}
	}
	if slices.ContainsFunc(values, w.fills) {
		return "input.texts(" + jsList(values) + ")"
	}
	return jsList(values)
}
