package static

import (
	"fmt"

	"github.com/dop251/goja"

	"apimemcp/runtime/static/dom"
)

// bindings is what a run has made so far of the Web APIs.
type bindings struct {
	root       *goja.Object
	prototypes map[*class]*goja.Object
	functions  map[*member]goja.Value
	// receiver is the object whose method was read last, and so is likely to be called on.
	receiver *object

	// names holds every name that may make an element a property of a document or form.
	names map[string]bool
	// sawBase is set once any document may have a <base>, which an edit can move or change.
	sawBase bool
	// Live lists are stale once these have changed.
	treeEdits, attributeEdits int

	attributes map[attributeKey]*object
	searches   map[searchKey]*object
	bases      map[*dom.Document]*documentBase
}

// prototype is the object that instanceof, `in` and Element.prototype.matches look at.
type prototype struct {
	*realm
	class *class
	added map[string]goja.Value
}

func (r *realm) prototype(c *class) *goja.Object {
	if r.root == nil {
		r.root, r.prototypes, r.functions = r.newRoot(), map[*class]*goja.Object{}, map[*member]goja.Value{}
	}
	if c == nil {
		return r.root
	}
	made := r.prototypes[c]
	if made == nil {
		made = r.vm.NewDynamicObject(&prototype{realm: r, class: c.load()})
		_ = made.SetPrototype(r.parentOf(c))
		r.prototypes[c] = made
	}
	return made
}

// newRoot makes the last link before Object.prototype. It names the class of any object of
// ours, since goja's dynamic objects cannot have a symbol as a key.
func (r *realm) newRoot() *goja.Object {
	return r.link(r.vm.NewObject().Prototype(), goja.SymToStringTag, func(call goja.FunctionCall) goja.Value {
		host, _ := hostOf(call.This.ToObject(r.vm))
		switch host := host.(type) {
		case *object:
			return r.text(host.class.name)
		case *prototype:
			return r.text(host.class.name)
		}
		return goja.Undefined()
	})
}

// parentOf is what a class's prototype inherits from, with a link for Symbol.iterator if it needs one.
func (r *realm) parentOf(c *class) *goja.Object {
	parent := r.prototype(c.parent)
	switch {
	case c.item != nil:
		return r.link(parent, goja.SymIterator, func(goja.FunctionCall) goja.Value { return r.intrinsicPrototype("Array").Get("values") })
	case listed(" URLSearchParams Headers", c.name):
		return r.link(parent, goja.SymIterator, func(goja.FunctionCall) goja.Value { return r.prototype(c).Get("entries") })
	case c.name == "CSSStyleDeclaration":
		return r.link(parent, goja.SymIterator, func(goja.FunctionCall) goja.Value {
			r.decline("iterating over a style", `Read getAttribute("style").`)
			return nil
		})
	}
	return parent
}

func (r *realm) link(parent *goja.Object, key *goja.Symbol, get native) *goja.Object {
	link := r.vm.CreateObject(parent)
	_ = link.DefineAccessorPropertySymbol(key, r.vm.ToValue(get), nil, goja.FLAG_TRUE, goja.FLAG_FALSE)
	return link
}

// function returns a method as a value.
func (r *realm) function(m *member, name string) goja.Value {
	if m.borrowed != "" {
		return r.intrinsicPrototype("Array").Get(m.borrowed)
	}
	made := r.functions[m]
	if made == nil {
		made = r.vm.ToValue(func(call goja.FunctionCall) goja.Value {
			r.checkpoint()
			o := r.unwrap(call.This)
			if o == nil || o.class.members[name] != m {
				r.throw("TypeError", "Illegal invocation")
			}
			if len(call.Arguments) < m.required {
				r.throw("TypeError", fmt.Sprintf("%s.%s needs %d arguments, but got %d.", o.class.name, name, m.required, len(call.Arguments)))
			}
			return r.toValue(m.call(o, call))
		})
		r.functions[m] = made
	}
	return made
}

func (p *prototype) Get(key string) goja.Value {
	switch m := p.class.members[key]; {
	case key == "constructor":
		return p.constructorOf(p.class)
	case !listed(p.class.chromium, key):
		return p.added[key]
	case m != nil && m.constant != nil:
		return p.toValue(m.constant)
	case m != nil && m.get == nil:
		return p.function(m, key)
	}
	p.declineMember(p.class.name+".prototype", key)
	return nil
}

func (p *prototype) Has(key string) bool {
	if !listed(p.class.chromium, key) {
		return key == "constructor" || p.added[key] != nil
	}
	if p.class.members[key] == nil {
		p.declineMember(p.class.name, key)
	}
	return true
}

func (p *prototype) Set(key string, value goja.Value) bool {
	if p.class.inChromium(key) {
		// Old scripts lend NodeList the forEach that it has by now.
		if p.class.members[key] == nil || !p.Get(key).SameAs(value) {
			p.decline("replacing "+p.class.name+".prototype."+key, useBrowser)
		}
		return true
	}
	if p.added == nil {
		p.added = map[string]goja.Value{}
	}
	p.added[key] = value
	return true
}

func (p *prototype) Delete(key string) bool {
	p.decline("deleting "+p.class.name+".prototype."+key, useBrowser)
	return false
}

func (p *prototype) Keys() []string {
	if p.class.name != "DOMStringMap" {
		p.decline("listing the members of "+p.class.name, "Use for…of on a list, or name the members that you need.")
	}
	return nil
}

func (r *realm) constructorOf(class *class) goja.Value { return scope{r}.Get(class.name) }

func (r *realm) constructor(class *class) *goja.Object {
	class.load()
	constructor := r.vm.ToValue(func(call goja.ConstructorCall) *goja.Object {
		if class.construct == nil || call.This.Prototype() != r.prototype(class) {
			r.decline("this use of the constructor "+class.name, useBrowser)
		}
		return r.instantiate(class, nil, class.construct(r, goja.FunctionCall{Arguments: call.Arguments})).self
	}).(*goja.Object)
	_ = constructor.Set("prototype", r.prototype(class))
	r.define(constructor, "name", class.name)
	for name, m := range class.members {
		if number, ok := m.constant.(int); ok {
			r.define(constructor, name, number)
		}
	}
	if class.statics != nil {
		for name, static := range class.statics(r) {
			r.define(constructor, name, static)
		}
	}
	switch class.name {
	case "URL":
		r.withhold(constructor, class.name, "createObjectURL revokeObjectURL")
	case "Response":
		r.withhold(constructor, class.name, "error json redirect")
	case "Document", "HTMLDocument":
		r.withhold(constructor, class.name, "parseHTML parseHTMLUnsafe")
	}
	return constructor
}
