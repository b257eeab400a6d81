package syntax

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"apimemcp/compiler/diag"
)

// Finding is a diagnostic whose place is still a byte offset in a Source.
type Finding struct {
	Severity   diag.Severity
	Code       diag.Code
	Offset     int
	Message    string
	Suggestion string
}

// Source is an author's script without its byte order mark, with every line ending in "\n".
type Source string

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// NewSource changes neither the meaning of a script nor the line and column of anything in it.
func NewSource(script string) Source {
	script = strings.TrimPrefix(script, "\uFEFF")
	if strings.Contains(script, "\r") {
		script = lineEnds.Replace(script)
	}
	return Source(script)
}

// Position gives the line and column, from 1, of the character at offset.
func (s Source) Position(offset int) (line, column int) {
	before := string(s[:offset])
	return strings.Count(before, "\n") + 1, utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]) + 1
}

// Diagnose places a finding in the source.
func (s Source) Diagnose(f Finding) diag.Diagnostic {
	line, column := s.Position(f.Offset)
	text, _, _ := strings.Cut(string(s[strings.LastIndexByte(string(s[:f.Offset]), '\n')+1:]), "\n")
	return diag.Diagnostic{
		Severity: f.Severity, Code: f.Code, Field: diag.ScriptField, Message: f.Message, Suggestion: f.Suggestion,
		Line: line, Column: column, SourceLine: diag.Clip([]rune(text), column),
	}
}

var fenceLanguage = regexp.MustCompile(`^[ \t]*[\w+-]*[ \t]*\n`)

// body is the span of the source that is JavaScript: inside any Markdown fence, after any hashbang.
func (s Source) body() (start, end int) {
	text := string(s)
	end = len(text)
	trimmed := strings.TrimSpace(text)
	for _, mark := range []string{"`", "~"} {
		inside := strings.TrimLeft(trimmed, mark)
		fence := trimmed[:len(trimmed)-len(inside)]
		if len(fence) >= 3 && strings.HasSuffix(inside, fence) {
			start = strings.Index(text, fence) + len(fence)
			end = start + len(inside) - len(fence)
			start += len(fenceLanguage.FindString(text[start:end]))
		}
	}
	if strings.HasPrefix(text[start:end], "#!") {
		line, _, _ := strings.Cut(text[start:end], "\n")
		start += len(line)
	}
	return start, end
}
