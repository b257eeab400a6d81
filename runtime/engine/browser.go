package engine

import (
	"context"
	"net/url"
	"slices"
	"time"

	"apimemcp/runtime/allowlist"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/job"
	"apimemcp/runtime/judge"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

func (e *Engine) inBrowser(ctx context.Context, work job.Job) attempt {
	run := e.Browser.Run
	if needsOwnProxy(&work) {
		run = e.confined
	}
	work.Summarize = work.Summarize || work.KeepSource
	outcome, err := run(ctx, work)
	made := attempt{Outcome: outcome, engine: template.Browser, err: err}
	for i, page := range slices.Backward(outcome.Evidence.Pages) {
		made.source, outcome.Evidence.Pages[i].Source = page.Source, ""
	}
	return made
}

func needsOwnProxy(work *job.Job) bool {
	// Playwright would offer a proxy's password to any site that asks for one, so it gets only our own proxy's.
	proxy, err := upstreamOf(work)
	return work.Template.Allowlist != nil || err != nil || (proxy != nil && proxy.User != nil)
}

// upstreamOf is the proxy for a job's first page, if any. Chromium would not say what is wrong with the environment's.
func upstreamOf(work *job.Job) (*url.URL, error) {
	if rules := web.EnvironmentProxy(); work.Access.Proxy == nil && !work.Access.Direct && rules.NamesProxy() {
		return rules.For(work.URL)
	}
	return work.Access.Proxy, nil
}

// startOwnProxy puts a job behind a proxy that leads only to the template's allowlist, if it has one.
func startOwnProxy(work *job.Job) (*allowlist.Proxy, error) {
	if err := allowlist.Check(work.Template.Allowlist, work.URL.Hostname()); err != nil {
		return nil, err
	}
	if _, err := upstreamOf(work); err != nil {
		return nil, err
	}
	// A Playwright context holds one password, and here that is the proxy's.
	if work.Access.Login != nil {
		return nil, fault.New(fault.InvalidInput,
			"The user name and password of a URL cannot be used in a registry template, or beside a proxy's. Pass cookies instead.")
	}
	proxy, err := allowlist.Start(work.Template.Allowlist, work.URL, work.Access.Proxy)
	if err == nil {
		work.Access.Proxy = proxy.URL
	}
	return proxy, err
}

func (e *Engine) confined(ctx context.Context, work job.Job) (job.Outcome, error) {
	proxy, err := startOwnProxy(&work)
	if err != nil {
		return job.Outcome{}, err
	}
	defer proxy.Close()
	outcome, err := e.Browser.Run(ctx, work)
	for _, host := range outcome.Destinations {
		// Chromium knows only that the proxy hung up.
		if cause := proxy.Failure(host); fault.CodeOf(cause) == fault.Denied || (cause != nil && fault.CodeOf(err) == fault.Network) {
			return job.Outcome{Started: outcome.Started}, cause
		}
	}
	if work.Template.Allowlist != nil {
		outcome.Warnings = append(outcome.Warnings, proxy.Warnings()...)
	}
	return outcome, err
}

// ReadingWait is how long a page that is only looked at may take over a request to its site.
const ReadingWait = 10 * time.Second

// Visit runs a job in Chromium for a caller that has settled its access and deadline itself. It also
// returns the first of the page's own requests that would have failed a run, or nil.
func (e *Engine) Visit(ctx context.Context, work job.Job) (_ job.Outcome, failed *judge.Finding, err error) {
	work.RequestWait, work.Visitor[0] = ReadingWait, e.options.EndUser
	made := e.inBrowser(ctx, work)
	if made.err != nil || len(made.Evidence.Requests) == 0 {
		return made.Outcome, nil, made.err
	}
	verdict, err := judge.Decide(judge.Facts{Purpose: judge.Requests, Template: work.Template.Declared(), Evidence: made.Evidence})
	return made.Outcome, verdict.Failure, err
}
