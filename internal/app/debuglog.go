package app

import (
	"bytes"
	"io"
	"log/slog"
	"time"

	"apimemcp/internal/read/messages"
	"apimemcp/internal/read/recent"
)

const debugLogBytes = 256 << 10

// debugLogs holds the end of each end user's log.
type debugLogs = recent.Cache[string, []byte]

func newDebugLogs() *debugLogs {
	return &debugLogs{MaxWeight: 32 * debugLogBytes, Lifetime: 24 * time.Hour}
}

// Debug is the logger of one call. If on, it writes to the process's log and to the caller's DebugLog.
func (a *App) Debug(on bool) *slog.Logger {
	if !on && !a.config.Debug {
		return slog.New(slog.DiscardHandler)
	}
	return slog.New(slog.NewTextHandler(io.MultiWriter(debugWriter{a.debugLogs, a.Caller.EndUser}, a.config.Log), nil))
}

// DebugLog is what the caller's calls have logged.
func (a *App) DebugLog() string {
	if lines, found := a.debugLogs.Get(a.Caller.EndUser); found {
		return string(lines)
	}
	return messages.Text("debug.empty", nil)
}

// ClearDebugLog empties it, and says so.
func (a *App) ClearDebugLog() string {
	a.debugLogs.Delete(a.Caller.EndUser)
	return messages.Text("debug.cleared", nil)
}

type debugWriter struct {
	logs    *debugLogs
	endUser string
}

func (w debugWriter) Write(line []byte) (int, error) {
	w.logs.Update(w.endUser, func(lines []byte) ([]byte, int) {
		for lines = append(lines, line...); len(lines) > debugLogBytes; {
			_, lines, _ = bytes.Cut(lines, []byte("\n"))
		}
		return lines, len(lines)
	})
	return len(line), nil
}
