package formats

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/format"
	"apimemcp/runtime/outfile"
)

// The table apimemcp has one row, which tells our files from others, and our columns from those that a user has added.
const sqliteSchema = `CREATE TABLE apimemcp (source TEXT, key TEXT, fields TEXT); INSERT INTO apimemcp VALUES ('', '', '[]')`

// sqliteFile has its rows in the table rows, whose columns declare no type: each value keeps its own, so "007" does not become 7.
type sqliteFile struct {
	outfile.Target
	db      *sql.DB
	columns format.Columns
	// fields are those of this run and of all before it, and names has the quoted column of each.
	fields, names []string
	// storedKey is the field on which the table has its unique index.
	storedKey string
	keyed     *keyedRows
}

func openSQLite(target outfile.Target) (outfile.Writer, error) {
	s := &sqliteFile{Target: target}
	if !target.InPlace {
		return s, nil
	}
	var source, stored string
	var fields []string
	err := s.connect()
	if err == nil {
		err = s.db.QueryRow("SELECT source, key, fields FROM apimemcp").Scan(&source, &s.storedKey, &stored)
	}
	if err = cmp.Or(err, json.Unmarshal([]byte(stored), &fields)); err != nil {
		err = fault.New(fault.InvalidInput, "%s is not a file of rows that can be updated (%w). Choose another name, or overwrite it.", s.Path, err)
	} else if s.Source = cmp.Or(s.Source, source); source != "" && source != s.Source {
		err = fault.New(fault.InvalidInput, "%s has the rows of %q, which those of %q would remove. Choose another name, or overwrite it.", s.Path, source, s.Source)
	}
	if err != nil {
		_, _ = s.Close()
		return nil, err
	}
	for _, field := range fields {
		s.addField(field)
	}
	return s, nil
}

func (s *sqliteFile) connect() error {
	path, err := filepath.Abs(s.Path)
	if err != nil {
		return err
	}
	const settings = "mode=rw&_txlock=immediate&_pragma=busy_timeout(60000)"
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: settings}
	connector, err := sqlite.NewConnector(address.String())
	if err == nil {
		// A temporary table belongs to its connection.
		s.db = sql.OpenDB(connector)
		s.db.SetMaxOpenConns(1)
	}
	return err
}

func (s *sqliteFile) create() error {
	// SQLite would apply what is left of the old file's transactions to the new one.
	for _, suffix := range []string{"-journal", "-wal", "-shm"} {
		_ = os.Remove(s.Path + suffix)
	}
	if err := outfile.Replace(s.Path, func(*os.File) error { return nil }); err != nil {
		return err
	}
	if err := s.connect(); err != nil {
		return err
	}
	_, err := s.db.Exec(sqliteSchema)
	return err
}

// addField finds a name for its column, since SQLite takes Name and name for the same.
func (s *sqliteFile) addField(field string) {
	name := `"` + strings.NewReplacer(`"`, `""`, "\x00", "").Replace(field) + `"`
	for slices.ContainsFunc(s.names, func(taken string) bool { return strings.EqualFold(taken, name) }) {
		name = name[:len(name)-1] + `_"`
	}
	s.fields, s.names = append(s.fields, field), append(s.names, name)
}

func (s *sqliteFile) Write(update outfile.Update) error {
	err := update.Added(func(row format.Row) error {
		_, err := s.columns.Flatten(row)
		return err
	})
	header := s.columns.Header()
	if err == nil && s.Key != "" && s.keyed == nil {
		s.keyed, err = newKeyedRows(s, header)
	}
	if err == nil && s.db == nil {
		err = s.create()
	}
	if err != nil {
		return err
	}
	tx, err := s.db.Begin()
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // It fails after a commit.
	if err := s.widen(tx, header); err != nil {
		return err
	}
	if err := s.store(&statements{tx: tx}, header, update); err != nil {
		return err
	}
	return tx.Commit()
}

