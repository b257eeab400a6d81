// Package shape outlines JSON results, to notice when one is unlike those before it.
package shape

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/tdewolff/parse/v2"
	stream "github.com/tdewolff/parse/v2/json"

	"apimemcp/runtime/template"
)

// kinds is a set of the kinds of value.
type kinds uint16

const (
	text kinds = 1 << iota
	number
	boolean
	array
	object
	null
	blankText
	emptyArray
	// absent means that some object lacked the field.
	absent
	// unfilled means that in some result no value at this place had content.
	unfilled

	filled = text | number | boolean | array | object
)

var kindNames = []string{"string", "number", "boolean", "array", "object", "null", "blank", "empty", "absent", "unfilled"}

func (k kinds) String() string {
	var names []string
	for bit, name := range kindNames {
		if k&(1<<bit) != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, " ")
}

func kindsOf(shape *template.Shape) (set kinds) {
	if shape == nil {
		return 0
	}
	for name := range strings.FieldsSeq(shape.Is) {
		if bit := slices.Index(kindNames, name); bit >= 0 {
			set |= 1 << bit
		}
	}
	return set
}

// maxFields is where an object stops being a record and becomes a map, whose keys are data.
const maxFields = 100

// tally gathers the values at one place while a result is read.
type tally struct {
	kinds                   kinds
	values, objects, filled int
	examples                []json.RawMessage
	items                   *tally
	// fields are by quoted name, and order has those names as they came.
	fields map[string]*tally
	order  []string
}

// Of outlines one result, which must be valid JSON.
func Of(data json.RawMessage) *template.Shape {
	return Read(data).Shape()
}

// Read goes through one result, which must be valid JSON.
func Read(data json.RawMessage) *Tally {
	parser, read := newParser(data), &Tally{}
	grammar, token := parser.Next()
	read.root.read(parser, grammar, token)
	return read
}

func newParser(data json.RawMessage) *stream.Parser {
	// The parser writes a terminator into spare capacity, which others may be reading.
	return stream.NewParser(parse.NewInputBytes(slices.Clip(data)))
}

func isEnd(grammar stream.GrammarType) bool {
	return grammar == stream.EndArrayGrammar || grammar == stream.EndObjectGrammar || grammar == stream.ErrorGrammar
}

func (t *tally) read(parser *stream.Parser, grammar stream.GrammarType, token []byte) {
	t.values++
	switch grammar {
	case stream.StartArrayGrammar:
		kind := emptyArray
		for grammar, token = parser.Next(); !isEnd(grammar); grammar, token = parser.Next() {
			if kind = array; t.items == nil {
				t.items = &tally{}
			}
			t.items.read(parser, grammar, token)
		}
		if t.kinds |= kind; kind == array {
			t.filled++
		}
	case stream.StartObjectGrammar:
		t.kinds |= object
		t.objects++
		if grammar, token = parser.Next(); grammar == stream.StringGrammar {
			t.filled++
		}
		for ; grammar == stream.StringGrammar; grammar, token = parser.Next() {
			field := t.field(token)
			grammar, token = parser.Next()
			field.read(parser, grammar, token)
		}
	default:
		kind := scalarKind(token)
		if t.kinds |= kind; kind&filled != 0 {
			t.filled++
			t.noteExample(token)
		}
	}
}

func (t *tally) field(quotedName []byte) *tally {
	field := t.fields[string(quotedName)]
	if field == nil {
		if field = (&tally{}); t.fields == nil {
			t.fields = map[string]*tally{}
		}
		if len(t.fields) <= maxFields {
			t.fields[string(quotedName)], t.order = field, append(t.order, string(quotedName))
		}
	}
	return field
}

func scalarKind(token []byte) kinds {
	switch {
	case len(token) == 0 || token[0] == 'n':
		return null
	case token[0] == 't' || token[0] == 'f':
		return boolean
	case token[0] != '"':
		return number
	}
	rest := token[1:]
	for {
		rest = bytes.TrimLeft(rest, " \u00a0")
		if len(rest) < 2 || rest[0] != '\\' || !strings.ContainsRune("nrt", rune(rest[1])) {
			break
		}
		rest = rest[2:]
	}
	if len(rest) == 1 {
		return blankText
	}
	return text
}

// shape finishes a tally of which expected values would have been read had none been absent.
func (t *tally) shape(expected int) *template.Shape {
	if t.values < expected {
		t.kinds |= absent
	}
	if t.kinds&filled == 0 {
		t.kinds |= unfilled
	}
	shape := &template.Shape{Is: t.kinds.String()}
	if t.items != nil {
		shape.Items = t.items.shape(0)
	}
	if len(t.fields) > 0 && len(t.fields) <= maxFields {
		shape.Fields = map[string]*template.Shape{}
		for quoted, field := range t.fields {
			shape.Fields[unquote(quoted)] = field.shape(t.objects)
		}
	}
	return shape
}

func unquote(quoted string) (name string) {
	_ = json.Unmarshal([]byte(quoted), &name) // The result is valid JSON.
	return name
}

// Merge returns a shape that covers both. Either may be nil.
func Merge(a, b *template.Shape) *template.Shape {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	merged := &template.Shape{Is: (kindsOf(a) | kindsOf(b)).String(), Items: Merge(a.Items, b.Items)}
	if names := fieldNames(a, b); len(names) > 0 && len(names) <= maxFields {
		merged.Fields = map[string]*template.Shape{}
		for _, name := range names {
			merged.Fields[name] = Merge(fieldOf(a, name), fieldOf(b, name))
		}
	}
	return merged
}

func fieldNames(a, b *template.Shape) []string {
	names := slices.Concat(slices.Collect(maps.Keys(a.Fields)), slices.Collect(maps.Keys(b.Fields)))
	slices.Sort(names)
	return slices.Compact(names)
}

// fieldOf is nil where parent says nothing about the field, having been no object.
func fieldOf(parent *template.Shape, name string) *template.Shape {
	if field := parent.Fields[name]; field != nil || kindsOf(parent)&object == 0 {
		return field
	}
	return &template.Shape{Is: (absent | unfilled).String()}
}
