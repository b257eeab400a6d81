package runs

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"time"

	"apimemcp/internal/jobs/database"
	"apimemcp/runtime/fault"
)

const (
	// Lease is how long a process may be silent before its runs are taken for lost.
	Lease      = 15 * time.Second
	renewEvery = Lease / 5
)

// isRunning spells out the condition of the index on state, which SQLite would not infer.
const isRunning = "state = 'running' AND state <> 'succeeded'"

func leaseEnd(db *database.DB) string {
	return fmt.Sprintf("%s + %d", db.Now(), Lease.Milliseconds())
}

func hasLapsed(db *database.DB) string {
	return isRunning + " AND holder <> '' AND lease_until < " + db.Now()
}

// holdLeases renews this store's leases when they are due, and stops the runs that were cancelled.
func (s *Store) holdLeases(ctx context.Context, db *database.DB) error {
	held := slices.DeleteFunc(s.activeRuns(), func(a *Active) bool { return !a.durable && !a.announced })
	if len(held) == 0 {
		return nil
	}
	// Leases go by the wall clock, which alone runs on while the machine sleeps.
	if now := time.Now().Round(0); now.Sub(s.renewedAt).Abs() >= renewEvery {
		// A run that was taken for lost during a sleep or an outage is running after all.
		renew := "UPDATE runs SET state = 'running', error_code = '', error = '', lease_until = " + leaseEnd(db) + " WHERE id = $1 AND holder = $2"
		for _, active := range held {
			if _, err := db.ExecContext(ctx, renew, active.ID, active.holder); err != nil {
				return err
			}
		}
		s.renewedAt = now
	}
	cancelled, err := database.All(ctx, db, database.ScanText, "SELECT holder FROM runs WHERE "+isRunning+" AND cancel_requested")
	for _, active := range held {
		if slices.Contains(cancelled, active.holder) {
			active.cancel()
		}
	}
	return err
}

func (s *Store) dropLeases(ctx context.Context, db *database.DB) error {
	for _, active := range s.activeRuns() {
		if _, err := db.ExecContext(ctx, "UPDATE runs SET lease_until = 0 WHERE id = $1 AND holder = $2", active.ID, active.holder); err != nil {
			return err
		}
	}
	return nil
}

// settleLapsed ends the runs whose process has died. None is repeated. They are not counted,
// since they say nothing of their template, and one may yet come to its true end.
func (s *Store) settleLapsed(ctx context.Context, db *database.DB) error {
	isLost := hasLapsed(db)
	var lost bool
	if err := db.QueryRowContext(ctx, "SELECT EXISTS (SELECT 1 FROM runs WHERE "+isLost+")").Scan(&lost); err != nil || !lost {
		return err
	}
	return db.Transact(ctx, func(tx *sql.Tx) error {
		for _, verdict := range []struct {
			when  string
			state State
			code  fault.Code
			text  string
		}{
			{
				"may_write", OutcomeUnknown, fault.OutcomeUnknown,
				"The run's process ended before the run did. What it did may have taken effect; check before running it again.",
			},
			{"cancel_requested", Cancelled, fault.Cancelled, cancelledText},
			{"TRUE", Failed, fault.Cancelled, "The run's process ended before the run did. It only reads, so it can be run again."},
		} {
			_, err := tx.ExecContext(ctx, "UPDATE runs SET state = $1, error_code = $2, error = $3, request = NULL WHERE "+isLost+" AND "+verdict.when,
				string(verdict.state), string(verdict.code), verdict.text)
			if err != nil {
				return err
			}
		}
		return nil
	})
}

const cancelledText = "The run was cancelled."

// Cancel ends a run that waits, and asks the process of a running one to stop it. A run that has ended stays as it is.
func (s *Store) Cancel(ctx context.Context, endUser, id string) error {
	db, _, err := s.find(ctx, endUser, id)
	if err != nil {
		return err
	}
	err = db.Transact(ctx, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, "UPDATE runs SET cancel_requested = TRUE WHERE id = $1", id); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, "UPDATE runs SET state = 'cancelled', error_code = $2, error = $3, request = NULL, result = NULL "+
			"WHERE id = $1 AND state IN ('queued', 'input_required')", id, string(fault.Cancelled), cancelledText)
		return err
	})
	for _, active := range s.activeRuns() {
		if active.ID == id {
			active.cancel()
		}
	}
	return err
}