// widen gives the table a column for each field.
func (s *sqliteFile) widen(tx *sql.Tx, header []format.Cell) error {
	had := len(s.fields)
	for _, title := range header {
		if !slices.Contains(s.fields, title.Text) {
			s.addField(title.Text)
		}
	}
	if s.keyed != nil && !slices.Contains(s.fields, s.keyed.field) {
		s.addField(s.keyed.field)
	} else if s.fields == nil {
		s.addField("value")
	}
	var script []string
	if had == 0 {
		script, had = []string{"CREATE TABLE rows (" + strings.Join(s.names, ", ") + ")"}, len(s.names)
	}
	for _, name := range s.names[had:] {
		script = append(script, "ALTER TABLE rows ADD COLUMN "+name)
	}
	if s.keyed != nil {
		script = append(script, s.keyed.schema()...)
	}
	for _, statement := range script {
		_, err := tx.Exec(statement)
		if refusal, ok := errors.AsType[*sqlite.Error](err); ok && refusal.Code() == sqlite3.SQLITE_CONSTRAINT_UNIQUE {
			return fault.New(fault.InvalidInput, "Some rows in %s have the same %s, so that cannot be the key. %s", s.Path, s.keyed.field, keyAdvice)
		} else if err != nil {
			return err
		}
	}
	fields, _ := json.Marshal(s.fields)
	_, err := tx.Exec("UPDATE apimemcp SET source = ?, key = ?, fields = ?", s.Source, s.storedKey, string(fields))
	return err
}

func (s *sqliteFile) store(run *statements, header []format.Cell, update outfile.Update) error {
	places, leads := map[int]int{}, make([]bool, len(s.fields))
	for _, title := range header {
		at := slices.Index(s.fields, title.Text)
		places[title.Column], leads[at] = at, s.columns.Leads(title.Column)
	}
	insert := "INSERT INTO rows (" + strings.Join(s.names, ", ") + ") VALUES (?" + strings.Repeat(", ?", len(s.names)-1) + ")"
	put := func(values []any) { run.exec(insert, values...) }
	if s.keyed != nil {
		put = s.keyed.updater(run, insert, leads)
	}
	values := make([]any, len(s.fields))
	err := update.Added(func(row format.Row) error {
		cells, err := s.columns.Flatten(row)
		clear(values)
		for _, cell := range cells {
			values[places[cell.Column]] = storedValue(cell)
		}
		put(values)
		return cmp.Or(err, run.err)
	})
	if err == nil && s.keyed != nil && update.IsLast {
		s.keyed.conclude(run, update.IsWhole)
	}
	return cmp.Or(err, run.err)
}

// storedValue is the value as it comes back from the table.
func storedValue(cell format.Cell) any {
	switch value := valueOf(cell); value {
	case true:
		return int64(1)
	case false:
		return int64(0)
	default:
		return value
	}
}

func (s *sqliteFile) Close() (changes *outfile.Changes, err error) {
	if s.keyed != nil {
		changes = &s.keyed.changes
	}
	if s.db != nil {
		err = s.db.Close()
	}
	return changes, err
}

// statements prepares each of a transaction's once, and does nothing after the first error.
type statements struct {
	tx       *sql.Tx
	prepared map[string]*sql.Stmt
	err      error
}

func (s *statements) prepare(query string) *sql.Stmt {
	if s.prepared == nil {
		s.prepared = map[string]*sql.Stmt{}
	}
	if s.err == nil && s.prepared[query] == nil {
		s.prepared[query], s.err = s.tx.Prepare(query)
	}
	return s.prepared[query]
}

func (s *statements) exec(query string, args ...any) (changed int64) {
	if statement := s.prepare(query); s.err == nil {
		var result sql.Result
		if result, s.err = statement.Exec(args...); s.err == nil {
			changed, s.err = result.RowsAffected()
		}
	}
	return changed
}

// each visits the rows of a query, whose values are valid until the next.
func (s *statements) each(visit func(values []any), query string, args ...any) {
	statement := s.prepare(query)
	if s.err != nil {
		return
	}
	rows, err := statement.Query(args...)
	if s.err = err; err != nil {
		return
	}
	defer rows.Close()
	names, _ := rows.Columns()
	values, pointers := make([]any, len(names)), make([]any, len(names))
	for i := range values {
		pointers[i] = &values[i]
	}
	for s.err == nil && rows.Next() {
		if s.err = rows.Scan(pointers...); s.err == nil {
			visit(values)
		}
	}
	s.err = cmp.Or(s.err, rows.Err())
}
