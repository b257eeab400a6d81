package engine_test

import (
	"fmt"
	"testing"

	"apimemcp/internal/testsite"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/template"
)

// This is for profiles. Comparisons with other tools are in scripts/bench.
func BenchmarkWithoutBrowser(b *testing.B) {
	for _, items := range []int{60, 5000} {
		page := testsite.New(b).Page("/page", testsite.Shop(items))
		for _, name := range []template.Engine{template.Static, template.Auto} {
			b.Run(fmt.Sprint(name, items), func(b *testing.B) {
				compiled := compile(b, template.Settings{Engine: name}, testsite.ShopScript)
				compiled.ID = b.Name()
				shared().Run(b.Context(), compiled, engine.Request{URL: page})
				b.ReportAllocs()
				for b.Loop() {
					if result := shared().Run(b.Context(), compiled, engine.Request{URL: page}); result.Meta.Engine != template.Static || !result.Success {
						b.Fatal(result)
					}
				}
			})
		}
	}
}
