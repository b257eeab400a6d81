package catalog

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

// lastURLs remembers where each template last succeeded, for its guide. Writes are
// gathered, because one takes longer than a static run.
type lastURLs struct {
	workspace *workspace.Workspace
	log       *slog.Logger

	mu      sync.Mutex
	pending map[string]string
	// flushing makes the flush at exit wait for one that is under way.
	flushing sync.Mutex
}

func (l *lastURLs) record(id, redactedURL string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.pending == nil {
		l.pending = map[string]string{}
		time.AfterFunc(flushDelay, l.flush)
	}
	l.pending[id] = redactedURL
}

func (l *lastURLs) flush() {
	l.flushing.Lock()
	defer l.flushing.Unlock()
	l.mu.Lock()
	pending := l.pending
	l.pending = nil
	l.mu.Unlock()
	if pending == nil {
		return
	}
	stored, _ := l.read()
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

func (l *lastURLs) read() (map[string]string, error) {
	stored := map[string]string{}
	return stored, l.workspace.ReadState(lastURLsState, &stored)
}

// forget keeps a template's URL out of the guide of the next one with its id.
func (l *lastURLs) forget(id string) error {
	l.flush()
	stored := map[string]string{}
	return l.workspace.UpdateState(lastURLsState, &stored, func() error {
		delete(stored, id)
		return nil
	})
}
