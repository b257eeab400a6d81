package runs

import (
	"context"
	"crypto/rand"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"apimemcp/internal/jobs/database"
)

// Options say where a Store keeps things.
type Options struct {
	Source *database.Source
	Sealer *database.Sealer
	Log    *slog.Logger
	// OnSuccess is told of each successful run of a template.
	OnSuccess func(Success)
	// OnPrune is given the ids of runs that have been forgotten.
	OnPrune func(endUser string, ids []string)
	// Retention of zero is DefaultRetention.
	Retention Retention
}

// Success is a run that gave data.
type Success struct {
	At                       time.Time
	EndUser, TemplateID, URL string
	// Items is the length of an array, and else 1 for a value that is truthy.
	Items int64
}

// Store is safe for concurrent use, by several processes too. It starts nothing until it must.
type Store struct {
	options Options
	// name starts the holder of each run that this store performs.
	name    string
	claims  atomic.Int64
	opened  atomic.Bool
	failing atomic.Bool
	// sincePrune counts the bytes written.
	sincePrune atomic.Int64

	mu      sync.Mutex
	active  map[*Active]struct{}
	backlog backlog
	ticking bool
	stopped bool

	// writing is held for each round of background work, and guards the rest.
	writing   sync.Mutex
	renewedAt time.Time
	prunedAt  time.Time
}

// New touches nothing on disk.
func New(options Options) *Store {
	if options.Retention == (Retention{}) {
		options.Retention = DefaultRetention
	}
	return &Store{options: options, name: rand.Text(), active: map[*Active]struct{}{}}
}

func (s *Store) open(ctx context.Context) (*database.DB, error) {
	db, err := s.options.Source.Open(ctx)
	if err == nil {
		s.opened.Store(true)
	}
	return db, err
}

// current returns the database once it has all that this process knows. It is nil if there is no history yet.
func (s *Store) current(ctx context.Context) (*database.DB, error) {
	s.writing.Lock()
	defer s.writing.Unlock()
	if s.isIdle() && !s.options.Source.Exists() && len(s.spooled()) == 0 {
		return nil, nil
	}
	db, err := s.open(ctx)
	if err != nil {
		return nil, err
	}
	// What has been stored can be read even where nothing can be added.
	s.note(s.catchUp(ctx, db))
	return db, nil
}

func (s *Store) catchUp(ctx context.Context, db *database.DB) error {
	if err := s.absorbSpool(ctx, db); err != nil {
		return err
	}
	if err := s.announce(ctx, db, 0); err != nil {
		return err
	}
	if err := s.writeBacklog(ctx, db); err != nil {
		return err
	}
	if err := s.holdLeases(ctx, db); err != nil {
		return err
	}
	return s.settleLapsed(ctx, db)
}

func (s *Store) isIdle() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.active) == 0 && s.backlog.isEmpty()
}

// note logs the first of a series of failures.
func (s *Store) note(err error) {
	if wasFailing := s.failing.Swap(err != nil); err != nil && !wasFailing {
		s.options.Log.Warn("the history cannot be written", "error", err)
	}
}
