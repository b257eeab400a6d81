package outline

import (
	"fmt"
	"strings"
	"unicode"
)

// textHelper reads textContent, which unlike innerText needs no browser.
const textHelper = `const text = (e) => e?.textContent.replace(/\s+/g, ' ').trim() ?? null;` + "\n"

// groupScript is a template's script that returns one object for each item.
func groupScript(selector string, fields []field) string {
	helper, object := objectOf("item", fields)
	return helper + listOf(selector, object)
}

// pairScript is a template's script that returns each term of a description list with its definition.
func pairScript(selector string) string {
	return textHelper + listOf(selector, "{term: text(item), definition: text(item.nextElementSibling)}")
}

func listOf(selector, object string) string {
	return fmt.Sprintf("return [...document.querySelectorAll(%s)].map((item) => (%s));", quote(selector), object)
}

// detailScript is a template's script that returns one object for the page.
func detailScript(fields []field) string {
	helper, object := objectOf("document", fields)
	return fmt.Sprintf("%sreturn %s;", helper, object)
}

func objectOf(scope string, fields []field) (helper, object string) {
	members := make([]string, len(fields))
	for i, f := range fields {
		members[i] = propertyKey(f.Name) + ": " + f.expression(scope)
		if f.Property == "" && f.Attribute == "" {
			helper = textHelper
		}
	}
	return helper, "{" + strings.Join(members, ", ") + "}"
}

func (f field) expression(scope string) string {
	member := ""
	if f.Property != "" {
		member = accessor(f.Property)
	} else if f.Attribute != "" {
		member = ".getAttribute(" + quote(f.Attribute) + ")"
	}
	element := fmt.Sprintf("%s.querySelector(%s)", scope, quote(f.Selector))
	list := fmt.Sprintf("[...%s.querySelectorAll(%s)]", scope, quote(f.Selector))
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

// quote writes a JavaScript string, in single quotes because JSON would escape double ones.
func quote(text string) string {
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

func propertyKey(name string) string {
	if isIdentifier(name) {
		return name
	}
	return quote(name)
}

func accessor(name string) string {
	if isIdentifier(name) {
		return "." + name
	}
	return "[" + quote(name) + "]"
}
