package openapi

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"

	"apimemcp/compiler"
	"apimemcp/compiler/words"
	"apimemcp/runtime/template"
)

var pathParameter = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{[^{}]*\}`) })

// field is a value that a caller gives.
type field struct {
	// place is "path", "query", "header" or "body".
	name, place, description string
	schema                   *openapi3.SchemaRef
	isRequired               bool
}

// declare adds an input and returns its name, which is the field's own wherever that can be one.
func (b *builder) declare(f field) string {
	name := f.name
	if slot, _ := template.WholeSlot("{" + name + "}"); slot.Name != name || name == "" {
		if name = words.Camel(words.ASCII(name)); name == "" || name[0] <= '9' {
			name = f.place + name
		}
	}
	isTaken := func(name string) bool { return b.variables[template.InputVariable(name)] }
	if isTaken(name) {
		name = words.Numbered(words.Camel(words.ASCII(f.place+" "+name)), "", isTaken)
	}
	b.variables[template.InputVariable(name)] = true
	b.inputs[name] = inputSchema(f, &b.nodesLeft)
	if f.isRequired {
		b.required = append(b.required, name)
	}
	return name
}

// slot declares a field. as is the slot's modifier, with its colon.
func (b *builder) slot(f field, as string) string {
	return "{" + b.declare(f) + as + "}"
}

// parameters adds the operation's, and those of its path that it does not replace.
func (b *builder) parameters() error {
	var all []*openapi3.Parameter
	for _, ref := range slices.Concat(b.Parameters, b.item.Parameters) {
		if ref != nil && ref.Value != nil && !slices.ContainsFunc(all, func(p *openapi3.Parameter) bool { return p.In == ref.Value.In && p.Name == ref.Value.Name }) {
			all = append(all, ref.Value)
		}
	}
	all = slices.DeleteFunc(all, func(p *openapi3.Parameter) bool { return p.Name == "" })
	// Some documents also write a query parameter into the path, as in /rides?page={page}.
	if bare, query, ok := strings.Cut(b.path, "?"); ok {
		pairs := slices.DeleteFunc(strings.Split(query, "&"), func(pair string) bool {
			return slices.ContainsFunc(all, func(p *openapi3.Parameter) bool {
				return p.In == openapi3.ParameterInQuery && strings.HasPrefix(pair, p.Name+"={")
			})
		})
		b.path = strings.TrimSuffix(bare+"?"+strings.Join(pairs, "&"), "?")
	}
	var err error
	b.path = pathParameter().ReplaceAllStringFunc(b.path, func(braces string) string {
		parameter := &openapi3.Parameter{Name: braces[1 : len(braces)-1], In: openapi3.ParameterInPath}
		if i := slices.IndexFunc(all, func(p *openapi3.Parameter) bool { return p.In == parameter.In && p.Name == parameter.Name }); i >= 0 {
			parameter = all[i]
		}
		filled, problem := b.inPath(parameter)
		err = cmp.Or(err, problem)
		return filled
	})
	for _, parameter := range all {
		var problem error
		switch {
		case slices.Contains(b.sent, parameter.In+" "+strings.ToLower(parameter.Name)):
		case parameter.In == openapi3.ParameterInQuery:
			problem = b.inQuery(parameter)
		case parameter.In == openapi3.ParameterInHeader:
			problem = b.inHeader(parameter)
		case parameter.In == openapi3.ParameterInCookie && parameter.Required:
			b.note("It needs the cookie %s. Give it with --cookie.", parameter.Name)
		case parameter.In != openapi3.ParameterInCookie && parameter.In != openapi3.ParameterInPath:
			problem = fmt.Errorf("%s is to go in %q, which is no place in this version of OpenAPI", parameter.Name, parameter.In)
		}
		if parameter.Required {
			err = cmp.Or(err, problem)
		} else if problem != nil {
			b.note("An optional parameter is left out, since %v.", problem)
		}
	}
	return err
}

// fieldOf also gives the slot's modifier for a parameter whose value is JSON.
func fieldOf(p *openapi3.Parameter) (f field, as string) {
	f = field{p.Name, p.In, p.Description, p.Schema, p.Required || p.In == openapi3.ParameterInPath}
	if mediaType, media := choose(p.Content, func(string) bool { return true }); media != nil {
		if f.schema = media.Schema; namesJSON(mediaType) {
			as = ":json"
		}
	}
	return f, as
}

func unsupportedStyle(name string) error {
	return fmt.Errorf("the way in which %s is serialized is not supported", name)
}

// listModifier is that of a slot whose list is written in a style. Without one a list repeats its parameter.
func listModifier(name, style string, explode *bool, extensions map[string]any) (string, error) {
	if format, ok := extensions[collectionFormat].(string); ok {
		style, explode = format, new(format == "multi")
	}
	if (explode == nil && cmp.Or(style, "form") == "form") || (explode != nil && *explode) {
		return "", nil
	}
	switch style {
	case "", "form", "simple", "csv":
		return ":text", nil
	case "spaceDelimited", "ssv":
		return ":spaces", nil
	case "pipeDelimited", "pipes":
		return ":pipes", nil
	}
	return "", unsupportedStyle(name)
}

func (b *builder) inPath(p *openapi3.Parameter) (string, error) {
	f, as := fieldOf(p)
	kind, prefix := kindOf(merged(f.schema)), map[string]string{"label": ".", "matrix": ";" + url.PathEscape(p.Name) + "="}[p.Style]
	var err error
	switch {
	case as != "":
	case kind == "object", kind == "array" && prefix != "" && p.Explode != nil && *p.Explode:
		err = unsupportedStyle(p.Name)
	case kind == "array":
		as, err = listModifier(p.Name, "simple", new(false), p.Extensions)
	}
	return prefix + b.slot(f, as), err
}

func (b *builder) inQuery(p *openapi3.Parameter) error {
	f, as := fieldOf(p)
	pair, err := b.pair(f, as, openapi3.Encoding{Style: p.Style, Explode: p.Explode, Extensions: p.Extensions})
	if err == nil {
		slot, _ := template.WholeSlot(pair.Value)
		b.query, b.queried = append(b.query, url.QueryEscape(pair.Name)+"="+pair.Value), append(b.queried, queried{slot.Name, merged(f.schema)})
	}
	return err
}

// pair serializes a query parameter or a form's field.
func (b *builder) pair(f field, as string, how openapi3.Encoding) (pair template.Field, err error) {
	pair.Name = f.name
	switch kind := kindOf(merged(f.schema)); {
	case as != "":
	case how.Style == "deepObject":
		as = ":deep"
	case kind == "array":
		as, err = listModifier(f.name, how.Style, how.Explode, how.Extensions)
	case kind == "object":
		if as, _ = listModifier(f.name, how.Style, how.Explode, nil); as != "" {
			err = unsupportedStyle(f.name)
		}
		pair.Name, as = "", ":deep"
	}
	if err == nil {
		pair.Value = b.slot(f, as)
	}
	return pair, err
}

// membersOf lists the properties that a request may have.
func membersOf(schema *openapi3.Schema, place string) (members []field) {
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		if property := schema.Properties[name]; !merged(property).ReadOnly {
			members = append(members, field{name: name, place: place, schema: property, isRequired: slices.Contains(schema.Required, name)})
		}
	}
	return members
}

func (b *builder) inHeader(p *openapi3.Parameter) error {
	f, as := fieldOf(p)
	switch name := http.CanonicalHeaderKey(p.Name); {
	// OpenAPI says to ignore these, though Swagger documents often ask for a credential so.
	case name == "Authorization":
		if p.Required && b.options.Auth != NoAuth {
			b.call.Headers[name] = "{vault:authorization}"
		}
	case name == "Accept" || name == "Content-Type" || slices.Contains(compiler.ManagedHeaders, name):
	case as == "" && kindOf(merged(f.schema)) == "object":
		return unsupportedStyle(p.Name)
	default:
		b.call.Headers[name] = b.slot(f, as)
	}
	return nil
}
