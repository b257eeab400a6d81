package selector_test

import (
	"cmp"
	"regexp"
	"slices"
	"testing"

	"apimemcp/runtime/static/dom"
	"apimemcp/runtime/static/dom/selector"
)

// FuzzMatch holds the ways of asking to one answer.
func FuzzMatch(f *testing.F) {
	for _, text := range []string{`div > p + .k, [id^="s" i]`, `:nth-last-child(odd of p, span) ~ *`, `:has(> i):not(svg *)`, `.md\:flex :is(:empty, :checked)`} {
		f.Add(text)
	}
	doc := parse(f, page)
	f.Fuzz(func(t *testing.T, text string) {
		s, err := selector.Compile(text)
		// These mean the node that is asked.
		if err != nil || mentionsScope.MatchString(text) {
			return
		}
		all, err := s.All(t.Context(), doc)
		if err != nil {
			return
		}
		elements, _ := compile(t, "*").All(t.Context(), doc)
		matching := slices.DeleteFunc(elements, func(element *dom.Node) bool {
			matches, matchErr := s.Match(t.Context(), element)
			err = cmp.Or(err, matchErr)
			return !matches
		})
		if err == nil && !slices.Equal(all, matching) {
			t.Fatalf("%d are found, but %d match", len(all), len(matching))
		}
		if first, err := s.First(t.Context(), doc); err != nil || first != append(all, nil)[0] {
			t.Fatalf("the first is not the first of all: %v", err)
		}
	})
}

var mentionsScope = regexp.MustCompile(`(?i)&|scope|:\w*\\`)
