package database

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
)

// A version of the schema is all the files migrations/<three digits>_*.sql with its number.
// One that has been released is never edited. A change to the JSON in a column needs a version
// too, even one without statements, since that is what stops older processes.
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

func versionOf(ctx context.Context, q Querier) (version int, err error) {
	err = q.QueryRowContext(ctx, "SELECT COALESCE(MAX(version), 0) FROM schema_version").Scan(&version)
	return version, err
}

// ErrNewer is wrapped by the error for a database that a later apimemcp has upgraded.
var ErrNewer = errors.New("upgrade apimemcp, or restart it if you have")

// checkVersion comes before every write, since a server may outlive an upgrade by weeks. It would
// otherwise fail the runs that newer processes queue, and drop what they add to a schedule.
func (db *DB) checkVersion(ctx context.Context, q Querier) error {
	found, err := versionOf(ctx, q)
	if found > db.known {
		return fmt.Errorf("the database %s has schema version %d, and this apimemcp knows only %d, so it changes nothing there; %w", db.Name, found,
			db.known, ErrNewer)
	}
	return err
}

func (db *DB) migrate(ctx context.Context, files fs.FS) error {
	known := versions(files)
	db.known = len(known)
	if found, err := versionOf(ctx, db); err != nil || found < db.known {
		if err := db.Exclusively(ctx, func() error { return db.upgrade(ctx, files, known) }); err != nil {
			return fmt.Errorf("cannot open the database %s: %w", db.Name, err)
		}
	}
	return db.checkVersion(ctx, db)
}

// upgrade applies each missing version whole or not at all.
func (db *DB) upgrade(ctx context.Context, files fs.FS, known [][]string) error {
	setup := "CREATE TABLE IF NOT EXISTS schema_version (version BIGINT PRIMARY KEY)"
	if !db.IsPostgres() {
		// The file keeps this mode. Two processes that set it at once would not wait for each other.
		setup = "PRAGMA journal_mode = WAL; " + setup
	}
	if _, err := db.DB.ExecContext(ctx, setup); err != nil {
		return explain(err)
	}
	done, err := versionOf(ctx, db)
	for ; err == nil && done < len(known); done++ {
		err = db.Transact(ctx, func(tx *sql.Tx) error { return apply(ctx, tx, files, known[done], done+1) })
	}
	return err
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
