// Package heal finds out which selectors of a template no longer work, and mends those whose
// elements it can be sure of. It compares the live page with what it remembers of the elements
// and of their neighbours, and never performs a write.
package heal

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"apimemcp/compiler/locate"
	"apimemcp/runtime/template"
)

// Memory is what a template's selectors found while they worked.
type Memory struct {
	// Shape is that of the data, from the script that has this hash.
	ScriptHash string          `json:"scriptHash,omitempty"`
	Shape      *template.Shape `json:"shape,omitempty"`
	// Elements are keyed by selector, so they outlast other edits of the template.
	Elements map[string]*Element `json:"elements"`
}

// Kind is a set of elements that play one part on a page.
type Kind struct {
	Samples []locate.Description `json:"samples"`
	// Contents are hashes of what the first of them hold.
	Contents []uint32 `json:"contents,omitempty"`
	Count    int      `json:"count"`
}

// Element is what one selector found. page/match.js describes the fields.
type Element struct {
	Kind
	Grain      string `json:"grain"`
	Pick       *int   `json:"pick,omitempty"`
	Neighbours []Kind `json:"neighbours,omitzero"`
	Indistinct bool   `json:"indistinct,omitempty"`
	// Fields are the paths in the data that depend on the selector.
	Fields []string `json:"fields,omitempty"`
	// Sample counts, from 0, the template's sample on which it was seen.
	Sample int `json:"sample,omitempty"`
}

// Recorded is the memory of steps whose elements were described as they were acted on, by the steps' index.
func Recorded(compiled *template.Template, described map[int]locate.Description) Memory {
	memory, keys := Memory{Elements: map[string]*Element{}}, keyMaker{}
	for i, step := range compiled.Steps {
		if len(step.Selectors) == 0 {
			continue
		}
		key := keys.next(inStep, step.Selectors[0])
		if description, ok := described[i]; ok {
			memory.Elements[key] = &Element{Kind: Kind{Samples: []locate.Description{description}, Count: 1}, Grain: "single"}
		}
	}
	return memory
}

// Add takes from another memory what this one lacks, and reports whether there was any.
func (m *Memory) Add(other Memory) (grew bool) {
	if m.Elements == nil {
		m.Elements = map[string]*Element{}
	}
	for key, element := range other.Elements {
		if own := m.Elements[key]; element != nil && (own == nil || (own.Neighbours == nil && element.Neighbours != nil)) {
			m.Elements[key], grew = element, true
		}
	}
	if m.Shape == nil && other.Shape != nil {
		m.ScriptHash, m.Shape, grew = other.ScriptHash, other.Shape, true
	}
	return grew
}

// keyMaker tells apart the uses of one selector by their order.
type keyMaker map[string]int

func (seen keyMaker) next(in part, selector string) string {
	key := string(in) + " " + selector
	if seen[key]++; seen[key] > 1 {
		return fmt.Sprintf("%s (%d)", key, seen[key])
	}
	return key
}

func hashOf(script string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.ReplaceAll(script, "\r\n", "\n"))))
}
