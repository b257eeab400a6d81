package emit

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// position says whether a composite literal must name its type.
type position bool

const (
	alone       position = false
	inContainer position = true
)

// shortList is the most bytes of a value that stay on one line.
const shortList = 60

// literalPrinter writes a template as a Go expression, for gofmt to indent. It works by
// reflection, so a field added to the template reaches the runners by itself.
type literalPrinter struct {
	imports map[string]bool
	err     error
}

func (p *literalPrinter) print(v reflect.Value, at position) string {
	if raw, isJSON := reflect.TypeAssert[json.RawMessage](v); isJSON {
		return p.rawJSON(raw)
	}
	switch v.Kind() {
	case reflect.Pointer:
		return p.pointer(v, at)
	case reflect.Struct:
		return p.composite(v, at, p.fields(v))
	case reflect.Map:
		return p.composite(v, at, p.entries(v))
	case reflect.Slice:
		return p.composite(v, at, p.elements(v))
	case reflect.String:
		return goText(v.String())
	case reflect.Bool, reflect.Int, reflect.Float64:
		return fmt.Sprint(v)
	}
	p.err = fmt.Errorf("no literal is written for a %s", v.Type())
	return ""
}

func (p *literalPrinter) pointer(v reflect.Value, at position) string {
	switch {
	case v.IsNil():
		return "nil"
	case v.Elem().Kind() != reflect.Struct:
		return "new(" + p.print(v.Elem(), at) + ")"
	case at == inContainer:
		return p.print(v.Elem(), at)
	}
	return "&" + p.print(v.Elem(), at)
}

// rawJSON indents what is too long for one line.
func (p *literalPrinter) rawJSON(raw json.RawMessage) string {
	var indented bytes.Buffer
	if len(raw) > shortList && json.Indent(&indented, raw, "\t\t", "\t") == nil {
		raw = indented.Bytes()
	}
	// By name, since in some builds of Go it is an alias of a type in another package.
	p.imports["encoding/json"] = true
	return "json.RawMessage(" + goText(string(raw)) + ")"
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
		if !value.IsZero() {
			items = append(items, field.Name+": "+p.print(value, alone))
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
	case t.Kind() == reflect.Map:
		return "map[" + p.typeName(t.Key()) + "]" + p.typeName(t.Elem())
	}
	return t.String()
}
