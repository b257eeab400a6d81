// Package database holds history, schedules and the queue: in a SQLite file, or in PostgreSQL.
//
// One set of SQL serves both. Parameters are $1, $2 and so on; columns are TEXT, BIGINT, BOOLEAN or
// BYTEA; a time is a BIGINT of Unix milliseconds.
package database

import (
	"context"
	"database/sql"

	"github.com/jackc/pgx/v5/pgxpool"
)

// Querier is a DB or a transaction.
type Querier interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// DB is an open database with the current schema. On SQLite it has one connection, so whoever
// holds a transaction or open rows must not use the DB itself meanwhile.
type DB struct {
	*sql.DB
	// pool is nil on SQLite.
	pool *pgxpool.Pool
	// Name is the file, or the server and database. It holds no password.
	Name string
	// known is the last version of the schema that this program has.
	known int
}

// IsPostgres is false for SQLite.
func (db *DB) IsPostgres() bool { return db.pool != nil }

// ExecContext runs a statement outside any transaction.
func (db *DB) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	if err := db.checkVersion(ctx, db); err != nil {
		return nil, explain(err)
	}
	result, err := db.DB.ExecContext(ctx, query, args...)
	return result, explain(err)
}

// Transact commits what work did, unless it fails. On SQLite no other transaction runs meanwhile,
// in any process; on PostgreSQL others do, and each statement sees what they have committed.
func (db *DB) Transact(ctx context.Context, work func(*sql.Tx) error) error {
	return db.transact(ctx, db.BeginTx, work)
}

// Durably is Transact for what even a power cut must not undo.
func (db *DB) Durably(ctx context.Context, work func(*sql.Tx) error) error {
	if db.IsPostgres() {
		return db.Transact(ctx, work)
	}
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer func() { _, _ = conn.ExecContext(context.WithoutCancel(ctx), "PRAGMA synchronous = NORMAL") }()
	if _, err := conn.ExecContext(ctx, "PRAGMA synchronous = FULL"); err != nil {
		return err
	}
	return db.transact(ctx, conn.BeginTx, work)
}

// Now is SQL for the database's time, on which machines with different clocks agree.
func (db *DB) Now() string {
	if db.IsPostgres() {
		return "CAST(EXTRACT(EPOCH FROM clock_timestamp()) * 1000 AS BIGINT)"
	}
	return "CAST(unixepoch('subsec') * 1000 AS BIGINT)"
}

// SkipLocked ends a SELECT that locks its rows, and passes over those that others have locked.
func (db *DB) SkipLocked() string {
	if db.IsPostgres() {
		return " FOR UPDATE SKIP LOCKED"
	}
	return ""
}

func (db *DB) transact(ctx context.Context, begin func(context.Context, *sql.TxOptions) (*sql.Tx, error), work func(*sql.Tx) error) error {
	tx, err := begin(ctx, nil)
	if err != nil {
		return explain(err)
	}
	defer func() { _ = tx.Rollback() }()
	if err := db.checkVersion(ctx, tx); err != nil {
		return explain(err)
	}
	if err := work(tx); err != nil {
		return explain(err)
	}
	return explain(tx.Commit())
}

// Exclusively runs a change of schema while no other process does. work may use the DB.
func (db *DB) Exclusively(ctx context.Context, work func() error) error {
	if db.IsPostgres() {
		return underAdvisoryLock(ctx, db.pool, work)
	}
	return underFileLock(ctx, db.Name, work)
}

// Close ends every connection.
func (db *DB) Close() error {
	err := db.DB.Close()
	if db.IsPostgres() {
		db.pool.Close()
	}
	return err
}

// All runs a query and scans each row.
func All[T any](ctx context.Context, q Querier, scan func(*sql.Rows) (T, error), query string, args ...any) ([]T, error) {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	all := []T{}
	for rows.Next() {
		one, err := scan(rows)
		if err != nil {
			return nil, err
		}
		all = append(all, one)
	}
	return all, rows.Err()
}

// ScanText is for All, when the query has one column.
func ScanText(rows *sql.Rows) (text string, err error) {
	err = rows.Scan(&text)
	return text, err
}

// Changed reports whether a statement touched a row.
func Changed(result sql.Result, err error) (bool, error) {
	if err != nil {
		return false, err
	}
	count, err := result.RowsAffected()
	return count > 0, err
}
