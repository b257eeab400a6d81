package selector

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"apimemcp/runtime/static/dom"
)

type tokenKind uint8

const (
	endToken tokenKind = iota
	spaceToken
	identToken
	idToken
	stringToken
	numberToken
	dimensionToken
	delimToken
	// Blocks: name(...), [...], and those that no selector has.
	functionToken
	bracketToken
	otherToken
)

// token is a component value of CSS Syntax: a token, or a block with the tokens inside it.
type token struct {
	kind tokenKind
	// text is the unescaped name or string, a delimiter, or a dimension's unit.
	text string
	// number is a number as written, with its sign.
	number string
	inner  []token
}

func (t token) is(delim string) bool { return t.kind == delimToken && t.text == delim }

type tokenizer struct {
	text, rest string
	err        error
}

func tokenize(text string) ([]token, error) {
	z := tokenizer{text: text, rest: text}
	if strings.ContainsAny(text, "\r\f\x00") {
		z.rest = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\f", "\n", "\x00", "\ufffd").Replace(text)
	}
	tokens := z.block("", 0)
	return tokens, z.err
}

// block reads up to closer. The end of the text closes every block.
func (z *tokenizer) block(closer string, depth int) (tokens []token) {
	if depth > maxNesting {
		z.err = decline(z.text, "is nested more than %d deep", maxNesting)
	}
	for z.rest != "" && z.err == nil {
		if z.skip("/*") {
			_, z.rest, _ = strings.Cut(z.rest, "*/")
			continue
		}
		t := z.next(depth + 1)
		if t.is(closer) {
			break
		}
		tokens = append(tokens, t)
	}
	return tokens
}

func (z *tokenizer) next(depth int) token {
	switch c := z.rest[0]; {
	case isSpace(c):
		z.rest = strings.TrimLeft(z.rest, " \t\n")
		return token{kind: spaceToken}
	case c == '"' || c == '\'':
		return z.quoted()
	case numberLength(z.rest) > 0:
		t := token{kind: numberToken, number: z.take(numberLength(z.rest))}
		if startsIdent(z.rest) {
			t.kind, t.text = dimensionToken, z.name()
		}
		return t
	case z.skip("-->"):
		return token{kind: otherToken}
	case startsIdent(z.rest):
		name := z.name()
		if name == "*" {
			z.err = decline(z.text, "has an escaped * for a name")
		}
		if !z.skip("(") {
			return token{kind: identToken, text: name}
		}
		if name = dom.LowerASCII(name); name == "url" {
			z.err = decline(z.text, "holds url()")
		}
		return token{kind: functionToken, text: name, inner: z.block(")", depth)}
	case c == '#' && startsIdent(z.rest[1:]):
		z.take(1)
		return token{kind: idToken, text: z.name()}
	case z.skip("["):
		return token{kind: bracketToken, inner: z.block("]", depth)}
	case z.skip("("):
		return token{kind: otherToken, inner: z.block(")", depth)}
	case z.skip("{"):
		z.err = decline(z.text, "holds a brace")
		return token{kind: otherToken}
	case strings.HasPrefix(z.rest[1:], "=") && strings.IndexByte("~|^$*", c) >= 0, strings.HasPrefix(z.rest, "||"):
		return token{kind: delimToken, text: z.take(2)}
	}
	return token{kind: delimToken, text: z.take(1)}
}

func (z *tokenizer) take(n int) (taken string) {
	taken, z.rest = z.rest[:n], z.rest[n:]
	return taken
}

func (z *tokenizer) skip(prefix string) (found bool) {
	z.rest, found = strings.CutPrefix(z.rest, prefix)
	return found
}

func (z *tokenizer) name() string {
	var name strings.Builder
	for z.rest != "" {
		switch c := z.rest[0]; {
		case isNameStart(c) || isDigit(c) || c == '-':
			name.WriteString(z.take(1))
		case startsEscape(z.rest):
			name.WriteRune(z.escape())
		default:
			return name.String()
		}
	}
	return name.String()
}

func (z *tokenizer) quoted() token {
	var text strings.Builder
	for quote := z.take(1); z.rest != "" && !z.skip(quote); {
		switch {
		case z.rest[0] == '\n':
			return token{kind: otherToken}
		case z.rest == `\`:
			z.take(1)
		case z.skip("\\\n"):
		case z.rest[0] == '\\':
			text.WriteRune(z.escape())
		default:
			text.WriteString(z.take(1))
		}
	}
	return token{kind: stringToken, text: text.String()}
}

func (z *tokenizer) escape() rune {
	z.take(1)
	digits := z.rest[:min(6, len(z.rest))]
	digits = z.take(len(digits) - len(strings.TrimLeft(digits, "0123456789abcdefABCDEF")))
	if digits == "" {
		r, size := utf8.DecodeRuneInString(z.rest)
		z.take(size)
		return r
	}
	if z.rest != "" && isSpace(z.rest[0]) {
		z.take(1)
	}
	if code, _ := strconv.ParseInt(digits, 16, 32); code != 0 {
		return rune(code)
	}
	return utf8.RuneError
}

func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\n' }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isNameStart(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' || c >= utf8.RuneSelf
}

func startsEscape(s string) bool { return strings.HasPrefix(s, `\`) && !strings.HasPrefix(s, "\\\n") }

func startsIdent(s string) bool {
	s, dashed := strings.CutPrefix(s, "-")
	return s != "" && (isNameStart(s[0]) || startsEscape(s) || dashed && s[0] == '-')
}

// numberLength is the length of the number that s starts with, or 0.
func numberLength(s string) int {
	// digitsAfter passes one optional character of lead and a run of digits, or stays if there is no digit.
	digitsAfter := func(start int, lead string) int {
		first := start
		if first < len(s) && strings.IndexByte(lead, s[first]) >= 0 {
			first++
		}
		end := first
		for end < len(s) && isDigit(s[end]) {
			end++
		}
		if end == first {
			return start
		}
		return end
	}
	start := 0
	if s[0] == '+' || s[0] == '-' {
		start = 1
	}
	end := digitsAfter(digitsAfter(start, ""), ".")
	if end == start {
		return 0
	}
	if end < len(s) && s[end]|0x20 == 'e' && digitsAfter(end+1, "+-") > end+1 {
		return digitsAfter(end+1, "+-")
	}
	return end
}
