package compiler_test

import (
	"fmt"
	"strings"
	"testing"

	"apimemcp/compiler"
)

func TestSelectorLiteralsAreReplacedAsStrings(t *testing.T) {
	const script = "// '.row' é\nconst ROW = \".row\", text = (e, css) => e.querySelector(css).textContent;\n" +
		"[...document.getElementById('main').querySelectorAll(ROW)].map((row, i) => [text(row, `a[rel=\"it's\"]`), text(row, '.n' + i), '.row'])"
	const hostile = "'); alert(`${1}`); ('\\\u2028\n"
	for _, saved := range []string{script, "\uFEFF" + strings.ReplaceAll(script, "\n", "\r\n")} {
		literals := compiler.SelectorLiterals(saved)
		var got []string
		for _, literal := range literals {
			got = append(got, fmt.Sprint(literal.Line, literal.CSS))
		}
		if want := `2.row 3#main 3a[rel="it's"]`; strings.Join(got, " ") != want {
			t.Fatalf("got %q, want %s", got, want)
		}
		want := strings.NewReplacer(`".row"`, `'.item'`, `getElementById('main'`, `querySelector('main'`).Replace(saved)
		if got := compiler.ReplaceSelectors(saved, literals, map[int]string{0: ".item", 1: "main"}); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		css := `[title="` + strings.NewReplacer(`\`, `\\`, "\n", `\a `).Replace(hostile) + `"]`
		if again := compiler.SelectorLiterals(compiler.ReplaceSelectors(saved, literals, map[int]string{2: css})); len(again) != 3 || again[2].CSS != css {
			t.Errorf("the selector did not stay one string: %+v", again)
		}
	}
}
