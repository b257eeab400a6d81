package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// An immediate transaction waits its turn, where one that began as a read would fail on its first write.
const sqliteSettings = "_txlock=immediate&_pragma=busy_timeout(10000)&_pragma=synchronous(NORMAL)&_pragma=journal_size_limit(16777216)"

func connectSQLite(file string, prepare func() error) (*DB, error) {
	if !fileExists(file) {
		if err := createPrivate(file, prepare); err != nil {
			return nil, fmt.Errorf("cannot make the database: %w", err)
		}
	}
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(file), "/"), RawQuery: sqliteSettings}
	connector, err := sqlite.NewConnector(address.String())
	if err != nil {
		return nil, err
	}
	pool := sql.OpenDB(reusing{connector, damageable(file)})
	pool.SetMaxOpenConns(1)
	return &DB{DB: pool, Name: file}, nil
}

// createPrivate makes the empty file, whose mode SQLite gives to the files beside it. It does not
// open one that exists: closing that would drop the locks that this process holds on it.
func createPrivate(file string, prepare func() error) error {
	if prepare != nil {
		if err := prepare(); err != nil {
			return err
		}
	}
	created, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if os.IsExist(err) {
		return nil
	} else if err != nil {
		return err
	}
	return created.Close()
}

func fileExists(file string) bool {
	_, err := os.Stat(file)
	return err == nil
}

func underFileLock(ctx context.Context, file string, work func() error) error {
	lock := flock.New(file + ".lock")
	if _, err := lock.TryLockContext(ctx, 2*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	return work()
}

// primaryCode masks the details of one of SQLite's codes.
const primaryCode = 0xff

// damageable is the path of a SQLite file.
type damageable string

func (file damageable) explain(err error) error {
	failure, ok := errors.AsType[*sqlite.Error](err)
	if !ok || (failure.Code()&primaryCode != sqlite3.SQLITE_CORRUPT && failure.Code()&primaryCode != sqlite3.SQLITE_NOTADB) {
		return err
	}
	return fmt.Errorf("the database is damaged (%w). Stop every apimemcp that uses it, and move %s away with any -wal and -shm file beside it. "+
		"A new one is then made: templates, logins and the schedules in jobs.json stay, while the history and the queue start empty", err, file)
}

// explain adds the cause and the remedy to SQLite's few words for a file that it cannot write.
func explain(err error) error {
	failure, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return err
	}
	switch failure.Code() & primaryCode {
	case sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR:
		return fmt.Errorf("the workspace's disk is full or failing (%w); free some space and try again", err)
	case sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM:
		return fmt.Errorf("the workspace cannot be written (%w); check its permissions, or choose another with --workspace", err)
	}
	return err
}
