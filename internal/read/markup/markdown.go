package markup

import (
	"bytes"
	"cmp"
	"net/url"
	"strings"

	"codeberg.org/readeck/go-readability/v2/render"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/marker"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/strikethrough"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"apimemcp/runtime/web"
)

// Markdown is CommonMark with GitHub's tables, and every link absolute.
func (p *Page) Markdown() (string, error) {
	p.linkFrames()
	restyle(p.root)
	tidy(p.root)
	adapt(p.root, false)
	writer := &markdownWriter{base: p.base, tables: tableWriter{join: pipeTable}}
	library := converter.NewConverter(converter.WithPlugins(
		base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(commonmark.WithListEndComment(false)), strikethrough.NewStrikethroughPlugin(),
	))
	for _, tag := range []string{"tr", "td", "th", "caption"} {
		library.Register.TagType(tag, converter.TagTypeBlock, converter.PriorityEarly)
	}
	library.Register.Renderer(writer.render, converter.PriorityEarly)
	// For each opening bracket the library would search the rest of the line.
	library.Register.TextTransformer(func(_ converter.Context, text string) string { return settle(text, "[", `\[`) }, converter.PriorityLate)
	text, err := library.ConvertNode(p.root)
	return string(text), cmp.Or(err, writer.tables.err)
}

// adapt rewrites what Markdown cannot say as it stands.
func adapt(parent *html.Node, inCell bool) {
	for node := range parent.ChildNodes() {
		switch tag := node.DataAtom; {
		case node.Type == html.TextNode:
			joinTexts(node)
		case tag == atom.Pre && inCell:
			splitCode(node)
		case tag == atom.Pre:
			nameLanguage(node)
		case tag == atom.Table && inCell:
			dissolve(node)
		case tag == atom.A && !has(node, "href"):
			rename(node, atom.Span)
		case inCell && (tag == atom.H1 || tag == atom.H2 || tag == atom.H3 || tag == atom.H4 || tag == atom.H5 || tag == atom.H6):
			rename(node, atom.Div)
		}
		adapt(node, inCell || node.DataAtom == atom.Td || node.DataAtom == atom.Th)
	}
}

// joinTexts takes in the texts that follow, which the library would copy once for each.
func joinTexts(first *html.Node) {
	texts := []string{first.Data}
	for next := first.NextSibling; next != nil && next.Type == html.TextNode; next = first.NextSibling {
		texts = append(texts, next.Data)
		first.Parent.RemoveChild(next)
	}
	first.Data = strings.Join(texts, "")
}

// splitCode makes each line of a block inline code, since a cell is one line of Markdown.
func splitCode(pre *html.Node) {
	code := render.InnerText(pre)
	rename(pre, atom.Div)
	pre.FirstChild, pre.LastChild = nil, nil
	for line := range strings.Lines(code) {
		pre.AppendChild(element(atom.Code, strings.TrimSpace(line)))
		pre.AppendChild(element(atom.Br, ""))
	}
}

// nameLanguage gives a block the language that Sphinx, GitHub or Jekyll name on its wrapper.
func nameLanguage(pre *html.Node) {
	if code := pre.FirstChild; strings.Contains(attr(pre, "class"), "lang") || (code != nil && strings.Contains(attr(code, "class"), "lang")) {
		return
	}
	for wrapper, level := pre.Parent, 0; wrapper != nil && level < 2; wrapper, level = wrapper.Parent, level+1 {
		for class := range strings.FieldsSeq(attr(wrapper, "class")) {
			for _, prefix := range []string{"language-", "highlight-source-", "highlight-"} {
				if language, ok := strings.CutPrefix(class, prefix); ok && language != "default" && language != "none" {
					pre.Attr = []html.Attribute{{Key: "class", Val: "language-" + language}}
					return
				}
			}
		}
	}
}

// markdownWriter does links and tables. The library would re-encode a link's query, and it
// leaves the places of a spanning cell empty.
type markdownWriter struct {
	base   *url.URL
	tables tableWriter
}

func (m *markdownWriter) render(ctx converter.Context, out converter.Writer, node *html.Node) converter.RenderStatus {
	// The library swaps tags by name alone, so their atoms are stale.
	switch node.Data {
	case "a":
		m.link(out, inner(ctx, node), attr(node, "href"))
	case "img":
		m.image(out, node)
	case "table":
		// A pipe is escaped by the table, and must not be by the library too.
		m.tables.cell = func(cell *html.Node) string { return settle(joinLines(inner(ctx, cell), "\n"), "|", "|") }
		_, _ = out.WriteString("\n\n" + m.tables.write(node) + "\n\n")
	default:
		return converter.RenderTryNext
	}
	return converter.RenderSuccess
}

// settle decides how to write a character of the page's text that the library has marked, to
// decide later whether to escape it.
func settle(text, character, written string) string {
	return strings.ReplaceAll(text, string(marker.MarkerEscaping)+character, written)
}

func inner(ctx converter.Context, node *html.Node) string {
	var text bytes.Buffer
	ctx.RenderChildNodes(ctx, &text, node)
	return text.String()
}

func joinLines(text, separator string) string {
	if !strings.Contains(text, "\n") {
		return strings.TrimSpace(text)
	}
	var lines []string
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, separator)
}

func (m *markdownWriter) link(out converter.Writer, content, reference string) {
	label, address := joinLines(content, " "), m.absolute(reference)
	if label == "" || address == "" {
		_, _ = out.WriteString(content)
		return
	}
	label = settle(label, "]", `\]`)
	const spaces = " \n\u00a0"
	before, after := content[:len(content)-len(strings.TrimLeft(content, spaces))], content[len(strings.TrimRight(content, spaces)):]
	_, _ = out.WriteString(before + "[" + label + "](" + address + ")" + after)
}

func (m *markdownWriter) image(out converter.Writer, node *html.Node) {
	label := escapeBytes(oneLine(attr(node, "alt")), "\\[]<`*", func(c byte) string { return `\` + string(c) })
	if address := m.absolute(attr(node, "src")); address != "" {
		label = "![" + label + "](" + address + ")"
	}
	_, _ = out.WriteString(label)
}

// absolute is empty for an address that leads nowhere, such as a script or inline data.
func (m *markdownWriter) absolute(reference string) string {
	address := strings.TrimSpace(reference)
	switch scheme, _, _ := strings.Cut(address[:min(len(address), 8)], ":"); strings.ToLower(scheme) {
	case "", "data":
		return ""
	case "mailto", "tel", "ftp":
	default:
		target, err := web.Resolve(m.base, address)
		if err != nil {
			return ""
		}
		address = target.String()
	}
	return escapeBytes(address, " \t\r\n()<>\\", func(c byte) string { return url.PathEscape(string(c)) })
}

func escapeBytes(text, special string, escape func(byte) string) string {
	if !strings.ContainsAny(text, special) {
		return text
	}
	var escaped strings.Builder
	for i := range len(text) {
		if strings.IndexByte(special, text[i]) >= 0 {
			escaped.WriteString(escape(text[i]))
		} else {
			escaped.WriteByte(text[i])
		}
	}
	return escaped.String()
}
