package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"apimemcp/runtime/browser/backend"
	"apimemcp/runtime/browser/pw"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/job"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// StepError says at which step of a sequence Err happened.
type StepError struct {
	place string
	Err   error
}

func (e *StepError) Error() string {
	return fmt.Sprintf("Action sequence failed at %s. %v", e.place, e.Err)
}
func (e *StepError) Unwrap() error { return e.Err }

// replay is the course of a template's steps.
type replay struct {
	*pageRun
	*tabs
	steps []template.Step
	// earlier counts the steps that a session did before these.
	earlier int
	// actor is the index of the last step that acted, which answers for where the page lands; -1 if none.
	actor int
	// before counts the navigations up to that step, or up to the last waitForNavigation.
	before navigations
}

// replay loads the start page, runs the steps and returns once the page has caught up with them.
func (p *pageRun) replay(ctx context.Context) error {
	// A page may choose its layout as it loads.
	if first := p.job.Template.Steps[0]; first.Type == template.Resize {
		if err := p.page().SetViewportSize(first.Width, first.Height); err != nil {
			return err
		}
	}
	var start errgroup.Group
	if p.followed == nil {
		p.followed = followTabs(p.tab)
		start.Go(p.followed.start)
	}
	r := p.newReplay(p.job.Template.Steps)
	r.before = r.navigations()
	if err := cmp.Or(p.navigate(p.job.URL), start.Wait()); err != nil {
		return err
	}
	if err := r.admit(ctx, r.steps); err != nil {
		return err
	}
	if err := r.checkSignedIn(ctx); err != nil {
		return err
	}
	return r.play(ctx)
}

func (p *pageRun) newReplay(steps []template.Step) *replay {
	return &replay{pageRun: p, tabs: p.followed, steps: steps, actor: -1}
}

// play does the steps on the page in front.
func (r *replay) play(ctx context.Context) error {
	began := time.Now()
	reports := make([]job.StepReport, 0, len(r.steps))
	for i := range r.steps {
		step := &r.steps[i]
		r.doing.Store(fmt.Sprintf("at step %d (%s)", i+1, step.Type))
		used, err := r.perform(ctx, i)
		if err != nil {
			return r.failure(i, err)
		}
		reports = append(reports, job.StepReport{Step: r.earlier + i + 1, Type: step.Type, Selector: used, Fallback: used != "" && used != step.Selectors[0]})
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
	case step.IsSkipped:
		return "", nil
	case step.Type == template.Pause:
		return "", pw.Sleep(ctx, time.Duration(step.DurationMs)*time.Millisecond)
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
	if step.Type == template.Resize {
		return "", r.page().SetViewportSize(step.Width, step.Height)
	}
	if step.Says != "" && used != "" {
		if err := awaitLabel(ctx, element, step.Says, limit); err != nil {
			return "", err
		}
	}
	if step.Type == template.WaitForElement {
		if used == "" {
			return "", nil
		} else if step.Condition != "" {
			return used, awaitCondition(ctx, r.locate(step.Frame, used), step, limit)
		}
		return used, r.explain(step, waitFor(element, cmp.Or(step.State, "visible"), limit))
	}

	r.actor, r.before, r.target = index, r.navigations(), nil
	r.started.Store(true)
	r.act(index + 1)
	dialog := &expectedDialog{step: step}
	if step.Dialog != "" {
		r.expect(dialog)
		defer r.expect(nil)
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
		_, err = pw.Poll(ctx, withinRun(ctx, limit), func() (bool, error) {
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
	here, _ := web.ParseURL(r.front().URL())
	target, err := web.Resolve(cmp.Or(here, r.job.URL), r.steps[index].URL)
	if err != nil {
		return err
	}
	if err := r.navigate(target); err != nil {
		return err
	}
	return r.admit(ctx, r.steps[index+1:])
}

// failure names the step in an error that has a code. The others mean that Chromium or the run has ended.
func (r *replay) failure(index int, err error) error {
	_, placed := errors.AsType[*StepError](err)
	if _, coded := errors.AsType[*fault.Error](err); !coded || placed || errors.Is(err, backend.ErrCrashed) {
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
	return &StepError{fmt.Sprintf("step %d: %s", r.earlier+index+1, what), err}
}

func quoteAll(selectors []string, separator string) string {
	quoted := make([]string, len(selectors))
	for i, selector := range selectors {
		quoted[i] = strconv.Quote(selector)
	}
	return strings.Join(quoted, separator)
}
