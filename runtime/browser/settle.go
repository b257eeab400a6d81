package browser

import (
	"context"
	"time"

	"apimemcp/runtime/template"
)

// Settle waits, for five seconds at most, until the page has loaded and has stopped adding content.
func (s *Session) Settle(ctx context.Context) error {
	return s.do(ctx, s.current.settle)
}

// CatchUp waits, for five seconds at most, for the requests and timers that the last input set off.
// Unlike Settle it returns at once from a page that has nothing to do.
func (s *Session) CatchUp(ctx context.Context) error {
	return s.do(ctx, s.current.catchUp)
}

// WaitForLoad reports whether the page's load event came within the limit.
func (s *Session) WaitForLoad(ctx context.Context, limit time.Duration) (bool, error) {
	return call(ctx, s, func(context.Context) (bool, error) {
		return s.current.front().WaitForLoad(template.Load, max(limit, time.Millisecond))
	})
}
