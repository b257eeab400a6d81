package database

import (
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"apimemcp/internal/testsite"
)

func newSource(t *testing.T, url, dir string) *Source {
	source := &Source{URL: url, File: filepath.Join(dir, "a b#?%20.db")}
	t.Cleanup(func() { _ = source.Close() })
	return source
}

func open(t *testing.T, source *Source) *DB {
	t.Helper()
	db, err := source.Open(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return db
}

func execute(t *testing.T, q Querier, statement string, args ...any) {
	t.Helper()
	if _, err := q.ExecContext(t.Context(), statement, args...); err != nil {
		t.Fatal(err)
	}
}

func TestManyMakeOneDatabaseAtOnce(t *testing.T) {
	testsite.EachDatabase(t, func(t *testing.T, url string) {
		dir := t.TempDir()
		var openers sync.WaitGroup
		for range 6 {
			openers.Go(func() {
				if _, err := newSource(t, url, dir).Open(t.Context()); err != nil {
					t.Error(err)
				}
			})
		}
		openers.Wait()
		if version, err := versionOf(t.Context(), open(t, newSource(t, url, dir))); version != len(versions(migrations)) {
			t.Errorf("version %d, %v", version, err)
		}
	})
}

func TestAFailedTransactionLeavesNothing(t *testing.T) {
	testsite.EachDatabase(t, func(t *testing.T, url string) {
		db := open(t, newSource(t, url, t.TempDir()))
		execute(t, db, "CREATE TABLE pairs (a TEXT, b BYTEA)")
		execute(t, db, "INSERT INTO pairs VALUES ($2, $1)", []byte("007"), "kept")
		refusal := errors.New("no")
		err := db.Transact(t.Context(), func(tx *sql.Tx) error {
			execute(t, tx, "DELETE FROM pairs")
			return refusal
		})
		var a, b string
		_ = db.QueryRowContext(t.Context(), "SELECT a, b FROM pairs").Scan(&a, &b)
		if !errors.Is(err, refusal) || a != "kept" || b != "007" {
			t.Errorf("%v, %q, %q", err, a, b)
		}
	})
}

func TestTheFilesArePrivate(t *testing.T) {
	source := newSource(t, "", t.TempDir())
	if source.Exists() {
		t.Error("it exists before its first use")
	}
	open(t, source)
	for _, suffix := range []string{"", "-wal", "-shm"} {
		if info, err := os.Stat(source.File + suffix); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%q: %v, %v", suffix, info, err)
		}
	}
}

func TestNoErrorHoldsThePassword(t *testing.T) {
	_, server, _ := strings.Cut(testsite.Postgres(t).URL, "@")
	for _, url := range []string{
		"postgres://tester:hunter2@" + server, "postgres://tester:hunter2%zz@" + server,
		"postgres://tester:hunter2/x@" + server, "mysql://tester:hunter2@" + server,
	} {
		if _, err := newSource(t, url, "").Open(t.Context()); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", url, err)
		}
	}
}

func TestADatabaseOutlivesARestart(t *testing.T) {
	server := testsite.Postgres(t)
	source := newSource(t, server.URL, "")
	server.WhileStopped(t, func() {
		if _, err := source.Open(t.Context()); err == nil {
			t.Error("a stopped server answered")
		}
	})
	db := open(t, source)
	server.Restart(t)
	testsite.Eventually(t, "an answer", func() bool {
		_, err := versionOf(t.Context(), db)
		return err == nil
	})
}
