package queue

import (
	"context"
	"database/sql"
	"errors"
	"reflect"

	"apimemcp/internal/jobs/database"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/logins"
	"apimemcp/runtime/web"
)

// SharedConnections are one vault's app connections, as workers on other machines use them. All the workers
// read and update one sealed copy, and Sync brings that and the vault together.
type SharedConnections struct {
	DB    *database.DB
	Codec Codec
	// Vault names the vault that they come from.
	Vault string
}

type sharedCopy struct {
	logins.Connection
	// Settled is the state on which the vault and this copy last agreed.
	Settled web.State
}

// Share makes a connection available, or brings it up to date.
func (s SharedConnections) Share(ctx context.Context, id string, from *logins.Store) error {
	connection, err := from.Connection(id)
	if connection == nil {
		// The run says what is missing.
		return err
	}
	sealed, err := s.Codec.Pack(sharedCopy{*connection, connection.State}, true)
	if err != nil {
		return err
	}
	if _, err := s.DB.ExecContext(ctx, "INSERT INTO queue_connections VALUES ($1, $2, $3) ON CONFLICT DO NOTHING", s.Vault, id, sealed); err != nil {
		return err
	}
	return s.Sync(ctx, from)
}

// Sync gives the vault what sites have changed, and the workers what the vault has. A connection
// that the vault has forgotten is taken from them.
func (s SharedConnections) Sync(ctx context.Context, with *logins.Store) error {
	ids, err := database.All(ctx, s.DB, database.ScanText, "SELECT id FROM queue_connections WHERE vault = $1", s.Vault)
	for _, id := range ids {
		err = errors.Join(err, s.update(ctx, id, func(shared sharedCopy) (*sharedCopy, error) {
			if !reflect.DeepEqual(shared.Settled, shared.State) {
				if err := with.Merge(id, shared.Domain, web.Change{Before: shared.Settled, After: shared.State}); err != nil {
					return nil, err
				}
			}
			connection, err := with.Connection(id)
			if connection == nil {
				return nil, err
			}
			return &sharedCopy{*connection, connection.State}, nil
		}))
	}
	return err
}

// update stores what change makes of a copy, if there is one. Nil deletes it.
func (s SharedConnections) update(ctx context.Context, id string, change func(sharedCopy) (*sharedCopy, error)) error {
	return s.DB.Transact(ctx, func(tx *sql.Tx) error {
		shared, err := s.read(tx.QueryRowContext(ctx, "SELECT sealed FROM queue_connections WHERE vault = $1 AND id = $2 FOR UPDATE", s.Vault, id))
		if shared == nil {
			return err
		}
		changed, err := change(*shared)
		if err != nil || reflect.DeepEqual(changed, shared) {
			return err
		}
		if changed == nil {
			_, err = tx.ExecContext(ctx, "DELETE FROM queue_connections WHERE vault = $1 AND id = $2", s.Vault, id)
			return err
		}
		sealed, err := s.Codec.Pack(changed, true)
		if err == nil {
			_, err = tx.ExecContext(ctx, "UPDATE queue_connections SET sealed = $3 WHERE vault = $1 AND id = $2", s.Vault, id, sealed)
		}
		return err
	})
}

func (s SharedConnections) read(row *sql.Row) (shared *sharedCopy, err error) {
	var sealed []byte
	if err := row.Scan(&sealed); errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	} else if err != nil {
		return nil, fault.New(fault.Network, "The app connection cannot be read from the database: %w.", err)
	}
	err = s.Codec.Unpack(sealed, &shared)
	return shared, err
}

// ForRun is the source of one run's connections.
func (s SharedConnections) ForRun(ctx context.Context) logins.ConnectionSource {
	// What the site changed is worth keeping even if the run is cancelled.
	return runConnections{s, context.WithoutCancel(ctx)}
}

type runConnections struct {
	SharedConnections
	ctx context.Context
}

func (r runConnections) Connection(id string) (*logins.Connection, error) {
	shared, err := r.read(r.DB.QueryRowContext(r.ctx, "SELECT sealed FROM queue_connections WHERE vault = $1 AND id = $2", r.Vault, id))
	if shared == nil {
		return nil, err
	}
	return &shared.Connection, nil
}

func (r runConnections) Merge(id, domain string, change web.Change) error {
	return r.update(r.ctx, id, func(shared sharedCopy) (*sharedCopy, error) {
		if shared.Domain == domain {
			shared.State, _ = change.Apply(shared.State)
		}
		return &shared, nil
	})
}
