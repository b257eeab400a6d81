package recording

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"apimemcp/compiler"
)

// chain is a recorded selector. Each part is looked for inside the one before, or in its shadow root.
type chain []string

// UnmarshalJSON also takes a lone string.
func (c *chain) UnmarshalJSON(text []byte) error {
	var lone string
	if json.Unmarshal(text, &lone) == nil {
		*c = chain{lone}
		return nil
	}
	// What is neither names no element, and a step without one is refused by its number.
	_ = json.Unmarshal(text, (*[]string)(c))
	return nil
}

// rank orders selectors by how well they survive a change of the page.
type rank int

const (
	byTestID rank = iota
	byID
	byLabel
	byName
	byRole
	byPath
	byXPath
	// byText is last because the Recorder cuts the text short, and for a field takes its value.
	byText
)

// selector is in Playwright's syntax.
type selector struct {
	text string
	rank rank
	// name is what the selector calls the element, if anything.
	name string
	// guessed is set when the role is not the recording's.
	guessed bool
}

// element is its selectors, best first.
type element []selector

func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	soleAttribute = lazy(`^[\w-]*\[([\w-]+)=["']?([^\]]*?)["']?\]$`)
	soleID        = lazy(`^[\w-]*#((?:[^\s.>+~:\[\\]|\\[[:xdigit:]]+ ?|\\.)+)$`)
	testAttribute = lazy(`^data-(test|qa|cy|e2e|automation)`)
	ariaAttribute = lazy(`\[\s*(name|role)\s*=\s*["'](.*?)["']\s*\]`)
	checkable     = lazy(`(type|role)=["']?(checkbox|radio)`)
	selectTag     = lazy(`(^|[\s>/])select([#.:\[][^\s>/]*)?$`)
	genericPart   = lazy(`^aria/\[role="(generic|none|StaticText)"\]$`)
	surfaceTag    = lazy(`(^|[\s>/])canvas([#.:\[][^\s>/]*)?$|type=["']?range|role=slider`)
	fakePath      = lazy(`^C:\\fakepath\\`)
)

func (im *importer) element(e event) element {
	const maxParts = 10
	var found element
	for _, parts := range e.Selectors[:min(len(e.Selectors), compiler.MaxSelectors)] {
		if len(parts) > 0 && len(parts) <= maxParts && !slices.Contains(parts, "") {
			found = append(found, translateChain(parts, e.Type == "change")...)
		}
	}
	slices.SortStableFunc(found, func(a, b selector) int { return int(a.rank - b.rank) })
	seen := map[string]bool{}
	found = slices.DeleteFunc(found, func(s selector) bool {
		defer func() { seen[s.text] = true }()
		return seen[s.text]
	})
	if len(found) == 0 {
		im.refuse("It has no selector.")
	}
	return found[:min(len(found), compiler.MaxSelectors)]
}

func translateChain(parts chain, isField bool) []selector {
	const maxGuesses = 9
	// Playwright gives no role to the span within a button, and a click on the button does the same.
	for len(parts) > 1 && genericPart().MatchString(parts[len(parts)-1]) && strings.HasPrefix(parts[len(parts)-2], "aria/") {
		parts = parts[:len(parts)-1]
	}
	found := translate(parts[len(parts)-1], isField)
	for _, part := range slices.Backward(parts[:len(parts)-1]) {
		var longer []selector
		for _, inner := range found {
			for _, outer := range translate(part, false) {
				longer = append(longer, selector{outer.text + " >> " + inner.text, max(outer.rank, inner.rank), inner.name, inner.guessed || outer.guessed})
			}
		}
		found = longer[:min(len(longer), maxGuesses)]
	}
	return found
}

func translate(part string, isField bool) []selector {
	switch kind, body, _ := strings.Cut(part, "/"); kind {
	case "aria":
		return translateARIA(body, isField)
	case "xpath":
		return []selector{{text: "xpath=" + body, rank: byXPath}}
	case "text":
		return []selector{{text: ":text(" + cssString(body) + ")", rank: byText}}
	case "pierce":
		// Playwright's CSS always enters open shadow roots.
		part = body
	}
	return []selector{rankCSS(strings.TrimSpace(part))}
}

func rankCSS(css string) selector {
	if id := soleID().FindStringSubmatch(css); id != nil {
		return selector{text: css, rank: byID, name: id[1]}
	}
	attribute := soleAttribute().FindStringSubmatch(css)
	switch {
	case strings.HasPrefix(css, "//"):
		return selector{text: "xpath=" + css, rank: byXPath}
	case strings.Contains(css, ":has-text("):
		return selector{text: css, rank: byRole}
	case attribute == nil:
	case testAttribute().MatchString(attribute[1]):
		return selector{text: css, rank: byTestID, name: attribute[2]}
	case attribute[1] == "aria-label":
		return selector{text: css, rank: byLabel, name: attribute[2]}
	case attribute[1] == "name":
		return selector{text: css, rank: byName, name: attribute[2]}
	}
	return selector{text: css, rank: byPath}
}

// translateARIA tries the likely roles for a name without one, which Playwright cannot look for.
// The Recorder leaves the role out only if no other element has the name.
func translateARIA(body string, isField bool) []selector {
	given := map[string]string{}
	for _, attribute := range ariaAttribute().FindAllStringSubmatch(body, -1) {
		given[attribute[1]] = attribute[2]
	}
	name := strings.Join(strings.Fields(cmp.Or(given["name"], ariaAttribute().ReplaceAllString(body, ""))), " ")
	withRole := func(role string) selector {
		found := selector{text: "role=" + role, rank: byRole, name: name, guessed: given["role"] == ""}
		if name != "" {
			found.text += "[name=" + cssString(name) + "]"
		}
		return found
	}
	labelled := selector{text: "internal:label=" + string(encode(name)) + "s", rank: byLabel, name: name}
	switch role := given["role"]; {
	case role == "image":
		return []selector{withRole("img")}
	case role != "":
		return []selector{withRole(strings.ToLower(role))}
	case name == "":
		return nil
	}
	// To Playwright, a label around a field includes that field's text, so only a role finds it.
	found, roles := []selector{labelled}, "textbox combobox listbox searchbox spinbutton"
	if !isField {
		roles = "button link textbox combobox listbox checkbox radio"
	}
	for role := range strings.FieldsSeq(roles) {
		found = append(found, withRole(role))
	}
	if !isField {
		// These name an element of any role that has no label.
		attributes := fmt.Sprintf("[alt=%s], [title=%[1]s], [placeholder=%[1]s]", cssString(name))
		found = append(found, selector{text: attributes, rank: byText, name: name, guessed: true}, selector{text: ":text-is(" + cssString(name) + ")", rank: byText})
	}
	return found
}

var cssEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", " ", "\r", " ", "\f", " ")

func cssString(text string) string { return `"` + cssEscaper.Replace(text) + `"` }

// is compares the best selector that does not depend on a value or a guess.
func (e element) is(other element) bool {
	located := func(s selector) bool { return s.rank != byText && !s.guessed }
	mine, theirs := slices.IndexFunc(e, located), slices.IndexFunc(other, located)
	return mine >= 0 && theirs >= 0 && e[mine].text == other[theirs].text
}

func (e element) matches(pattern *regexp.Regexp) bool {
	return slices.ContainsFunc(e, func(s selector) bool { return !s.guessed && pattern.MatchString(s.text) })
}

func (e element) isCheckable() bool { return e.matches(checkable()) }
func (e element) isSelect() bool    { return e.matches(selectTag()) }
