package dom

import (
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html/atom"
)

// InputType is the type property of an <input>.
func (n *Node) InputType() string {
	kind, _ := n.Attr("type")
	switch kind = LowerASCII(kind); kind {
	case "button", "checkbox", "color", "date", "datetime-local", "email", "file", "hidden", "image", "month", "number",
		"password", "radio", "range", "reset", "search", "submit", "tel", "time", "url", "week":
		return kind
	}
	return "text"
}

// FormOwner is the form of a form control, or nil.
func (n *Node) FormOwner() (*Node, error) {
	if id, ok := n.Attr("form"); ok && n.Root().Type == DocumentNode {
		if form := n.Doc.ElementByID(id); form != nil && form.Tag == atom.Form {
			return form, nil
		}
		return nil, nil
	}
	if n.state&tiedByParser == 0 {
		return n.Ancestor(atom.Form), nil
	}
	if form := n.Doc.parserForms[n]; form != nil && form.state&unsure == 0 {
		return form, nil
	}
	return nil, decline("a control lies outside the <form> that the markup opened for it and has been moved")
}

// Checked is the checked property of an <input>.
func (n *Node) Checked() (bool, error) {
	if n.isCheckedRadio() && (n.Doc.radiosUnsure || n.state&unsure != 0) {
		return false, decline("a radio button is read whose group has changed or has several checked")
	}
	return n.HasAttr("checked"), nil
}

func (n *Node) isCheckedRadio() bool {
	return n.Tag == atom.Input && n.HasAttr("checked") && n.InputType() == "radio"
}

// Options is the options collection of a <select>. Callers must not change the slice.
func (n *Node) Options() []*Node {
	type optionsKey struct{ owner *Node }
	return Memo(n.Doc, optionsKey{n}, func() (options []*Node) {
		for el := range n.Elements() {
			if el.Tag == atom.Option && el.OwnerSelect() == n {
				options = append(options, el)
			}
		}
		return options
	})
}

// OwnerSelect is the <select> that lists an <option> or <optgroup>, or nil.
func (n *Node) OwnerSelect() *Node {
	grouped := n.Tag == atom.Optgroup
	for p := n.Parent; p != nil; p = p.Parent {
		switch p.Tag {
		case atom.Select:
			return p
		case atom.Datalist, atom.Hr, atom.Option:
			return nil
		case atom.Optgroup:
			if grouped {
				return nil
			}
			grouped = true
		}
	}
	return nil
}

// Selected is the selected property of an <option>.
func (n *Node) Selected() (bool, error) {
	owner := n.OwnerSelect()
	switch {
	case n.state&unsure != 0 || owner != nil && owner.state&unsure != 0:
		return false, decline("an option is read after its <select> has changed")
	case owner == nil || owner.HasAttr("multiple"):
		return n.HasAttr("selected"), nil
	}
	type choiceKey struct{ owner *Node }
	return n == Memo(n.Doc, choiceKey{owner}, owner.singleChoice), nil
}

func (n *Node) singleChoice() *Node {
	options := n.Options()
	for _, option := range slices.Backward(options) {
		if option.HasAttr("selected") {
			return option
		}
	}
	if n.displaySize() <= 1 {
		for _, option := range options {
			if !option.optionDisabled() {
				return option
			}
		}
	}
	return nil
}

func (n *Node) displaySize() uint64 {
	text, _ := n.Attr("size")
	text = strings.TrimPrefix(strings.TrimLeft(text, whitespace), "+")
	size, err := strconv.ParseUint(text[:len(text)-len(strings.TrimLeft(text, "0123456789"))], 10, 32)
	if err != nil {
		return 0
	}
	return size
}

func (n *Node) optionDisabled() bool {
	if n.HasAttr("disabled") {
		return true
	}
	for p := n.Parent; p != nil; p = p.Parent {
		switch p.Tag {
		case atom.Optgroup:
			return p.HasAttr("disabled")
		case atom.Select, atom.Datalist, atom.Hr, atom.Option:
			return false
		}
	}
	return false
}

// Disableable reports whether n is of a kind that matches either :enabled or :disabled.
func (n *Node) Disableable() bool {
	switch n.Tag {
	case atom.Button, atom.Input, atom.Select, atom.Textarea, atom.Fieldset, atom.Optgroup, atom.Option:
		return true
	}
	return false
}

// Disabled reports whether n matches :disabled, through its own attribute or an ancestor's.
func (n *Node) Disabled() bool {
	switch {
	case !n.Disableable():
		return false
	case n.HasAttr("disabled"), n.Tag == atom.Option && n.optionDisabled():
		return true
	case n.Tag == atom.Option || n.Tag == atom.Optgroup:
		owner := n.OwnerSelect()
		return owner != nil && owner.Disabled()
	}
	for ; n.Parent != nil; n = n.Parent {
		if n.Parent.Tag == atom.Fieldset && n.Parent.HasAttr("disabled") && !n.isFirstLegend() {
			return true
		}
	}
	return false
}

func (n *Node) isFirstLegend() bool {
	if n.Tag != atom.Legend {
		return false
	}
	for prev := n.PrevSibling; prev != nil; prev = prev.PrevSibling {
		if prev.Tag == atom.Legend {
			return false
		}
	}
	return true
}
