package browser

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"time"

	"apimemcp/runtime/browser/backend"
	"apimemcp/runtime/browser/pw"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/job"
	"apimemcp/runtime/judge"
	"apimemcp/runtime/paging"
	"apimemcp/runtime/script"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

const (
	// turnLimit is how long a page may stay busy after a click on its next button.
	turnLimit = template.DefaultStepTimeoutMs * time.Millisecond
	// turnGrace is how long a calm page may take to change by a way that we cannot see, such as a WebSocket.
	turnGrace = time.Second
)

// listing is the course of a run through the pages of a list, in the tab in front.
type listing struct {
	*pageRun
	settings *template.Paginate
}

func (p *pageRun) paginate(ctx context.Context) (job.Outcome, error) {
	l := listing{p, p.job.Template.Paginate}
	if l.settings.Scroll && !p.mayRepeatScript() {
		return job.Outcome{}, fault.New(fault.InvalidInput,
			"Scrolling runs the script many times, and this one may write. If it only reads, mark the template readOnly.")
	}
	p.summary = script.SummaryOrder{Param: l.settings.Param, Next: l.settings.Next != "", Always: true}
	read, err := p.read(ctx)
	if p.summary.Always = false; err == nil && l.settings.Scroll && read.verdict() == nil {
		observed := read.Observed
		read, err = p.callWithScript(ctx, script.Scroller()+".next", false)
		read.Observed = observed
	}
	outcome := job.Outcome{FinalURL: read.URL, Status: read.Status, Evidence: judge.Evidence{Pages: []judge.Page{p.evidenceOf(read)}}}
	first, err := l.pageOf(ctx, read, err)
	if err != nil {
		return outcome, err
	}
	first.Evidence.Asked, first.Evidence.URL = outcome.Evidence.Pages[0].Asked, read.URL
	joined, err := paging.Run(l.settings, first)
	if err != nil {
		return job.Outcome{Evidence: judge.Evidence{Pages: joined.Pages}}, err
	}
	outcome.Value, outcome.Evidence.Pages, outcome.Evidence.Ending = joined.Value, joined.Pages, joined.Ending
	return outcome, nil
}

// pageOf adds the way on to what was read.
func (l listing) pageOf(ctx context.Context, read report, err error) (paging.Page, error) {
	page := paging.Page{Evidence: judge.Page{Status: read.Status, Observed: read.Observed}}
	if err != nil {
		return page, err
	}
	if page.Value, err = script.ParseAnswer(read.Answer); err != nil || read.Last {
		return page, err
	}
	here, err := web.ParseURL(read.URL)
	if err != nil {
		return page, err
	}
	switch param := l.settings.Param; {
	case l.settings.Scroll:
		page.NextActs, page.Next = true, func(int) (paging.Page, error) { return l.scroll(ctx) }
	case param != "":
		counted := paging.Counted(l.target, here, param)
		page.Evidence.Position = counted.Query().Get(param)
		page.Next = func(step int) (paging.Page, error) {
			next, err := paging.NextURL(counted, param, step)
			if err != nil {
				return paging.Page{}, err
			}
			return l.load(ctx, here, next)
		}
	default:
		var control any
		if control, err = l.findNext(ctx); control == true {
			page.NextActs, page.Next = true, func(int) (paging.Page, error) { return l.click(ctx, page.Value) }
		} else if link, ok := control.(string); ok {
			next, err := web.Resolve(here, link)
			if err != nil {
				return page, err
			}
			page.NextURL, page.Next = next.String(), func(int) (paging.Page, error) { return l.load(ctx, here, next) }
		}
	}
	return page, err
}

// findNext returns what the pager's find does. The control may appear later than the rows.
func (l listing) findNext(ctx context.Context) (any, error) {
	find := func() (any, error) {
		return l.front().EvaluateAll(l.settings.Next, "(matches) => "+script.Pager()+".find(matches)")
	}
	control, err := find()
	if control == false {
		if err = l.catchUp(ctx); err == nil {
			control, err = find()
		}
	}
	if pw.IsBadSelector(err) {
		return nil, fault.New(fault.InvalidInput, "The selector %q of paginate.next is not valid: %s.", l.settings.Next, pw.Summarize(err))
	}
	return control, err
}

