package compiler

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"apimemcp/compiler/extract"
	"apimemcp/compiler/internal/analysis"
	"apimemcp/compiler/internal/syntax"
)

// SelectorLiteral is a string in a script that reaches a method which finds elements.
type SelectorLiteral struct {
	// CSS is the string, or for getElementById and its like the selector that means the same.
	CSS  string
	Line int

	// What is between start and end gives way to prefix and a new string.
	start, end int
	prefix     string
}

var (
	stringLiteral = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?s)^("(\\.|[^"\\])*"|'(\\.|[^'\\])*'|` + "`(\\\\.|[^`\\\\])*`)")
	})
	plainNames = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z_][\w-]*( [A-Za-z_][\w-]*)*$`) })
)

// SelectorLiterals lists a script's selectors in source order. It leaves out those that are put together at run time.
func SelectorLiterals(script string) []SelectorLiteral {
	source := syntax.NewSource(script)
	if _, refused := checkText(string(source)); refused {
		return nil
	}
	parsed, _ := syntax.Parse(source)
	if parsed == nil {
		return nil
	}
	found := analysis.Analyze(parsed.Tree, nil).Selectors
	slices.SortFunc(found, func(a, b analysis.Selector) int { return a.Offset - b.Offset })
	var literals []SelectorLiteral
	for _, use := range slices.Compact(found) {
		if literal, ok := literalOf(source, use); ok {
			literals = append(literals, literal)
		}
	}
	// The source has neither the script's byte order mark nor its carriage returns.
	at, seen := len(script)-len(strings.TrimPrefix(script, "\uFEFF")), 0
	for i := range literals {
		for _, offset := range []*int{&literals[i].start, &literals[i].end} {
			for ; seen < *offset; seen, at = seen+1, at+1 {
				if strings.HasPrefix(script[at:], "\r\n") {
					at++
				}
			}
			*offset = at
		}
	}
	return literals
}

func literalOf(source syntax.Source, use analysis.Selector) (SelectorLiteral, bool) {
	written := stringLiteral().FindString(string(source[use.Offset:]))
	literal := SelectorLiteral{CSS: use.Text, start: use.Offset, end: use.Offset + len(written)}
	literal.Line, _ = source.Position(use.Offset)
	if use.Method == "" {
		return literal, written != ""
	}
	before, isCall := strings.CutSuffix(strings.TrimRight(string(source[:use.Offset]), " "), use.Method+"(")
	literal.start, literal.prefix = len(before), "querySelectorAll("
	switch use.Method {
	case "getElementById":
		literal.CSS, literal.prefix = "#"+use.Text, "querySelector("
	case "getElementsByClassName":
		literal.CSS = "." + strings.ReplaceAll(use.Text, " ", ".")
	}
	return literal, written != "" && isCall && plainNames().MatchString(use.Text)
}

// Excerpt is the literal's line, or the part of a long one around it, as it is and with other CSS.
func (l SelectorLiteral) Excerpt(script, css string) (before, after string) {
	const reach = 60
	left, right := script[max(l.start-reach, 0):l.start], script[l.end:min(l.end+reach, len(script))]
	left = left[strings.LastIndexAny(left, "\r\n")+1:]
	right = right[:strings.IndexAny(right+"\n", "\r\n")]
	show := func(text string) string { return strings.ToValidUTF8(strings.TrimSpace(left+text+right), "") }
	return show(script[l.start:l.end]), show(l.prefix + extract.Quote(css))
}

// ReplaceSelectors returns the script with other CSS for some of its literals, by their index. The CSS is only ever a string.
func ReplaceSelectors(script string, literals []SelectorLiteral, css map[int]string) string {
	var edited strings.Builder
	done := 0
	for i, literal := range literals {
		if text, ok := css[i]; ok {
			edited.WriteString(script[done:literal.start] + literal.prefix + extract.Quote(text))
			done = literal.end
		}
	}
	return edited.String() + script[done:]
}
