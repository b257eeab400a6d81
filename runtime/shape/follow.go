package shape

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"apimemcp/runtime/template"
)

// Row is the part of whole that follows go by: the items of the list that has one of their fields, or else a record.
// If neither has any, it is the likeliest one. It is nil if nothing is known.
func Row(whole *template.Shape, follows template.Follows) *template.Shape {
	if whole == nil || whole.Items != nil {
		return cmp.Or(whole, &template.Shape{}).Items
	}
	var rows []*template.Shape
	for _, name := range slices.Sorted(maps.Keys(whole.Fields)) {
		if items := whole.Fields[name].Items; items != nil && items.Fields != nil {
			rows = append(rows, items)
		}
	}
	rows = append(rows, whole)
	return rows[max(0, slices.IndexFunc(rows, func(row *template.Shape) bool {
		return slices.ContainsFunc(follows, func(follow template.Follow) bool {
			return slices.ContainsFunc(follow.Fields(), func(field string) bool { return FieldOf(row, field) != nil })
		})
	}))]
}

// FieldOf is a row's member of this name, or else the one at a path such as author.url. It is nil if the row lacks it.
func FieldOf(row *template.Shape, field string) *template.Shape {
	if member := row.Fields[field]; member != nil {
		return member
	}
	for name := range strings.SplitSeq(field, ".") {
		// Of a member that was only ever null, nothing more is known.
		if row.Fields == nil && !slices.ContainsFunc(strings.Fields(row.Is), isValue) {
			return row
		} else if row = row.Fields[name]; row == nil {
			return nil
		}
	}
	return row
}

// WithDetails is the shape of a template's samples with that of the templates it follows.
func WithDetails(compiled *template.Template) *template.Shape {
	row := Row(compiled.Shape, compiled.Follow)
	if compiled.Followed == nil || row == nil || row.Fields == nil {
		return compiled.Shape
	}
	full := &template.Shape{Is: row.Is, Fields: maps.Clone(row.Fields)}
	for i, follow := range compiled.Follow {
		detail := cmp.Or(WithDetails(compiled.Followed[i]), &template.Shape{Is: "object"})
		if links := FieldOf(row, follow.Field); follow.Into != "" && links != nil && links.Items != nil {
			detail = &template.Shape{Is: "array", Items: detail}
		}
		if follow.Into != "" {
			full.Fields[follow.Into] = detail
			continue
		}
		for name, member := range detail.Fields {
			full.Fields[name] = cmp.Or(full.Fields[name], member)
		}
	}
	return replaced(compiled.Shape, row, full)
}

func replaced(whole, old, with *template.Shape) *template.Shape {
	switch whole {
	case old:
		return with
	case nil:
		return nil
	}
	copied := &template.Shape{Is: whole.Is, Items: replaced(whole.Items, old, with), Fields: maps.Clone(whole.Fields)}
	for name, member := range copied.Fields {
		copied.Fields[name] = replaced(member, old, with)
	}
	return copied
}

func isValue(kind string) bool { return kind != "null" && kind != "absent" && kind != "unfilled" }
