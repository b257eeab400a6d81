package template

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
)

// SlotPattern matches a Slot, in Go and in JavaScript.
const SlotPattern = `\{(vault:)?([A-Za-z_][\w-]*)(?::(json|text|spaces|pipes|deep|file))?\}`

var slot = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(SlotPattern) })

// Slot is a place in a Call for a value: {name} for an input, a captured value or the page,
// and {vault:name} for a part of the login saved for the call's origin. Braces around any
// other name are text.
type Slot struct {
	Name  string
	Vault bool
	// As is "json" for the value's JSON, "text" for a string even where JSON has other types, "spaces" or "pipes"
	// for a list joined by those, "deep" for a parameter for each member, "file" for a file's content in a multipart form, or empty.
	As string
}

func slotOf(match []string) Slot {
	return Slot{Name: match[2], Vault: match[1] != "", As: match[3]}
}

// WholeSlot returns the slot that is all of text.
func WholeSlot(text string) (Slot, bool) {
	if match := slot().FindStringSubmatch(text); match != nil && match[0] == text {
		return slotOf(match), true
	}
	return Slot{}, false
}

// FillSlots replaces each slot for which value has one.
func FillSlots(text string, value func(Slot) (string, bool)) string {
	if !strings.Contains(text, "{") {
		return text
	}
	return slot().ReplaceAllStringFunc(text, func(match string) string {
		if filled, ok := value(slotOf(slot().FindStringSubmatch(match))); ok {
			return filled
		}
		return match
	})
}

// Use is a Slot where it stands in a call.
type Use struct {
	Slot
	// Optional is set for a slot that is a whole parameter, header, field or JSON value,
	// which is left out when there is nothing to fill in.
	Optional bool
	InPath   bool
}

// Uses lists the slots of a call.
func (c Call) Uses() (uses []Use) {
	add := func(text string, mayGo, inPath bool) {
		for _, match := range slot().FindAllStringSubmatch(text, -1) {
			uses = append(uses, Use{slotOf(match), mayGo && match[0] == text, inPath})
		}
	}
	path, query, _ := strings.Cut(c.URL, "?")
	add(path, false, true)
	for pair := range strings.SplitSeq(query, "&") {
		name, value, _ := strings.Cut(pair, "=")
		add(name, false, false)
		add(value, true, false)
	}
	for _, name := range slices.Sorted(maps.Keys(c.Headers)) {
		add(c.Headers[name], true, false)
	}
	for _, field := range c.Form {
		add(field.Value, true, false)
	}
	var walk func(name, value gjson.Result) bool
	walk = func(name, value gjson.Result) bool {
		if value.Type == gjson.JSON {
			value.ForEach(walk)
		} else if !IsGraphQL(name.Str, value.Str) {
			add(value.Str, true, false)
		}
		return true
	}
	walk(gjson.Result{}, gjson.ParseBytes(c.JSON))
	add(c.Body, false, false)
	return uses
}

// NeededByCalls lists the names without whose values the template's calls cannot be made.
func (t *Template) NeededByCalls() (names []string) {
	for _, call := range t.Calls {
		for _, use := range call.Uses() {
			if !use.Optional && !use.Vault && (t.Paginate == nil || t.Paginate.Param != use.Name) {
				names = append(names, use.Name)
			}
		}
	}
	return names
}

// SignsIn reports whether the call sends the saved password, or posts a secret input.
func (c Call) SignsIn(isSecret func(input string) bool) bool {
	return slices.ContainsFunc(c.Uses(), func(use Use) bool {
		return (use.Vault && use.Name == string(VaultPassword)) || (!use.Vault && isSecret(use.Name) && c.MayWrite())
	})
}
