package auto

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/js"
)

// digest is a running FNV-1a hash. Profiles store these, so the function may never change.
type digest uint64

const emptyDigest digest = 14695981039346656037

func (d digest) String() string {
	return fmt.Sprintf("%016x", uint64(d))
}

func (d digest) addByte(b byte) digest {
	return (d ^ digest(b)) * 1099511628211
}

func add[T string | []byte](d digest, text T) digest {
	for i := range len(text) {
		d = d.addByte(text[i])
	}
	return d.addByte(0)
}

func (d digest) addDigest(other digest) digest {
	for shift := 0; shift < 64; shift += 8 {
		d = d.addByte(byte(other >> shift))
	}
	return d
}

// addSet ignores order and repeats.
func (d digest) addSet(members []digest) digest {
	slices.Sort(members)
	for _, member := range slices.Compact(members) {
		d = d.addDigest(member)
	}
	return d.addByte(0)
}

// maxNesting bounds the recursion. Anything deeper is taken word for word.
const maxNesting = 200

// codeTakers are functions whose text argument says which element changes, or is itself code.
var codeTakers = []string{
	"querySelector", "querySelectorAll", "getElementById", "getElementsByClassName", "getElementsByTagName", "getElementsByName",
	"closest", "matches", "find", "$", "jQuery", "write", "writeln", "eval", "Function", "setTimeout", "setInterval",
	"addEventListener", "setAttribute", "createElement", "import", "require",
}

// structureOf digests JavaScript or JSON without its values: a literal counts by its type
// and by whether it is empty, zero or false, and a list by the kinds of item in it.
func structureOf(source string, depth int) digest {
	reader := structureReader{lexer: js.NewLexer(parse.NewInputString(source))}
	structure := reader.group(js.ErrorToken, depth)
	if reader.failed || reader.lexer.Err() != io.EOF { //nolint:errorlint // The lexer returns io.EOF itself.
		return add(emptyDigest, source)
	}
	return structure
}

type structureReader struct {
	lexer    *js.Lexer
	previous js.TokenType
	failed   bool
}

var closers = map[js.TokenType]js.TokenType{
	js.OpenBraceToken: js.CloseBraceToken, js.OpenBracketToken: js.CloseBracketToken, js.OpenParenToken: js.CloseParenToken,
}

func (r *structureReader) next() (js.TokenType, []byte) {
	for {
		kind, text := r.lexer.Next()
		switch kind {
		case js.WhitespaceToken, js.LineTerminatorToken, js.CommentToken, js.CommentLineTerminatorToken:
			continue
		case js.DivToken, js.DivEqToken:
			if !endsValue(r.previous) {
				kind, text = r.lexer.RegExp()
			}
		}
		r.previous = kind
		return kind, text
	}
}

func endsValue(kind js.TokenType) bool {
	return js.IsIdentifier(kind) || js.IsNumeric(kind) ||
		slices.Contains([]js.TokenType{js.CloseParenToken, js.CloseBracketToken, js.StringToken, js.ThisToken, js.IncrToken, js.DecrToken}, kind)
}

// group reads up to closer, which is ErrorToken for the end of the source.
func (r *structureReader) group(closer js.TokenType, depth int) digest {
	sum := emptyDigest
	var items []digest
	var name []byte
	scalars := true
	for r.failed = r.failed || depth > maxNesting; !r.failed; {
		before := r.previous
		kind, text := r.next()
		switch {
		case kind == closer && closer == js.CloseBracketToken:
			return listStructure(append(items, sum), scalars)
		case kind == closer:
			return sum
		case kind == js.ErrorToken:
			r.failed = true
		case kind == js.CommaToken && closer == js.CloseBracketToken:
			items, sum = append(items, sum), emptyDigest
		case kind == js.OpenParenToken && js.IsIdentifierName(before) && slices.Contains(codeTakers, string(name)),
			kind == js.OpenBracketToken && endsValue(before):
			sum = add(sum, text).addDigest(r.verbatim(closers[kind], depth+1))
		case closers[kind] != js.ErrorToken:
			sum, scalars = add(sum, text).addDigest(r.group(closers[kind], depth+1)), false
		case kind == js.StringToken && closer == js.CloseBraceToken && (before == js.OpenBraceToken || before == js.CommaToken):
			sum = add(sum, text) // a key
		case kind == js.StringToken && (before == js.ImportToken || before == js.FromToken || scriptAddress().Match(text)):
			sum = add(sum, text)
		case kind == js.StringToken:
			sum = sum.addDigest(stringStructure(text, depth))
		case js.IsNumeric(kind):
			value, _ := strconv.ParseFloat(string(text), 64)
			sum = add(add(sum, "number"), strconv.FormatBool(value == 0))
		default:
			sum, name = add(sum, text), text
		}
	}
	return sum
}

// verbatim is group for brackets whose own literals are code. Those of inner groups are not.
func (r *structureReader) verbatim(closer js.TokenType, depth int) digest {
	sum := emptyDigest
	for !r.failed {
		kind, text := r.next()
		if kind == closer {
			break
		}
		if sum, r.failed = add(sum, text), kind == js.ErrorToken; closers[kind] != js.ErrorToken {
			sum = sum.addDigest(r.group(closers[kind], depth+1))
		}
	}
	return sum
}

var scriptAddress = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^.\S*\.m?js(\?\S*)?.$`) })

// listStructure takes a short list of unlike scalars for a tuple, in which position has meaning.
func listStructure(items []digest, scalars bool) digest {
	const longestTuple = 8
	if !scalars || len(items) > longestTuple || len(slices.Compact(slices.Clone(items))) == 1 {
		return emptyDigest.addSet(items)
	}
	sum := emptyDigest
	for _, item := range items {
		sum = sum.addDigest(item)
	}
	return sum
}

// stringStructure looks inside a string that holds JSON: the argument of JSON.parse, or
// lines such as `5:{"a":1}` in which frameworks stream their state.
func stringStructure(quoted []byte, depth int) digest {
	inner := quoted[1 : len(quoted)-1]
	sum := add(add(emptyDigest, "string"), strconv.FormatBool(len(inner) == 0))
	if !bytes.ContainsAny(inner, "{[") {
		return sum
	}
	text := unescape(string(inner))
	if isJSON(text) {
		return structureOf(text, depth+1)
	}
	var rows []digest
	for line := range strings.Lines(text) {
		if start := strings.IndexAny(line, "{["); start >= 0 && isJSON(line[start:]) {
			rows = append(rows, structureOf(line[start:], depth+1))
		}
	}
	return sum.addSet(rows)
}

// unescape decodes a JavaScript string's escapes. Go's are the same but for the needless ones, such as \/.
func unescape(rest string) string {
	var text strings.Builder
	for rest != "" {
		char, _, tail, err := strconv.UnquoteChar(rest, 0)
		if err != nil {
			char, tail = '?', rest[1:]
			if tail != "" {
				char, tail = rune(tail[0]), tail[1:]
			}
		}
		text.WriteRune(char)
		rest = tail
	}
	return text.String()
}

// isJSON reports whether text is an object or an array.
func isJSON(text string) bool {
	text = strings.TrimSpace(text)
	return text != "" && (text[0] == '{' || text[0] == '[') && json.Valid([]byte(text))
}
