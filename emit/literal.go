package emit

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// position says how much of a value's type its surroundings already tell the Go compiler.
type position int

const (
	unknownType position = iota // in a declaration or an interface
	inField                     // constants need no type
	inContainer                 // composite literals need none either
)

// shortList is the most bytes of a value that stay on one line.
const shortList = 60

// literalPrinter writes values as Go expressions, for gofmt to indent. It works by
// reflection, so a field added to the template reaches the runners by itself.
type literalPrinter struct {
	imports map[string]bool
	err     error
}

func (p *literalPrinter) print(v reflect.Value, at position) string {
	switch v.Kind() {
	case reflect.Interface, reflect.Pointer, reflect.Slice, reflect.Map:
		if v.IsNil() && at == unknownType {
			return "(" + p.typeName(v.Type()) + ")(nil)"
		} else if v.IsNil() {
			return "nil"
		}
	}
	switch v.Kind() {
	case reflect.Interface:
		return p.print(v.Elem(), unknownType)
	case reflect.Pointer:
		if v.Elem().Kind() != reflect.Struct {
			return "new(" + p.print(v.Elem(), unknownType) + ")"
		} else if at == inContainer {
			return p.print(v.Elem(), at)
		}
		return "&" + p.print(v.Elem(), at)
	case reflect.Struct:
		return p.composite(v, at, p.fields(v))
	case reflect.Map:
		return p.composite(v, at, p.entries(v))
	case reflect.Slice, reflect.Array:
		if v.Kind() == reflect.Slice && v.Type().Elem() == reflect.TypeFor[byte]() {
			return p.bytes(v)
		}
		return p.composite(v, at, p.elements(v))
	}
	constant := p.constant(v)
	if at != unknownType || slices.Contains([]string{"string", "bool", "int"}, v.Type().String()) {
		return constant
	}
	return p.typeName(v.Type()) + "(" + constant + ")"
}

// bytes indents JSON that is too long for one line.
func (p *literalPrinter) bytes(v reflect.Value) string {
	raw, isJSON := reflect.TypeAssert[json.RawMessage](v)
	if !isJSON {
		return p.typeName(v.Type()) + "(" + goText(string(v.Bytes())) + ")"
	}
	var indented bytes.Buffer
	if len(raw) > shortList && json.Indent(&indented, raw, "\t\t", "\t") == nil {
		raw = indented.Bytes()
	}
	// By name, since in some builds of Go it is an alias of a type in another package.
	p.imports["encoding/json"] = true
	return "json.RawMessage(" + goText(string(raw)) + ")"
}

func (p *literalPrinter) constant(v reflect.Value) string {
	switch {
	case v.Kind() == reflect.String:
		return goText(v.String())
	case v.Kind() == reflect.Bool:
		return strconv.FormatBool(v.Bool())
	case v.CanInt():
		return strconv.FormatInt(v.Int(), 10)
	case v.CanUint():
		return strconv.FormatUint(v.Uint(), 10)
	case v.CanFloat() && !math.IsNaN(v.Float()) && !math.IsInf(v.Float(), 0):
		return strconv.FormatFloat(v.Float(), 'g', -1, v.Type().Bits())
	}
	p.err = fmt.Errorf("Go has no literal for this %s", v.Type())
	return ""
}

func (p *literalPrinter) composite(v reflect.Value, at position, items []string) string {
	body := strings.Join(items, ", ")
	keyed := v.Kind() == reflect.Struct || v.Kind() == reflect.Map
	if len(body) > shortList || strings.Contains(body, "\n") || keyed && len(items) > 1 {
		body = "\n" + strings.Join(items, ",\n") + ",\n"
	}
	if at == inContainer {
		return "{" + body + "}"
	}
	return p.typeName(v.Type()) + "{" + body + "}"
}

func (p *literalPrinter) fields(v reflect.Value) (items []string) {
	for field, value := range v.Fields() {
		switch {
		case value.IsZero():
		case field.IsExported():
			items = append(items, field.Name+": "+p.print(value, inField))
		default:
			p.err = fmt.Errorf("another package cannot set the field %s of %s", field.Name, v.Type())
		}
	}
	return items
}

func (p *literalPrinter) entries(v reflect.Value) (items []string) {
	for key, value := range v.Seq2() {
		items = append(items, p.print(key, inContainer)+": "+p.print(value, inContainer))
	}
	slices.Sort(items)
	return items
}

func (p *literalPrinter) elements(v reflect.Value) (items []string) {
	for i := range v.Len() {
		items = append(items, p.print(v.Index(i), inContainer))
	}
	return items
}

// typeName also notes the packages that the name needs.
func (p *literalPrinter) typeName(t reflect.Type) string {
	switch {
	case t.PkgPath() != "":
		p.imports[t.PkgPath()] = true
		return t.String()
	case t.Kind() == reflect.Pointer:
		return "*" + p.typeName(t.Elem())
	case t.Kind() == reflect.Slice:
		return "[]" + p.typeName(t.Elem())
	case t.Kind() == reflect.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), p.typeName(t.Elem()))
	case t.Kind() == reflect.Map:
		return "map[" + p.typeName(t.Key()) + "]" + p.typeName(t.Elem())
	case t == reflect.TypeFor[any]():
		return "any"
	}
	return t.String()
}
