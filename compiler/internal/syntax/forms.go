package syntax

import (
	"slices"

	"apimemcp/compiler/diag"
)

// acceptForms rewrites the top-level forms that authors write but a function body cannot hold.
func (r *rewriter) acceptForms() {
	ts := r.tokens
	for i, t := range ts {
		switch {
		case len(r.findings) > diag.Limit:
			return
		case t.parent >= 0 || t.kind != word && t.text != "{":
		case t.text == "import" && !oneOf(ts.at(i+1).text, "(", "."):
			r.refuseImport(i)
		case t.text == "export":
			r.acceptExport(i)
		case r.entry != "" || !ts.startsStatement(i):
		case t.text == "{" && ts.isLast(t.partner) && ts.isObject(i):
			r.entry = r.variable
			r.edits = append(r.edits, edit{t.start, t.start, ";const " + r.variable + " = "})
		case ts.anonymous(ts.functionName(i)):
			r.useFunction(ts.functionName(i))
		}
	}
}

func (r *rewriter) refuseImport(i int) {
	ts := r.tokens
	r.findings = append(r.findings, Finding{diag.Error, diag.NodeAPI, ts[i].start,
		"A script runs inside the page, where it cannot import packages.",
		"Remove the import and use what the page has: document.querySelectorAll, DOMParser, fetch."})
	// Dropping the statement lets the rest of the script be checked.
	if n := slices.IndexFunc(ts[i:], func(t token) bool { return t.kind == quoted && t.parent < 0 }); n > 0 {
		r.edits = append(r.edits, edit{ts[i].start, ts[i+n].end(), ";"})
	}
}

func (r *rewriter) acceptExport(i int) {
	ts := r.tokens
	switch next := ts.at(i + 1); {
	case oneOf(next.text, "const", "let", "var", "function", "async", "class"):
		r.edits = append(r.edits, edit{ts[i].start, ts[i].end(), ""})
	case next.text != "default" || r.entry != "":
	case ts.functionName(i+2) > 0:
		r.edits = append(r.edits, edit{ts[i].start, next.end(), ""})
		r.useFunction(ts.functionName(i + 2))
	default:
		r.entry = r.variable
		r.edits = append(r.edits, edit{ts[i].start, next.end(), "const " + r.variable + " ="})
	}
}

// useFunction makes a declared function the script's value, naming it if need be.
func (r *rewriter) useFunction(name int) {
	t := r.tokens[name]
	if r.entry = t.text; r.tokens.anonymous(name) {
		r.entry = r.variable
		r.edits = append(r.edits, edit{t.start, t.start, " " + r.variable})
	}
}

// functionName is the index of the name, or else the parameters, of a function that starts at i; or -1.
func (ts tokens) functionName(i int) int {
	if ts.at(i).text == "async" {
		i++
	}
	if ts.at(i).text != "function" {
		return -1
	}
	if i++; ts.at(i).text == "*" {
		i++
	}
	if ts.at(i).kind != word && !ts.anonymous(i) {
		return -1
	}
	return i
}

func (ts tokens) anonymous(name int) bool { return ts.at(name).text == "(" }

func (ts tokens) startsStatement(i int) bool {
	before := ts.at(i - 1)
	return oneOf(before.text, "", ";", "}") || ts[i].afterNewline && before.endsValue && !ts.inHeader(i-1)
}

// inHeader reports whether the token at i ends what precedes the body of a function, class or statement.
func (ts tokens) inHeader(i int) bool {
	if ts[i].text == ")" {
		i = ts[i].partner - 1
	}
	return slices.ContainsFunc([]token{ts.at(i), ts.at(i - 1)}, func(t token) bool {
		return t.text == "*" || t.kind == word && oneOf(t.text, "function", "class", "extends", "try", "catch", "finally", "switch")
	})
}

func (ts tokens) isLast(i int) bool {
	return i >= 0 && (i == len(ts)-1 || i == len(ts)-2 && ts[i+1].text == ";")
}

// isObject tells an object literal from a block that opens at i.
func (ts tokens) isObject(i int) bool {
	if slices.ContainsFunc(ts[i:], func(t token) bool { return t.text == ";" && t.parent == i }) {
		return false
	}
	first, second := ts.at(i+1), ts.at(i+2)
	switch {
	case first.text == "}":
		return i == 0
	case first.text == "...":
		return true
	case first.text == "[":
		return ts.at(first.partner+1).text == ":"
	case second.text == ":":
		return !oneOf(ts.at(i+3).text, "for", "while", "do", "switch")
	}
	isName := first.kind == word && (first.text[0] < '0' || first.text[0] > '9')
	return isName && oneOf(second.text, ",", "}")
}
