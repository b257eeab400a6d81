package compiler

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dop251/goja/parser"

	"apimemcp/compiler/diag"
	"apimemcp/runtime/template"
)

// Limits on steps.
const (
	MaxSteps      = 500
	MaxSelectors  = 20
	MaxStepsBytes = 1 << 20
	maxTab        = 99
	maxWindow     = 10_000
	// maxFindings ends the checking of steps, since only diag.Limit are shown.
	maxFindings = 4 * diag.Limit
)

func (c *settingsCheck) steps(def Definition) []template.Step {
	const field = "steps"
	var items []json.RawMessage
	switch {
	case len(def.Steps) > MaxStepsBytes:
		c.refuse(diag.InvalidStep, field, fmt.Sprintf("The steps take more than %d MB.", MaxStepsBytes>>20), "Pass long values as inputs.")
	case !utf8.Valid(def.Steps):
		c.refuse(diag.BadEncoding, field, "The steps are not valid UTF-8.", "Give them as UTF-8.")
	case json.Unmarshal(def.Steps, &items) != nil:
		c.refuse(diag.InvalidStep, field, "steps must be a JSON array.", `Write one such as [{"type": "click", "selectors": ["#next"]}].`)
	case len(items) == 0:
		c.refuse(diag.InvalidStep, field, "There are no steps.", "Add one, or leave steps out for a template that only runs a script.")
	case len(items) > MaxSteps:
		c.refuse(diag.InvalidStep, field, fmt.Sprintf("There are %d steps; the limit is %d.", len(items), MaxSteps), "Split them into several templates.")
		items = nil
	}
	if strings.TrimSpace(def.FixedTargetURL) == "" {
		c.refuse(diag.InvalidURL, "fixedTargetUrl", "Steps need a page to start at.", "Give its URL as fixedTargetUrl.")
	}
	steps := make([]template.Step, len(items))
	for i, item := range items {
		place, before := fmt.Sprintf("steps[%d]", i), len(c.diagnostics)
		if before > maxFindings {
			break
		}
		steps[i] = c.decodeStep(place, item)
		c.step(place+".", &steps[i], before)
		c.password(place+".value", steps[i], def.AllowLiteralPasswords)
	}
	return steps
}

// step checks the values of a step's fields, but for those already refused by a diagnostic since the one numbered from.
func (c *settingsCheck) step(prefix string, step *template.Step, from int) {
	decoding := slices.Clone(c.diagnostics[from:])
	refuse := func(field, message, suggestion string) {
		if !slices.ContainsFunc(decoding, func(d Diagnostic) bool { return strings.HasPrefix(prefix+field, d.Field) }) {
			c.refuse(diag.InvalidStep, prefix+field, message, suggestion)
		}
	}
	within := func(field string, value, least, most int) {
		if value < least || value > most {
			refuse(field, fmt.Sprintf("%s is %d; it must be from %d to %d.", field, value, least, most), "")
		}
	}
	oneOf := func(field string, value *string, choices ...string) {
		if *value = strings.ToLower(strings.TrimSpace(*value)); *value != "" && !slices.Contains(choices, *value) {
			refuse(field, fmt.Sprintf("There is no %s %s.", field, quote(*value)), "Use one of "+strings.Join(choices, ", ")+".")
		}
	}
	step.Selectors, step.Frame = c.selectors(prefix+"selectors", step.Selectors), c.selectors(prefix+"frame", step.Frame)
	if step.Selectors == nil && strings.Contains(stepForms[step.Type].needs, "selectors") {
		refuse("selectors", fmt.Sprintf("A %s step needs at least one selector.", step.Type), "")
	}
	longest := int(template.MaxTimeout.Milliseconds())
	within("timeoutMs", step.TimeoutMs, 0, longest)
	within("clicks", step.Clicks, 0, 3)
	if step.Tab != nil {
		within("tab", *step.Tab, 0, maxTab)
	}
	oneOf("button", &step.Button, "left", "right", "middle")
	oneOf("state", &step.State, "visible", "attached", "hidden")
	oneOf("vault", (*string)(&step.Vault), "username", "email", "password", "totp")
	if slot, _ := template.WholeSlot(step.Value); slot.Vault && step.Types() && step.Vault == "" {
		step.Vault, step.Value = template.VaultField(slot.Name), ""
	}
	oneOf("dialog", &step.Dialog, "accept", "dismiss")
	if step.Button == "left" {
		step.Button = ""
	}
	if step.DialogText != "" && step.Dialog == "" {
		step.Dialog = "accept"
	}
	switch step.Type {
	case template.Pause:
		within("durationMs", step.DurationMs, 1, longest)
	case template.Resize:
		within("width", step.Width, 1, maxWindow)
		within("height", step.Height, 1, maxWindow)
	case template.WaitForElement:
		if step.Condition = strings.TrimSpace(step.Condition); step.Condition != "" {
			if _, err := parser.ParseFunction("", "return async () => ("+step.Condition+"\n)", parser.WithDisableSourceMaps); err != nil {
				refuse("condition", "The condition is not a JavaScript expression.", `Write one such as elements.length === 3.`)
			}
		}
	case template.Press:
		if step.Key = keyName(step.Key); step.Key == "" {
			refuse("key", "The key is empty.", "Name one such as Enter or Control+a.")
		}
	case template.Check:
		if template.Placeholders(step.Value) == nil {
			oneOf("value", &step.Value, "true", "false")
		}
	case template.Navigate:
		if step.URL = strings.TrimSpace(step.URL); step.URL == "" {
			refuse("url", "The URL is empty.", "")
		} else {
			step.URL = c.link(prefix+"url", step.URL)
		}
	}
	if step.Value != "" && step.Values != nil {
		refuse("values", "The step has both value and values.", "Keep one.")
	}
	c.warnUndeclared(prefix+"value", step.Value+" "+strings.Join(step.Values, " "))
	for _, name := range template.Placeholders(strings.Join(step.Selectors, " ")) {
		if _, declared := c.inputs[name]; declared {
			c.report(diag.Warning, diag.MisplacedInput, prefix+"selectors", "{"+name+"} is not filled into selectors.",
				"Inputs go into a step's value or url, and to the script, which can find an element by them.")
		}
	}
}

