package analysis

import "slices"

// callBuiltInMethod calls a method that the script did not define, knowing it by name.
func (a *analyzer) callBuiltInMethod(c call, receiver value) value {
	a.noteMember(receiver, c.name, c.at)
	// Data has no functions of its own, so this name is no mere field.
	a.decline(c.name, c.at)
	a.lintArrayMethod(c, receiver)
	a.lintMethodSpelling(c, receiver)
	sort := methodOf(c.name)
	if reason := a.whyMethodWrites(c, receiver, sort); reason != "" {
		a.mayWrite(c.at, reason)
		if c.name == "click" && receiver.only(element) {
			return value{kinds: nothing}
		}
		return value{kinds: unknown | receiver.kinds&page}
	}
	if receiver.empty() {
		return value{}
	}
	switch sort {
	case iterating, storing:
		maps, others := receiver.partition(func(o *object) bool { return o.entry != nil })
		var result value
		for _, o := range maps.objects {
			result = a.union(result, a.callMapMethod(c, o))
		}
		if !others.empty() {
			result = a.union(result, a.callListMethod(c, others))
		}
		return result
	case finding, editing:
		return a.callWebMethod(c, receiver)
	}
	a.callBack(c, a.argumentsFrom(c, 0), value{kinds: data})
	return value{kinds: data}
}

func (a *analyzer) whyMethodWrites(c call, receiver value, sort methodKind) string {
	stateful := slices.ContainsFunc(receiver.objects, func(o *object) bool { return o.native != "" && o.native != "document" })
	switch {
	case actionNames.has(c.name):
		return "it calls " + c.shown()
	case c.name == "replace" && slices.Contains(receiver.objects, a.natives["location"]):
		return "it navigates with location.replace()"
	case c.name == "createElement" || c.name == "createElementNS":
		tags, complete := c.arg(max(0, len(c.args)-1)).texts()
		if !complete || slices.ContainsFunc(tags, runsCode) {
			return "it creates an element that can run code"
		}
	case receiver.has(page) && !suitsForeignData(c, sort):
		return "it calls " + c.shown() + ", which may be the page's own code"
	case (receiver.has(unknown) || stateful || a.smuggled && receiver.has(plain)) && !suitsForeignData(c, sort),
		sort == unlisted && !receiver.onlyData():
		return "it calls " + c.shown() + ", which is not known to only read"
	}
	return ""
}

// suitsForeignData reports whether a call looks like one on a string, array or element, where
// the receiver might be an object of the page's that uses the same name: router.replace(url).
func suitsForeignData(c call, sort methodKind) bool {
	switch {
	case c.name == "replace":
		return len(c.args) == 2
	case sort == iterating && callbackNames.has(c.name):
		return c.arg(0).mayBeFunction()
	}
	return sort == scalar || sort == iterating || sort == finding
}

func (v value) onlyData() bool {
	return !v.empty() && !v.has(web|foreign) && !slices.ContainsFunc(v.objects, func(o *object) bool { return o.literal == nil })
}

