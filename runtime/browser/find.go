package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mxschmitt/playwright-go"

	"apimemcp/runtime/browser/backend"
	"apimemcp/runtime/browser/pw"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

// ErrNoElement is wrapped by the failure of a step whose selectors found nothing in time.
var ErrNoElement = errors.New("No element was found")

// invalid stands in for the number of matches of a selector that Playwright refuses.
const invalid = -1

// find returns the best of the step's selectors. The first is taken as soon as it matches.
// A fallback may fit the view that is about to go, so it is taken only on a calm page, or
// after half the step's time on one that never rests.
//
// A step that waits for its element to be hidden gets "" if a calm page has none.
func (r *replay) find(ctx context.Context, step *template.Step) (found string, err error) {
	began, mayBeAbsent := time.Now(), step.Type == template.WaitForElement && step.State == "hidden"
	var matches []int
	// look reports whether the search is over, and if not, whether only calm is lacking.
	look := func(calm bool) (done, candidate bool, err error) {
		ready, unchanged, err := r.arrive(step)
		if !ready {
			return false, false, err
		}
		if matches, err = r.countMatches(step); r.closedItself(err) {
			return false, false, nil
		} else if err != nil {
			return false, false, err
		}
		best := slices.Index(matches, 1)
		if matches[0] > 0 {
			best = 0
		}
		if found = ""; best >= 0 {
			found = step.Selectors[best]
		} else if slices.Max(matches) == invalid {
			return false, false, fault.New(fault.StepFailed, "No selector is valid.")
		}
		candidate = best >= 0 || mayBeAbsent
		return best == 0 || (candidate && calm && unchanged), candidate, nil
	}
	wait := r.pollPastRequests
	if step.TimeoutMs > 0 {
		wait = pw.Poll
	}
	done, err := wait(ctx, limitOf(step), func() (bool, error) {
		done, candidate, err := look(time.Since(began) > limitOf(step)/2)
		if done || !candidate {
			return done, err
		}
		if calm, err := r.caughtUp(step); !calm {
			return false, err
		}
		done, _, err = look(true)
		return done, err
	})
	switch {
	case done || err != nil:
		return found, err
	case matches == nil:
		return "", noTab(step)
	}
	return "", notFound(step, matches)
}

// countMatches asks for the fallbacks, all at once, only if the first selector has no match.
func (r *replay) countMatches(step *template.Step) ([]int, error) {
	matches, errs := make([]int, len(step.Selectors)), make([]error, len(step.Selectors))
	count := func(i int) {
		if matches[i], errs[i] = r.locate(step.Frame, step.Selectors[i]).Count(); pw.IsBadSelector(errs[i]) {
			matches[i], errs[i] = invalid, nil
		} else if backend.IsNavigation(errs[i]) {
			errs[i] = nil
		}
	}
	if count(0); matches[0] <= 0 {
		var group sync.WaitGroup
		for i := range step.Selectors[1:] {
			group.Go(func() { count(i + 1) })
		}
		group.Wait()
	}
	return matches, cmp.Or(errs...)
}

func notFound(step *template.Step, matches []int) error {
	var notes strings.Builder
	for i, count := range matches {
		if count == invalid {
			fmt.Fprintf(&notes, " %q is not a valid selector.", step.Selectors[i])
		} else if count > 1 {
			fmt.Fprintf(&notes, " %q matches %d elements, and a fallback must match one.", step.Selectors[i], count)
		}
	}
	return fault.New(fault.StepFailed, "%w within %v.%s", ErrNoElement, limitOf(step), notes.String())
}

// locate finds a selector in the page in front, inside a chain of frames.
func (t *tab) locate(frame []string, selector string) playwright.Locator {
	chain := append(slices.Clip(frame), selector)
	found := t.page().Locator(chain[0])
	for _, inner := range chain[1:] {
		found = found.First().ContentFrame().Locator(inner)
	}
	return found
}
