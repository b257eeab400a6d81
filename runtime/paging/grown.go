package paging

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"apimemcp/runtime/fault"
)

// identifiers are the members that say which row this is, while its others may change.
var identifiers = []string{"id", "sku", "url", "href", "link", "name", "title"}

var errUnclear = fault.New(fault.Script, "The list seems to grow while its earlier rows change, so the new ones cannot be told from those already read. "+
	"Have the script give each row an id that never changes, and leave what changes out of its url, href, link, name and title.")

// growth tells a list that grows, as after "load more", from pages that replace one another.
type growth struct {
	// hasGrown is set if the last page kept the rows of the one before.
	hasGrown bool
	// These count the rows before the first click and after the latest.
	firstLength, length int
	hasShrunk           bool
	// hasStrangers is set once a click has brought only unknown rows that have no identifiers.
	hasStrangers bool
}

// added returns the rows that a page adds to those of the one before.
func (g *growth) added(page, previous fields, clicked bool) (fields, error) {
	hadGrown := g.hasGrown
	added, extends := page.without(previous)
	// A link to a page with many of the same names is more likely another week's or another region's.
	if g.hasGrown = extends; !clicked {
		return added, nil
	}
	old, rows := page.longestChanged(previous)
	g.firstLength, g.length, g.hasShrunk = cmp.Or(g.firstLength, len(old)), len(rows), g.hasShrunk || len(rows) < len(old)
	if extends {
		return added, nil
	}
	fresh, identified := newRows(old, rows, identifiers)
	keepsMost := func(fresh []string) bool {
		return (len(rows) > len(old) || hadGrown) && 2*(len(rows)-len(fresh)) > len(old)
	}
	switch {
	case keepsMost(fresh) && (identified || len(rows)-len(fresh) == len(old)):
		g.hasGrown = true
		return page.withoutKnown(previous), nil
	case keepsMost(fewestNewRows(old, rows)):
		return nil, errUnclear
	}
	g.hasStrangers = g.hasStrangers || !identified
	return page, nil
}

// check refuses unknown rows in a list that only got longer, which pages that turn rarely do.
func (g *growth) check() error {
	if g.hasStrangers && !g.hasShrunk && g.length >= 2*g.firstLength {
		return errUnclear
	}
	return nil
}

// longestChanged returns the rows, then and now, of the longest of previous's lists that is not the same in page.
func (page fields) longestChanged(previous fields) (old, rows []gjson.Result) {
	for _, f := range page {
		if earlier := previous.list(f.key); f.isList && f.text != earlier.text {
			if its := earlier.rows(); len(its) > len(old) {
				old, rows = its, f.rows()
			}
		}
	}
	return old, rows
}

// withoutKnown is without for a list whose earlier rows changed or moved as it grew.
func (page fields) withoutKnown(previous fields) fields {
	added := slices.Clone(page)
	for i, f := range page {
		if f.isList {
			added[i].text = strings.Join(fewestNewRows(previous.list(f.key).rows(), f.rows()), ",")
		}
	}
	return added
}

// list is empty if the page has none with this key.
func (page fields) list(key string) field {
	if at := slices.IndexFunc(page, func(f field) bool { return f.key == key && f.isList }); at >= 0 {
		return page[at]
	}
	return field{}
}

func (f field) rows() []gjson.Result {
	return gjson.Parse("[" + f.text + "]").Array()
}

func (f field) length() int {
	return int(gjson.Get("["+f.text+"]", "#").Int())
}

// fewestNewRows also knows a row by one identifier, when another has changed.
func fewestNewRows(old, rows []gjson.Result) []string {
	fewest, _ := newRows(old, rows, identifiers)
	for names := range slices.Chunk(identifiers, 1) {
		if fresh, _ := newRows(old, rows, names); len(fresh) < len(fewest) {
			fewest = fresh
		}
	}
	return fewest
}

// newRows matches each old row with one of rows at most, and returns the others. It goes by
// the members with these names if they tell the old rows apart, and else by the whole value.
func newRows(old, rows []gjson.Result, names []string) (fresh []string, identified bool) {
	unmatched := map[string]int{}
	for _, row := range old {
		unmatched[identity(row, names)]++
	}
	if len(unmatched) < len(old) && names != nil {
		return newRows(old, rows, nil)
	}
	for _, row := range rows {
		key := identity(row, names)
		if unmatched[key]--; unmatched[key] < 0 {
			fresh = append(fresh, row.Raw)
		}
	}
	return fresh, slices.ContainsFunc(old, func(row gjson.Result) bool { return identity(row, names) != row.Raw })
}

func identity(row gjson.Result, names []string) (text string) {
	for _, name := range names {
		if value := row.Get(name); row.IsObject() && value.Type != gjson.Null {
			text += name + value.Raw
		}
	}
	return cmp.Or(text, row.Raw)
}
