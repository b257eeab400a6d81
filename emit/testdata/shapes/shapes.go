// Package shapes has a value with every kind of field that a template may come to have.
package shapes

import (
	"encoding/json"
	"time"
)

type Kind string

type Step struct {
	Kind      Kind
	Selectors []string
	Next      *Step
}

type All struct {
	Step
	Steps    []Step
	Pointers []*Step
	ByName   map[string]Step
	ByStep   map[[2]int]*Kind
	Schema   json.RawMessage
	Bytes    []byte
	Empty    []int
	Off      *bool
	Twice    **Step
	Wait     time.Duration
	Ratio    float32
	Count    uint64
	Loose    map[string]any
	Unset    *Step
}

var Sample = All{
	Step:     Step{Kind: "click", Next: &Step{Next: &Step{}}},
	Steps:    []Step{{}, {Selectors: []string{"a[href=\"#\"]", "`"}}},
	Pointers: []*Step{nil, {Kind: "fill"}},
	ByName:   map[string]Step{"b": {Kind: "b"}, "a\n": {}, "": {}},
	ByStep:   map[[2]int]*Kind{{1, 2}: new(Kind("k")), {0, 0}: nil},
	Schema:   json.RawMessage("{\n  \"type\": \"object\"\n}"),
	Bytes:    []byte{0, 0xff, '\n'},
	Empty:    []int{},
	Off:      new(false),
	Twice:    new(&Step{Kind: "deep"}),
	Wait:     -1500 * time.Millisecond,
	Ratio:    0.1,
	Count:    1<<64 - 1,
	Loose: map[string]any{
		"null": nil, "whole": 2.0, "int": 2, "kind": Kind("k"), "number": json.Number("9007199254740993"),
		"list": []any{true, "x", Step{}, &Step{}}, "nil list": []string(nil), "nil pointer": (*Step)(nil),
	},
}
