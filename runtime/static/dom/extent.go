package dom

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// This file finds where each piece of markup ends, by the rules of HTML's tokenizer.

type tag struct {
	name    string
	atom    atom.Atom
	nameEnd int
	// complete is false if the source ends inside the tag.
	complete, selfClosing, valueEndsInSlash bool
}

func endsName(c byte) bool { return c == '>' || c == '/' || isSpace(c) }

// readTag passes the tag whose name begins at start. Of a formatting element it notes the attributes' names.
func (s *skimmer) readTag(start int) (t tag) {
	src, i := s.source, start
	skipSpace := func() {
		for i < len(src) && isSpace(src[i]) {
			if i++; src[i-1] == '\r' {
				s.checkLineEnding(src[i:])
			}
		}
	}
	for i < len(src) && !endsName(src[i]) {
		i++
	}
	t.name, t.nameEnd = LowerASCII(src[start:i]), i
	t.atom = atom.Lookup([]byte(t.name))
	s.started, s.attrNames = true, s.attrNames[:0]
	for wantNames := isFormatting(t.atom); i < len(src) && src[i] != '>'; {
		if t.selfClosing = src[i] == '/'; t.selfClosing {
			i++
			continue
		}
		if isSpace(src[i]) {
			skipSpace()
			continue
		}
		nameStart := i
		for i++; i < len(src) && !endsName(src[i]) && src[i] != '='; {
			i++
		}
		if wantNames {
			s.attrNames = append(s.attrNames, LowerASCII(src[nameStart:i]))
		}
		if skipSpace(); i == len(src) || src[i] != '=' {
			continue
		}
		i++
		if skipSpace(); i < len(src) && (src[i] == '"' || src[i] == '\'') {
			_, i = readUntil(src, i+1, src[i:i+1])
			continue
		}
		for i < len(src) && src[i] != '>' && !isSpace(src[i]) {
			i++
		}
		t.valueEndsInSlash = strings.HasPrefix(src[i-1:], "/>")
	}
	t.complete = i < len(src)
	s.pos = min(i+1, len(src))
	return t
}

// checkLineEnding is given what follows a CR between the parts of a tag.
// Chromium can take that CR and an LF further on for one line break.
func (s *skimmer) checkLineEnding(rest string) {
	if next := strings.IndexAny(rest, "\r\n"); next > 0 && rest[next] == '\n' {
		s.err = decline("the markup mixes line endings in a tag")
	}
}

// readUntil returns what lies between start and closer, and where closer, or else s, ends.
func readUntil(s string, start int, closer string) (inside string, end int) {
	inside, after, _ := strings.Cut(s[start:], closer)
	return inside, len(s) - len(after)
}

func readComment(s string) (data string, length int) {
	const start = len("<!--")
	for i := start; ; i++ {
		gap := strings.IndexByte(s[i:], '>')
		if gap < 0 {
			break
		}
		i += gap
		if strings.HasSuffix(s[:i], "--") {
			return s[start:max(start, i-len("--"))], i + 1
		}
		if data, closed := strings.CutSuffix(s[start:i], "--!"); closed {
			return data, i + 1
		}
	}
	for _, unfinished := range []string{"--!", "--", "-"} {
		if data, found := strings.CutSuffix(s[start:], unfinished); found {
			return data, len(s)
		}
	}
	return s[start:], len(s)
}

// readInstruction reads what begins with "<?": a processing instruction if it has a fit target, else a comment.
func readInstruction(s string) (what lifted, length int) {
	const nameStart = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
	inside, length := readUntil(s, len("<?"), ">")
	closed := s[length-1] == '>'
	rest := strings.TrimLeft(inside, nameStart+"0123456789-")
	target := inside[:len(inside)-len(rest)]
	wellFormed := inside == "" && !closed ||
		target != "" && strings.Contains(nameStart, target[:1]) && (rest == "" || rest[0] == '?' || isSpace(rest[0]))
	reserved := EqualFoldASCII(target, "xml") || EqualFoldASCII(target, "xml-stylesheet")
	switch {
	case !wellFormed || reserved && (closed || rest != ""):
		return lifted{data: s[len("<") : len("<?")+len(inside)]}, length
	case !closed:
		return lifted{kind: liftedNothing}, length
	}
	return lifted{liftedInstruction, target, strings.TrimSuffix(strings.TrimLeft(rest, whitespace), "?")}, length
}

// rawTextLength is how much of s comes before the end tag of an element that holds only text.
func rawTextLength(s, name string) int {
	// In a script, "<!--" begins an escape, within which <script> hides the next </script>.
	var escaped, hidden bool
	for i := 0; ; i++ {
		var gap int
		if escaped {
			gap = strings.IndexAny(s[i:], "<>")
		} else {
			gap = strings.IndexByte(s[i:], '<')
		}
		if gap < 0 {
			return len(s)
		}
		switch i += gap; {
		case s[i] == '>':
			if strings.HasSuffix(s[:i], "--") {
				escaped, hidden = false, false
			}
		case strings.HasPrefix(s[i:], "</") && startsWithName(s[i+len("</"):], name):
			if !hidden {
				return i
			}
			hidden = false
		case escaped:
			hidden = hidden || startsWithName(s[i+len("<"):], name)
		default:
			escaped = name == "script" && strings.HasPrefix(s[i:], "<!--")
		}
	}
}

func startsWithName(s, name string) bool {
	return len(s) > len(name) && hasPrefixFold(s, name) && endsName(s[len(name)])
}

func hasPrefixFold(s, prefix string) bool {
	return len(s) >= len(prefix) && EqualFoldASCII(s[:len(prefix)], prefix)
}

// leadingNewline is the length of the line break that s starts with, be it written as an entity, or 0.
func leadingNewline(s string) int {
	for _, plain := range []string{"\r\n", "\r", "\n", "&NewLine;"} {
		if strings.HasPrefix(s, plain) {
			return len(plain)
		}
	}
	rest, isNumeric := strings.CutPrefix(s, "&#")
	digits := "0123456789"
	if hasPrefixFold(rest, "x") {
		rest, digits = rest[1:], digits+"abcdefABCDEF"
	}
	length := len(s) - len(strings.TrimPrefix(strings.TrimLeft(rest, digits), ";"))
	if isNumeric && html.UnescapeString(s[:length]) == "\n" {
		return length
	}
	return 0
}
