package shape

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"apimemcp/runtime/template"
)

// Change is a way in which a result is unlike all before it.
type Change struct {
	// Path is like "items[].price", and empty for the whole result.
	Path string
	// What completes a sentence about the path, such as "is gone".
	What string
	// Added is set when the result only has more than those before it.
	Added bool
}

func (c Change) String() string {
	return cmp.Or(c.Path, "the result") + " " + c.What
}

// Changes lists how got departs from known.
func Changes(known, got *template.Shape) []Change {
	return appendChanges(nil, "", known, got)
}

func appendChanges(changes []Change, path string, known, got *template.Shape) []Change {
	if known == nil || got == nil {
		return changes
	}
	before, now := kindsOf(known), kindsOf(got)
	if novel := now &^ before; novel != 0 {
		changes = append(changes, describe(path, before, now, novel))
	}
	changes = appendChanges(changes, path+"[]", known.Items, got.Items)
	if known.Fields == nil {
		return changes
	}
	for _, name := range fieldNames(known, got) {
		changes = appendChanges(changes, Member(path, name), fieldOf(known, name), fieldOf(got, name))
	}
	return changes
}

func describe(path string, before, now, novel kinds) Change {
	types := func(k kinds) string { return strings.ReplaceAll((k & filled).String(), " ", " or ") }
	switch {
	case before == absent|unfilled:
		return Change{Path: path, What: "is new", Added: true}
	case before&filled == 0 && now&filled != 0:
		return Change{Path: path, What: "has content, which it never had", Added: true}
	case novel&filled != 0:
		return Change{Path: path, What: fmt.Sprintf("changed from %s to %s", types(before), types(novel))}
	case now == absent|unfilled:
		return Change{Path: path, What: "is gone"}
	case novel&absent != 0:
		return Change{Path: path, What: "is missing from some items"}
	case now&unfilled != 0:
		return Change{Path: path, What: "is empty"}
	default:
		return Change{Path: path, What: "is empty in some items"}
	}
}

var plainName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z_$][\w$]*$`) })

// Member extends a path by a field's name.
func Member(path, name string) string {
	if !plainName().MatchString(name) {
		return path + "[" + strconv.Quote(name) + "]"
	}
	return strings.TrimPrefix(path+"."+name, ".")
}
