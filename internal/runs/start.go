package runs

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"errors"
	"strconv"
	"time"

	"apimemcp/internal/database"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
)

// ErrTaken is given for a run that cannot be claimed: it has been cancelled, started elsewhere or forgotten.
var ErrTaken = errors.New("the run is no longer waiting")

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
	draft.ViaQueue = true
	earlier, err := s.insert(ctx, db, tx, &draft, "")
	return cmp.Or(earlier, draft.ID), err == nil && earlier == "", err
}

// Claim starts a queued run, which only one caller can. The others get ErrTaken.
func (s *Store) Claim(ctx context.Context, id string) (*Active, error) {
	db, err := s.open(ctx)
	if err != nil {
		return nil, err
	}
	draft, err := s.waiting(ctx, db, id, Queued)
	if err != nil {
		return nil, err
	}
	return s.take(ctx, db, draft)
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
	var active *Active
	draft, err := s.waiting(ctx, db, id, InputRequired)
	if err == nil {
		err = amend(&draft)
	}
	if draft.ViaQueue = false; err == nil {
		active, err = s.take(ctx, db, draft)
	}
	if errors.Is(err, ErrTaken) {
		return nil, fault.New(fault.InvalidInput, "Run %s has just been resumed or cancelled by another caller.", id)
	}
	return active, err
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
	var request, fingerprint []byte
	if draft.State == Queued {
		if request, err = s.packRequest(draft.Request, draft.Secret); err != nil {
			return "", err
		}
	}
	key := sql.NullString{String: draft.Key, Valid: draft.Key != ""}
	if key.Valid {
		if storable(draft.Key, maxName) != draft.Key {
			return "", fault.New(fault.InvalidInput, "idempotencyKey must be text of at most %d bytes.", maxName)
		}
		// A hash would let a password be guessed.
		if fingerprint, err = s.seal(draft.fingerprint(), draft.Secret); err != nil {
			return "", err
		}
	}
	inserted, err := database.Changed(tx.ExecContext(ctx,
		"INSERT INTO runs ("+runColumns+", holder, idempotency_key, fingerprint, request, lease_until) "+
			"VALUES ("+runParameters+", $18, $19, $20, $21, "+leaseEnd(db)+") "+
			"ON CONFLICT (end_user, idempotency_key) WHERE idempotency_key IS NOT NULL DO NOTHING",
		append(draft.values(), holder, key, fingerprint, request)...))
	if err != nil || inserted {
		return "", err
	}
	return s.sameRun(ctx, tx, draft)
}

// sameRun finds the run that has the draft's key.
func (s *Store) sameRun(ctx context.Context, tx *sql.Tx, draft *Draft) (id string, err error) {
	var fingerprint []byte
	err = tx.QueryRowContext(ctx, "SELECT id, fingerprint FROM runs WHERE end_user = $1 AND idempotency_key = $2", draft.EndUser, draft.Key).Scan(&id, &fingerprint)
	if err != nil {
		return "", err
	}
	if fingerprint, err = s.unseal(fingerprint); err != nil {
		return "", err
	}
	if !bytes.Equal(fingerprint, draft.fingerprint()) {
		return "", fault.New(fault.InvalidInput, "This idempotencyKey belongs to run %s, which had another template, URL, input, login or select. "+
			"Nothing was run. Use a new key for a new request.", id)
	}
	return id, nil
}

func (s *Store) waiting(ctx context.Context, db *database.DB, id string, state State) (draft Draft, err error) {
	var request []byte
	err = draft.scan(db.QueryRowContext(ctx, "SELECT "+runColumns+", request FROM runs WHERE id = $1", id), &request)
	switch {
	case errors.Is(err, sql.ErrNoRows), err == nil && draft.State != state:
		return draft, ErrTaken
	case err != nil:
		return draft, err
	case request == nil:
		return draft, fault.New(fault.InvalidInput, "The request of run %s could not be kept. Run it again with all its input.", id)
	}
	draft.Secret = isSealed(request)
	draft.Request, err = s.unpackRequest(request)
	return draft, err
}

// take starts a run, provided that nobody has since the draft was read.
func (s *Store) take(ctx context.Context, db *database.DB, draft Draft) (*Active, error) {
	holder, taken := s.newHolder(), false
	err := transactFor(db, draft.MayWrite)(ctx, func(tx *sql.Tx) (err error) {
		taken, err = database.Changed(tx.ExecContext(ctx,
			"UPDATE runs SET state = 'running', holder = $1, may_write = $2, queued = $3, attempts = attempts + 1, lease_until = "+leaseEnd(db)+
				", error_code = '', error = '', result = NULL WHERE id = $4 AND state = $5 AND attempts = $6",
			holder, draft.MayWrite, draft.ViaQueue, draft.ID, string(draft.State), draft.Attempts))
		return err
	})
	if err != nil || !taken {
		return nil, cmp.Or(err, ErrTaken)
	}
	draft.State, draft.Attempts = Running, draft.Attempts+1
	return s.activate(ctx, &Active{Draft: draft, holder: holder, durable: true}), nil
}
