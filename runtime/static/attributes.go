package static

import (
	"slices"
	"strings"

	"github.com/dop251/goja"

	"apimemcp/runtime/static/dom"
)

const asciiSpace = " \t\n\f\r"

// attr is "" for an attribute that is absent.
func attr(element *dom.Node, key string) string {
	value, _ := element.Attr(key)
	return value
}

func (o *object) setAttribute(name, value string) {
	o.attributeEdits++
	o.check(o.node.SetAttribute(name, value))
	o.noteName(o.node)
}

func (o *object) removeAttribute(name string) {
	o.attributeEdits++
	o.check(o.node.RemoveAttribute(name))
}

func attributeMembers() members {
	byNamespace := func(o *object, call goja.FunctionCall) int {
		namespace, name := "", o.string(call.Argument(1))
		if !isNullish(call.Argument(0)) {
			namespace = o.string(call.Argument(0))
		}
		return slices.IndexFunc(o.node.Attrs, func(a dom.Attr) bool { return dom.AttrNamespaceURI(a) == namespace && dom.AttrLocalName(a) == name })
	}
	return members{
		"attributes": sameObject(func(o *object) any { return o.part("NamedNodeMap", nil) }),
		"getAttribute": method(1, func(o *object, call goja.FunctionCall) any {
			return o.textOrNull(o.node.GetAttribute(o.string(call.Argument(0))))
		}),
		"hasAttribute": method(1, func(o *object, call goja.FunctionCall) any {
			_, ok := o.node.GetAttribute(o.string(call.Argument(0)))
			return ok
		}),
		"getAttributeNS": method(2, func(o *object, call goja.FunctionCall) any {
			if i := byNamespace(o, call); i >= 0 {
				return o.node.Attrs[i].Val
			}
			return nil
		}),
		"hasAttributeNS":   method(2, func(o *object, call goja.FunctionCall) any { return byNamespace(o, call) >= 0 }),
		"hasAttributes":    method(0, func(o *object, _ goja.FunctionCall) any { return len(o.node.Attrs) > 0 }),
		"getAttributeNode": method(1, getAttributeNode),
		"getAttributeNames": method(0, func(o *object, _ goja.FunctionCall) any {
			names := make([]string, len(o.node.Attrs))
			for i, attribute := range o.node.Attrs {
				names[i] = attribute.Key
			}
			return o.texts(names)
		}),
		"setAttribute": action(2, func(o *object, call goja.FunctionCall) {
			o.setAttribute(o.string(call.Argument(0)), o.string(call.Argument(1)))
		}),
		"removeAttribute": action(1, func(o *object, call goja.FunctionCall) { o.removeAttribute(o.string(call.Argument(0))) }),
	}
}

func getAttributeNode(o *object, call goja.FunctionCall) any {
	return attributeNamed(o, o.string(call.Argument(0)))
}

func attributeNamed(o *object, key string) goja.Value {
	if o.node.IsHTML() {
		key = dom.LowerASCII(key)
	}
	if i := slices.IndexFunc(o.node.Attrs, func(a dom.Attr) bool { return a.Key == key }); i >= 0 {
		return o.wrapAttribute(o.node, i).self
	}
	return nil
}

type attributeKey struct {
	element *dom.Node
	key     string
}

// wrapAttribute makes an Attr, whose node is its element and whose state is the attribute as last seen.
func (r *realm) wrapAttribute(element *dom.Node, index int) *object {
	key := attributeKey{element, element.Attrs[index].Key}
	if r.attributes == nil {
		r.attributes = map[attributeKey]*object{}
	}
	if r.attributes[key] == nil {
		r.attributes[key] = r.instantiate(catalog().classes["Attr"], element, element.Attrs[index])
	}
	return r.attributes[key]
}

func attrMembers() members {
	read := func(get func(a dom.Attr) any) *member {
		return getter(func(o *object) any { return get(o.state.(dom.Attr)) })
	}
	orNull := func(text string) any {
		if text == "" {
			return nil
		}
		return text
	}
	attached := func(o *object) string {
		value, ok := o.node.Attr(o.state.(dom.Attr).Key)
		if !ok {
			o.decline("reading an Attr after its removal", "Read it first.")
		}
		return value
	}
	name := read(func(a dom.Attr) any { return a.Key })
	value := getter(func(o *object) any { return attached(o) })
	return members{
		"name": name, "nodeName": name,
		"value": value, "nodeValue": value, "textContent": value,
		"localName":    read(func(a dom.Attr) any { return dom.AttrLocalName(a) }),
		"namespaceURI": read(func(a dom.Attr) any { return orNull(dom.AttrNamespaceURI(a)) }),
		"ownerElement": getter(func(o *object) any { attached(o); return o.node }),
		"nodeType":     getter(func(*object) any { return 2 }),
		"specified":    getter(func(*object) any { return true }),
	}
}

