package list

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"apimemcp/runtime/template"
)

// column is what a header cell or a JSON key stands for. The zero value stands for nothing.
type column struct {
	input string
	isURL bool
	// isEchoed is set for a column such as input.query, which gives way to one named query.
	isEchoed bool
}

// fold makes "Max Price", "max_price" and "maxPrice" the same.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

func (r *reader) columnFor(name string) column {
	if _, declared := r.Inputs.Properties[trim(name)]; declared {
		return column{input: trim(name)}
	}
	folded := fold(name)
	var alike []string
	for input := range r.Inputs.Properties {
		if fold(input) == folded {
			alike = append(alike, input)
		}
	}
	if len(alike) == 1 {
		return column{input: alike[0]}
	}
	// A batch's own output names its inputs so.
	if input, ok := strings.CutPrefix(trim(name), "input."); ok && r.Inputs.Properties[input] != nil {
		return column{input: input, isEchoed: true}
	}
	return column{isURL: slices.Contains([]string{"url", "urls", "targeturl", "targeturls"}, folded)}
}

// columnsFor reads a header, or the keys of an object.
func (r *reader) columnsFor(names []string) ([]column, error) {
	columns := make([]column, len(names))
	namedBy := map[column]string{}
	var unknown []string
	for i, name := range names {
		columns[i] = r.columnFor(name)
		if columns[i] == (column{}) {
			if fold(name) == "" {
				continue
			}
			if r.Inputs.AdditionalProperties.Not != nil {
				unknown = append(unknown, trim(name))
				continue
			}
			columns[i].input = trim(name)
		}
		if input := columns[i].input; columns[i].isEchoed {
			if columns[i].isEchoed = false; slices.ContainsFunc(names, func(other string) bool { return r.columnFor(other) == column{input: input} }) {
				columns[i] = column{}
				continue
			}
		}
		if earlier, repeated := namedBy[columns[i]]; repeated {
			return nil, fmt.Errorf("%.60q and %.60q name the same thing; remove one", earlier, name)
		}
		namedBy[columns[i]] = name
	}
	if len(namedBy) == 0 && unknown != nil {
		return nil, fmt.Errorf("%.60q is not one of %s", unknown[0], r.knownNames())
	}
	if r.urlsOnly {
		return columns, nil
	}
	return columns, r.ignore(unknown, columns)
}

func (r *reader) ignore(unknown []string, columns []column) error {
	for _, name := range unknown {
		for _, input := range slices.Sorted(maps.Keys(r.Inputs.Properties)) {
			if r.Strict && !r.Inputs.IsSecret(input) && !slices.Contains(columns, column{input: input}) {
				return fmt.Errorf("%.60q is not an input, and the input %q is not there; rename the one or remove it", name, input)
			}
		}
		r.warn("%.60q is ignored, since it is not one of %s.", name, r.knownNames())
	}
	return nil
}

func (r *reader) knownNames() string {
	names := slices.Sorted(maps.Keys(r.Inputs.Properties))
	if !slices.Contains(names, "url") {
		names = append(names, "url")
	}
	return strings.Join(names, ", ")
}

// appendMember adds to a JSON object, which may be nil, keeping the file's order.
func appendMember(object json.RawMessage, name string, value []byte) json.RawMessage {
	if object == nil {
		object = append(object, '{')
	} else {
		object[len(object)-1] = ','
	}
	return append(append(append(append(object, quote(name)...), ':'), value...), '}')
}

func quote(text string) []byte {
	quoted, _ := template.JSON(text, "")
	return quoted
}
