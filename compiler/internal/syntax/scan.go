package syntax

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind uint8

const (
	word     tokenKind = iota + 1 // a name, keyword or number
	property                      // a word after a dot, which is never a keyword
	quoted
	pattern
	punctuator
	opener // ( [ { and the part of a template literal that ends in ${
	closer
)

type token struct {
	kind  tokenKind
	text  string
	start int
	// partner is the index of the matching bracket, or -1.
	partner int
	// parent is the index of the bracket around the token, or -1.
	parent int
	// endsValue is set when a "/" that follows divides.
	endsValue    bool
	afterNewline bool
}

func (t token) end() int { return t.start + len(t.text) }

// tokens is a rough reading of a script. It finds what no parser keeps (parentheses) or gets past
// (module syntax, extreme nesting); whether the script is valid is for the parsers to say.
type tokens []token

// at gives a token that matches nothing when i is out of range.
func (ts tokens) at(i int) token {
	if i < 0 || i >= len(ts) {
		return token{partner: -1, parent: -1}
	}
	return ts[i]
}

type scanner struct {
	text    string
	pos     int
	tokens  tokens
	open    int
	newline bool
	// pragmas are the offsets of the "#" of sourceURL and sourceMappingURL comments.
	pragmas []int
	// doubts are the offsets of the slashes of which only a parser can say whether they divide.
	doubts []int
	// contrary has a bit for each of those that is read the less likely way.
	contrary uint
}

func scan(text string, start int, contrary uint) scanner {
	s := scanner{text: text, pos: start, open: -1, newline: true, contrary: contrary, tokens: make(tokens, 0, (len(text)-start)/4+1)}
	for s.skipBlank(); s.pos < len(text); s.skipBlank() {
		s.next()
	}
	return s
}

func (s *scanner) divides(previous token) bool {
	if previous.text != "}" && (previous.kind != word || !oneOf(previous.text, "yield", "await", "of")) {
		return previous.endsValue
	}
	s.doubts = append(s.doubts, s.pos)
	return previous.endsValue != (s.contrary>>(len(s.doubts)-1)&1 == 1)
}

const lineTerminators = "\n\u2028\u2029"

func (s *scanner) skipBlank() {
	for s.pos < len(s.text) {
		rest := s.text[s.pos:]
		r, size := utf8.DecodeRuneInString(rest)
		switch {
		case unicode.IsSpace(r) || r == '\uFEFF':
			s.newline = s.newline || strings.ContainsRune(lineTerminators, r)
		case strings.HasPrefix(rest, "//"), strings.HasPrefix(rest, "<!--"), s.newline && strings.HasPrefix(rest, "-->"):
			if strings.HasPrefix(rest, "//# source") {
				s.pragmas = append(s.pragmas, s.pos+len("//"))
			}
			if size = strings.IndexAny(rest, lineTerminators); size < 0 {
				size = len(rest)
			}
		case strings.HasPrefix(rest, "/*"):
			comment, _, _ := strings.Cut(rest[2:], "*/")
			s.newline = s.newline || strings.ContainsAny(comment, lineTerminators)
			size = min(len(comment)+len("/**/"), len(rest))
		default:
			return
		}
		s.pos += size
	}
}

func (s *scanner) next() {
	rest := s.text[s.pos:]
	previous := s.tokens.at(len(s.tokens) - 1)
	switch c := rest[0]; {
	case c == '"' || c == '\'':
		s.add(quoted, stringLength(rest), true)
	case c == '`':
		s.template()
	case c == '/' && !s.divides(previous):
		length, _ := patternLength(rest)
		s.add(pattern, length+wordLength(rest[length:]), true)
	case c == '(' || c == '[' || c == '{':
		s.add(opener, 1, false)
	case c == ')' || c == ']' || c == '}':
		s.close(c)
	case wordLength(rest) > 0:
		text := rest[:wordLength(rest)]
		if previous.text == "." {
			s.add(property, len(text), true)
		} else {
			s.add(word, len(text), !takesOperand(text) && (text != "of" || !previous.endsValue))
		}
	case strings.HasPrefix(rest, "++"), strings.HasPrefix(rest, "--"):
		s.add(punctuator, 2, previous.endsValue && !s.newline)
	case strings.HasPrefix(rest, "=>"):
		s.add(punctuator, 2, false)
	case strings.HasPrefix(rest, "..."):
		s.add(punctuator, 3, false)
	default:
		s.add(punctuator, 1, false)
	}
}

func (s *scanner) add(kind tokenKind, length int, endsValue bool) {
	s.tokens = append(s.tokens, token{kind: kind, text: s.text[s.pos : s.pos+length], start: s.pos,
		partner: -1, parent: s.open, endsValue: endsValue, afterNewline: s.newline})
	if kind == opener {
		s.open = len(s.tokens) - 1
	}
	s.pos += length
	s.newline = false
}

// template reads from a backtick or the end of a substitution to the next of either.
func (s *scanner) template() {
	rest := s.text[s.pos:]
	for i := 1; i < len(rest); i++ {
		switch {
		case rest[i] == '\\':
			i++
		case rest[i] == '`':
			s.add(quoted, i+1, true)
			return
		case strings.HasPrefix(rest[i:], "${"):
			s.add(opener, i+2, false)
			return
		}
	}
	s.add(quoted, len(rest), true)
}

func (s *scanner) close(bracket byte) {
	index := s.open
	opening := s.tokens.at(index)
	if index < 0 || closerOf(opening.text) != bracket {
		s.add(closer, 1, true)
		return
	}
	s.tokens[index].partner, s.open = len(s.tokens), opening.parent
	if len(opening.text) > 1 {
		s.template()
		return
	}
	before := s.tokens.at(index - 1)
	endsStatementPart := bracket == ')' && s.tokens.opensCondition(index) || bracket == '}' && precedesBlock(before)
	s.add(closer, 1, !endsStatementPart)
	s.tokens[len(s.tokens)-1].partner = index
}

func closerOf(opening string) byte {
	return ")]}"[strings.IndexByte("([{", opening[len(opening)-1])]
}

// opensCondition reports whether the parenthesis at i belongs to if, for, while or with.
func (ts tokens) opensCondition(i int) bool {
	before := ts.at(i - 1)
	if before.text == "await" {
		before = ts.at(i - 2)
	}
	return before.kind == word && oneOf(before.text, "if", "for", "while", "with")
}

func precedesBlock(t token) bool {
	return t.endsValue || oneOf(t.text, "", ")", ";", "{", "}", "=>", "else", "do")
}

func takesOperand(keyword string) bool {
	return oneOf(keyword, "return", "typeof", "instanceof", "in", "new", "delete", "void", "throw", "case", "do", "else",
		"yield", "await", "default", "extends")
}

func wordLength(text string) int {
	for i, r := range text {
		inWord := r == '$' || r == '_' || r == '#' || r == '\\' || unicode.IsLetter(r) || unicode.IsDigit(r) ||
			r >= utf8.RuneSelf && !unicode.IsSpace(r) && r != '\uFEFF'
		if !inWord {
			return i
		}
	}
	return len(text)
}

func stringLength(text string) int {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case text[0]:
			return i + 1
		case '\n':
			return i
		}
	}
	return len(text)
}

// patternLength leaves out the flags. inClass is set if the line ends inside square brackets.
func patternLength(text string) (length int, inClass bool) {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '[', ']':
			inClass = text[i] == '['
		case '/':
			if !inClass {
				return i + 1, false
			}
		case '\n':
			return i, inClass
		}
	}
	return len(text), inClass
}

func oneOf(text string, choices ...string) bool { return slices.Contains(choices, text) }
