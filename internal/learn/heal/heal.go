package heal

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"apimemcp/compiler"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

// Subject is a template to examine.
type Subject struct {
	Engine     *engine.Engine
	Definition compiler.Definition
	Template   *template.Template
	// Samples are the runs to go through; at least one.
	Samples []engine.Request
	Memory  Memory
	// Sealed is set if the Memory is of pages that were seen with secrets.
	Sealed bool
	// KeepKnown does not describe again what the Memory has in full, so the outcome's Memory is not up to date.
	KeepKnown bool
	// Mend looks for repairs. Adviser, if set, is asked about those that are in doubt.
	Mend    bool
	Adviser Adviser
}

// Finding is a selector that no longer finds its elements.
type Finding struct {
	// Place is a line of the script, a step or a setting.
	Place     string
	Selector  string
	Fallbacks []string
	// Fields are the paths in the data that depend on it.
	Fields []string
	// Repair has the new selectors, best first. Without one, Reason says why.
	Repair  []string
	Reason  string
	Advised bool
	// Before and After show the repair: in the script's line, or as lists of selectors.
	Before, After string
}

// Outcome is what an examination found.
type Outcome struct {
	Findings []Finding
	// Repaired is the definition with every repair, or nil if there is none.
	Repaired *compiler.Definition
	// Memory is of the template as it is once repaired, and Learned of its selectors that needed no repair.
	Memory, Learned Memory
	// Private is set if the pages were seen with secrets.
	Private bool
	// Err is why the template fails even with the repairs, if no finding accounts for that.
	Err   error
	Notes []string
}

// errSignedOut keeps a member's page from being healed to a visitor's, and its description from the Adviser.
var errSignedOut = fault.New(fault.LoginRequired,
	"It was described with a login, and its page differs without one. Give the cookies or the connection again, or name its site.")

type examination struct {
	Subject
	literals []compiler.SelectorLiteral
	probes   []*probe
	// guarded lets only GET and HEAD leave the browser.
	guarded, private bool
	// answers are the script's on each sample, with the repairs in place.
	answers []string
	notes   []string
}

// Examine goes through a template's samples in Chromium. It stores nothing.
func Examine(ctx context.Context, subject Subject) Outcome {
	e := &examination{Subject: subject, literals: compiler.SelectorLiterals(subject.Definition.Source)}
	e.probes = probesOf(e.Template, e.literals, e.Memory, e.Mend)
	if e.guarded = e.Template.MayWrite() || e.Template.Script.MayWrite || e.Samples[0].Repeat; e.Template.MayWrite() {
		e.Samples = e.Samples[:1]
	}
	err := e.visitAll(ctx)
	if e.Sealed && !e.private && len(e.in(broken))+len(e.in(mended)) > 0 {
		return Outcome{Err: errSignedOut}
	}
	for err == nil && e.askAdviser(ctx) {
		err = e.visitAll(ctx)
	}
	outcome := Outcome{}
	var seen *template.Shape
	if err == nil {
		outcome.Repaired, seen, err = e.verify(ctx)
	}
	if err != nil {
		e.withdrawRepairs(err)
	}
	if outcome.Repaired == nil || len(e.in(mended)) == 0 {
		outcome.Repaired = nil
	}
	outcome.Findings = e.findings()
	if err == nil {
		outcome.Memory, outcome.Learned = e.remember(cmp.Or(outcome.Repaired, &e.Definition).Source, seen)
	} else if len(outcome.Findings) == 0 {
		outcome.Err = err
	}
	if e.Template.MayWrite() {
		e.notes = append(e.notes, "It may write, so it was not run. Only the steps whose elements are on its start page were checked.")
	}
	outcome.Private, outcome.Notes = e.private, e.notes
	return outcome
}

func (e *examination) visitAll(ctx context.Context) error {
	for _, p := range e.probes {
		p.result = examined{State: unused}
	}
	e.answers = nil
	for sample := range e.Samples {
		answer, err := e.visit(ctx, sample)
		if errors.Is(err, errUnguarded) {
			e.guarded = true
			return e.visitAll(ctx)
		} else if err != nil {
			return err
		}
		e.answers = append(e.answers, answer)
	}
	return nil
}

func (e *examination) in(wanted state) []*probe {
	return slices.DeleteFunc(slices.Clone(e.probes), func(p *probe) bool { return p.result.State != wanted })
}

// withdrawRepairs is for a template that fails. Only then is a selector that finds nothing, and never was seen to, taken for broken.
func (e *examination) withdrawRepairs(cause error) {
	for _, p := range e.in(mended) {
		p.result = examined{State: broken, Doubt: "The repair " + p.current() + " was refused, since the template did not verify with it. " + cause.Error()}
	}
	for _, p := range e.in(unmatched) {
		p.result = examined{State: broken, Doubt: "Its element was not described while it worked, so it cannot be looked for. " + cause.Error()}
	}
}

func (e *examination) findings() (findings []Finding) {
	for _, p := range e.probes {
		if p.result.State == unmatched && p.in == inStep {
			p.result = examined{State: broken, Doubt: "Its element was not described while it worked, so it cannot be looked for."}
		}
		if p.result.State != mended && p.result.State != broken {
			continue
		}
		finding := Finding{Place: p.place, Selector: p.Selector, Fallbacks: p.fallbacks, Repair: p.result.Selectors, Advised: p.Choice != ""}
		if p.Remembered != nil {
			finding.Fields = p.Remembered.Fields
		}
		if p.result.State == broken {
			finding.Reason = cmp.Or(p.result.Doubt, "It finds nothing.")
		} else {
			finding.Before, finding.After = strings.Join(append([]string{p.Selector}, p.fallbacks...), "  |  "), strings.Join(finding.Repair, "  |  ")
			if p.in == inScript {
				finding.Before, finding.After = e.literals[p.index].Excerpt(e.Definition.Source, p.current())
			}
		}
		findings = append(findings, finding)
	}
	return findings
}

// remember keeps the old description of whatever was not seen this time. A broken selector spoils what is seen of the data.
func (e *examination) remember(source string, seen *template.Shape) (all, learned Memory) {
	isWhole := len(e.in(broken)) == 0
	all = Memory{ScriptHash: hashOf(source), Shape: e.knownShape(), Elements: map[string]*Element{}}
	learned = Memory{Elements: map[string]*Element{}}
	if isWhole {
		all.Shape = cmp.Or(seen, all.Shape)
	}
	if isWhole && len(e.in(mended)) == 0 {
		learned.ScriptHash, learned.Shape = all.ScriptHash, all.Shape
	}
	newKeys, oldKeys := keyMaker{}, keyMaker{}
	for _, p := range e.probes {
		newKey, oldKey := newKeys.next(p.in, p.current()), oldKeys.next(p.in, p.Selector)
		now := p.result.Remembered
		if now != nil && p.Remembered != nil && !isWhole {
			now.Fields = p.Remembered.Fields
		}
		if element := cmp.Or(now, p.Remembered); element != nil {
			all.Elements[newKey] = element
		}
		if now != nil && p.result.State == sound {
			learned.Elements[oldKey] = now
		}
	}
	return all, learned
}
