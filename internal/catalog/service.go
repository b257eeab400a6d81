// Package catalog keeps a workspace's templates: it registers, loads, checks, optimizes, generates and builds them.
package catalog

import (
	"sync"

	"apimemcp/internal/access"
	"apimemcp/internal/catalog/memory"
	"apimemcp/runtime/engine"
)

// Service is the catalog as one caller may use it.
type Service struct {
	*access.Scope
	*shared
}

// shared is the part of it that all callers have in common.
type shared struct {
	// Hooks must be set before the service is used.
	Hooks Hooks
	// compiled has a cached for each id.
	compiled sync.Map
	// linked has a linkedCopy for each id that follows others.
	linked   sync.Map
	lessons  *memory.Lessons
	lastURLs *memory.LastURLs
}

// Hooks tell the parts of the program that depend on templates of a change.
type Hooks struct {
	// Listed is called when the list of templates has changed.
	Listed func()
	// Stored is called after a template was stored or removed, and returns warnings.
	Stored func(id string) []string
	// Removed deletes what others keep about a template.
	Removed func(id string) error
}

// New returns the owner's service, and has the owner's engine keep its lessons in the workspace.
func New(owner *access.Scope) *Service {
	s := &Service{owner, &shared{lessons: memory.NewLessons(owner.Workspace, owner.Log), lastURLs: memory.NewLastURLs(owner.Workspace, owner.Log)}}
	owner.Engine = owner.Engine.With(func(options *engine.Options) { options.Memory = s.lessons })
	return s
}

// For returns the service of another caller.
func (s *Service) For(scope *access.Scope) *Service {
	return &Service{scope, s.shared}
}

// NoteSuccess remembers where a template has worked, for its guide.
func (s *Service) NoteSuccess(id, redactedURL string) {
	s.lastURLs.Record(id, redactedURL)
}

// Flush stores what has been noted.
func (s *Service) Flush() {
	s.lastURLs.Flush()
}
