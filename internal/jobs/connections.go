package jobs

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"apimemcp/internal/jobs/queue"
	"apimemcp/runtime/logins"
)

// vaultNameState holds the name under which a vault shares its connections, once it has shared one.
// Its value is a key in stored workspaces, so it must not change.
const vaultNameState = "lender"

// isFleet is set if workers may share nothing with us but the database and the vault's key.
func (s *Service) isFleet() bool { return s.Config.DatabaseURL != "" }

func (s *Service) sharedConnections(ctx context.Context, vault string) (queue.SharedConnections, error) {
	db, err := s.database.Open(ctx)
	return queue.SharedConnections{DB: db, Codec: s.queueing.codec, Vault: vault}, err
}

// shareConnection lets a fleet use one of the caller's connections, and returns the name of their vault.
func (s *Service) shareConnection(ctx context.Context, connection string) (vault string, err error) {
	err = s.Private.UpdateState(vaultNameState, &vault, func() error {
		vault = cmp.Or(vault, rand.Text())
		return nil
	})
	if err != nil {
		return "", err
	}
	copies, err := s.sharedConnections(ctx, vault)
	if err != nil {
		return "", err
	}
	return vault, copies.Share(ctx, connection, s.Logins)
}

// SyncConnections brings the caller's connections and a fleet's copies of them together.
func (s *Service) SyncConnections(ctx context.Context) {
	var vault string
	if !s.isFleet() || s.Private.ReadState(vaultNameState, &vault) != nil || vault == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	copies, err := s.sharedConnections(ctx, vault)
	if err == nil {
		err = copies.Sync(ctx, s.Logins)
	}
	if err != nil {
		s.Log.Warn("could not share the app connections with the workers", "error", err)
	}
}

// keepSyncing does so for everyone whom this process has lately served, until ctx ends.
func (s *Service) keepSyncing(ctx context.Context) {
	for ticks := time.Tick(5 * time.Second); ; {
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
		for theirs := range s.Callers {
			s.For(theirs).SyncConnections(ctx)
		}
	}
}

// ForgetSessions deletes those that a fleet made with the caller's login for an origin.
func (s *Service) ForgetSessions(origin string) error {
	if !s.isFleet() {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), repackTimeout)
	defer cancel()
	db, err := s.database.Open(ctx)
	if err == nil {
		err = logins.ForgetSessions(queue.SharedSessions(ctx, db, s.queueing.codec, s.Caller.EndUser), origin)
	}
	if err != nil {
		return fmt.Errorf("the login is forgotten, but the workers' database may still hold its session: %w", err)
	}
	return nil
}
