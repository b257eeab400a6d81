package synth

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"apimemcp/compiler/extract"
	"apimemcp/compiler/words"
	"apimemcp/runtime/job"
)

const (
	linkedScripts = `script[type*="ld+json"]`
	jsonWrapping  = `^[\s/*]*(<!\[CDATA\[|<!--)[\s/*]*|([/*]+ ?)?(\]\]>|-->|;)[\s/*]*$`
	// withoutWrapping is ScriptJSON, as code that follows a text.
	withoutWrapping = `.replace(/` + jsonWrapping + `/g, '').replace(/[\n\r\t]/g, ' ')`
	maxJSONDepth    = 64
)

// source is JSON that a page carries or asks for.
type source struct {
	root *node
	// rule leads from the document to the root. JSON-LD has none, since it is reached by type.
	rule rule
}

// container is the value of a JSON object or array.
type container struct{ isArray bool }

func (n *node) isArray() bool  { return n.value == container{true} }
func (n *node) isObject() bool { return n.value == container{false} }

func (n *node) member(key string) *node {
	if at := slices.IndexFunc(n.children, func(child *node) bool { return child.key == key }); at >= 0 && n.children[at].value != nil {
		return n.children[at]
	}
	return nil
}

func (p *Page) parseJSON(text string) *node {
	if !json.Valid([]byte(text)) {
		return nil
	}
	count := 0
	var convert func(gjson.Result, *node, int) *node
	convert = func(value gjson.Result, parent *node, depth int) *node {
		n := &node{page: p, parent: parent, index: count}
		if count++; value.Type != gjson.JSON {
			n.value = value.Value()
		} else if n.value = (container{value.IsArray()}); depth < maxJSONDepth {
			for key, member := range value.ForEach {
				child := convert(member, n, depth+1)
				if child.key = key.Str; value.IsArray() {
					child.key = itoa(len(n.children))
				}
				n.children = append(n.children, child)
			}
			// JavaScript lists the keys that are numbers first, in their order.
			slices.SortStableFunc(n.children, func(a, b *node) int { return cmp.Compare(keyRank(a.key), keyRank(b.key)) })
		}
		n.end = count
		return n
	}
	return convert(gjson.Parse(text), nil, 0)
}

func keyRank(key string) uint64 {
	if key != "" && key[0] <= '9' && (key[0] > '0' || key == "0") {
		if rank, err := strconv.ParseUint(key, 10, 32); err == nil {
			return rank
		}
	}
	return 1 << 32
}

// ScriptJSON is the text of a script element without what sites wrap around JSON, and without the line breaks that they leave in its strings.
func ScriptJSON(text string) string {
	return strings.NewReplacer("\n", " ", "\r", " ", "\t", " ").Replace(pattern(jsonWrapping).ReplaceAllString(text, ""))
}

// parsed is the JSON in a script element, or nil.
func (n *node) parsed() *node {
	if n.value == nil {
		n.value = n.page.parseJSON(ScriptJSON(n.element.TextContent()))
	}
	return nodeOf(n.value)
}

var parseScript = step("json("+hole+")", 0.4, func(script *node) any { return orNil(script.parsed()) }, jsonHelper)

func (p *Page) findSources(calls []job.DataCall, globals map[string]json.RawMessage) {
	p.findThings()
	for _, script := range p.root.all(`script[type*="json"]:not(` + linkedScripts + `)`) {
		finders := append(selectorFinders(p.root, script, 1), selectOne(css{text: "script" + attributeTest("type", "=", script.attribute("type")), cost: 2}))
		finder := firstOf(cheapest(filtered(finders, func(r rule) bool { return r.apply(p.root) == any(script) }), 1))
		if script.parsed() != nil && finder.apply != nil {
			finder.cost /= 3
			p.sources = append(p.sources, source{script.parsed(), finder.then(parseScript)})
		}
	}
	add := func(code string, cost float64, text []byte, helpers ...*helper) {
		if root := p.parseJSON(string(text)); root != nil && p.outside[code] == nil {
			p.outside[code] = root
			p.sources = append(p.sources, source{root, step(code, cost, func(document *node) any { return orNil(document.page.outside[code]) }, helpers...)})
		}
	}
	// These two need a browser, and a call is made a second time, so what the page shows is preferred.
	for _, name := range slices.Sorted(maps.Keys(globals)) {
		if !words.IsSecretMember(name) {
			add("window"+extract.Accessor(name), 2.5, globals[name])
		}
	}
	for _, call := range slices.Backward(calls) {
		if call.Method == http.MethodGet && call.Status == http.StatusOK {
			add("(await reply("+patternCode(p.callPattern(call.URL))+"))", 4, call.Body, replyHelper)
		}
	}
}

