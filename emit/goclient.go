package emit

import (
	"cmp"
	"fmt"
	"go/format"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"apimemcp/runtime/template"
)

var golang = language{
	pascalCase, "Close",
	"Client Config Error New Option WithURL WithCookie WithConnection WithProxy WithTimeout WithAllowEmpty WithAllowStatus WithJSON",
}

// GoClient returns the files that go beside a copy of runtime/client in the package of this name.
func GoClient(templates []*template.Template, name string) (map[string][]byte, error) {
	made, err := newClient(templates, golang)
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for _, file := range []string{"api.go", "templates.go"} {
		if files[file], err = format.Source(render(file+".tmpl", map[string]any{"Package": name, "Client": made})); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// goDefinition is a template as a constant, which the linker drops unless the template is called.
func goDefinition(t *template.Template) (string, error) {
	text, err := template.JSON(t, "")
	return goText(string(text)), err
}

// taggable matches the names that encoding/json takes in a tag.
var taggable = regexp.MustCompile(`^[\pL\p{Nd}!#$%&()*+\-./:;<=>?@\[\]^_{|}~ ]+$`)

// isStruct is false of a record that can only be a map in Go.
func (r *record) isStruct() bool {
	return !slices.ContainsFunc(r.Members, func(m member) bool { return !taggable.MatchString(m.Key) || m.Key == "-" })
}

// goType has a pointer wherever a zero would hide a null.
func goType(v valueType) string {
	switch v.kind {
	case "array":
		return "[]" + goType(*v.items)
	case "object":
		return "map[string]" + goType(*v.items)
	case "record":
		if !v.record.isStruct() {
			return v.record.Name
		}
		return "*" + v.record.Name
	}
	scalar := map[string]string{"string": "string", "integer": "int64", "number": "float64", "boolean": "bool"}[v.kind]
	if v.nullable && scalar != "" {
		return "*" + scalar
	}
	return cmp.Or(scalar, "any")
}

// goBody is the type that a record's name stands for.
func goBody(r *record) string {
	if !r.isStruct() {
		return "map[string]any"
	}
	var body strings.Builder
	names := scope{}
	for _, m := range r.Members {
		tag, doc := m.Key, m.Doc
		if !m.IsRequired {
			tag, m.Type.nullable = tag+",omitzero", true
		}
		if m.Type.texts != nil {
			doc += " (one of " + quoteEach(m.Type.texts, strconv.Quote, ", ") + ")"
		}
		name := names.take(pascalCase(m.Key))
		if doc != "" {
			fmt.Fprintf(&body, "// %s: %s\n", name, strings.TrimSpace(doc))
		}
		fmt.Fprintf(&body, "%s %s `json:\"%s\"`\n", name, goType(m.Type), tag)
	}
	return "struct {\n" + body.String() + "}"
}
