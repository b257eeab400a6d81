package queue

import (
	"context"
	"crypto/rand"
	"database/sql"
	"time"

	"apimemcp/internal/jobs/database"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/logins"
)

// A hold is a lease rather than a lock, which would take a connection for each worker that waits.
const (
	holdLease = 30 * time.Second
	holdPoll  = 100 * time.Millisecond
)

type sharedSessions struct {
	ctx     context.Context
	db      *database.DB
	codec   Codec
	endUser string
}

// SharedSessions is the shelf of one caller's sessions that all the workers of a fleet use.
func SharedSessions(ctx context.Context, db *database.DB, codec Codec, endUser string) logins.SessionShelf {
	// What the site changed is worth keeping even if the run is cancelled.
	return sharedSessions{context.WithoutCancel(ctx), db, codec, endUser}
}

func (s sharedSessions) read(q database.Querier, condition string, args ...any) ([]logins.SiteSessions, error) {
	scan := func(rows *sql.Rows) (site logins.SiteSessions, err error) {
		var sealed []byte
		if err := rows.Scan(&sealed); err != nil {
			return site, err
		}
		err = s.codec.Unpack(sealed, &site)
		return site, err
	}
	sites, err := database.All(s.ctx, q, scan, "SELECT sealed FROM queue_sessions WHERE end_user = $1 "+condition, append([]any{s.endUser}, args...)...)
	return sites, unreachable(err)
}

func unreachable(err error) error {
	if err == nil || fault.CodeOf(err) != "" {
		return err
	}
	return fault.New(fault.Network, "The site's session cannot be had from the database: %w.", err)
}

func (s sharedSessions) All() ([]logins.SiteSessions, error) { return s.read(s.db, "") }

func (s sharedSessions) Get(origin string) (*logins.SiteSessions, error) {
	sites, err := s.read(s.db, "AND origin = $2", origin)
	if len(sites) == 0 {
		return nil, err
	}
	return &sites[0], err
}

// Update changes only a site that has been held before.
func (s sharedSessions) Update(origin string, change func(*logins.SiteSessions) *logins.SiteSessions) error {
	return s.db.Transact(s.ctx, func(tx *sql.Tx) error {
		sites, err := s.read(tx, "AND origin = $2 FOR UPDATE", origin)
		if len(sites) == 0 {
			return err
		}
		changed := change(&sites[0])
		if changed == nil {
			return nil
		}
		sealed, err := s.codec.Pack(changed, true)
		if err == nil {
			_, err = tx.ExecContext(s.ctx, "UPDATE queue_sessions SET sealed = $3 WHERE end_user = $1 AND origin = $2", s.endUser, origin, sealed)
		}
		return err
	})
}

func (s sharedSessions) Hold(ctx context.Context, origin string) (release func(), err error) {
	none, err := s.codec.Pack(logins.SiteSessions{Origin: origin}, true)
	if err != nil {
		return nil, err
	}
	if _, err := s.db.ExecContext(ctx, "INSERT INTO queue_sessions VALUES ($1, $2, $3) ON CONFLICT DO NOTHING", s.endUser, origin, none); err != nil {
		return nil, unreachable(err)
	}
	holder := rand.Text()
	lease := func(length time.Duration) (bool, error) {
		return database.Changed(s.db.ExecContext(s.ctx, "UPDATE queue_sessions SET held_by = $3, held_until = "+s.db.Now()+" + $4 "+
			"WHERE end_user = $1 AND origin = $2 AND (held_by = $3 OR held_until <= "+s.db.Now()+")", s.endUser, origin, holder, length.Milliseconds()))
	}
	for held, err := lease(holdLease); !held; held, err = lease(holdLease) {
		if err != nil {
			return nil, unreachable(err)
		}
		select {
		case <-time.After(holdPoll):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	released := make(chan struct{})
	go func() {
		for {
			select {
			case <-time.After(holdLease / 3):
				_, _ = lease(holdLease)
			case <-released:
				// If this fails, the lease runs out.
				_, _ = lease(0)
				return
			}
		}
	}()
	return func() { close(released) }, nil
}
