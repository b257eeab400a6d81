package workspace

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"apimemcp/runtime/template"
)

func wantPrevious(t *testing.T, w *Workspace, id, want string) {
	t.Helper()
	if got, err := w.Previous(id); got != want || err != nil {
		t.Errorf("the previous script of %s is %q, %v; want %q", id, got, err, want)
	}
}

func TestReplaceAndRemoveKeepThePreviousScript(t *testing.T) {
	w := workspaceWith(t)
	put(t, w, newEntry("shop"), "one")
	put(t, w, newEntry("shop"), "two")
	wantFile(t, w, "templates/shop.js", "two")
	wantPrevious(t, w, "shop", "one")
	wantPrivate(t, w.Path(PreviousPath("shop")))

	before := tree(t, w)
	put(t, w, newEntry("shop"), "two")
	if !maps.Equal(before, tree(t, w)) {
		t.Error("putting the same template again changed a file")
	}
	wantAbsent(t, w, ".apimemcp/kept")

	remove(t, w, "shop")
	wantAbsent(t, w, "templates/shop.js")
	wantFile(t, w, manifestPath, "{}\n")
	wantPrevious(t, w, "shop", "two")
	if err := w.Update(func(tx *Tx) error { return tx.Remove("shop") }); !errors.Is(err, ErrNotFound) {
		t.Errorf("removing it again: %v", err)
	}
}

func TestFailedUpdateChangesNothing(t *testing.T) {
	w := workspaceWith(t)
	must(t, register(w, "shop", "1"))
	before, refusal := tree(t, w), errors.New("no")
	err := w.Update(func(tx *Tx) error {
		entry, _, err := tx.Load("shop")
		entry.Description = "2"
		must(t, errors.Join(err, tx.Put(entry, "2"), tx.Put(newEntry("other"), "3"), tx.RemoveGenerated("apis/shop.mjs")))
		if _, source, _ := tx.Load("shop"); source != "2" || len(tx.Entries()) != 2 {
			t.Error("the transaction does not see its own changes")
		}
		return refusal
	})
	if entry, _ := load(t, w, "shop"); !errors.Is(err, refusal) || entry.Description != "1" || !maps.Equal(before, tree(t, w)) {
		t.Errorf("error %v, entry %+v", err, entry)
	}
}

func TestProofsBelongToOneScript(t *testing.T) {
	w := workspaceWith(t)
	prove := func(e *Entry) {
		e.Example, e.LastVerified = &template.Example{URL: "http://shop.test/"}, &Verification{Success: true}
	}
	want := func(when string, proved bool) {
		t.Helper()
		if e, _ := load(t, w, "shop"); (e.Example != nil) != proved || (e.LastVerified != nil) != proved {
			t.Errorf("%s: example %v, verification %v", when, e.Example, e.LastVerified)
		}
	}
	put(t, w, newEntry("shop"), "a\nb")
	first, _ := load(t, w, "shop")
	edit(t, w, "shop", "", prove)
	if proved, _ := load(t, w, "shop"); proved.UpdatedAt != first.UpdatedAt {
		t.Error("a proof changed updatedAt")
	}
	write(t, w, "templates/shop.js", "\ufeffa\r\nb")
	want("saved with a BOM and CRLF", true)
	write(t, w, "templates/shop.js", "edited")
	want("edited by hand", false)
	write(t, w, "templates/shop.js", "a\nb")
	want("edit undone", true)
	edit(t, w, "shop", "new", prove)
	want("replaced with new proofs", true)
	edit(t, w, "shop", "newer", func(*Entry) {})
	want("replaced", false)

	w = inherited(t, inheritedManifest)
	edit(t, w, "zoo", "new", func(*Entry) {})
	if entry, _ := load(t, w, "zoo"); entry.LastVerified != nil {
		t.Error("an entry without a hash kept its proof")
	}
}

func TestScriptPathReachesOnlyScripts(t *testing.T) {
	outside := workspaceWith(t, "secret.js", "secret")
	for _, scriptPath := range []string{
		outside.Path("secret.js"), "../secret.js", `templates\..\..\secret.js`, `C:\secret.js`, "templates/link.js", "templates/out/secret.js",
		"templates/manifest.json", "templates/Saved-Cookies.json", "templates/jobs.json", ".env", ".apimemcp/state/a.js", "package.json", "",
	} {
		w := workspaceWith(t, "../secret.js", "secret", "templates/jobs.json", "secret", "templates/Saved-Cookies.json", "secret", "package.json", "secret",
			".env", "secret",
			manifestPath, fmt.Sprintf(`{"a": {"domainPattern": "a.test", "kind": "action-sequence", "scriptPath": %q}, "b": {"domainPattern": "a.test", `+
				`"scriptPath": %[1]q}}`, scriptPath))
		must(t, os.Symlink(outside.Path("secret.js"), w.Path("templates/link.js")))
		must(t, os.Symlink(outside.root, w.Path("templates/out")))
		for _, id := range []string{"a", "b"} {
			if _, source, err := w.Load(id); !errors.Is(err, ErrBroken) {
				t.Errorf("%s gave %q, %v", scriptPath, source, err)
			}
		}
		put(t, w, newEntry("b"), "new")
		remove(t, w, "a")
		wantScript(t, w, "b", "new")
		wantAbsent(t, w, ".apimemcp/previous")
		wantFile(t, outside, "secret.js", "secret")
		for _, path := range []string{"../secret.js", "templates/jobs.json", "templates/Saved-Cookies.json", "package.json", ".env"} {
			wantFile(t, w, path, "secret")
		}
	}
}

