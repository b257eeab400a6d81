package engine

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/tidwall/gjson"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/schema"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// remembered bounds what is kept for each template, since a server sees every draft of one.
const remembered = 4096

// parsedInputs holds each inputSchema by its text.
var parsedInputs, _ = lru.New[string, schema.Inputs](remembered)

// InputsOf returns a template's declared inputs, which the caller must not change.
func InputsOf(compiled *template.Template) (schema.Inputs, error) {
	if known, ok := parsedInputs.Get(string(compiled.InputSchema)); ok {
		return known, nil
	}
	inputs, err := schema.ParseInputs(compiled.InputSchema)
	if err == nil {
		parsedInputs.Add(string(compiled.InputSchema), inputs)
	}
	return inputs, err
}

// fillInputs resolves the request's inputs, puts them into the plan and returns the URL to load.
func (p *plan) fillInputs(request Request, options Options) (rawURL string, err error) {
	compiled := p.Template
	rawURL = request.URL
	if compiled.InputSchema == nil && request.Input == nil {
		return cmp.Or(rawURL, compiled.FixedTargetURL), nil
	}
	inputs, err := InputsOf(compiled)
	if err != nil {
		return "", err
	}
	unused := unusedInputs(compiled, inputs, request.URL)
	if err := refuseUnused(compiled, unused, inputs, request); err != nil {
		return "", err
	}
	values, err := inputs.Waiving(unused).Resolve(request.Input, secretSource(compiled, request.URL, options), placeholders(compiled, request.URL == ""))
	if err != nil {
		return "", err
	}
	p.Input, p.Values = values.Argument(), values
	texts := values.Texts()
	for name, text := range texts {
		if inputs.IsSecret(name) {
			p.secrets = append(p.secrets, text)
		}
	}
	if rawURL == "" {
		if rawURL, err = fillURL(compiled.FixedTargetURL, texts); err != nil {
			return "", err
		}
	}
	compiled.Steps = slices.Clone(compiled.Steps)
	isLeftOut := func(name string) bool {
		_, isDeclared := inputs.Properties[name]
		return isDeclared && values[name] == nil
	}
	for i, step := range compiled.Steps {
		if step.IfGiven && slices.ContainsFunc(step.Placeholders(), isLeftOut) {
			compiled.Steps[i].IsSkipped = true
		} else if err := fillStep(&compiled.Steps[i], values, texts); err != nil {
			return "", err
		}
	}
	return rawURL, nil
}

// unusedInputs lists the declared inputs that can make no difference to a run.
func unusedInputs(compiled *template.Template, inputs schema.Inputs, rawURL string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(inputs.Properties)), func(name string) bool { return compiled.UsesInput(name, rawURL == "") })
}

// refuseUnused keeps a caller from taking the data for that of an input which was dropped.
func refuseUnused(compiled *template.Template, unused []string, inputs schema.Inputs, request Request) error {
	if len(unused) == 0 {
		return nil
	}
	// Resolve says what else is wrong with the input.
	given, _ := schema.Coerce(inputs.Schema, request.Input)
	for _, name := range unused {
		switch {
		case gjson.GetBytes(given, name).Type == gjson.Null:
		case compiled.UsesInput(name, true):
			return fault.New(fault.InvalidInput, "The input %s only fills the template's own URL, which the URL given replaces. Give one or the other.", name)
		default:
			return fault.New(fault.InvalidInput, "The input %s would change nothing, since the template does not use it. "+
				"Leave it out, or use it in the template: as {%[1]s}, or from the script's argument.", name)
		}
	}
	return nil
}

// UsedInput is an example of an input without what a run at rawURL, or at the fixed target, would refuse as unused.
func UsedInput(compiled *template.Template, rawURL string, example json.RawMessage) json.RawMessage {
	inputs, err := InputsOf(compiled)
	unused := unusedInputs(compiled, inputs, rawURL)
	var values schema.Values
	if err != nil || len(unused) == 0 || json.Unmarshal(example, &values) != nil {
		return example
	}
	maps.DeleteFunc(values, func(name string, _ json.RawMessage) bool { return slices.Contains(unused, name) })
	used, _ := json.Marshal(values)
	return used
}

// IsOnSite reports whether a URL is within a template's domain.
func IsOnSite(compiled *template.Template, rawURL string) bool {
	target, err := web.ParseURL(rawURL)
	return err == nil && template.Covers(compiled.Domain, target.Hostname())
}

// secretSource gives secrets from the environment only to runs on the template's own site,
// and never to a template that someone else wrote, which could ask for any of them.
func secretSource(compiled *template.Template, rawURL string, options Options) func(name string) string {
	if options.NoEnvironment || compiled.Allowlist != nil || (rawURL != "" && !IsOnSite(compiled, rawURL)) {
		return func(string) string { return "" }
	}
	return func(name string) string { return os.Getenv(template.InputVariable(name)) }
}

func placeholders(compiled *template.Template, usesFixedURL bool) []string {
	switch {
	case compiled.Calls != nil:
		return compiled.NeededByCalls()
	case usesFixedURL:
		return compiled.NeededBySteps(compiled.FixedTargetURL)
	}
	return compiled.NeededBySteps("")
}

func fillURL(pattern string, texts map[string]string) (string, error) {
	// No escape keeps a browser from reading these segments as a way up the path.
	dotSegments := func(url string) (count int) {
		path, _, _ := strings.Cut(strings.Replace(url, "#", "?", 1), "?")
		for segment := range strings.SplitSeq(path, "/") {
			if segment == "." || segment == ".." {
				count++
			}
		}
		return count
	}
	filled := template.FillURL(pattern, texts)
	if dotSegments(filled) > dotSegments(pattern) {
		return "", fault.New(fault.InvalidInput, `An input in a URL's path cannot be "." or "..".`)
	}
	return filled, nil
}

func fillStep(step *template.Step, values schema.Values, texts map[string]string) (err error) {
	takesList := step.Type == template.Select || step.Type == template.Upload
	patterns, isFilled := step.Values, template.Placeholders(step.Value) != nil
	if takesList && patterns == nil && isList(values, step.Value) {
		patterns, step.Value = []string{step.Value}, ""
	}
	step.Value, step.Values = template.FillText(step.Value, texts), patterns[:0:0]
	for _, pattern := range patterns {
		if isList(values, pattern) {
			step.Values = append(step.Values, schema.TextsOf(values[pattern[1:len(pattern)-1]])...)
		} else {
			step.Values = append(step.Values, template.FillText(pattern, texts))
		}
	}
	if step.Type == template.Check && isFilled {
		if step.Value, err = checkState(step.Value); err != nil {
			return err
		}
	}
	step.URL, err = fillURL(step.URL, texts)
	return err
}

// checkState refuses what is neither yes nor no, rather than tick a box on a guess.
func checkState(value string) (string, error) {
	switch strings.ToLower(strings.TrimSpace(value)) {
	case "true", "yes", "on", "1":
		return "true", nil
	case "false", "no", "off", "0":
		return "false", nil
	}
	return "", fault.New(fault.InvalidInput, "The input of a check step must be true or false.")
}

// isList reports whether pattern is nothing but the placeholder of an input that is an array.
func isList(values schema.Values, pattern string) bool {
	names := template.Placeholders(pattern)
	return len(names) == 1 && pattern == "{"+names[0]+"}" && strings.HasPrefix(string(values[names[0]]), "[")
}
