// Package jobs has the work that outlasts a call: the history, the queue, schedules, notices and progress.
package jobs

import (
	"path/filepath"

	"apimemcp/internal/access"
	"apimemcp/internal/catalog"
	"apimemcp/internal/jobs/database"
	"apimemcp/internal/jobs/progress"
	"apimemcp/internal/jobs/queue"
	"apimemcp/internal/jobs/runs"
	"apimemcp/internal/jobs/schedule"
	"apimemcp/internal/signin"
	"apimemcp/runtime/home"
)

// Service is that of one caller.
type Service struct {
	*access.Scope
	Catalog *catalog.Service
	SignIn  *signin.Service
	*shared
}

// shared is the part of it that all callers have in common.
type shared struct {
	History   *runs.Store
	database  *database.Source
	sealer    *database.Sealer
	queueing  queueing
	schedules *schedule.Keeper
	board     *progress.Board
}

// New returns the service of the catalog's caller, who is the owner. It makes no database.
func New(templates *catalog.Service) *Service {
	owner := templates.Scope
	s := &Service{Scope: owner, Catalog: templates, shared: &shared{
		database: &database.Source{URL: owner.Config.DatabaseURL, File: owner.Workspace.DatabaseFile(), Prepare: owner.Workspace.Init},
		sealer:   &database.Sealer{Vault: owner.Logins.Cookies.Vault},
		board:    progress.NewBoard(filepath.Join(owner.Workspace.Root(), home.PrivateDir, "progress")),
	}}
	s.SignIn, s.History, s.schedules = signin.New().For(templates, s), s.newHistory(), s.newSchedules()
	s.queueing.codec, s.queueing.added = queue.Codec{Sealer: s.sealer}, make(chan struct{}, 1)
	return s
}

// For returns the service of another caller.
func (s *Service) For(scope *access.Scope) *Service {
	theirs := &Service{Scope: scope, Catalog: s.Catalog.For(scope), shared: s.shared}
	theirs.SignIn = s.SignIn.For(theirs.Catalog, theirs)
	return theirs
}

// Flush stores the progress and the last runs.
func (s *Service) Flush() {
	s.board.Flush()
	s.closeHistory()
}

// Close is for after Flush.
func (s *Service) Close() {
	_ = s.database.Close()
}
