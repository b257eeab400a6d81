package static

import (
	"iter"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/dop251/goja"

	"apimemcp/runtime/static/dom"
)

func nodeMembers() members {
	return members{
		"nodeType":        getter(func(o *object) any { return int(o.node.Type) }),
		"nodeName":        getter(func(o *object) any { return o.node.NodeName() }),
		"parentNode":      getter(func(o *object) any { return o.node.Parent }),
		"parentElement":   getter(func(o *object) any { return o.node.ParentElement() }),
		"firstChild":      getter(func(o *object) any { return o.node.FirstChild }),
		"lastChild":       getter(func(o *object) any { return o.node.LastChild }),
		"previousSibling": getter(func(o *object) any { return o.node.PrevSibling }),
		"nextSibling":     getter(func(o *object) any { return o.node.NextSibling }),
		"isConnected":     getter(func(o *object) any { return o.node.Root().Type == dom.DocumentNode }),
		"baseURI":         getter(func(o *object) any { return o.baseOf(o.node).href }),
		"ownerDocument": getter(func(o *object) any {
			if o.node.Type == dom.DocumentNode {
				return nil
			}
			return &o.node.Doc.Node
		}),
		"childNodes": sameObject(func(o *object) any {
			return o.part("NodeList", &nodeList{source: o.node.Children(), ignoresAttributes: true})
		}),
		"textContent": textContentMember(),
		"nodeValue": {
			get: func(o *object) any { return o.textOrNull(o.node.Data, hasData(o.node)) },
			set: func(o *object, value goja.Value) {
				if hasData(o.node) {
					setText(o, value)
				}
			},
		},
		"hasChildNodes": method(0, func(o *object, _ goja.FunctionCall) any { return o.node.FirstChild != nil }),
		"getRootNode":   method(0, func(o *object, _ goja.FunctionCall) any { return o.node.Root() }),
		"contains": method(1, func(o *object, call goja.FunctionCall) any {
			other := o.optionalNode(call.Argument(0))
			return other != nil && o.node.Contains(other)
		}),
		"isSameNode": method(1, func(o *object, call goja.FunctionCall) any { return o.node == o.optionalNode(call.Argument(0)) }),
		"isEqualNode": method(1, func(o *object, call goja.FunctionCall) any {
			return equalNodes(o.node, o.optionalNode(call.Argument(0)))
		}),

		"compareDocumentPosition":                   method(1, compareDocumentPosition),
		"DOCUMENT_POSITION_DISCONNECTED":            constant(1),
		"DOCUMENT_POSITION_PRECEDING":               constant(preceding),
		"DOCUMENT_POSITION_FOLLOWING":               constant(following),
		"DOCUMENT_POSITION_CONTAINS":                constant(contains),
		"DOCUMENT_POSITION_CONTAINED_BY":            constant(containedBy),
		"DOCUMENT_POSITION_IMPLEMENTATION_SPECIFIC": constant(32),
	}.with(numbered(1, strings.ReplaceAll(nodeTypeNames+" ", " ", "_NODE ")))
}

const nodeTypeNames = "ELEMENT ATTRIBUTE TEXT CDATA_SECTION ENTITY_REFERENCE ENTITY PROCESSING_INSTRUCTION COMMENT DOCUMENT DOCUMENT_TYPE " +
	"DOCUMENT_FRAGMENT NOTATION"

const preceding, following, contains, containedBy = 2, 4, 8, 16

func textContentMember() *member {
	return &member{set: setText, get: func(o *object) any {
		if o.node.Type == dom.DocumentNode || o.node.Type == dom.DoctypeNode {
			return nil
		}
		return o.node.TextContent()
	}}
}

func hasData(node *dom.Node) bool {
	return node.Type == dom.TextNode || node.Type == dom.CommentNode || node.Type == dom.ProcessingInstructionNode
}

func nodeLocalName(o *object) any { return o.node.Name }

func (r *realm) requiredNode(value goja.Value) *dom.Node {
	o := r.unwrap(value)
	if o != nil && o.class.name == "Attr" {
		r.decline("passing an Attr as a node", "Use its ownerElement or its value.")
	}
	if o == nil || o.node == nil || o.node.Wrapper != o {
		r.throw("TypeError", "The argument is not a Node.")
	}
	return o.node
}

