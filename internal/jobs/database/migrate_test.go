package database

import (
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"apimemcp/internal/testsite"
)

// firstVersion makes a database as the first release left it. Its file is never edited.
func firstVersion(t *testing.T, source *Source) *DB {
	db, err := source.connect(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	if err := db.migrate(t.Context(), os.DirFS("testdata/first")); err != nil {
		t.Fatal(err)
	}
	return db
}

// plus is our migrations, and one more version.
func plus(t *testing.T, statements string) fs.FS {
	files := fstest.MapFS{}
	known := versions(migrations)
	for _, name := range slices.Concat(known...) {
		text, err := migrations.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		files[name] = &fstest.MapFile{Data: text}
	}
	files[fmt.Sprintf("migrations/%03d_next.sql", len(known)+1)] = &fstest.MapFile{Data: []byte(statements)}
	return files
}

func texts(t *testing.T, db *DB, query string) []string {
	t.Helper()
	all, err := All(t.Context(), db, ScanText, query)
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func schemaOf(t *testing.T, db *DB) []string {
	if db.IsPostgres() {
		return texts(t, db, "SELECT concat_ws(' ', table_name, column_name, data_type, is_nullable, column_default) FROM information_schema.columns "+
			"WHERE table_schema = 'public' UNION SELECT indexdef FROM pg_indexes WHERE schemaname = 'public' ORDER BY 1")
	}
	return texts(t, db, "SELECT m.name || ' ' || c.name || ' ' || c.type FROM sqlite_schema m, pragma_table_info(m.name) c "+
		"UNION SELECT sql FROM sqlite_schema WHERE type = 'index' AND sql IS NOT NULL ORDER BY 1")
}

func TestTheFirstVersionBecomesTheCurrentOneWithItsRows(t *testing.T) {
	testsite.EachDatabase(t, func(t *testing.T, url string) {
		source, freshURL := newSource(t, url, t.TempDir()), ""
		if firstVersion(t, source); url != "" {
			freshURL = testsite.Postgres(t).URL
		}
		db := open(t, source)
		if got, want := schemaOf(t, db), schemaOf(t, open(t, newSource(t, freshURL, t.TempDir()))); !slices.Equal(got, want) {
			t.Errorf("a released migration was edited; add a new one:\n got %q\nwant %q", got, want)
		}
		const rows = "SELECT id || ' ' || state FROM runs UNION SELECT template_id || ' ' || runs FROM run_totals UNION SELECT id FROM schedules ORDER BY 1"
		if got := strings.Join(texts(t, db, rows), ", "); got != "daily, r1 succeeded, r2 outcome_unknown, shop 2" {
			t.Error(got)
		}
	})
}

func TestAVersionIsAppliedWholeOrNotAtAll(t *testing.T) {
	testsite.EachDatabase(t, func(t *testing.T, url string) {
		db := firstVersion(t, newSource(t, url, t.TempDir()))
		const change = "ALTER TABLE runs ADD COLUMN note TEXT NOT NULL DEFAULT 'new';"
		if err := db.migrate(t.Context(), plus(t, change+"DELETE FROM runs; DELETE FROM absent;")); err == nil {
			t.Fatal("a bad migration passed")
		}
		for range 2 {
			if err := db.migrate(t.Context(), plus(t, change)); err != nil {
				t.Fatal(err)
			}
		}
		if got := texts(t, db, "SELECT note FROM runs"); !slices.Equal(got, []string{"new", "new"}) {
			t.Error(got)
		}
	})
}

// countAgain would show in the rows if it ran twice.
const countAgain = "ALTER TABLE run_totals ADD COLUMN upgrades BIGINT NOT NULL DEFAULT 0; UPDATE run_totals SET upgrades = upgrades + 1, runs = runs + 10"

// upgradeOnCue is a later apimemcp that says when it has connected, and opens the database once its stdin ends.
func upgradeOnCue(t *testing.T, source *Source) {
	db, err := source.connect(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	fmt.Print(".")
	_, _ = io.ReadAll(os.Stdin)
	if err := db.migrate(t.Context(), plus(t, countAgain)); err != nil {
		t.Fatal(err)
	}
}

func TestProcessesUpgradeOnceAndAnOlderOneStopsWriting(t *testing.T) {
	if dir := os.Getenv("UPGRADE_DIR"); dir != "" {
		upgradeOnCue(t, newSource(t, os.Getenv("UPGRADE_URL"), dir))
		return
	}
	test := t.Name()
	testsite.EachDatabase(t, func(t *testing.T, url string) {
		dir := t.TempDir()
		older := firstVersion(t, newSource(t, url, dir))
		var cues []io.Closer
		waits := map[*exec.Cmd]io.Reader{}
		for range 3 {
			newer := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+test+"$")
			newer.Env = append(os.Environ(), "UPGRADE_DIR="+dir, "UPGRADE_URL="+url)
			cue, _ := newer.StdinPipe()
			output, _ := newer.StdoutPipe()
			if err := newer.Start(); err != nil {
				t.Fatal(err)
			}
			_, _ = output.Read(make([]byte, 1))
			cues, waits[newer] = append(cues, cue), output
		}
		for _, cue := range cues {
			_ = cue.Close()
		}
		for newer, output := range waits {
			if said, _ := io.ReadAll(output); newer.Wait() != nil {
				t.Errorf("%s", said)
			}
		}

		const forget = "DELETE FROM run_totals"
		work := func(tx *sql.Tx) error {
			execute(t, tx, forget)
			return nil
		}
		_, execErr := older.ExecContext(t.Context(), forget)
		_, openErr := newSource(t, url, dir).Open(t.Context())
		for i, err := range []error{execErr, older.Transact(t.Context(), work), older.Durably(t.Context(), work), openErr} {
			if !errors.Is(err, ErrNewer) {
				t.Errorf("%d: %v", i, err)
			}
		}
		if got := texts(t, older, "SELECT runs || ' ' || upgrades FROM run_totals"); !slices.Equal(got, []string{"12 1"}) {
			t.Error(got)
		}
	})
}
