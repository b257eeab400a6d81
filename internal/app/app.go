// Package app holds each use case once. The front ends parse, call it and print.
package app

import (
	"fmt"
	"io"
	"log/slog"
	"path/filepath"
	"sync"
	"sync/atomic"

	"apimemcp/internal/jobs/database"
	"apimemcp/internal/jobs/progress"
	"apimemcp/internal/jobs/queue"
	"apimemcp/internal/jobs/runs"
	"apimemcp/internal/jobs/schedule"
	"apimemcp/internal/learn/browse"
	"apimemcp/internal/read/reader"
	"apimemcp/internal/workspace"
	"apimemcp/runtime/batch"
	"apimemcp/runtime/browser"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/home"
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

// App is safe for concurrent use.
type App struct {
	*process
	Caller Caller
	*account
	engine *engine.Engine
}

// process is what all callers share.
type process struct {
	Workspace *workspace.Workspace
	Log       *slog.Logger

	config    Config
	database  *database.Source
	sealer    *database.Sealer
	history   *runs.Store
	queueing  queueing
	schedules *schedule.Keeper
	recent    *recentLines
	lastURLs  *lastURLs
	memory    *storedLessons
	hosts     *batch.Hosts
	reader    *reader.Reader
	debugLogs *debugLogs
	browsing  browse.Sessions
	board     *progress.Board
	// compiled has a cached for each id.
	compiled sync.Map
	// accounts has an account for each end user's id, and the owner's under none.
	accounts sync.Map
	// dashboard is the URL at which this process serves HTTP.
	dashboard atomic.Value
	// loginLinks holds each LoginRequest that this process is listening for, with its caller's App.
	loginLinks sync.Map
	changed    func()
}

// New opens a workspace. It touches nothing on disk and starts no browser.
func New(config Config) *App {
	a := &App{process: &process{Workspace: workspace.Open(config.Workspace), config: config, recent: &recentLines{}, changed: func() {}}}
	a.Log = slog.New(slog.NewTextHandler(io.MultiWriter(a.recent, config.Log), nil))
	a.database = &database.Source{URL: config.DatabaseURL, File: a.Workspace.DatabaseFile(), Prepare: a.Workspace.Init}
	a.lastURLs = &lastURLs{workspace: a.Workspace, log: a.Log}
	a.hosts = batch.NewHosts(batch.DefaultHostConcurrency, batch.DefaultHostRate)
	a.memory = &storedLessons{workspace: a.Workspace, log: a.Log}
	a.board = progress.NewBoard(filepath.Join(a.Workspace.Root(), home.PrivateDir, "progress"))
	a.account = a.accountOf(a.Caller)
	a.sealer = &database.Sealer{Vault: a.Logins.Cookies.Vault}
	a.history = a.newHistory()
	a.queueing.codec, a.queueing.added = queue.Codec{Sealer: a.sealer}, make(chan struct{}, 1)
	a.schedules = a.newSchedules()
	options := engine.Options{
		Browser: browser.Options{Executable: config.Browser}, KeepCapture: a.keepCapture, Memory: a.memory, Logins: a.Logins,
		OnDemotion: func(id string, cause *template.Disagreement) {
			a.Log.Warn("the engines disagreed in an audit, so the template is back in Chromium", "template", id, "url", cause.URL, "field", cause.Field)
		},
	}
	if config.Resident {
		options.Browser.Spares, options.AuditEvery = browser.ServerSpares, config.AuditEvery
	}
	if config.Debug {
		options.Log = func(line string) { a.Log.Info("console", "text", fmt.Sprintf("%.2000s", line)) }
	}
	a.engine = engine.New(options)
	a.reader, a.debugLogs = reader.New(), newDebugLogs()
	return a
}

// OnChange has notify called after this App registers or removes a template. It must be
// set before the App is shared.
func (a *App) OnChange(notify func()) {
	a.changed = notify
}

// Flush stores what runs have taught, and seals and closes sign-in windows. It is all that a
// process must do before it exits, since the driver then stops Chromium by itself.
func (a *App) Flush() {
	defer a.closeHistory()
	a.lastURLs.flush()
	a.board.Flush()
	a.browsing.CloseAll()
	for link, asker := range a.loginLinks.Range {
		asker.(*App).expireLink(link.(LoginRequest))
	}
	for _, each := range a.accounts.Range {
		each.(*account).Connections.Close()
	}
}

// Close is Flush, and then waits for Chromium to stop.
func (a *App) Close() {
	a.Flush()
	a.engine.Close()
	_ = a.database.Close()
}
