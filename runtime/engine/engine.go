// Package engine is the one Run that every front end and every runner calls.
package engine

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"apimemcp/runtime/auto"
	"apimemcp/runtime/browser"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/job"
	"apimemcp/runtime/judge"
	"apimemcp/runtime/logins"
	"apimemcp/runtime/shape"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// Options configure an Engine. The zero value suits a process that makes one run.
type Options struct {
	Browser browser.Options
	// KeepCapture stores the page of a failed run and returns the paths. It may be nil.
	KeepCapture func(runID string, capture *job.Capture) []string
	// Log receives the console output of scripts and pages. It may be nil.
	Log func(line string)
	// Logins holds saved cookies, connections and logins. It may be nil.
	Logins *logins.Store
	// NoEnvironment keeps secret inputs from being taken from the environment.
	NoEnvironment bool
	// UploadFolder, if set, holds the only files that steps may upload.
	UploadFolder string
	// WorkingFolder, if set, is where the relative paths of other uploads start.
	WorkingFolder string
	// Memory keeps what runs teach. Nil keeps it in this process.
	Memory auto.Memory
	// OwnMemory, if set, keeps what this caller's good runs teach, apart from other callers'.
	OwnMemory auto.Memory
	// AuditEvery has every Nth static answer of an auto template checked in Chromium. Zero means none.
	AuditEvery int
	// PrivatePages keeps the addresses of runs out of Memory, which other callers share.
	PrivatePages bool
	// EndUser keeps the connections and the cache of this caller's browser runs apart from other callers'.
	EndUser string
	// OnDemotion is told when an audit takes a template back to Chromium. It may be nil.
	OnDemotion func(templateID string, cause *template.Disagreement)
}

// Engine runs templates. It is safe for concurrent use, and starts nothing until it must.
type Engine struct {
	Browser *browser.Pool
	Web     *web.Client
	options Options

	counters *lru.Cache[[2]string, *counters]
	audits   *audits
}

// New returns an engine that must be closed, unless the process is about to end.
func New(options Options) *Engine {
	if options.Memory == nil {
		options.Memory = &auto.ProcessMemory{}
	}
	counts, _ := lru.New[[2]string, *counters](remembered)
	return &Engine{Browser: browser.NewPool(options.Browser), Web: web.NewClient(), options: options, counters: counts, audits: newAudits()}
}

// Logins may be nil.
func (e *Engine) Logins() *logins.Store { return e.options.Logins }

// With returns an engine that shares this one's Chromium and connections, and has other options
// for its runs. It is how a server keeps its callers apart.
func (e *Engine) With(change func(*Options)) *Engine {
	view := *e
	change(&view.options)
	return &view
}

// Close ends an audit that is under way, stops Chromium and drops idle connections.
func (e *Engine) Close() {
	e.audits.end()
	e.Browser.Close()
	e.Web.Close()
}

// Run gives the template's data, or a failure with a code.
func (e *Engine) Run(ctx context.Context, compiled *template.Template, request Request) *Result {
	return e.run(ctx, compiled, request, e.dispatch, nil)
}

// Survey runs a script in Chromium once the page has settled, and lists the page's data calls.
func (e *Engine) Survey(ctx context.Context, compiled *template.Template, request Request) (*Result, []job.DataCall) {
	var calls []job.DataCall
	result := e.run(ctx, compiled, request, func(ctx context.Context, p *plan) attempt {
		surveyed := e.inBrowser(ctx, p.Job)
		calls = surveyed.DataCalls
		return surveyed
	}, func(p *plan) { p.Settle, p.Survey, p.purpose, p.RequestWait = true, true, judge.Reading, ReadingWait })
	return result, calls
}

// attempt is what one engine made of a job.
type attempt struct {
	job.Outcome
	engine template.Engine
	err    error
	// reason says why the auto engine chose this engine.
	reason string
	// guarded is what the auto engine's guards go by.
	guarded auto.Evidence
	// source is the first page's markup, if the job asked for it.
	source string
	// tally is of the value, once it has been judged.
	tally *shape.Tally
}

func (a attempt) because(reason string) attempt {
	a.reason = reason
	return a
}

func (e *Engine) dispatch(ctx context.Context, p *plan) attempt {
	work := p.Job
	switch engine := work.Template.Engine; {
	case work.Template.Calls != nil:
		return e.byCalls(ctx, p)
	case work.Template.Allowlist != nil:
		return e.inBrowser(ctx, work)
	case engine == template.Static && work.Watch:
		return attempt{err: fault.New(fault.InvalidInput, "A static template uses no browser, so there is nothing to watch.")}
	case engine == template.Static:
		return e.withoutBrowser(ctx, work, false)
	case engine == template.Auto && !work.Watch:
		return e.underGuards(ctx, work)
	default:
		return e.inBrowser(ctx, work)
	}
}

