package dom

import "golang.org/x/net/html/atom"

// state is what an element remembers beyond its attributes.
type state uint8

const (
	// unsure marks an element whose checkedness, selection or, for a form, set of controls
	// depends on a history that we do not keep.
	unsure state = 1 << iota
	// customized marks an element that was parsed with an "is" attribute.
	customized
	// tiedByParser marks a control whose form in the source is not its ancestor.
	// Document.parserForms has that form for as long as the tie is sure to hold.
	tiedByParser
	shadowHost
)

// Edits have effects in Chromium beyond the tree. The hooks below decline an edit whose effects show
// at once, and otherwise mark what has become unsure, so that only reading that is declined.

func (n *Node) beforeAttrEdit(key string) error {
	switch {
	case n.Tag == atom.Details && (key == "name" || key == "open" && n.HasAttr("name")):
		return decline("the script changes a group of <details> elements")
	case n.Tag == atom.Input && key == "type":
		return decline("the script changes the type of an <input>")
	case key == "is" || key == "nonce":
		return decline("the script changes an attribute named %q", key)
	case key == "form":
		delete(n.Doc.parserForms, n)
	case key == "selected" && n.Tag == atom.Option:
		n.unsettleSelection()
	case HasToken("disabled multiple size", key) && n.Tag != atom.Input:
		n.unsettleSelection()
	}
	if n.Tag == atom.Input && HasToken("checked name form", key) && n.InputType() == "radio" {
		n.Doc.radiosUnsure = true
	}
	return nil
}

// beforeInsertion is called for each node of a subtree that is about to move.
func (n *Node) beforeInsertion() error {
	switch {
	case n.Tag == atom.Details && n.HasAttr("name") && n.HasAttr("open"):
		return decline("the script moves an open <details> element of a group")
	case n.Name == "selectedcontent":
		return decline("the script inserts a <selectedcontent> element")
	}
	if nonce, _ := n.Attr("nonce"); nonce != "" {
		return decline("the script inserts an element with a nonce")
	}
	return nil
}

// moved is called when n has just been given a parent, or is about to lose it.
func (n *Node) moved() {
	for d := n; d != nil; d = d.Next(n) {
		switch {
		case d.Tag == atom.Option:
			if owner := d.Ancestor(atom.Select); owner != nil && !n.Contains(owner) {
				d.unsettleSelection()
			}
		case d.Tag == atom.Form:
			d.state |= unsure
		case d.state&tiedByParser != 0:
			delete(d.Doc.parserForms, d)
		}
		if d.isCheckedRadio() || d.Tag == atom.Form && len(d.Doc.parserForms) > 0 {
			d.Doc.radiosUnsure = true
		}
	}
}

// unsettleSelection marks n, if it is an option, and the select that it is or is in.
func (n *Node) unsettleSelection() {
	if n.Tag == atom.Option {
		n.state |= unsure
	}
	if n.Tag != atom.Select {
		n = n.Ancestor(atom.Select)
	}
	if n != nil {
		n.state |= unsure
	}
}
