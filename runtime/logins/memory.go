package logins

import (
	"context"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"
)

// storeless is the shelf of a nil store.
var storeless = newMemoryShelf()

func (s *Store) sessionShelf() SessionShelf {
	if s == nil {
		return storeless
	}
	return s.Sessions()
}

// memoryShelf serves a process that has no vault to write to, such as a runner in a read-only container.
type memoryShelf struct {
	mu    sync.Mutex
	sites map[string]SiteSessions
	holds sync.Map
}

func newMemoryShelf() *memoryShelf { return &memoryShelf{sites: map[string]SiteSessions{}} }

func (m *memoryShelf) Get(origin string) (*SiteSessions, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return new(m.sites[origin]), nil
}

func (m *memoryShelf) All() ([]SiteSessions, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Collect(maps.Values(m.sites)), nil
}

func (m *memoryShelf) Update(origin string, change func(*SiteSessions) *SiteSessions) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	// Readers still have the old one.
	site := SiteSessions{origin, slices.Clone(m.sites[origin].Sessions)}
	for i := range site.Sessions {
		site.Sessions[i].Futile = maps.Clone(site.Sessions[i].Futile)
	}
	if changed := change(&site); changed != nil {
		m.sites[origin] = *changed
	}
	return nil
}

func (m *memoryShelf) Hold(ctx context.Context, origin string) (release func(), err error) {
	held, _ := m.holds.LoadOrStore(origin, semaphore.NewWeighted(1))
	turn := held.(*semaphore.Weighted)
	return func() { turn.Release(1) }, turn.Acquire(ctx, 1)
}
