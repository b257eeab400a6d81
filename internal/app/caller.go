package app

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"path"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"apimemcp/internal/signin/connections"
	"apimemcp/internal/workspace"
	"apimemcp/runtime/auto"
	"apimemcp/runtime/browser"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/home"
	"apimemcp/runtime/logins"
	"apimemcp/runtime/template"
)

// Caller is who asks. The zero value is the workspace's owner, on this machine.
type Caller struct {
	// EndUser is one of a builder's users, who has logins, cookies, runs and schedules of their own.
	EndUser string
	// Remote is set for a caller who may name no file outside the output folder.
	Remote bool
}

// folder is the caller's place below the private folder and the output folder. It is a hash,
// so that any id makes a name, and ids that differ only in case make two.
func (c Caller) folder() string {
	if c.EndUser == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(c.EndUser))
	return "users/" + hex.EncodeToString(sum[:12])
}

// account is what signs in the runs of the owner, or of one end user.
type account struct {
	// Logins is the caller's vault.
	Logins      *logins.Store
	Connections *connections.Manager
	// private holds them. The owner's is the workspace itself.
	private *workspace.Workspace
	// lessons has what an end user's runs have taught, which names their pages.
	lessons auto.ProcessMemory
	// openLinks counts its login links, each of which holds a port.
	openLinks atomic.Int32
	// usedAt is the Unix time of its last call.
	usedAt atomic.Int64
}

func (p *process) accountOf(caller Caller) *account {
	if known, ok := p.accounts.Load(caller.EndUser); ok {
		return known.(*account)
	}
	private := p.Workspace
	if caller.EndUser != "" {
		private = workspace.Open(filepath.Join(p.Workspace.Root(), home.PrivateDir, caller.folder()))
	}
	store := logins.InWorkspace(private.Root())
	if caller.EndUser != "" {
		store.NoEnvironment, store.Owner = true, p.accountOf(Caller{}).Logins
	}
	manager := &connections.Manager{Workspace: private, Store: store, Browser: browser.Options{Executable: p.config.Browser}, Log: p.Log}
	stored, _ := p.accounts.LoadOrStore(caller.EndUser, &account{Logins: store, Connections: manager, private: private})
	return stored.(*account)
}

// forgetIdleAccounts frees the memory of end users who have left. What they saved is on disk.
func (p *process) forgetIdleAccounts() {
	const lifetime = time.Hour
	for endUser, each := range p.accounts.Range {
		theirs := each.(*account)
		if endUser != "" && time.Since(time.Unix(theirs.usedAt.Load(), 0)) > lifetime && theirs.openLinks.Load() == 0 && !theirs.Connections.HasWindows() {
			p.accounts.Delete(endUser)
		}
	}
}

// As returns the App as it serves another caller. Whatever its engine runs has that caller's
// logins, keeps captures in their folder and is held to their files.
func (a *App) As(caller Caller) *App {
	theirs := a.accountOf(caller)
	theirs.usedAt.Store(time.Now().Unix())
	return a.as(caller, theirs)
}

func (a *App) as(caller Caller, theirs *account) *App {
	caller.Remote = caller.Remote || caller.EndUser != ""
	view := *a
	view.Caller, view.account = caller, theirs
	view.engine = a.engine.With(func(options *engine.Options) {
		options.Logins, options.KeepCapture = view.Logins, view.keepCapture
		options.NoEnvironment, options.UploadFolder = caller.Remote, ""
		if options.PrivatePages, options.OwnMemory = caller.EndUser != "", nil; options.PrivatePages {
			options.OwnMemory = &theirs.lessons
		}
		if caller.Remote {
			options.UploadFolder = view.OutputDir()
		}
	})
	return &view
}

// checkRequest says why the caller's run would be refused before it starts, logins aside.
func (a *App) checkRequest(compiled *template.Template, request engine.Request) error {
	err := a.engine.With(func(options *engine.Options) { options.Logins = nil }).Check(compiled, request)
	if fault.CodeOf(err) == fault.LoginRequired {
		return nil
	}
	return err
}

type callerKey struct{}

// WithCaller carries a caller through a library, to For.
func WithCaller(ctx context.Context, caller Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, caller)
}

// For returns the App as it serves the caller that ctx carries, if it carries one.
func (a *App) For(ctx context.Context) *App {
	if caller, ok := ctx.Value(callerKey{}).(Caller); ok {
		return a.As(caller)
	}
	return a
}

// OutputDir is the caller's output folder, or one below it. It may not exist yet.
func (a *App) OutputDir(sub ...string) string {
	return a.Workspace.OutputDir(append([]string{a.Caller.folder()}, sub...)...)
}

// SaveOutput writes a private file below the caller's output folder and returns its path.
func (a *App) SaveOutput(sub, name string, data []byte) (string, error) {
	return a.Workspace.SaveOutput(path.Join(a.Caller.folder(), sub), name, data)
}

// InWorkspace resolves a relative path for callers that share no working folder with us: against
// the workspace, or a remote caller's output folder. An empty path stays empty, and a final slash is kept.
func (a *App) InWorkspace(path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	if a.Caller.Remote {
		return a.OutputDir() + string(filepath.Separator) + path
	}
	return a.Workspace.Root() + string(filepath.Separator) + path
}

// Permit must see every path that a caller names, and its result is the path to use. It refuses
// one that takes a remote caller out of their output folder.
func (a *App) Permit(path string) (string, error) {
	if !a.Caller.Remote || path == "" {
		return path, nil
	}
	return home.Within(a.OutputDir(), path)
}

// OwnerOnly refuses an end user a deed that would affect the others, such as "change templates".
func (a *App) OwnerOnly(deed string) error {
	if a.Caller.EndUser == "" {
		return nil
	}
	return fault.New(fault.Denied, "An end user may not %s, since all users share them. Call again without X-End-User.", deed)
}

// permitUploads keeps a remote caller from storing the path of a file, which the owner's own runs would upload.
func (a *App) permitUploads(compiled *template.Template) error {
	if !a.Caller.Remote {
		return nil
	}
	inputs, err := engine.InputsOf(compiled)
	if err != nil {
		return err
	}
	isStored := func(value string) bool {
		name := cmp.Or(template.Placeholders(value)...)
		input := inputs.Properties[name]
		return value != "" && (value != "{"+name+"}" || input == nil || input.Default != nil || (inputs.ExampleInputs() != nil && !compiled.MayWrite()))
	}
	for i, step := range compiled.Steps {
		if step.Type == template.Upload && (isStored(step.Value) || slices.ContainsFunc(step.Values, isStored)) {
			return fault.New(fault.Denied, "Step %d uploads a file that the template names, which cannot be registered over HTTP. "+
				"Make its value an input with no default or example, such as {file}.", i+1)
		}
	}
	return nil
}
