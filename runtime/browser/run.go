package browser

import (
	"cmp"
	"context"
	"errors"

	"apimemcp/runtime/browser/backend"
	"apimemcp/runtime/browser/pw"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/job"
	"apimemcp/runtime/web"
)

// interacts reports whether the run does more than read a page as it loads.
func interacts(j *job.Job) bool {
	paginate := j.Template.Paginate
	return len(j.Template.Steps) > 0 || (paginate != nil && paginate.Param == "")
}

// Run loads the page and runs the script until ctx ends. A run that only reads is made
// again if it took from the cache what has since changed, or if Chromium dies under it before any row was handed over.
func (p *Pool) Run(ctx context.Context, work job.Job) (job.Outcome, error) {
	if err := (web.Trail{}).AdmitURL(work.URL); err != nil {
		return job.Outcome{}, err
	}
	outcome, err := p.runOnce(ctx, &work, true)
	if errors.Is(err, backend.ErrStale) {
		outcome, err = p.runOnce(ctx, &work, false)
	}
	if isLost(err) && !work.Template.MayWrite() && (!handsOverPages(&work) || !outcome.Started) {
		work.Repeat = true
		outcome, err = p.runOnce(ctx, &work, false)
		outcome.Warnings = append(outcome.Warnings, "Chromium stopped during the run, which was repeated in a new one.")
	}
	return outcome, err
}

func (p *Pool) runOnce(ctx context.Context, work *job.Job, mayBeWarm bool) (job.Outcome, error) {
	work.Access.State = work.Access.Current()
	opened, err := p.acquire(ctx, work, mayBeWarm)
	if err != nil {
		return job.Outcome{Stage: "waiting for Chromium"}, err
	}
	defer p.release(opened)
	if kept := work.Access.Kept; kept != nil {
		defer opened.refresh(kept, work.Access.State)
	}
	runCtx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(opened.alive, func() { cancel(context.Cause(opened.alive)) })()
	defer context.AfterFunc(opened.chromium.alive, func() { cancel(errLost) })()

	current := newPageRun(opened, work)
	outcome, err := pw.Await(runCtx, func() (job.Outcome, error) { return current.run(runCtx) })
	if ctx.Err() == nil {
		// Even a failure may be due to an old script.
		err = cmp.Or(opened.confirmCache(ctx), err)
	}
	if errors.Is(err, backend.ErrStale) {
		return job.Outcome{}, err
	}
	outcome.Started, outcome.Stage, outcome.Steps = current.started.Load(), current.stage(), current.completedSteps()
	outcome.MayHaveWritten = outcome.Started && !opened.requests.wasTurnedAway()
	if work.Template.Allowlist != nil {
		outcome.Destinations = opened.destinationsOf(opened.front())
	}
	if code := fault.CodeOf(err); (err != nil && code == "") || errors.Is(err, backend.ErrCrashed) {
		if diagnosis := p.diagnose(opened.chromium, err); code == "" || isLost(diagnosis) {
			return outcome, diagnosis
		}
	}
	if errors.Is(err, backend.ErrCrashed) && outcome.Started && len(work.Template.Steps) > 0 && work.Template.MayWrite() {
		err = fault.New(fault.OutcomeUnknown, "The page crashed while %s. What the steps did may have taken effect; check before running them again.", outcome.Stage)
	}
	// Nothing of a page that broke the policy is passed on, not even the script's error.
	policy := newPolicy(work)
	outcome.Trail = &policy.trail
	if refusal := policy.check(opened.events); refusal != nil {
		return job.Outcome{Started: outcome.Started}, refusal
	}
	outcome.Warnings = opened.takeWarnings()
	if hop := opened.lastHop(); err != nil && hop != nil {
		outcome.Status, outcome.RetryAfter = cmp.Or(outcome.Status, hop.Status), web.RetryAfter(hop.Header)
	}
	if err != nil && work.Capture && fault.CodeOf(err) != fault.Cancelled {
		outcome.Capture = opened.capture()
	}
	return outcome, err
}