// runOnce has perform make the attempt, and any control runs, and has it judged. adjust, if given, changes the plan first.
func (e *Engine) runOnce(ctx context.Context, compiled *template.Template, request Request, perform performer, adjust func(*plan)) *Result {
	judge.WarmUp()
	began := time.Now()
	result := newResult(compiled.ID, cmp.Or(request.URL, compiled.FixedTargetURL))
	result.MayRetry = !compiled.MayWrite()
	result.Meta.RunID = cmp.Or(request.RunID, result.Meta.RunID)
	p, err := newPlan(compiled, request, e.options)
	if err != nil {
		result.fail(err)
		return result
	}
	meta := &result.Meta
	if request.URL == "" {
		meta.URL = web.Show(p.URL)
	}
	if template.Covers(compiled.Domain, p.URL.Hostname()) {
		meta.DomainMatched = compiled.Domain
	}
	// A page seen with the user's secrets is not left lying on disk.
	result.UsedSecrets = p.usesSecrets()
	p.Capture = e.options.KeepCapture != nil && !result.UsedSecrets
	if log := e.options.Log; log != nil {
		p.Log = func(line string) { log(p.scrub(line)) }
	}

	if p.KeepSource = request.KeepSource; request.KeepVia {
		p.keepCookies()
	}
	timeout := cmp.Or(request.Timeout, compiled.Timeout())
	ctx, cancel := p.limit(ctx, timeout)
	defer cancel()
	if p.purpose == judge.Sample {
		// A request that never ends must leave time for the engines to be compared.
		p.RequestWait = timeout * 2 / 3
	}
	if adjust != nil {
		adjust(&p)
	}
	e.recall(&p)
	made := perform(ctx, &p)
	verdict, err := e.decide(ctx, &p, &made, perform)
	if verdict.Failure != nil && made.engine != template.Browser && compiled.Engine == template.Auto {
		perform = func(ctx context.Context, p *plan) attempt { return e.inBrowser(ctx, p.Job) }
		made = perform(ctx, &p).because("without a browser: " + verdict.Failure.Message)
		verdict, err = e.decide(ctx, &p, &made, perform)
	}

	meta.describe(made, verdict)
	if pages := made.Evidence.Pages; request.KeepSource && len(pages) > 0 {
		result.Source, result.SourceURL = made.source, pages[0].URL
	}
	result.Acted = compiled.MayWrite() && (made.Started || made.engine == template.Static)
	if request.OnPage != nil {
		result.Pages = made.Evidence.Pages
	}
	if made.Capture != nil {
		meta.Captures = e.options.KeepCapture(meta.RunID, made.Capture)
	}
	if verdict.Failure != nil {
		err = verdict.Failure.Err()
	}
	if made.err != nil && err == nil {
		result.fail(p.advise(p.explain(made, timeout), made.Status))
	} else if p.deliver(result, made, p.advise(err, made.Status)); result.Success {
		e.learn(&p, verdict)
		result.Lesson = p.lessonOf(verdict)
	}
	if request.KeepVia && result.Success {
		result.Via = p.via(made)
	}
	p.warnOfLogin(result)
	p.conceal(result)
	meta.DurationMs = time.Since(began).Milliseconds()
	return result
}

// explain words the failures that depend on the whole run rather than on the engine.
func (p *plan) explain(made attempt, timeout time.Duration) error {
	err := made.err
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		if err = fault.New(fault.Timeout, "The run passed its limit of %v while %s.", timeout, made.Stage); !p.fixedSettings {
			err = fault.New(fault.Timeout, "%w Raise the timeout if the page is only slow.", err)
		}
	case errors.Is(err, context.Canceled):
		err = fault.New(fault.Cancelled, "The run was cancelled.")
	}
	code := fault.CodeOf(err)
	if made.Started && p.Template.MayWrite() && (code == fault.Timeout || code == fault.Cancelled || code == fault.BrowserUnavailable) {
		return fault.New(fault.OutcomeUnknown, "%w The template may write, and what it did may have taken effect; check before running it again.", err)
	} else if code == fault.BrowserUnavailable && made.reason != "" {
		return fault.New(code, "%w This page needs a browser: %s.", err, strings.TrimSuffix(made.reason, "."))
	}
	return err
}
