package access

import (
	"path/filepath"
	"sync/atomic"
	"time"

	"apimemcp/internal/signin/connections"
	"apimemcp/internal/workspace"
	"apimemcp/runtime/auto"
	"apimemcp/runtime/browser"
	"apimemcp/runtime/home"
	"apimemcp/runtime/logins"
)

// Account is what signs in the runs of the owner, or of one end user.
type Account struct {
	// Logins is the caller's vault.
	Logins      *logins.Store
	Connections *connections.Manager
	// Private holds them. The owner's is the workspace itself.
	Private *workspace.Workspace
	// lessons has what an end user's runs have taught, which names their pages.
	lessons auto.ProcessMemory
	// OpenLinks counts its login links, each of which holds a port.
	OpenLinks atomic.Int32
	// usedAt is the Unix time of its last call.
	usedAt atomic.Int64
}

func (p *process) AccountOf(caller Caller) *Account {
	if known, ok := p.accounts.Load(caller.EndUser); ok {
		return known.(*Account)
	}
	private := p.Workspace
	if caller.EndUser != "" {
		private = workspace.Open(filepath.Join(p.Workspace.Root(), home.PrivateDir, caller.Folder()))
	}
	store := logins.InWorkspace(private.Root())
	if caller.EndUser != "" {
		store.NoEnvironment, store.Owner = true, p.AccountOf(Caller{}).Logins
	}
	manager := &connections.Manager{Workspace: private, Store: store, Browser: browser.Options{Executable: p.Config.Browser}, Log: p.Log}
	stored, _ := p.accounts.LoadOrStore(caller.EndUser, &Account{Logins: store, Connections: manager, Private: private})
	return stored.(*Account)
}

// ForgetIdleAccounts frees the memory of end users who have left. What they saved is on disk.
func (p *process) ForgetIdleAccounts() {
	const lifetime = time.Hour
	for endUser, each := range p.accounts.Range {
		theirs := each.(*Account)
		if endUser != "" && time.Since(time.Unix(theirs.usedAt.Load(), 0)) > lifetime && theirs.OpenLinks.Load() == 0 && !theirs.Connections.HasWindows() {
			p.accounts.Delete(endUser)
		}
	}
}
