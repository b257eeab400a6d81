package jobs

import (
	"cmp"
	"context"
	"crypto/rand"
	"time"

	"apimemcp/internal/jobs/queue"
)

// lenderState holds the name under which a vault lends its connections, once it has lent one.
const lenderState = "lender"

// isFleet is set if workers may share nothing with us but the database and the vault's key.
func (s *Service) isFleet() bool { return s.Config.DatabaseURL != "" }

func (s *Service) loans(ctx context.Context, vault string) (queue.Loans, error) {
	db, err := s.database.Open(ctx)
	return queue.Loans{DB: db, Codec: s.queueing.codec, Vault: vault}, err
}

// lend lets a fleet use one of the caller's connections, and returns the name of the lender.
func (s *Service) lend(ctx context.Context, connection string) (vault string, err error) {
	err = s.Private.UpdateState(lenderState, &vault, func() error {
		vault = cmp.Or(vault, rand.Text())
		return nil
	})
	if err != nil {
		return "", err
	}
	loans, err := s.loans(ctx, vault)
	if err != nil {
		return "", err
	}
	return vault, loans.Lend(ctx, connection, s.Logins)
}

// SyncConnections brings the caller's connections and a fleet's copies of them together.
func (s *Service) SyncConnections(ctx context.Context) {
	var vault string
	if !s.isFleet() || s.Private.ReadState(lenderState, &vault) != nil || vault == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	loans, err := s.loans(ctx, vault)
	if err == nil {
		err = loans.Settle(ctx, s.Logins)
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
