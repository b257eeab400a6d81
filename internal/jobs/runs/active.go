package runs

import (
	"context"
	"encoding/json"

	"apimemcp/runtime/engine"
)

// Active is a run that this process performs. It must end in Finish.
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
	ctx, cancel := context.WithTimeout(context.WithoutCancel(a.ctx), writeTimeout)
	defer cancel()
	db, err := a.store.open(ctx)
	if err == nil {
		_, err = db.ExecContext(ctx, "UPDATE runs SET progress = $3 WHERE id = $1 AND holder = $2", a.ID, a.holder, string(text))
	}
	return err
}

// Finish records the result, and gives it the run's id. That of a plain read is written later, and so
// is any other that the database cannot take now.
func (a *Active) Finish(result *engine.Result) {
	s := a.store
	ended := a.endingOf(result, a.holder)
	written := a.durable && s.writeNow(a.ctx, ended) == nil
	a.cancel()
	s.noteSuccess(ended)
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.active, a)
	if !written {
		s.backlog.add(ended, s.failing.Load())
	}
	s.keepTicking()
}
