package browser

import (
	"context"
	"errors"
	"fmt"
	"net/url"

	"github.com/mxschmitt/playwright-go"

	"apimemcp/runtime/browser/pw"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

func (p *pageRun) navigate(target *url.URL) error {
	if err := p.policy.trail.AdmitURL(target); err != nil {
		return err
	}
	p.target = target
	before := p.lastHop()
	err := pw.GoTo(p.front().page, target.String(), playwright.PageGotoOptions{WaitUntil: playwright.WaitUntilStateDomcontentloaded})
	if hop := p.lastHop(); hop != before {
		if refusal := web.CheckPage(hop.URL(), hop.Status(), pw.HeaderOf(hop)); refusal != nil {
			return refusal
		}
		// For an error status with no body Chromium shows a page of its own, and calls that a failure.
		if err != nil && hop.Status() >= 400 {
			return web.StatusError(hop.URL(), hop.Status())
		}
	}
	if err == nil || pw.IsInterrupted(err) {
		return nil
	}
	if pw.IsDownload(err) {
		return fault.New(fault.Unsupported, "%s is a download, not a page.", web.Show(target))
	}
	switch reason := pw.NetError(pw.Summarize(err)); reason {
	case "":
		return err
	case pw.UnsafeRedirect:
		return fault.New(fault.Denied, "%s redirects to another scheme, but only http and https URLs are followed.", web.Show(target))
	case pw.BlockedByClient:
		return fault.New(fault.Denied, "%s redirects to a link-local address, which is never fetched.", web.Show(target))
	default:
		return web.LoadError(target.String(), errors.New(reason))
	}
}

// waitUntilReady applies the template's waits. A report with an answer is a verdict against
// the page, given first so that an error page does not use up the time.
func (p *pageRun) waitUntilReady(ctx context.Context) (report, error) {
	settings := p.job.Template.Settings
	if !p.waitsForLoad() && settings.ReadySelector == "" && !p.job.Settle {
		return report{}, nil
	}
	checked, err := p.check()
	if err != nil || checked.Answer != "" {
		return checked, err
	}
	if err := p.waitForLoad(ctx); err != nil {
		return checked, err
	}
	if selector := settings.ReadySelector; selector != "" {
		p.waited = false
		p.doing.Store(fmt.Sprintf("waiting for the readySelector %q", selector))
		err := p.front().page.Locator(selector).First().WaitFor(playwright.LocatorWaitForOptions{State: playwright.WaitForSelectorStateAttached})
		if pw.IsBadSelector(err) {
			return checked, fault.New(fault.InvalidInput, "The readySelector %q is not valid: %s.", selector, pw.Summarize(err))
		} else if err != nil {
			return checked, err
		}
	}
	if p.job.Settle {
		p.waited = true
		if err := p.settle(ctx); err != nil {
			return checked, err
		}
		_, err = p.pollPastRequests(ctx, 0, func() (bool, error) { return p.isCalm() })
	}
	return checked, err
}

func (p *pageRun) waitsForLoad() bool {
	return p.job.Template.WaitStrategy == template.Load || p.job.Template.WaitStrategy == template.NetworkIdle
}

func (p *pageRun) waitForLoad(ctx context.Context) error {
	if !p.waitsForLoad() {
		return nil
	}
	strategy := p.job.Template.WaitStrategy
	p.doing.Store("waiting for " + string(strategy))
	options := playwright.PageWaitForLoadStateOptions{State: new(playwright.LoadState(strategy))}
	if strategy == template.NetworkIdle {
		options.Timeout = pw.Milliseconds(patience(ctx))
	}
	err := p.front().page.WaitForLoadState(options)
	if errors.Is(err, playwright.ErrTimeout) {
		p.events.warn("The network never went idle, so the script ran without waiting further. A readySelector is quicker and surer.")
		return nil
	}
	return err
}

// noticeCutPage ends the run when a page breaks off in its body, since Chromium would never finish parsing it.
func (t *tab) noticeCutPage(request playwright.Request) {
	if !pw.LoadsPage(request) || request.Failure() == nil || t.events.attended.Load() {
		return
	}
	if cause := request.Failure(); pw.IsCutBody(cause) {
		t.end(web.LoadError(request.URL(), errors.New(cause.Error())))
	}
}
