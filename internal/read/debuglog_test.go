package read_test

import (
	"io"
	"strings"
	"testing"

	"apimemcp/internal/access"
	"apimemcp/internal/app"
	"apimemcp/internal/read"
)

func TestTheDebugLogIsBoundedAndEachEndUsersOwn(t *testing.T) {
	owner := app.New(access.Config{Workspace: t.TempDir(), Log: io.Discard})
	user := owner.As(access.Caller{EndUser: "first"})
	owner.Read.Debug(false).Info("unasked")
	for i := range 1000 {
		user.Read.Debug(true).Info(strings.Repeat("x", 500), "line", i)
	}
	if log := user.Read.DebugLog(); len(log) > read.DebugLogBytes || !strings.HasPrefix(log, "time=") || !strings.HasSuffix(log, "line=999\n") {
		t.Errorf("%d bytes: %.100s", len(log), log)
	}
	if owner.Read.ClearDebugLog(); !strings.Contains(owner.Read.DebugLog(), "empty") || strings.Contains(user.Read.DebugLog(), "empty") {
		t.Errorf("the owner sees %.100s", owner.Read.DebugLog())
	}
}
