package dom

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// Attr is an attribute. Key is its qualified name, such as "xlink:href". Namespace is empty but for
// the few attributes of SVG and MathML elements that are in the "xlink", "xml" or "xmlns" namespace.
type Attr = html.Attribute

// AttrLocalName is the attribute's name without the prefix of its namespace.
func AttrLocalName(a Attr) string {
	if a.Namespace == "" {
		return a.Key
	}
	return a.Key[strings.IndexByte(a.Key, ':')+1:]
}

// AttrNamespaceURI is the attribute's namespaceURI, or "" if it has none.
func AttrNamespaceURI(a Attr) string {
	switch a.Namespace {
	case "xlink":
		return "http://www.w3.org/1999/xlink"
	case "xml":
		return "http://www.w3.org/XML/1998/namespace"
	case "xmlns":
		return "http://www.w3.org/2000/xmlns/"
	}
	return ""
}

// Attr finds an attribute by its exact qualified name.
func (n *Node) Attr(key string) (value string, ok bool) {
	for i := range n.Attrs {
		if n.Attrs[i].Key == key {
			return n.Attrs[i].Val, true
		}
	}
	return "", false
}

// HasAttr reports whether Attr finds key.
func (n *Node) HasAttr(key string) bool {
	_, ok := n.Attr(key)
	return ok
}

// GetAttribute is getAttribute: on an HTML element the name's case does not matter.
func (n *Node) GetAttribute(name string) (value string, ok bool) { return n.Attr(n.attrKey(name)) }

func (n *Node) attrKey(name string) string {
	if n.Namespace == HTML {
		return LowerASCII(name)
	}
	return name
}

func (n *Node) attrIndex(key string) int {
	return slices.IndexFunc(n.Attrs, func(a Attr) bool { return a.Key == key })
}

// HasClass reports whether class is in the class attribute; in quirks mode, in any case.
func (n *Node) HasClass(class string) bool {
	list, _ := n.Attr("class")
	if len(list) < len(class) {
		return false
	}
	if n.Doc.Quirks {
		return HasToken(LowerASCII(list), LowerASCII(class))
	}
	return HasToken(list, class)
}

// SetAttribute is setAttribute.
func (n *Node) SetAttribute(name, value string) error {
	if name == "" || strings.ContainsAny(name, whitespace+"\x00/>=") {
		return &Exception{"InvalidCharacterError", "'" + name + "' is not a valid attribute name."}
	}
	key := n.attrKey(name)
	if err := n.beforeAttrEdit(key); err != nil {
		return err
	}
	if i := n.attrIndex(key); i >= 0 {
		n.Attrs[i].Val = value
	} else {
		n.Attrs = append(n.Attrs, Attr{Key: key, Val: value})
	}
	n.Doc.changed()
	return nil
}

// RemoveAttribute is removeAttribute.
func (n *Node) RemoveAttribute(name string) error {
	key := n.attrKey(name)
	i := n.attrIndex(key)
	if i < 0 {
		return nil
	}
	if err := n.beforeAttrEdit(key); err != nil {
		return err
	}
	n.Attrs = slices.Delete(n.Attrs, i, i+1)
	n.Doc.changed()
	return nil
}
