package browser

import (
	"context"
	"encoding/json"
	"fmt"

	"apimemcp/runtime/browser/backend"
	"apimemcp/runtime/browser/pw"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/job"
	"apimemcp/runtime/script"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// Page is where a session's tab in front is.
type Page struct {
	// URL is not redacted.
	URL    string
	Status int
}

// Page returns the tab in front, as the last call left it or the page has since changed it.
func (s *Session) Page() Page {
	page := Page{URL: s.current.front().URL()}
	if hop := s.current.lastHop(); hop != nil {
		page.Status = hop.Status
	}
	return page
}

// Navigate loads an address, which may be relative to the site's (so "" is the site's own), and
// returns once the page is parsed. An error page, a sign-in form, a bot check or another domain
// is an error; shown then says that the page is there all the same, to be looked at or acted on.
func (s *Session) Navigate(ctx context.Context, address string) (shown bool, err error) {
	target := s.current.job.URL
	if address != "" {
		if target, err = web.Resolve(target, address); err != nil {
			return false, err
		}
	}
	return call(ctx, s, func(context.Context) (bool, error) {
		r := s.current.newReplay(nil)
		if _, err := r.bringToFront(nil); err != nil {
			return false, err
		}
		if err := r.navigate(target); err != nil {
			return false, err
		}
		checked, err := r.inspect()
		s.before, r.target = r.navigations(), nil
		if err != nil {
			return false, err
		}
		return true, checked.verdict()
	})
}

// Do does steps as a template would, and returns once the page has caught up with them. Values
// are taken as they are, with no inputs filled in. It reports the steps that were completed,
// numbered through the whole session.
func (s *Session) Do(ctx context.Context, steps ...template.Step) ([]job.StepReport, error) {
	if len(steps) == 0 {
		return nil, nil
	}
	return call(ctx, s, func(ctx context.Context) ([]job.StepReport, error) {
		work := *s.current.job
		work.Template = &template.Template{Settings: work.Template.Settings, Steps: steps}
		r := s.runFor(&work).newReplay(steps)
		r.before, r.earlier = s.before, s.steps
		s.stepsBegun.Store(true)
		err := r.play(ctx)
		s.before, s.steps = r.before, s.steps+len(steps)
		return r.completedSteps(), err
	})
}

// runFor is a course of its own through the session's tab.
func (s *Session) runFor(work *job.Job) *pageRun {
	p := s.current
	return &pageRun{tab: p.tab, job: work, policy: p.policy, followed: p.followed, lasting: true}
}

// Run runs a template in the first tab, after closing the others. It has the session's cookies,
// proxy and assets, whatever the job says.
func (s *Session) Run(ctx context.Context, work job.Job) (job.Outcome, error) {
	if work.Template.Allowlist != nil {
		return job.Outcome{}, fault.New(fault.Denied, "A registry template runs only in a browser of its own.")
	}
	work.Repeat = s.current.job.Repeat
	p := s.runFor(&work)
	outcome, err := call(ctx, s, func(ctx context.Context) (job.Outcome, error) {
		p.playwright().CloseOthers()
		p.inFront.Store(p.context.Page())
		p.requests.restart()
		p.doing.Store("loading the page")
		outcome, err := p.produce(ctx)
		s.before = p.followed.navigations()
		return outcome, err
	})
	outcome.Started, outcome.Stage, outcome.Steps, outcome.Warnings = p.started.Load(), p.stage(), p.completedSteps(), s.Warnings()
	outcome.MayHaveWritten = outcome.Started && !p.requests.wasTurnedAway()
	return outcome, err
}

// Evaluate returns the JSON of a JavaScript expression's awaited value, in the page or in the
// frame at the end of a chain of selectors. If the page replaces itself it is evaluated again there.
func (s *Session) Evaluate(ctx context.Context, expression string, frame ...string) (json.RawMessage, error) {
	if len(frame) > 0 {
		return s.EvaluateOn(ctx, ":root", "() => ("+expression+"\n)", frame...)
	}
	return s.answer(ctx, func() (any, error) {
		return s.current.follow(true, func() string { return wrapped(expression) })
	})
}

// EvaluateOn is Evaluate for a function, which is given the first element that a selector matches now.
func (s *Session) EvaluateOn(ctx context.Context, selector, function string, frame ...string) (json.RawMessage, error) {
	return s.answer(ctx, func() (any, error) {
		answer, err := s.current.locate(frame, selector).EvaluateAll("([element]) => element ? " + wrapped("("+function+"\n)(element)") + " : null")
		switch {
		case pw.IsBadSelector(err):
			return nil, fault.New(fault.InvalidInput, "%q is not a valid selector.", selector)
		case backend.IsNavigation(err) || (err == nil && answer == nil):
			return nil, fault.New(fault.StepFailed, "No element matches %q.", selector)
		case err != nil && s.current.chromium.answers():
			return nil, fault.New(fault.Script, "Chromium could not run the script: %s.", pw.Summarize(err))
		}
		return answer, err
	})
}

func wrapped(expression string) string {
	return fmt.Sprintf("%s.wrapper(async () => (await (%s\n)) ?? null)", script.Agent, expression)
}

func (s *Session) answer(ctx context.Context, ask func() (any, error)) (json.RawMessage, error) {
	return call(ctx, s, func(ctx context.Context) (json.RawMessage, error) {
		// A promise that never settles must not keep the session's turn.
		answer, err := pw.Await(ctx, ask)
		if err != nil {
			return nil, err
		}
		text, _ := answer.(string)
		value, err := script.ParseAnswer(text)
		return value.JSON, err
	})
}

// Blank leaves the page, so that the next address is loaded even if it differs only in its fragment.
func (s *Session) Blank(ctx context.Context) error {
	return s.do(ctx, func(context.Context) error {
		return pw.GoTo(s.current.page(), "about:blank")
	})
}
