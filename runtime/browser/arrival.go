package browser

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"
	"time"

	"apimemcp/runtime/browser/backend"
	"apimemcp/runtime/browser/pw"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// admit judges a page that the template asked for by its address, and waits for it.
func (r *replay) admit(ctx context.Context, following []template.Step) error {
	err := r.judge()
	if fault.CodeOf(err) == fault.LoginRequired && r.signsIn(following) {
		r.target = nil
		err = r.judge()
	}
	if err != nil {
		return err
	}
	return r.waitForLoad(ctx)
}

// signsIn reports whether the steps type into the sign-in form in front, which is then no surprise.
func (r *replay) signsIn(steps []template.Step) bool {
	credentials := r.locate(nil, "input[type=password], input[autocomplete~=username], input[name=identifier]")
	return slices.ContainsFunc(steps, func(step template.Step) bool {
		return (step.Type == template.Fill || step.Type == template.Type) && slices.ContainsFunc(step.Selectors, func(selector string) bool {
			matches, _ := r.locate(nil, selector).And(credentials).Count()
			return matches > 0
		})
	})
}

func (r *replay) judge() error {
	checked, err := r.inspect()
	return cmp.Or(err, checked.verdict())
}

// inspect has the page in front checked, and notes that it was.
func (r *replay) inspect() (report, error) {
	hop := r.lastHop()
	if err := r.policy.check(r.events); err != nil {
		return report{}, err
	}
	checked, err := r.check()
	if err == nil {
		r.judged[r.front()] = hop
	}
	return checked, err
}

// arrive brings the step's tab to the front and judges any page that it has landed on.
// It reports whether the tab is there, and whether it is as the last call left it.
func (r *replay) arrive(step *template.Step) (ready, unchanged bool, err error) {
	was := r.front()
	if ready, err = r.bringToFront(step.Tab); !ready {
		return false, false, err
	}
	if r.front() != was {
		r.target = nil
	}
	address, hop := r.front().URL(), r.lastHop()
	landed := r.judged[r.front()] != hop
	unchanged = r.front() == was && !landed
	switch {
	case address == "about:blank":
		// A tab that its opener has yet to fill.
	case landed:
		err = r.judge()
	case !strings.HasPrefix(address, "http"):
		err = r.notAPage(address)
	}
	switch {
	case r.closedItself(err):
		return false, false, nil
	case err != nil && r.actor >= 0:
		err = r.failure(r.actor, err)
	}
	return err == nil, unchanged, err
}

// reach waits for the tab of a step that has no element.
func (r *replay) reach(ctx context.Context, step *template.Step) error {
	reached, err := pw.Poll(ctx, limitOf(step), func() (bool, error) {
		ready, _, err := r.arrive(step)
		return ready, err
	})
	if err == nil && !reached {
		return noTab(step)
	}
	return err
}

func noTab(step *template.Step) error {
	if step.Tab == nil {
		return fault.New(fault.StepFailed, "The new tab did not load within %v.", limitOf(step))
	}
	return fault.New(fault.StepFailed, "Tab %d was not open within %v.", *step.Tab, limitOf(step))
}

// caughtUp is isCalm for the tabs and frames that the last action and this step concern.
func (r *replay) caughtUp(step *template.Step) (bool, error) {
	frames := [][]string{step.Frame}
	if r.actor >= 0 && !slices.Equal(r.steps[r.actor].Frame, step.Frame) {
		frames = append(frames, r.steps[r.actor].Frame)
	}
	calm, err := r.isCalm(frames...)
	if r.closedItself(err) {
		return false, nil
	}
	return calm && !r.opening(), err
}

func (r *replay) awaitNavigation(ctx context.Context, step *template.Step) error {
	inFrame := len(step.Frame) > 0 || (r.actor >= 0 && len(r.steps[r.actor].Frame) > 0)
	navigated, err := pw.Poll(ctx, limitOf(step), func() (bool, error) {
		// A page that is on its way, however slowly, holds up this call until it is there.
		_, err := r.caughtUp(step)
		now := r.navigations()
		return now.ofPages > r.before.ofPages || (inFrame && now.ofFrames > r.before.ofFrames), err
	})
	if err != nil {
		return err
	}
	if !navigated {
		return fault.New(fault.StepFailed, "The page did not navigate within %v. If it changes in place, use waitForElement.", limitOf(step))
	}
	r.before = r.navigations()
	if err := r.reach(ctx, step); err != nil {
		return err
	}
	return r.waitForLoad(ctx)
}

// finish leaves the tab in front that the script is for, with the steps' requests answered.
func (r *replay) finish(ctx context.Context, began time.Time) error {
	last := r.steps[len(r.steps)-1]
	writing := func() bool { return r.requests.writing(began) }
	settled := func() (bool, error) {
		// A tab that the last step opens, or leaves by closing its own, takes the place of the step's.
		tabs := r.navigations().tabs
		if (r.actor == len(r.steps)-1 && tabs > r.before.tabs) || r.page().IsClosed() {
			last.Tab = nil
		}
		if _, _, err := r.arrive(&last); err != nil {
			return false, err
		}
		calm, err := r.caughtUp(&last)
		if err != nil || r.navigations().tabs != tabs {
			return false, err
		}
		_, unchanged, err := r.arrive(&last)
		return calm && unchanged && !writing(), err
	}
	r.reading = r.job.Template.Script.Code != ""
	done, err := r.pollPastRequests(ctx, patience(ctx), settled)
	if !done && err == nil && writing() {
		// A write is worth a longer wait than a page that never rests.
		if err = r.awaitWrites(ctx, began, limitOf(&last)); err == nil && !writing() {
			_, err = r.pollPastRequests(ctx, patience(ctx), settled)
		}
	}
	if err != nil {
		return err
	}
	r.target, r.waited = cmp.Or(r.target, redirectedFrom(r.lastHop())), true
	return nil
}

// redirectedFrom is the address of the link that led to a response by redirects, or nil.
func redirectedFrom(hop *backend.Response) *url.URL {
	if hop == nil || hop.From == nil {
		return nil
	}
	request := hop.Request
	for request.From != nil {
		request = request.From
	}
	if !request.IsRead() {
		return nil
	}
	link, _ := web.ParseURL(request.URL)
	return link
}
