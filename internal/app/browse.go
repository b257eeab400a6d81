package app

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"

	"apimemcp/compiler"
	"apimemcp/internal/learn/browse"
	"apimemcp/internal/workspace"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
)

// BrowseOpen starts a browsing session of the caller's, and shows its page.
func (a *App) BrowseOpen(ctx context.Context, request engine.Request) (*browse.View, error) {
	return a.browsing.Open(ctx, a.engine, a.Caller.EndUser, siteDomain(request.URL), request)
}

// BrowseSnapshot shows a session's page.
func (a *App) BrowseSnapshot(ctx context.Context, id string, look browse.Look) (*browse.View, error) {
	return inSession(ctx, a, id, func(ctx context.Context, s *browse.Session) (*browse.View, error) { return s.Snapshot(ctx, look) })
}

// BrowseData gives a script's value on a session's page, or without a script the page's outline.
func (a *App) BrowseData(ctx context.Context, id, source string) (json.RawMessage, error) {
	return inSession(ctx, a, id, func(ctx context.Context, s *browse.Session) (json.RawMessage, error) {
		if source == "" {
			return s.Outline(ctx)
		}
		return s.Try(ctx, source)
	})
}

// BrowseAct does actions in a session.
func (a *App) BrowseAct(ctx context.Context, id string, actions []browse.Action) (*browse.Acted, error) {
	return inSession(ctx, a, id, func(ctx context.Context, s *browse.Session) (*browse.Acted, error) { return s.Act(ctx, actions) })
}

// BrowseDiscard closes a session and keeps nothing of it.
func (a *App) BrowseDiscard(id string) error {
	return a.browsing.Discard(a.Caller.EndUser, id)
}

func inSession[T any](ctx context.Context, a *App, id string, work func(context.Context, *browse.Session) (T, error)) (T, error) {
	return browse.Use(ctx, &a.browsing, a.Caller.EndUser, id, work)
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
func (a *App) BrowseFinish(ctx context.Context, id string, goal browse.Goal, dryRun, force bool) (*Finished, error) {
	if err := cmp.Or(a.OwnerOnly("change templates"), a.checkNewID(goal.ID, dryRun || force)); err != nil {
		return nil, err
	}
	return inSession(ctx, a, id, func(ctx context.Context, s *browse.Session) (*Finished, error) {
		made, err := s.Compile(ctx, goal)
		if err != nil {
			return nil, err
		}
		adopted, err := a.Adopt(ctx, []Candidate{made.Candidate}, Adoption{DryRun: dryRun, Force: force})
		if err != nil {
			return nil, err
		}
		finished := &Finished{Success: true, Proposed: adopted.Templates[0], Reason: made.Reason, Data: made.Data, DryRun: dryRun, Warnings: adopted.Warnings}
		if finished.Kind, finished.Verified = cmp.Or(finished.Kind, "extraction"), &made.Verified; dryRun {
			return finished, nil
		}
		defer a.browsing.Close(s)
		finished.Requests = nil
		if err := a.describeSession(ctx, finished.ID, made, goal.Script != ""); err != nil {
			finished.Warnings = append(finished.Warnings, undescribed(finished.ID, err))
		}
		return finished, nil
	})
}

func (a *App) checkNewID(id string, mayExist bool) error {
	if err := compiler.CheckID(id); err != nil {
		return fault.New(fault.InvalidInput, "Give a valid templateId, or discard. %w", err)
	}
	if _, _, err := a.Workspace.Load(id); !mayExist && !errors.Is(err, workspace.ErrNotFound) {
		return fault.New(fault.InvalidInput, "%w %q. Choose another id, or force its replacement.", ErrTaken, id)
	}
	return nil
}

// LearnVisit records a visit's traffic and stores a template for each operation in it.
func (a *App) LearnVisit(ctx context.Context, visit browse.Visit, how Adoption) (*Adopted, error) {
	// A person's clicks are not spent on what could not be stored.
	_, done, err := a.Destination(how)
	if done(); err != nil {
		return nil, err
	}
	learned, err := browse.Record(ctx, a.engine, siteDomain(visit.URL), visit)
	if err != nil {
		return nil, err
	}
	// An interrupt is one way to end the recording.
	if ctx.Err() != nil {
		ctx = context.WithoutCancel(ctx)
	}
	how.KeepBoth = visit.Watch && !how.Force
	adopted, err := a.Adopt(ctx, learned.Candidates, how)
	if err != nil {
		return nil, err
	}
	adopted.Warnings = append(learned.Warnings, adopted.Warnings...)
	return adopted, nil
}
