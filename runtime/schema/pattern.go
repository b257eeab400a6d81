package schema

import (
	"regexp"
	"strings"
	"time"

	"github.com/dlclark/regexp2/v2"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

// maxMatchTime stops a pattern that backtracks without end. The text then counts as no match.
const maxMatchTime = time.Second

// NewCompiler returns one that reads no files, and knows the patterns of JavaScript, as JSON Schema asks.
func NewCompiler() *jsonschema.Compiler {
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	compiler.UseRegexpEngine(compilePattern)
	return compiler
}

// compilePattern prefers Go's engine, which takes linear time but has no lookaround or backreferences.
func compilePattern(pattern string) (jsonschema.Regexp, error) {
	if linear, err := regexp.Compile(widenSpaces(pattern)); err == nil {
		return linear, nil
	}
	// JSON Schema's patterns are Unicode ones, but many in use have escapes that only the older kind allows.
	compiled, err := regexp2.Compile(pattern, regexp2.ECMAScript|regexp2.Unicode)
	if err != nil {
		compiled, err = regexp2.Compile(pattern, regexp2.ECMAScript)
	}
	if err != nil {
		return nil, err
	}
	compiled.MatchTimeout = maxMatchTime
	return backtracking{compiled}, nil
}

// spaceOrOther finds \s and \S, and the classes and other escapes in which they mean something else.
var spaceOrOther = regexp.MustCompile(`\\.|\[(?:\[:\^?\w+:\]|\\.|[^\]])*\]`)

// widenSpaces makes \s take what it does in JavaScript, such as the no-break space in a price.
func widenSpaces(pattern string) string {
	const spaces = `\v\x{FEFF}\p{Z}\s`
	inClass := strings.NewReplacer(`\\`, `\\`, `\s`, spaces)
	return spaceOrOther.ReplaceAllStringFunc(pattern, func(part string) string {
		switch part {
		case `\s`:
			return "[" + spaces + "]"
		case `\S`:
			return "[^" + spaces + "]"
		}
		return inClass.Replace(part)
	})
}

type backtracking struct{ *regexp2.Regexp }

func (b backtracking) MatchString(text string) bool {
	matches, _ := b.Regexp.MatchString(text)
	return matches
}
