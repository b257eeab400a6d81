package static

import (
	"slices"
	"strings"

	"apimemcp/runtime/static/dom"
)

// policy returns, for each of the page's Content Security Policies that has one of the
// directives, the sources that the first such directive allows.
func (p *Page) policy(directives ...string) (sourceLists [][]string) {
	type policiesKey struct{}
	policies := dom.Memo(p.Document, policiesKey{}, func() []string {
		policies := strings.Split(strings.Join(p.response.Header.Values("Content-Security-Policy"), ","), ",")
		if head := p.Document.Head(); head != nil {
			for element := range head.Elements() {
				if isPragma(element, "content-security-policy") {
					policies = append(policies, attr(element, "content"))
				}
			}
		}
		return policies
	})
	for _, policy := range policies {
		if sources, ok := firstDirective(policy, directives); ok {
			sourceLists = append(sourceLists, sources)
		}
	}
	return sourceLists
}

func firstDirective(policy string, names []string) (sources []string, ok bool) {
	for _, name := range names {
		for directive := range strings.SplitSeq(dom.LowerASCII(policy), ";") {
			if words := dom.Tokens(directive); len(words) > 0 && words[0] == name {
				return words[1:], true
			}
		}
	}
	return nil, false
}

func allowsSelf(sourceLists [][]string) bool {
	return !slices.ContainsFunc(sourceLists, func(sources []string) bool {
		return !slices.Contains(sources, "'self'") && !slices.Contains(sources, "*")
	})
}

// allowsInline follows the rule that a nonce or hash cancels 'unsafe-inline'.
func allowsInline(sourceLists [][]string) bool {
	return !slices.ContainsFunc(sourceLists, func(sources []string) bool {
		return !slices.Contains(sources, "'unsafe-inline'") ||
			slices.ContainsFunc(sources, func(source string) bool { return hasAnyPrefix(source, "'nonce-", "'sha") })
	})
}
