package browser

import (
	"context"

	"github.com/mxschmitt/playwright-go"

	"apimemcp/runtime/fault"
)

// Hook lets other packages watch or answer a session's pages. It is given the first, still blank.
type Hook func(*Session, playwright.Page) error

// WithPage gives use its turn among the session's calls, and the page in front.
func (s *Session) WithPage(ctx context.Context, use func(context.Context, playwright.Page) error) error {
	return s.do(ctx, func(ctx context.Context) error { return use(ctx, s.current.page()) })
}

// StepsBegun reports whether Do has been called.
func (s *Session) StepsBegun() bool { return s.stepsBegun.Load() }

// Warn adds to the Warnings.
func (s *Session) Warn(format string, args ...any) { s.current.warn(format, args...) }

// Scrub applies the option Conceal.
func (s *Session) Scrub(text string) string { return s.options.Conceal(text) }

// Refusal is the breach of the network policy that ended the session, after which nothing of its pages is passed on.
func (s *Session) Refusal() error {
	if err := s.Err(); fault.CodeOf(err) == fault.Denied {
		return err
	}
	return nil
}
