// Package learn makes templates for the user, from a crawl, traffic, a recording or guided browsing, and mends them after a redesign.
package learn

import (
	"context"

	"apimemcp/internal/access"
	"apimemcp/internal/catalog"
	"apimemcp/internal/jobs"
	"apimemcp/internal/learn/browse"
	"apimemcp/internal/read"
	"apimemcp/internal/read/recent"
	"apimemcp/internal/signin"
	"apimemcp/runtime/engine"
)

// Service is that of one caller.
type Service struct {
	*access.Scope
	Uses
	browsing *browse.Sessions
	shown    *recent.Cache[string, shownPage]
}

// Uses is what learning needs of the rest of the program, as the same caller.
type Uses struct {
	Catalog *catalog.Service
	SignIn  *signin.Service
	Jobs    *jobs.Service
	Read    *read.Service
	// Run runs a stored template, on the record.
	Run func(ctx context.Context, id string, request engine.Request) *engine.Result
	// Open returns the caller's service in another workspace, and what closes it.
	Open func(access.Config) (*Service, func())
}

// New returns a service from which For makes each caller's.
func New() *Service {
	return &Service{browsing: &browse.Sessions{}, shown: newShownPages()}
}

// For returns the service of the catalog's caller.
func (s *Service) For(uses Uses) *Service {
	return &Service{uses.Catalog.Scope, uses, s.browsing, s.shown}
}

// Close ends every caller's browsing sessions.
func (s *Service) Close() {
	s.browsing.CloseAll()
}
