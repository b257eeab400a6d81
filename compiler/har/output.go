package har

import (
	"encoding/json"
	"net/http"

	"github.com/tidwall/gjson"

	"apimemcp/runtime/template"
)

// Limits on an inferred schema, and on how much of a reply it is inferred from.
const (
	maxSchemaNodes = 400
	maxSchemaDepth = 8
	maxItemsRead   = 50
)

// outline gathers the values seen at one place. A few replies cannot show what is always
// there, so the schema demands no field and lets each be null.
type outline struct {
	Type       any                 `json:"type,omitempty"`
	Properties map[string]*outline `json:"properties,omitempty"`
	Items      *outline            `json:"items,omitempty"`

	kind  string
	mixed bool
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

// outputSchema is nil unless every recorded reply that succeeded is JSON.
func outputSchema(samples []*call, path string) json.RawMessage {
	root, budget := &outline{}, maxSchemaNodes
	for _, c := range samples {
		if c.final.Status >= http.StatusMultipleChoices || c.final.Reply == nil {
			continue
		}
		if c.read().JSON == nil {
			return nil
		}
		root.add(gjson.ParseBytes(c.read().At(path)), 0, &budget)
	}
	if root.Type == nil {
		return nil
	}
	root.Type = root.kind
	text, _ := template.JSON(root, "") // It holds only strings.
	return text
}

func (o *outline) add(value gjson.Result, depth int, budget *int) {
	kind := kindOf(value)
	// Servers write "nothing" as any of these, whatever the type.
	if kind == "null" || (depth > 0 && (value.Raw == "[]" || value.Raw == `""` || value.Raw == "false")) {
		return
	}
	if o.mixed = o.mixed || (o.kind != "" && o.kind != kind); o.mixed {
		o.Type = nil
	} else {
		o.kind, o.Type = kind, []string{kind, "null"}
	}
	if value.Type != gjson.JSON || depth == maxSchemaDepth {
		return
	}
	read := 0
	value.ForEach(func(name, member gjson.Result) bool {
		inner := o.Items
		if kind == "object" {
			inner = o.Properties[name.Str]
		}
		// A name that is not a word is data.
		if inner == nil && *budget > 0 && (kind == "array" || (inputName(name.Str, "") != "" && len(name.Str) <= 40 && !isID(name.Str) && !isOpaque(name.Str) && fieldName().MatchString(name.Str))) {
			inner = o.grow(name.Str, kind == "array")
			*budget--
		}
		if inner != nil {
			inner.add(member, depth+1, budget)
		}
		read++
		return kind == "object" || read < maxItemsRead
	})
}

var fieldName = pattern(`^[@$]?[\w-]+$`)

func (o *outline) grow(name string, isItem bool) *outline {
	inner := &outline{}
	switch {
	case isItem:
		o.Items = inner
	case o.Properties == nil:
		o.Properties = map[string]*outline{name: inner}
	default:
		o.Properties[name] = inner
	}
	return inner
}
