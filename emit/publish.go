package emit

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/schema"
	"apimemcp/runtime/template"
)

// An id is the one field that is written without quoting: into paths, commands and comments.
var plainID = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]*$`)

// publish returns a copy of a template that is fit for files that get committed.
func publish(t *template.Template) (*template.Template, error) {
	if !plainID.MatchString(t.ID) {
		return nil, fault.New(fault.InvalidInput, "The template id %q cannot name a file. Use letters, digits and hyphens.", t.ID)
	}
	public := *t
	public.SampleURLs = slices.Clone(t.SampleURLs)
	for i, sample := range public.SampleURLs {
		public.SampleURLs[i] = template.RedactURL(sample)
	}
	if err := withholdPasswords(&public); err != nil {
		return nil, fmt.Errorf("generate the files of %s: %w", t.ID, err)
	}
	public.Followed = slices.Clone(t.Followed)
	for i, followed := range t.Followed {
		var err error
		if public.Followed[i], err = publish(followed); err != nil {
			return nil, err
		}
	}
	if t.SignInBy != nil {
		var err error
		public.SignInBy, err = publish(t.SignInBy)
		return &public, err
	}
	return &public, nil
}

// withholdPasswords replaces each password that an older recording types by a secret input.
func withholdPasswords(t *template.Template) error {
	inputs, err := schema.ParseInputs(t.InputSchema)
	if err != nil {
		return err
	}
	declared := func(name string) bool { return inputs.Properties[name] != nil }
	taken := map[string]bool{}
	for name := range inputs.Properties {
		taken[strings.ToLower(name)] = true
	}
	names := map[string]string{}
	for _, step := range t.Steps {
		if !step.SpellsOutPassword(declared) || names[step.Value] != "" {
			continue
		}
		name := "password"
		for n := 2; taken[name]; n++ {
			name = "password" + strconv.Itoa(n)
		}
		names[step.Value], taken[name] = name, true
		if t.InputSchema, err = withSecret(t.InputSchema, name); err != nil {
			return err
		}
	}
	t.Steps = slices.Clone(t.Steps)
	for i, step := range t.Steps {
		// The same value may be typed again, into a field whose selectors do not say what it is.
		if name := names[step.Value]; name != "" && step.Types() {
			t.Steps[i].Value = "{" + name + "}"
		}
	}
	return nil
}

func withSecret(inputSchema json.RawMessage, name string) (json.RawMessage, error) {
	members := map[string]json.RawMessage{"type": []byte(`"object"`), "properties": []byte("{}")}
	if inputSchema != nil {
		if err := json.Unmarshal(inputSchema, &members); err != nil {
			return nil, err
		}
	}
	var properties map[string]json.RawMessage
	if err := json.Unmarshal(members["properties"], &properties); err != nil {
		return nil, err
	}
	properties[name] = []byte(`{"type":"string","writeOnly":true}`)
	members["properties"], _ = json.Marshal(properties) // Each was just read as JSON.
	return json.Marshal(members)
}