// callPattern matches the path of a call, whatever its ids and the parts that it takes from the page's address.
func (p *Page) callPattern(address string) string {
	address, _, _ = strings.Cut(address, "?")
	segments := strings.Split(address, "/")
	own := strings.Split(p.URL.EscapedPath(), "/")
	for i, segment := range segments {
		stem, _, _ := strings.Cut(segment, ".")
		if segments[i] = literal(segment); stem != "" && (stem == own[len(own)-1] || (hasDigit(stem) && !pattern(`^v\d+$`).MatchString(stem))) {
			segments[i] = "[^/]+"
		}
	}
	return "/" + strings.Join(segments[min(3, len(segments)):], "/") + "$"
}

func textOf(value any) string {
	switch value := value.(type) {
	case string:
		return value
	case float64:
		return formatNumber(value)
	}
	return ""
}

func formatNumber(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }

var (
	readValue = step(hole, 0, func(n *node) any {
		if _, isContainer := n.value.(container); isContainer {
			return nil
		}
		return n.value
	})
	readString = step("tidy("+hole+")", 0, func(n *node) any { return orNil(tidy(textOf(n.value))) }, tidyHelper)
	readMarkup = step("plain("+hole+")", 0, func(n *node) any { return orNil(unmarked(textOf(n.value))) }, plainHelper)
	readPlain  = readMarkup.then(step("tidy("+hole+")", 0, func(text string) any { return orNil(tidy(text)) }, tidyHelper))
)

func jsonReaders(n *node, w *want) []rule {
	text, isText := n.value.(string)
	switch {
	case n.children != nil || n.value == nil:
		return nil
	case !isText && n.value == w.value:
		return []rule{readValue}
	case isText && w.url != "" && strings.Contains(text, "/") && n.page.resolve(text) == w.url:
		return []rule{readAddress(hole, 0, func(n *node) string { return textOf(n.value) })}
	}
	if n.folded == "" {
		n.folded = fold(unmarked(textOf(n.value)))
	}
	switch {
	case !w.mayBeIn(n.folded) || words.IsSecretMember(n.key):
		return nil
	case !isText || n.page.isLinked(n):
		return []rule{readPlain}
	}
	return []rule{readString, readPlain.plus(0.2)}
}

func (n *node) top() *node { return n.closest(func(a *node) bool { return a.parent == nil }) }

// pathTo lists the nodes below a scope that lead to a node. For the document, start leads to the root of the node's source.
func pathTo(scope, n *node) (start rule, path []*node) {
	for ; n != scope && n.parent != nil; n = n.parent {
		path = append(path, n)
	}
	slices.Reverse(path)
	for _, s := range scope.page.sources {
		if s.root == n && scope.isDocument() {
			s.rule.source = s.rule.code
			return s.rule, path
		}
	}
	return identity, path
}

// isEntry reports whether a node is one of many alike: an item of an array, or a member whose key is data.
func isEntry(n *node) bool {
	if n.parent.isArray() || (hasDigit(n.key) && n.children != nil) {
		return true
	}
	keys := func(n *node) string {
		return strings.Join(mapped(first(n.children, 2), func(child *node) string { return child.key }), " ")
	}
	alike := filtered(first(n.parent.children, 8), func(sibling *node) bool { return sibling.isObject() && keys(sibling) == keys(n) })
	return n.isObject() && len(alike) > 1 && len(alike) == min(8, len(n.parent.children))
}

