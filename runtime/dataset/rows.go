package dataset

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"apimemcp/runtime/shape"
	"apimemcp/runtime/template"
)

// layout says where the rows of a value are: in the value, in its member of this name, or, with isRecord, nowhere but as the value itself.
type layout struct {
	member   *string
	isRecord bool
}

// layoutOf finds the list whose rows have a followed field, or without any follow the only list. isOnly is unset if the value has other lists.
func layoutOf(value gjson.Result, follows template.Follows) (found layout, isOnly bool) {
	if !value.IsObject() {
		return layout{isRecord: !value.IsArray()}, value.IsArray()
	}
	found.isRecord = true
	lists := 0
	for name, member := range value.ForEach {
		if !member.IsArray() {
			continue
		}
		if lists++; found.isRecord && (follows == nil || slices.ContainsFunc(member.Array(), func(row gjson.Result) bool { return hasAny(row, follows) })) {
			found = layout{member: &name.Str}
		}
	}
	if follows == nil && lists > 1 {
		return layout{isRecord: true}, false
	}
	return found, lists == 1 && !found.isRecord
}

func hasAny(row gjson.Result, follows template.Follows) bool {
	return slices.ContainsFunc(follows, func(follow template.Follow) bool {
		return slices.ContainsFunc(follow.Fields(), func(field string) bool { return fieldOf(row, field).Exists() })
	})
}

func (l layout) rows(value gjson.Result) []gjson.Result {
	if l.isRecord {
		return []gjson.Result{value}
	} else if l.member != nil {
		value = memberOf(value, *l.member)
	}
	if !value.IsArray() {
		return nil
	}
	return value.Array()
}

// with returns value with other rows, which are given with commas between them.
func (l layout) with(value gjson.Result, rows []byte) json.RawMessage {
	if l.isRecord {
		return rows
	}
	list := slices.Concat([]byte("["), rows, []byte("]"))
	if l.member == nil {
		return list
	}
	return withMember(value, *l.member, list)
}

func joined(rows []gjson.Result) (text []byte) {
	for i, row := range rows {
		if i > 0 {
			text = append(text, ',')
		}
		text = append(text, row.Raw...)
	}
	return text
}

// path is how the path of a row starts in a message.
func (l layout) path() string {
	if l.member != nil {
		return shape.Member("", *l.member) + "["
	}
	return "["
}

func memberOf(object gjson.Result, name string) (found gjson.Result) {
	if object.IsObject() {
		for key, member := range object.ForEach {
			if key.Str == name {
				return member
			}
		}
	}
	return found
}

// fieldOf is a row's member of this name, or else the one at a path such as author.url.
func fieldOf(row gjson.Result, field string) gjson.Result {
	if member := memberOf(row, field); member.Exists() {
		return member
	}
	for name := range strings.SplitSeq(field, ".") {
		row = memberOf(row, name)
	}
	return row
}

// withMember replaces a member in its place, or adds it at the end.
func withMember(object gjson.Result, name string, value []byte) json.RawMessage {
	out, replaced := []byte("{"), false
	for key, member := range object.ForEach {
		if key.Str == name {
			member.Raw, replaced = string(value), true
		}
		out = appendMember(out, key.Raw, member.Raw)
	}
	if !replaced {
		key, _ := template.JSON(name, "")
		out = appendMember(out, string(key), string(value))
	}
	return append(out, '}')
}

// merged adds the members of detail that row lacks.
func merged(row, detail gjson.Result) json.RawMessage {
	out, own := make([]byte, 1, len(row.Raw)+len(detail.Raw)), map[string]bool{}
	out[0] = '{'
	for _, object := range []gjson.Result{row, detail} {
		for key, member := range object.ForEach {
			if !own[key.Str] {
				out, own[key.Str] = appendMember(out, key.Raw, member.Raw), true
			}
		}
	}
	return append(out, '}')
}

func appendMember(out []byte, key, value string) []byte {
	if len(out) > len("{") {
		out = append(out, ',')
	}
	return append(append(append(out, key...), ':'), value...)
}
