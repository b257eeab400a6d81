package memory

import (
	"log/slog"
	"maps"
	"sync"
	"time"

	"apimemcp/internal/workspace"
)

const (
	lastURLsState = "last-urls"
	flushDelay    = 2 * time.Second
)

// LastURLs remembers where each template last succeeded, for its guide. Writes are
// gathered, because one takes longer than a static run.
type LastURLs struct {
	workspace *workspace.Workspace
	log       *slog.Logger

	mu      sync.Mutex
	pending map[string]string
	// flushing makes the flush at exit wait for one that is under way.
	flushing sync.Mutex
}

// NewLastURLs reads nothing yet.
func NewLastURLs(in *workspace.Workspace, log *slog.Logger) *LastURLs {
	return &LastURLs{workspace: in, log: log}
}

func (l *LastURLs) Record(id, redactedURL string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.pending == nil {
		l.pending = map[string]string{}
		time.AfterFunc(flushDelay, l.Flush)
	}
	l.pending[id] = redactedURL
}

func (l *LastURLs) Flush() {
	l.flushing.Lock()
	defer l.flushing.Unlock()
	l.mu.Lock()
	pending := l.pending
	l.pending = nil
	l.mu.Unlock()
	if pending == nil {
		return
	}
	stored, _ := l.Read()
	maps.DeleteFunc(pending, func(id, url string) bool { return stored[id] == url })
	if len(pending) == 0 {
		return
	}
	err := l.workspace.UpdateState(lastURLsState, &stored, func() error {
		maps.Copy(stored, pending)
		return nil
	})
	if err != nil {
		l.log.Warn("could not store the last URLs", "error", err)
	}
}

func (l *LastURLs) Read() (map[string]string, error) {
	stored := map[string]string{}
	return stored, l.workspace.ReadState(lastURLsState, &stored)
}

// Forget keeps a template's URL out of the guide of the next one with its id.
func (l *LastURLs) Forget(id string) error {
	l.Flush()
	stored := map[string]string{}
	return l.workspace.UpdateState(lastURLsState, &stored, func() error {
		delete(stored, id)
		return nil
	})
}
