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

// Loans are one vault's app connections, as workers on other machines use them. All the workers
// read and update one sealed copy, and Settle brings that and the vault together.
type Loans struct {
	DB    *database.DB
	Codec Codec
	// Vault names the lender.
	Vault string
}

type loan struct {
	logins.Connection
	// Settled is the state on which the vault and this copy last agreed.
	Settled web.State
}

// Lend makes a connection available, or brings it up to date.
func (l Loans) Lend(ctx context.Context, id string, from *logins.Store) error {
	connection, err := from.Connection(id)
	if connection == nil {
		// The run says what is missing.
		return err
	}
	sealed, err := l.Codec.Pack(loan{*connection, connection.State}, true)
	if err != nil {
		return err
	}
	if _, err := l.DB.ExecContext(ctx, "INSERT INTO queue_connections VALUES ($1, $2, $3) ON CONFLICT DO NOTHING", l.Vault, id, sealed); err != nil {
		return err
	}
	return l.Settle(ctx, from)
}

// Settle gives the vault what sites have changed, and the workers what the vault has. A connection
// that the vault has forgotten is taken from them.
func (l Loans) Settle(ctx context.Context, with *logins.Store) error {
	ids, err := database.All(ctx, l.DB, database.ScanText, "SELECT id FROM queue_connections WHERE vault = $1", l.Vault)
	for _, id := range ids {
		err = errors.Join(err, l.update(ctx, id, func(lent loan) (*loan, error) {
			if !reflect.DeepEqual(lent.Settled, lent.State) {
				if err := with.Merge(id, lent.Domain, web.Change{Before: lent.Settled, After: lent.State}); err != nil {
					return nil, err
				}
			}
			connection, err := with.Connection(id)
			if connection == nil {
				return nil, err
			}
			return &loan{*connection, connection.State}, nil
		}))
	}
	return err
}

// update stores what change makes of a loan, if there is one. Nil deletes it.
func (l Loans) update(ctx context.Context, id string, change func(loan) (*loan, error)) error {
	return l.DB.Transact(ctx, func(tx *sql.Tx) error {
		lent, err := l.read(tx.QueryRowContext(ctx, "SELECT sealed FROM queue_connections WHERE vault = $1 AND id = $2 FOR UPDATE", l.Vault, id))
		if lent == nil {
			return err
		}
		changed, err := change(*lent)
		if err != nil || reflect.DeepEqual(changed, lent) {
			return err
		}
		if changed == nil {
			_, err = tx.ExecContext(ctx, "DELETE FROM queue_connections WHERE vault = $1 AND id = $2", l.Vault, id)
			return err
		}
		sealed, err := l.Codec.Pack(changed, true)
		if err == nil {
			_, err = tx.ExecContext(ctx, "UPDATE queue_connections SET sealed = $3 WHERE vault = $1 AND id = $2", l.Vault, id, sealed)
		}
		return err
	})
}

func (l Loans) read(row *sql.Row) (lent *loan, err error) {
	var sealed []byte
	if err := row.Scan(&sealed); errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	} else if err != nil {
		return nil, fault.New(fault.Network, "The app connection cannot be read from the database: %w.", err)
	}
	err = l.Codec.Unpack(sealed, &lent)
	return lent, err
}

// Borrow is the lender for one run.
func (l Loans) Borrow(ctx context.Context) logins.Lender {
	// What the site changed is worth keeping even if the run is cancelled.
	return borrower{l, context.WithoutCancel(ctx)}
}

type borrower struct {
	Loans
	ctx context.Context
}

func (b borrower) Connection(id string) (*logins.Connection, error) {
	lent, err := b.read(b.DB.QueryRowContext(b.ctx, "SELECT sealed FROM queue_connections WHERE vault = $1 AND id = $2", b.Vault, id))
	if lent == nil {
		return nil, err
	}
	return &lent.Connection, nil
}

func (b borrower) Merge(id, domain string, change web.Change) error {
	return b.update(b.ctx, id, func(lent loan) (*loan, error) {
		if lent.Domain == domain {
			lent.State, _ = change.Apply(lent.State)
		}
		return &lent, nil
	})
}
