package runs

import (
	"context"
	"database/sql"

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
	return func() {
		for _, e := range stored {
			s.noteSuccess(e)
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.keepTicking()
	}, err
}
