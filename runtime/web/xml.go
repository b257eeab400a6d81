package web

import "regexp"

var xmlDeclaration = regexp.MustCompile(`^\s*<\?xml\s[^>]*\bencoding\s*=\s*["']([\w.-]+)`)

// XMLEncoding is the label in the XML declaration with which a text starts, or "".
func XMLEncoding(text []byte) string {
	if named := xmlDeclaration.FindSubmatch(text); named != nil {
		return string(named[1])
	}
	return ""
}
