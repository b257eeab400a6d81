package database

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
	"io/fs"
)

// A version of the schema is all the files migrations/<three digits>_*.sql with its number.
// One that has been released is never edited.
//
//go:embed migrations/*.sql
var migrations embed.FS

// versions lists the files of each version, from the first.
func versions(files fs.FS) (all [][]string) {
	for {
		names, _ := fs.Glob(files, fmt.Sprintf("migrations/%03d_*.sql", len(all)+1))
		if names == nil {
			return all
		}
		all = append(all, names)
	}
}

// Version is that of the database's schema.
func (db *DB) Version(ctx context.Context) (version int, err error) {
	err = db.QueryRowContext(ctx, "SELECT COALESCE(MAX(version), 0) FROM schema_version").Scan(&version)
	return version, err
}

func (db *DB) migrate(ctx context.Context, files fs.FS) error {
	known := versions(files)
	found, err := db.Version(ctx)
	if err != nil || found < len(known) {
		err = db.Exclusively(ctx, func() (err error) {
			found, err = db.upgrade(ctx, files, known)
			return err
		})
	}
	if err != nil {
		return fmt.Errorf("cannot open the database %s: %w", db.Name, err)
	}
	if found > len(known) {
		return fmt.Errorf("the database %s has schema version %d, and this apimemcp knows only %d; nothing was changed: upgrade apimemcp", db.Name, found, len(known))
	}
	return nil
}

// upgrade applies each missing version whole or not at all, and returns the version that it found.
func (db *DB) upgrade(ctx context.Context, files fs.FS, known [][]string) (found int, err error) {
	setup := "CREATE TABLE IF NOT EXISTS schema_version (version BIGINT PRIMARY KEY)"
	if !db.IsPostgres() {
		// The file keeps this mode. Two processes that set it at once would not wait for each other.
		setup = "PRAGMA journal_mode = WAL; " + setup
	}
	if _, err := db.ExecContext(ctx, setup); err != nil {
		return 0, err
	}
	found, err = db.Version(ctx)
	for done := found; err == nil && done < len(known); done++ {
		err = db.Transact(ctx, func(tx *sql.Tx) error { return apply(ctx, tx, files, known[done], done+1) })
	}
	return found, err
}

func apply(ctx context.Context, tx *sql.Tx, files fs.FS, names []string, version int) error {
	for _, name := range names {
		statements, err := fs.ReadFile(files, name)
		if err == nil {
			_, err = tx.ExecContext(ctx, string(statements))
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	_, err := tx.ExecContext(ctx, "INSERT INTO schema_version VALUES ($1)", version)
	return err
}