func readMember(key string, cost float64) rule {
	accessor := extract.Accessor(key)
	if keyRank(key) < 1<<32 {
		accessor = "[" + key + "]"
	}
	return step(hole+"?."+strings.TrimPrefix(accessor, "."), cost, func(n *node) any { return orNil(n.member(key)) })
}

var readItems = listStep("items("+hole+")", 0.1, func(n *node) []any { return values(n.children) }, itemsHelper)

// stepTo is the best way from a container to one of its values.
func stepTo(n *node) rule {
	if !isEntry(n) || (n.parent.isObject() && !hasDigit(n.key)) {
		return readMember(n.key, 0.08)
	}
	// An entry is better known by a label of its own than by its place or its id.
	for _, label := range n.children {
		text, _ := label.value.(string)
		if !pattern(`(?i)^(_*type(name)?|name|key|label|kind|title)$`).MatchString(label.key) || text == "" || len(text) > 32 || hasDigit(text) ||
			len(n.parent.children) == 1 {
			continue
		}
		find := step(hole+".find((item) => item?."+strings.TrimPrefix(extract.Accessor(label.key), ".")+" === "+quote(text)+")", 0.6, func(items []any) any {
			return orNil(firstOf(filtered(nodesOf(items), func(item *node) bool { return item.member(label.key) != nil && item.member(label.key).value == text })))
		})
		if r := readItems.then(find); r.apply(n.parent) == any(n) && label.key != "title" && (n.key != "0" || label.key != "name" || len(n.children) <= 3) {
			return r
		}
	}
	at := slices.Index(n.parent.children, n)
	cost := 0.2 + positional*float64(min(at, 1)) + 0.3*float64(min(len(n.parent.children)-1, 2))
	if n.parent.isArray() {
		return readMember(n.key, cost)
	}
	return readItems.then(itemAt(at, cost+1))
}

func along(from rule, path []*node) rule {
	for _, n := range path {
		from = from.then(stepTo(n))
	}
	return from
}

func jsonFinders(scope, n *node) []rule {
	if scope.page.isLinked(n) {
		var finders []rule
		for _, route := range routesFrom(scope)[n] {
			found := nodesOf(route.apply(scope))
			at := slices.Index(found, n)
			finders = append(finders, route.then(itemAt(at, 0.15*float64(min(len(found)-1, 3))+positional*float64(min(at, 1)))))
		}
		return cheapest(finders, 6)
	}
	return []rule{along(pathTo(scope, n))}
}

// jsonCollectors take every entry at the levels of a path where the nodes differ, and perhaps at one more.
func jsonCollectors(scope *node, nodes []*node) (collectors []rule) {
	if scope.page.isLinked(nodes[0]) {
		return slices.Concat(routesFrom(scope)[nodes[0]], passageCollectors(scope, nodes))
	}
	start, path := pathTo(scope, nodes[0])
	varies := make([]bool, len(path))
	for _, other := range nodes[1:] {
		_, otherPath := pathTo(scope, other)
		for i := range min(len(path), len(otherPath)) {
			varies[i] = varies[i] || path[i].key != otherPath[i].key
		}
	}
	for extra := -1; extra < len(path); extra++ {
		if extra >= 0 && (varies[extra] || !isEntry(path[extra])) {
			continue
		}
		collector, rest, isList := start, identity, false
		for i, n := range path {
			switch {
			case !varies[i] && i != extra:
				rest = rest.then(stepTo(n))
			case isList:
				collector, rest = collector.then(eachFlat(rest.then(readItems))), identity
			default:
				collector, rest, isList = collector.then(rest).then(readItems), identity, true
			}
		}
		if isList && rest.code != hole {
			collector = collector.then(each(rest))
		}
		if isList {
			collectors = append(collectors, collector)
		}
	}
	return collectors
}
