package schedule

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"apimemcp/runtime/shape"
	"apimemcp/runtime/template"
)

const (
	// maxLines is more than a notice has room for.
	maxLines = 40
	// maxDepth is where values are compared whole, which keeps the work linear.
	maxDepth = 16
)

// difference is what separates two results. The order of an object's keys is none.
type difference struct {
	added, removed, changed, reordered int
	// isCut is set if the later result is a list that maxPages cut, so what it lacks may be further on.
	isCut bool
	// lines describe the first maxLines of them.
	lines []string
}

func differenceOf(before, after json.RawMessage, isCut bool) *difference {
	d := &difference{isCut: isCut}
	if !bytes.Equal(before, after) {
		d.compare("", 0, template.Decoded(before), template.Decoded(after))
	}
	return d
}

func (d *difference) count() int { return d.added + d.removed + d.changed + d.reordered }

func (d *difference) summary() string {
	var parts []string
	for i, count := range []int{d.added, d.removed, d.changed} {
		if count > 0 {
			parts = append(parts, fmt.Sprint(count, []string{" added", " removed", " changed"}[i]))
		}
	}
	if d.reordered > 0 {
		parts = append(parts, "a new order")
	}
	return strings.Join(parts, ", ")
}

func (d *difference) note(counter *int, sign, path string, describe func() string) {
	if *counter++; len(d.lines) == maxLines {
		return
	}
	if path != "" {
		path = clip(path, longestValue) + ": "
	}
	d.lines = append(d.lines, sign+" "+path+describe())
}

func (d *difference) add(path string, value any) {
	d.note(&d.added, "+", path, func() string { return show(value) })
}

func (d *difference) remove(path string, value any) {
	d.note(&d.removed, "-", path, func() string { return show(value) })
}

func (d *difference) compare(path string, depth int, before, after any) {
	listBefore, wasList := before.([]any)
	listAfter, isList := after.([]any)
	objectBefore, wasObject := before.(map[string]any)
	objectAfter, isObject := after.(map[string]any)
	switch {
	case wasList && isList && depth < maxDepth:
		d.compareLists(path, depth+1, listBefore, listAfter)
	case wasObject && isObject && depth < maxDepth:
		d.compareObjects(path, depth+1, objectBefore, objectAfter)
	case !reflect.DeepEqual(before, after):
		d.note(&d.changed, "~", path, func() string { return showChange(before, after) })
	}
}

func (d *difference) compareObjects(path string, depth int, before, after map[string]any) {
	both := maps.Clone(before)
	maps.Copy(both, after)
	for _, name := range slices.Sorted(maps.Keys(both)) {
		old, was := before[name]
		now, is := after[name]
		switch member := shape.Member(path, clip(name, longestLabel)); {
		case !was:
			d.add(member, now)
		case !is:
			d.remove(member, old)
		default:
			d.compare(member, depth, old, now)
		}
	}
}

// compareLists pairs items by their natural key, or else those that are equal.
func (d *difference) compareLists(path string, depth int, before, after []any) {
	key, keyed := naturalKey(before, after)
	// Only the lists at the top of a result are joined from pages.
	isCut := d.isCut && !strings.Contains(path, "[")
	identify := func(item any) string {
		if keyed {
			return keyOf(item, key)
		}
		sorted, _ := json.Marshal(item)
		return string(sorted)
	}
	partners, taken := pair(before, after, identify)
	counted := d.count()
	for i, item := range after {
		switch partner := partners[i]; {
		case partner >= 0 && keyed:
			d.compare(path+"["+label(item, key)+"]", depth, before[partner], item)
		case partner >= 0:
		case !keyed && !isCut && i < len(before) && !taken[i]:
			taken[i] = true
			d.compare(fmt.Sprintf("%s[%d]", path, i), depth, before[i], item)
		default:
			d.add(path, item)
		}
	}
	for i, item := range before {
		if !taken[i] && !isCut {
			d.remove(path, item)
		}
	}
	// Next to any other change, a new order is mostly its effect.
	if d.count() == counted && !slices.IsSorted(partners) {
		d.note(&d.reordered, "~", path, func() string { return "the same items in another order" })
	}
}

// pair gives each item of after the index of its like in before, or -1, and marks those that were taken.
func pair(before, after []any, identify func(any) string) (partners []int, taken []bool) {
	waiting := map[string][]int{}
	for i, item := range before {
		identity := identify(item)
		waiting[identity] = append(waiting[identity], i)
	}
	partners, taken = make([]int, len(after)), make([]bool, len(before))
	for i, item := range after {
		identity := identify(item)
		if partners[i] = -1; len(waiting[identity]) > 0 {
			partners[i], waiting[identity] = waiting[identity][0], waiting[identity][1:]
			taken[partners[i]] = true
		}
	}
	return partners, taken
}

// Fields that identify an item, and those that name it to a reader, best first.
var (
	keyFields  = []string{"id", "sku", "asin", "isbn", "uuid", "key", "slug", "code", "url", "href", "link", "name", "title"}
	nameFields = []string{"name", "title"}
)

// rank is the place of a field's name among names, or after them all.
func rank(names []string, field string) int {
	return slices.Index(append(slices.Clip(names), strings.ToLower(field)), strings.ToLower(field))
}

// naturalKey finds a field that tells the items of each list apart. It prefers a usual name whose
// values last from one list to the next, then any text that mostly does, then a usual name.
func naturalKey(before, after []any) (key string, found bool) {
	if len(before) == 0 || len(after) == 0 {
		return "", false
	}
	first, _ := before[0].(map[string]any)
	var bestClass, mostShared int
	for _, field := range fieldsBy(keyFields, first) {
		shared, distinct := sharedKeys(before, after, field)
		_, isText := first[field].(string)
		isUsual, class := rank(keyFields, field) < len(keyFields), 0
		switch {
		case !distinct:
		case isUsual && shared > 0:
			return field, true
		case isText && 2*shared > min(len(before), len(after)):
			class = 2
		case isUsual:
			class = 1
		}
		if class > 0 && cmp.Or(class-bestClass, shared-mostShared) > 0 {
			key, bestClass, mostShared = field, class, shared
		}
	}
	return key, bestClass > 0
}

// sharedKeys counts the values of a field that both lists have, if each item has one of its own.
func sharedKeys(before, after []any, field string) (shared int, distinct bool) {
	lastSeenIn := map[string]int{}
	for side, list := range [][]any{before, after} {
		for _, item := range list {
			key := keyOf(item, field)
			seenIn, seen := lastSeenIn[key]
			if key == "" || (seen && seenIn == side) {
				return 0, false
			}
			if lastSeenIn[key] = side; seen {
				shared++
			}
		}
	}
	return shared, true
}

// keyOf is empty unless the item has a text or a number in that field.
func keyOf(item any, field string) string {
	object, _ := item.(map[string]any)
	switch value := object[field].(type) {
	case string:
		return value
	case json.Number:
		return string(value)
	}
	return ""
}

// fieldsBy lists an object's fields, those among names first.
func fieldsBy(names []string, object map[string]any) []string {
	return slices.SortedFunc(maps.Keys(object), func(a, b string) int {
		return cmp.Or(rank(names, a)-rank(names, b), strings.Compare(a, b))
	})
}
