package runs

import (
	"context"
	"encoding/json"

	"apimemcp/runtime/engine"
)

// Active is a run that this process performs. It must end in Finish or Release.
type Active struct {
	Draft

	store  *Store
	holder string
	ctx    context.Context
	cancel context.CancelFunc
	// durable is set if it was on record before it started.
	durable bool
	// announced is set once a plain read has a row. The store's writing guards it.
	announced bool
}

func (s *Store) activate(ctx context.Context, active *Active) *Active {
	active.store = s
	active.ctx, active.cancel = context.WithCancel(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.active[active] = struct{}{}
	s.keepTicking()
	return active
}

// Context ends when the run is cancelled, from any process.
func (a *Active) Context() context.Context { return a.ctx }

// Report says how far a run that was begun has come, in anything that can be JSON and is not secret.
func (a *Active) Report(progress any) error {
	text, err := json.Marshal(progress)
	if err != nil {
		return err
	}
	return a.update("progress = $3", string(text))
}

// Release puts a claimed run back in the queue. It is for a read, or a write that has not started.
func (a *Active) Release() error {
	defer a.end(func() {})
	return a.update("state = 'queued', holder = ''")
}

func (a *Active) update(assignments string, args ...any) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(a.ctx), writeTimeout)
	defer cancel()
	db, err := a.store.open(ctx)
	if err == nil {
		_, err = db.ExecContext(ctx, "UPDATE runs SET "+assignments+" WHERE id = $1 AND holder = $2", append([]any{a.ID, a.holder}, args...)...)
	}
	return err
}

// Finish records the result, and gives it the run's id. That of a plain read is written later, and so
// is any other that the database cannot take now.
func (a *Active) Finish(result *engine.Result) {
	s := a.store
	result.Meta.RunID = a.ID
	ended := a.endingOf(result)
	written := a.durable && s.writeNow(a.ctx, ended) == nil
	a.end(func() {
		if ended.State == Succeeded && ended.Kind == "" {
			s.successes = append(s.successes, Success{At: ended.At, EndUser: a.EndUser, TemplateID: ended.TemplateID, URL: ended.URL, Items: ended.Items})
		}
		if !written {
			s.backlog.add(ended)
		}
	})
}

// end forgets the run, and calls leave with the store locked.
func (a *Active) end(leave func()) {
	a.cancel()
	s := a.store
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.active, a)
	leave()
	s.keepTicking()
}
