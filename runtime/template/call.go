package template

import (
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Call is one HTTP request of a template of kind request. Its URL, headers and body have Slots.
type Call struct {
	// Method is in upper case. Empty means GET.
	Method  string            `json:"method,omitempty"`
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers,omitempty"`
	// At most one of JSON, Form and Body is set.
	JSON json.RawMessage `json:"json,omitempty"`
	Form Form            `json:"form,omitempty"`
	Body string          `json:"body,omitempty"`
	// Capture names values of the reply for later calls.
	Capture map[string]Capture `json:"capture,omitempty"`
	// Data is the path of the template's data in the last call's JSON reply. Empty means all of it.
	Data string `json:"data,omitempty"`
	// Writes marks a call that changes something although its method says otherwise.
	Writes bool `json:"writes,omitempty"`
}

// Capture says where a reply holds a value. One field is set, or Selector and Attribute.
type Capture struct {
	// JSON is a path such as items.0.id, in which \. is a dot within a name.
	JSON string `json:"json,omitempty"`
	// Selector is CSS. Without Attribute it gives the element's value or content attribute, else its text.
	Selector  string `json:"selector,omitempty"`
	Attribute string `json:"attribute,omitempty"`
	Cookie    string `json:"cookie,omitempty"`
	Header    string `json:"header,omitempty"`
	// Between has the text before the value and the text after it.
	Between []string `json:"between,omitempty"`
}

// Field is one name and value of a Form.
type Field struct{ Name, Value string }

// Form is written as a JSON object, in which a list repeats a field.
type Form []Field

// UnmarshalJSON keeps the order of the fields, and numbers as they were written.
func (f *Form) UnmarshalJSON(text []byte) error {
	object := gjson.ParseBytes(text)
	valid := object.IsObject() || object.Type == gjson.Null
	object.ForEach(func(name, values gjson.Result) bool {
		for _, value := range values.Array() {
			if value.Type != gjson.String {
				value.Str = value.Raw
			}
			*f, valid = append(*f, Field{name.Str, value.Str}), valid && value.Type != gjson.JSON
		}
		return valid
	})
	if !valid {
		return errors.New("form must be an object of texts, or of lists of them")
	}
	return nil
}

// MarshalJSON puts the values of a repeated field where the first one stood.
func (f Form) MarshalJSON() ([]byte, error) {
	values := map[string][]string{}
	for _, field := range f {
		values[field.Name] = append(values[field.Name], field.Value)
	}
	var members []string
	for _, field := range f {
		var value any = field.Value
		if list := values[field.Name]; list == nil {
			continue
		} else if len(list) > 1 {
			value = list
		}
		delete(values, field.Name)
		member, _ := JSON(map[string]any{field.Name: value}, "") // Texts always encode.
		members = append(members, string(member[1:len(member)-1]))
	}
	return []byte("{" + strings.Join(members, ",") + "}"), nil
}

// MayWrite goes by the method, except that a GraphQL query only reads.
func (c Call) MayWrite() bool {
	if c.Writes {
		return true
	}
	if documents := c.GraphQL(); c.Method == http.MethodPost && documents != nil {
		return slices.ContainsFunc(documents, mutates)
	}
	return !slices.Contains([]string{"", http.MethodGet, http.MethodHead, http.MethodOptions, "QUERY"}, c.Method)
}

// GraphQL lists the documents of a call to a GraphQL endpoint, and nothing for any other call.
func (c Call) GraphQL() (documents []string) {
	for _, operation := range gjson.ParseBytes(c.JSON).Array() {
		query := operation.Get("query")
		if !IsGraphQL("query", query.Str) {
			return nil
		}
		documents = append(documents, query.Str)
	}
	return documents
}

// ContentType is the one that the call's headers name, in lower case.
func (c Call) ContentType() string {
	return strings.ToLower(c.Headers["Content-Type"])
}

// IsWholeBody reports whether one value is all of the body, and so has no structure around it to break.
func (c Call) IsWholeBody() bool {
	_, isWhole := WholeSlot(c.Body)
	return isWhole
}
