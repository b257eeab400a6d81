package runs

import (
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"slices"

	"apimemcp/internal/jobs/database"
	"apimemcp/runtime/engine"
)

// Move takes a run of the queue from one state to another, if it is in the first.
// Such a run has no lease: the queue answers for ending it.
func Move(ctx context.Context, q database.Querier, id string, from, to State) error {
	_, err := q.ExecContext(ctx, "UPDATE runs SET state = $3 WHERE id = $1 AND state = $2 AND holder = ''", id, string(from), string(to))
	return err
}

// Outcome is a run of the queue with its result. Its ID must be set.
type Outcome struct {
	Draft
	Result *engine.Result
}

// End ends runs of the queue in the caller's transaction, and adds those that have no row. One
// that has ended stays as it is. The caller calls committed once it has.
func (s *Store) End(ctx context.Context, tx *sql.Tx, outcomes ...Outcome) (committed func(), err error) {
	endings := make([]*ending, len(outcomes))
	for i, outcome := range outcomes {
		outcome.begin(Running)
		endings[i] = outcome.endingOf(outcome.Result, "")
	}
	s.packAll(endings)
	stored, err := storeEndings(ctx, tx, endings)
	if err == nil {
		err = countLater(ctx, tx, summarize(stored))
	}
	return func() {
		for _, e := range stored {
			s.noteSuccess(e)
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.keepTicking()
	}, err
}

// countLater leaves the roll-ups to Count, since all workers would wait for the same few rows of them.
func countLater(ctx context.Context, tx *sql.Tx, ended []*summary) error {
	if len(ended) == 0 {
		return nil
	}
	text, err := json.Marshal(ended)
	if err == nil {
		_, err = tx.ExecContext(ctx, "INSERT INTO run_uncounted VALUES ($1, $2)", rand.Text(), text)
	}
	return err
}

// Count adds the runs that End has ended to the roll-ups, each once.
func (s *Store) Count(ctx context.Context) error {
	db, err := s.open(ctx)
	for more := true; more && err == nil; {
		err = db.Transact(ctx, func(tx *sql.Tx) error {
			groups, err := database.All(ctx, tx, func(rows *sql.Rows) (ended []*summary, err error) {
				var text []byte
				if err = rows.Scan(&text); err == nil {
					err = json.Unmarshal(text, &ended)
				}
				return ended, err
			}, "DELETE FROM run_uncounted WHERE id IN (SELECT id FROM run_uncounted LIMIT $1"+db.SkipLocked()+") RETURNING summaries", maxTransaction)
			if more = len(groups) == maxTransaction; err != nil {
				return err
			}
			return rollUp(ctx, tx, slices.Concat(groups...))
		})
	}
	return err
}

// counted is current for those who read the roll-ups.
func (s *Store) counted(ctx context.Context) (*database.DB, error) {
	db, err := s.current(ctx)
	if db != nil {
		s.note(s.Count(ctx))
	}
	return db, err
}
