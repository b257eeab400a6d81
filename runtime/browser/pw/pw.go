// Package pw drives Chromium through Playwright, and fills in what playwright-go lacks: contexts,
// errors that can be told apart, and interception over DevTools.
package pw

import (
	"context"
	"encoding/json"
	"time"

	"github.com/mxschmitt/playwright-go"
)

// Await gives a call that takes no context, like all of Playwright's, a way to be abandoned.
func Await[T any](ctx context.Context, call func() (T, error)) (T, error) {
	type outcome struct {
		value T
		err   error
	}
	done := make(chan outcome, 1)
	go func() {
		var result outcome
		defer func() { done <- result }()
		defer catchDisposed(&result.err)
		result.value, result.err = call()
	}()
	select {
	case result := <-done:
		return result.value, result.err
	case <-ctx.Done():
		var zero T
		return zero, context.Cause(ctx)
	}
}

func GoTo(page playwright.Page, address string, options ...playwright.PageGotoOptions) (err error) {
	defer catchDisposed(&err)
	_, err = page.Goto(address, options...)
	return err
}

// Milliseconds is a timeout for Playwright, to which zero would mean none.
func Milliseconds(limit time.Duration) *float64 {
	return new(float64(max(limit.Milliseconds(), 1)))
}

const pollInterval = 10 * time.Millisecond

// Poll asks done, at least once, until it is true or fails or the limit has passed.
func Poll(ctx context.Context, limit time.Duration, done func() (bool, error)) (bool, error) {
	return PollEvery(ctx, pollInterval, limit, done)
}

func PollEvery(ctx context.Context, interval, limit time.Duration, done func() (bool, error)) (bool, error) {
	for deadline := time.Now().Add(limit); ; {
		if ok, err := done(); ok || err != nil || time.Now().After(deadline) {
			return ok, err
		}
		if err := Sleep(ctx, interval); err != nil {
			return false, err
		}
	}
}

func Sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Literal is a JavaScript expression for a value made of JSON types.
func Literal(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}
