package home

import (
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"
)

func TestLocate(t *testing.T) {
	home, plain := t.TempDir(), t.TempDir()
	initialized := t.TempDir()
	if err := os.CopyFS(initialized, fstest.MapFS{ManifestPath: {}}); err != nil {
		t.Fatal(err)
	}
	t.Setenv("HOME", home)
	for _, c := range []struct{ cwd, flag, xdg, want string }{
		{initialized, "other", "", filepath.Join(initialized, "other")},
		{initialized, "~/apis", "", filepath.Join(home, "apis")},
		{initialized, "", "", initialized},
		{plain, "", "", filepath.Join(home, ".local", "share", "apimemcp")},
		{plain, "", "relative", filepath.Join(home, ".local", "share", "apimemcp")},
		{plain, "", "/data", "/data/apimemcp"},
	} {
		t.Chdir(c.cwd)
		t.Setenv("XDG_DATA_HOME", c.xdg)
		if got, err := Locate(c.flag); got != c.want || err != nil {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
}
