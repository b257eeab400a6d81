package heal

import (
	"fmt"
	"strconv"

	"github.com/tidwall/sjson"

	"apimemcp/compiler"
	"apimemcp/runtime/template"
)

// part is where in a template a selector is.
type part string

const (
	inStep   part = "step"
	inReady  part = "readySelector"
	inNext   part = "paginate.next"
	inScript part = "script"
)

type state string

const (
	// unused is for a selector that was not come to, and unmatched for one that finds nothing and is not remembered.
	unused    state = "unused"
	unmatched state = "unmatched"
	sound     state = "sound"
	mended    state = "mended"
	broken    state = "broken"
)

// probe is one selector, as page/examine.js is asked about it.
type probe struct {
	Selector   string   `json:"selector"`
	Remembered *Element `json:"remembered"`
	Mend       bool     `json:"mend"`
	Describe   bool     `json:"describe"`
	Choice     string   `json:"choice,omitempty"`

	in part
	// index is that of the step, or of the script's literal.
	index     int
	place     string
	fallbacks []string
	asked     bool
	result    examined
}

// examined is the page's answer to a probe.
type examined struct {
	State      state    `json:"state"`
	Selectors  []string `json:"selectors"`
	Doubt      string   `json:"doubt"`
	Options    []Option `json:"options"`
	Remembered *Element `json:"remembered"`
}

// Option is something on the live page that a broken selector may have meant.
type Option struct {
	Selector string `json:"selector"`
	Kind     Kind   `json:"kind"`
}

// current is the selector once any repair is made.
func (p *probe) current() string {
	if p.result.State == mended {
		return p.result.Selectors[0]
	}
	return p.Selector
}

func probesOf(compiled *template.Template, literals []compiler.SelectorLiteral, memory Memory, mend bool) (probes []*probe) {
	keys := keyMaker{}
	add := func(in part, index int, place string, selectors ...string) {
		if len(selectors) == 0 || selectors[0] == "" {
			return
		}
		p := &probe{Selector: selectors[0], Mend: mend, in: in, index: index, place: place, fallbacks: selectors[1:], result: examined{State: unused}}
		if known := memory.Elements[keys.next(in, p.Selector)]; known != nil && len(known.Samples) > 0 {
			p.Remembered = known
		}
		probes = append(probes, p)
	}
	for i, step := range compiled.Steps {
		add(inStep, i, fmt.Sprintf("step %d", i+1), step.Selectors...)
	}
	add(inReady, 0, string(inReady), compiled.ReadySelector)
	if compiled.Paginate != nil {
		add(inNext, 0, string(inNext), compiled.Paginate.Next)
	}
	for i, literal := range literals {
		add(inScript, i, fmt.Sprintf("line %d", literal.Line), literal.CSS)
	}
	return probes
}

// repaired is the definition with the mended selectors in place.
func (e *examination) repaired() (definition compiler.Definition, err error) {
	definition = e.Definition
	css := map[int]string{}
	for _, p := range e.in(mended) {
		switch p.in {
		case inStep:
			if definition.Steps, err = sjson.SetBytes(definition.Steps, strconv.Itoa(p.index)+".selectors", p.result.Selectors); err != nil {
				return definition, err
			}
		case inReady:
			definition.ReadySelector = p.current()
		case inNext:
			definition.Paginate = new(*definition.Paginate)
			definition.Paginate.Next = p.current()
		case inScript:
			css[p.index] = p.current()
		}
	}
	definition.Source = compiler.ReplaceSelectors(definition.Source, e.literals, css)
	return definition, nil
}
