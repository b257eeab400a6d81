package analysis

import (
	"strings"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/file"
)

// key is the names that a member access may use.
type key struct {
	names []string
	// open is set when it may be any other name too.
	open bool
	at   file.Idx
}

func named(id *ast.Identifier) key {
	return key{names: []string{id.Name.String()}, at: id.Idx}
}

func (a *analyzer) key(expression ast.Expression) key {
	switch e := expression.(type) {
	case *ast.StringLiteral:
		return key{names: []string{e.Value.String()}, at: e.Idx}
	case *ast.PrivateIdentifier:
		return named(&e.Identifier)
	}
	names, complete := a.expression(expression).texts()
	return key{names, !complete, expression.Idx0()}
}

// access evaluates the two halves of a member expression.
func (a *analyzer) access(expression ast.Expression) (receiver value, name key, ok bool) {
	switch e := expression.(type) {
	case *ast.DotExpression:
		return a.expression(e.Left), named(&e.Identifier), true
	case *ast.PrivateDotExpression:
		return a.expression(e.Left), named(&e.Identifier.Identifier), true
	case *ast.BracketExpression:
		return a.expression(e.Left), a.key(e.Member), true
	case *ast.Optional:
		return a.access(e.Expression)
	case *ast.OptionalChain:
		return a.access(e.Expression)
	}
	return value{}, key{}, false
}

func (a *analyzer) read(receiver value, k key) value {
	var found value
	if k.open {
		found = a.contents(receiver)
		// An index gives an element, but a name gives anything.
		if receiver.has(element) {
			found.kinds |= platform
		}
	}
	for _, name := range k.names {
		found = a.union(found, a.readName(receiver, name, k.at))
	}
	return found
}

func (a *analyzer) readName(receiver value, name string, at file.Idx) value {
	a.noteMember(receiver, name, at)
	found := value{kinds: receiver.kinds & (plain | foreign)}
	if name == "constructor" || name == "__proto__" {
		// They lead to Function.
		found.kinds |= unknown
	}
	if receiver.has(web) {
		found = a.union(found, a.webMember(receiver.kinds, name))
	}
	for _, o := range receiver.objects {
		switch {
		case o.literal != nil:
			found.kinds |= data
		case o.native != "":
			found = a.union(found, a.nativeMember(o.native, name, at))
		default:
			found = a.union(found, a.ownMember(o, name))
		}
	}
	return found
}

// noteMember records what using a member implies, unless it can only be a field of some data.
func (a *analyzer) noteMember(receiver value, name string, at file.Idx) {
	a.lintMemberSpelling(receiver, name, at)
	isWeb := receiver.has(web|unknown) || receiver.hasNative()
	if isWeb {
		a.decline(name, at)
	}
	if isWeb || receiver.has(page) {
		a.noteRendering(name)
	}
	if receiver.has(element|unknown) && imageElementNames.has(name) {
		a.ReadsImages = true
	}
}

func (a *analyzer) ownMember(o *object, name string) value {
	switch cell := o.fields[name]; {
	case cell != nil:
		return a.union(*cell, o.items)
	case name == "prototype":
		return o.value()
	case o.isList && methodOf(name) != unlisted:
		return a.native("Array.prototype." + name)
	case o.isList && (name == "length" || name == "size"):
		return value{kinds: data}
	}
	return o.items
}

func (a *analyzer) webMember(of kind, name string) value {
	switch {
	case name == "ownerDocument" || name == "contentDocument":
		return a.native("document")
	case name == "defaultView" || name == "contentWindow" || name == "view":
		return a.native("window")
	case name == "childNodes":
		return value{kinds: nodeList}
	case name == "children":
		return value{kinds: collection}
	case collectionNames.has(name):
		return value{kinds: collection | guessed}
	case elementNames.has(name):
		return value{kinds: element}
	case dataNames.has(name):
		return value{kinds: data}
	case of&element == 0 || platformNames.has(name):
		return value{kinds: platform}
	}
	// The page may have put anything on its elements.
	return value{kinds: unknown}
}

// maxPath keeps a loop over a built-in's members from making paths without end.
const maxPath = 3

func (a *analyzer) nativeMember(path, name string, at file.Idx) value {
	switch {
	case path == "window":
		return a.readGlobal(name, at)
	case path == "document" && name == "location":
		return a.native("location")
	case path == "document" && methodOf(name) == unlisted:
		return a.webMember(element, name)
	case path == "location" && !wordList(" assign reload replace ").has(name):
		return value{kinds: data}
	case strings.Count(path, ".")+1 >= maxPath || strings.Contains(name, "."):
		return value{kinds: unknown}
	}
	return a.native(path + "." + name)
}

func (a *analyzer) write(receiver value, k key, assigned value) {
	for _, o := range receiver.objects {
		switch {
		case o.native != "":
			a.writeNative(o.native, k, assigned)
		case o.own():
			a.writeOwn(o, k, assigned)
		}
	}
	a.noteStored(receiver, assigned)
	if receiver.has(foreign) {
		a.mayWrite(k.at, "it changes an object that the page's own code may be watching")
	}
	for _, name := range k.names {
		if receiver.has(web) {
			a.decline(name, k.at)
			if loadingNames.has(name) {
				a.mayWrite(k.at, "assigning to "+name+" loads another address")
			}
		}
	}
}

func (a *analyzer) noteStored(container, stored value) {
	if !a.smuggled && container.has(plain) && (stored.has(page) || stored.hasNative()) {
		a.smuggled, a.grew = true, true
	}
}

func (a *analyzer) writeOwn(o *object, k key, assigned value) {
	if k.open {
		a.store(&o.items, assigned)
	}
	for _, name := range k.names {
		if name == "__proto__" || name == "prototype" {
			a.store(&o.items, a.contents(assigned))
		} else {
			a.store(a.field(o, name), assigned)
		}
	}
}

func (a *analyzer) writeNative(path string, k key, assigned value) {
	switch {
	case path == "location":
		a.mayWrite(k.at, "it navigates by assigning to location")
	case k.open || path != "window" && path != "document":
		a.patchesPrototype = a.patchesPrototype || strings.HasSuffix(path, ".prototype")
		a.mayWrite(k.at, "it changes "+clip(path))
	default:
		for _, name := range k.names {
			if path == "window" || name == "location" {
				a.writeGlobal(name, k.at, assigned)
			} else if name == "cookie" {
				a.mayWrite(k.at, "it sets a cookie")
			}
		}
	}
}

// copyMembers is a spread or Object.assign.
func (a *analyzer) copyMembers(target, source value, at file.Idx) {
	own, others := source.partition((*object).own)
	unnamed := a.contents(others)
	for _, o := range own.objects {
		unnamed = a.union(unnamed, o.items)
		for _, name := range o.names {
			if a.steps < maxSteps {
				a.write(target, key{names: []string{name}, at: at}, *o.fields[name])
			}
		}
	}
	if !unnamed.empty() {
		a.write(target, key{open: true, at: at}, unnamed)
	}
}
