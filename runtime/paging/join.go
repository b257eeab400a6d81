package paging

import (
	"encoding/json"
	"slices"
	"strings"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/script"
)

// list gathers the rows of one of the value's lists.
type list struct {
	// runs has the rows of each page, and lengths their number.
	runs    []string
	lengths []int
	// varies is unset while every page has had just the first one's rows.
	varies bool
}

// joiner keeps the first page's fields, and the rows that later pages add to its lists.
type joiner struct {
	first  fields
	fields fields
	index  map[string]int
	lists  map[string]*list
	pages  int
	size   int
	// isTaken is set if the rows are handed over as they come. Only the first judgedBytes are then kept.
	isTaken bool
}

const judgedBytes = 4 << 20

func newJoiner(first fields) *joiner {
	j := &joiner{first: first, index: map[string]int{}, lists: map[string]*list{}}
	for _, f := range first {
		j.declare(f)
		j.keep(f, f.key == "")
	}
	j.pages++
	return j
}

func (j *joiner) declare(f field) {
	j.index[f.key], j.lists[f.key] = len(j.fields), &list{}
	j.fields = append(j.fields, f)
	j.size += len(f.key) + len(`:[],`)
}

func (j *joiner) keep(f field, varies bool) {
	hasRoom := !j.isTaken || j.size < judgedBytes
	if hasRoom {
		j.size += len(f.text) + len(",")
	}
	if f.isList && f.text != "" {
		kept := j.lists[f.key]
		if kept.varies = kept.varies || varies; hasRoom {
			// A copy, so that the rest of the page's text can be freed.
			kept.runs = append(kept.runs, strings.Clone(f.text))
		}
		kept.lengths = append(append(kept.lengths, make([]int, j.pages-len(kept.lengths))...), f.length())
	}
}

// add takes a further page. allNew says that no list on it is a mere repetition.
func (j *joiner) add(page fields, allNew bool) error {
	if (page[0].key == "") != (j.fields[0].key == "") {
		return fault.New(fault.Script, "The script returned an array on one page and an object on another. Return the same form on all.")
	}
	for _, f := range page {
		at, known := j.index[f.key]
		switch {
		case !known && f.isList:
			j.declare(f)
		case !known || f.text == "null" && !f.isList:
			continue
		case f.isList && j.fields[at].text == "null":
			j.fields[at].isList = true
		case f.isList != j.fields[at].isList:
			return fault.New(fault.Script, "The field %s is an array on one page but not on another. Return the same form on all.", f.key)
		}
		if f.isList {
			j.keep(f, allNew || !slices.Contains(j.first, f))
		}
	}
	if j.pages++; j.size > script.MaxResultBytes {
		return fault.New(fault.TooLarge, "The pages hold more than %d MB of JSON. Lower maxPages, or return fewer fields.", script.MaxResultBytes>>20)
	}
	return nil
}

// mainKey names the list that goes on from page to page: the longest of those that vary, or else of all.
func (j *joiner) mainKey() string {
	rank := func(f field) (rows int) {
		kept := j.lists[f.key]
		for _, length := range kept.lengths {
			rows += length
		}
		if kept.varies {
			rows += script.MaxResultBytes
		}
		return rows
	}
	return slices.MaxFunc(j.fields, func(a, b field) int { return rank(a) - rank(b) }).key
}

func (j *joiner) rowsIn(page fields) int {
	return page.list(j.mainKey()).length()
}

// startsAgain reports whether a page after a short one is longer and has rows of the first, as the list's first page
// has for a run that began a little later.
func (j *joiner) startsAgain(page fields) bool {
	kept := j.lists[j.mainKey()]
	if last := len(kept.lengths) - 1; last < 1 || kept.lengths[last] >= kept.lengths[last-1] {
		return false
	}
	rows := page.list(j.mainKey()).rows()
	fresh, _ := newRows(j.first.list(j.mainKey()).rows(), rows, nil)
	return len(fresh) < len(rows) && len(rows) > kept.lengths[len(kept.lengths)-1]
}

func (j *joiner) rowsByPage() []int {
	return j.lists[j.mainKey()].lengths
}

// runsOf keeps a list once if it was the same on every page, as a page's tags are. A column beside
// the main list may be too, as with one currency throughout, but it is as long and repeats its values.
func (j *joiner) runsOf(key string) []string {
	kept := j.lists[key]
	if kept.varies || len(kept.runs) < 2 {
		return kept.runs
	}
	distinct := map[string]bool{}
	for _, row := range j.first.list(key).rows() {
		distinct[row.Raw] = true
	}
	if slices.Equal(kept.lengths, j.rowsByPage()) && len(distinct) < kept.lengths[0] {
		return kept.runs
	}
	return kept.runs[:1]
}

func (j *joiner) json() json.RawMessage {
	out := make([]byte, 0, j.size)
	if j.fields[0].key == "" {
		return appendList(out, j.runsOf(""))
	}
	separator := byte('{')
	for _, f := range j.fields {
		out = append(append(append(out, separator), f.key...), ':')
		if separator = ','; f.isList {
			out = appendList(out, j.runsOf(f.key))
		} else {
			out = append(out, f.text...)
		}
	}
	return append(out, '}')
}

func appendList(out []byte, runs []string) []byte {
	out = append(out, '[')
	for i, run := range runs {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(out, run...)
	}
	return append(out, ']')
}
