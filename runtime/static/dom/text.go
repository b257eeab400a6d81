package dom

import "strings"

// TextContent is textContent, except that a document gives its text and a doctype "", not null.
func (n *Node) TextContent() string {
	if n.FirstChild == nil {
		return n.Data
	}
	size, last := 0, ""
	for d := range n.Descendants() {
		if d.Type == TextNode {
			size, last = size+len(d.Data), d.Data
		}
	}
	if size == len(last) {
		return last
	}
	var text strings.Builder
	text.Grow(size)
	for d := range n.Descendants() {
		if d.Type == TextNode {
			text.WriteString(d.Data)
		}
	}
	return text.String()
}

// SetTextContent sets textContent, which for a text node or comment is also its data.
func (n *Node) SetTextContent(text string) {
	switch n.Type {
	case ElementNode, FragmentNode:
		if only := n.FirstChild; only != nil && only == n.LastChild && only.Type == TextNode && only.Data == text && text != "" {
			return // Chromium keeps the node.
		}
		n.removeChildren()
		if text != "" {
			n.link(n.Doc.CreateText(text), nil)
		}
	case TextNode, CommentNode, ProcessingInstructionNode:
		n.Data = text
	default:
	}
	n.Doc.changed()
}

// Normalize joins adjacent text nodes below n and removes empty ones.
func (n *Node) Normalize() {
	for d := n.FirstChild; d != nil; {
		next := d.Next(n)
		if d.Type == TextNode && d.Data == "" {
			d.unlink()
		} else if d.Type == TextNode {
			parts := []string{d.Data}
			for d.NextSibling != nil && d.NextSibling.Type == TextNode {
				parts = append(parts, d.NextSibling.Data)
				d.NextSibling.unlink()
			}
			d.Data, next = strings.Join(parts, ""), d.Next(n)
		}
		d = next
	}
	n.Doc.changed()
}
