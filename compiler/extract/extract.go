// Package extract writes the scripts that read fields by their selectors. Whatever a name or
// a selector holds, it stays text.
package extract

import (
	"fmt"
	"strings"
	"unicode"
)

// textHelper reads textContent, which unlike innerText needs no browser.
const textHelper = `const text = (e) => e?.textContent.replace(/\s+/g, ' ').trim() ?? null;` + "\n"

// Field is the text of an element, unless it names a property or an attribute.
type Field struct {
	Name string `json:"name"`
	// Selector is CSS, relative to the item, and empty for the item itself.
	Selector  string `json:"selector,omitempty"`
	Property  string `json:"property,omitempty"`
	Attribute string `json:"attribute,omitempty"`
	// All is set when every match is wanted, as a list.
	All bool `json:"all,omitempty"`
	// Optional is set if some items lack it.
	Optional bool `json:"optional,omitempty"`
	// Samples are some of its values.
	Samples []string `json:"samples,omitempty"`
}

// List is a template's script that returns one object for each item.
func List(selector string, fields []Field) string {
	helper, object := objectOf("item", fields)
	return helper + listOf(selector, object)
}

// Pairs is a template's script that returns each term of a description list with its definition.
func Pairs(selector string) string {
	return textHelper + listOf(selector, "{term: text(item), definition: text(item.nextElementSibling)}")
}

func listOf(selector, object string) string {
	return fmt.Sprintf("return [...document.querySelectorAll(%s)].map((item) => (%s));", Quote(selector), object)
}

// Record is a template's script that returns one object for the page.
func Record(fields []Field) string {
	helper, object := objectOf("document", fields)
	return fmt.Sprintf("%sreturn %s;", helper, object)
}

func objectOf(scope string, fields []Field) (helper, object string) {
	members := make([]string, len(fields))
	for i, f := range fields {
		members[i] = PropertyKey(f.Name) + ": " + f.expression(scope)
		if f.Property == "" && f.Attribute == "" {
			helper = textHelper
		}
	}
	return helper, "{" + strings.Join(members, ", ") + "}"
}

func (f Field) expression(scope string) string {
	member := ""
	if f.Property != "" {
		member = Accessor(f.Property)
	} else if f.Attribute != "" {
		member = ".getAttribute(" + Quote(f.Attribute) + ")"
	}
	element := fmt.Sprintf("%s.querySelector(%s)", scope, Quote(f.Selector))
	list := fmt.Sprintf("[...%s.querySelectorAll(%s)]", scope, Quote(f.Selector))
	switch {
	case f.Selector == "" && member == "":
		return "text(" + scope + ")"
	case f.Selector == "":
		return scope + member
	case f.All && member == "":
		return list + ".map(text)"
	case f.All:
		return list + ".map((e) => e" + member + ")"
	case member == "":
		return "text(" + element + ")"
	}
	return element + "?" + member + " ?? null"
}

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
