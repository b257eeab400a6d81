package engine

import (
	"cmp"
	"context"
	"errors"
	"net/url"

	"apimemcp/runtime/auto"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/job"
	"apimemcp/runtime/judge"
	"apimemcp/runtime/paging"
	"apimemcp/runtime/script"
	"apimemcp/runtime/shape"
	"apimemcp/runtime/static"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// staticRun is one job on the static engine, over one page or several.
type staticRun struct {
	job     job.Job
	session *web.Session
	observe bool
	made    attempt
	// last is the latest response, for the capture of a failure.
	last *web.Response
}

// withoutBrowser fetches the page and runs the script on it as it was served. With
// observe it also gathers the evidence for the auto engine's guards.
func (e *Engine) withoutBrowser(ctx context.Context, work job.Job, observe bool) attempt {
	static.WarmUp()
	run := &staticRun{job: work, session: e.Web.Session(work.Access), observe: observe}
	made := &run.made
	first, err := run.visit(ctx, work.URL)
	made.engine, made.Value, made.FinalURL, made.Status = template.Static, first.Value, first.Evidence.URL, first.Evidence.Status
	made.Evidence.Pages = []judge.Page{first.Evidence}
	if paginate := work.Template.Paginate; err == nil && paginate != nil {
		var joined paging.Joined
		joined, err = paging.Run(paginate, first)
		made.Value, made.Evidence.Pages, made.Evidence.Ending = joined.Value, joined.Pages, joined.Ending
	}
	made.Trail = new(run.session.Trail())
	switch made.err = err; {
	case err == nil && observe:
		made.guarded.Shape, made.guarded.Empty = shape.Of(made.JSON), made.Empty
	case err != nil && run.last != nil:
		made.Status, made.RetryAfter = run.last.Status, web.RetryAfter(run.last.Header)
		if work.Capture && !errors.Is(err, context.Canceled) {
			text, _, _ := run.last.Text()
			made.Capture = &job.Capture{DOM: text}
		}
	}
	return *made
}

func (r *staticRun) visit(ctx context.Context, target *url.URL) (visited paging.Page, err error) {
	r.made.Stage = "loading the page"
	if r.last, err = r.session.Get(ctx, target.String()); err != nil {
		return visited, err
	}
	response, compiled := r.last, r.job.Template
	visited.Evidence, r.made.Stage = judge.Page{Asked: target.String(), URL: response.URL, Status: response.Status}, "running the script"
	paginate := cmp.Or(compiled.Paginate, &template.Paginate{})
	visited.Evidence.Position, visited.RetryAfter = target.Query().Get(paginate.Param), web.RetryAfter(response.Header)
	page, err := static.Load(ctx, response)
	if err != nil {
		return visited, err
	}
	if r.job.KeepSource && target == r.job.URL {
		r.made.source, _, _ = response.Text()
	}
	var signature string
	// The script may edit the tree, so this comes first.
	if r.observe {
		signature = auto.Signature(page.Document, page.Encoding, response.URL)
	}
	work := static.Call{
		Code: compiled.Script.Code, Input: r.job.Input, ReadySelector: compiled.ReadySelector, Session: r.session, Log: r.job.Log,
		Visit: script.NewVisit(&compiled.Settings, r.job.URL, response.Status, response.Header),
	}
	// A later page is judged against the first one's host, so that no link leads off the site.
	work.Visit.Path, work.Visit.Doubt = target.RequestURI(), r.job.Doubt
	work.NextSelector = paginate.Next
	work.Summary = script.SummaryOrder{Param: paginate.Param, Always: r.job.Summarize || (compiled.Paginate != nil && target == r.job.URL)}
	outcome, err := page.Run(ctx, work)
	if err != nil {
		return visited, err
	}
	visited.Value, visited.Evidence.Lookups, visited.Evidence.Summary = outcome.Value, outcome.Queries, outcome.Summary
	if r.observe {
		r.made.guarded.AddPage(signature, outcome.Queries)
	}
	// After pages that were linked, a dead link marks the last one.
	if outcome.Next.NeedsClick && (outcome.Next.IsButton || target == r.job.URL) {
		return visited, fault.New(fault.Unsupported, `The next page is reached by a click on %q, not by a link. Set the template's engine to "browser".`,
			work.NextSelector)
	}
	return visited, r.leadOn(ctx, &visited, target, outcome.Next.URL)
}

// leadOn gives a page its way to the next, if it has one.
func (r *staticRun) leadOn(ctx context.Context, visited *paging.Page, requested *url.URL, link string) error {
	paginate := r.job.Template.Paginate
	if paginate == nil || (paginate.Param == "" && link == "") {
		return nil
	}
	here, err := web.ParseURL(visited.Evidence.URL)
	if err != nil {
		return err
	}
	if link != "" {
		next, err := web.Resolve(here, link)
		if err == nil {
			visited.NextURL, visited.Next = next.String(), func(int) (paging.Page, error) { return r.visit(ctx, next) }
		}
		return err
	}
	visited.Next = func(step int) (paging.Page, error) {
		next, err := paging.NextURL(paging.Counted(requested, here, paginate.Param), paginate.Param, step)
		if err != nil {
			return paging.Page{}, err
		}
		return r.visit(ctx, next)
	}
	return nil
}
