package template

import (
	"regexp"
	"sync"
)

// GraphQLPattern matches the text of a GraphQL document, in Go and in JavaScript. One that opens
// with a slot, as "{first} {last}" does, is a search rather than a document.
const GraphQLPattern = `^\s*(#.*\n\s*)*((query|mutation|subscription)\b\s*\w*\s*[({@]|fragment\s+\w+\s+on\s|\{\s+\w|\{\w+\s*[({,]|\{\w+\s+\w|` +
	`\{\w+:\s*\w+\s*[({])[\s\S]*\}\s*$`

var (
	graphQLDocument = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(GraphQLPattern) })
	graphQLToken    = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?s)"""(\\"""|.)*?"""|"(\\.|[^"\\])*"|#[^\r\n]*|[{}()]|\w+`)
	})
)

// IsGraphQL reports whether a member of a JSON body is a GraphQL document. Its braces are
// never slots, so inputs go into its variables.
func IsGraphQL(name, value string) bool {
	return name == "query" && graphQLDocument().MatchString(value)
}

// mutates reports whether a GraphQL document has an operation that is not a query.
func mutates(document string) bool {
	depth := 0
	for _, token := range graphQLToken().FindAllString(document, -1) {
		switch token {
		case "{", "(":
			depth++
		case "}", ")":
			depth--
		case "mutation", "subscription":
			if depth <= 0 {
				return true
			}
		}
	}
	return false
}
