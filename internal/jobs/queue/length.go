package queue

import (
	"context"
	"sync"
	"time"

	"apimemcp/internal/jobs/database"
	"apimemcp/runtime/fault"
)

// MaxLength is how many runs may be unfinished at once. Processes that add at the same moment can pass it together.
const MaxLength = 100_000

// HasRuns needs no open queue, so an idle server can afford to ask.
func HasRuns(ctx context.Context, db database.Querier) (has bool, err error) {
	err = db.QueryRowContext(ctx, "SELECT EXISTS (SELECT 1 FROM queue_tasks)").Scan(&has)
	return has, err
}

// length is the last count of the tasks, plus what this process has added since. Counting for each addition would make a long queue slow to add to.
type length struct {
	mu        sync.Mutex
	tasks     int
	countedAt time.Time
}

// forget has the next check count again.
func (l *length) forget() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.countedAt = time.Time{}
}

func (tx *Tx) checkRoom(ctx context.Context, count int) error {
	known := &tx.queue.length
	known.mu.Lock()
	defer known.mu.Unlock()
	if known.tasks+count > MaxLength || time.Since(known.countedAt) > time.Second {
		if err := tx.QueryRowContext(ctx, "SELECT COUNT(*) FROM queue_tasks").Scan(&known.tasks); err != nil {
			return err
		}
		known.countedAt = time.Now()
	}
	if known.tasks+count > MaxLength {
		return fault.New(fault.TooLarge, "The queue holds at most %d runs and has %d, so %d more were refused. Wait for the workers, start more, or cancel a batch.",
			MaxLength, known.tasks, count)
	}
	known.tasks += count
	return nil
}
