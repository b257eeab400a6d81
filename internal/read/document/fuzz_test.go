package document

import (
	"runtime"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/net/html"
)

func FuzzXLS(f *testing.F) {
	stream, err := workbookStream(sampleXLS())
	if err != nil {
		f.Fatal(err)
	}
	f.Add(stream[:400])
	f.Fuzz(func(t *testing.T, stream []byte) {
		const fitting = 4096
		var out draft
		defer func() {
			// Reading past a record's end is how the child process finds a file damaged.
			if stopped := recover(); stopped != nil {
				if failure, ok := stopped.(runtime.Error); !ok || !strings.Contains(failure.Error(), "out of range") {
					panic(stopped)
				}
			}
		}()
		if readXLS(compoundOf("Workbook", stream[:min(len(stream), fitting)]), &out) != nil {
			return
		}
		if !utf8.ValidString(out.String()) {
			t.Fatalf("not UTF-8: %q", out.String())
		}
		for tokens := html.NewTokenizer(strings.NewReader(out.String())); tokens.Next() != html.ErrorToken; {
			if token := tokens.Token(); token.Type != html.TextToken && !slices.Contains([]string{"h2", "p", "br", "table", "tr", "th", "td"}, token.Data) {
				t.Fatalf("a cell became markup: %s", token)
			}
		}
	})
}
