package app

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
func (a *App) isFleet() bool { return a.config.DatabaseURL != "" }

func (a *App) loans(ctx context.Context, vault string) (queue.Loans, error) {
	db, err := a.database.Open(ctx)
	return queue.Loans{DB: db, Codec: a.queueing.codec, Vault: vault}, err
}

// lend lets a fleet use one of the caller's connections, and returns the name of the lender.
func (a *App) lend(ctx context.Context, connection string) (vault string, err error) {
	err = a.private.UpdateState(lenderState, &vault, func() error {
		vault = cmp.Or(vault, rand.Text())
		return nil
	})
	if err != nil {
		return "", err
	}
	loans, err := a.loans(ctx, vault)
	if err != nil {
		return "", err
	}
	return vault, loans.Lend(ctx, connection, a.Logins)
}

// settleLoans brings the caller's connections and a fleet's copies of them together.
func (a *App) settleLoans(ctx context.Context) {
	var vault string
	if !a.isFleet() || a.private.ReadState(lenderState, &vault) != nil || vault == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	loans, err := a.loans(ctx, vault)
	if err == nil {
		err = loans.Settle(ctx, a.Logins)
	}
	if err != nil {
		a.Log.Warn("could not share the app connections with the workers", "error", err)
	}
}

// keepSettling does so for everyone whom this process has lately served, until ctx ends.
func (a *App) keepSettling(ctx context.Context) {
	for ticks := time.Tick(5 * time.Second); ; {
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
		for endUser, theirs := range a.accounts.Range {
			a.as(Caller{EndUser: endUser.(string)}, theirs.(*account)).settleLoans(ctx)
		}
	}
}
