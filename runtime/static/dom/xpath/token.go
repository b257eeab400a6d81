package xpath

import (
	"strings"
	"unicode/utf8"
)

// A token is its own text. A literal keeps its quotes, so its first character tells its sort.

const (
	digits    = "0123456789"
	nameStart = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
)

func startsWithAny(token, chars string) bool {
	return token != "" && strings.IndexByte(chars, token[0]) >= 0
}

func isName(token string) bool { return startsWithAny(token, nameStart) }

func isLiteral(token string) bool { return startsWithAny(token, `"'`) }

func isNumber(token string) bool { return startsWithAny(strings.TrimPrefix(token, "."), digits) }

func (p *parser) tokenize() {
	for rest := p.text; p.err == nil; {
		if rest = strings.TrimLeftFunc(rest, isXMLSpace); rest == "" {
			return
		}
		if len(p.tokens) == maxTokens {
			p.decline("has more than %d parts", maxTokens)
			return
		}
		after := p.skipToken(rest)
		p.tokens, rest = append(p.tokens, rest[:len(rest)-len(after)]), after
	}
	p.tokens = nil
}

func (p *parser) skipToken(s string) string {
	switch {
	case isName(s):
		return strings.TrimLeft(s, nameStart+digits+".-")
	case isNumber(s):
		return strings.TrimLeft(strings.TrimPrefix(strings.TrimLeft(s, digits), "."), digits)
	case isLiteral(s):
		_, after, closed := strings.Cut(s[1:], s[:1])
		if !closed {
			p.invalid()
		}
		return after
	}
	for _, pair := range [...]string{"//", "..", "::", "!=", "<=", ">="} {
		if after, ok := strings.CutPrefix(s, pair); ok {
			return after
		}
	}
	switch c := s[0]; {
	case c == ':':
		p.decline("has a namespace prefix")
	case c == '$':
		p.decline("has a variable")
	case c < ' ' || c >= utf8.RuneSelf:
		p.decline("has an unusual character outside quotes")
	}
	return s[1:]
}
