package dom

import (
	"strings"

	"golang.org/x/net/html"
)

type doctype struct {
	name, public, system string
	quirks               bool
}

// readDoctype reads what follows "<!doctype", up to a ">" if closed is true, else up to the source's end.
func readDoctype(text string, closed bool) (d doctype) {
	rest := strings.TrimLeft(text, whitespace)
	nameEnd := strings.IndexAny(rest+" ", whitespace)
	d.name, rest = LowerASCII(rest[:nameEnd]), strings.TrimLeft(rest[nameEnd:], whitespace)
	identifier := func(into *string) (whole bool) {
		if rest = strings.TrimLeft(rest, whitespace); rest == "" || rest[0] != '"' && rest[0] != '\'' {
			return false
		}
		*into, rest, whole = strings.Cut(rest[1:], rest[:1])
		rest = strings.TrimLeft(rest, whitespace)
		return whole
	}
	wellFormed := rest == ""
	switch {
	case hasPrefixFold(rest, "public"):
		rest = rest[len("public"):]
		wellFormed = identifier(&d.public) && (rest == "" || identifier(&d.system))
	case hasPrefixFold(rest, "system"):
		rest = rest[len("system"):]
		wellFormed = identifier(&d.system)
	}
	d.quirks = d.name != "html" || !wellFormed || !closed && rest == "" || d.hasQuirkyIdentifier()
	return d
}

func (d doctype) hasQuirkyIdentifier() bool {
	switch {
	case d.public == "" && d.system == "", EqualFoldASCII(d.public, "-/w3d/dtd html 4.0 transitional/en"):
		return false
	case EqualFoldASCII(d.public, "-/w3c/dtd html 4.0 transitional/en"):
		return true
	case d.system == "" && (hasPrefixFold(d.public, "-//w3c//dtd html 4.01 frameset//") ||
		hasPrefixFold(d.public, "-//w3c//dtd html 4.01 transitional//")):
		return true
	}
	// The parser has the long list of other identifiers, and shows its verdict: in quirks mode a table stays inside a <p>.
	plain := func(id string) string {
		return strings.Map(func(r rune) rune {
			if r == '"' || r == '&' || r > '~' {
				return '_'
			}
			return r
		}, id)
	}
	root, err := html.Parse(strings.NewReader(`<!doctype html public "` + plain(d.public) + `" "` + plain(d.system) + `"><p><table>`))
	return err == nil && root.LastChild.LastChild.FirstChild.FirstChild != nil
}
