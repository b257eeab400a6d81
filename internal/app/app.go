// Package app wires the use cases together for one caller, and runs templates. The front ends parse, call it and print.
package app

import (
	"context"
	"io"
	"log/slog"
	"sync/atomic"

	"apimemcp/internal/access"
	"apimemcp/internal/catalog"
	"apimemcp/internal/jobs"
	"apimemcp/internal/learn"
	"apimemcp/internal/read"
	"apimemcp/internal/signin"
)

// App is all that one caller can do. It is safe for concurrent use.
type App struct {
	*access.Scope
	Catalog *catalog.Service
	SignIn  *signin.Service
	Jobs    *jobs.Service
	Read    *read.Service
	Learn   *learn.Service

	recent *recentLines
	// dashboard is the URL at which this process serves HTTP.
	dashboard *atomic.Value
}

// New opens a workspace as its owner. It touches nothing on disk and starts no browser.
func New(config access.Config) *App {
	recent := &recentLines{}
	templates := catalog.New(access.Open(config, slog.New(slog.NewTextHandler(io.MultiWriter(recent, config.Log), nil))))
	work := jobs.New(templates)
	a := (&App{Read: read.New(work), Learn: learn.New(), recent: recent, dashboard: &atomic.Value{}}).with(work)
	templates.Hooks = catalog.Hooks{Listed: func() {}, Stored: a.Jobs.ShareTemplate, Removed: a.Learn.ForgetElements}
	return a
}

// As returns the App as it serves another caller.
func (a *App) As(caller access.Caller) *App {
	return a.with(a.Jobs.For(a.Scope.As(caller)))
}

// For returns the App as it serves the caller that ctx carries, if it carries one.
func (a *App) For(ctx context.Context) *App {
	if caller, ok := access.CallerIn(ctx); ok {
		return a.As(caller)
	}
	return a
}

// with returns the App of the caller whose jobs these are.
func (a *App) with(work *jobs.Service) *App {
	view := *a
	view.Scope, view.Catalog, view.SignIn, view.Jobs, view.Read = work.Scope, work.Catalog, work.SignIn, work, a.Read.For(work)
	view.Learn = a.Learn.For(learn.Uses{Catalog: view.Catalog, SignIn: view.SignIn, Jobs: work, Read: view.Read, Run: view.Run, Open: view.openLearning})
	return &view
}

func (a *App) openLearning(config access.Config) (*learn.Service, func()) {
	other := New(config).As(a.Caller)
	return other.Learn, other.Close
}

// Flush stores what runs have taught, and seals and closes sign-in windows. It is all that a
// process must do before it exits, since the driver then stops Chromium by itself.
func (a *App) Flush() {
	a.Catalog.Flush()
	a.Learn.Close()
	a.SignIn.Close()
	a.Jobs.Flush()
}

// Close is Flush, and then waits for Chromium to stop.
func (a *App) Close() {
	a.Flush()
	a.Engine.Close()
	a.Jobs.Close()
}
