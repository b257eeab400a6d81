package dom

import "golang.org/x/net/html/atom"

// associateControls ties each control to the form that was open in the source, as in <table><form><tr><td><input>.
func (b *builder) associateControls() {
	for _, control := range b.controls {
		el, form := control.el, b.formsByNumber[control.formNumber]
		if form == el.Ancestor(atom.Form) {
			continue
		}
		if el.state |= tiedByParser; el.Doc != b.live || form == nil || b.mayHaveMoved(el) {
			continue
		}
		if el.Doc.parserForms == nil {
			el.Doc.parserForms = map[*Node]*Node{}
		}
		el.Doc.parserForms[el] = form
	}
}

// mayHaveMoved looks, at n and above, for the shape that the repair of misnested formatting
// leaves in a block that it moves: the block's content is wrapped in a copy of the formatting element.
func (b *builder) mayHaveMoved(n *Node) bool {
	for ; n != nil; n = n.Parent {
		canMove := !isFormatting(n.Tag) && n.Tag != atom.Td && n.Tag != atom.Th && n.Tag != atom.Body
		if canMove && n.FirstChild != nil && b.wasCopied(n.FirstChild.Tag) {
			return true
		}
	}
	return false
}

// settleRadios marks checked radio buttons that share a group: which one keeps its check depends
// on the order in which the parser met them.
func (b *builder) settleRadios() {
	type group struct {
		form *Node
		name string
	}
	first := map[group]*Node{}
	for _, radio := range b.radios {
		form, err := radio.FormOwner()
		if err != nil || radio.HasAttr("form") || b.mayHaveMoved(radio) {
			radio.Doc.radiosUnsure = true
		}
		name, _ := radio.Attr("name")
		if other := first[group{form, name}]; other != nil && name != "" {
			other.state |= unsure
			radio.state |= unsure
		}
		first[group{form, name}] = radio
	}
}
