package synth

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"apimemcp/compiler/words"
)

// css is a selector with its cost.
type css struct {
	text string
	cost float64
	// name is what the page calls the element by it, if anything.
	name string
}

// The costs of a mark, by how likely it is to be gone or to mean something else on another page.
const (
	declared    = 0.6 // written for machines: itemprop, a test id, a meta tag's name
	meaningful  = 1.0 // a class or id that says what the element is
	descriptive = 1.6 // another attribute
	decorative  = 2.6 // a class that says how it looks
	generated   = 4.0
)

const maxName = 64

var (
	// A CSS module adds a hash, which each build changes, to the name that the author chose.
	moduleClass = regexp.MustCompile(`(?i)^([a-z][a-z-]*_+[a-z][a-z-]*__)[\w-]{5,6}$`)
	stateClass  = regexp.MustCompile(
		`(?i)^(is|has|no|ng)-|(^|[_-])(odd|even|first|last|active|selected|open|hover|alt|hidden|visible|loaded|lazy\w*)($|[_-])|alternat`,
	)
	layoutClass = regexp.MustCompile(`(?i)[^\w\x{a1}-\x{ffff}-]|^-?([mp][trblxyse]?|[whdz]|u|fa|tw|gap|col|span|grid|flex|text|font|bg|border|rounded|shadow|` +
		`items|justify|align|pull|float|space|leading|tracking|min|max|overflow|small|medium|large)-|^(row|col|columns?|flex|grid|block|inline|relative|absolute|` +
		`border|rounded|shadow|truncate|clear\w*|cf|group|left|right|center|bold|small|container|wrap(per)?|inner|ui|muted|uppercase|italic|underline|h\d)$`)
	numberedName = regexp.MustCompile(`(?i)^(css|sc|jsx|jss|svelte|emotion|astro)-|^_|^:|\d{3}|(^|[_-])\d+($|[_-])|^[a-z]+\d+$|\d[a-z]+\d|[a-z]\d+[a-z]{2}`)
	hashedName   = regexp.MustCompile(`[A-Z][a-z]?[A-Z][a-z]?[A-Z][a-z]|(^|[_-])[a-z]{1,2}[A-Z][a-zA-Z]?[A-Z]|[a-z][A-Z][a-z][A-Z]`)
	testID       = regexp.MustCompile(`^data-(test|test-?id|cy|qa)$`)
	plainValue   = regexp.MustCompile(`^[a-zA-Z][\w-]*$`)
	linkKind     = regexp.MustCompile(`^(mailto|tel):|/[a-zA-Z_-]{3,20}/`)

	peripheralRole = regexp.MustCompile(`^(navigation|menu|menubar|banner|contentinfo|complementary|dialog)$`)
	peripheralName = regexp.MustCompile(`(^| )(\w*nav(bar|igation|s)?|\w*menus?|\w*footer|footlinks|masthead|\w*sidebar|breadcrumbs?|pagination|pager|social|` +
		`shar(e|ing)|toolbar|dropdown|modal|popup|cookies?|ads?|advert\w*)($|[ \d])|^(site |global )?header$`)
	// neighbourName says what an element has or lacks, and not what it is.
	neighbourName = regexp.MustCompile(`(?i)^(has[^h]|with(out)?[_-]|no[_-]?(side|nav|menu|foot))`)
)

var nameCost = memoized(func(name string) float64 {
	switch {
	case len(name) > maxName || stateClass.MatchString(name):
		return generated + 1
	case layoutClass.MatchString(name):
		return decorative
	case numberedName.MatchString(name) || hashedName.MatchString(name) || (moduleClass.MatchString(name) && hasDigit(name)):
		return generated
	}
	return meaningful
})

var isPeripheralName = memoized(func(name string) bool {
	return !neighbourName.MatchString(name) && peripheralName.MatchString(strings.Join(words.Split(name), " "))
})

// isPeripheral needs the parent's answer.
func isPeripheral(n *node) bool {
	role := n.attribute("role")
	if n.tag == "main" || role == "main" || n.tag == "body" || n.tag == "html" {
		return false
	}
	// An accordion often calls itself a list of tabs, though it holds their panels too.
	isTabs := role == "tablist" && len(n.folded) < 300 && len(n.all("[role=tabpanel]")) == 0
	if n.parent.peripheral || n.tag == "nav" || n.tag == "aside" || peripheralRole.MatchString(role) || isTabs {
		return true
	}
	names := append(n.classes(), n.attribute("id"))
	// A wrapper of most of the page is often named after what is beside it, as in "sidebar-layout".
	isNamed := slices.ContainsFunc(names, isPeripheralName) && (2*n.shownSize() < n.page.root.shownSize() || n.attribute("id") == "header")
	isFrame := func(name string) bool { return strings.Contains(name, "header") || strings.Contains(name, "footer") }
	if isFrame(n.tag) || (isNamed && slices.ContainsFunc(names, isFrame)) {
		// An article or a card may have a header and a footer of its own.
		return n.closest(func(a *node) bool {
			return a.tag == "main" || a.tag == "article" || a.tag == "li" || a.attribute("role") == "main"
		}) == nil
	}
	return isNamed
}