func (c *settingsCheck) selectors(field string, given []string) []string {
	if len(given) > MaxSelectors {
		c.refuse(diag.InvalidStep, field, fmt.Sprintf("There are %d selectors; the limit is %d.", len(given), MaxSelectors), "Keep the best few.")
		return given
	}
	var checked []string
	for _, selector := range given {
		if selector = c.selector(field, selector, template.Browser); selector != "" {
			checked = append(checked, markXPath(selector))
		}
	}
	return checked
}

// markXPath names the engine of an XPath, since Playwright would read one that starts with / or ./ as CSS.
func markXPath(selector string) string {
	if bare := strings.TrimLeft(selector, "("); strings.HasPrefix(bare, "/") || strings.HasPrefix(bare, "./") {
		return "xpath=" + selector
	}
	return selector
}

// keyName gives common keys Playwright's spelling, which heeds letter case.
func keyName(chord string) string {
	const names = "Enter Tab Escape Backspace Delete Space Home End PageUp PageDown ArrowUp ArrowDown ArrowLeft ArrowRight Shift Control Alt Meta"
	aliases := map[string]string{"ctrl": "Control", "cmd": "Meta", "esc": "Escape", "return": "Enter", " ": "Space"}
	for name := range strings.FieldsSeq(names) {
		aliases[strings.ToLower(name)] = name
	}
	keys := strings.Split(chord, "+")
	for i, key := range keys {
		if name, ok := aliases[strings.ToLower(key)]; ok {
			keys[i] = name
		}
	}
	return strings.Join(keys, "+")
}

func (c *settingsCheck) password(field string, step template.Step, allowed bool) {
	if !step.TypesPassword() {
		return
	}
	const declare = `{"type": "string", "writeOnly": true}`
	names := template.Placeholders(step.Value)
	if i := slices.IndexFunc(names, func(name string) bool { _, declared := c.inputs[name]; return declared }); i >= 0 {
		if name := names[i]; !c.inputs[name].secret {
			c.report(diag.Warning, diag.SecretInput, field, "The input "+name+" is typed into a password field, but is not secret.",
				"Declare it as "+declare+", so that it is never shown or stored.")
		}
		return
	}
	severity := diag.Error
	if allowed {
		severity = diag.Warning
	}
	// A password may have braces, whose content must not be shown.
	c.diagnostics = slices.DeleteFunc(c.diagnostics, func(d Diagnostic) bool { return d.Field == field && d.Code == diag.UndeclaredInput })
	c.report(severity, diag.LiteralPassword, field, "The step types a password, and templates are files that get committed.",
		`Give "vault": "password" in place of the value, for a saved login. `+
			`Or write "{password}" as the value, and declare a secret input in inputSchema's properties: "password": `+declare+".")
}
