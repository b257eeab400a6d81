package browser

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"time"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/judge"
	"apimemcp/runtime/script"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// Assets says what a page may load besides documents and scripts.
type Assets int

const (
	// NeededAssets loads CSS, and images, media and fonts only if the script's value depends on them.
	NeededAssets Assets = iota
	// NoAssets loads none of those.
	NoAssets
	// AllAssets loads what a person's browser would.
	AllAssets
)

// Job is one run of a template on one page.
type Job struct {
	Template *template.Template
	URL      *url.URL
	Access   web.Access
	Input    json.RawMessage
	Assets   Assets
	Doubt    script.Doubt
	// Header is added to the page's requests to URL's origin, and to no others.
	Header http.Header
	// Repeat marks a run that the caller did not ask for, so it may send only GET and HEAD.
	Repeat bool
	// Capture asks for a screenshot and the DOM if the run fails.
	Capture bool
	// Settle lets the page finish loading and changing before the script runs.
	Settle bool
	// Survey reports the page's data calls.
	Survey bool
	// Known says what need not be waited for.
	Known template.Knowledge
	// Study finds that out, and Summarize reports what the page says even if it has data.
	Study, Summarize bool
	// RequestWait limits the wait for the site's requests. Zero means nearly all of the run's time.
	RequestWait time.Duration
	// Watch shows the run in a window.
	Watch bool
	// Login gives a vault step its value for an origin. It is nil if the run may type none.
	Login func(origin string, field template.VaultField) (string, error)
	// Log receives the page's console output. It may be nil.
	Log func(line string)
}

func (j *Job) lean() bool {
	// An image that was not loaded may have no size, and then cannot be pointed at.
	points := slices.ContainsFunc(j.Template.Steps, func(step template.Step) bool {
		return step.Type == template.Click || step.Type == template.Hover || step.Type == template.WaitForElement
	})
	return j.Assets == NoAssets || (j.Assets == NeededAssets && !j.Template.Script.ReadsImages && !points)
}

// interacts reports whether the run does more than read a page as it loads.
func (j *Job) interacts() bool {
	paginate := j.Template.Paginate
	return len(j.Template.Steps) > 0 || (paginate != nil && paginate.Param == "")
}

// Outcome is what a run found out, even if it failed.
type Outcome struct {
	script.Value
	FinalURL string
	Status   int
	Warnings []string
	// Trail is where the run has been. Nil counts as public.
	Trail *web.Trail
	// RetryAfter is from the page's response.
	RetryAfter time.Duration
	// Stage is what the run was last doing, such as "loading the page".
	Stage string
	// Started is set once the script was sent to the page, or a step has acted.
	Started   bool
	Capture   *Capture
	DataCalls []DataCall
	// Destinations are the hosts to which the page was sent, in a run with an allowlist.
	Destinations []string
	// Steps lists those that were completed.
	Steps    []StepReport
	Evidence judge.Evidence
}

// Run loads the page and runs the script until ctx ends. A run that only reads is made
// again if Chromium dies under it.
func (p *Pool) Run(ctx context.Context, job Job) (Outcome, error) {
	if err := (web.Trail{}).AdmitURL(job.URL); err != nil {
		return Outcome{}, err
	}
	outcome, err := p.runOnce(ctx, &job)
	if isLost(err) && !job.Template.MayWrite() {
		job.Repeat = true
		outcome, err = p.runOnce(ctx, &job)
		outcome.Warnings = append(outcome.Warnings, "Chromium stopped during the run, which was repeated in a new one.")
	}
	return outcome, err
}

func (p *Pool) runOnce(ctx context.Context, job *Job) (Outcome, error) {
	job.Access.State = job.Access.Current()
	opened, err := p.acquire(ctx, job)
	if err != nil {
		return Outcome{Stage: "waiting for Chromium"}, err
	}
	defer p.release(opened)
	if kept := job.Access.Kept; kept != nil {
		defer opened.refresh(kept, job.Access.State)
	}
	runCtx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(opened.alive, func() { cancel(context.Cause(opened.alive)) })()

	destinations := func() []string { return nil }
	if job.Template.Allowlist != nil {
		destinations = opened.trackDestinations()
	}
	current := newVisit(opened, job)
	outcome, err := await(runCtx, func() (Outcome, error) { return current.run(runCtx) })
	outcome.Started, outcome.Stage, outcome.Steps = current.started.Load(), current.stage(), current.completedSteps()
	outcome.Destinations = destinations()
	if code := fault.CodeOf(err); (err != nil && code == "") || errors.Is(err, errCrashed) {
		if diagnosis := p.diagnose(opened.chromium, err); code == "" || isLost(diagnosis) {
			return outcome, diagnosis
		}
	}
	if errors.Is(err, errCrashed) && outcome.Started && len(job.Template.Steps) > 0 && job.Template.MayWrite() {
		err = fault.New(fault.OutcomeUnknown, "The page crashed while %s. What the steps did may have taken effect; check before running them again.", outcome.Stage)
	}
	// Nothing of a page that broke the policy is passed on, not even the script's error.
	policy := newPolicy(job)
	outcome.Trail = &policy.trail
	if refusal := policy.check(opened.events); refusal != nil {
		return Outcome{Started: outcome.Started}, refusal
	}
	outcome.Warnings = opened.events.takeWarnings()
	if hop := opened.lastHop(); err != nil && hop != nil {
		outcome.Status, outcome.RetryAfter = cmp.Or(outcome.Status, hop.Status()), web.RetryAfter(headerOf(hop))
	}
	if err != nil && job.Capture && fault.CodeOf(err) != fault.Cancelled {
		outcome.Capture = opened.capture()
	}
	return outcome, err
}
