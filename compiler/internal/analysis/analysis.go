// Package analysis finds out from a script's syntax tree what it reads, whether it may write,
// and which mistakes it makes.
//
// It evaluates the script over sets of possible values, ignoring the order of statements, until
// no set grows. So it follows aliases, helpers and callbacks, and can tell the script's own data
// from the document's elements and from the page's own code. A call is read-only only if
// everything that it may reach is known to be.
package analysis

import (
	"slices"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/file"

	"apimemcp/compiler/diag"
	"apimemcp/compiler/internal/syntax"
)

// maxSteps bounds the work on one script. Ordinary ones take a few thousand.
const maxSteps = 3_000_000

// Report is what the tree shows.
type Report struct {
	MayWrite, ReadsStyles, ReadsImages, ReadsGlobals bool
	// UnreadInputs are those that the script is sure not to read.
	UnreadInputs []string
	// Findings are in source order. Those with the code diag.NeedsBrowser have no severity.
	Findings []syntax.Finding
	// Selectors are the literals that find elements, in no order and with repeats.
	Selectors []Selector
}

type analyzer struct {
	tree *syntax.Tree
	// inputs are the names of the template's inputs.
	inputs []string

	scope    *scope
	function *function
	scopes   map[ast.Node]*scope
	globals  map[string]*global
	natives  map[string]*object
	sites    map[allocationSite]*object
	// functions are all that the script defines.
	functions []*function
	// smuggled is set once foreign code may have been stored in what is taken for plain data.
	smuggled bool

	grew  bool
	steps int

	// Only the last round, which saw the complete sets, counts.
	pass
}

type pass struct {
	Report
	selectors []selectorUse
	// whyWrites is the earliest reason for MayWrite.
	whyWrites string
	writesAt  file.Idx
	// patchesPrototype is set when the script adds methods to built-in types.
	patchesPrototype bool
}

// Analyze reports on a script.
func Analyze(tree *syntax.Tree, inputs []string) Report {
	a := analyzer{
		tree: tree, inputs: inputs, scopes: map[ast.Node]*scope{}, globals: map[string]*global{},
		natives: map[string]*object{}, sites: map[allocationSite]*object{},
	}
	var returned, result value
	for a.grew = true; a.grew && a.steps < maxSteps; {
		a.grew, a.pass = false, pass{}
		returned, result = a.run()
		if !a.grew {
			a.callTheUncalled()
		}
	}
	if a.steps >= maxSteps {
		a.pass = pass{Report: Report{ReadsStyles: true, ReadsImages: true, ReadsGlobals: true}}
		a.mayWrite(tree.Main.Function, "it is too intricate to follow")
	} else {
		a.lintResult(returned, result)
		a.lintSelectors()
		a.UnreadInputs = a.unreadInputs(returned)
	}
	return a.conclude()
}

// run does what the wrapper does: it calls the script, and then its value if that is a function.
func (a *analyzer) run() (returned, result value) {
	main := a.tree.Main
	returned = a.invoke(call{node: main}, a.expression(main))
	functions, result := returned.partition(func(o *object) bool { return o.function != nil })
	if !functions.empty() {
		result = a.union(result, a.invoke(call{node: main, args: []value{{kinds: input}}}, functions))
	}
	return returned, result
}

// callTheUncalled covers getters, toJSON and whatever else is called where we cannot see it.
func (a *analyzer) callTheUncalled() {
	for _, f := range a.functions {
		if !f.called {
			a.enter(f, call{rest: value{kinds: unknown}})
		}
	}
}

func (a *analyzer) conclude() Report {
	if a.patchesPrototype {
		a.Findings = slices.DeleteFunc(a.Findings, func(f syntax.Finding) bool { return f.Code == diag.NotAnArray })
	}
	if a.MayWrite {
		note := a.finding(diag.Note, diag.MayWrite, a.writesAt, "The script may write: "+a.whyWrites+".",
			"It will always run in Chromium, once per call: never retried, sampled or compared.")
		obstacle := note
		obstacle.Code, obstacle.Suggestion = diag.NeedsBrowser, `The static engine only reads; set the template's engine to "browser".`
		a.Findings = append(a.Findings, obstacle, note)
	}
	slices.SortStableFunc(a.Findings, func(x, y syntax.Finding) int { return x.Offset - y.Offset })
	return a.Report
}

func (a *analyzer) finding(severity diag.Severity, code diag.Code, at file.Idx, message, suggestion string) syntax.Finding {
	return syntax.Finding{Severity: severity, Code: code, Offset: a.tree.Offset(at), Message: message, Suggestion: suggestion}
}

func (a *analyzer) report(severity diag.Severity, code diag.Code, at file.Idx, message, suggestion string) {
	// Placing a finding takes a pass over the source, and only diag.Limit are shown.
	if len(a.Findings) < 4*diag.Limit || severity == diag.Error && len(a.Findings) < 8*diag.Limit {
		a.Findings = append(a.Findings, a.finding(severity, code, at, message, suggestion))
	}
}

func (a *analyzer) mayWrite(at file.Idx, reason string) {
	if !a.MayWrite || at < a.writesAt {
		a.MayWrite, a.whyWrites, a.writesAt = true, reason, at
	}
}

// needsBrowser reports each obstacle once, however often the script meets it.
func (a *analyzer) needsBrowser(at file.Idx, message, advice string) {
	if !slices.ContainsFunc(a.Findings, func(f syntax.Finding) bool { return f.Message == message }) {
		a.report("", diag.NeedsBrowser, at, message, advice)
	}
}
