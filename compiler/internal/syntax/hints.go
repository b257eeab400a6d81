package syntax

import (
	"errors"
	"regexp"
	"sort"
	"strings"

	"github.com/dop251/goja"

	"apimemcp/compiler/diag"
)

// index is that of the token that holds offset, or else of the next one.
func (ts tokens) index(offset int) int {
	return sort.Search(len(ts), func(i int) bool { return ts[i].end() > offset })
}

// guessFix recognises the usual reasons for a syntax error at offset.
func (ts tokens) guessFix(offset int) string {
	i := ts.index(offset)
	t, before := ts.at(i), ts.at(i-1)
	switch {
	case strings.ContainsAny(t.text, "“”‘’") && t.kind == word:
		return `Replace the typographic quote with ' or ".`
	case t.text == "await" || before.text == "await":
		return `Mark the enclosing function "async".`
	case t.text == "export":
		return `Use one "export default", or end the script with its value.`
	case t.text == "as" || t.text == "!" || t.text == ":" && before.kind != quoted || oneOf(before.text, "interface", "type"):
		return "If this is TypeScript, remove the types: a script is plain JavaScript."
	case strings.HasPrefix(t.text, "\\n"):
		return `Write a real line break: the script holds a backslash and an "n", as if it had been escaped twice.`
	}
	return ""
}

// unclosedClass finds a regular expression like /[a-z/, which goja reads as an empty one.
func (ts tokens) unclosedClass() (Finding, bool) {
	for _, t := range ts {
		if t.kind != pattern {
			continue
		}
		if _, inClass := patternLength(t.text); inClass {
			return syntaxError(t.start, `A "[" in this regular expression is never closed.`,
				`Add the missing "]", or write \[ to match the bracket as text.`), true
		}
	}
	return Finding{}, false
}

// newerPattern matches the syntax of regular expressions that Chromium may know better than goja.
var newerPattern = regexp.MustCompile(`\\[pPk]|\(\?[ims-]|\(\?<[^=!]`)

// checkPatterns judges regular expressions, which esbuild passes through unread.
func (ts tokens) checkPatterns() (findings []Finding) {
	for _, t := range ts {
		if t.kind != pattern || len(findings) > diag.Limit {
			continue
		}
		length, _ := patternLength(t.text)
		body, flags := t.text[:length], t.text[length:]
		if strings.Contains(flags, "v") && !strings.Contains(flags, "u") {
			continue
		}
		_, err := goja.Compile("", "x = "+body+strings.Replace(flags, "d", "", 1), false)
		if failure, failed := errors.AsType[*goja.CompilerSyntaxError](err); failed {
			finding := syntaxError(t.start, "This regular expression is not valid: "+patternFault(failure.Message),
				`Check its brackets and flags; put a backslash before a character such as ( [ * + ? to match it as text.`)
			if newerPattern.MatchString(body) {
				finding.Severity = diag.Warning
				finding.Message = strings.Replace(finding.Message, "is not", "may not be", 1)
			}
			findings = append(findings, finding)
		}
	}
	return findings
}

// patternFault keeps the reason from goja's message, which repeats the pattern several times.
func patternFault(message string) string {
	if _, reason, ok := strings.Cut(message, "error parsing regexp: "); ok {
		message, _, _ = strings.Cut(reason, "`")
		message = strings.TrimSuffix(strings.TrimSuffix(message, " in "), ": ")
	}
	return sentence(diag.Clip([]rune(message), 1))
}
