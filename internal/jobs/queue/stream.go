package queue

import (
	"context"
	"database/sql"
	"errors"
	"sync"
	"time"

	"apimemcp/internal/jobs/database"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
)

// Stream is a batch that grows while it runs, for a caller who learns from each result what to run next.
// Results are handed over as they come, and are not kept.
type Stream struct {
	collection
	stop context.CancelFunc
	done chan struct{}

	mu sync.Mutex
	// unsent are the calls that have no task yet.
	unsent []*streamCall

	// The rest is the loop's. sending is a part that may or may not have been committed.
	sending []*streamCall
	awaited map[int]*streamCall
}

type streamCall struct {
	job   Job
	ended chan streamEnd
}

type streamEnd struct {
	result *engine.Result
	err    error
}

// OpenStream returns a stream that must be closed. note is told why nothing is coming.
func (q *Queue) OpenStream(ctx context.Context, note func(message string)) (*Stream, error) {
	s := &Stream{collection: collection{Queue: q, Collector: Collector{Note: note}, id: NewBatchID()}, done: make(chan struct{}), awaited: map[int]*streamCall{}}
	if _, err := q.db.ExecContext(ctx, "INSERT INTO queue_batches VALUES ($1, 0, 0, "+q.after(keepUncollected)+")", s.id); err != nil {
		return nil, err
	}
	ctx, s.stop = context.WithCancel(ctx)
	go s.loop(ctx)
	return s, nil
}

// Run has a worker make a job, and waits for its result. It outlasts a database that is away.
func (s *Stream) Run(ctx context.Context, job Job) (*engine.Result, error) {
	call := &streamCall{job, make(chan streamEnd, 1)}
	s.mu.Lock()
	s.unsent = append(s.unsent, call)
	s.mu.Unlock()
	select {
	case end := <-call.ended:
		return end.result, end.err
	case <-ctx.Done():
	case <-s.done:
	}
	if job.MayWrite {
		return nil, fault.New(fault.OutcomeUnknown, "The run was cancelled, but a worker may have begun it. The template may write; check before running it again.")
	}
	return nil, fault.New(fault.Cancelled, "The run was cancelled.")
}

// Close cancels the runs that have not ended. If it cannot, they end by themselves and their results expire.
func (s *Stream) Close(endUser string) {
	s.stop()
	<-s.done
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	_, _ = s.Cancel(ctx, s.id, endUser)
	_, _ = s.db.ExecContext(ctx, "UPDATE queue_batches SET expires = 0 WHERE id = $1", s.id)
}

func (s *Stream) loop(ctx context.Context) {
	defer close(s.done)
	for quiet := time.Duration(0); pause(ctx, collectEvery); {
		count, err := s.exchange(ctx)
		if quiet += collectEvery; err != nil && ctx.Err() == nil {
			s.note("The database does not answer, so this waits for it: " + err.Error())
		} else if count > 0 || len(s.awaited) == 0 {
			quiet, s.noted = 0, ""
		} else if quiet%patience == 0 {
			s.watchWorkers(ctx, quiet > patience)
		}
	}
}

// exchange queues the new calls, and answers those that have ended.
func (s *Stream) exchange(ctx context.Context) (answered int, err error) {
	if s.sending == nil {
		s.mu.Lock()
		if count := min(len(s.unsent), partSize); count > 0 {
			s.sending, s.unsent = s.unsent[:count:count], s.unsent[count:]
		}
		s.mu.Unlock()
	}
	if s.sending != nil {
		if err := s.send(ctx); err != nil {
			return 0, err
		}
	}
	return s.receive(ctx)
}

// send can be repeated after a failure, since the answer to a commit can be lost.
func (s *Stream) send(ctx context.Context) error {
	items := make([]Item, len(s.sending))
	for i, call := range s.sending {
		items[i] = Item{Label: []byte("{}"), Job: call.job}
	}
	err := s.Transact(ctx, func(tx *Tx) error {
		var added int
		err := tx.QueryRowContext(ctx, "SELECT added FROM queue_batches WHERE id = $1", s.id).Scan(&added)
		if errors.Is(err, sql.ErrNoRows) {
			return NoSuchBatch(s.id)
		} else if err != nil || added > s.added {
			return err
		}
		if err := tx.checkRoom(ctx, len(items)); err != nil {
			return err
		}
		return tx.addItems(ctx, s.id, s.added, items)
	})
	if isRefused := fault.CodeOf(err) != "" || errors.Is(err, database.ErrNewer); err != nil && !isRefused {
		return err
	}
	for _, call := range s.sending {
		if err != nil {
			call.ended <- streamEnd{err: err}
		} else {
			s.awaited[s.added] = call
			s.added++
		}
	}
	s.sending = nil
	return nil
}

// receive deletes results only once it has them.
func (s *Stream) receive(ctx context.Context) (answered int, err error) {
	for more := len(s.awaited) > 0; more; {
		places, err := database.All(ctx, s.db, func(rows *sql.Rows) (place any, err error) {
			var at int
			var packed []byte
			if err = rows.Scan(&at, &packed); err == nil && s.awaited[at] != nil {
				result, err := s.codec.unpackResult(packed)
				s.awaited[at].ended <- streamEnd{result, err}
				delete(s.awaited, at)
			}
			return at, err
		}, "SELECT place, result FROM queue_results WHERE batch = $1 LIMIT $2", s.id, maxParameters)
		if err != nil || len(places) == 0 {
			return answered, err
		}
		_, err = s.db.ExecContext(ctx, "DELETE FROM queue_results WHERE batch = $1 AND place IN "+parameters(2, len(places)), append([]any{s.id}, places...)...)
		if answered, more = answered+len(places), len(places) == maxParameters; err != nil {
			return answered, err
		}
	}
	return answered, nil
}
