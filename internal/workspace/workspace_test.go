package workspace

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"apimemcp/runtime/fault"
)

func TestReadingCreatesNothing(t *testing.T) {
	w := workspaceWith(t)
	if got := ids(t, w); got != "" {
		t.Errorf("templates: %s", got)
	}
	if _, _, err := w.Load("shop"); !errors.Is(err, ErrNotFound) || fault.CodeOf(err) != fault.NoTemplate {
		t.Errorf("Load: %v", err)
	}
	if _, err := w.Previous("shop"); !errors.Is(err, ErrNotFound) {
		t.Errorf("Previous: %v", err)
	}
	if files, err := w.GeneratedFiles(); files != nil || err != nil {
		t.Errorf("GeneratedFiles: %v, %v", files, err)
	}
	count := 7
	if err := w.ReadState("count", &count); count != 7 || err != nil {
		t.Errorf("ReadState: %d, %v", count, err)
	}
	wantAbsent(t, w, ".")
}

func TestInitKeepsWhatIsThere(t *testing.T) {
	w := workspaceWith(t, ".gitignore", "*.log\r\n/bin/\r\ndist")
	for range 2 {
		must(t, w.Init())
		wantFile(t, w, ".gitignore",
			"*.log\r\n/bin/\r\ndist\r\n/.apimemcp/\r\n/output/\r\n/templates/app-profiles/\r\n/templates/extraction_metrics.csv\r\n"+
				"/templates/saved-cookies.json\r\n/.mcp-dashboard.json\r\n")
		wantFile(t, w, manifestPath, "{}\n")
	}
	write(t, w, manifestPath, "{oops")
	must(t, w.Init())
	wantFile(t, w, manifestPath, "{oops")
}

func TestEveryFirstWriteInitializes(t *testing.T) {
	for _, firstWrite := range []func(*Workspace) error{
		func(w *Workspace) error { return register(w, "shop", "1") },
		func(w *Workspace) error { return w.WriteState("count", 1) },
		func(w *Workspace) error { _, err := w.SaveOutput("logs", "a.html", nil); return err },
	} {
		w := workspaceWith(t)
		must(t, firstWrite(w))
		wantFile(t, w, ".gitignore",
			"/.apimemcp/\n/bin/\n/output/\n/templates/app-profiles/\n/templates/extraction_metrics.csv\n/templates/saved-cookies.json\n/.mcp-dashboard.json\n")
	}
}

func wantPrivate(t *testing.T, file string) {
	t.Helper()
	info, err := os.Stat(file)
	must(t, err)
	if info.Mode().Perm() != 0o600 {
		t.Errorf("%s has mode %v", file, info.Mode())
	}
}

func TestState(t *testing.T) {
	w := workspaceWith(t)
	must(t, w.WriteState("urls", map[string]string{"shop": "http://shop.test/?a&b"}))
	wantFile(t, w, ".apimemcp/state/urls.json", "{\n  \"shop\": \"http://shop.test/?a&b\"\n}\n")
	wantPrivate(t, w.Path(".apimemcp/state/urls.json"))
	wantError(t, w.WriteState("../../x", 1), "cannot name")

	const mangled = "{\n  \"shop\": \"x\",\n}"
	write(t, w, ".apimemcp/state/urls.json", mangled)
	var urls map[string]string
	wantError(t, w.UpdateState("urls", &urls, func() error { return nil }), "urls.json:3:1")
	wantFile(t, w, ".apimemcp/state/urls.json", mangled)
}

func TestWorkspaceIsUsableInsideUpdate(t *testing.T) {
	w := workspaceWith(t)
	put(t, w, newEntry("shop"), "1")
	write(t, w, "templates/shop.js", "edited")
	must(t, w.Update(func(*Tx) error {
		wantScript(t, w, "shop", "edited")
		_, err := w.SaveOutput("logs", "a.html", nil)
		return err
	}))
}

func TestSaveOutputPrunesOnlyItsOwnFiles(t *testing.T) {
	w := workspaceWith(t, "output/logs/mine.txt", "the user's")
	save := func(name string) string {
		file, err := w.SaveOutput("logs", name, []byte(name))
		must(t, err)
		return file
	}
	longAgo := time.Now().Add(-MaxOutputAge - time.Hour)
	must(t, os.Chtimes(w.OutputDir("logs", "mine.txt"), longAgo, longAgo))
	must(t, os.Chtimes(save("old"), longAgo, longAgo))
	wantPrivate(t, save("first"))
	wantAbsent(t, w, "output/logs/old")

	must(t, os.Truncate(save("large"), MaxOutputBytes-int64(len("last"))))
	save("last")
	wantAbsent(t, w, "output/logs/first")
	if !exists(w.OutputDir("logs", "large")) {
		t.Error("a file within the limits was deleted")
	}
	wantFile(t, w, "output/logs/last", "last")
	wantFile(t, w, "output/logs/mine.txt", "the user's")

	_, err := w.SaveOutput("logs", "../escape", nil)
	wantError(t, err, "cannot name")
}

func TestOutputFilesAreCounted(t *testing.T) {
	w := workspaceWith(t)
	var names []string
	for i := range MaxOutputFiles {
		names = append(names, fmt.Sprint(i))
		write(t, w, "output/"+names[i], "")
	}
	if left := pruneOutput(w.OutputDir(), names, 0); len(left) != MaxOutputFiles-1 || left[0] != "1" {
		t.Errorf("%d files remain, from %s on", len(left), left[0])
	}
	wantAbsent(t, w, "output/0")
}

func TestDecodeText(t *testing.T) {
	for _, saved := range []string{"é€", "\xef\xbb\xbfé€", "\xff\xfe\xe9\x00\xac\x20", "\xfe\xff\x00\xe9\x20\xac"} {
		if got, err := DecodeText([]byte(saved)); got != "é€" || err != nil {
			t.Errorf("%q: got %q, %v", saved, got, err)
		}
	}
	for _, text := range []string{"", "1", strings.Repeat("€", 10_000)} {
		if got, err := DecodeText([]byte(text)); got != text || err != nil {
			t.Errorf("%d bytes became %d: %v", len(text), len(got), err)
		}
	}
	_, err := DecodeText([]byte(strings.Repeat("plain\n", 2000) + "caf\xe9 au lait\n"))
	wantError(t, err, "line 2001", "save the file as UTF-8")
}