// shownSize is the length of the text that is rendered. Closed menus may hold more than a page's content.
func (n *node) shownSize() int {
	if n.shown == nil {
		size := len(n.folded)
		for _, child := range n.children {
			size -= len(child.folded) - child.shownSize()
		}
		// An element with the display "contents" counts as hidden, though its children are not.
		if n.hidden && !slices.ContainsFunc(n.children, func(child *node) bool { return child.shownSize() > 0 }) {
			size = 0
		}
		n.shown = &size
	}
	return *n.shown
}

// closest is the element or its nearest ancestor that passes a test, or nil.
func (n *node) closest(test func(*node) bool) *node {
	for n != nil && !test(n) {
		n = n.parent
	}
	return n
}

func (n *node) classes() []string { return strings.Fields(n.attribute("class")) }

// marksOf are the simple selectors that say what kind of thing an element is, cheapest first.
func marksOf(n *node) []css {
	if n.marks != nil || n.isLine {
		return n.marks
	}
	n.marks = []css{}
	add := func(text, name string, cost float64) {
		// A name that repeats the page's address, as "category-tea" may, is about this page.
		if parts := words.Split(name); len(parts) > 1 && n.page.subject[parts[len(parts)-1]] && !n.page.subject[parts[0]] {
			cost += 0.5
		}
		n.marks = append(n.marks, css{text, cost, name})
	}
	classes := n.classes()
	for _, class := range classes[:min(len(classes), 12)] {
		if stem := moduleClass.FindStringSubmatch(class); stem != nil && nameCost(class) == generated {
			add("[class*="+stem[1]+"]", stem[1], descriptive)
		} else {
			// Among many classes, most describe the one thing that is shown.
			add("."+escapeName(class), class, nameCost(class)+0.12*float64(max(0, len(classes)-4)))
		}
	}
	for _, attribute := range n.element.Attrs {
		key, value := attribute.Key, attribute.Val
		isWord := value != "" && len(value) <= maxName && !hasDigit(value)
		switch {
		case key == "id" && value != "":
			add("#"+escapeName(value), value, nameCost(value)+0.05)
		case key == "href" && n.tag == "a":
			address, _, _ := strings.Cut(value, "?")
			if kind := linkKind.FindString(address); kind != "" {
				add(attributeTest(key, "*=", kind), "", decorative)
			}
			if extension := path.Ext(address); len(extension) > 2 && len(extension) < 6 && !hasDigit(extension) {
				add(attributeTest(key, "*=", extension), "", decorative)
			}
		case (key == "action" && n.tag == "form") || (key == "src" && n.tag == "iframe"):
			if value != "" && len(value) <= 32 && !strings.ContainsAny(value, "?;") {
				add(attributeTest(key, "=", value), "", descriptive)
			}
		case key == "datetime":
			add("[datetime]", "", descriptive)
		case !isWord || !plainValue.MatchString(key):
		case n.tag == "meta" && (key == "name" || key == "property") && pattern(`title|description`).MatchString(value):
			// These are written for search engines, and often say more or less than the page.
			add(attributeTest(key, "=", value), value, descriptive)
		case key == "itemprop" || key == "property" || testID.MatchString(key) || (key == "name" && n.tag == "meta"):
			add(attributeTest(key, "=", value), value, declared)
		case key == "rel" && strings.Contains(value, "no"):
		case key == "itemtype" || key == "rel" || key == "name" || key == "headers" || key == "role":
			add(attributeTest(key, "=", value), "", descriptive)
		case (strings.HasPrefix(key, "data-") || key == "aria-label" || key == "title") && len(value) < 32 && value != "true" && value != "false":
			add(attributeTest(key, "=", value), "", descriptive+0.4)
		}
		if strings.HasPrefix(key, "data-") && plainValue.MatchString(key) && nameCost(key) == meaningful {
			add("["+key+"]", "", decorative)
		}
	}
	slices.SortStableFunc(n.marks, byCost)
	return n.marks
}

func byCost(a, b css) int { return cmp.Compare(a.cost, b.cost) }

func escapeName(name string) string {
	var escaped strings.Builder
	for i, r := range name {
		isDigit := r >= '0' && r <= '9'
		switch {
		case (isDigit && (i == 0 || (i == 1 && name[0] == '-'))) || r <= ' ' || (r >= 0x7f && r <= 0xa0):
			fmt.Fprintf(&escaped, `\%x `, r)
		case isDigit || r > 0xa0 || r == '_' || (r == '-' && len(name) > 1) || hasLetter(string(r)):
			escaped.WriteRune(r)
		default:
			escaped.WriteString(`\` + string(r))
		}
	}
	return escaped.String()
}

var cssString = strings.NewReplacer(`"`, `\22 `, `\`, `\5c `, "\n", `\a `, "\r", `\d `, "\f", `\c `)

func attributeTest(key, operator, value string) string {
	if !plainValue.MatchString(value) {
		value = `"` + cssString.Replace(value) + `"`
	}
	return "[" + key + operator + value + "]"
}
