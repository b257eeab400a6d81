package markup

import (
	"slices"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

func isShadowRoot(node *html.Node) bool {
	return node.DataAtom == atom.Template && slices.Contains([]string{"open", "closed"}, keyword(node, "shadowrootmode"))
}

// composeShadows puts each declarative shadow tree in place of its host's children, and those into its slots.
func composeShadows(host *html.Node) {
	var shadow *html.Node
	for node := range host.ChildNodes() {
		if composeShadows(node); shadow == nil && isShadowRoot(node) {
			shadow = node
		}
	}
	if shadow == nil {
		return
	}
	host.RemoveChild(shadow)
	assigned := map[string][]*html.Node{}
	for _, node := range takeChildren(host) {
		if node.Type != html.CommentNode {
			assigned[attr(node, "slot")] = append(assigned[attr(node, "slot")], node)
		}
	}
	for _, slot := range slices.Collect(shadow.Descendants()) {
		if name := attr(slot, "name"); slot.DataAtom == atom.Slot && assigned[name] != nil {
			setChildren(slot, assigned[name]...)
			delete(assigned, name)
		}
	}
	setChildren(host, takeChildren(shadow)...)
}
