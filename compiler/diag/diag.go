// Package diag defines what the compiler tells an author, and how a terminal shows it.
package diag

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// Severity says what a diagnostic means for the template.
type Severity string

// An Error is a certain failure, a Warning a likely one, and a Note a fact worth knowing.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Note    Severity = "note"
)

var severities = []Severity{Error, Warning, Note}

// ScriptField is the Field of a diagnostic about the script.
const ScriptField = "executableScript"

// Limit is the most diagnostics that Tidy keeps.
const Limit = 50

// Diagnostic is one finding about a template.
type Diagnostic struct {
	Severity Severity `json:"severity"`
	Code     Code     `json:"code"`
	// Field is the JSON name of the setting, or ScriptField.
	Field   string `json:"field"`
	Message string `json:"message"`
	// Line and Column count from 1, in characters of the author's source. They are 0 for a setting.
	Line   int `json:"line,omitempty"`
	Column int `json:"column,omitempty"`
	// SourceLine is the author's line, clipped around Column when it is very long.
	SourceLine string `json:"sourceLine,omitempty"`
	Suggestion string `json:"suggestion,omitempty"`
}

// List is all the findings about a template.
type List []Diagnostic

// HasErrors reports whether the template was refused.
func (l List) HasErrors() bool {
	return slices.ContainsFunc(l, func(d Diagnostic) bool { return d.Severity == Error })
}

// Tidy puts settings first and the rest in source order, and drops repeats.
// Past Limit it keeps the most severe and says how many are left out.
func (l List) Tidy() List {
	byPlace := func(a, b Diagnostic) int { return cmp.Or(a.Line-b.Line, a.Column-b.Column) }
	bySeverity := func(a, b Diagnostic) int {
		return slices.Index(severities, a.Severity) - slices.Index(severities, b.Severity)
	}
	slices.SortStableFunc(l, byPlace)
	if l = slices.Compact(l); len(l) <= Limit {
		return l
	}
	slices.SortStableFunc(l, bySeverity)
	more := Diagnostic{Severity: Note, Code: TooMany, Field: ScriptField,
		Message: fmt.Sprintf("%d more findings are not shown.", len(l)-Limit+1)}
	l = l[:Limit-1]
	slices.SortStableFunc(l, byPlace)
	return append(l, more)
}

// Format writes the list for a terminal. fileName names the script.
func (l List) Format(fileName string) string {
	var out strings.Builder
	for _, d := range l {
		place := d.Field
		if d.Field == ScriptField {
			place = cmp.Or(fileName, place)
		}
		if d.Line > 0 {
			place = fmt.Sprintf("%s:%d:%d", place, d.Line, d.Column)
		}
		fmt.Fprintf(&out, "%s: %s: %s [%s]\n", printable(place), d.Severity, printable(d.Message), d.Code)
		if d.SourceLine != "" {
			line := printable(d.SourceLine)
			fmt.Fprintf(&out, "    %s\n    %s^\n", line, indent(line, d.Column))
		}
		if d.Suggestion != "" {
			fmt.Fprintf(&out, "  %s\n", printable(d.Suggestion))
		}
	}
	return out.String()
}

// printable keeps a script from sending escape sequences to the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\t' && (unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

const (
	// margin is how many characters Clip keeps on each side of the column.
	margin   = 80
	ellipsis = "…"
)

// Clip shortens a long line to the part around column.
func Clip(line []rune, column int) string {
	from, to := max(0, column-1-margin), min(len(line), column+margin)
	text := string(line[from:to])
	if from > 0 {
		text = ellipsis + text
	}
	if to < len(line) {
		text += ellipsis
	}
	return text
}

// indent is blank space as wide as a clipped line is before column.
func indent(line string, column int) string {
	runes := []rune(line)
	var out strings.Builder
	for _, r := range runes[:max(0, min(column-1, margin+1, len(runes)))] {
		switch kind := width.LookupRune(r).Kind(); {
		case r == '\t':
			out.WriteByte('\t')
		case unicode.In(r, unicode.Mn, unicode.Cf):
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			out.WriteString("  ")
		default:
			out.WriteByte(' ')
		}
	}
	return out.String()
}
