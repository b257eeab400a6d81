package vault

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"filippo.io/age"
)

// fresh returns an empty vault's folder and the path at which its key will be made.
func fresh(t *testing.T) (dir, keyFile string) {
	keyFile = filepath.Join(t.TempDir(), "config", "vault.key")
	t.Setenv(KeyVariable, keyFile)
	return filepath.Join(t.TempDir(), "vault"), keyFile
}

func notes(dir string) Shelf[string] { return Shelf[string]{Open(dir), "note"} }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func contents(t *testing.T, dir string) map[string]string {
	entries, err := os.ReadDir(dir)
	must(t, err)
	files := map[string]string{}
	for _, entry := range entries {
		data, _ := os.ReadFile(filepath.Join(dir, entry.Name()))
		files[entry.Name()] = string(data)
	}
	return files
}

func TestSecretsAreSealedAndPrivate(t *testing.T) {
	dir, keyFile := fresh(t)
	if secret, err := notes(dir).Get("a"); secret != nil || err != nil {
		t.Fatal(secret, err)
	}
	if _, err := os.Stat(keyFile); !errors.Is(err, fs.ErrNotExist) {
		t.Error("a read made a key")
	}
	name := "../" + strings.Repeat("long", 100)
	must(t, notes(dir).Put(name, "hunter2"))
	must(t, Shelf[string]{Open(dir), "notebook"}.Put(name, "other"))
	if all, err := notes(dir).All(); err != nil || len(all) != 1 || all[0] != "hunter2" {
		t.Error(all, err)
	}
	before := contents(t, dir)
	for file, text := range before {
		if info, _ := os.Stat(filepath.Join(dir, file)); info.Mode().Perm() != 0o600 || strings.Contains(text, "hunter2") {
			t.Errorf("%s: mode %v, %q", file, info.Mode(), text)
		}
	}
	if info, _ := os.Stat(keyFile); info.Mode().Perm() != 0o600 {
		t.Error("the key's mode is", info.Mode())
	}
	must(t, notes(dir).Put(name, "hunter2"))
	if !maps.Equal(before, contents(t, dir)) {
		t.Error("the same secret was written again")
	}
	for _, want := range []bool{true, false} {
		if found, err := notes(dir).Delete(name); found != want || err != nil {
			t.Error(found, err)
		}
	}
}

func TestALostOrWrongKeyDestroysNothing(t *testing.T) {
	dir, keyFile := fresh(t)
	must(t, notes(dir).Put("a", "hunter2"))
	right, _ := os.ReadFile(keyFile)
	must(t, os.Remove(keyFile))
	other, _ := age.GenerateX25519Identity()
	before := contents(t, dir)
	for setting, want := range map[string]string{
		keyFile:            "its key is missing",
		other.String():     "sealed with another key than the one in " + KeyVariable,
		string(right[:40]): "does not hold one valid age key",
		string(right[16:]): "must be an age key",
	} {
		t.Setenv(KeyVariable, setting)
		_, err := notes(dir).Get("a")
		for _, err := range []error{err, notes(dir).Put("a", "new"), notes(dir).Put("b", "new")} {
			if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), string(right[20:30])) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
	}
	if _, err := os.Stat(keyFile); err == nil || !maps.Equal(before, contents(t, dir)) {
		t.Error("a key was made, or the vault changed")
	}
	t.Setenv(KeyVariable, "\ufeff# a comment\r\n"+strings.TrimSpace(string(right))+"\r\n")
	if secret, err := notes(dir).Get("a"); err != nil || *secret != "hunter2" {
		t.Error(secret, err)
	}
}

func TestADamagedFileSpoilsOnlyItself(t *testing.T) {
	dir, _ := fresh(t)
	shelf := notes(dir)
	must(t, errors.Join(shelf.Put("a", "1"), shelf.Put("b", "2")))
	must(t, os.Truncate(shelf.file("a"), 20))
	must(t, notes(dir).Put("c", "3"))
	if all, err := shelf.All(); len(all) != 2 || err == nil || !strings.Contains(err.Error(), shelf.file("a")+" is damaged") {
		t.Error(all, err)
	}
}

func TestTheKeySealsOtherData(t *testing.T) {
	dir, _ := fresh(t)
	key, err := Open(dir).Key()
	must(t, err)
	sealed, err := key.Seal([]byte("payload"))
	must(t, err)
	if plain, err := key.Open(sealed); err != nil || string(plain) != "payload" || bytes.Contains(sealed, plain) {
		t.Error(plain, err)
	}
	dir, _ = fresh(t)
	other, err := Open(dir).Key()
	must(t, err)
	if _, err := other.Open(sealed); !errors.Is(err, ErrWrongKey) {
		t.Error(err)
	}
}

func TestProcessesShareOneKeyAndLoseNoUpdate(t *testing.T) {
	const processes, updates, dirVariable = 4, 20, "VAULT_TEST_DIR"
	if dir := os.Getenv(dirVariable); dir != "" {
		for range updates {
			must(t, notes(dir).Update("tally", func(tally *string) *string {
				if tally == nil {
					return new("|")
				}
				return new(*tally + "|")
			}))
		}
		return
	}
	dir, _ := fresh(t)
	t.Setenv(dirVariable, dir)
	var group sync.WaitGroup
	for range processes {
		group.Go(func() {
			if output, err := exec.Command(os.Args[0], "-test.run", t.Name()).CombinedOutput(); err != nil {
				t.Errorf("%v: %s", err, output)
			}
		})
	}
	group.Wait()
	if tally, err := notes(dir).Get("tally"); err != nil || len(*tally) != processes*updates {
		t.Error(tally, err)
	}
}
