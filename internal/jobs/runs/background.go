package runs

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"apimemcp/internal/jobs/database"
)

const (
	tick         = 100 * time.Millisecond
	retryAfter   = 2 * time.Second
	writeTimeout = 15 * time.Second
	// A plain read gets a row once it has run for this long.
	announceAfter = time.Second
)

// keepTicking has background work done for as long as there is any. The store must be locked.
func (s *Store) keepTicking() {
	if s.ticking || s.stopped {
		return
	}
	pause := tick
	if s.ticking = true; s.failing.Load() {
		pause = retryAfter
	}
	time.AfterFunc(pause, s.tick)
}

func (s *Store) tick() {
	s.writing.Lock()
	defer s.writing.Unlock()
	s.mu.Lock()
	stopped, hasEndings := s.stopped, !s.backlog.isEmpty()
	s.mu.Unlock()
	if stopped {
		return
	}
	if hasEndings || s.opened.Load() || len(s.unannounced(announceAfter)) > 0 {
		s.note(s.maintain())
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ticking = false; len(s.active) > 0 || !s.backlog.isEmpty() {
		s.keepTicking()
	}
}

func (s *Store) maintain() error {
	ctx, cancel := context.WithTimeout(context.Background(), writeTimeout)
	defer cancel()
	db, err := s.open(ctx)
	if err != nil {
		return err
	}
	if err := s.announce(ctx, db, announceAfter); err != nil {
		return err
	}
	if err := s.holdLeases(ctx, db); err != nil {
		return err
	}
	if err := s.writeBacklog(ctx, db); err != nil {
		return err
	}
	return s.pruneIfDue(ctx, db)
}

func (s *Store) activeRuns() []*Active {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.active))
}

func (s *Store) unannounced(age time.Duration) []*Active {
	return slices.DeleteFunc(s.activeRuns(), func(a *Active) bool { return a.durable || a.announced || time.Since(a.CreatedAt) < age })
}

// announce gives a row to the plain reads that have run for this long, so that others can see and cancel them.
func (s *Store) announce(ctx context.Context, db *database.DB, age time.Duration) error {
	for _, active := range s.unannounced(age) {
		_, err := db.ExecContext(ctx,
			"INSERT INTO runs ("+runColumns+", holder, input, lease_until) VALUES ("+runParameters+", $14, $15, "+leaseEnd(db)+") ON CONFLICT DO NOTHING",
			append(active.values(), active.holder, s.inputOf(&active.Draft))...)
		if err != nil {
			return err
		}
		active.announced = true
	}
	return nil
}

// Close stores what is left, and gives up the runs that have not ended. It does not close the Source.
func (s *Store) Close() error {
	s.writing.Lock()
	defer s.writing.Unlock()
	s.mu.Lock()
	wasStopped := s.stopped
	s.stopped = true
	s.mu.Unlock()
	if wasStopped || (s.isIdle() && s.sincePrune.Load() == 0) {
		return nil
	}
	if s.prefersSpool() {
		return s.drainBacklog(s.spool)
	}
	err := s.leave()
	// The version that upgraded the database reads our files.
	if errors.Is(err, database.ErrNewer) && s.canSpool() {
		return s.drainBacklog(s.spool)
	}
	return err
}

func (s *Store) leave() error {
	ctx, cancel := context.WithTimeout(context.Background(), writeTimeout)
	defer cancel()
	db, err := s.open(ctx)
	if err != nil {
		return err
	}
	if err := s.catchUp(ctx, db); err != nil {
		return err
	}
	if err := s.dropLeases(ctx, db); err != nil {
		return err
	}
	return s.pruneIfDue(ctx, db)
}
