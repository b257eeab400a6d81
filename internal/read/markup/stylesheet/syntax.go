package stylesheet

import (
	"regexp"
	"strconv"
	"strings"
)

// Index finds the first of some characters outside strings and brackets, or else the end of the text.
func Index(text, characters string) int {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case isNameByte(c):
		case depth == 0 && strings.IndexByte(characters, c) >= 0:
			return i
		case c == '\\':
			i += escapeLength(text[i:]) - 1
		case c == '"' || c == '\'':
			i += stringLength(text[i:]) - 1
		case c == '(' || c == '[' || c == '{':
			depth++
		case c == ')' || c == ']' || c == '}':
			depth = max(depth-1, 0)
		}
	}
	return len(text)
}

// Spaces are those of CSS.
const Spaces = " \t\r\n\f"

// Split cuts at any of the separators outside strings and brackets, and leaves out what is empty.
func Split(text, separators string) (parts []string) {
	for text != "" {
		end := Index(text, separators)
		if part := strings.Trim(text[:end], Spaces); part != "" {
			parts = append(parts, part)
		}
		text = text[min(end+1, len(text)):]
	}
	return parts
}

// CutBrackets takes a text that starts with a round or square bracket, and gives what is within and after the pair.
func CutBrackets(text string) (within, after string) {
	end := 1 + Index(text[1:], ")]")
	return text[1:end], text[min(end+1, len(text)):]
}

func isNameByte(c byte) bool {
	return (c|0x20 >= 'a' && c|0x20 <= 'z') || (c >= '0' && c <= '9') || c == '-' || c == '_' || c >= 0x80
}

// NameLength measures the identifier with which a text starts.
func NameLength(text string) (length int) {
	for length < len(text) {
		switch c := text[length]; {
		case c == '\\':
			length += escapeLength(text[length:])
		case isNameByte(c):
			length++
		default:
			return length
		}
	}
	return length
}

var escape = regexp.MustCompile(`(?s)\\([[:xdigit:]]{1,6}\s?|.|$)`)

func escapeLength(text string) int {
	const maxDigits = 6
	end := 1
	for end < min(len(text), 1+maxDigits) && strings.IndexByte("0123456789abcdefABCDEF", text[end]) >= 0 {
		end++
	}
	if end < len(text) && (end == 1 || text[end] == ' ') {
		end++
	}
	return end
}

// stringLength includes the quotes. A string that is left open ends with its line.
func stringLength(text string) int {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case text[0], '\n':
			return i + 1
		}
	}
	return len(text)
}

// Unescape gives the characters of an identifier or a string.
func Unescape(text string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	return escape.ReplaceAllStringFunc(text, func(escaped string) string {
		if code, err := strconv.ParseInt(strings.TrimSpace(escaped[1:]), 16, 32); err == nil {
			return string(rune(code))
		}
		return escaped[1:]
	})
}

func withoutComments(text string) string {
	if !strings.Contains(text, "/*") {
		return text
	}
	var kept strings.Builder
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"' || c == '\'':
			i += stringLength(text[i:]) - 1
		case c == '/' && strings.HasPrefix(text[i:], "/*"):
			kept.WriteString(text[:i])
			_, text, _ = strings.Cut(text[i+2:], "*/")
			i = -1
		}
	}
	return kept.String() + text
}
