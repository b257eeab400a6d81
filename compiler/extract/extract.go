// Package extract writes pieces of the scripts that read pages. Whatever a name or a selector holds, it stays text.
package extract

import (
	"fmt"
	"strings"
	"unicode"
)

// TextHelper reads textContent, which unlike innerText needs no browser.
const TextHelper = `const text = (e) => e?.textContent.replace(/\s+/g, ' ').trim() ?? null;` + "\n"

// Quote writes a JavaScript string, in single quotes because JSON would escape double ones.
func Quote(text string) string {
	var quoted strings.Builder
	for _, r := range text {
		switch {
		case r == '\'' || r == '\\':
			quoted.WriteString(`\` + string(r))
		case unicode.IsControl(r) || r == '\u2028' || r == '\u2029':
			fmt.Fprintf(&quoted, `\u%04x`, r)
		default:
			quoted.WriteRune(r)
		}
	}
	return "'" + quoted.String() + "'"
}

func isIdentifier(name string) bool {
	const digits, letters = "0123456789", "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_$"
	return name != "" && strings.ContainsAny(name[:1], letters) && strings.Trim(name, letters+digits) == ""
}

// PropertyKey writes a name as the key of an object literal.
func PropertyKey(name string) string {
	if isIdentifier(name) {
		return name
	}
	return Quote(name)
}

// Accessor writes what follows an object to read its member.
func Accessor(name string) string {
	if isIdentifier(name) {
		return "." + name
	}
	return "[" + Quote(name) + "]"
}
