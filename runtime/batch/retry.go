package batch

import (
	"errors"
	"math/rand/v2"
	"net/http"
	"time"

	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
)

const (
	firstBackoff = 500 * time.Millisecond
	maxDoublings = 6
)

// ResultOf stands for a read that is no run of a template, so that it can be paced and retried as one.
func ResultOf(err error, began time.Time) *engine.Result {
	if err == nil {
		return &engine.Result{Success: true, Meta: engine.Meta{DurationMs: time.Since(began).Milliseconds()}}
	}
	result := engine.Failure("", "", err)
	result.MayRetry = true
	if answer, ok := errors.AsType[*fault.StatusError](err); ok {
		result.Meta.Status, result.Meta.RetryAfter, result.MayRetry = answer.Status, answer.RetryAfter, !answer.IsFinal
	}
	return result
}

// Delays says how long to wait before trying a run again, and how long to leave its whole
// host alone. Zero means no retry, and no pause.
func Delays(result *engine.Result, attempts int) (retryIn, pause time.Duration) {
	if result.Success {
		return 0, 0
	}
	ceiling := firstBackoff << min(attempts-1, maxDoublings)
	backoff := ceiling/2 + rand.N(ceiling/2)
	passing := result.ErrorCode == fault.Network
	switch result.Meta.Status {
	case http.StatusTooManyRequests:
		pause = backoff
		fallthrough
	case http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		if result.Meta.RetryAfter > 0 {
			pause = result.Meta.RetryAfter
		}
		passing = passing || result.ErrorCode == fault.HTTP
	}
	if passing && result.MayRetry {
		retryIn = backoff
	}
	return retryIn, pause
}
