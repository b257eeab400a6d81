package heal

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// A page under test marks each field that its template reads with data-truth, and each place whose
// children may be reordered with data-loose. Both are taken out before the page is served.
type page struct{ root *html.Node }

func parse(text string) page {
	root, _ := html.Parse(strings.NewReader(text))
	return page{root}
}

func attribute(n *html.Node, key string) string {
	for _, a := range n.Attr {
		if a.Key == key {
			return a.Val
		}
	}
	return ""
}

func (p page) all(keep func(*html.Node) bool) (found []*html.Node) {
	for n := range p.root.Descendants() {
		if n.Type == html.ElementNode && keep(n) {
			found = append(found, n)
		}
	}
	return found
}

func (p page) marked(key, value string) []*html.Node {
	return p.all(func(n *html.Node) bool { return attribute(n, key) == value })
}

func (p page) values(key string) (values []string) {
	for _, n := range p.all(func(n *html.Node) bool { return attribute(n, key) != "" }) {
		values = append(values, attribute(n, key))
	}
	slices.Sort(values)
	return slices.Compact(values)
}

// truth is what the template must read, field by field.
func (p page) truth() map[string][]string {
	truth := map[string][]string{}
	for _, field := range p.values("data-truth") {
		for _, n := range p.marked("data-truth", field) {
			text := attribute(n, "src")
			for inner := range n.Descendants() {
				if inner.Type == html.TextNode {
					text += inner.Data
				}
			}
			truth[field] = append(truth[field], strings.TrimSpace(text))
		}
	}
	return truth
}

func (p page) served() string {
	var text strings.Builder
	_ = html.Render(&text, p.root)
	copied := parse(text.String())
	for _, n := range copied.all(func(*html.Node) bool { return true }) {
		n.Attr = slices.DeleteFunc(n.Attr, func(a html.Attribute) bool { return a.Key == "data-truth" || a.Key == "data-loose" })
	}
	text.Reset()
	_ = html.Render(&text, copied.root)
	return text.String()
}

// rename gives classes and ids names that say nothing. Half the time the styles follow them, and otherwise they are lost.
func (p page) rename(r *rand.Rand) {
	share, names := []float64{0.6, 1}[r.IntN(2)], map[string]string{}
	for _, n := range p.all(func(*html.Node) bool { return true }) {
		for i, a := range n.Attr {
			if a.Key != "class" && a.Key != "id" {
				continue
			}
			words := strings.Fields(a.Val)
			for j, word := range words {
				if names[word] == "" {
					if names[word] = word; r.Float64() < share {
						names[word] = fmt.Sprintf("%c%d%c%d", 'a'+r.IntN(26), r.IntN(10), 'a'+r.IntN(26), r.IntN(100))
					}
				}
				words[j] = names[word]
			}
			n.Attr[i].Val = strings.Join(words, " ")
		}
	}
	if r.IntN(2) == 0 {
		return
	}
	for _, style := range p.all(func(n *html.Node) bool { return n.Data == "style" }) {
		for old, name := range names {
			style.FirstChild.Data = strings.ReplaceAll(style.FirstChild.Data, "."+old+"{", "."+name+"{")
		}
	}
}

func wrapIn(n *html.Node, class string) {
	wrapper := &html.Node{Type: html.ElementNode, Data: "div", Attr: []html.Attribute{{Key: "class", Val: class}}}
	if n.Data == "a" || n.Data == "span" || n.Data == "time" || n.Data == "code" || n.Data == "s" {
		wrapper.Data = "span"
	}
	n.Parent.InsertBefore(wrapper, n)
	n.Parent.RemoveChild(n)
	wrapper.AppendChild(n)
}

func (p page) wrap(r *rand.Rand) {
	for _, key := range []string{"data-truth", "data-loose"} {
		for _, value := range p.values(key) {
			class, nodes := fmt.Sprint("box-", string(rune('a'+r.IntN(26)))), p.marked(key, value)
			if r.IntN(3) > 0 && !slices.Contains([]string{"td", "tr", "li", "dd", "tbody", "body"}, nodes[0].Data) {
				for _, n := range nodes {
					wrapIn(n, class)
				}
			}
		}
	}
}

// reorder shuffles the children of each loose place, in the same way wherever it is repeated.
func (p page) reorder(r *rand.Rand) {
	for _, place := range p.values("data-loose") {
		seed := r.Uint64()
		for _, parent := range p.marked("data-loose", place) {
			children := slices.DeleteFunc(slices.Collect(parent.ChildNodes()), func(n *html.Node) bool { return n.Type != html.ElementNode })
			rand.New(rand.NewPCG(seed, 0)).Shuffle(len(children), func(i, j int) { children[i], children[j] = children[j], children[i] })
			for _, child := range children {
				parent.RemoveChild(child)
				parent.AppendChild(child)
			}
		}
	}
}

// move takes a field out of its parent, and gives a plain one another tag.
func (p page) move(r *rand.Rand) {
	fields := p.values("data-truth")
	for _, n := range p.marked("data-truth", fields[r.IntN(len(fields))]) {
		if parent := n.Parent; attribute(parent, "data-loose") == "" && attribute(parent.Parent, "data-loose") != "" && n.Data != "td" {
			parent.RemoveChild(n)
			parent.Parent.AppendChild(n)
		}
		if other := map[string]string{"span": "div", "div": "span", "h3": "h2"}[n.Data]; other != "" && n.Parent.Data != "p" {
			n.Data, n.DataAtom = other, 0
		}
	}
}

// remove takes a field away, and a column with its header.
func (p page) remove(r *rand.Rand) (field string) {
	fields := p.values("data-truth")
	field = fields[r.IntN(len(fields))]
	nodes := p.marked("data-truth", field)
	if cell := nodes[0]; cell.Data == "td" && attribute(cell.Parent, "data-loose") == "row" {
		column := slices.Index(slices.Collect(cell.Parent.ChildNodes()), cell)
		header := p.all(func(n *html.Node) bool { return n.Data == "thead" })[0].FirstChild
		nodes = append(nodes, slices.Collect(header.ChildNodes())[column])
	}
	for _, n := range nodes {
		n.Parent.RemoveChild(n)
	}
	return field
}
