package read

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
func (s *Service) Debug(on bool) *slog.Logger {
	if !on && !s.Config.Debug {
		return slog.New(slog.DiscardHandler)
	}
	return slog.New(slog.NewTextHandler(io.MultiWriter(debugWriter{s.debugLogs, s.Caller.EndUser}, s.Config.Log), nil))
}

// DebugLog is what the caller's calls have logged.
func (s *Service) DebugLog() string {
	if lines, found := s.debugLogs.Get(s.Caller.EndUser); found {
		return string(lines)
	}
	return messages.Text("debug.empty", nil)
}

// ClearDebugLog empties it, and says so.
func (s *Service) ClearDebugLog() string {
	s.debugLogs.Delete(s.Caller.EndUser)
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
