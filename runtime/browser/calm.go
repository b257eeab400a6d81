package browser

import (
	"context"
	"fmt"
	"time"

	"apimemcp/runtime/browser/pw"
	"apimemcp/runtime/script"
	"apimemcp/runtime/template"
)

const (
	// maxPatience bounds each wait for a page that may never finish.
	maxPatience = 5 * time.Second
	// idleSliceMs is how long the agent may wait for the page before we look around again.
	idleSliceMs = 50
)

// wait is a Wait of activity.js.
type wait struct {
	Domain   string                   `json:"domain"`
	Roles    map[string]template.Role `json:"roles"`
	Passive  bool                     `json:"passive"`
	Reads    bool                     `json:"reads"`
	IsSample bool                     `json:"isSample"`
	Thorough bool                     `json:"thorough"`
}

func (p *pageRun) wait() wait {
	return wait{p.job.Template.Domain, p.job.Known.Activity, p.isPassive(), p.reading, p.job.IsSample, p.thorough}
}

// isPassive reports whether nothing has been done to the page.
func (p *pageRun) isPassive() bool {
	return p.reading && p.actions == 0
}

// act is called just before something is done to the page. Steps go by their own numbers.
func (p *pageRun) act(number int) {
	p.actions = number
	p.requests.markAction(number)
}

// isCalm reports whether the page in front has caught up with what was done to it, and
// so have the frames at the end of these chains of selectors.
func (p *pageRun) isCalm(frames ...[]string) (bool, error) {
	call := fmt.Sprintf("%s.idle(%d, %s)", script.Agent, idleSliceMs, pw.Literal(p.wait()))
	if idle, err := p.follow(true, func() string { return call }); idle != true {
		return false, err
	}
	for _, frame := range frames {
		if len(frame) == 0 {
			continue
		}
		// An error means that the frame is changing its document.
		if idle, _ := p.locate(frame, ":root").EvaluateAll("(roots) => roots.length === 0 || " + call); idle != true {
			return false, nil
		}
	}
	return !p.isLoading(), nil
}

// isLoading reports whether the page is waiting for something that its agent cannot see.
func (p *pageRun) isLoading() bool {
	if !p.isPassive() {
		return p.requests.busy()
	}
	return p.needsScripts() && p.requests.loading(func(sent *loggedRequest) bool { return p.isOwnSite(sent.URL) || time.Since(sent.began) < staleAfter })
}

func (p *pageRun) needsScripts() bool {
	return p.thorough || p.job.Known.Activity["load"] != template.Ignored
}

// catchUp waits for a calm page.
func (p *pageRun) catchUp(ctx context.Context) error {
	_, err := p.pollPastRequests(ctx, patience(ctx), func() (bool, error) { return p.isCalm() })
	return err
}

// pollPastRequests is poll, except that the limit does not end a wait for the site's answer to a request.
func (p *pageRun) pollPastRequests(ctx context.Context, limit time.Duration, done func() (bool, error)) (bool, error) {
	for wasWaiting := false; ; limit = min(time.Second, p.requestTime(ctx)) {
		if ok, err := pw.Poll(ctx, limit, done); ok || err != nil {
			return ok, err
		}
		// After the answer comes one more round, in which the page can show it.
		isWaiting := p.awaitsSite(ctx)
		if !isWaiting && !wasWaiting {
			return false, nil
		}
		wasWaiting = isWaiting
	}
}

func (p *pageRun) awaitsSite(ctx context.Context) bool {
	if p.requestTime(ctx) == 0 {
		return false
	}
	outstanding, _ := p.evaluate(fmt.Sprintf("%s.outstanding(%s)", script.Agent, pw.Literal(p.wait())))
	return outstanding == "site" || (p.reading && p.needsScripts() && p.requests.loading(func(sent *loggedRequest) bool { return p.isOwnSite(sent.URL) }))
}

// requestTime is how much longer a request to the site may be waited for, leaving time for the script.
func (p *pageRun) requestTime(ctx context.Context) time.Duration {
	deadline, limited := ctx.Deadline()
	if !limited || p.began.IsZero() {
		return 0
	}
	until := deadline.Add(-min(deadline.Sub(p.began)/5, 2*time.Second))
	if limit := p.job.RequestWait; limit > 0 && p.began.Add(limit).Before(until) {
		until = p.began.Add(limit)
	}
	return max(0, time.Until(until))
}

// patience is how long to wait for something optional, leaving time for the script.
func patience(ctx context.Context) time.Duration {
	return max(withinRun(ctx, maxPatience), time.Millisecond)
}

// withinRun cuts an optional wait to half of the time that the run has left.
func withinRun(ctx context.Context, wanted time.Duration) time.Duration {
	if deadline, ok := ctx.Deadline(); ok {
		return min(wanted, time.Until(deadline)/2)
	}
	return wanted
}
