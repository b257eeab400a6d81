package emit

import (
	"maps"
	"slices"
	"strings"

	"apimemcp/runtime/template"
)

// callObjects is the JSON of a template's calls as the Node program takes them.
func callObjects(t *template.Template, inputs []input) (string, error) {
	type object struct {
		template.Call
		// As text and as pairs, since JavaScript would round numbers and reorder names.
		JSON    string      `json:"json,omitempty"`
		Form    [][2]string `json:"form,omitempty"`
		GraphQL bool        `json:"graphQL,omitempty"`
		SignsIn bool        `json:"signsIn,omitempty"`
	}
	isSecret := func(name string) bool {
		return slices.ContainsFunc(inputs, func(in input) bool { return in.Name == name && in.Variable != "" })
	}
	objects := make([]object, len(t.Calls))
	for i, call := range t.Calls {
		objects[i] = object{Call: call, JSON: string(call.JSON), GraphQL: call.GraphQL() != nil, SignsIn: call.SignsIn(isSecret)}
		objects[i].Writes = call.MayWrite()
		for _, field := range call.Form {
			objects[i].Form = append(objects[i].Form, [2]string{field.Name, field.Value})
		}
	}
	return readableJSON(objects)
}

// readsHTML reports whether a request template's Node program needs an HTML parser.
func readsHTML(t *template.Template) bool {
	return t.Calls != nil && (t.Script.Code != "" || slices.ContainsFunc(t.Calls, func(call template.Call) bool {
		return slices.ContainsFunc(slices.Collect(maps.Values(call.Capture)), func(capture template.Capture) bool { return capture.Selector != "" })
	}))
}

// callLine is Markdown that names a call and what it captures.
func callLine(call template.Call) string {
	line := markdownSpan(call.Method + " " + call.URL)
	if len(call.Capture) > 0 {
		line += ", which gives " + markdownSpan(strings.Join(slices.Sorted(maps.Keys(call.Capture)), ", "))
	}
	return line
}

// savedSecret is a part of a login that a run sends.
type savedSecret struct{ Origin, Name, Command, Variable string }

func savedSecrets(t *template.Template) (secrets []savedSecret) {
	for _, use := range t.VaultUses() {
		if t.SignInBy != nil && slices.ContainsFunc(t.SignInBy.Calls, func(call template.Call) bool { _, ok := call.Capture[string(use.Field)]; return ok }) {
			continue
		}
		secret := savedSecret{use.Site, string(use.Field), "apimemcp login " + shellWord(use.Site), template.LoginVariable(use.Field)}
		if use.Field == template.VaultBasic {
			secret.Variable = template.LoginVariable(template.VaultUsername) + ", " + template.LoginVariable(template.VaultPassword)
		} else if use.Field.IsToken() {
			secret.Command += " --token " + secret.Name
		}
		secrets = append(secrets, secret)
	}
	return secrets
}
