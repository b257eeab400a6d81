package access

import (
	"log/slog"
	"os"
	"strings"
	"testing"
	"time"

	"apimemcp/runtime/mcpserve"
)

func open(t *testing.T) *Scope {
	return Open(Config{Workspace: t.TempDir()}, slog.New(slog.DiscardHandler))
}

func TestATildeIsTheHomeOfALocalCallerOnly(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("HOME", folder)
	t.Setenv("USERPROFILE", folder)
	local := open(t)
	remote := local.As(Caller{Remote: true})
	if own, theirs := local.InWorkspace("~/a.csv"), remote.InWorkspace("~/a.csv"); own != folder+"/a.csv" || !strings.HasPrefix(theirs, remote.OutputDir()) {
		t.Errorf("got %s and %s", own, theirs)
	}
}

func TestLongRepliesExpire(t *testing.T) {
	f := open(t)
	old, _ := f.SaveResult("old.json", nil)
	fresh, _ := f.SaveResult("fresh.json", nil)
	theirs, _ := f.As(Caller{EndUser: "user"}).SaveResult("old.json", nil)
	own := f.OutputDir("results", "own.json")
	_ = os.WriteFile(own, nil, 0o600)
	for _, file := range []string{old, theirs, own} {
		if err := os.Chtimes(file, time.Time{}, time.Now().Add(-mcpserve.SpillLifetime-time.Minute)); err != nil {
			t.Fatal(err)
		}
	}
	f.ExpireReplies()
	for file, stays := range map[string]bool{old: false, theirs: false, fresh: true, own: true} {
		if _, err := os.Stat(file); (err == nil) != stays {
			t.Errorf("%s: %v", file, err)
		}
	}
}

func TestIdleEndUsersAreForgotten(t *testing.T) {
	f := open(t)
	for _, name := range []string{"", "idle", "signing in"} {
		f.As(Caller{EndUser: name}).usedAt.Store(0)
	}
	f.As(Caller{EndUser: "active"})
	signingIn, _ := f.accounts.Load("signing in")
	signingIn.(*Account).OpenLinks.Add(1)
	f.ForgetIdleAccounts()
	for name, stays := range map[string]bool{"": true, "idle": false, "signing in": true, "active": true} {
		if _, known := f.accounts.Load(name); known != stays {
			t.Errorf("%q is known: %v", name, known)
		}
	}
}
