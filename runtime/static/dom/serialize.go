package dom

import (
	"strings"

	"golang.org/x/net/html/atom"
)

// InnerHTML is innerHTML.
func (n *Node) InnerHTML() string {
	var out strings.Builder
	n.writeChildren(&out)
	return out.String()
}

// OuterHTML is outerHTML. It serialises a node of any other type as its parent's InnerHTML would.
func (n *Node) OuterHTML() string {
	var out strings.Builder
	n.write(&out)
	return out.String()
}

func (n *Node) writeChildren(out *strings.Builder) {
	if isVoid(n.Tag) {
		return
	}
	if n.Content != nil {
		n = n.Content
	}
	for child := n.FirstChild; child != nil; child = child.NextSibling {
		child.write(out)
	}
}

func (n *Node) write(out *strings.Builder) {
	switch n.Type {
	case ElementNode:
		writeAll(out, "<", n.Name)
		for _, a := range n.Attrs {
			writeAll(out, " ", a.Key, `="`)
			writeEscaped(out, a.Val, true)
			out.WriteByte('"')
		}
		out.WriteByte('>')
		if !isVoid(n.Tag) {
			n.writeChildren(out)
			writeAll(out, "</", n.Name, ">")
		}
	case TextNode:
		if n.Parent != nil && isRawText(n.Parent.Tag, n.Doc.options) {
			out.WriteString(n.Data)
		} else {
			writeEscaped(out, n.Data, false)
		}
	case CommentNode:
		writeAll(out, "<!--", n.Data, "-->")
	case ProcessingInstructionNode:
		writeAll(out, "<?", n.Name, " ", n.Data, "?>")
	case DoctypeNode:
		writeAll(out, "<!DOCTYPE ", n.Name, ">")
	case DocumentNode, FragmentNode:
		n.writeChildren(out)
	}
}

func writeAll(out *strings.Builder, parts ...string) {
	for _, part := range parts {
		out.WriteString(part)
	}
}

func writeEscaped(out *strings.Builder, s string, inAttr bool) {
	const noBreakSpace = "\u00a0"
	done := 0
	for i := range len(s) {
		entity, width := "", 1
		switch c := s[i]; {
		case c == '&':
			entity = "&amp;"
		case c == '<':
			entity = "&lt;"
		case c == '>':
			entity = "&gt;"
		case c == '"' && inAttr:
			entity = "&quot;"
		case c == noBreakSpace[0] && strings.HasPrefix(s[i:], noBreakSpace):
			entity, width = "&nbsp;", len(noBreakSpace)
		default:
			continue
		}
		writeAll(out, s[done:i], entity)
		done = i + width
	}
	out.WriteString(s[done:])
}

func isVoid(tag atom.Atom) bool {
	switch tag {
	case atom.Area, atom.Base, atom.Basefont, atom.Bgsound, atom.Br, atom.Col, atom.Embed, atom.Frame, atom.Hr,
		atom.Img, atom.Input, atom.Keygen, atom.Link, atom.Meta, atom.Param, atom.Source, atom.Track, atom.Wbr:
		return true
	}
	return false
}

// isRawText reports whether an HTML element holds text in which neither tags nor entities count.
func isRawText(tag atom.Atom, options Options) bool {
	switch tag {
	case atom.Script, atom.Style, atom.Xmp, atom.Iframe, atom.Noembed, atom.Noframes, atom.Plaintext:
		return true
	}
	return tag == atom.Noscript && !options.Inert
}
