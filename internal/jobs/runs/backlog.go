package runs

import (
	"context"
	"slices"

	"apimemcp/internal/jobs/database"
)

const (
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
