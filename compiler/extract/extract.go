// Package extract writes the scripts that read fields by their selectors. Whatever a name or
// a selector holds, it stays text.
package extract

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"
)

// TextHelper reads textContent, which unlike innerText needs no browser.
const TextHelper = `const text = (e) => e?.textContent.replace(/\s+/g, ' ').trim() ?? null;` + "\n"

// proseHelper reads a longer text with a line for each paragraph or short row, and without controls and the ¶ of headings.
const proseHelper = `const prose = (root) => {
  let whole = '', line = '';
  const endLine = () => { whole += line.replace(/\s+/g, ' ').trim().replace(/.$/, '$&\n'); line = ''; };
  const visit = (node, inRow) => {
    if (node.nodeType === 3) line += node.textContent;
    if (node.nodeType !== 1 || /^(script|style|template|noscript|nav|button|select|textarea|svg)$/.test(node.localName)) return;
    if (/copy-?(button|btn)/.test(node.getAttribute('class') ?? '')) return;
    if (node.localName === 'a' && /^[¶#§]$/.test(node.textContent) && node.getAttribute('href')?.startsWith('#')) return;
    const tag = node.localName;
    const isBlock = /^(p|div|h[1-6]|li|d[dt]|tr|br|pre|section|article|blockquote|caption|figcaption)$/.test(tag);
    const part = () => { if (isBlock && inRow && tag !== 'pre') line += ' '; else if (isBlock) endLine(); };
    part();
    if (/^t[dh]$/.test(tag) && line.trim()) line += ' | ';
    if (tag === 'pre') whole += node.textContent.trimEnd() + '\n';
    else for (const child of node.childNodes) visit(child, inRow || (tag === 'tr' && node.textContent.length < 500));
    part();
  };
  if (!root) return null;
  visit(root, false);
  endLine();
  return whole.trimEnd();
};
`

// Field is the text of an element, unless it names a property or an attribute.
type Field struct {
	Name string `json:"name"`
	// Selector is CSS, relative to the item, and empty for the item itself.
	Selector  string `json:"selector,omitempty"`
	Property  string `json:"property,omitempty"`
	Attribute string `json:"attribute,omitempty"`
	// All is set when every match is wanted, as a list.
	All bool `json:"all,omitempty"`
	// Prose keeps the paragraphs and code of a long text apart.
	Prose bool `json:"prose,omitempty"`
	// Expression takes the place of all the above. It is code, so it never comes from a page or a file.
	Expression string `json:"-"`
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
	return TextHelper + listOf(selector, "{term: text(item), definition: text(item.nextElementSibling)}")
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
	var text, prose string
	for i, f := range fields {
		members[i] = PropertyKey(f.Name) + ": " + cmp.Or(f.Expression, f.expression(scope))
		if f.Prose {
			prose = proseHelper
		} else if f.Property+f.Attribute+f.Expression == "" {
			text = TextHelper
		}
	}
	return text + prose, "{" + strings.Join(members, ", ") + "}"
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
	case f.Prose:
		return "prose(" + element + ")"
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