func (a *analyzer) callListMethod(c call, receiver value) value {
	item, index := a.contents(receiver), value{kinds: data}
	visit := func() value { return a.invoke(c.with(item, index, receiver), c.arg(0)) }
	list := func(items value) value { return a.listAt(c.node, c.name, items).value() }
	switch c.name {
	case "map":
		return list(visit())
	case "flatMap":
		return list(a.flatten(visit()))
	case "forEach":
		visit()
		return value{kinds: nothing}
	case "filter":
		visit()
		return list(item)
	case "find", "findLast":
		visit()
		return item
	case "some", "every", "findIndex", "findLastIndex":
		visit()
		return index
	case "sort", "toSorted":
		a.invoke(c.with(item, item), c.arg(0))
		return list(item)
	case "reduce", "reduceRight":
		total := &a.objectAt(c.node, "total").items
		if len(c.args) < 2 {
			a.store(total, item)
		}
		a.store(total, a.argumentsFrom(c, 1))
		a.store(total, a.invoke(c.with(*total, item, index, receiver), c.arg(0)))
		return *total
	case "then", "catch", "finally":
		return a.chain(c, receiver)
	case "at", "pop", "shift", "item", "namedItem", "get":
		return item
	case "next":
		step := a.objectAt(c.node, "step")
		a.store(&step.items, a.union(item, index))
		return step.value()
	case "entries":
		return list(a.pairAt(c.node, index, item).value())
	case "flat":
		return list(a.flatten(item))
	case "push", "unshift", "add", "set", "splice", "fill":
		added := a.argumentsFrom(c, 0)
		a.write(value{kinds: receiver.kinds & plain, objects: receiver.objects}, key{open: true, at: c.at}, added)
		return a.union(receiver, index)
	case "concat", "with", "toSpliced", "union":
		return list(a.union(item, a.flatten(a.argumentsFrom(c, 0))))
	case "delete", "clear":
		return index
	}
	return list(item)
}

// flatten is v's items if it is a list, and else v itself.
func (a *analyzer) flatten(v value) value {
	// Nested lists stay in the result, because flat() may go to any depth.
	nested, rest := v.partition(func(o *object) bool { return o.isList })
	inner := a.contents(nested)
	deeper, _ := inner.partition(func(o *object) bool { return o.isList })
	return a.union(a.union(rest, inner), a.contents(deeper))
}

// chain is a promise's then, catch or finally.
func (a *analyzer) chain(c call, promise value) value {
	failure := value{kinds: unknown}
	switch c.name {
	case "then":
		result := a.union(a.invoke(c.with(promise), c.arg(0)), a.invoke(c.with(failure), c.arg(1)))
		if !c.arg(0).mayBeFunction() {
			result = a.union(result, promise)
		}
		return result
	case "catch":
		return a.union(promise, a.invoke(c.with(failure), c.arg(0)))
	}
	a.invoke(c.with(), c.arg(0))
	return promise
}

func (a *analyzer) callMapMethod(c call, o *object) value {
	keys, items := a.field(o.entry, "0"), a.field(o.entry, "1")
	switch c.name {
	case "set":
		a.store(keys, c.arg(0))
		a.store(items, c.arg(1))
	case "get":
		return *items
	case "keys":
		return a.listAt(c.node, "map keys", *keys).value()
	case "values":
		return a.listAt(c.node, "map values", *items).value()
	case "entries":
		return a.listAt(c.node, "map entries", o.items).value()
	case "forEach":
		a.invoke(c.with(*items, *keys, o.value()), c.arg(0))
		return value{kinds: nothing}
	}
	return o.value()
}

func (a *analyzer) callWebMethod(c call, receiver value) value {
	if !receiver.has(web|foreign) && !receiver.hasNative() && !dataMethods.has(c.name) {
		return value{}
	}
	parameter := value{kinds: platform}
	switch c.name {
	case "querySelector", "querySelectorAll", "closest", "matches":
		a.useSelector(c)
	case "getElementById", "getElementsByClassName", "getElementsByTagName":
		a.useName(c)
	case "createTreeWalker", "createNodeIterator":
		parameter.kinds = element
		a.callBack(c, a.contents(c.arg(2)), parameter)
	}
	a.callBack(c, a.argumentsFrom(c, 0), parameter)
	switch {
	case c.name == "querySelectorAll" || c.name == "getElementsByName":
		return value{kinds: nodeList}
	case collectionMethods.has(c.name):
		return value{kinds: collection}
	case c.name == "getRootNode":
		return a.union(value{kinds: element}, a.native("document"))
	case elementMethods.has(c.name):
		return value{kinds: element}
	case dataMethods.has(c.name):
		return value{kinds: data}
	}
	return value{kinds: platform}
}
