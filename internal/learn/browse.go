package learn

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"

	"apimemcp/compiler"
	"apimemcp/internal/catalog"
	"apimemcp/internal/learn/browse"
	"apimemcp/internal/read"
	"apimemcp/internal/workspace"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
)

// BrowseOpen starts a browsing session of the caller's, and shows its page.
func (s *Service) BrowseOpen(ctx context.Context, request engine.Request) (*browse.View, error) {
	return s.browsing.Open(ctx, s.Engine, s.Caller.EndUser, read.SiteDomain(request.URL), request)
}

// BrowseSnapshot shows a session's page.
func (s *Service) BrowseSnapshot(ctx context.Context, id string, look browse.ViewOptions) (*browse.View, error) {
	return inSession(ctx, s, id, func(ctx context.Context, session *browse.Session) (*browse.View, error) {
		return session.Snapshot(ctx, look)
	})
}

// BrowseData gives a script's value on a session's page, or without a script the page's outline.
func (s *Service) BrowseData(ctx context.Context, id, source string) (json.RawMessage, error) {
	return inSession(ctx, s, id, func(ctx context.Context, session *browse.Session) (json.RawMessage, error) {
		if source == "" {
			return session.Outline(ctx)
		}
		return session.Try(ctx, source)
	})
}

// BrowseAct does actions in a session.
func (s *Service) BrowseAct(ctx context.Context, id string, actions []browse.Action) (*browse.ActResult, error) {
	return inSession(ctx, s, id, func(ctx context.Context, session *browse.Session) (*browse.ActResult, error) {
		return session.Act(ctx, actions)
	})
}

// BrowseDiscard closes a session and keeps nothing of it.
func (s *Service) BrowseDiscard(id string) error {
	return s.browsing.Discard(s.Caller.EndUser, id)
}

func inSession[T any](ctx context.Context, s *Service, id string, work func(context.Context, *browse.Session) (T, error)) (T, error) {
	return browse.Use(ctx, s.browsing, s.Caller.EndUser, id, work)
}

// Finished is the template that a session came to.
type Finished struct {
	Success bool `json:"success"`
	Proposed
	// Reason says why it is of its kind.
	Reason   string          `json:"reason"`
	Data     json.RawMessage `json:"data,omitempty"`
	DryRun   bool            `json:"dryRun,omitempty"`
	Warnings []string        `json:"warnings,omitempty"`
}

// BrowseFinish stores what was done as a template and closes the session. After a failure or a dry run it stays open.
func (s *Service) BrowseFinish(ctx context.Context, id string, goal browse.Goal, dryRun, force bool) (*Finished, error) {
	if err := cmp.Or(s.OwnerOnly("change templates"), s.checkNewID(goal.ID, dryRun || force)); err != nil {
		return nil, err
	}
	return inSession(ctx, s, id, func(ctx context.Context, session *browse.Session) (*Finished, error) {
		made, err := session.Compile(ctx, goal)
		if err != nil {
			return nil, err
		}
		adopted, err := s.Adopt(ctx, []Candidate{made.Candidate}, Adoption{DryRun: dryRun, Force: force})
		if err != nil {
			return nil, err
		}
		finished := &Finished{Success: true, Proposed: adopted.Templates[0], Reason: made.Reason, Data: made.Data, DryRun: dryRun, Warnings: adopted.Warnings}
		if finished.Kind, finished.Verified = cmp.Or(finished.Kind, "extraction"), &made.Verified; dryRun {
			return finished, nil
		}
		defer s.browsing.Close(session)
		finished.Requests = nil
		if err := s.describeSession(ctx, finished.ID, made, goal.Script != ""); err != nil {
			finished.Warnings = append(finished.Warnings, undescribed(finished.ID, err))
		}
		return finished, nil
	})
}

func (s *Service) checkNewID(id string, mayExist bool) error {
	if err := compiler.CheckID(id); err != nil {
		return fault.New(fault.InvalidInput, "Give a valid templateId, or discard. %w", err)
	}
	if _, _, err := s.Workspace.Load(id); !mayExist && !errors.Is(err, workspace.ErrNotFound) {
		return fault.New(fault.InvalidInput, "%w %q. Choose another id, or force its replacement.", catalog.ErrTaken, id)
	}
	return nil
}

// LearnCapture records a visit's traffic and stores a template for each operation in it.
func (s *Service) LearnCapture(ctx context.Context, visit browse.Capture, how Adoption) (*Adopted, error) {
	// A person's clicks are not spent on what could not be stored.
	_, done, err := s.Destination(how)
	if done(); err != nil {
		return nil, err
	}
	learned, err := browse.Record(ctx, s.Engine, read.SiteDomain(visit.URL), visit)
	if err != nil {
		return nil, err
	}
	// An interrupt is one way to end the recording.
	if ctx.Err() != nil {
		ctx = context.WithoutCancel(ctx)
	}
	how.KeepBoth = visit.Watch && !how.Force
	adopted, err := s.Adopt(ctx, learned.Candidates, how)
	if err != nil {
		return nil, err
	}
	adopted.Warnings = append(learned.Warnings, adopted.Warnings...)
	return adopted, nil
}
