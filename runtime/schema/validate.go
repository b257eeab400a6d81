package schema

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"apimemcp/runtime/shape"
)

// maxViolations is how many are listed; a broken selector breaks every item alike.
const maxViolations = 10

// validators holds each schema compiled, by its text. It is bounded because a server sees every draft.
var validators, _ = lru.New[string, *jsonschema.Schema](1024)

func validator(schema json.RawMessage) (*jsonschema.Schema, error) {
	if known, ok := validators.Get(string(schema)); ok {
		return known, nil
	}
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(schema))
	if err != nil {
		return nil, err
	}
	compiler := NewCompiler()
	const name = "template:///schema"
	if err := compiler.AddResource(name, document); err != nil {
		return nil, err
	}
	compiled, err := compiler.Compile(name)
	if err == nil {
		validators.Add(string(schema), compiled)
	}
	return compiled, err
}

// Violations lists where and how value breaks schema, such as "[3].price: got null, want number".
func Violations(schema, value json.RawMessage) ([]string, error) {
	return violations(schema, value, func(string) bool { return false })
}

// violations says nothing of what is inside a secret member of the value.
func violations(schema, value json.RawMessage, isSecret func(member string) bool) ([]string, error) {
	compiled, err := validator(schema)
	if err != nil {
		return nil, err
	}
	instance, err := jsonschema.UnmarshalJSON(bytes.NewReader(value))
	if err != nil {
		return nil, err
	}
	err = compiled.Validate(instance)
	failure, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return nil, err
	}
	causes := leaves(nil, failure)
	// Properties are checked in random order.
	slices.SortStableFunc(causes, func(a, b *jsonschema.ValidationError) int {
		return slices.CompareFunc(a.InstanceLocation, b.InstanceLocation, byIndexOrName)
	})
	printer := message.NewPrinter(language.English)
	var lines []string
	for _, cause := range causes[:min(len(causes), maxViolations)] {
		at, how := cause.InstanceLocation, cause.ErrorKind.LocalizedString(printer)
		// The library's words may quote the value.
		if len(at) > 0 && isSecret(at[0]) {
			at, how = at[:1], "does not fit its schema"
		}
		lines = append(lines, fmt.Sprintf("%s: %.300s", pathIn(instance, at), how))
	}
	if len(causes) > maxViolations {
		lines = append(lines, fmt.Sprintf("and %d more", len(causes)-maxViolations))
	}
	return slices.Compact(lines), nil
}

func leaves(found []*jsonschema.ValidationError, failure *jsonschema.ValidationError) []*jsonschema.ValidationError {
	if len(failure.Causes) == 0 {
		return append(found, failure)
	}
	for _, cause := range failure.Causes {
		found = leaves(found, cause)
	}
	return found
}

func byIndexOrName(a, b string) int {
	return cmp.Or(len(a)-len(b), strings.Compare(a, b))
}

func pathIn(value any, location []string) string {
	path := ""
	for _, step := range location {
		switch container := value.(type) {
		case []any:
			index, _ := strconv.Atoi(step)
			path, value = path+"["+step+"]", container[index]
		case map[string]any:
			path, value = shape.Member(path, step), container[step]
		}
	}
	return cmp.Or(path, "the whole")
}
