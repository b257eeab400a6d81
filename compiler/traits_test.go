package compiler_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"apimemcp/compiler"
	"apimemcp/runtime/template"
)

func traitsOf(s template.Script) string {
	var traits []string
	for i, has := range []bool{s.MayWrite, s.NeedsBrowser != "", s.ReadsStyles, s.ReadsImages} {
		if has {
			traits = append(traits, []string{"writes", "browser", "styles", "images"}[i])
		}
	}
	if traits == nil {
		return "none"
	}
	return strings.Join(traits, " ")
}

// traitCases are the scripts of testdata/traits.txt, each wanting its traits.
func traitCases(t testing.TB) (cases []form) {
	text, err := os.ReadFile("testdata/traits.txt")
	if err != nil {
		t.Fatal(err)
	}
	for _, section := range strings.Split(strings.ReplaceAll(string(text), "\r", ""), "\n== ")[1:] {
		parts := strings.Split(strings.TrimSpace(section), "\n\n")
		for _, source := range parts[1:] {
			cases = append(cases, form{source, parts[0]})
		}
	}
	return cases
}

func TestTraits(t *testing.T) {
	for _, c := range traitCases(t) {
		compiled, diagnostics := compiler.CompileScript(c.source, template.Browser)
		notes := 0
		if compiled.MayWrite {
			notes = 1
		}
		if got := traitsOf(compiled); got != c.want || len(diagnostics) != notes || diagnostics.HasErrors() {
			t.Errorf("%s\ngot %q, want %q; %s\n%s", c.source, got, c.want, compiled.NeedsBrowser, diagnostics.Format("script.js"))
		}
	}
}

func TestScriptTooIntricateToFollowMayWrite(t *testing.T) {
	// Each round of the analysis carries the value one variable further.
	var source strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&source, "var v%d=v%d;", i, i+1)
	}
	source.WriteString("var v5000=window.api; v0.delete('/x')")
	if got := traitsOf(mustCompile(t, source.String())); got != "writes browser styles images" {
		t.Errorf("got %s", got)
	}
}

func BenchmarkCompile(b *testing.B) {
	definition := valid()
	definition.Source = traitCases(b)[1].source
	b.ReportAllocs()
	for b.Loop() {
		if compiled, _ := compiler.Compile(definition); compiled == nil {
			b.Fatal("refused")
		}
	}
}
