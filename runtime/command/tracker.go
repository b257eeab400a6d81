package command

import "context"

// Tracker follows a batch for someone who is not at the terminal.
type Tracker interface {
	// Advance has a total of zero while that is not known.
	Advance(done, total int)
	End(succeeded bool)
}

type trackerKey struct{}

// WithTracker has Execute call start when it begins a batch, whose runs get the context that start returns.
func WithTracker(ctx context.Context, start func(context.Context) (context.Context, Tracker)) context.Context {
	return context.WithValue(ctx, trackerKey{}, start)
}

func track(ctx context.Context) (context.Context, Tracker) {
	if start, ok := ctx.Value(trackerKey{}).(func(context.Context) (context.Context, Tracker)); ok {
		return start(ctx)
	}
	return ctx, untracked{}
}

type untracked struct{}

func (untracked) Advance(int, int) {}
func (untracked) End(bool)         {}
