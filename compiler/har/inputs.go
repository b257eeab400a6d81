package har

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"apimemcp/compiler/words"
	"apimemcp/runtime/template"
)

// input is a value that the caller gives.
type input struct {
	name  string
	field field
	// seen has the field in each sample.
	seen                                     []field
	typed                                    *Typed
	required, hasDefault, secret, unexampled bool
	// isFilter has its recorded values shown in its description, since as examples they would narrow the samples.
	isFilter bool
}

// sharing finds the input that already stands for the same thing.
func (b *builder) sharing(in *input) *input {
	const shortest = 3
	at := slices.IndexFunc(b.inputs, func(old *input) bool {
		if in.typed != nil || old.typed != nil {
			return in.typed == old.typed
		}
		sameKind := old.field.name == in.field.name && (in.field.place != inPath || old.name == in.name)
		return old.field.value == in.field.value && in.field.value != "" && old.secret == in.secret && (sameKind || (len(in.field.value) >= shortest && old.required))
	})
	if at < 0 {
		return nil
	}
	return b.inputs[at]
}

// repeats reports whether a body only says again what the query has under the same name.
func (in *input) repeats(other *input) bool {
	return in.field.name == other.field.name && other.field.place == inQuery && in.field.place == inForm &&
		slices.EqualFunc(in.seen, other.seen, func(a, b field) bool { return a.value == b.value })
}

func (b *builder) declare(in *input) parts {
	if shared := b.sharing(in); shared != nil && (in.typed != nil || in.secret || in.repeats(shared)) {
		if in.field.place == inJSON && in.field.isText() && shared.kind() != "string" {
			return slot(shared.name + ":text")
		}
		return slot(shared.name)
	}
	in.name = b.unique(inputName(in.name, "value"))
	b.inputs = append(b.inputs, in)
	return slot(in.name)
}

func (b *builder) unique(name string) string {
	name = words.Numbered(name, "", func(name string) bool { return b.names[template.InputVariable(name)] })
	b.names[template.InputVariable(name)] = true
	return name
}

var notInName = pattern(`[^\w-]+`)

// inputName keeps as much of a field's name as an input's can have.
func inputName(name, fallback string) string {
	const longest = 40
	name = strings.TrimRight(strings.TrimLeft(notInName().ReplaceAllString(name, "_"), "_-0123456789"), "_-")
	return cmp.Or(name[:min(len(name), longest)], fallback)
}

// pathInputName makes userId of /users/7, and owner and repo of /repos/ann/tea.
func pathInputName(c *call, f field) string {
	i, segments := f.index(), c.operation.segments
	isName := func(i int) bool { return i >= 0 && i < len(segments) && c.isSlug(i) && !isID(c.segments[i]) }
	noun := i - 1
	if isName(i) && isName(i+1) {
		return "owner"
	} else if isName(i) && isName(noun) {
		noun--
	}
	switch isBare := noun < 0 || segments[noun] == wildcard || versionWord().MatchString(segments[noun]); {
	case isName(i) && (isBare || words.Singular(segments[noun]) == segments[noun]):
		return "name"
	case isBare:
		return "id"
	}
	name := words.ASCII(words.Singular(segments[noun]))
	if isID(f.value) {
		name = append(name, "id")
	}
	return words.Camel(name)
}

// kind is the JSON type that fits every sample, or empty if none does.
func (in *input) kind() string {
	var kinds []string
	for _, f := range append([]field{in.field}, in.seen...) {
		kind := "string"
		switch {
		case f.list != nil:
			return "array"
		case f.place == inJSON:
			kind = kindOf(gjson.Parse(f.raw))
			// A price that happened to be whole must still take a fraction.
			if kind == "number" && !strings.ContainsAny(f.raw, ".eE") && (idName().MatchString(f.name) || pagingName().MatchString(f.name) || len(f.raw) > 15) {
				kind = "integer"
			}
		case in.typed == nil && integer().MatchString(f.value) && pagingName().MatchString(f.name):
			kind = "integer"
		}
		if kind != "null" && !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	if len(kinds) == 1 {
		return kinds[0]
	}
	return ""
}

func (in *input) recorded() json.RawMessage {
	switch f := in.field; {
	case f.place == inJSON:
		return json.RawMessage(f.raw)
	case in.kind() == "integer":
		return json.RawMessage(f.value)
	case in.kind() == "array":
		if f.list == nil {
			f.list = []string{f.value}
		}
		list, _ := template.JSON(f.list, "") // Strings always encode.
		return list
	}
	return quote(in.field.value)
}

func (in *input) suchAs() string {
	const most, longest = 4, 80
	var values []string
	for _, f := range in.seen {
		if f.value != "" && len(f.value) <= longest && len(values) < most && !slices.Contains(values, f.value) {
			values = append(values, f.value)
		}
	}
	if values == nil {
		return ""
	}
	return "Such as " + strings.Join(values, " or ")
}

func (b *builder) inputSchema() json.RawMessage {
	type property struct {
		Type        string            `json:"type,omitempty"`
		Description string            `json:"description,omitempty"`
		WriteOnly   bool              `json:"writeOnly,omitempty"`
		Default     json.RawMessage   `json:"default,omitempty"`
		Examples    []json.RawMessage `json:"examples,omitempty"`
	}
	const longestExample = 2000
	declared := struct {
		Type       string              `json:"type"`
		Properties map[string]property `json:"properties"`
		Required   []string            `json:"required,omitempty"`
	}{"object", map[string]property{}, nil}
	for _, in := range b.inputs {
		described, value := property{Type: in.kind(), WriteOnly: in.secret}, in.recorded()
		switch {
		case in.secret || string(value) == "null":
		case in.isFilter:
			described.Description = in.suchAs()
		case in.hasDefault:
			described.Default = value
		case !in.unexampled && len(value) <= longestExample:
			described.Examples = []json.RawMessage{value}
		}
		if declared.Properties[in.name] = described; in.required && string(value) != "null" {
			declared.Required = append(declared.Required, in.name)
		}
	}
	if b.inputs == nil {
		return nil
	}
	text, _ := template.JSON(declared, "") // The values were read as JSON.
	return text
}

func kindOf(value gjson.Result) string {
	switch {
	case value.IsArray():
		return "array"
	case value.IsObject():
		return "object"
	}
	return map[gjson.Type]string{gjson.String: "string", gjson.Number: "number", gjson.True: "boolean", gjson.False: "boolean", gjson.Null: "null"}[value.Type]
}
