package emit

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"apimemcp/runtime/schema"
	"apimemcp/runtime/shape"
	"apimemcp/runtime/template"
)

// component is an author's schema as it must read under components/schemas/<name>.
func component(declared json.RawMessage, name string) object {
	root, ok := template.Decoded(declared).(object)
	if !ok {
		return object{}
	}
	delete(root, "$schema")
	delete(root, "$id")
	rebase(root, "#/components/schemas/"+name)
	return root
}

// rebase mends references within a schema, which would otherwise start at the document's root.
func rebase(node any, base string) {
	switch node := node.(type) {
	case object:
		if target, _ := node["$ref"].(string); target == "#" || strings.HasPrefix(target, "#/") {
			node["$ref"] = base + target[1:]
		}
		for _, member := range node {
			rebase(member, base)
		}
	case []any:
		for _, item := range node {
			rebase(item, base)
		}
	}
}

// inputSchema requires what a run requires, and suggests no value for a secret.
func inputSchema(t *template.Template, inputs []input, name string) object {
	root := component(t.InputSchema, name)
	root["type"] = "object"
	delete(root, "examples")
	delete(root, "required")
	properties, _ := root["properties"].(object)
	var required []string
	for _, in := range inputs {
		if property, ok := properties[in.Name].(object); ok && in.Variable != "" {
			delete(property, "default")
			delete(property, "examples")
		}
		if in.Required {
			required = append(required, in.Name)
			root["required"] = required
		}
	}
	return root
}

func dataSchema(t *template.Template, name string) object {
	switch {
	case t.OutputSchema != nil:
		return component(t.OutputSchema, name)
	case t.Shape == nil:
		return object{"description": "What the template's script returns. Give it an outputSchema, or samples, to have this typed."}
	}
	inferred := typesOf(shape.WithDetails(t), false)
	inferred["description"] = "The types are those of the template's samples. Data that departs from them has meta.drift."
	return inferred
}

// typesOf lets every field be null or absent, as scraped ones often are on a page that no sample was like.
func typesOf(seen *template.Shape, isField bool) object {
	var types []string
	for kind := range strings.FieldsSeq(strings.NewReplacer("blank", "string", "empty", "array").Replace(seen.Is)) {
		if !slices.Contains(append(types, "absent", "unfilled", "null"), kind) {
			types = append(types, kind)
		}
	}
	if types == nil {
		return object{}
	}
	described := object{}
	if slices.Contains(types, "array") {
		if described["items"] = (object{}); seen.Items != nil {
			described["items"] = typesOf(seen.Items, false)
		}
	}
	if properties := (object{}); seen.Fields != nil {
		for name, field := range seen.Fields {
			properties[name] = typesOf(field, true)
		}
		described["properties"] = properties
	} else if slices.Contains(types, "object") {
		described["additionalProperties"] = true
	}
	if isField || strings.Contains(seen.Is, "null") {
		types = append(types, "null")
	}
	if described["type"] = types; len(types) == 1 {
		described["type"] = types[0]
	}
	return described
}

// verifiedExample is the template's first sample: the body that asks for it, and the reply.
func verifiedExample(api API) (sent, received object) {
	t := api.Template
	if api.Example == nil || api.Example.Output == "" {
		return nil, nil
	}
	sent = object{}
	if len(t.SampleURLs) > 0 {
		sent["url"] = template.RedactURL(t.SampleURLs[0])
	}
	declared, _ := schema.ParseInputs(t.InputSchema) // The compiler found it valid.
	if examples := declared.ExampleInputs(); examples != nil {
		values, _ := template.Decoded(examples[0]).(object)
		maps.DeleteFunc(values, func(name string, _ any) bool { return declared.IsSecret(name) })
		sent["input"] = values
	}
	data := shape.WithoutNotes(template.Decoded([]byte(api.Example.Output)))
	// Shortening can break a rule such as minItems.
	if text, _ := json.Marshal(data); t.OutputSchema != nil {
		if violations, _ := schema.Violations(t.OutputSchema, text); violations != nil {
			return sent, nil
		}
	}
	return sent, object{"success": true, "data": data, "meta": object{"url": publicURL(api.Example.URL), "templateId": t.ID}}
}
