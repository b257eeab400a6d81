package runs

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"apimemcp/internal/jobs/database"
)

// Retention bounds the history. The oldest runs go first, and never one that is pending.
type Retention struct {
	Runs, Bytes int64
	Age         time.Duration
	// Grace is how long a run that somebody may come back for stays, whatever Runs and Bytes say:
	// one with a key, that lacks input, or whose outcome is unknown.
	Grace time.Duration
}

// DefaultRetention is stated in docs/reference/runs.md.
var DefaultRetention = Retention{Runs: 100_000, Bytes: 1 << 30, Age: 30 * 24 * time.Hour, Grace: 24 * time.Hour}

const (
	pruneEvery      = time.Minute
	pruneEveryBytes = 64 << 20
)

// pruneIfDue has one process prune each minute, and any that has written much.
func (s *Store) pruneIfDue(ctx context.Context, db *database.DB) error {
	written := s.sincePrune.Load()
	if written == 0 || (written < pruneEveryBytes && time.Since(s.prunedAt) < pruneEvery) {
		return nil
	}
	s.prunedAt = time.Now()
	isOurTurn, err := database.Changed(db.ExecContext(ctx, "UPDATE run_pruning SET last_at = "+db.Now()+" WHERE last_at < "+db.Now()+" - $1",
		pruneEvery.Milliseconds()))
	if err != nil || (!isOurTurn && written < pruneEveryBytes) {
		return err
	}
	s.sincePrune.Store(0)
	return s.prune(ctx, db)
}

func (s *Store) prune(ctx context.Context, db *database.DB) error {
	limits, now := s.options.Retention, time.Now()
	var count, size int64
	if err := db.QueryRowContext(ctx, "SELECT COUNT(*), CAST(COALESCE(SUM(size), 0) AS BIGINT) FROM runs").Scan(&count, &size); err != nil {
		return err
	}
	type candidate struct {
		id, endUser   string
		created, size int64
	}
	expired := now.Add(-limits.Age).UnixMicro()
	isOver := func() bool { return count > limits.Runs || size > limits.Bytes }
	for from := int64(0); ; {
		before := expired
		if isOver() {
			before = now.UnixMicro()
		}
		oldest, err := database.All(ctx, db, func(rows *sql.Rows) (c candidate, err error) {
			err = rows.Scan(&c.id, &c.endUser, &c.created, &c.size)
			return c, err
		}, fmt.Sprintf("SELECT id, end_user, created_us, size FROM runs WHERE created_us BETWEEN $1 AND $2 AND state NOT IN ('queued', "+
			"'running') AND (created_us < $3 OR "+
			"(idempotency_key IS NULL AND state NOT IN ('input_required', 'outcome_unknown'))) ORDER BY created_us LIMIT %d", maxTransaction),
			from, before, now.Add(-limits.Grace).UnixMicro())
		if err != nil {
			return err
		}
		ids := map[string][]string{}
		for _, c := range oldest {
			if c.created <= expired || isOver() {
				ids[c.endUser], from, count, size = append(ids[c.endUser], c.id), c.created, count-1, size-c.size
			}
		}
		if len(ids) == 0 {
			break
		}
		for endUser, theirs := range ids {
			if err := forget(ctx, db, theirs); err != nil {
				return err
			}
			s.options.OnPrune(endUser, theirs)
		}
		// Much to forget must not cost the runs under way their leases.
		if err := s.holdLeases(ctx, db); err != nil {
			return err
		}
	}
	_, err := db.ExecContext(ctx, "DELETE FROM run_hours WHERE hour_start < $1", now.Add(-MaxSeriesSpan-24*time.Hour).UnixMilli())
	return err
}

func forget(ctx context.Context, db *database.DB, ids []string) error {
	return db.Transact(ctx, func(tx *sql.Tx) error {
		var err error
		for i := 0; err == nil && i < len(ids); i++ {
			_, err = tx.ExecContext(ctx, "DELETE FROM runs WHERE id = $1 AND state <> 'running'", ids[i])
		}
		return err
	})
}
