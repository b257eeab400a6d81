package static

import (
	"cmp"
	_ "embed"
	"maps"
	"strings"
	"sync"

	"github.com/dop251/goja"

	"apimemcp/runtime/static/dom"
)

// interfaces lists what Chromium has, as testdata/interfaces.js found it. It tells a member
// that we lack, which is declined, from one that does not exist, which is undefined.
//
//go:embed interfaces.txt
var interfaces string

// class is a Web IDL interface. Classes are shared by all runs and filled on first use.
type class struct {
	name   string
	parent *class
	// chromium lists the interface's own members in Chromium.
	chromium string

	once sync.Once
	// model includes what is inherited.
	model
}

// model is what we implement of an interface.
type model struct {
	members members
	// length and item give the object indexed properties, and make it iterable.
	length func(o *object) int
	item   func(o *object, index int) any
	// named finds a property such as form.email, or returns nil.
	named func(o *object, name string) goja.Value
	// namesFirst lets named properties hide members.
	namesFirst bool
	// names lists the enumerable named properties; setNamed sets one, or deletes it if value is nil.
	names    func(o *object) []string
	setNamed func(o *object, name string, value goja.Value)
	// construct returns the state of a new object.
	construct func(r *realm, call goja.FunctionCall) any
	statics   func(r *realm) map[string]any
}

type members map[string]*member

// member is an attribute or a method. What it returns goes through toValue.
type member struct {
	get func(o *object) any
	set func(o *object, value goja.Value)

	call func(o *object, call goja.FunctionCall) any
	// required is the number of arguments without which the method throws.
	required int
	// borrowed names the method of Array.prototype that this member is.
	borrowed string

	constant any
}

func getter(get func(o *object) any) *member { return &member{get: get} }

func constant(value any) *member {
	return &member{get: func(*object) any { return value }, constant: value}
}

func method(required int, call func(o *object, call goja.FunctionCall) any) *member {
	return &member{call: call, required: required}
}

// action is a method that returns undefined.
func action(required int, act func(o *object, call goja.FunctionCall)) *member {
	return method(required, func(o *object, call goja.FunctionCall) any {
		act(o, call)
		return goja.Undefined()
	})
}

// sameObject is an attribute whose value keeps its identity.
func sameObject(create func(o *object) any) *member {
	m := &member{}
	m.get = func(o *object) any {
		for _, kept := range o.kept {
			if kept.member == m {
				return kept.value
			}
		}
		value := o.toValue(create(o))
		o.kept = append(o.kept, keptValue{member: m, value: value})
		return value
	}
	return m
}

// numbered makes constants with the values first, first+1 and so on.
func numbered(first int, names string) members {
	constants := members{}
	for i, name := range strings.Fields(names) {
		constants[name] = constant(first + i)
	}
	return constants
}

func (m members) with(others ...members) members {
	for _, other := range others {
		maps.Copy(m, other)
	}
	return m
}

type classCatalog struct {
	classes map[string]*class
	// tags maps "a" and "svg:a" to classes.
	tags map[string]*class
}

var catalog = sync.OnceValue(func() classCatalog {
	c := classCatalog{classes: make(map[string]*class, 200), tags: make(map[string]*class, 220)}
	named := func(name string) *class {
		if c.classes[name] == nil {
			c.classes[name] = &class{name: name}
		}
		return c.classes[name]
	}
	for line := range strings.Lines(interfaces) {
		name, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		if tag, ok := strings.CutPrefix(name, "<"); ok {
			c.tags[tag] = named(rest)
			continue
		}
		parent, _, _ := strings.Cut(rest, " ")
		named(name).chromium = rest
		if parent != "-" {
			named(name).parent = named(parent)
		}
	}
	return c
})

func (c *class) load() *class {
	c.once.Do(func() {
		c.model = modelOf(c.name)
		own := c.members
		c.members = members{}
		if c.parent != nil {
			inherited := c.parent.load().model
			// Node's members would read the element that an Attr belongs to.
			if c.name != "Attr" {
				maps.Copy(c.members, inherited.members)
			}
			if c.item == nil && c.named == nil {
				c.length, c.item, c.named, c.namesFirst = inherited.length, inherited.item, inherited.named, inherited.namesFirst
			}
		}
		// An interface may redefine what it inherits, as SVGElement does className.
		for name := range strings.FieldsSeq(c.chromium) {
			delete(c.members, name)
		}
		maps.Copy(c.members, own)
	})
	return c
}

