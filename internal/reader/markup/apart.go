package markup

import (
	"strings"

	"codeberg.org/readeck/go-readability/v2/render"
	"github.com/JohannesKaufmann/dom"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// keepApart writes out what only an element's place on the screen tells, so that 10³ does not
// read as 103, nor two buttons as one word.
func keepApart(node *html.Node) {
	switch node.Data {
	case "summary", "option", "legend":
		rename(node, atom.Div)
	case "button":
		if before := node.PrevSibling; before != nil && before.DataAtom == atom.Button {
			insertText(node.Parent, " ", node)
		}
	case "sup":
		before := node.PrevSibling
		if before == nil {
			before = node.Parent.PrevSibling
		}
		if before != nil && strings.TrimRight(before.Data, " \t\n") == before.Data && strings.IndexAny(firstText(node), "0123456789-−") == 0 {
			insertText(node.Parent, "^", node)
		}
	case "math":
		// InnerText writes a formula only if it comes with its TeX.
		if render.InnerText(node) == "" {
			rename(node, atom.Span)
		}
	case "msup":
		infix(node, "^")
	case "mfrac":
		infix(node, "/")
	}
}

// endBlocks follows each block with an empty one, since InnerText starts a line only where a block begins.
func endBlocks(parent *html.Node) {
	for node, next := parent.FirstChild, (*html.Node)(nil); node != nil; node = next {
		next = node.NextSibling
		endBlocks(node)
		if node.Type == html.ElementNode && dom.NameIsBlockNode(node.Data) {
			parent.InsertBefore(element(atom.Div, ""), next)
		}
	}
}

// infix puts a sign between the operands of a MathML element, and brackets around those that have parts.
func infix(node *html.Node, sign string) {
	isFirst := true
	for operand := range node.ChildNodes() {
		if operand.Type != html.ElementNode {
			continue
		}
		if operand.FirstChild != operand.LastChild {
			insertText(operand, "(", operand.FirstChild)
			insertText(operand, ")", nil)
		}
		if !isFirst {
			insertText(node, sign, operand)
		}
		isFirst = false
	}
}

func firstText(parent *html.Node) string {
	for node := range parent.Descendants() {
		if node.Type == html.TextNode {
			return node.Data
		}
	}
	return ""
}

func insertText(parent *html.Node, text string, before *html.Node) {
	parent.InsertBefore(&html.Node{Type: html.TextNode, Data: text}, before)
}
