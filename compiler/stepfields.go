package compiler

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"apimemcp/compiler/diag"
	"apimemcp/runtime/template"
)

// stepForm lists the fields of a step type, besides those that all have.
type stepForm struct{ needs, takes string }

const commonStepFields = "frame tab dialog dialogText timeoutMs"

var stepForms = map[template.StepType]stepForm{
	template.Click:             {"selectors", "clicks button says writes"},
	template.Fill:              {"selectors", "value vault ifGiven"},
	template.Type:              {"selectors", "value vault"},
	template.Clear:             {"selectors", ""},
	template.Select:            {"selectors", "value values ifGiven"},
	template.Check:             {"selectors", "value ifGiven"},
	template.Press:             {"key", "selectors writes"},
	template.Hover:             {"selectors", ""},
	template.Scroll:            {"", "selectors x y"},
	template.Upload:            {"selectors", "value values"},
	template.Pause:             {"durationMs", ""},
	template.WaitForElement:    {"selectors", "state condition says"},
	template.Navigate:          {"url", ""},
	template.WaitForNavigation: {"", ""},
	template.Back:              {"", ""},
	template.Forward:           {"", ""},
	template.Resize:            {"width height", ""},
}

func (f stepForm) fields() []string {
	return strings.Fields(f.needs + " " + f.takes + " " + commonStepFields)
}

func stepTypeNames() string {
	var names []string
	for name := range stepForms {
		names = append(names, string(name))
	}
	slices.Sort(names)
	return strings.Join(names, ", ")
}

func stepTypeNamed(name string) template.StepType {
	name = strings.NewReplacer("_", "", "-", "", " ", "").Replace(name)
	for known := range stepForms {
		if strings.EqualFold(name, string(known)) {
			return known
		}
	}
	return ""
}

// fieldMeant accepts the other spellings that authors use.
func fieldMeant(kind template.StepType, name string, value json.RawMessage) string {
	switch {
	case name == "selector":
		return "selectors"
	case kind == template.Pause && slices.Contains([]string{"duration", "timeout", "ms"}, name):
		return "durationMs"
	case name == "timeout":
		return "timeoutMs"
	case kind == template.Check && name == "checked":
		return "value"
	case name != "text" && name != "value":
		return name
	case kind == template.Press:
		return "key"
	case value[0] == '[' && (kind == template.Select || kind == template.Upload):
		return "values"
	}
	return "value"
}

// decodeStep reports every field that is unknown, missing or of the wrong type.
func (c *settingsCheck) decodeStep(place string, raw json.RawMessage) (step template.Step) {
	var members map[string]json.RawMessage
	if json.Unmarshal(raw, &members) != nil || members == nil {
		c.refuse(diag.InvalidStep, place, "A step must be an object.", `Write one such as {"type": "click", "selectors": ["#next"]}.`)
		return step
	}
	var typeName string
	_ = json.Unmarshal(members["type"], &typeName) // Anything but a string is no type.
	if step.Type = stepTypeNamed(typeName); step.Type == "" {
		message := "There is no step type " + quote(typeName) + "."
		if typeName == "" {
			message = "The step has no type."
		}
		c.refuse(diag.InvalidStep, place+".type", message, "Use one of "+stepTypeNames()+".")
		return step
	}
	form, given := stepForms[step.Type], map[string]bool{}
	refuse := func(name, format string, args ...any) {
		c.refuse(diag.InvalidStep, place+"."+diag.Clip([]rune(name), 1), fmt.Sprintf(format, args...),
			fmt.Sprintf("A %s step has: %s.", step.Type, strings.Join(form.fields(), ", ")))
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		value := members[name]
		field := fieldMeant(step.Type, name, value)
		known := slices.Contains(form.fields(), field)
		switch {
		case len(c.diagnostics) > maxFindings:
			return step
		// Some clients fill in every field of the tool's schema.
		case name == "type" || string(value) == "null" || !known && slices.Contains([]string{`""`, "[]", "0", "false"}, string(value)):
		case !known:
			refuse(name, "A %s step has no field %s.", step.Type, quote(name))
		case given[field]:
			refuse(name, "The step gives its %s twice.", field)
		default:
			given[field] = true
			if want := decodeField(&step, field, value); want != "" {
				c.refuse(diag.InvalidStep, place+"."+name, name+" must be "+want+".", "")
			}
		}
	}
	for field := range strings.FieldsSeq(form.needs) {
		if !given[field] {
			refuse(field, "A %s step needs %s.", step.Type, field)
		}
	}
	if slices.Contains(form.fields(), "vault") && step.Vault == "" && !given["value"] {
		refuse("value", "A %s step needs value or vault.", step.Type)
	} else if step.Vault != "" && step.Value != "" {
		refuse("vault", "A %s step takes value or vault, not both.", step.Type)
	}
	if slices.Contains(form.fields(), "values") && len(step.Values) == 0 && !given["value"] {
		refuse("value", "A %s step needs value or values.", step.Type)
	}
	return step
}

// decodeField returns what the value should have been, if it does not fit.
func decodeField(step *template.Step, field string, value json.RawMessage) (want string) {
	var ok bool
	switch target := map[string]any{
		"selectors": &step.Selectors, "values": &step.Values, "frame": &step.Frame,
		"value": &step.Value, "url": &step.URL, "key": &step.Key, "button": &step.Button, "state": &step.State,
		"dialog": &step.Dialog, "dialogText": &step.DialogText, "vault": (*string)(&step.Vault),
		"condition": &step.Condition, "says": &step.Says, "ifGiven": &step.IfGiven, "writes": &step.Writes,
		"width": &step.Width, "height": &step.Height,
		"clicks": &step.Clicks, "durationMs": &step.DurationMs, "timeoutMs": &step.TimeoutMs, "x": &step.X, "y": &step.Y, "tab": &step.Tab,
	}[field].(type) {
	case *string:
		want = "a string"
		*target, ok = scalarText(value)
	case *[]string:
		want = "a string or a list of strings"
		*target, ok = scalarTexts(value)
	case *bool:
		want, ok = "true or false", json.Unmarshal(value, target) == nil
	default:
		want = "a whole number"
		text, _ := scalarText(value)
		// Python writes a computed number as 1500.0.
		ok = json.Unmarshal([]byte(strings.TrimSuffix(text, ".0")), target) == nil
	}
	if ok {
		return ""
	}
	return want
}

// scalarText reads a string, or a number or boolean as it was written.
func scalarText(value json.RawMessage) (text string, ok bool) {
	if strings.ContainsRune("[{n", rune(value[0])) {
		return "", false
	}
	if json.Unmarshal(value, &text) != nil {
		text = string(value)
	}
	return text, true
}

func scalarTexts(value json.RawMessage) ([]string, bool) {
	var items []json.RawMessage
	if json.Unmarshal(value, &items) != nil {
		items = []json.RawMessage{value}
	}
	var texts []string
	for _, item := range items {
		text, ok := scalarText(item)
		if !ok {
			return nil, false
		}
		texts = append(texts, text)
	}
	return texts, true
}
