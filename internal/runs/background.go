package runs

import (
	"context"
	"maps"
	"slices"
	"time"

	"apimemcp/internal/database"
)

const (
	tick         = 100 * time.Millisecond
	retryAfter   = 2 * time.Second
	writeTimeout = 15 * time.Second
	// A plain read gets a row once it has run for this long.
	announceAfter = time.Second
	// Past maxBacklogBytes, reads lose their data rather than wait for the database, and past twice that their record.
	maxBacklogBytes = 64 << 20
	// maxFailingBytes takes its place while nothing can be written, which may be for good.
	maxFailingBytes = 8 << 20
	// maxTransaction keeps other processes from waiting long for SQLite.
	maxTransaction = 500
)

// backlog holds the endings that have not been written. Its size includes those being written.
type backlog struct {
	endings []*ending
	bytes   int
	lost    int
}

func (b *backlog) isEmpty() bool { return len(b.endings) == 0 }

func (b *backlog) add(e *ending, isFailing bool) {
	limit := maxBacklogBytes
	if isFailing {
		limit = maxFailingBytes
	}
	if b.bytes > limit {
		e.dropData("the database was too far behind")
	}
	if b.bytes > 2*limit && !e.MayWrite {
		b.lost++
		return
	}
	b.endings, b.bytes = append(b.endings, e), b.bytes+e.weight()
}

// drainBacklog hands over the endings in parts, and keeps those from the first failure on.
func (s *Store) drainBacklog(store func([]*ending) error) error {
	s.mu.Lock()
	endings, lost := slices.Clone(s.backlog.endings), s.backlog.lost
	s.backlog.lost = 0
	s.mu.Unlock()
	if lost > 0 {
		s.options.Log.Warn("runs were left out of the history, whose database is too far behind", "runs", lost)
	}
	for part := range slices.Chunk(endings, maxTransaction) {
		before := weightOf(part)
		err := store(part)
		s.mu.Lock()
		if s.backlog.bytes -= before; err == nil {
			s.backlog.endings = slices.Delete(s.backlog.endings, 0, len(part))
		} else {
			s.backlog.bytes += weightOf(part)
		}
		s.mu.Unlock()
		if err != nil {
			return err
		}
	}
	return nil
}

func weightOf(endings []*ending) (total int) {
	for _, e := range endings {
		total += e.weight()
	}
	return total
}

func (s *Store) writeBacklog(ctx context.Context, db *database.DB) error {
	return s.drainBacklog(func(endings []*ending) error { return s.write(ctx, db, endings) })
}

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
		_, err := db.ExecContext(ctx, "INSERT INTO runs ("+runColumns+", holder, lease_until) VALUES ("+runParameters+", $14, "+leaseEnd(db)+") ON CONFLICT DO NOTHING",
			append(active.values(), active.holder)...)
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
