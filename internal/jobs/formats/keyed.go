package formats

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/format"
	"apimemcp/runtime/outfile"
	"apimemcp/runtime/template"
)

const keyAdvice = "Choose a field that tells all rows apart."

// keyedRows updates the rows of a file by a key. The table changes keeps every value that an update has replaced or removed.
// Rows that come again change nothing, so a resumed run simply starts from its first.
type keyedRows struct {
	*sqliteFile
	field   string
	changes outfile.Changes
}

func newKeyedRows(file *sqliteFile, header []format.Cell) (*keyedRows, error) {
	var fields []string
	for _, title := range header {
		fields = append(fields, title.Text)
	}
	// In a batch, url is the item's, and a row's own is data.url.
	if at := slices.Index(fields, file.Key); at >= 0 && file.columns.Leads(header[at].Column) && slices.Contains(fields, "data."+file.Key) {
		return &keyedRows{sqliteFile: file, field: "data." + file.Key}, nil
	} else if at >= 0 {
		return &keyedRows{sqliteFile: file, field: file.Key}, nil
	}
	if fields == nil {
		return &keyedRows{sqliteFile: file, field: cmp.Or(file.storedKey, file.Key)}, nil
	}
	return nil, fault.New(fault.InvalidInput, "The key %.100q is none of the rows' fields: %.500s.", file.Key, strings.Join(fields, ", "))
}

func (k *keyedRows) place() int { return slices.Index(k.fields, k.field) }

func (k *keyedRows) schema() []string {
	script := []string{
		"CREATE TABLE IF NOT EXISTS changes (at TEXT, change TEXT, key, before TEXT)",
		"CREATE TEMP TABLE IF NOT EXISTS seen (key PRIMARY KEY) WITHOUT ROWID",
	}
	if k.storedKey != k.field {
		k.storedKey = k.field
		script = append(script, "DROP INDEX IF EXISTS rows_key", "CREATE UNIQUE INDEX rows_key ON rows ("+k.names[k.place()]+")")
	}
	return script
}

func (k *keyedRows) record(run *statements, change string, key, before any) {
	if k.InPlace {
		run.exec("INSERT INTO changes VALUES (?, ?, ?, ?)", k.StartedAt, change, key, before)
	}
}

// updater returns what stores one row. A row that has only moved to another item of a batch has not changed.
func (k *keyedRows) updater(run *statements, insert string, leads []bool) func(values []any) {
	place := k.place()
	where := " WHERE " + k.names[place] + " = ?"
	find, update := "SELECT "+strings.Join(k.names, ", ")+" FROM rows"+where, "UPDATE rows SET "+strings.Join(k.names, " = ?, ")+" = ?"+where
	return func(values []any) {
		key := values[place]
		if key == nil || key == "" {
			run.err = fault.New(fault.InvalidInput, "A row has no %s, so that cannot be the key: %.300s", k.field, k.described(values))
			return
		}
		isFirst := run.exec("INSERT OR IGNORE INTO seen VALUES (?)", key) > 0
		var old []any
		if k.InPlace || !isFirst {
			run.each(func(found []any) { old = slices.Clone(found) }, find, key)
		}
		before := map[string]any{}
		for i := range old {
			if !leads[i] && !reflect.DeepEqual(old[i], values[i]) {
				before[k.fields[i]] = old[i]
			}
		}
		switch {
		case old == nil:
			run.exec(insert, values...)
			k.record(run, "added", key, nil)
			k.changes.Added++
		case !isFirst && len(before) > 0:
			run.err = fault.New(fault.InvalidInput, "Two different rows have the %s %.100q, so that cannot be the key. %s", k.field, fmt.Sprint(key), keyAdvice)
		case isFirst && !reflect.DeepEqual(old, values):
			if run.exec(update, append(slices.Clone(values), key)...); len(before) > 0 {
				k.record(run, "changed", key, asJSON(before))
			}
		}
	}
}

// conclude removes the rows that a whole run has not had, and counts the changes of this run and of those that it resumed.
func (k *keyedRows) conclude(run *statements, isWhole bool) {
	if !k.InPlace {
		k.changes.Rows = k.changes.Added
		return
	}
	if isWhole {
		place := k.place()
		gone := " FROM rows WHERE NOT EXISTS (SELECT 1 FROM seen WHERE seen.key = rows." + k.names[place] + ")"
		run.each(func(old []any) { k.record(run, "removed", old[place], k.described(old)) }, "SELECT "+strings.Join(k.names, ", ")+gone)
		run.exec("DELETE" + gone)
	}
	k.changes = outfile.Changes{}
	run.each(func(found []any) { k.changes.Rows = int(found[0].(int64)) }, "SELECT count(*) FROM rows")
	counts := map[any]*int{"added": &k.changes.Added, "changed": &k.changes.Changed, "removed": &k.changes.Removed}
	run.each(func(found []any) {
		if count := counts[found[0]]; count != nil {
			*count = int(found[1].(int64))
		}
	}, "SELECT change, count(DISTINCT key) FROM changes WHERE at = ? GROUP BY change", k.StartedAt)
}

func (k *keyedRows) described(values []any) string {
	row := map[string]any{}
	for i, value := range values {
		row[k.fields[i]] = value
	}
	return asJSON(row)
}

func asJSON(row map[string]any) string {
	text, _ := template.JSON(row, "")
	return string(text)
}
