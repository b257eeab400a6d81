package app

import (
	"io"
	"strings"
	"testing"
)

func TestTheDebugLogIsBoundedAndEachEndUsersOwn(t *testing.T) {
	owner := New(Config{Workspace: t.TempDir(), Log: io.Discard})
	user := owner.As(Caller{EndUser: "first"})
	owner.Debug(false).Info("unasked")
	for i := range 1000 {
		user.Debug(true).Info(strings.Repeat("x", 500), "line", i)
	}
	if log := user.DebugLog(); len(log) > debugLogBytes || !strings.HasPrefix(log, "time=") || !strings.HasSuffix(log, "line=999\n") {
		t.Errorf("%d bytes: %.100s", len(log), log)
	}
	if owner.ClearDebugLog(); !strings.Contains(owner.DebugLog(), "empty") || strings.Contains(user.DebugLog(), "empty") {
		t.Errorf("the owner sees %.100s", owner.DebugLog())
	}
}
