package workspace

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"apimemcp/runtime/template"
)

const inheritedManifest = `{
  "zoo": {
    "templateId": "zoo",
    "views": 12345678901234567890.10,
    "domainPattern": "zoo.test",
    "scriptPath": "templates\\zoo.js",
    "readySelector": "ul > li",
    "createdAt": "2026-01-02T06:13:23.856Z",
    "updatedAt": "2026-01-02T06:13:23.856Z",
    "lastVerified": {
      "success": true,
      "timestamp": "2026-01-02T06:15:09.205Z",
      "by": "caf\u00e9"
    }
  },
  "order": {"templateId": "order", "domainPattern": "a.test", "scriptPath": "templates/order.json", "kind": "action-sequence"}
}
`

func inherited(t *testing.T, manifest string) *Workspace {
	return workspaceWith(t, manifestPath, manifest, "templates/zoo.js", "document.title", "templates/order.json", `{"steps":[]}`)
}

func TestRewriteTouchesOnlyWhatChanged(t *testing.T) {
	for name, style := range map[string]*strings.Replacer{
		"plain": strings.NewReplacer(),
		"CRLF":  strings.NewReplacer("\n", "\r\n"),
		"tabs":  strings.NewReplacer("  ", "\t"),
	} {
		t.Run(name, func(t *testing.T) {
			w := inherited(t, style.Replace(inheritedManifest))
			edit(t, w, "zoo", "", func(e *Entry) { e.ReadySelector, e.Description = "", "<cats> & dogs" })
			entry, _ := load(t, w, "zoo")
			if _, err := time.Parse("2006-01-02T15:04:05.000Z", entry.UpdatedAt); err != nil || entry.UpdatedAt == entry.CreatedAt {
				t.Errorf("updatedAt is %q", entry.UpdatedAt)
			}
			wantFile(t, w, manifestPath, style.Replace(strings.NewReplacer(
				`    "readySelector": "ul > li",`+"\n", "",
				`"updatedAt": "2026-01-02T06:13:23.856Z"`, `"updatedAt": "`+entry.UpdatedAt+`"`,
				"    }\n", "    },\n    \"description\": \"<cats> & dogs\",\n    \"scriptHash\": \""+entry.ScriptHash+"\"\n",
			).Replace(inheritedManifest)))
		})
	}
}

func TestUnknownFieldsSurviveAFreshEntry(t *testing.T) {
	w := inherited(t, inheritedManifest)
	put(t, w, newEntry("zoo"), "2")
	put(t, w, newEntry("added"), "3")
	text := read(t, w, manifestPath)
	if !strings.Contains(text, "12345678901234567890.10") || !strings.Contains(text, `"createdAt": "2026-01-02T06:13:23.856Z"`) ||
		strings.Contains(text, "readySelector") {
		t.Error(text)
	}
	if got := ids(t, Open(w.root)); got != "zoo order added" {
		t.Errorf("order: %s", got)
	}
}

func TestManifestAsUsersSaveIt(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(inheritedManifest)
	must(t, err)
	for _, saved := range []string{"\ufeff" + inheritedManifest, utf16, strings.ReplaceAll(inheritedManifest, "\n", "")} {
		w := inherited(t, saved)
		wantScript(t, w, "zoo", "document.title")
		wantScript(t, w, "order", `{"steps":[]}`)
		put(t, w, newEntry("added"), "1")
		if got := ids(t, Open(w.root)); got != "zoo order added" {
			t.Errorf("templates: %s", got)
		}
	}
}

func TestUnparsableManifestIsReportedAndKept(t *testing.T) {
	for text, want := range map[string]string{
		"{\r\n  \"a\": {},\r\n}":     "manifest.json:3:1",
		"{\n  \"é\": {\"x\": 1,}\n}": "manifest.json:2:16",
		"{\n<<<<<<< HEAD\n}":         "manifest.json:2:1",
		`{"a": {} "b": {}}`:          "manifest.json:1:10",
		`{"a": {}`:                   "unexpected end",
		`{"a": {}]`:                  "manifest.json:1:9",
		"{}\n{}":                     "manifest.json:2:1",
		"":                           "an empty manifest is {}",
		"[]":                         "must be a JSON object",
		"{\n\"caf\xe9\": {}}":        "line 2 is not valid UTF-8",
	} {
		w := workspaceWith(t, manifestPath, text)
		_, err := w.Entries()
		wantError(t, err, want)
		wantError(t, register(w, "shop", "1"), want)
		wantFile(t, w, manifestPath, text)
	}
}

