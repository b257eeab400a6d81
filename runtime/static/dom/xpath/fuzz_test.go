package xpath_test

import (
	"strings"
	"testing"

	"apimemcp/runtime/static/dom/xpath"
)

// FuzzNodeSets checks laws that hold for every set of nodes.
func FuzzNodeSets(f *testing.F) {
	for _, text := range []string{
		`//dd[a/@href or position() = 1]/preceding::node()`, `(id("list") | //@*)[last()]/ancestor-or-self::*`,
		`//text()[contains(., "e")]/../following-sibling::*[1]`,
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := evaluate(&budget{t.Context(), 10}, page, text, xpath.OrderedSnapshotType); err != nil {
			return
		}
		for _, law := range []string{
			`count(§ | §) = count(§)`, `count(§[true()]/.) = count(§)`, `count(§[1] | §[position() > 1]) = count(§)`, `string(§) = string(§[1])`,
			`boolean(§) = (count(§) > 0)`,
		} {
			law = strings.ReplaceAll(law, "§", "("+text+")")
			// The longer expression may be past a limit.
			if result, err := evaluate(&budget{t.Context(), 50}, page, law, xpath.BooleanType); err == nil && !result.Boolean {
				t.Fatalf("%s is false", law)
			}
		}
	})
}
