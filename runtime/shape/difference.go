package shape

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"apimemcp/runtime/template"
)

// Difference is a place at which two results differ.
type Difference struct {
	Path string
	// A and B show the two values in brief.
	A, B string
}

// FirstDifference compares two results, and returns nil if they are the same text.
func FirstDifference(a, b json.RawMessage) *Difference {
	if bytes.Equal(a, b) {
		return nil
	}
	difference := cmp.Or(differ("", template.Decoded(a), template.Decoded(b)), &Difference{A: "one order of keys", B: "another"})
	difference.Path = cmp.Or(difference.Path, "the result")
	return difference
}

func differ(path string, a, b any) *Difference {
	listA, isListA := a.([]any)
	listB, isListB := b.([]any)
	objectA, isObjectA := a.(map[string]any)
	objectB, isObjectB := b.(map[string]any)
	switch {
	case isListA && isListB && len(listA) != len(listB):
		return &Difference{path, fmt.Sprintf("%d items", len(listA)), fmt.Sprintf("%d items", len(listB))}
	case isListA && isListB:
		for i := range listA {
			if found := differ(fmt.Sprintf("%s[%d]", path, i), listA[i], listB[i]); found != nil {
				return found
			}
		}
	case isObjectA && isObjectB:
		both := maps.Clone(objectA)
		maps.Copy(both, objectB)
		for _, name := range slices.Sorted(maps.Keys(both)) {
			if found := differ(Member(path, name), objectA[name], objectB[name]); found != nil {
				return found
			}
		}
	case !reflect.DeepEqual(a, b):
		return &Difference{path, brief(a), brief(b)}
	}
	return nil
}

func brief(value any) string {
	const longest = 80
	text, _ := json.Marshal(value)
	if short := fmt.Sprintf("%.*s", longest, text); len(short) < len(text) {
		return short + "…"
	}
	return string(text)
}
