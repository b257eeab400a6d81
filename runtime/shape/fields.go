package shape

import (
	"bytes"
	"encoding/json"
	"slices"

	"apimemcp/runtime/template"
)

// Field counts the values at one path of a result.
type Field struct {
	// Values counts the places that could have had one, and Filled those that had one with content.
	Values int `json:"values"`
	Filled int `json:"filled"`
	// Examples are the first distinct scalars with content.
	Examples []json.RawMessage `json:"examples,omitempty"`
	IsList   bool              `json:"isList,omitempty"`
	// Lack is "null" or "blank" if some value was.
	Lack string `json:"lack,omitempty"`
}

// Limits on what Fields reports.
const (
	MaxPaths    = 200
	MaxExamples = 2
	// MaxExampleBytes is the length from which a text is no placeholder or default, whatever it says.
	MaxExampleBytes = 300
)

// Tally is what one reading of a result shows.
type Tally struct{ root tally }

// Shape outlines the result.
func (t *Tally) Shape() *template.Shape { return t.root.shape(1) }

// Fields counts the result's values by path, such as items[].price, the shallowest first.
func (t *Tally) Fields() map[string]*Field {
	type place struct {
		path   string
		values int
		*tally
	}
	fields := map[string]*Field{}
	for queue := []place{{"", 1, &t.root}}; len(queue) > 0 && len(fields) < MaxPaths; queue = queue[1:] {
		at := queue[0]
		field := &Field{Values: at.values, Filled: at.filled, Examples: at.examples, IsList: at.kinds&(array|emptyArray) != 0}
		if at.kinds&null != 0 {
			field.Lack = "null"
		} else if at.kinds&blankText != 0 {
			field.Lack = "blank"
		}
		if fields[at.path] = field; at.items != nil {
			queue = append(queue, place{at.path + "[]", at.items.values, at.items})
		}
		for _, quoted := range at.order {
			queue = append(queue, place{Member(at.path, unquote(quoted)), at.objects, at.fields[quoted]})
		}
	}
	return fields
}

func (t *tally) noteExample(token []byte) {
	if len(t.examples) == MaxExamples {
		return
	}
	if len(token) > MaxExampleBytes {
		token = []byte(`"a long text"`)
	}
	if !slices.ContainsFunc(t.examples, func(example json.RawMessage) bool { return bytes.Equal(example, token) }) {
		t.examples = append(t.examples, bytes.Clone(token))
	}
}

// AlwaysFilled lists the paths that had content in every value of which a shape was made.
func AlwaysFilled(shape *template.Shape, path string) (paths []string) {
	if shape == nil || kindsOf(shape)&^filled != 0 {
		return nil
	}
	paths = append([]string{path}, AlwaysFilled(shape.Items, path+"[]")...)
	for _, name := range fieldNames(shape, shape) {
		paths = append(paths, AlwaysFilled(shape.Fields[name], Member(path, name))...)
	}
	return paths
}
