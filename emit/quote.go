package emit

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Each function here writes any text so that one language reads it as that text and nothing more.

// hidden reports whether r would be invisible in a file, or be altered by a parser or editor.
func hidden(r rune) bool {
	return r != '\n' && r != '\t' && !strconv.IsPrint(r)
}

// showHidden writes hidden characters as the escapes that JavaScript and JSON share.
func showHidden(text string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, hidden) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		if !hidden(r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}

// goText returns a Go constant expression for text: raw strings where they read better,
// joined by quoted ones for what a raw string cannot hold.
func goText(text string) string {
	// Past this the sum is no easier to read, and Go's tools are slow on long ones.
	const maxPieces = 200
	if !utf8.ValidString(text) || !strings.ContainsAny(text, "\n\"\\") {
		return strconv.Quote(text)
	}
	var pieces []string
	for rest := text; rest != ""; {
		if len(pieces) == maxPieces {
			return strconv.Quote(text)
		}
		fits := func(r rune) bool { return r != '`' && !hidden(r) }
		if tail := strings.TrimLeftFunc(rest, fits); tail != rest {
			// go generate obeys a line that starts with its directive, even inside a string.
			raw := strings.ReplaceAll(rest[:len(rest)-len(tail)], "\n//go:", "\n` + `//go:")
			pieces, rest = append(pieces, "`"+raw+"`"), tail
		} else {
			tail = strings.TrimLeftFunc(rest, func(r rune) bool { return !fits(r) })
			pieces, rest = append(pieces, strconv.Quote(rest[:len(rest)-len(tail)])), tail
		}
	}
	return strings.Join(pieces, " + ")
}

var templateLiteralEscaper = strings.NewReplacer(`\`, `\\`, "`", "\\`", "${", `\${`)

// jsText returns a JavaScript template literal for text, which keeps its lines.
func jsText(text string) string {
	escaped := showHidden(templateLiteralEscaper.Replace(text))
	onlyBackslashes := escaped != text && escaped == strings.ReplaceAll(text, `\`, `\\`)
	if onlyBackslashes && !strings.HasSuffix(text, `\`) {
		return "String.raw`" + text + "`"
	}
	return "`" + escaped + "`"
}

// shellWord returns text as one word of a POSIX shell.
func shellWord(text string) string {
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// PowerShell takes the typographic single quotes for the plain one.
var powerShellEscaper = strings.NewReplacer("'", "''", "‘", "‘‘", "’", "’’", "‚", "‚‚", "‛", "‛‛")

// powerShellWord returns text as one word of PowerShell.
func powerShellWord(text string) string {
	return "'" + powerShellEscaper.Replace(text) + "'"
}

// pasteableURL percent-encodes what no quoting brings through a clipboard and a terminal,
// and the double quote, which Windows PowerShell drops from a program's arguments.
func pasteableURL(url string) string {
	var out strings.Builder
	for _, r := range url {
		if strconv.IsPrint(r) && r != ' ' && r != '"' {
			out.WriteRune(r)
			continue
		}
		for _, b := range []byte(string(r)) {
			fmt.Fprintf(&out, "%%%02X", b)
		}
	}
	return out.String()
}

func oneLine(text string) string {
	return showHidden(strings.Join(strings.Fields(text), " "))
}

// markdownProse returns text as one line of a Markdown paragraph or table cell.
func markdownProse(text string) string {
	if isPlainProse(text) {
		return text
	}
	var out strings.Builder
	opening := true // Only digits so far: the next character could start a list or a rule.
	for _, r := range oneLine(text) {
		if strings.ContainsRune("\\`*_[]<>&|~$#", r) || opening && strings.ContainsRune("-+=.)", r) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
		opening = opening && '0' <= r && r <= '9'
	}
	return out.String()
}

// isPlainProse is a quick test for most of the text that needs no escape.
func isPlainProse(text string) bool {
	for i := range len(text) {
		switch c := text[i]; {
		case 'a' <= c && c <= 'z', 'A' <= c && c <= 'Z':
		case i > 0 && ('0' <= c && c <= '9' || c == '-' || c == '.' || c == ','):
		case i > 0 && c == ' ' && i+1 < len(text) && text[i+1] != ' ':
		default:
			return false
		}
	}
	return true
}

// markdownSpan returns text as inline code. In a table, where | ends even that, use markdownProse.
func markdownSpan(text string) string {
	text = oneLine(text)
	if text == "" {
		return ""
	}
	fence := fenceFor(text, 1)
	if len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + text + fence
}

// markdownBlock returns text as a fenced code block.
func markdownBlock(language, text string) string {
	text = showHidden(strings.TrimRight(strings.ReplaceAll(text, "\r\n", "\n"), "\n"))
	fence := fenceFor(text, 3)
	return fence + language + "\n" + text + "\n" + fence
}

func fenceFor(text string, length int) string {
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '`' }) {
		length = max(length, len(run)+1)
	}
	return strings.Repeat("`", length)
}
