// Package access says who is calling, and what of a workspace is theirs to use. Every use case starts from its Scope.
package access

import (
	"fmt"
	"io"
	"log/slog"
	"sync"
	"time"

	"apimemcp/internal/workspace"
	"apimemcp/runtime/batch"
	"apimemcp/runtime/browser"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

// Config is what a process decides once.
type Config struct {
	// Workspace is the root folder.
	Workspace string
	// Browser is the browser's path. Empty means the best one installed.
	Browser string
	// Registry is the URL of the community registry. Empty means the public one.
	Registry string
	// DatabaseURL names a PostgreSQL database. Empty means the workspace's SQLite file.
	DatabaseURL string
	// Resident is set for a server, which prepares for the next call between calls.
	Resident bool
	// Debug adds the console output of scripts to the log.
	Debug bool
	// AuditEvery has every Nth static answer of an auto template checked in Chromium.
	AuditEvery int
	// Log receives a line for each run and change.
	Log io.Writer
}

// Scope is a process's workspace as one caller may use it. It is safe for concurrent use.
type Scope struct {
	*process
	Caller Caller
	*Account
	// Engine runs with the caller's logins.
	Engine *engine.Engine
}

// process is what all callers share.
type process struct {
	Config    Config
	Workspace *workspace.Workspace
	Log       *slog.Logger
	// Hosts holds all batches and crawls to one polite pace.
	Hosts *batch.Hosts
	// accounts has an Account for each end user's id, and the owner's under none.
	accounts sync.Map
}

// Open returns the owner's scope. It touches nothing on disk and starts no browser.
func Open(config Config, log *slog.Logger) *Scope {
	s := &Scope{process: &process{
		Config: config, Workspace: workspace.Open(config.Workspace), Log: log, Hosts: batch.NewHosts(batch.DefaultHostConcurrency, batch.DefaultHostRate),
	}}
	s.Account = s.AccountOf(s.Caller)
	options := engine.Options{
		Browser: browser.Options{Executable: config.Browser}, KeepCapture: s.keepCapture, Logins: s.Logins,
		OnDemotion: func(id string, cause *template.Disagreement) {
			log.Warn("the engines disagreed in an audit, so the template is back in Chromium", "template", id, "url", cause.URL, "field", cause.Field)
		},
	}
	if config.Resident {
		options.Browser.Spares, options.AuditEvery = browser.ServerSpares, config.AuditEvery
	}
	if config.Debug {
		options.Log = func(line string) { log.Info("console", "text", fmt.Sprintf("%.2000s", line)) }
	}
	s.Engine = engine.New(options)
	return s
}

// As returns the scope of another caller. Whatever its engine runs has that caller's
// logins, keeps captures in their folder and is held to their files.
func (s *Scope) As(caller Caller) *Scope {
	theirs := s.AccountOf(caller)
	theirs.usedAt.Store(time.Now().Unix())
	return s.as(caller, theirs)
}

func (s *Scope) as(caller Caller, theirs *Account) *Scope {
	caller.Remote = caller.Remote || caller.EndUser != ""
	view := *s
	view.Caller, view.Account = caller, theirs
	view.Engine = s.Engine.With(func(options *engine.Options) {
		options.Logins, options.KeepCapture = view.Logins, view.keepCapture
		options.NoEnvironment, options.UploadFolder, options.EndUser = caller.Remote, "", caller.EndUser
		if options.PrivatePages, options.OwnMemory = caller.EndUser != "", nil; options.PrivatePages {
			options.OwnMemory = &theirs.lessons
		}
		if caller.Remote {
			options.UploadFolder = view.OutputDir()
		}
	})
	return &view
}

// Callers yields the scope of everyone whom this process has lately served.
func (s *Scope) Callers(yield func(*Scope) bool) {
	for endUser, theirs := range s.accounts.Range {
		if !yield(s.as(Caller{EndUser: endUser.(string)}, theirs.(*Account))) {
			return
		}
	}
}

// CheckRequest says why the caller's run would be refused before it starts, logins aside.
func (s *Scope) CheckRequest(compiled *template.Template, request engine.Request) error {
	err := s.Engine.With(func(options *engine.Options) { options.Logins = nil }).Check(compiled, request)
	if fault.CodeOf(err) == fault.LoginRequired {
		return nil
	}
	return err
}