func TestTemplatesFolderMayBeALink(t *testing.T) {
	w := workspaceWith(t, "README.md", "")
	must(t, os.Symlink(t.TempDir(), w.Path(templatesDir)))
	put(t, w, newEntry("shop"), "1")
	wantScript(t, w, "shop", "1")
}

func TestOtherEntriesKeepTheirScripts(t *testing.T) {
	entry := func(id, scriptPath string) string {
		return fmt.Sprintf(`%q: {"domainPattern": "a.test", "scriptPath": %q}`, id, scriptPath)
	}
	w := workspaceWith(t, "templates/a.js", "shared", "lib/d.js", "library", manifestPath, "{"+strings.Join([]string{
		entry("a", "templates/a.js"), entry("b", `templates\a.js`), entry("c", "templates/a.js"), entry("d", "lib/d.js"),
	}, ",")+"}")
	put(t, w, newEntry("a"), "own")
	remove(t, w, "c")
	wantScript(t, w, "a", "own")
	wantScript(t, w, "b", "shared")

	wantScript(t, w, "d", "library")
	put(t, w, newEntry("d"), "new")
	wantFile(t, w, "lib/d.js", "library")
	wantFile(t, w, "templates/d.js", "new")
}

func TestPutKeepsAnUnrelatedFile(t *testing.T) {
	w := workspaceWith(t, "templates/shop.js", "draft", "templates/same.js", "same")
	var kept []string
	must(t, w.Update(func(tx *Tx) error {
		defer func() { kept = tx.Kept() }()
		return errors.Join(tx.Put(newEntry("shop"), "new"), tx.Put(newEntry("same"), "same"))
	}))
	if len(kept) != 1 {
		t.Fatalf("kept %v", kept)
	}
	wantFile(t, w, kept[0], "draft")
	wantScript(t, w, "shop", "new")
}

func TestKindsAndIDs(t *testing.T) {
	w := inherited(t, inheritedManifest)
	edit(t, w, "order", "", func(e *Entry) { e.Description = "orders" })
	wantFile(t, w, "templates/order.json", `{"steps":[]}`)
	edit(t, w, "order", "a script", func(e *Entry) { e.Kind = "" })
	wantFile(t, w, "templates/order.js", "a script")
	wantAbsent(t, w, "templates/order.json")
	wantPrevious(t, w, "order", `{"steps":[]}`)

	steps := newEntry("manifest")
	steps.Kind = "action-sequence"
	put(t, w, steps, "[]")
	wantFile(t, w, "templates/manifest.steps.json", "[]")
	for _, id := range []string{"", "../x", `a\b`, ".hidden", `a"b`, "Zoo", strings.Repeat("a", 300)} {
		wantError(t, w.Update(func(tx *Tx) error { return tx.Put(newEntry(id), "1") }), "cannot store")
	}
}

func TestMissingScriptCanBeMended(t *testing.T) {
	w := inherited(t, inheritedManifest)
	must(t, os.Remove(w.Path("templates/zoo.js")))
	_, _, err := w.Load("zoo")
	wantError(t, err, "zoo.js", "its script is missing")
	put(t, w, newEntry("zoo"), "again")
	wantScript(t, w, "zoo", "again")
}

func TestGeneratedFiles(t *testing.T) {
	w := workspaceWith(t, "apis/notes.md", "mine", "apis/README.md", "mine", "apis/b/extra.go", "mine", "apis/node_modules/x/a.mjs", marker)
	must(t, errors.Join(register(w, "a", "1"), register(w, "b", "1")))
	files, err := w.GeneratedFiles()
	if want := []string{"apis/a/main.go", "apis/a.mjs", "apis/b/main.go", "apis/b.mjs"}; err != nil || !slices.Equal(files, want) {
		t.Fatalf("got %v, %v", files, err)
	}

	before, _ := os.Stat(w.Path("apis/a.mjs"))
	must(t, register(w, "a", "1"))
	if after, _ := os.Stat(w.Path("apis/a.mjs")); !os.SameFile(before, after) {
		t.Error("equal bytes were written again")
	}
	must(t, w.Update(func(tx *Tx) error {
		wantError(t, tx.WriteGenerated("apis/README.md", []byte(marker)), "README.md was not generated by apimemcp")
		wantError(t, tx.WriteGenerated("apis/../go.mod", []byte(marker)), "not a path under apis/")
		for _, path := range append(files, "apis/notes.md", "apis/absent.md") {
			must(t, tx.RemoveGenerated(path))
		}
		return nil
	}))
	wantAbsent(t, w, "apis/a")
	wantAbsent(t, w, "apis/b/main.go")
	for _, path := range []string{"apis/notes.md", "apis/README.md", "apis/b/extra.go"} {
		wantFile(t, w, path, "mine")
	}
}

func TestFilesOfAPImeMCPAreKeptAndReplaced(t *testing.T) {
	w := inherited(t, inheritedManifest)
	old := []string{"apis/zoo.mjs", "apis/README.md", "apis/order.md"}
	for _, path := range append(old, "apis/other.md") {
		write(t, w, path, "old "+path)
	}
	var kept []string
	must(t, w.Update(func(tx *Tx) error {
		defer func() { kept = tx.Kept() }()
		wantError(t, tx.WriteGenerated("apis/other.md", []byte(marker)), "not generated")
		return errors.Join(tx.Put(newEntry("zoo"), "new"), tx.Remove("order"),
			tx.WriteGenerated(old[0], []byte(marker)), tx.WriteGenerated(old[1], []byte(marker)), tx.RemoveGenerated(old[2]))
	}))
	wantFile(t, w, old[0], marker)
	wantAbsent(t, w, old[2])
	for i, path := range old {
		wantFile(t, w, kept[i], "old "+path)
		wantPrivate(t, w.Path(kept[i]))
	}
}
