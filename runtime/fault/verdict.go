package fault

import (
	"cmp"
	"errors"
	"net/http"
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

type withStatus struct {
	error
	status int
}

func (w withStatus) Unwrap() error { return w.error }

// WithStatus marks a failure with the HTTP status that the site gave, or that its page meant.
func WithStatus(status int, err error) error {
	return withStatus{err, status}
}

// StatusOf returns the status with which a failure was marked, or 0.
func StatusOf(err error) int {
	marked, _ := errors.AsType[withStatus](err)
	return marked.status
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
