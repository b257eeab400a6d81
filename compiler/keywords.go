package compiler

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"apimemcp/compiler/diag"
	"apimemcp/runtime/fault"
)

// A validator ignores a keyword that it does not know, or that is for another type than the value's.
var (
	typeNames   = strings.Fields("array boolean integer null number object string")
	annotations = strings.Fields("title description default examples deprecated readOnly writeOnly format contentEncoding contentMediaType contentSchema " +
		"$schema $id $anchor $dynamicAnchor $recursiveAnchor $vocabulary $comment $defs definitions")
	anyTypeKeywords = strings.Fields("type enum const $ref $dynamicRef $recursiveRef allOf anyOf oneOf not if then else")
	typeKeywords    = map[string][]string{
		"array": strings.Fields("items prefixItems additionalItems unevaluatedItems contains minContains maxContains minItems maxItems uniqueItems"),
		"object": strings.Fields("properties patternProperties additionalProperties unevaluatedProperties propertyNames required " +
			"dependentRequired dependentSchemas dependencies minProperties maxProperties"),
		"string": strings.Fields("minLength maxLength pattern"),
		"number": strings.Fields("minimum maximum exclusiveMinimum exclusiveMaximum multipleOf"),
	}
	keywords = slices.Concat(anyTypeKeywords, typeKeywords["array"], typeKeywords["object"], typeKeywords["string"], typeKeywords["number"], annotations)
	// companions are keywords that do nothing without another.
	companions = map[string]string{"then": "if", "else": "if", "minContains": "contains", "maxContains": "contains"}
	// The values of schemaMaps are objects of schemas, and those of schemaHolders a schema or an array of them.
	schemaMaps    = strings.Fields("properties patternProperties dependentSchemas dependencies $defs definitions")
	schemaHolders = strings.Fields("allOf anyOf oneOf not if then else items prefixItems additionalItems unevaluatedItems contains " +
		"additionalProperties unevaluatedProperties propertyNames")
	// inputFormats are those that change how an input is treated.
	inputFormats = strings.Fields("date date-time time password")
)

// keywordCheck finds what a valid schema says in vain.
type keywordCheck struct {
	*settingsCheck
	isInput bool
	// dialect is the root's $schema.
	dialect string
}

func (c *settingsCheck) keywords(field string, root map[string]any) {
	check, before := keywordCheck{settingsCheck: c, isInput: field == "inputSchema"}, len(c.diagnostics)
	check.dialect, _ = root["$schema"].(string)
	check.walk(field, root)
	// An inputSchema always refuses the names that it lacks.
	if !check.isInput && len(c.diagnostics) == before && !constrains(root) {
		c.warnIneffective(field, field+" checks nothing: any data fits it.",
			`Say what the data must be, as in {"type": "array", "minItems": 1, "items": {"required": ["name"]}}, or leave it out.`)
	}
}

func (c *settingsCheck) warnIneffective(field, message, suggestion string) {
	severity := diag.Error
	if slices.Contains(c.storedSchemas, strings.SplitN(field, ".", 2)[0]) {
		severity = diag.Warning
	}
	if len(c.diagnostics) <= maxFindings {
		c.report(severity, diag.InvalidSchema, field, message, suggestion)
	}
}

func (c keywordCheck) walk(field string, node any) {
	members, _ := node.(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(members)) {
		inner := field + "." + diag.Clip([]rune(name), 1)
		if message, suggestion := c.judge(members, name); message != "" {
			c.warnIneffective(inner, message, suggestion)
		}
		for label, subschema := range subschemas(name, members[name]) {
			c.walk(inner+label, subschema)
		}
	}
}

// subschemas yields those in a keyword's value, each with its path from there.
func subschemas(keyword string, value any) func(yield func(string, any) bool) {
	return func(yield func(string, any) bool) {
		members, _ := value.(map[string]any)
		items, isList := value.([]any)
		switch {
		case slices.Contains(schemaMaps, keyword):
			for _, name := range slices.Sorted(maps.Keys(members)) {
				if !yield("."+diag.Clip([]rune(name), 1), members[name]) {
					return
				}
			}
		case !slices.Contains(schemaHolders, keyword):
		case isList:
			for i, item := range items {
				if !yield(fmt.Sprintf("[%d]", i), item) {
					return
				}
			}
		default:
			yield("", value)
		}
	}
}

