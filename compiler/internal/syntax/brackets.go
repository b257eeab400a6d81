package syntax

import (
	"fmt"

	"apimemcp/compiler/diag"
)

// Parsers and everything after them recurse once for each bracket and each operator of a chain.
const (
	maxBrackets = 200
	maxChain    = 2000
	// goja reads an arrow function's parameters twice, so each level doubles its work.
	maxNestedParameters = 4
	// Each slash that may or may not divide doubles the readings of a script.
	maxDoubts = 6
)

// tooDeepInAnyReading also looks inside what only seems a regular expression, as in function(){} / … / 1.
func (s scanner) tooDeepInAnyReading(start int) (Finding, bool) {
	for doubts := 0; ; s = scan(s.text, start, s.contrary+1) {
		if finding, deep := s.tokens.tooDeep(); deep {
			return finding, true
		}
		if doubts = max(doubts, len(s.doubts)); doubts > maxDoubts {
			return Finding{diag.Error, diag.TooDeep, s.doubts[maxDoubts], fmt.Sprintf(`More than %d slashes follow a "}".`, maxDoubts),
				"Put the regular expression, or the value that is divided, in parentheses."}, true
		}
		if s.contrary == 1<<doubts-1 {
			return Finding{}, false
		}
	}
}

// tooDeep finds the first place where the script nests further than is safe to parse.
func (ts tokens) tooDeep() (Finding, bool) {
	type depth struct{ brackets, chain, parameters int }
	levels := make([]depth, 1, 16)
	chain := 0
	for i, t := range ts {
		if ts.at(ts.at(i-1).parent).partner == i || ts.at(i-1).partner == i {
			chain = levels[len(levels)-1].chain
			levels = levels[:len(levels)-1]
		}
		level := levels[len(levels)-1]
		startsStatement := t.kind == word && t.endsValue && t.afterNewline && ts.at(i-1).endsValue
		switch {
		case t.text == "," || t.text == ";" || startsStatement || t.text == "}" && !t.endsValue:
			chain = level.chain
		case !t.endsValue || t.kind == quoted && t.text[0] == '`':
			chain++
		}
		if t.kind == opener {
			level.brackets++
			level.chain = chain
			if t.text == "(" && t.partner > 0 && ts.at(t.partner+1).text == "=>" {
				level.parameters++
			}
			levels = append(levels, level)
		}
		switch {
		case level.brackets > maxBrackets:
			return nestedTooDeep(t.start, fmt.Sprintf("Brackets are nested more than %d levels deep.", maxBrackets)), true
		case chain > maxChain:
			return nestedTooDeep(t.start, fmt.Sprintf("This expression chains more than %d operators.", maxChain)), true
		case level.parameters > maxNestedParameters:
			return nestedTooDeep(t.start, fmt.Sprintf("Arrow functions are nested more than %d deep in default parameters.", maxNestedParameters)), true
		}
	}
	return Finding{}, false
}

func nestedTooDeep(offset int, message string) Finding {
	return Finding{diag.Error, diag.TooDeep, offset, message, "Split it up with variables or functions."}
}

// unbalanced finds a bracket without a partner, which explains a syntax error better than the
// place where a parser gave up. from is the first offset at which a parser can notice it.
func (ts tokens) unbalanced() (finding Finding, from int, ok bool) {
	unclosed := -1
	for i, t := range ts {
		switch {
		case t.partner >= 0:
		case t.kind == opener:
			unclosed = i
		case t.kind == closer && t.parent >= 0:
			want := closerOf(ts[t.parent].text)
			return syntaxError(t.start, fmt.Sprintf(`Expected "%c" but found %q.`, want, t.text),
				fmt.Sprintf(`Add the missing "%c", or remove this bracket.`, want)), t.start, true
		case t.kind == closer:
			return syntaxError(t.start, fmt.Sprintf("This %q closes nothing.", t.text), "Remove it, or add the bracket that it should close."), t.start, true
		}
	}
	if unclosed < 0 {
		return Finding{}, 0, false
	}
	t := ts[unclosed]
	return syntaxError(t.end()-1, fmt.Sprintf("This %q is never closed.", t.text[len(t.text)-1:]),
		fmt.Sprintf(`Add the missing "%c", and check that the script was not cut short.`, closerOf(t.text))), ts[len(ts)-1].start, true
}

func syntaxError(offset int, message, suggestion string) Finding {
	return Finding{diag.Error, diag.SyntaxError, offset, message, suggestion}
}
