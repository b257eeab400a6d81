package dom

import "golang.org/x/net/html/atom"

// state is what an element remembers beyond its attributes.
type state uint8

const (
	// unchecked marks a radio button that lost its check to a later one of its group.
	unchecked state = 1 << iota
	// unsure marks a control whose checkedness or selection depends on a history that we do not keep.
	unsure
	// customized marks an element that was parsed with an "is" attribute.
	customized
)

// Edits have effects in Chromium beyond the tree. The hooks below decline an edit whose effects show
// at once, and otherwise mark what has become unsure, so that only reading that is declined.

func (n *Node) beforeAttrEdit(key string) error {
	switch n.Tag {
	case atom.Details:
		if key == "name" || key == "open" && n.HasAttr("name") {
			return decline("the script changes a group of <details> elements")
		}
	case atom.Input:
		if key == "type" {
			return decline("the script changes the type of an <input>")
		}
		if (key == "checked" || key == "name" || key == "form") && n.InputType() == "radio" {
			n.Doc.radiosEdited = true
		}
	case atom.Select, atom.Optgroup, atom.Option:
		if key == "selected" || key == "disabled" || key == "multiple" || key == "size" {
			n.unsettleSelection()
		}
	}
	return nil
}

func (n *Node) beforeInsertion() error {
	if n.Tag == atom.Details && n.HasAttr("name") && n.HasAttr("open") {
		return decline("the script moves an open <details> element of a group")
	}
	return nil
}

func (n *Node) afterInsertion() {
	if n.Type != ElementNode {
		return
	}
	n.Parent.unsettleSelection()
	for d := n; d != nil; d = d.Next(n) {
		if d.isCheckedRadio() {
			n.Doc.radiosEdited = true
		}
	}
}

func (n *Node) beforeRemoval() {
	if n.Type != ElementNode {
		return
	}
	n.Parent.unsettleSelection()
}

func (n *Node) unsettleSelection() {
	if n.Tag != atom.Select {
		n = n.Ancestor(atom.Select)
	}
	if n != nil {
		n.state |= unsure
	}
}
