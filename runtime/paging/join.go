package paging

import (
	"crypto/sha256"
	"encoding/json"
	"io"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/script"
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

func (page fields) hasRows() bool {
	return slices.ContainsFunc(page, func(f field) bool { return f.isList && f.text != "" })
}

// digest covers only the lists: a site that repeats its last page may still count the pages up.
func (page fields) digest() [sha256.Size]byte {
	hash := sha256.New()
	for _, f := range page {
		if f.isList {
			_, _ = io.WriteString(hash, f.key+"["+f.text+"]")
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

// withoutConstants empties the lists that are just as on the first page, such as a page's tags.
func (page fields) withoutConstants(first fields) fields {
	varying := slices.Clone(page)
	for i, f := range page {
		if f.isList && f.key != "" && slices.Contains(first, f) {
			varying[i].text = ""
		}
	}
	return varying
}

// joiner keeps the first page's fields, and the rows that later pages add to its lists.
type joiner struct {
	first  fields
	fields fields
	index  map[string]int
	rows   map[string][]string
	size   int
}

func newJoiner(first fields) *joiner {
	j := &joiner{first: first, index: map[string]int{}, rows: map[string][]string{}}
	for _, f := range first {
		j.declare(f)
		j.keep(f)
	}
	return j
}

func (j *joiner) declare(f field) {
	j.index[f.key] = len(j.fields)
	j.fields = append(j.fields, f)
	j.size += len(f.key) + len(`:[],`)
}

func (j *joiner) keep(f field) {
	j.size += len(f.text) + len(",")
	if f.isList && f.text != "" {
		// A copy, so that the rest of the page's text can be freed.
		j.rows[f.key] = append(j.rows[f.key], strings.Clone(f.text))
	}
}

func (j *joiner) add(page fields) error {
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
			j.keep(f)
		}
	}
	if j.size > script.MaxResultBytes {
		return fault.New(fault.TooLarge, "The pages hold more than %d MB of JSON. Lower maxPages, or return fewer fields.", script.MaxResultBytes>>20)
	}
	return nil
}

func (j *joiner) json() json.RawMessage {
	out := make([]byte, 0, j.size)
	if j.fields[0].key == "" {
		return appendList(out, j.rows[""])
	}
	separator := byte('{')
	for _, f := range j.fields {
		out = append(append(append(out, separator), f.key...), ':')
		if separator = ','; f.isList {
			out = appendList(out, j.rows[f.key])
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