func (c keywordCheck) judge(members map[string]any, name string) (message, suggestion string) {
	isOld := strings.Contains(c.dialect, "/draft-0")
	format, _ := members[name].(string)
	switch meant := fault.Nearest(format, inputFormats); {
	case strings.HasPrefix(name, "x-"), name == "id" && strings.Contains(c.dialect, "draft-04"):
	case !slices.Contains(keywords, name):
		return quote(name) + " is not a keyword of JSON Schema, so it checks nothing.", fixForUnknown(name, members[name])
	case name == "format" && c.isInput && meant != "" && meant != format:
		return quote(format) + " is not a format, so it does nothing.", fmt.Sprintf("Did you mean %q?", meant)
	case companions[name] != "" && members[companions[name]] == nil:
		return name + " does nothing without " + companions[name] + ".", "Add that, or remove it."
	case name == "additionalItems" && !isOld && !strings.Contains(c.dialect, "2019-09"):
		return "additionalItems belongs to older drafts, so it checks nothing.", "Use prefixItems for the first items, and items for the rest."
	case isOld && (name == "prefixItems" || strings.HasPrefix(name, "unevaluated") || strings.HasPrefix(name, "dependent") || strings.HasSuffix(name, "Contains")):
		return name + " is newer than the draft that $schema names, so it checks nothing.", "Remove $schema."
	}
	declared, isList := members["type"].([]any)
	if !isList && members["type"] != nil {
		declared = []any{members["type"]}
	}
	for kind, own := range typeKeywords {
		if slices.Contains(own, name) && declared != nil && !slices.Contains(declared, any(kind)) && (kind != "number" || !slices.Contains(declared, "integer")) {
			return fmt.Sprintf("%s is for the type %s, so it checks nothing here.", name, kind), fixForMisplaced(kind, declared)
		}
	}
	return "", ""
}

func fixForUnknown(name string, value any) string {
	typeName, _ := value.(string)
	members, _ := value.(map[string]any)
	switch meant := fault.Nearest(name, keywords); {
	case name == "nullable":
		return `Add "null" to the type, as in "type": ["string", "null"].`
	case name == "example":
		return `Write "examples", with an array of values.`
	case slices.Contains(typeNames, typeName) && !strings.EqualFold(name, "type"):
		field := quote(name)
		return fmt.Sprintf(`Fields go under properties: {"type": "object", "required": [%s], "properties": {%s: {"type": %q}}}.`, field, field, typeName)
	case meant != "":
		return fmt.Sprintf("Did you mean %q?", meant)
	case members != nil:
		return `If it is a field, put it under "properties".`
	}
	return `Remove it, or start its name with "x-" to keep it as a note.`
}

func fixForMisplaced(kind string, declared []any) string {
	switch {
	case kind == "object" && slices.Contains(declared, "array"):
		return `To check each item, put it inside "items".`
	case slices.Contains(declared, "array"):
		return `An array's length is checked by minItems and maxItems, and its items inside "items".`
	case slices.Contains(declared, "string"):
		return "A string is checked by minLength, maxLength and pattern."
	}
	return "Correct the type, or remove it."
}

// constrains reports whether some value can break a schema.
func constrains(node any) bool {
	members, isObject := node.(map[string]any)
	if !isObject {
		return node != true
	}
	for name, value := range members {
		list, isList := value.([]any)
		switch {
		case slices.Contains(annotations, name) || strings.HasPrefix(name, "x-") || name == "if":
		case name == "required" && isList && len(list) == 0, name == "uniqueItems" && value == false:
		case strings.HasPrefix(name, "min") && name != "minimum" && value == json.Number("0"):
		case name == "anyOf" && slices.ContainsFunc(list, func(choice any) bool { return !constrains(choice) }):
		case slices.Contains([]string{"not", "oneOf", "contains"}, name) || (!slices.Contains(schemaMaps, name) && !slices.Contains(schemaHolders, name)):
			return true
		default:
			for _, subschema := range subschemas(name, value) {
				if constrains(subschema) {
					return true
				}
			}
		}
	}
	return false
}
