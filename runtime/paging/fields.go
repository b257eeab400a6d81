package paging

import (
	"crypto/sha256"
	"encoding/json"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"apimemcp/runtime/fault"
)

// field is a member of a page's value, as JSON text so that order and digits survive.
type field struct {
	// key is quoted. It is empty for a value that is itself an array.
	key string
	// text is the value, or for a list what stands between its brackets.
	text   string
	isList bool
}

type fields []field

// split takes JSON as the wrapper writes it, with no space between tokens.
func split(data json.RawMessage) (fields, error) {
	var all fields
	add := func(key, value gjson.Result) bool {
		if value.IsArray() {
			all = append(all, field{key.Raw, value.Raw[1 : len(value.Raw)-1], true})
		} else {
			all = append(all, field{key.Raw, value.Raw, false})
		}
		return true
	}
	if value := gjson.ParseBytes(data); value.IsObject() {
		value.ForEach(add)
	} else {
		add(gjson.Result{}, value)
	}
	if !slices.ContainsFunc(all, func(f field) bool { return f.isList }) {
		return nil, fault.New(fault.Script, "Pages can be joined only if the script returns an array, or an object with an array in it.")
	}
	return all, nil
}

// json is the inverse of split.
func (page fields) json() []byte {
	if page[0].key == "" {
		return appendList(nil, []string{page[0].text})
	}
	var out []byte
	separator := byte('{')
	for _, f := range page {
		out = append(append(append(out, separator), f.key...), ':')
		if separator = ','; f.isList {
			out = appendList(out, []string{f.text})
		} else {
			out = append(out, f.text...)
		}
	}
	return append(out, '}')
}

func (page fields) hasRows() bool {
	return slices.ContainsFunc(page, func(f field) bool { return f.isList && f.text != "" })
}

// wayBack is a parameter by which a row's link remembers the list's own query, and so differs between two copies of a page.
var wayBack = regexp.MustCompile(`[?&][\w.-]+=[\w.-]+%3D[^"&#\\]*`)

// digest covers only the lists: a site that repeats its last page may still count the pages up.
func (page fields) digest() [sha256.Size]byte {
	hash := sha256.New()
	for _, f := range page {
		if f.isList {
			_, _ = io.WriteString(hash, f.key+"["+wayBack.ReplaceAllString(f.text, "")+"]")
		}
	}
	return [sha256.Size]byte(hash.Sum(nil))
}

// without drops the rows of the previous page if all its lists are still there and have
// only grown, as after "load more".
func (page fields) without(previous fields) (_ fields, grew bool) {
	earlier := map[string]string{}
	for _, f := range previous {
		if f.isList {
			earlier[f.key] = f.text
		}
	}
	added := slices.Clone(page)
	for i, f := range page {
		if kept := earlier[f.key]; f.isList && kept != "" {
			rest, grown := strings.CutPrefix(f.text, kept)
			if !grown || (rest != "" && rest[0] != ',') {
				return page, false
			}
			added[i].text = strings.TrimPrefix(rest, ",")
		}
	}
	return added, true
}

// addsRowsTo reports whether a page has rows in a list that is not just as on the first page, as its tags may be.
func (page fields) addsRowsTo(first fields) bool {
	return slices.ContainsFunc(page, func(f field) bool { return f.isList && f.text != "" && (f.key == "" || !slices.Contains(first, f)) })
}

// hasDistinctRows reports whether some list has two rows that differ.
func (page fields) hasDistinctRows() bool {
	return slices.ContainsFunc(page, func(f field) bool {
		rows := f.rows()
		return f.isList && slices.ContainsFunc(rows, func(row gjson.Result) bool { return row.Raw != rows[0].Raw })
	})
}

// overlap counts the rows at the end of previous with which page begins.
func (page fields) overlap(previous fields) int {
	old, rows := page.longestChanged(previous)
	for shared := min(len(old), len(rows)); shared > 0; shared-- {
		if slices.EqualFunc(old[len(old)-shared:], rows[:shared], func(a, b gjson.Result) bool { return a.Raw == b.Raw }) {
			return shared
		}
	}
	return 0
}

// withoutFirst drops so many rows from each list that is as long as the one that overlap went by.
func (page fields) withoutFirst(count int, previous fields) fields {
	_, longest := page.longestChanged(previous)
	rest := slices.Clone(page)
	for i, f := range page {
		if rows := f.rows(); f.isList && count > 0 && len(rows) == len(longest) {
			if rest[i].text = ""; count < len(rows) {
				// Index counts from the bracket that rows puts in front.
				rest[i].text = f.text[rows[count].Index-1:]
			}
		}
	}
	return rest
}
