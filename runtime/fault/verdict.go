package fault

import (
	"cmp"
	"errors"
	"net/http"
	"time"
)

// Advice says what to do about a verdict of each code.
type Advice map[Code]string

// UsualAdvice has every code of a verdict, and holds whoever asked for the page.
var UsualAdvice = Advice{
	HTTP:          "Check the URL.",
	LoginRequired: "Pass the cookies of a signed-in session.",
	Blocked:       "Pass the cookies of a browser session that the site accepts, or use its API.",
	OffDomain:     "If that is the page you want, run its URL directly.",
}

// StatusAdvice is the advice on an error status. mayAllow is for someone who can set allowStatus.
func StatusAdvice(status int, mayAllow bool) string {
	switch {
	case status == http.StatusTooManyRequests || status >= http.StatusInternalServerError:
		return "The site is busy or failing. Try again later, or ask less often."
	case mayAllow:
		return "Check the URL, or list the status in allowStatus if that page is the data."
	}
	return UsualAdvice[HTTP]
}

// StatusError is a failure with the site's answer, by which a caller knows to slow down or to try again.
type StatusError struct {
	Err        error
	Status     int
	RetryAfter time.Duration
	// IsFinal is set if it must not be tried again.
	IsFinal bool
}

func (e *StatusError) Error() string { return e.Err.Error() }
func (e *StatusError) Unwrap() error { return e.Err }

// WithStatus marks a failure with the HTTP status that the site gave, or that its page meant.
func WithStatus(status int, err error) error {
	return &StatusError{Err: err, Status: status}
}

// StatusOf returns the status with which a failure was marked, or 0.
func StatusOf(err error) int {
	if marked, ok := errors.AsType[*StatusError](err); ok {
		return marked.Status
	}
	return 0
}

type verdict struct{ error }

func (v verdict) Unwrap() error { return v.error }

// Verdict is a failure that says only how a site answered. The way out depends on the caller, who adds it with Advise.
func Verdict(code Code, format string, args ...any) error {
	return verdict{New(code, format, args...)}
}

// Advise ends a verdict with the caller's own advice, or else the usual. It returns any other error as it is.
func Advise(err error, own Advice) error {
	code := CodeOf(err)
	if !errors.As(err, new(verdict)) || UsualAdvice[code] == "" {
		return err
	}
	return New(code, "%s %s", err.Error(), cmp.Or(own[code], UsualAdvice[code]))
}
