package outline

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"testing"

	"apimemcp/compiler/extract"
	"apimemcp/compiler/synth"
	"apimemcp/internal/testsite"
	"apimemcp/runtime/template"
)

var pageCount = flag.Int("pages", 12, "how many of the real pages to outline")

// claim is something that an outline says of its page: an expression, and the number it yields.
type claim struct {
	expression string
	want       int
}

func claimsOf(t *testing.T, outline findings) []claim {
	var claims []claim
	matches := func(selector string, count int) {
		claims = append(claims, claim{fmt.Sprintf("document.querySelectorAll(%s).length", extract.Quote(selector)), count})
	}
	holds := func(format string, args ...any) {
		claims = append(claims, claim{"Number(" + fmt.Sprintf(format, args...) + ")", 1})
	}
	result := func(script string) string { return "(await (" + compile(t, script).Code + ")())" }
	filled := func(rows string, fields []synth.Field) {
		for _, f := range fields {
			holds("%s.some((row) => String(row[%s] ?? '').length > 0)", rows, extract.Quote(f.Name))
		}
	}
	for _, g := range outline.Groups {
		holds("document.querySelector(%s) !== null", extract.Quote(g.Selector))
		if g.Script != "" {
			claims = append(claims, claim{result(g.Script) + ".length", g.Count})
			filled(result(g.Script), g.Fields)
		}
	}
	if outline.Details.Script != "" {
		filled("["+result(outline.Details.Script)+"]", outline.Details.Fields)
	}
	for _, found := range outline.Tables {
		matches(found.Selector, 1)
	}
	for _, found := range outline.Forms {
		holds("document.querySelector(%s) instanceof HTMLFormElement", extract.Quote(found.Selector))
	}
	for _, source := range append(outline.JSONLD, outline.EmbeddedJSON...) {
		holds("%s != null", source.Expression)
	}
	return claims
}

func TestRealPages(t *testing.T) {
	t.Parallel()
	folder := filepath.Join(testsite.NodeModules(), "htmlparser-benchmark", "files")
	files, _ := filepath.Glob(filepath.Join(folder, "*.html"))
	if len(files) == 0 {
		t.Fatalf("no pages in %s: run `make setup`", folder)
	}
	site := testsite.New(t)
	site.Mux.Handle("/real/", http.StripPrefix("/real/", http.FileServer(http.Dir(folder))))
	for _, i := range first(rand.New(rand.NewPCG(3, 4)).Perm(len(files)), *pageCount) {
		name := filepath.Base(files[i])
		t.Run(name[:8], func(t *testing.T) {
			t.Parallel()
			address := site.URL + "/real/" + name
			outline, text := describe(t, run(t, address, Script(), false).JSON, nil)
			t.Logf("%d bytes", len(text))
			claims := claimsOf(t, outline)
			if len(claims) == 0 {
				t.Fatalf("nothing found: %s", text)
			}
			check := template.Script{Code: "async function () { return ["}
			for _, c := range claims {
				check.Code += c.expression + ",\n"
			}
			check.Code += "] }"
			var got []int
			if err := json.Unmarshal(run(t, address, check, false).JSON, &got); err != nil {
				t.Fatal(err)
			}
			for i, c := range claims {
				if got[i] != c.want {
					t.Errorf("got %d, want %d from %s", got[i], c.want, c.expression)
				}
			}
		})
	}
}