func (l listing) load(ctx context.Context, from, target *url.URL) (paging.Page, error) {
	l.doing.Store("loading " + web.Show(target))
	l.requests.markAction(l.actions)
	before := l.lastHop()
	err := cmp.Or(l.navigate(target), l.policy.check(l.events))
	asked := judge.Page{Asked: target.String(), Position: target.Query().Get(l.settings.Param)}
	hop := l.lastHop()
	if err != nil && hop != before {
		asked.Status = hop.Status
		return paging.Page{Evidence: asked, RetryAfter: web.RetryAfter(hop.Header)}, err
	} else if err != nil {
		return paging.Page{}, err
	}
	// The page is judged against the host that we came from, so that no link leads off the site.
	l.target = new(*target)
	l.target.Host = from.Host
	read, err := l.readLater(ctx)
	page, err := l.pageOf(ctx, read, err)
	page.Evidence.Asked, page.Evidence.URL, page.Evidence.Position = asked.Asked, read.URL, asked.Position
	if hop != before {
		page.RetryAfter = web.RetryAfter(hop.Header)
	}
	return page, err
}

// readLater is read for a page that may lie past the end, where the readySelector never comes.
func (l listing) readLater(ctx context.Context) (report, error) {
	selector := l.job.Template.ReadySelector
	if selector == "" {
		return l.read(ctx)
	}
	if checked, err := l.check(); err != nil || checked.Answer != "" {
		return checked, err
	}
	l.doing.Store(fmt.Sprintf("waiting for the readySelector %q", selector))
	ready, busy := false, time.Now()
	over, err := l.pollPastRequests(ctx, withinRun(ctx, turnLimit), func() (bool, error) {
		matches, _ := l.front().EvaluateAll(selector, "(matches) => matches.length > 0")
		if ready = matches == true; ready {
			return true, nil
		}
		return l.staysCalm(&busy)
	})
	if err != nil {
		return report{}, err
	}
	if over && !ready {
		read, err := l.runScript(ctx)
		if value, failure := script.ParseAnswer(read.Answer); err != nil || !l.mayRepeatScript() || (failure == nil && !paging.HasNewRows(script.Value{}, value)) {
			return read, err
		}
	}
	return l.read(ctx)
}

// staysCalm reports whether turnGrace has passed since the page was last busy, which it notes.
func (l listing) staysCalm(busy *time.Time) (bool, error) {
	calm, err := l.isCalm()
	if !calm {
		*busy = time.Now()
	}
	return time.Since(*busy) > turnGrace, err
}

// click turns the page with a button, and waits until the script sees other rows.
func (l listing) click(ctx context.Context, before script.Value) (page paging.Page, err error) {
	l.doing.Store("waiting for the next page")
	l.act(max(l.actions, len(l.job.Template.Steps)) + 1)
	if _, err := l.evaluate(script.Pager() + ".click()"); err != nil && !backend.IsNavigation(err) {
		return page, err
	}
	if err := l.catchUp(ctx); err != nil {
		return page, err
	}
	busy := time.Now()
	over, err := l.pollPastRequests(ctx, withinRun(ctx, turnLimit), func() (bool, error) {
		changed, err := l.follow(true, func() string { return fmt.Sprintf("%s.awaitChange(%d)", script.Pager(), idleSliceMs) })
		if err != nil {
			return false, err
		}
		if changed == true {
			if err := l.policy.check(l.events); err != nil {
				return false, err
			}
			l.waited = true
			read, err := l.readLater(ctx)
			if page, err = l.pageOf(ctx, read, err); err != nil || paging.HasNewRows(before, page.Value) || !l.mayRepeatScript() {
				return true, err
			}
		}
		return l.staysCalm(&busy)
	})
	switch {
	case err != nil || paging.HasNewRows(before, page.Value):
		return page, err
	case !over:
		return page, fault.New(fault.Timeout, "The page was still loading long after the click on %q.", l.settings.Next)
	}
	return paging.Page{Value: script.Value{Empty: true}, Evidence: judge.Page{Observed: l.observeCalls()}}, nil
}

func (l listing) scroll(ctx context.Context) (paging.Page, error) {
	l.act(max(l.actions, len(l.job.Template.Steps)) + 1)
	read, err := l.callWithScript(ctx, script.Scroller()+".next", false)
	return l.pageOf(ctx, read, err)
}