func TestBadEntriesLeaveTheRestUsable(t *testing.T) {
	w := workspaceWith(t, "templates/a.js", "a", manifestPath, `{
  "good": {"domainPattern": "old.test", "scriptPath": "templates/a.js"},
  "slow": {"domainPattern": "a.test", "scriptPath": "templates/a.js", "timeoutMs": "5s", "note": 1},
  "text": "templates/a.js",
  "../x": {"domainPattern": "a.test", "scriptPath": "templates/a.js"},
  "nowhere": {"scriptPath": "templates/a.js"},
  "good": {"templateId": "copied", "domainPattern": "a.test", "scriptPath": "./templates/a.js", "kind": "extraction"}
}`)
	if entry, _ := load(t, w, "good"); ids(t, w) != "good" || entry.Domain != "a.test" || entry.Kind != "" {
		t.Errorf("templates %q, entry %+v", ids(t, w), entry)
	}
	problems, err := w.Problems()
	must(t, err)
	wants := []string{
		"json:2:11: template \"good\" cannot be used: a later entry", "timeoutMs must be a whole number, not a JSON string", "the entry must be an object",
		"file name", "json:6:14",
	}
	if len(problems) != len(wants) {
		t.Fatal(problems)
	}
	for i, want := range wants {
		wantError(t, problems[i], want)
	}
	if _, _, err := w.Load("slow"); !errors.Is(err, ErrBroken) {
		t.Errorf("Load: %v", err)
	}

	must(t, w.Update(func(tx *Tx) error {
		entry, _, err := tx.Load("slow")
		wantError(t, err, "manifest.json:3:11")
		return errors.Join(tx.Put(entry, "mended"), tx.Put(newEntry("text"), "new"), tx.Remove("../x"), tx.Remove("good"))
	}))
	if got, text := ids(t, Open(w.root)), read(t, w, manifestPath); got != "slow text" || !strings.Contains(text, `"note": 1`) ||
		!strings.Contains(text, "nowhere") {
		t.Errorf("templates %q in %s", got, text)
	}
	wantFile(t, w, "templates/a.js", "a")
}

func TestHandEditsAreSeenAtOnce(t *testing.T) {
	w := inherited(t, inheritedManifest)
	// An edit of the same size within one step of the file system's clock, then one long after it.
	justNow, longAgo := time.Now().Add(time.Minute), time.Now().Add(-time.Hour)
	for i, modified := range []time.Time{justNow, justNow, longAgo, longAgo.Add(time.Second)} {
		domain := fmt.Sprintf("zo%d.test", i)
		write(t, w, manifestPath, strings.Replace(inheritedManifest, "zoo.test", domain, 1))
		must(t, os.Chtimes(w.Path(manifestPath), modified, modified))
		if entry, _ := load(t, w, "zoo"); entry.Domain != domain {
			t.Errorf("got %s, want %s", entry.Domain, domain)
		}
	}
	must(t, os.Remove(w.Path(manifestPath)))
	if got := ids(t, w); got != "" {
		t.Errorf("a deleted manifest lists %s", got)
	}
}

func TestEditDuringUpdateIsNotOverwritten(t *testing.T) {
	present, movedAway := workspaceWith(t), workspaceWith(t)
	must(t, errors.Join(present.Init(), movedAway.Init(), os.Remove(movedAway.Path(manifestPath))))
	for _, w := range []*Workspace{present, movedAway} {
		wantError(t, w.Update(func(tx *Tx) error {
			write(t, w, manifestPath, inheritedManifest)
			return tx.Put(newEntry("shop"), "1")
		}), "was edited during")
		wantFile(t, w, manifestPath, inheritedManifest)
		wantAbsent(t, w, "templates/shop.js")
	}
}

// crowded writes the files itself, which spares a sync for each.
func crowded(t testing.TB, count int) *Workspace {
	w := workspaceWith(t, "templates/t0.js", "document.title")
	m := emptyManifest("")
	for i := range count {
		entry := newEntry(fmt.Sprint("t", i))
		entry.ScriptPath, entry.ScriptHash = "templates/"+entry.ID+".js", hashScript("document.title")
		entry.Description, entry.CreatedAt, entry.UpdatedAt = strings.Repeat("words ", 20), template.Timestamp(time.Now()), template.Timestamp(time.Now())
		must(t, m.set(entry))
	}
	write(t, w, manifestPath, string(m.encode()))
	return w
}

func TestWorkDoesNotGrowWithTheManifest(t *testing.T) {
	allocations := func(count int) (reading, writing float64) {
		w, version := crowded(t, count), 0
		reading = testing.AllocsPerRun(10, func() {
			load(t, w, "t0")
			_, err := w.Entries()
			must(t, err)
		})
		writing = testing.AllocsPerRun(3, func() {
			version++
			must(t, register(w, "t0", fmt.Sprint(version)))
		})
		return reading, writing
	}
	readOne, writeOne := allocations(1)
	readMany, writeMany := allocations(1000)
	if readMany > 1.2*readOne || writeMany > 1.2*writeOne {
		t.Errorf("allocations with 1 and 1,000 templates: %v and %v to read, %v and %v to write", readOne, readMany, writeOne, writeMany)
	}
}

func BenchmarkWorkspace(b *testing.B) {
	for _, count := range []int{1, 1000} {
		w := crowded(b, count)
		measure := func(name string, step func(i int)) {
			b.Run(fmt.Sprint(name, "/", count), func(b *testing.B) {
				b.ReportAllocs()
				for i := 0; b.Loop(); i++ {
					step(i)
				}
			})
		}
		longAgo := time.Now().Add(-time.Hour)
		must(b, os.Chtimes(w.Path(manifestPath), longAgo, longAgo))
		measure("load", func(int) { load(b, w, "t0") })
		measure("first load", func(int) { load(b, Open(w.root), "t0") })
		measure("register", func(i int) { must(b, register(w, "t0", fmt.Sprint(i))) })
		measure("load after a write", func(int) { load(b, w, "t0") })
	}
}
