package synth

import (
	"slices"
	"strings"
)

// linkedData is a page's JSON-LD.
type linkedData struct {
	roots map[*node]bool
	// things are those at the top or in a graph.
	things []*node
	byID   map[string]*node
}

func (p *Page) isLinked(n *node) bool { return n.element == nil && p.linked.roots[n.top()] }

func (n *node) memberText(key string) string {
	if member := n.member(key); member != nil {
		return textOf(member.value)
	}
	return ""
}

func (p *Page) findThings() {
	p.linked = linkedData{roots: map[*node]bool{}, byID: map[string]*node{}}
	var gather func(*node, bool)
	gather = func(n *node, isTop bool) {
		if n.isObject() && isTop {
			p.linked.things = append(p.linked.things, n)
		}
		if id := n.memberText("@id"); id != "" && (p.linked.byID[id] == nil || len(n.children) > len(p.linked.byID[id].children)) {
			p.linked.byID[id] = n
		}
		for _, child := range n.children {
			gather(child, (isTop && n.isArray()) || child.key == "@graph" || child.key == "mainEntity")
		}
	}
	for _, script := range p.root.all(linkedScripts) {
		if root := script.parsed(); root != nil {
			gather(root, true)
			p.sources, p.linked.roots[root] = append(p.sources, source{root: root}), true
		}
	}
}

// flat is a node's items, and theirs, or else the node.
func flat(n *node, depth int) []*node {
	if n == nil || n.value == nil {
		return nil
	} else if !n.isArray() || depth == 0 {
		return []*node{n}
	}
	return slices.Concat(mapped(n.children, func(item *node) []*node { return flat(item, depth-1) })...)
}

func unfold(n *node) []*node {
	if list := n.member("itemListElement"); list != nil {
		return slices.Concat(mapped(flat(list, 1), unfold)...)
	} else if id := n.memberText("@id"); id != "" && len(n.children) < 3 {
		return []*node{n.page.linked.byID[id]}
	}
	return []*node{n}
}

func follow(from []*node, path ...string) []*node {
	for _, key := range path {
		from = slices.Concat(mapped(from, func(n *node) []*node {
			if _, isText := n.value.(string); isText && (key == "name" || key == "text" || key == "url") {
				return []*node{n}
			}
			return slices.Concat(mapped(flat(n.member(key), 2), unfold)...)
		})...)
	}
	return from
}

func typesOf(thing *node) []string {
	return mapped(flat(thing.member("@type"), 1), func(n *node) string { return textOf(n.value) })
}

func (p *Page) thingsOf(kind string) []*node {
	return filtered(p.linked.things, func(thing *node) bool { return slices.Contains(typesOf(thing), kind) })
}

// isFrame reports whether a type describes the site or the page, rather than what the page is about.
func isFrame(kind string) bool {
	return pattern(
		`Page$|^(WebSite|\w*Organization|Corporation|Person|Brand|Blog|BreadcrumbList|ImageObject|VideoObject|SiteNavigationElement)$`,
	).MatchString(
		kind,
	)
}

// linkedRoute follows a path from the things of a type, or without a type from its argument.
func linkedRoute(kind string, path []string) rule {
	keys, cost := strings.Join(mapped(path, func(key string) string { return ", " + quote(key) }), ""), 0.15*float64(len(path))
	if kind == "" {
		return listStep("follow(["+hole+"]"+keys+")", cost, func(n *node) []any { return values(follow([]*node{n}, path...)) }, linkedHelper)
	} else if isFrame(kind) {
		cost++
	}
	r := listStep("linked("+quote(kind)+keys+")", cost, func(n *node) []any { return values(follow(n.page.thingsOf(kind), path...)) }, linkedHelper)
	r.source = kind
	return r
}

// routesFrom has, for each node of the JSON-LD, the rules whose list includes it.
func routesFrom(scope *node) map[*node][]rule {
	const maxKeys, maxRoutes = 4, 3000
	if scope.routes != nil {
		return scope.routes
	}
	type route struct {
		kind  string
		path  []string
		nodes []*node
	}
	queue := []route{{nodes: []*node{scope}}}
	if scope.isDocument() {
		kinds := distinct(slices.Concat(mapped(scope.page.linked.things, typesOf)...), self)
		queue = mapped(kinds, func(kind string) route { return route{kind: kind, nodes: scope.page.thingsOf(kind)} })
	}
	scope.routes = map[*node][]rule{}
	for i := 0; i < min(len(queue), maxRoutes); i++ {
		at, keys := queue[i], []string(nil)
		r := linkedRoute(at.kind, at.path)
		for _, n := range distinct(at.nodes, self) {
			if scope.routes[n] = append(scope.routes[n], r); n.isObject() && len(at.path) < maxKeys {
				keys = append(keys, mapped(n.children, func(child *node) string { return child.key })...)
			}
		}
		for _, key := range distinct(keys, self) {
			queue = append(queue, route{at.kind, append(slices.Clip(at.path), key), follow(at.nodes, key)})
		}
	}
	return scope.routes
}

// passages are the names and texts in a value, without a name that only repeats the start of its text.
func passages(n *node) []*node {
	switch {
	case n == nil || n.value == nil:
		return nil
	case n.isArray():
		return slices.Concat(mapped(n.children, passages)...)
	case !n.isObject():
		return []*node{n}
	}
	parts := []*node{n.member("name"), n.member("text"), n.member("itemListElement")}
	if strings.HasPrefix(n.memberText("text"), strings.TrimRight(n.memberText("name"), ".…")) {
		parts = parts[1:]
	}
	return slices.Concat(mapped(parts, passages)...)
}

// passageCollectors give a list that has headings among its texts.
func passageCollectors(scope *node, nodes []*node) []rule {
	whole := commonAncestor(nodes).closest(func(n *node) bool { return n.parent != nil && n.parent.isObject() && n.key != "itemListElement" })
	if whole == nil || len(distinct(nodes, (*node).lineage)) == 1 {
		return nil
	}
	read := readMember(whole.key, 0).then(listStep("passages("+hole+")", 0.5, func(n *node) []any { return values(passages(n)) }, passagesHelper))
	return mapped(routesFrom(scope)[whole.parent], func(route rule) rule { return route.then(eachFlat(read)) })
}
