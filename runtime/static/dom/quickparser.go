package dom

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// quickParser watches for the faults of the second parser that Chromium tries first
// on markup from innerHTML and DOMParser, and that gives up on all but simple markup.
type quickParser struct {
	mayRun, inButton bool
	fault            string
}

func newQuickParser(source string, options Options, isFragment bool) quickParser {
	q := quickParser{mayRun: isFragment || options.Inert}
	start := strings.TrimLeft(source, whitespace)
	if !isFragment && strings.HasPrefix(start, "&") && isSpace(html.UnescapeString(start[:min(len(start), 64)])[0]) {
		q.fault = "begins with whitespace written as an entity"
	}
	return q
}

func (q *quickParser) startTag(tag atom.Atom, attrs string) {
	switch tag {
	case atom.Html, atom.Head, atom.Meta, atom.Script:
		q.mayRun = false
	case atom.Button:
		if q.inButton {
			q.fault = "nests a <button> in a button"
		}
		q.inButton = true
	}
	if q.mayRun && hasEntityOnlyAsText(attrs) {
		q.fault = `has an attribute with an unescaped "&" that reads like an entity`
	}
}

func (q *quickParser) verdict() error {
	if q.mayRun && q.fault != "" {
		return decline("the markup %s", q.fault)
	}
	return nil
}

// hasEntityOnlyAsText finds the likes of "&copy=" and "&region", which are decoded in text but not in an attribute.
func hasEntityOnlyAsText(s string) bool {
	for i := range len(s) - 1 {
		if s[i] != '&' || !isLetter(s[i+1]) {
			continue
		}
		end := i + 1
		for end < len(s)-1 && (isLetter(s[end]) || '0' <= s[end] && s[end] <= '9') {
			end++
		}
		written := s[i : end+1]
		if decoded := html.UnescapeString(written); decoded != written && (s[end] == '=' || utf8.RuneCountInString(decoded) > 2) {
			return true
		}
	}
	return false
}
