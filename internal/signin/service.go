// Package signin manages what signs a caller's runs in: saved logins, cookies and app connections.
package signin

import (
	"context"
	"sync"

	"apimemcp/internal/access"
	"apimemcp/internal/catalog"
)

// Service is that of one caller.
type Service struct {
	*access.Scope
	Catalog *catalog.Service
	workers Workers
	// links holds each LoginRequest that this process is listening for, with its caller's Service.
	links *sync.Map
}

// Workers are the processes that have copies of a caller's logins, and so must hear of changes.
type Workers interface {
	// ShareLogins is for after a template's cookies or, with no id, a login was saved or forgotten.
	ShareLogins(templateID string)
	// SyncConnections brings the caller's connections and the workers' copies together.
	SyncConnections(ctx context.Context)
	// ForgetSessions deletes those that they made with the login for an origin.
	ForgetSessions(origin string) error
}

// New returns a service from which For makes each caller's.
func New() *Service {
	return &Service{links: &sync.Map{}}
}

// For returns the service of the catalog's caller.
func (s *Service) For(templates *catalog.Service, workers Workers) *Service {
	return &Service{templates.Scope, templates, workers, s.links}
}

// Close ends every caller's login links, and seals and closes their sign-in windows.
func (s *Service) Close() {
	for link, asker := range s.links.Range {
		asker.(*Service).expireLink(link.(LoginRequest))
	}
	for theirs := range s.Callers {
		theirs.Connections.Close()
	}
}
