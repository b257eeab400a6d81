package pw

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mxschmitt/playwright-go"

	"apimemcp/runtime/browser/backend"
	"apimemcp/runtime/script"
)

// Playwright tells most failures apart only in words. Every match on those is in this file, or in
// the lists that it shares with the Node program's errortext.mjs.

var selectorError = regexp.MustCompile(`(?i)selector|xpath`)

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

func IsBadSelector(err error) bool {
	return err != nil && !errors.Is(err, playwright.ErrTimeout) && selectorError.MatchString(Summarize(err))
}

// FailureOf is Chromium's name for why a request failed, such as net::ERR_ABORTED.
func FailureOf(request playwright.Request) string {
	return backend.NetError(fmt.Sprint(request.Failure()))
}

func isInterrupted(err error) bool { return backend.Says(err, "interrupted by another navigation") }

func isDownload(err error) bool { return backend.Says(err, "Download is starting") }

func IsProfileInUse(err error) bool { return backend.Says(err, "ProcessSingleton", "already in use") }

// LaunchFailure keeps the first line of such an error, and what the browser printed.
func LaunchFailure(err error) error {
	if err == nil {
		return nil
	}
	lines := []string{Summarize(err)}
	for line := range strings.Lines(err.Error()) {
		if _, printed, ok := strings.Cut(strings.TrimSpace(line), "][err] "); ok && !slices.Contains(lines, printed) {
			lines = append(lines, printed)
		} else if backend.IsSandboxFailure(errors.New(line)) {
			lines = append(lines, line)
		}
	}
	return errors.New(strings.Join(lines, "\n"))
}

// IsNotFillable ignores the call log, which quotes the page.
func IsNotFillable(err error) bool {
	return err != nil && strings.Contains(Summarize(err), "not an <input>, <textarea> or [contenteditable]")
}

// ActionDone reports whether the call log says that the action was completed.
func ActionDone(err error) bool { return backend.Says(err, script.ActionDone) }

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

func containsAny(text string, signs ...string) bool {
	return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(text, sign) })
}
