package recording

import (
	"cmp"
	"slices"
	"strings"

	"apimemcp/compiler/words"
	"apimemcp/runtime/template"
)

type property struct {
	Type      string    `json:"type"`
	Title     string    `json:"title,omitempty"`
	Items     *property `json:"items,omitempty"`
	Default   any       `json:"default,omitempty"`
	Examples  []any     `json:"examples,omitempty"`
	WriteOnly bool      `json:"writeOnly,omitempty"`
}

var (
	word = lazy(`[A-Z]+[a-z]*|[a-z]+|[0-9]+`)
	// camelJoint is where a capital begins a word.
	camelJoint = lazy(`([a-z])([A-Z])`)
)

// makeInputs replaces each typed value by an input, and returns the values of the secret ones.
func (im *importer) makeInputs() secrets {
	var found secrets
	for _, a := range im.actions {
		if a.typesSecret() {
			found = append(found, a.Value)
		}
	}
	im.takeLogin()
	properties, taken, secretNames := map[string]property{}, map[string]bool{}, map[string]string{}
	var required, public []string
	for i := range im.actions {
		a := &im.actions[i]
		value := a.Value
		if a.Vault != "" {
			continue
		}
		if a.Type == template.Fill && value == "" {
			a.Type = template.Clear
		}
		if !takesValue(*a) {
			continue
		}
		name, secret := secretNames[value], found.areIn(value)
		if name == "" {
			name = unique(a.inputName(found), taken)
			declared := property{Type: "string", Title: a.called().named(found, byLabel, byRole), WriteOnly: secret}
			var recorded any = value
			if a.Values != nil {
				declared.Type, declared.Items, recorded = "array", &property{Type: "string"}, a.Values
			}
			switch {
			case secret:
				secretNames[value], required = name, append(required, name)
			case a.Type == template.Upload:
				required = append(required, name)
			case im.requiresAll:
				declared.Examples, required = []any{recorded}, append(required, name)
			default:
				declared.Default, public = recorded, append(public, name)
			}
			properties[name] = declared
			im.inputs = append(im.inputs, Input{Name: name, Value: recorded, Secret: secret, Chosen: a.Type == template.Select || a.Type == template.Upload})
		}
		a.Value, a.Values = "{"+name+"}", nil
	}
	if len(properties) > 0 {
		im.InputSchema = encode(struct {
			Type       string              `json:"type"`
			Properties map[string]property `json:"properties"`
			Required   []string            `json:"required,omitempty"`
		}{"object", properties, required})
	}
	if public != nil {
		advice := "A recording does not mark password fields: if"
		if im.marksSecrets {
			advice = "If"
		}
		im.Warnings = append(im.Warnings, "What was typed is stored as the default of "+strings.Join(public, ", ")+
			". "+advice+` one of these is secret, replace its default by "writeOnly": true.`)
	}
	im.escapeBraces(properties)
	return found
}

func (a action) typesSecret() bool {
	return takesValue(a) && a.Type != template.Upload && a.Value != "" && (a.secret != "" || isSecret(a.called(), a.Value))
}

func takesValue(a action) bool {
	return slices.Contains([]template.StepType{template.Fill, template.Type, template.Select, template.Upload}, a.Type)
}

// escapeBraces keeps a recorded URL that happens to hold an input's name in braces from being filled in.
func (im *importer) escapeBraces(properties map[string]property) {
	escaped := map[string]string{}
	for name := range properties {
		escaped[name] = "%7B" + name + "%7D"
	}
	im.StartURL = template.FillText(im.StartURL, escaped)
	for i := range im.actions {
		im.actions[i].URL = template.FillText(im.actions[i].URL, escaped)
	}
}

// named gives what the first selector of these ranks calls the element.
func (e element) named(withheld secrets, ranks ...rank) string {
	for _, wanted := range ranks {
		if i := slices.IndexFunc(e, func(s selector) bool { return s.rank == wanted && s.name != "" && !withheld.areIn(s.name) }); i >= 0 {
			return e[i].name
		}
	}
	return ""
}

func (e element) inputName(withheld secrets) string {
	const maxWords = 4
	for _, ranks := range [][]rank{{byName}, {byLabel, byRole}, {byID}, {byTestID}, {byPath}} {
		text := e.named(withheld, ranks...)
		parts := word().FindAllString(text, -1)
		if len(parts) == 0 || len(parts) > maxWords || len(text) > 40 || parts[0][0] <= '9' || strings.ContainsFunc(text, func(r rune) bool { return r > '~' }) {
			continue
		}
		return words.Camel(parts)
	}
	if e.isSecret() {
		return "secret"
	}
	return ""
}

func unique(wanted string, taken map[string]bool) string {
	name := words.Numbered(cmp.Or(wanted, "field"), "", func(name string) bool { return taken[strings.ToLower(name)] })
	taken[strings.ToLower(name)] = true
	return name
}
