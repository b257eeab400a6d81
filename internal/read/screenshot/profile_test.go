package screenshot_test

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"apimemcp/internal/read/screenshot"
	"apimemcp/internal/read/screenshot/userdata"
	"apimemcp/internal/testsite"
	"apimemcp/runtime/browser"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
)

func contentOf(dir string) map[string]string {
	files := map[string]string{}
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, _ error) error {
		data, _ := os.ReadFile(filepath.Join(dir, name))
		files[name] = string(data)
		return nil
	})
	return files
}

func TestOnlyAProfileThatWeMadeIsWrittenTo(t *testing.T) {
	t.Parallel()
	address := testsite.New(t).Page("/count", `<script>
		document.title = document.cookie + " " + (localStorage.n = Number(localStorage.n ?? 0) + 1);
		document.cookie = "n=" + localStorage.n + "; max-age=1000"</script>`)
	profile := filepath.Join(t.TempDir(), "new [1]")
	marker := filepath.Join(profile, userdata.Marker)
	wantTitle := func(t *testing.T, want string, isCopy bool) {
		t.Helper()
		before := contentOf(profile)
		result := take(t, address, "", screenshot.Request{Widths: []int{375}, Profile: profile})
		if title := result.Screenshots[0].Title; title != want || strings.Contains(strings.Join(result.Warnings, ""), "a copy was used") != isCopy {
			t.Errorf("the title is %q, want %q; warnings: %q", title, want, result.Warnings)
		}
		if maps.Equal(before, contentOf(profile)) != isCopy {
			t.Errorf("it was written to: %t", isCopy)
		}
	}
	wantRefusal := func(t *testing.T, dir string, code fault.Code, text string) {
		t.Helper()
		if _, err := try(t, address, "", screenshot.Request{Profile: dir}); fault.CodeOf(err) != code || !strings.Contains(err.Error(), text) {
			t.Errorf("got %v, want %q", err, text)
		}
	}

	t.Run("a new one keeps its storage", func(t *testing.T) {
		take(t, address+"#top", "", screenshot.Request{Widths: []int{375, 400}, Profile: profile})
		wantTitle(t, "n=2 3", false)
	})
	t.Run("one that another browser has used since is copied", func(t *testing.T) {
		earlier, _ := os.ReadFile(marker)
		wantTitle(t, "n=3 4", false)
		_ = os.WriteFile(marker, earlier, 0o600)
		wantTitle(t, "n=4 5", true)
	})
	t.Run("another browser's is copied, through a link too", func(t *testing.T) {
		moved := filepath.Join(profile, "moved")
		storage := filepath.Join(profile, "Default", "Local Storage")
		_, _, _ = os.Remove(marker), os.Rename(storage, moved), os.Symlink(moved, storage)
		wantTitle(t, "n=4 5", true)
	})
	t.Run("one that is open is refused", func(t *testing.T) {
		_ = os.WriteFile(marker, nil, 0o600)
		session, err := runs().Open(t.Context(), engine.Request{URL: address},
			engine.SessionOptions{SessionOptions: browser.SessionOptions{Profile: screenshot.ProfileAt(profile)}})
		if err != nil {
			t.Fatal(err)
		}
		defer session.Close()
		wantRefusal(t, profile, fault.BrowserUnavailable, "Close it first")
		// Without the marker, only the browser's own locks tell.
		_ = os.Remove(marker)
		wantRefusal(t, profile, fault.BrowserUnavailable, "Close it first")
	})
	t.Run("a folder of other files is refused", func(t *testing.T) {
		wantRefusal(t, filepath.Dir(profile), fault.InvalidInput, "not a Chromium profile")
	})
}
