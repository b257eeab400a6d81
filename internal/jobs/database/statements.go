package database

import (
	"context"
	"database/sql/driver"
	"errors"
	"strings"
)

// maxIdleStatements is about twice what a busy worker uses.
const maxIdleStatements = 96

// reusing makes SQLite connections that compile each statement once.
// Compiling them anew took a third of a worker's time.
// They also explain a damaged file, since every statement passes through them.
type reusing struct {
	driver.Connector
	file damageable
}

type sqliteConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.SessionResetter
	driver.Validator
}

type statement interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

func (r reusing) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := r.Connector.Connect(ctx)
	if err != nil {
		return nil, r.file.explain(err)
	}
	return &reusingConn{conn.(sqliteConn), map[string]statement{}, r.file}, nil
}

// reusingConn needs no lock, since database/sql holds one.
type reusingConn struct {
	sqliteConn
	idle map[string]statement
	file damageable
}

func (c *reusingConn) BeginTx(ctx context.Context, options driver.TxOptions) (driver.Tx, error) {
	tx, err := c.sqliteConn.BeginTx(ctx, options)
	return tx, c.file.explain(err)
}

func (c *reusingConn) take(ctx context.Context, query string) (statement, error) {
	if known, ok := c.idle[query]; ok {
		delete(c.idle, query)
		return known, nil
	}
	prepared, err := c.PrepareContext(ctx, query)
	if err != nil {
		return nil, c.file.explain(err)
	}
	return prepared.(statement), nil
}

func (c *reusingConn) giveBack(query string, used statement) {
	// Some pragmas act when they are compiled.
	if _, has := c.idle[query]; has || strings.HasPrefix(query, "PRAGMA") {
		_ = used.Close()
		return
	}
	for other, evicted := range c.idle {
		if len(c.idle) < maxIdleStatements {
			break
		}
		delete(c.idle, other)
		_ = evicted.Close()
	}
	c.idle[query] = used
}

func (c *reusingConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	taken, err := c.take(ctx, query)
	if err != nil {
		return nil, err
	}
	defer c.giveBack(query, taken)
	result, err := taken.ExecContext(ctx, args)
	return result, c.file.explain(err)
}

func (c *reusingConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	taken, err := c.take(ctx, query)
	if err != nil {
		return nil, err
	}
	rows, err := taken.QueryContext(ctx, args)
	if err != nil {
		_ = taken.Close()
		return nil, c.file.explain(err)
	}
	return reusedRows{rows, c.file, func() { c.giveBack(query, taken) }}, nil
}

func (c *reusingConn) Close() (err error) {
	for _, idle := range c.idle {
		err = errors.Join(err, idle.Close())
	}
	clear(c.idle)
	return errors.Join(err, c.sqliteConn.Close())
}

type reusedRows struct {
	driver.Rows
	file   damageable
	closed func()
}

func (r reusedRows) Next(row []driver.Value) error { return r.file.explain(r.Rows.Next(row)) }

func (r reusedRows) Close() error {
	defer r.closed()
	return r.Rows.Close()
}
