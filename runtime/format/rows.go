package format

import (
	"encoding/json"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"apimemcp/runtime/engine"
)

// The names of a list, and of the members that only describe one, in lower case and without punctuation.
var (
	listNames  = strings.Fields("items results rows records entries hits edges nodes list data")
	queryNames = strings.Fields("q query search term keyword")
	countNames = strings.Fields("total count totalcount totalresults totalitems totalhits numfound nbhits")
	frameNames = append(strings.Fields(`page pages totalpages pagecount currentpage lastpage pagesize perpage offset limit start
		next nexturl nextpage nextpagetoken cursor nextcursor previous prev hasmore hasnext hasnextpage incompleteresults
		pageinfo pagination paging ok success took`), countNames...)
)

func isNamed(key gjson.Result, names []string) bool {
	return slices.Contains(names, strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || r == ' ' {
			return -1
		}
		return r
	}, strings.ToLower(key.Str)))
}

type member struct{ key, value gjson.Result }

// list is the array that a value's rows come from.
type list struct {
	member
	// beside are the members around it that say more than where the list stands. Each row gets them.
	beside []member
}

// listIn tells a list in a frame, as {total, items} is, from a record that has an array among its fields. isList knows a list by its name.
func listIn(data gjson.Result, depth int, isList func(name gjson.Result) bool) (found list, ok bool) {
	if !data.IsObject() || depth > maxFlattening {
		return found, false
	}
	var content, arrays []member
	members, total := 0, -1
	for key, value := range data.ForEach {
		members, found.member = members+1, member{key, value}
		if isCount := isNamed(key, countNames); isCount && value.Type == gjson.Number && value.Num == float64(value.Int()) {
			total = int(value.Int())
		} else if value.IsArray() || (isCount && value.Type != gjson.Null && !value.IsObject()) || !isNamed(key, frameNames) {
			content = append(content, found.member)
		}
		if value.IsArray() && (value.Get("0").IsObject() || isEmpty(value)) {
			arrays = append(arrays, found.member)
		}
	}
	if members == 1 {
		content = []member{found.member}
	}
	named := slices.IndexFunc(arrays, func(m member) bool { return isList(m.key) })
	switch {
	case len(content) == 1 && !content[0].value.IsArray():
		return listIn(content[0].value, depth+1, isList)
	case len(content) == 1:
		return list{member: content[0]}, named >= 0 || total <= 0 || !isEmpty(content[0].value)
	case named >= 0:
		found.member = arrays[named]
	case len(arrays) == 1 && total >= int(arrays[0].value.Get("#").Int()):
		found.member = arrays[0]
	default:
		return found, false
	}
	// Among other fields, a total may be the sum of an order, and an empty array one of a record's fields.
	hasOwnFields := false
	for key, value := range data.ForEach {
		if key.Str != found.key.Str && (!isNamed(key, frameNames) || value.IsArray() || isNamed(key, countNames)) {
			found.beside, hasOwnFields = append(found.beside, member{key, value}), hasOwnFields || !isNamed(key, queryNames)
		}
	}
	return found, !isEmpty(found.value) || !hasOwnFields || (total == 0 && named >= 0)
}

func isEmpty(array gjson.Result) bool { return !array.Get("0").Exists() }

// Rows gives each row of data as a JSON object: the elements of an array or of a list in a frame, or else data itself.
func Rows(data json.RawMessage) iter.Seq[string] {
	value := gjson.ParseBytes(data)
	found, isFramed := listIn(value, 1, func(name gjson.Result) bool { return isNamed(name, listNames) })
	if !isFramed {
		found = list{member: member{gjson.Result{Raw: `"value"`}, value}}
	}
	return found.rows
}

// RowsAt is Rows for an object whose member of this name is known to be its list. It gives none if that is not there.
func RowsAt(data json.RawMessage, name string) iter.Seq[string] {
	if found, _ := listIn(gjson.ParseBytes(data), 1, func(key gjson.Result) bool { return key.Str == name }); found.key.Str == name && found.value.IsArray() {
		return found.rows
	}
	return func(func(string) bool) {}
}

func (l list) rows(yield func(string) bool) {
	for element := range linesOf(l.value) {
		if !yield(joined(asObject(element, l.key), l.beside, "list.")) {
			return
		}
	}
}

// Unframed is for data that is known to be a list, whatever the name of its one array. It gives the rows as a bare array.
func Unframed(data json.RawMessage) (rows json.RawMessage, ok bool) {
	var found list
	arrays, object := 0, gjson.ParseBytes(data)
	for key, value := range object.ForEach {
		if value.IsArray() {
			found.member, arrays = member{key, value}, arrays+1
		} else if !isNamed(key, frameNames) {
			found.beside = append(found.beside, member{key, value})
		}
	}
	if arrays != 1 || !object.IsObject() {
		return data, false
	}
	return []byte("[" + strings.Join(slices.Collect(found.rows), ",") + "]"), true
}

// DataOf is a result's data, for a format that has only rows. That of a run that paged is a list.
func DataOf(result *engine.Result) json.RawMessage {
	if result.Meta.Pages == 0 {
		return result.Data
	}
	rows, _ := Unframed(result.Data)
	return rows
}

// CountRows is the number of Rows.
func CountRows(data json.RawMessage) (count int) {
	for range Rows(data) {
		count++
	}
	return count
}

// linesOf gives each element of an array, and any other value whole.
func linesOf(data gjson.Result) iter.Seq[gjson.Result] {
	if !data.IsArray() {
		return slices.Values([]gjson.Result{data})
	}
	return func(yield func(gjson.Result) bool) {
		data.ForEach(func(_, element gjson.Result) bool { return yield(element) })
	}
}

func asObject(element, name gjson.Result) string {
	var members []string
	switch {
	case element.IsObject():
		return strings.TrimSpace(element.Raw)
	case element.IsArray():
		for index, value := range element.ForEach {
			members = append(members, `"`+strconv.Itoa(int(index.Num)+1)+`":`+value.Raw)
		}
	case element.Type != gjson.Null:
		members = append(members, name.Raw+":"+element.Raw)
	}
	return "{" + strings.Join(members, ",") + "}"
}

// joined adds members to an object. One whose name the object has gets a prefix.
func joined(object string, added []member, prefix string) string {
	if len(added) == 0 {
		return object
	}
	own := gjson.Parse(object).Map()
	text := []byte(strings.TrimSuffix(object, "}"))
	for i, m := range added {
		if i > 0 || len(own) > 0 {
			text = append(text, ',')
		}
		text = append(text, '"')
		isTaken := func(name string) bool {
			return own[name].Exists() || name != m.key.Str && slices.ContainsFunc(added, func(other member) bool { return other.key.Str == name })
		}
		for name := m.key.Str; isTaken(name); name = prefix + name {
			text = append(text, prefix...)
		}
		text = append(append(append(text, m.key.Raw[1:]...), ':'), m.value.Raw...)
	}
	return string(append(text, '}'))
}

// Row is one row of a batch or a run, as two JSON objects.
type Row struct {
	// Lead says which item of a batch it came from, and is empty for a single run.
	Lead, Data string
}

// JSON is the row as one object, with the names that its columns have.
func (r Row) JSON() string {
	if r.Lead == "" {
		return r.Data
	}
	var members []member
	for key, value := range gjson.Parse(r.Data).ForEach {
		members = append(members, member{key, value})
	}
	return joined(r.Lead, members, "data.")
}