func (r *realm) optionalNode(value goja.Value) *dom.Node {
	if isNullish(value) {
		return nil
	}
	return r.requiredNode(value)
}

func compareDocumentPosition(o *object, call goja.FunctionCall) any {
	node, other := o.node, o.requiredNode(call.Argument(0))
	switch {
	case node == other:
		return 0
	case node.Root() != other.Root():
		o.decline("comparing the positions of nodes in different trees", "Their order is arbitrary.")
	case other.Contains(node):
		return contains | preceding
	case node.Contains(other):
		return containedBy | following
	}
	if order := node.Order(); order[other] < order[node] {
		return preceding
	}
	return following
}

func equalNodes(a, b *dom.Node) bool {
	if a == nil || b == nil || a.Type != b.Type || a.Namespace != b.Namespace || a.Name != b.Name || a.Data != b.Data || len(a.Attrs) != len(b.Attrs) ||
		slices.ContainsFunc(a.Attrs, func(attribute dom.Attr) bool { return !slices.Contains(b.Attrs, attribute) }) {
		return false
	}
	for a, b = a.FirstChild, b.FirstChild; a != nil; a, b = a.NextSibling, b.NextSibling {
		if !equalNodes(a, b) {
			return false
		}
	}
	return b == nil
}

func characterDataMembers() members {
	return members{
		"data": {
			get: func(o *object) any { return o.node.Data },
			set: func(o *object, value goja.Value) { setText(o, o.text(o.stringOrEmpty(value))) },
		},
		"length": getter(func(o *object) any { return len(utf16.Encode([]rune(o.node.Data))) }),
	}
}

func wholeText(o *object) any {
	node := o.node
	for node.PrevSibling != nil && node.PrevSibling.Type == dom.TextNode {
		node = node.PrevSibling
	}
	var text strings.Builder
	for ; node != nil && node.Type == dom.TextNode; node = node.NextSibling {
		text.WriteString(node.Data)
	}
	return text.String()
}

func doctypeMembers() members {
	return members{
		"name":     getter(nodeLocalName),
		"publicId": getter(func(o *object) any { return attr(o.node, "public") }),
		"systemId": getter(func(o *object) any { return attr(o.node, "system") }),
	}
}

func siblingMembers() members {
	return members{
		"previousElementSibling": getter(func(o *object) any { return o.node.PrevElementSibling() }),
		"nextElementSibling":     getter(func(o *object) any { return o.node.NextElementSibling() }),
	}
}

func parentMembers() members {
	children := tagCollection(func(parent *dom.Node) iter.Seq[*dom.Node] { return filter(parent.Children(), isElement) })
	return members{
		"children":          children,
		"childElementCount": getter(func(o *object) any { return listLength(o.unwrap(children.get(o).(goja.Value))) }),
		"firstElementChild": getter(func(o *object) any { return o.node.FirstElementChild() }),
		"lastElementChild":  getter(func(o *object) any { return o.node.LastElementChild() }),
		"querySelector":     method(1, querySelector),
		"querySelectorAll":  method(1, querySelectorAll),
	}
}

func isElement(node *dom.Node) bool { return node.Type == dom.ElementNode }

func elementMembers() members {
	return members{
		"tagName":               getter(func(o *object) any { return o.node.NodeName() }),
		"localName":             getter(nodeLocalName),
		"namespaceURI":          getter(func(o *object) any { return o.node.Namespace.URI() }),
		"prefix":                getter(func(*object) any { return nil }),
		"shadowRoot":            getter(shadowRoot),
		"className":             reflectText("class"),
		"classList":             tokenList("class"),
		"role":                  reflectNullable("role"),
		"matches":               method(1, matches),
		"webkitMatchesSelector": method(1, matches),
		"closest":               method(1, closest),
	}.with(reflected(reflectText, "id slot"), ariaMembers())
}

func shadowRoot(o *object) any {
	if o.page.mayHaveShadows() {
		o.decline("shadowRoot on a page that declares shadow roots", useBrowser)
	}
	return nil
}

func ariaMembers() members {
	aria := members{}
	for name := range strings.FieldsSeq("Checked Current Description Disabled Expanded HasPopup Hidden Label Level Live Pressed Selected Sort " +
		"ValueMax ValueMin ValueNow ValueText") {
		aria["aria"+name] = reflectNullable("aria-" + strings.ToLower(name))
	}
	return aria
}
