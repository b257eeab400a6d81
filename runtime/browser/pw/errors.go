package pw

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mxschmitt/playwright-go"

	"apimemcp/runtime/chrome"
	"apimemcp/runtime/script"
)

// Playwright and Chromium tell most failures apart only in words. Every match on those is in this
// file, or in the lists that it shares with the Node program's errortext.mjs.

// Chromium's names for why a request failed.
const (
	Aborted         = "net::ERR_ABORTED"
	BlockedByClient = "net::ERR_BLOCKED_BY_CLIENT"
	UnsafeRedirect  = "net::ERR_UNSAFE_REDIRECT"
)

var (
	networkError  = regexp.MustCompile(`net::ERR_\w+`)
	selectorError = regexp.MustCompile(`(?i)selector|xpath`)
)

// catchDisposed is deferred around a call to playwright-go, which panics if its reply names an
// object that is gone by then, as when the page closes just as it loads.
func catchDisposed(err *error) {
	cause := recover()
	if text, _ := cause.(string); strings.HasPrefix(text, "fromChannel:") {
		*err = fmt.Errorf("%w as it answered", playwright.ErrTargetClosed)
	} else if cause != nil {
		panic(cause)
	}
}

// Summarize cuts Playwright's call log, which is long and repeats URLs with their secrets.
func Summarize(err error) string {
	if inner, ok := errors.AsType[*playwright.Error](err); ok {
		err = inner
	}
	line, _, _ := strings.Cut(err.Error(), "\n")
	return strings.TrimSuffix(line, ".")
}

// IsNavigation reports whether a call failed because its document went away.
func IsNavigation(err error) bool {
	return says(err, "navigated or closed", "context was destroyed", "Cannot find default execution context", "Promise was collected", "Frame was detached")
}

func IsBadSelector(err error) bool {
	return err != nil && !errors.Is(err, playwright.ErrTimeout) && selectorError.MatchString(Summarize(err))
}

// FailureOf is Chromium's name for why a request failed, such as net::ERR_ABORTED.
func FailureOf(request playwright.Request) string {
	return NetError(fmt.Sprint(request.Failure()))
}

// NetError finds such a name in a text, or returns "".
func NetError(text string) string { return networkError.FindString(text) }

// IsCutBody reports whether a request failed after its reply had begun.
func IsCutBody(failure error) bool { return slices.Contains(chrome.CutBodyErrors, failure.Error()) }

func IsInterrupted(err error) bool { return says(err, "interrupted by another navigation") }

func IsDownload(err error) bool { return says(err, "Download is starting") }

func IsBrowserMissing(err error) bool { return says(err, "Executable doesn't exist") }

func IsSandboxFailure(err error) bool { return says(err, "sandboxing failed", "No usable sandbox") }

func IsProfileInUse(err error) bool { return says(err, "ProcessSingleton", "already in use") }

func isInvalidCookie(err error) bool { return says(err, "Invalid cookie") }

// IsNotFillable ignores the call log, which quotes the page.
func IsNotFillable(err error) bool {
	return err != nil && strings.Contains(Summarize(err), "not an <input>, <textarea> or [contenteditable]")
}

// ActionDone reports whether the call log says that the action was completed.
func ActionDone(err error) bool { return says(err, script.ActionDone) }

// ActionFailure words the last obstacle in the call log, if any, and reports whether the action was sent after it.
func ActionFailure(err error) (reason string, sent bool) {
	text, latest := err.Error(), -1
	for _, known := range script.ActionFailures {
		if at := strings.LastIndex(text, known[0]); at > latest {
			reason, latest = known[1], at
		}
	}
	return reason, strings.LastIndex(text, script.ActionSent) > latest
}

// LogsFailedLoad reports whether a console message is Chromium's own about a request that failed.
func LogsFailedLoad(message string) bool {
	return strings.HasPrefix(message, "Failed to load resource")
}

// LogsSecurity reports whether a console message is about something that Chromium forbade.
func LogsSecurity(message string) bool {
	return containsAny(message, "CORS policy", "Content Security Policy", "Mixed Content")
}

func says(err error, signs ...string) bool { return err != nil && containsAny(err.Error(), signs...) }

func containsAny(text string, signs ...string) bool {
	return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(text, sign) })
}
