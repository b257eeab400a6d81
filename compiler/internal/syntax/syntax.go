// Package syntax turns a script, in any of the forms that authors write, into one async function
// with the same value and the same line numbers.
package syntax

import (
	"slices"
	"strconv"
	"strings"

	"apimemcp/compiler/diag"
)

const header = "async function () {"

// Script is a script that parsed.
type Script struct {
	// Code is the expression `async function () {…}`.
	Code string
	Tree *Tree
}

type rewriter struct {
	source Source
	tokens tokens
	// end is where the JavaScript ends in the source.
	end   int
	edits []edit
	// variable is a name that the author does not use.
	variable string
	// entry names the declaration that is the script's value, if its form says so.
	entry    string
	findings []Finding
}

// Parse gives no script when the source is not valid. A finding with the code diag.NeedsBrowser
// says that it is valid in Chromium only; the caller chooses its severity.
func Parse(source Source) (*Script, []Finding) {
	start, end := source.body()
	scanned := scan(string(source[:end]), start, 0)
	ts := scanned.tokens
	if len(ts) == 0 {
		return nil, []Finding{{diag.Error, diag.EmptyScript, 0, "The script is empty.",
			"Write JavaScript whose value is the data, such as document.title."}}
	}
	if finding, deep := scanned.tooDeepInAnyReading(start); deep {
		return nil, []Finding{finding}
	}
	if finding, unclosed := ts.unclosedClass(); unclosed {
		return nil, []Finding{finding}
	}
	r := rewriter{source: source, tokens: ts, end: end, variable: unusedName(source), edits: []edit{{0, start, header}}}
	for _, offset := range scanned.pragmas {
		// They would rename the script in stack traces, and make goja read a file.
		r.edits = append(r.edits, edit{offset, offset + 1, " "})
	}
	r.acceptForms()

	tree, errs := r.parse(r.draft(""))
	if tree == nil {
		return nil, append(r.findings, errs...)
	}
	code := r.draft(r.yieldValue(tree))
	if tree, errs = r.parse(code); tree == nil {
		return nil, append(r.findings, errs...)
	}
	findings, valid := r.validate(tree, code)
	if r.findings = append(r.findings, findings...); !valid {
		return nil, r.findings
	}
	return &Script{Code: code.text, Tree: tree}, r.findings
}

func unusedName(source Source) string {
	name := "$value"
	for n := 2; strings.Contains(string(source), name); n++ {
		name = "$" + strconv.Itoa(n) + "value"
	}
	return name
}

func (r *rewriter) draft(footer string) draft {
	// The line break ends a trailing comment.
	return applyEdits(r.source, append(slices.Clip(r.edits), edit{r.end, r.end, "\n" + footer + "}"}))
}
