package database

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"

	"apimemcp/runtime/fault"
)

const (
	connectTimeout = 5 * time.Second
	// schemaLock is the number of our advisory lock: "apimemcp" in ASCII.
	schemaLock int64 = 0x6170696d656d6370
)

func connectPostgres(ctx context.Context, rawURL string) (*DB, error) {
	rawURL = strings.TrimSpace(rawURL)
	config, err := pgxpool.ParseConfig(rawURL)
	// The parser's error quotes the URL, and cannot tell where the password of a malformed one is.
	if err != nil || !strings.HasPrefix(rawURL, "postgres") {
		return nil, fault.New(fault.InvalidInput, "The database URL must be like postgres://user:password@host:5432/name, with special characters "+
			"percent-encoded and any certificate files readable. Leave it out to use SQLite.")
	}
	server := config.ConnConfig
	server.ConnectTimeout = cmp.Or(server.ConnectTimeout, connectTimeout)
	// A named statement lives in one server connection, and a pooler in transaction mode gives each transaction another.
	if !strings.Contains(rawURL, "default_query_exec_mode") {
		server.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}
	pool, err := pgxpool.NewWithConfig(context.WithoutCancel(ctx), config)
	if err != nil {
		return nil, err
	}
	db := &DB{DB: stdlib.OpenDBFromPool(pool), pool: pool, Name: fmt.Sprintf("%s:%d/%s", server.Host, server.Port, server.Database)}
	if err := pool.Ping(ctx); err != nil {
		_ = db.Close()
		return nil, fmt.Errorf("cannot reach the database %s: %w", db.Name, err)
	}
	return db, nil
}

// underAdvisoryLock holds the lock on a connection outside the pool, which work may need all of.
func underAdvisoryLock(ctx context.Context, pool *pgxpool.Pool, work func() error) error {
	holder, err := pgx.ConnectConfig(ctx, pool.Config().ConnConfig)
	if err != nil {
		return err
	}
	defer holder.Close(context.WithoutCancel(ctx))
	for {
		if locked, err := tryLocked(ctx, holder, work); locked || err != nil {
			return err
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// tryLocked does not wait in the database: behind a pooler, those who did could take every connection from the one who works.
func tryLocked(ctx context.Context, holder *pgx.Conn, work func() error) (locked bool, err error) {
	err = pgx.BeginFunc(ctx, holder, func(tx pgx.Tx) error {
		if err := tx.QueryRow(ctx, "SELECT pg_try_advisory_xact_lock($1)", schemaLock).Scan(&locked); err != nil || !locked {
			return err
		}
		return work()
	})
	return locked, err
}
