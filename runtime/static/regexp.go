package static

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dop251/goja"
)

func (r *realm) correctRegExp(constructor *goja.Object) goja.Value {
	r.withhold(constructor, "RegExp", "$1 $2 $3 $4 $5 $6 $7 $8 $9 $_ $& $+ $` $' input lastMatch lastParen leftContext rightContext")
	return r.guardConstructor(constructor, func(call goja.ConstructorCall) {
		if pattern := call.Argument(0); goja.IsString(pattern) {
			r.limit(textLength(pattern), 1<<20, "a regular expression with a length")
			flags := ""
			if goja.IsString(call.Argument(1)) {
				flags = call.Argument(1).String()
			}
			r.check(checkPattern(pattern.String(), flags))
		}
	})
}

// checkPattern declines the patterns that goja accepts but does not treat as V8 does.
func checkPattern(pattern, flags string) error {
	refuse := func(what string) error {
		return unsupported(fmt.Sprintf("%s in the regular expression %.60q", what, pattern), "Rewrite the expression. "+useBrowser)
	}
	var (
		lookarounds          []bool // for each open group
		captures, referenced int
		inClass, peekedAt    bool
	)
	for i := 0; i < len(pattern); i++ {
		rest := pattern[i+1:]
		switch c := pattern[i]; {
		case c == '\\' && rest != "":
			i++
			if strings.Contains(flags, "u") && !strings.ContainsAny(rest[:1], `^$\.*+?()[]{}|/bBcdDfknpPrsStuvwWx0123456789`) && (!inClass || rest[0] != '-') {
				return refuse("a needless escape")
			}
			if '1' <= rest[0] && rest[0] <= '9' {
				referenced = max(referenced, int(rest[0]-'0'))
			}
		case inClass || c == '[':
			inClass = c != ']'
		case c == '(':
			looks := hasAnyPrefix(rest, "?=", "?!", "?<=", "?<!")
			if !looks && !strings.HasPrefix(rest, "?:") {
				if strings.HasPrefix(rest, "?") && !strings.HasPrefix(rest, "?<") {
					return refuse("this kind of group")
				}
				captures++
				peekedAt = peekedAt || slices.Contains(lookarounds, true)
			}
			lookarounds = append(lookarounds, looks)
		case c == ')' && len(lookarounds) > 0:
			lookarounds = lookarounds[:len(lookarounds)-1]
		}
	}
	if strings.Contains(flags, "u") && referenced > captures {
		return refuse("a reference to no group")
	}
	// goja drops a capture that ends before the previous one starts.
	if peekedAt && captures > 1 {
		return refuse("a capture inside a lookaround, beside other captures,")
	}
	return nil
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}