func attributeMapModel() model {
	return model{
		members: indexedMembers().with(members{"getNamedItem": method(1, getAttributeNode)}),
		length:  func(o *object) int { return len(o.node.Attrs) },
		item:    func(o *object, index int) any { return o.wrapAttribute(o.node, index) },
		named:   attributeNamed,
	}
}

// tokenList is an attribute such as classList. The list's state is the attribute's key.
func tokenList(key string) *member {
	return sameObject(func(o *object) any { return o.part("DOMTokenList", key) })
}

func tokensOf(o *object) (tokens []string) {
	seen := map[string]bool{}
	for _, token := range dom.Tokens(attr(o.node, o.state.(string))) {
		if !seen[token] {
			seen[token], tokens = true, append(tokens, token)
		}
	}
	return tokens
}

func tokenListModel() model {
	text := func(o *object) string { return attr(o.node, o.state.(string)) }
	change := func(o *object, add bool, values ...goja.Value) {
		tokens := tokensOf(o)
		for _, value := range values {
			switch token := o.string(value); {
			case token == "":
				o.throwDOMException("SyntaxError", "The token must not be empty.")
			case strings.ContainsAny(token, asciiSpace):
				o.throwDOMException("InvalidCharacterError", "The token must not contain spaces.")
			case !add:
				tokens = slices.DeleteFunc(tokens, func(other string) bool { return other == token })
			case !slices.Contains(tokens, token):
				tokens = append(tokens, token)
			}
		}
		if key := o.state.(string); len(tokens) > 0 || o.node.HasAttr(key) {
			o.setAttribute(key, strings.Join(tokens, " "))
		}
	}
	return model{
		length: func(o *object) int { return len(tokensOf(o)) },
		item:   func(o *object, index int) any { return tokensOf(o)[index] },
		members: indexedMembers().with(iterableMembers(), members{
			"value":    getter(func(o *object) any { return text(o) }),
			"toString": method(0, func(o *object, _ goja.FunctionCall) any { return text(o) }),
			"contains": method(1, func(o *object, call goja.FunctionCall) any { return dom.HasToken(text(o), o.string(call.Argument(0))) }),
			"add":      action(0, func(o *object, call goja.FunctionCall) { change(o, true, call.Arguments...) }),
			"remove":   action(0, func(o *object, call goja.FunctionCall) { change(o, false, call.Arguments...) }),
			"toggle": method(1, func(o *object, call goja.FunctionCall) any {
				token := o.string(call.Argument(0))
				has := dom.HasToken(text(o), token)
				want := !has
				if !goja.IsUndefined(call.Argument(1)) {
					want = call.Argument(1).ToBoolean()
				}
				if want != has || token == "" || strings.ContainsAny(token, asciiSpace) {
					change(o, want, call.Argument(0))
				}
				return want
			}),
		}),
	}
}

func datasetModel() model {
	return model{
		namesFirst: true,
		named: func(o *object, name string) goja.Value {
			if key, ok := dataKey(name); ok {
				if value, ok := o.node.Attr(key); ok {
					return o.text(value)
				}
			}
			return nil
		},
		names: func(o *object) (names []string) {
			for _, attribute := range o.node.Attrs {
				if rest, ok := strings.CutPrefix(attribute.Key, "data-"); ok && rest == dom.LowerASCII(rest) {
					names = append(names, camelCase(rest))
				}
			}
			return names
		},
		setNamed: func(o *object, name string, value goja.Value) {
			switch key, ok := dataKey(name); {
			case ok && value == nil:
				o.removeAttribute(key)
			case ok:
				o.setAttribute(key, o.string(value))
			case value != nil:
				o.throwDOMException("SyntaxError", "'"+name+"' is not a valid property name.")
			}
		},
	}
}

// dataKey is the attribute behind a name in dataset, if any can be.
func dataKey(name string) (key string, ok bool) {
	kebab := append(make([]byte, 0, 64), "data-"...)
	for i := range len(name) {
		switch c := name[i]; {
		case 'A' <= c && c <= 'Z':
			kebab = append(kebab, '-', c+'a'-'A')
		case i > 0 && name[i-1] == '-' && 'a' <= c && c <= 'z':
			return "", false
		default:
			kebab = append(kebab, c)
		}
	}
	return string(kebab), true
}

func camelCase(kebab string) string {
	var camel []byte
	for i := range len(kebab) {
		if c := kebab[i]; i > 0 && kebab[i-1] == '-' && 'a' <= c && c <= 'z' {
			camel[len(camel)-1] = c + 'A' - 'a'
		} else {
			camel = append(camel, c)
		}
	}
	return string(camel)
}
