package schema

import (
	"encoding/json"
	"regexp"

	"github.com/tidwall/gjson"
)

// publisher copies what describes data from an outputSchema, for clients that check each result again. Their validators differ from
// ours in patterns, formats and drafts, and one that throws takes all tools with it. So the copy only ever admits more than the original.
type publisher struct {
	root gjson.Result
}

var definitionRef = regexp.MustCompile(`^#(?:/(\$defs|definitions)/([\w-]+))?$`)

// dataPointer is where the copy is in the Envelope.
const dataPointer = "#/properties/data"

func (p publisher) schema(node gjson.Result) object {
	copied := object{}
	keywords := node.Map()
	// A part with an id of its own has other references.
	if keywords["$id"].Exists() && node.Raw != p.root.Raw {
		return copied
	}
	for keyword, value := range keywords {
		switch keyword {
		case "title", "description":
			copied[keyword] = value.String()
		case "$defs", "definitions":
			copied[keyword] = p.each(value)
		default:
			// In older drafts, what stands beside a reference does not count.
			if !keywords["$ref"].Exists() {
				p.describe(copied, keywords, keyword)
			}
		}
	}
	if ref := definitionRef.FindStringSubmatch(keywords["$ref"].Str); ref != nil && (ref[1] == "" || p.root.Map()[ref[1]].Map()[ref[2]].Exists()) {
		copied["$ref"] = dataPointer + ref[0][1:]
	}
	return copied
}

func (p publisher) describe(copied object, keywords map[string]gjson.Result, keyword string) {
	switch value := keywords[keyword]; keyword {
	case "type", "required", "enum":
		if len(value.Array()) > 0 {
			copied[keyword] = json.RawMessage(value.Raw)
		}
	case "properties":
		properties := p.each(value)
		// Where the data has no such member, Ajv checks the one that every JavaScript object inherits.
		for _, name := range []string{"constructor", "toString", "valueOf"} {
			if properties[name] != nil {
				properties[name] = object{}
			}
		}
		copied[keyword] = properties
	case "items", "additionalProperties":
		// Beside these, the keyword is only about the other items or members.
		if value.IsObject() && !keywords["prefixItems"].Exists() && !keywords["patternProperties"].Exists() {
			copied[keyword] = p.schema(value)
		}
	case "allOf", "anyOf", "oneOf":
		var branches []object
		for _, branch := range value.Array() {
			branches = append(branches, p.schema(branch))
		}
		// Branches that admit more may overlap.
		if keyword != "oneOf" {
			copied[keyword] = branches
		} else if !keywords["anyOf"].Exists() {
			copied["anyOf"] = branches
		}
	}
}

func (p publisher) each(schemas gjson.Result) object {
	copies := object{}
	for name, node := range schemas.Map() {
		copies[name] = p.schema(node)
	}
	return copies
}
