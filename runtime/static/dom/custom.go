package dom

import "strings"

// IsCustom reports whether n is a custom element, which is undefined until a page's script defines it.
func (n *Node) IsCustom() bool {
	return n.IsHTML() && (isCustomName(n.Name) || n.state&customized != 0)
}

func isCustomName(name string) bool {
	switch name {
	case "annotation-xml", "color-profile", "font-face", "font-face-src", "font-face-uri", "font-face-format",
		"font-face-name", "missing-glyph":
		return false
	}
	return strings.Contains(name, "-")
}