func (c *class) inChromium(name string) bool {
	return c != nil && (listed(c.chromium, name) || c.parent.inChromium(name))
}

func classOf(node *dom.Node) *class {
	c := catalog()
	switch node.Type {
	case dom.TextNode:
		return c.classes["Text"]
	case dom.CommentNode:
		return c.classes["Comment"]
	case dom.ProcessingInstructionNode:
		return c.classes["ProcessingInstruction"]
	case dom.DocumentNode:
		return c.classes["HTMLDocument"]
	case dom.DoctypeNode:
		return c.classes["DocumentType"]
	case dom.FragmentNode:
		return c.classes["DocumentFragment"]
	case dom.ElementNode:
	}
	switch {
	case node.Namespace == dom.MathML:
		return c.classes["MathMLElement"]
	case node.Namespace == dom.SVG:
		return cmp.Or(c.tags["svg:"+node.Name], c.classes["SVGElement"])
	case c.tags[node.Name] != nil && !strings.HasPrefix(node.Name, "svg:"):
		return c.tags[node.Name]
	case node.IsCustom() && strings.Contains(node.Name, "-"):
		return c.classes["HTMLElement"]
	}
	return c.classes["HTMLUnknownElement"]
}

func modelOf(name string) model {
	switch name {
	case "Node":
		return model{members: nodeMembers().with(nodeEditMembers())}
	case "CharacterData":
		return model{members: characterDataMembers().with(siblingMembers(), childEditMembers())}
	case "Text":
		return model{members: members{"wholeText": getter(wholeText)}}
	case "ProcessingInstruction":
		return model{members: members{"target": getter(nodeLocalName)}}
	case "DocumentType":
		return model{members: doctypeMembers().with(childEditMembers())}
	case "DocumentFragment":
		return model{members: parentMembers().with(parentEditMembers(), members{"getElementById": method(1, getElementByID)})}
	case "Document":
		return model{members: documentMembers().with(parentMembers(), searchMembers(), factoryMembers())}
	case "HTMLDocument":
		return model{members: members{"location": getter(documentLocation)}, named: documentNamed, namesFirst: true}
	case "Element":
		return model{members: elementMembers().with(attributeMembers(), parentMembers(), searchMembers(), siblingMembers(),
			parentEditMembers(), childEditMembers(), markupMembers())}
	case "Attr":
		return model{members: attrMembers()}
	case "NamedNodeMap":
		return attributeMapModel()
	case "DOMTokenList":
		return tokenListModel()
	case "DOMStringMap":
		return datasetModel()
	case "NodeList":
		return nodeListModel()
	case "HTMLCollection":
		return collectionModel(firstNamed)
	case "HTMLFormControlsCollection":
		return collectionModel(controlsNamed)
	case "RadioNodeList":
		return model{members: members{"value": getter(radioValue)}}
	case "HTMLOptionsCollection":
		return optionsModel()
	case "TreeWalker":
		return model{members: treeWalkerMembers()}
	case "NodeIterator":
		return model{members: nodeIteratorMembers()}
	case "XPathResult":
		return model{members: xpathResultMembers()}
	case "DOMParser":
		return model{members: members{"parseFromString": method(2, parseFromString)}, construct: stateless}
	case "URL":
		return urlModel()
	case "Location":
		return model{members: locationMembers()}
	case "URLSearchParams":
		return searchParamsModel()
	case "Response":
		return model{members: responseMembers()}
	case "Headers":
		return model{members: headersMembers()}
	case "TextEncoder":
		return model{members: members{"encode": method(0, encodeText)}, construct: stateless}
	case "TextDecoder":
		return model{members: members{"decode": method(0, decodeText)}, construct: newTextDecoder}
	case "Navigator":
		return model{members: navigatorMembers()}
	}
	return elementModel(name)
}

func stateless(*realm, goja.FunctionCall) any { return nil }
