package dom_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"apimemcp/internal/testsite"
	"apimemcp/runtime/static/dom"
)

func (b *batch) readMarkup(tr *trial) {
	b.take(tr, step{Op: "outerHTML", Node: tr.numbers[tr.nodes[0].FirstElementChild()]})
}

func TestTagSoupParsesAsInChromium(t *testing.T) {
	g, b := newGenerator(t), batch{t: t}
	for range 2500 {
		if tr := b.open(trial{Source: g.expand(soup, "prologue", 6) + g.soup(), Inert: g.IntN(3) == 0}); tr != nil {
			b.readMarkup(tr)
			b.readForms(tr)
		}
	}
	b.compare(0.1)
}

// Chromium gives simple, balanced markup from scripts to a second parser.
func TestTidyMarkupParsesAsInChromium(t *testing.T) {
	g, b := newGenerator(t), batch{t: t}
	for range 1500 {
		tr := b.open(trial{Source: g.repeat(soup, "tidy", 2), Inert: true})
		if tr == nil {
			continue
		}
		b.take(tr, step{Op: "setInnerHTML", Node: g.node(tr, dom.ElementNode), Text: g.damage(g.repeat(soup, "tidy", 2), "<>/& ")})
		b.take(tr, step{Op: "tree"})
		b.readForms(tr)
	}
	b.compare(0.15)
}

func TestEditsActAsInChromium(t *testing.T) {
	g, b := newGenerator(t), batch{t: t}
	for range 800 {
		tr := b.open(trial{Source: g.expand(soup, "prologue", 6) + g.soup(), Inert: g.IntN(3) == 0})
		if tr == nil {
			continue
		}
		for range 4 {
			s := step{Op: pick(g, strings.Fields(editOps+" setInnerHTML setInnerHTML")), Node: g.node(tr, dom.ElementNode), Other: g.IntN(len(tr.nodes))}
			switch {
			case s.Op == "setInnerHTML":
				s.Text = g.soup()
			case s.Op == "setTextContent":
				// Whether Chromium keeps a node that has the same text already depends on Playwright's mutation observers.
				s.Text = strings.Repeat("t", len(tr.Steps)-1)
			case s.Op == "replaceLast" && tr.nodes[s.Node].LastChild == nil:
				continue
			case s.Op == "cloneNode":
				s.Node = s.Other
			default:
				s.Text, s.Value = pick(g, []string{"id", "CLASS", "checked", "selected", "disabled", "name", "form", "xlink:href", "a b", ""}), "f"
			}
			b.take(tr, s)
			b.take(tr, step{Op: "getElementById", Text: pick(g, []string{"a", "f", ""})})
		}
		for i, n := range tr.nodes {
			if n.Parent == nil {
				b.take(tr, step{Op: "tree", Node: i})
			}
			if n.Type == dom.ElementNode && g.IntN(4) == 0 {
				b.take(tr, step{Op: pick(g, []string{"innerHTML", "textContent"}), Node: i})
			}
		}
		b.readForms(tr)
	}
	b.compare(0.1)
}

func TestSelectorsMatchAsInChromium(t *testing.T) {
	g, b := newGenerator(t), batch{t: t}
	for range 150 {
		tr := b.open(trial{Source: g.expand(pages, "page", 7), Inert: g.IntN(4) == 0})
		for range 100 {
			s := step{Op: "querySelectorAll", Text: g.damage(g.expand(selectors, "list", 8), "()[]\\\"',:|*> \n-")}
			switch g.IntN(4) {
			case 0:
				s.Op, s.Node = pick(g, []string{"matches", "closest"}), g.node(tr, dom.ElementNode)
			case 1:
				s.Op, s.Node = pick(g, []string{s.Op, "querySelector"}), g.node(tr, dom.ElementNode, dom.FragmentNode)
			}
			b.take(tr, s)
		}
	}
	b.compare(0.15)
}

func TestXPathEvaluatesAsInChromium(t *testing.T) {
	g, b := newGenerator(t), batch{t: t}
	for range 150 {
		tr := b.open(trial{Source: g.expand(pages, "page", 5)})
		for range 100 {
			text := g.damage(g.expand(paths, "any", 7), "()[]'/@*.-, 1")
			b.take(tr, step{
				Op: "evaluate", Text: text, Node: g.node(tr, dom.DocumentNode, dom.ElementNode, dom.TextNode, dom.CommentNode), Type: g.IntN(2) * g.IntN(10),
			})
		}
	}
	b.compare(0.05)
}

func realPages(tb testing.TB) []string {
	tb.Helper()
	files, _ := filepath.Glob(filepath.Join(testsite.NodeModules(), "htmlparser-benchmark", "files", "*.html"))
	if len(files) == 0 {
		tb.Fatal("the pages of htmlparser-benchmark are missing: run `make setup`")
	}
	return files
}

func readPage(tb testing.TB, file string) string {
	tb.Helper()
	content, err := os.ReadFile(file)
	if err != nil {
		tb.Fatal(err)
	}
	return strings.TrimPrefix(strings.ToValidUTF8(string(content), "\ufffd"), "\ufeff")
}

func TestRealPagesParseAsInChromium(t *testing.T) {
	g, b, files := newGenerator(t), batch{t: t}, realPages(t)
	if os.Getenv("APIMEMCP_PARITY") != "all" {
		g.Shuffle(len(files), func(i, j int) { files[i], files[j] = files[j], files[i] })
		files = files[:20]
	}
	for _, file := range files {
		if tr := b.open(trial{Source: readPage(t, file), Served: true, label: filepath.Base(file)}); tr != nil {
			b.readMarkup(tr)
			b.readForms(tr)
			for _, text := range []string{"div a[href^=http]", "li:nth-last-of-type(odd) ~ li", "div:has(> p, img) :not(div *)", ":checked, :disabled, :empty"} {
				b.take(tr, step{Op: "querySelectorAll", Text: text})
			}
			b.take(tr, step{Op: "evaluate", Text: "//div[contains(@class, 'a')]//a[normalize-space()][1]/@href"})
		}
	}
	if parsed := len(b.trials); parsed < len(files)*99/100 {
		t.Errorf("parsed %d of %d pages: %v", parsed, len(files), b.declined)
	}
	t.Log(len(b.trials), "pages parsed")
	b.compare(0.01)
}
