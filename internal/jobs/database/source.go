package database

import (
	"context"
	"errors"
	"sync"
)

// ErrClosed is what a Source gives after Close.
var ErrClosed = errors.New("the database has been closed")

// Source opens a database on first use, and tries again after a failure.
type Source struct {
	// URL names a PostgreSQL database. If it is empty, File is used.
	URL string
	// File is the path of a SQLite database, which need not exist.
	File string
	// Prepare, if set, is called before File is made.
	Prepare func() error

	mu     sync.Mutex
	db     *DB
	closed bool
}

// Open returns the same DB to every caller.
func (s *Source) Open(ctx context.Context) (*DB, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, ErrClosed
	}
	if s.db != nil {
		return s.db, nil
	}
	db, err := s.connect(ctx)
	if err != nil {
		return nil, err
	}
	if err := db.migrate(ctx, migrations); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	s.db = db
	return db, nil
}

func (s *Source) connect(ctx context.Context) (*DB, error) {
	if s.URL != "" {
		return connectPostgres(ctx, s.URL)
	}
	return connectSQLite(s.File, s.Prepare)
}

// Exists is false if Open would have to make a file, so that there is nothing to read yet.
func (s *Source) Exists() bool {
	return s.URL != "" || fileExists(s.File)
}

// Close closes the DB if it was opened.
func (s *Source) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	db := s.db
	if s.db, s.closed = nil, true; db == nil {
		return nil
	}
	return db.Close()
}
