package backend

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"apimemcp/runtime/fault"
)

var (
	ErrCrashed = fault.New(fault.TooLarge, "The page crashed, most likely because it or the script ran out of memory.")
	ErrClosed  = errors.New("the page was closed")
	// ErrStale means that the page took something from the cache that the site did not confirm.
	ErrStale    = errors.New("the cache was out of date")
	ErrDownload = errors.New("the address is a download")
)

// Chromium tells most failures apart only in words. Every match on those is in this file, and on Playwright's own in package pw.

// Chromium's names for why a request failed.
const (
	Aborted         = "net::ERR_ABORTED"
	BlockedByClient = "net::ERR_BLOCKED_BY_CLIENT"
	UnsafeRedirect  = "net::ERR_UNSAFE_REDIRECT"
)

var networkError = regexp.MustCompile(`net::ERR_\w+`)

// NetError finds such a name in a text, or returns "".
func NetError(text string) string { return networkError.FindString(text) }

// IsNavigation reports whether a call failed because its document went away.
func IsNavigation(err error) bool {
	return Says(err, "navigated or closed", "context was destroyed", "Cannot find default execution context", "Promise was collected", "Frame was detached")
}

func IsSandboxFailure(err error) bool {
	return Says(err, "sandboxing failed", "No usable sandbox", "SUID sandbox helper", "Failed to move to new namespace")
}

// IsOpaqueOrigin reports whether a call failed because its frame has no storage.
func IsOpaqueOrigin(err error) bool { return Says(err, "opaque origin") }

// ExplainCookies words the failure of a call that sets cookies.
func ExplainCookies(err error) error {
	if Says(err, "Invalid cookie") {
		return fault.New(fault.InvalidInput, "Chromium refused the cookies. Check their domains and paths.")
	}
	return err
}

// Says reports whether an error's text has one of the signs.
func Says(err error, signs ...string) bool {
	return err != nil && slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(err.Error(), sign) })
}
