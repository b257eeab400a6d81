package paging

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// identifiers are the members that say which row this is, while its others may change.
var identifiers = []string{"id", "sku", "url", "href", "link", "name", "title"}

// withoutKnown is without for a list whose earlier rows changed or moved as it grew. It reports
// false unless the longest list kept most of its rows and gained some, now or before.
func (page fields) withoutKnown(previous fields, hasGrown bool) (added fields, isSameList bool) {
	added = slices.Clone(page)
	longest := 0
	for i, f := range page {
		at := slices.IndexFunc(previous, func(old field) bool { return old.key == f.key && old.isList })
		if !f.isList || at < 0 {
			continue
		}
		old, rows := previous[at].rows(), f.rows()
		fresh := newRows(old, rows)
		if added[i].text = strings.Join(fresh, ","); len(old) > longest {
			longest = len(old)
			isSameList = (len(rows) > len(old) || hasGrown) && 2*(len(rows)-len(fresh)) > len(old)
		}
	}
	return added, isSameList
}

func (f field) rows() []gjson.Result {
	return gjson.Parse("[" + f.text + "]").Array()
}

// newRows matches each old row with one of rows at most, and returns the others.
func newRows(old, rows []gjson.Result) (fresh []string) {
	identify := identity
	unmatched := count(old, identify)
	if len(unmatched) < len(old) {
		identify = func(row gjson.Result) string { return row.Raw }
		unmatched = count(old, identify)
	}
	for _, row := range rows {
		key := identify(row)
		if unmatched[key]--; unmatched[key] < 0 {
			fresh = append(fresh, row.Raw)
		}
	}
	return fresh
}

func count(rows []gjson.Result, identify func(gjson.Result) string) map[string]int {
	counts := map[string]int{}
	for _, row := range rows {
		counts[identify(row)]++
	}
	return counts
}

func identity(row gjson.Result) (text string) {
	for _, name := range identifiers {
		if value := row.Get(name); value.Type != gjson.Null {
			text += name + value.Raw
		}
	}
	if text == "" {
		return row.Raw
	}
	return text
}
