package emit

import (
	"cmp"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// valueType is what a JSON Schema says that all the languages of clients can say too. It may admit more than the schema does.
type valueType struct {
	// kind is a type of JSON Schema, or "record", or "union", or empty for any value. An "object" is a map of items.
	kind     string
	nullable bool
	// texts are the only values of a string, if it has a few.
	texts   []string
	items   *valueType
	choices []valueType
	record  *record
}

// record is an object with known members.
type record struct {
	Name, Doc string
	Members   []member
	// IsInput is set if it has all of a template's inputs.
	IsInput bool
}

type member struct {
	Key, Doc   string
	Type       valueType
	IsRequired bool
}

// typeSet gathers the records of all templates in a client.
type typeSet struct {
	names   scope
	Records []*record
	// defined has the type of each reference, by all the text that it leads to, so that templates share equal definitions.
	defined map[string]valueType
}

// schemaReader reads one schema.
type schemaReader struct {
	*typeSet
	root gjson.Result
}

func (s *typeSet) reader(schema []byte) schemaReader {
	return schemaReader{s, gjson.ParseBytes(schema)}
}

// typeOf gives name to the node's record, and begins with it the names of those within.
func (r schemaReader) typeOf(node gjson.Result, name string) valueType {
	return r.read(node, name, "")
}

// read is told the node's key in defined, if it is a reference's target.
func (r schemaReader) read(node gjson.Result, name, key string) valueType {
	keywords := node.Map()
	kinds := kindsOf(keywords)
	nullable := slices.Contains(kinds, "null")
	kinds = slices.DeleteFunc(kinds, func(kind string) bool { return kind == "null" })
	if ref := keywords["$ref"]; ref.Exists() {
		referred := r.refer(ref.Str, name)
		referred.nullable = referred.nullable && (nullable || kinds == nil)
		return referred
	}
	var choices []valueType
	for _, kind := range kinds {
		choices = append(choices, r.ofKind(kind, keywords, name, key, nullable))
	}
	if branches := slices.Concat(keywords["anyOf"].Array(), keywords["oneOf"].Array()); len(kinds) == 0 {
		for _, branch := range branches {
			if branch.Get("type").Str == "null" {
				nullable = true
				continue
			}
			choice := r.typeOf(branch, name)
			if choice.kind == "" {
				return valueType{}
			}
			nullable, choice.nullable = nullable || choice.nullable, false
			choices = append(choices, choice)
		}
	}
	switch len(choices) {
	case 0:
		return valueType{}
	case 1:
		choices[0].nullable = nullable
		return choices[0]
	}
	return valueType{kind: "union", nullable: nullable, choices: choices}
}

// kindsOf takes a schema that has only properties, items or a choice of texts to mean their type.
func kindsOf(keywords map[string]gjson.Result) (kinds []string) {
	for _, kind := range keywords["type"].Array() {
		kinds = append(kinds, kind.Str)
	}
	switch {
	case kinds != nil || keywords["$ref"].Exists():
		return kinds
	case keywords["properties"].Exists():
		return []string{"object"}
	case keywords["items"].Exists():
		return []string{"array"}
	case textsOf(keywords["enum"]) != nil:
		return []string{"string"}
	}
	return nil
}

func textsOf(enum gjson.Result) (texts []string) {
	for _, choice := range enum.Array() {
		if choice.Type != gjson.String {
			return nil
		}
		texts = append(texts, choice.Str)
	}
	return texts
}

func (r schemaReader) ofKind(kind string, keywords map[string]gjson.Result, name, key string, nullable bool) valueType {
	made := valueType{kind: kind}
	switch {
	case kind == "string":
		made.texts = textsOf(keywords["enum"])
	case kind == "array" && !keywords["prefixItems"].Exists():
		made.items = new(r.typeOf(keywords["items"], name+"Item"))
	case kind == "object" && len(keywords["properties"].Map()) > 0:
		made = valueType{kind: "record", record: r.newRecord(name, keywords["description"].Str)}
		if key != "" {
			// Its members may lead back to it.
			r.defined[key] = valueType{kind: made.kind, record: made.record, nullable: nullable}
		}
		for quoted, property := range keywords["properties"].ForEach {
			isRequired := slices.ContainsFunc(keywords["required"].Array(), func(each gjson.Result) bool { return each.Str == quoted.Str })
			r.addMember(made.record, quoted.Str, property, isRequired)
		}
	case kind == "object" && !keywords["patternProperties"].Exists():
		made.items = new(r.typeOf(keywords["additionalProperties"], name+"Value"))
	default:
		made.items = &valueType{}
	}
	return made
}

func (s *typeSet) newRecord(name, doc string) *record {
	made := &record{Name: s.names.take(name), Doc: oneLine(doc)}
	s.Records = append(s.Records, made)
	return made
}

func (r schemaReader) addMember(to *record, key string, property gjson.Result, isRequired bool) {
	doc := cmp.Or(property.Get("description").Str, property.Get("title").Str)
	to.Members = append(to.Members, member{key, oneLine(doc), r.typeOf(property, to.Name+pascalCase(key)), isRequired})
}

func (r schemaReader) refer(ref, name string) valueType {
	var key strings.Builder
	r.spellOut(ref, &key, map[string]bool{})
	if known, ok := r.defined[key.String()]; ok {
		return known
	}
	if ref != "#" {
		name = pascalCase(path.Base(ref))
	}
	// A list or a map that holds itself holds any value.
	r.defined[key.String()] = valueType{}
	referred := r.read(r.target(ref), name, key.String())
	r.defined[key.String()] = referred
	return referred
}

// target is absent for a reference that is no pointer into this schema.
func (r schemaReader) target(ref string) gjson.Result {
	pointer, _ := url.PathUnescape(ref)
	node, steps := r.root, strings.Split(pointer, "/")
	if steps[0] != "#" {
		return gjson.Result{}
	}
	for _, step := range steps[1:] {
		node = node.Get(gjson.Escape(strings.NewReplacer("~1", "/", "~0", "~").Replace(step)))
	}
	return node
}

// spellOut writes a reference, its target, and all to which that refers.
func (r schemaReader) spellOut(ref string, out *strings.Builder, seen map[string]bool) {
	if seen[ref] {
		return
	}
	seen[ref] = true
	text := r.target(ref).Raw
	out.WriteString(ref + text)
	for _, rest := range strings.Split(text, `"$ref"`)[1:] {
		r.spellOut(gjson.Parse(strings.TrimLeft(rest, ": \t\r\n")).Str, out, seen)
	}
}
