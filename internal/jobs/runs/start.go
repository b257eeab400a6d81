package runs

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"errors"
	"strconv"
	"time"

	"apimemcp/internal/jobs/database"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
)

// Track starts a plain read without touching the database.
func (s *Store) Track(ctx context.Context, draft Draft) *Active {
	draft.begin(Running)
	return s.activate(ctx, &Active{Draft: draft, holder: s.newHolder()})
}

// Begin starts a run once it is on record. If its key has been used, it gives that run's id in its place.
func (s *Store) Begin(ctx context.Context, draft Draft) (active *Active, earlier string, err error) {
	db, err := s.open(ctx)
	if err != nil {
		return nil, "", err
	}
	draft.begin(Running)
	holder := s.newHolder()
	err = transactFor(db, draft.MayWrite)(ctx, func(tx *sql.Tx) (err error) {
		earlier, err = s.insert(ctx, db, tx, &draft, holder)
		return err
	})
	if err != nil || earlier != "" {
		return nil, earlier, err
	}
	return s.activate(ctx, &Active{Draft: draft, holder: holder, durable: true}), "", nil
}

// Enqueue stores a queued run in the caller's transaction. If its key has been used, it
// gives that run's id, and created is false.
func (s *Store) Enqueue(ctx context.Context, tx *sql.Tx, draft Draft) (id string, created bool, err error) {
	db, err := s.open(ctx)
	if err != nil {
		return "", false, err
	}
	draft.begin(Queued)
	earlier, err := s.insert(ctx, db, tx, &draft, "")
	return cmp.Or(earlier, draft.ID), err == nil && earlier == "", err
}

// Resume starts a run that lacked input, as amend changes it. If amend fails, the run goes on waiting.
func (s *Store) Resume(ctx context.Context, endUser, id string, amend func(*Draft) error) (*Active, error) {
	db, run, err := s.find(ctx, endUser, id)
	if err != nil {
		return nil, err
	}
	if run.State != InputRequired {
		return nil, fault.New(fault.InvalidInput, "The state of run %s is %s, and only one in input_required can be resumed.", id, run.State)
	}
	taken := fault.New(fault.InvalidInput, "Run %s has just been resumed or cancelled by another caller.", id)
	var packed []byte
	err = db.QueryRowContext(ctx, "SELECT request FROM runs WHERE id = $1 AND state = 'input_required'", id).Scan(&packed)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return nil, taken
	case err != nil:
		return nil, err
	case len(packed) == 0:
		return nil, fault.New(fault.InvalidInput, "The request of run %s could not be kept. Run it again with all its input.", id)
	}
	draft := Draft{Run: run, Secret: database.IsSealed(packed)}
	if draft.Request, err = s.unpackRequest(packed); err != nil {
		return nil, err
	}
	if err := amend(&draft); err != nil {
		return nil, err
	}
	holder, isOurs := s.newHolder(), false
	err = transactFor(db, draft.MayWrite)(ctx, func(tx *sql.Tx) (err error) {
		isOurs, err = database.Changed(tx.ExecContext(ctx,
			"UPDATE runs SET state = 'running', holder = $1, may_write = $2, lease_until = "+leaseEnd(db)+
				", error_code = '', error = '', result = NULL WHERE id = $3 AND state = 'input_required' AND request = $4",
			holder, draft.MayWrite, id, packed))
		return err
	})
	if err != nil || !isOurs {
		return nil, cmp.Or(err, taken)
	}
	draft.State, draft.Request.RunID = Running, id
	return s.activate(ctx, &Active{Draft: draft, holder: holder, durable: true}), nil
}

func (d *Draft) begin(state State) {
	if d.ID == "" {
		d.ID = engine.NewRunID()
	}
	d.State, d.CreatedAt, d.Request.RunID = state, time.Now(), d.ID
}

func (s *Store) newHolder() string {
	return s.name + strconv.FormatInt(s.claims.Add(1), 10)
}

// transactFor spends a sync of the disk only on a run that must not be repeated.
func transactFor(db *database.DB, mayWrite bool) func(context.Context, func(*sql.Tx) error) error {
	if mayWrite {
		return db.Durably
	}
	return db.Transact
}

func (s *Store) insert(ctx context.Context, db *database.DB, tx *sql.Tx, draft *Draft, holder string) (earlier string, err error) {
	var fingerprint []byte
	key := sql.NullString{String: draft.Key, Valid: draft.Key != ""}
	if key.Valid {
		if storable(draft.Key, maxName) != draft.Key {
			return "", fault.New(fault.InvalidInput, "idempotencyKey must be text of at most %d bytes.", maxName)
		}
		// A hash would let a password be guessed.
		if fingerprint, err = s.options.Sealer.Seal(draft.fingerprint(), draft.Secret); err != nil {
			return "", err
		}
	}
	inserted, err := database.Changed(tx.ExecContext(ctx,
		"INSERT INTO runs ("+runColumns+", holder, idempotency_key, fingerprint, input, lease_until) "+
			"VALUES ("+runParameters+", $14, $15, $16, $17, "+leaseEnd(db)+") "+
			"ON CONFLICT (end_user, idempotency_key) WHERE idempotency_key IS NOT NULL DO NOTHING",
		append(draft.values(), holder, key, fingerprint, s.inputOf(draft))...))
	if err != nil || inserted {
		return "", err
	}
	return s.sameRun(ctx, tx, draft)
}

// sameRun finds the run that has the draft's key.
func (s *Store) sameRun(ctx context.Context, tx *sql.Tx, draft *Draft) (id string, err error) {
	var fingerprint []byte
	err = tx.QueryRowContext(ctx, "SELECT id, fingerprint FROM runs WHERE end_user = $1 AND idempotency_key = $2", draft.EndUser, draft.Key).Scan(&id,
		&fingerprint)
	if err != nil {
		return "", err
	}
	if fingerprint, err = unseal(s.options.Sealer, fingerprint); err != nil {
		return "", err
	}
	if !bytes.Equal(fingerprint, draft.fingerprint()) {
		return "", fault.New(fault.InvalidInput, "This idempotencyKey belongs to run %s, which had another template, URL, input, login or select. "+
			"Nothing was run. Use a new key for a new request.", id)
	}
	return id, nil
}
