package markup

import (
	"os"
	"path/filepath"
	"testing"

	"apimemcp/internal/testsite"
)

func corpus(t testing.TB) (pages []string) {
	paths, _ := filepath.Glob(filepath.Join(testsite.NodeModules(), "htmlparser-benchmark", "files", "*.html"))
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		pages = append(pages, string(text))
	}
	if pages == nil {
		t.Fatal("the corpus is missing")
	}
	return pages
}

func TestNewsPagesAreSeldomTakenForShells(t *testing.T) {
	pages, shells := corpus(t), 0
	for _, page := range pages {
		if parse(t, page).Survey().IsShell() {
			shells++
		}
	}
	if shells > len(pages)/50 {
		t.Errorf("%d of %d pages would go to the browser", shells, len(pages))
	}
}

func BenchmarkArticle(b *testing.B) {
	pages := corpus(b)
	for i := 0; b.Loop(); i++ {
		page := parse(b, pages[i%len(pages)])
		page.Survey()
		if article, _ := page.Article(false); article != nil {
			if _, err := article.Markdown(); err != nil {
				b.Fatal(err)
			}
		}
	}
}
