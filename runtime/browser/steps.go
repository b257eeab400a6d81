package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mxschmitt/playwright-go"
	"golang.org/x/sync/errgroup"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

var errSequence = errors.New("Action sequence failed")

// StepReport says how a step was done.
type StepReport struct {
	// Step counts from 1.
	Step     int               `json:"step"`
	Type     template.StepType `json:"type"`
	Selector string            `json:"selector,omitempty"`
	// Fallback is set when Selector was not the step's first.
	Fallback bool `json:"fallback,omitempty"`
}

// replay is the course of a template's steps.
type replay struct {
	*visit
	*tabs
	steps []template.Step
	// earlier counts the steps that a session did before these.
	earlier int
	// actor is the index of the last step that acted, which answers for where the page lands; -1 if none.
	actor int
	// before counts the navigations up to that step, or up to the last waitForNavigation.
	before navigations
}

func (v *visit) completedSteps() []StepReport {
	reports, _ := v.completed.Load().([]StepReport)
	return reports
}

// replay loads the start page, runs the steps and returns once the page has caught up with them.
func (v *visit) replay(ctx context.Context) error {
	var start errgroup.Group
	if v.followed == nil {
		v.followed = followTabs(v.tab)
		defer v.followed.dropGuard()
		start.Go(v.followed.start)
	}
	r := v.newReplay(v.job.Template.Steps)
	r.before = r.navigations()
	if err := cmp.Or(v.navigate(v.job.URL), start.Wait()); err != nil {
		return err
	}
	if err := r.admit(ctx, r.steps); err != nil {
		return err
	}
	return r.play(ctx)
}

func (v *visit) newReplay(steps []template.Step) *replay {
	return &replay{visit: v, tabs: v.followed, steps: steps, actor: -1}
}

// play does the steps on the page in front.
func (r *replay) play(ctx context.Context) error {
	began := time.Now()
	reports := make([]StepReport, 0, len(r.steps))
	for i := range r.steps {
		step := &r.steps[i]
		r.doing.Store(fmt.Sprintf("at step %d (%s)", i+1, step.Type))
		used, err := r.perform(ctx, i)
		if err != nil {
			return r.failure(i, err)
		}
		reports = append(reports, StepReport{Step: r.earlier + i + 1, Type: step.Type, Selector: used, Fallback: used != "" && used != step.Selectors[0]})
		r.completed.Store(reports)
	}
	r.doing.Store("waiting for the page to catch up with the last step")
	return r.finish(ctx, began)
}

// perform returns the selector that it used, if any.
func (r *replay) perform(ctx context.Context, index int) (used string, err error) {
	step := &r.steps[index]
	deadline := time.Now().Add(limitOf(step))
	switch {
	case step.Type == template.Pause:
		return "", sleep(ctx, time.Duration(step.DurationMs)*time.Millisecond)
	case step.Type == template.WaitForNavigation:
		return "", r.awaitNavigation(ctx, step)
	case len(step.Selectors) > 0:
		used, err = r.find(ctx, step)
	default:
		err = r.reach(ctx, step)
	}
	if err != nil {
		return "", err
	}
	// A slow page may have used up the time before the element could be looked for.
	limit := max(time.Until(deadline), min(limitOf(step), time.Second))
	element := r.locate(step.Frame, cmp.Or(used, ":root")).First()
	if step.Type == template.Press && used == "" {
		element = r.locate(step.Frame, ":root, :focus").Last()
	}
	if step.Type == template.WaitForElement {
		if used == "" {
			return "", nil
		}
		return used, r.explain(step, waitFor(element, cmp.Or(step.State, "visible"), limit))
	}

	r.actor, r.before, r.target = index, r.navigations(), nil
	r.started.Store(true)
	r.flights.markAction()
	dialog := &expectedDialog{step: step}
	if step.Dialog != "" {
		r.events.expect(dialog)
		defer r.events.expect(nil)
	}
	switch {
	case step.Type == template.Navigate:
		err = r.goTo(ctx, index)
	case step.Vault != "":
		err = r.explain(step, r.typeLogin(element, step, limit))
	default:
		err = r.explain(step, act(element, step, limit))
	}
	if err == nil && step.Dialog != "" {
		// The page may ask its server first.
		_, err = poll(ctx, withinRun(ctx, limit), func() (bool, error) {
			if dialog.seen.Load() {
				return true, nil
			}
			return r.caughtUp(step)
		})
	}
	return used, err
}

func limitOf(step *template.Step) time.Duration {
	return time.Duration(cmp.Or(step.TimeoutMs, template.DefaultStepTimeoutMs)) * time.Millisecond
}

func (r *replay) goTo(ctx context.Context, index int) error {
	here, _ := web.ParseURL(r.front().page.URL())
	target, err := web.Resolve(cmp.Or(here, r.job.URL), r.steps[index].URL)
	if err != nil {
		return err
	}
	if err := r.navigate(target); err != nil {
		return err
	}
	return r.admit(ctx, r.steps[index+1:])
}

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
	address, hop := r.front().page.URL(), r.lastHop()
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
	reached, err := poll(ctx, limitOf(step), func() (bool, error) {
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
	navigated, err := poll(ctx, limitOf(step), func() (bool, error) {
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
	writing := func() bool { return r.flights.writing(began) }
	settled := func() (bool, error) {
		// A tab that the last step opens, or leaves by closing its own, takes the place of the step's.
		tabs := r.navigations().tabs
		if (r.actor == len(r.steps)-1 && tabs > r.before.tabs) || r.front().page.IsClosed() {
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
	done, err := poll(ctx, patience(ctx), settled)
	if !done && err == nil && writing() {
		// A write is worth a longer wait than a page that never rests.
		if err = r.land(ctx, withinRun(ctx, limitOf(&last)), writing); err == nil && !writing() {
			_, err = poll(ctx, patience(ctx), settled)
		}
	}
	if err != nil {
		return err
	}
	r.target = cmp.Or(r.target, redirectedFrom(r.lastHop()))
	return nil
}

// failure names the step in an error that has a code. The others mean that Chromium or the run has ended.
func (r *replay) failure(index int, err error) error {
	if _, coded := errors.AsType[*fault.Error](err); !coded || errors.Is(err, errSequence) || errors.Is(err, errCrashed) {
		return err
	}
	step := &r.steps[index]
	what := string(step.Type)
	if len(step.Selectors) > 0 {
		what += " " + quoteAll(step.Selectors, " or ")
	}
	if len(step.Frame) > 0 {
		what += " in the frame " + quoteAll(step.Frame, " > ")
	}
	return fmt.Errorf("%w at step %d: %s. %w", errSequence, r.earlier+index+1, what, err)
}

func quoteAll(selectors []string, separator string) string {
	quoted := make([]string, len(selectors))
	for i, selector := range selectors {
		quoted[i] = strconv.Quote(selector)
	}
	return strings.Join(quoted, separator)
}

// locate finds a selector in the page in front, inside a chain of frames.
func (t *tab) locate(frame []string, selector string) playwright.Locator {
	chain := append(slices.Clip(frame), selector)
	found := t.front().page.Locator(chain[0])
	for _, inner := range chain[1:] {
		found = found.First().ContentFrame().Locator(inner)
	}
	return found
}
