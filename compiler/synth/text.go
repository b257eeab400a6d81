package synth

import (
	"html"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/text/unicode/norm"

	"apimemcp/compiler/words"
	"apimemcp/runtime/static/dom"
)

const (
	mute  = "script|style|noscript|template|svg"
	block = "br|hr|p|div|li|ul|ol|h1|h2|h3|h4|h5|h6|tr|td|th|dt|dd|section|article|header|footer|address|blockquote|figcaption|pre"
)

var muteTags, blockTags = setOf(strings.Split(mute, "|")), setOf(strings.Split(block, "|"))

func setOf[T comparable](list []T) map[T]bool {
	set := make(map[T]bool, len(list))
	for _, item := range list {
		set[item] = true
	}
	return set
}

func wordSet(text string) map[string]bool { return setOf(words.Split(text)) }

// memoized remembers the latest results of a pure function.
func memoized[T any](compute func(string) T) func(string) T {
	cache, _ := lru.New[string, T](8192)
	return func(key string) T {
		value, known := cache.Get(key)
		if !known {
			value = compute(key)
			cache.Add(key, value)
		}
		return value
	}
}

// memoizedBy remembers every result, for as long as it is kept.
func memoizedBy[K comparable, T any](compute func(K) T) func(K) T {
	values := map[K]T{}
	return func(key K) T {
		if _, known := values[key]; !known {
			values[key] = compute(key)
		}
		return values[key]
	}
}

// isSpace is JavaScript's \s.
func isSpace(r rune) bool { return r == '\ufeff' || (r != '\u0085' && unicode.IsSpace(r)) }

func tidy(text string) string { return strings.Join(strings.FieldsFunc(text, isSpace), " ") }

// flow is an element's text with a line for each block. gap parts its inline elements, and the omitted ones are left out.
func flow(element *dom.Node, gap string, omitted []*node) string {
	var text strings.Builder
	var visit func(*dom.Node)
	visit = func(n *dom.Node) {
		if n.Type == dom.TextNode {
			text.WriteString(strings.ReplaceAll(n.Data, "\n", " "))
		}
		if n.Type != dom.ElementNode || muteTags[n.Name] || slices.Contains(omitted, wrapper(n)) {
			return
		}
		edge := gap
		if blockTags[n.Name] {
			edge = "\n"
		}
		text.WriteString(edge)
		for child := range n.Children() {
			visit(child)
		}
		text.WriteString(edge)
	}
	visit(element)
	return text.String()
}

// words is what a person reads in an element.
func (n *node) words() string {
	if n.text == nil {
		n.text = new(tidy(flow(n.element, "", nil)))
	}
	return *n.text
}

// ownTexts are the element's own text nodes that are not blank.
func (n *node) ownTexts() (texts []string) {
	for child := range n.element.Children() {
		if child.Type == dom.TextNode && strings.TrimFunc(child.Data, isSpace) != "" {
			texts = append(texts, tidy(child.Data))
		}
	}
	return texts
}

func linesOf(text string) (lines []string) {
	for line := range strings.SplitSeq(text, "\n") {
		if line = tidy(line); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

var markup = regexp.MustCompile(`</?[a-zA-Z][^>]*>`)
var blockMarkup = regexp.MustCompile(`</?(` + block + `)\b[^>]*>`)

// unmarked is the text of a JSON string, which sites often leave as HTML, some with entities escaped twice.
func unmarked(text string) string {
	if !strings.ContainsAny(text, "<&") {
		return text
	}
	decoded := html.UnescapeString(html.UnescapeString(text))
	return markup.ReplaceAllString(blockMarkup.ReplaceAllString(decoded, "\n"), "")
}

// fold drops what differs between a page and a person's copy of it: case, spacing, and the forms of quotes, dashes and digits.
func fold(text string) string {
	folded := make([]byte, 0, len(text))
	for _, r := range text {
		folded = appendFolded(folded, r)
	}
	return string(folded)
}

func appendFolded(folded []byte, r rune) []byte {
	switch {
	case r == '"':
		return append(folded, '\'')
	case r <= ' ':
		return folded
	case r < utf8.RuneSelf:
		return append(folded, byte(unicode.ToLower(r)))
	case isSpace(r) || unicode.In(r, unicode.Cf, unicode.Variation_Selector):
		return folded
	case strings.ContainsRune("‘’‚‛“”„‟′″´«»", r):
		return append(folded, '\'')
	case r == '×':
		return append(folded, 'x')
	case unicode.Is(unicode.Pd, r) || r == '−':
		return append(folded, '-')
	}
	for _, part := range strings.ReplaceAll(norm.NFKD.String(string(r)), "⁄", "/") {
		folded = utf8.AppendRune(folded, unicode.ToLower(unicode.ToUpper(part)))
	}
	return folded
}

// unpunctuated is a folded text without brackets, and without the commas that are not in a number.
func unpunctuated(folded string) string {
	kept := make([]byte, 0, len(folded))
	for i := range len(folded) {
		switch folded[i] {
		case '(', ')', '[', ']':
		case ',':
			if i > 0 && i+1 < len(folded) && hasDigit(folded[i-1:i]) && hasDigit(folded[i+1:i+2]) {
				kept = append(kept, ',')
			}
		default:
			kept = append(kept, folded[i])
		}
	}
	return string(kept)
}

// span is a part of a text, in bytes.
type span struct{ start, end int }

// occurrences finds a folded text in another, where it divides no word or number.
func occurrences(text, wanted string) (found []span) {
	var folded []byte
	var origins []span
	for at, r := range text {
		for folded = appendFolded(folded, r); len(origins) < len(folded); {
			origins = append(origins, span{at, at + utf8.RuneLen(r)})
		}
	}
	for from, whole := 0, string(folded); wanted != "" && len(found) < 3; from++ {
		at := strings.Index(whole[from:], wanted)
		if at < 0 {
			break
		}
		from += at
		if s := (span{origins[from].start, min(len(text), origins[from+len(wanted)-1].end)}); isEdge(text, s.start) && isEdge(text, s.end) {
			found = append(found, s)
		}
	}
	return found
}

func isEdge(text string, at int) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:at])
	after, _ := utf8.DecodeRuneInString(text[at:])
	isCased := func(r rune) bool { return unicode.IsLower(r) || unicode.IsUpper(r) }
	inWord := isCased(before) && isCased(after) && (unicode.IsUpper(before) || unicode.IsLower(after))
	return !inWord && (!unicode.IsDigit(before) || !unicode.IsDigit(after))
}

func isSubsequence(part, whole string) bool {
	for i := 0; i < len(whole) && part != ""; i++ {
		if whole[i] == part[0] {
			part = part[1:]
		}
	}
	return part == ""
}

func hasLetter(text string) bool { return strings.ContainsFunc(text, unicode.IsLetter) }
func hasDigit(text string) bool  { return strings.ContainsAny(text, "0123456789") }

func clip(text string, limit int) string {
	for at := range text {
		if limit--; limit < 0 {
			return text[:at] + "…"
		}
	}
	return text
}
