package template

import (
	"bytes"
	"encoding/json"
	"iter"
	"maps"
	"slices"
)

// What one host is asked to bear by the details of a list and by a batch, unless the caller says otherwise.
const (
	DefaultHostConcurrency = 4
	// DefaultHostRate is in runs a second.
	DefaultHostRate = 5
	DefaultAttempts = 4
)

// Follow names a template to run for each row. It has a Field, an Input or both.
type Follow struct {
	// Field has the URL. It is a member's name, or a path such as author.url.
	Field    string `json:"field,omitempty"`
	Template string `json:"template"`
	// Input has for each input of Template the row's field, or as {name} an input of this run.
	Input map[string]string `json:"input,omitempty"`
	// Into is the member that takes the data, which is otherwise merged into the row.
	Into string `json:"into,omitempty"`
}

// Fields lists those of a row that are read.
func (f Follow) Fields() (fields []string) {
	if f.Field != "" {
		fields = append(fields, f.Field)
	}
	for _, name := range slices.Sorted(maps.Keys(f.Input)) {
		if _, isPassed := PassedInput(f.Input[name]); !isPassed {
			fields = append(fields, f.Input[name])
		}
	}
	return fields
}

// Follows is written as a list, or as its only entry.
type Follows []Follow

// UnmarshalJSON refuses an unknown member, which would leave the rows without what was meant.
func (f *Follows) UnmarshalJSON(text []byte) error {
	if bytes.HasPrefix(text, []byte("{")) {
		text = append(append([]byte("["), text...), ']')
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	return decoder.Decode((*[]Follow)(f))
}

// MarshalJSON writes a single entry by itself.
func (f Follows) MarshalJSON() ([]byte, error) {
	if len(f) == 1 {
		return JSON(f[0], "")
	}
	return JSON([]Follow(f), "")
}

// PassedInput returns the name in a value of Follow.Input that is written {name}.
func PassedInput(source string) (name string, ok bool) {
	if names := Placeholders(source); len(names) == 1 && source == "{"+names[0]+"}" {
		return names[0], true
	}
	return "", false
}

// WithFollowed gives the template and all that it follows or is signed in by, at any depth, each once and after those that it needs.
func (t *Template) WithFollowed() iter.Seq[*Template] {
	return func(yield func(*Template) bool) {
		seen := map[string]bool{}
		var visit func(*Template) bool
		visit = func(each *Template) bool {
			seen[each.ID] = true
			for _, followed := range append(slices.Clip(each.Followed), each.SignInBy) {
				if followed != nil && !seen[followed.ID] && !visit(followed) {
					return false
				}
			}
			return yield(each)
		}
		visit(t)
	}
}
