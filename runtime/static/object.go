package static

import (
	"reflect"
	"slices"
	"strconv"

	"github.com/dop251/goja"

	"apimemcp/runtime/static/dom"
)

// object is a DOM or other Web API object, as goja sees it.
type object struct {
	*realm
	class *class
	self  *goja.Object
	// node is the node itself, or the one that a list or map belongs to.
	node  *dom.Node
	state any
	kept  []keptValue
}

// keptValue is the value of a sameObject member, or else a property that the script added.
type keptValue struct {
	member *member
	name   string
	value  goja.Value
}

func (r *realm) newObject(className string, state any) *object {
	return r.instantiate(catalog().classes[className], nil, state)
}

// part makes an object, such as classList, that shows an aspect of o's node.
func (o *object) part(className string, state any) *object {
	return o.instantiate(catalog().classes[className], o.node, state)
}

func (r *realm) instantiate(class *class, node *dom.Node, state any) *object {
	o := &object{realm: r, class: class.load(), node: node, state: state}
	o.self = r.vm.NewDynamicObject(o)
	_ = o.self.SetPrototype(r.prototype(class))
	return o
}

func (r *realm) wrap(node *dom.Node) *object {
	o, ok := node.Wrapper.(*object)
	if !ok {
		o = r.instantiate(classOf(node), node, nil)
		node.Wrapper = o
		if node.Type == dom.DocumentNode {
			r.noteNames(node)
		}
	}
	return o
}

func (r *realm) toValue(value any) goja.Value {
	switch value := value.(type) {
	case *object:
		return value.self
	case *dom.Node:
		if value == nil {
			return goja.Null()
		}
		return r.wrap(value).self
	}
	return r.vm.ToValue(value)
}

// hostOf returns what stands behind an object of ours. Export would copy any other.
func hostOf(target *goja.Object) (host goja.DynamicObject, ok bool) {
	if kind := target.ExportType(); kind == reflect.TypeFor[*object]() || kind != nil && kind.Implements(reflect.TypeFor[goja.DynamicObject]()) {
		host, ok = target.Export().(goja.DynamicObject)
	}
	return host, ok
}

// unwrap returns nil for a value that is not one of our objects.
func (r *realm) unwrap(value goja.Value) *object {
	target, ok := value.(*goja.Object)
	if !ok {
		return nil
	}
	if r.receiver != nil && r.receiver.self == target {
		return r.receiver
	}
	host, _ := hostOf(target)
	o, _ := host.(*object)
	return o
}

func (o *object) Get(key string) goja.Value {
	if o.class.item != nil || o.class.namesFirst {
		if value := o.exotic(key, o.class.namesFirst); value != nil {
			return value
		}
	}
	if m := o.class.members[key]; m != nil {
		if m.get != nil {
			return o.toValue(m.get(o))
		}
		o.receiver = o
		return o.function(m, key)
	}
	if i := o.added(key); i >= 0 {
		return o.kept[i].value
	}
	if o.class.inChromium(key) {
		o.declineMember(o.class.name, key)
	}
	if o.class.named != nil && !o.class.namesFirst && !everyObjectHas(key) {
		return o.class.named(o, key)
	}
	return nil
}

// exotic finds an indexed property and, if asked, a named one.
func (o *object) exotic(key string, named bool) goja.Value {
	if index, ok := parseIndex(key); ok && o.class.item != nil {
		if index < o.class.length(o) {
			return o.toValue(o.class.item(o, index))
		}
		return nil
	}
	if named && o.class.named != nil {
		return o.class.named(o, key)
	}
	return nil
}

func parseIndex(key string) (int, bool) {
	if key == "" || key[0] < '0' || key[0] > '9' || key[0] == '0' && len(key) > 1 {
		return 0, false
	}
	index, err := strconv.ParseUint(key, 10, 31)
	return int(index), err == nil
}

func (o *object) added(key string) int {
	return slices.IndexFunc(o.kept, func(kept keptValue) bool { return kept.member == nil && kept.name == key })
}

// Has reports own properties.
func (o *object) Has(key string) bool {
	// Only location holds its members itself.
	return o.added(key) >= 0 || o.class.name == "Location" && o.class.members[key] != nil ||
		o.exotic(key, o.class.namesFirst || !o.class.inChromium(key)) != nil
}

func (o *object) Set(key string, value goja.Value) bool {
	_, indexed := parseIndex(key)
	switch m := o.class.members[key]; {
	case o.class.setNamed != nil:
		o.class.setNamed(o, key, value)
	case indexed || o.exotic(key, o.class.namesFirst) != nil || o.class.inChromium(key) && (m == nil || m.set == nil):
		o.decline("setting "+o.class.name+"."+key, useBrowser)
	case m != nil:
		m.set(o, value)
	case o.added(key) >= 0:
		o.kept[o.added(key)].value = value
	default:
		o.kept = append(o.kept, keptValue{name: key, value: value})
	}
	return true
}

func (o *object) Delete(key string) bool {
	if o.class.setNamed != nil {
		o.class.setNamed(o, key, nil)
	} else if i := o.added(key); i >= 0 {
		o.kept = slices.Delete(o.kept, i, i+1)
	} else if o.Has(key) {
		o.decline("deleting "+o.class.name+"."+key, useBrowser)
	}
	return true
}

func (o *object) Keys() (keys []string) {
	// These have enumerable members of their own.
	if listed(" Location HTMLDocument HTMLFormElement CSSStyleDeclaration", o.class.name) {
		o.decline("listing the members of "+o.class.name, "Name those that you need.")
	}
	if o.class.length != nil {
		for i := range o.class.length(o) {
			keys = append(keys, strconv.Itoa(i))
		}
	}
	if o.class.names != nil {
		keys = append(keys, o.class.names(o)...)
	}
	for _, kept := range o.kept {
		if kept.member == nil {
			keys = append(keys, kept.name)
		}
	}
	return keys
}
