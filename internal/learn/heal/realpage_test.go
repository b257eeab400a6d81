package heal

import (
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"apimemcp/internal/testsite"
)

// pythonPage is a page of Python's documentation, marked as a page under test. mark is called on each element.
func pythonPage(t *testing.T, path string, mark func(n *html.Node, class string) (key, value string)) func(*rand.Rand) string {
	text, err := os.ReadFile(testsite.PythonDocs() + path)
	if err != nil {
		t.Fatal(err)
	}
	marked := parse(regexp.MustCompile(`(?s)<script.*?</script>|<link[^>]*>`).ReplaceAllString(string(text), ""))
	for _, n := range marked.all(func(*html.Node) bool { return true }) {
		if key, value := mark(n, attribute(n, "class")); key != "" {
			n.Attr = append(n.Attr, html.Attribute{Key: key, Val: value})
		}
	}
	var written strings.Builder
	_ = html.Render(&written, marked.root)
	return func(*rand.Rand) string { return written.String() }
}

func TestARealPageIsHealed(t *testing.T) {
	t.Parallel()
	classOf := func(n *html.Node) string { return attribute(n, "class") }
	functions := design{"functions", "dl.function", map[string]string{"name": "dt .sig-name", "module": "dt .sig-prename", "parameters": "all dt .sig-param"},
		pythonPage(t, "/library/colorsys.html", func(_ *html.Node, class string) (string, string) {
			for name, field := range map[string]string{"sig-name": "name", "sig-prename": "module", "sig-param": "parameters"} {
				if strings.HasPrefix(class, name) {
					return "data-truth", field
				}
			}
			if class == "py function" {
				return "data-loose", "function"
			}
			return "", ""
		})}
	contents := design{"contents", "table.contentstable p.biglink", map[string]string{"title": "a.biglink", "summary": ".linkdescr"},
		pythonPage(t, "/index.html", func(n *html.Node, class string) (string, string) {
			if n.Data == "p" && class == "biglink" {
				return "data-loose", "entry"
			} else if classOf(n.Parent) != "biglink" {
				return "", ""
			}
			return "data-truth", map[string]string{"biglink": "title", "linkdescr": "summary"}[class]
		})}
	l, n := newLab(t), &tally{}
	for round := range uint64(*rounds) {
		for _, d := range []design{functions, contents} {
			// An odd seed gives a script that can do without a field, which some entries lack.
			l.redesign(t, d, 2*(*firstSeed+round)+1, n, "rename wrap reorder move", "rename remove")
		}
	}
	n.check(t)
}
