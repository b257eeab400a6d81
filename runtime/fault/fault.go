// Package fault names the ways in which a run can fail.
package fault

import (
	"context"
	"errors"
	"fmt"
)

// Code is the errorCode of a failed result.
type Code string

// The codes are part of the wire format.
const (
	InvalidInput       Code = "invalid_input"
	InputRequired      Code = "input_required"
	NoTemplate         Code = "no_template"
	Network            Code = "network_error"
	HTTP               Code = "http_error"
	OffDomain          Code = "off_domain"
	LoginRequired      Code = "login_required"
	Blocked            Code = "blocked"
	Denied             Code = "denied"
	Timeout            Code = "timeout"
	Cancelled          Code = "cancelled"
	Script             Code = "script_error"
	NotSerializable    Code = "not_serializable"
	NotVerified        Code = "not_verified"
	Incomplete         Code = "incomplete"
	Unsupported        Code = "unsupported"
	StepFailed         Code = "step_failed"
	OutcomeUnknown     Code = "outcome_unknown"
	TooLarge           Code = "too_large"
	BrowserUnavailable Code = "browser_unavailable"
)

// ExitStatus is the status with which the CLI and runners exit for this code.
func (c Code) ExitStatus() int {
	switch c {
	case InvalidInput, InputRequired, NoTemplate:
		return 2
	case LoginRequired:
		return 3
	case NotVerified:
		return 4
	default:
		return 1
	}
}

// Error is a failure with a code. Its text says what happened and what to do next.
type Error struct {
	Code Code
	err  error
}

// New formats like fmt.Errorf, so %w keeps a cause.
func New(code Code, format string, args ...any) error {
	return &Error{Code: code, err: fmt.Errorf(format, args...)}
}

func (e *Error) Error() string { return e.err.Error() }
func (e *Error) Unwrap() error { return e.err }

// CodeOf returns the outermost code in err's chain, or "" if there is none.
func CodeOf(err error) Code {
	if coded, ok := errors.AsType[*Error](err); ok {
		return coded.Code
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return Timeout
	case errors.Is(err, context.Canceled):
		return Cancelled
	}
	return ""
}
