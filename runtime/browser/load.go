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

func (v *visit) navigate(target *url.URL) error {
	if err := v.policy.trail.AdmitURL(target); err != nil {
		return err
	}
	v.target = target
	before := v.lastHop()
	err := pw.GoTo(v.front().page, target.String(), playwright.PageGotoOptions{WaitUntil: playwright.WaitUntilStateDomcontentloaded})
	if hop := v.lastHop(); hop != before {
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
func (v *visit) waitUntilReady(ctx context.Context) (report, error) {
	settings := v.job.Template.Settings
	if !v.waitsForLoad() && settings.ReadySelector == "" && !v.job.Settle {
		return report{}, nil
	}
	checked, err := v.check()
	if err != nil || checked.Answer != "" {
		return checked, err
	}
	if err := v.waitForLoad(ctx); err != nil {
		return checked, err
	}
	if selector := settings.ReadySelector; selector != "" {
		v.waited = false
		v.doing.Store(fmt.Sprintf("waiting for the readySelector %q", selector))
		err := v.front().page.Locator(selector).First().WaitFor(playwright.LocatorWaitForOptions{State: playwright.WaitForSelectorStateAttached})
		if pw.IsBadSelector(err) {
			return checked, fault.New(fault.InvalidInput, "The readySelector %q is not valid: %s.", selector, pw.Summarize(err))
		} else if err != nil {
			return checked, err
		}
	}
	if v.job.Settle {
		v.waited = true
		if err := v.settle(ctx); err != nil {
			return checked, err
		}
		_, err = v.pollPastRequests(ctx, 0, func() (bool, error) { return v.isCalm() })
	}
	return checked, err
}

func (v *visit) waitsForLoad() bool {
	return v.job.Template.WaitStrategy == template.Load || v.job.Template.WaitStrategy == template.NetworkIdle
}

func (v *visit) waitForLoad(ctx context.Context) error {
	if !v.waitsForLoad() {
		return nil
	}
	strategy := v.job.Template.WaitStrategy
	v.doing.Store("waiting for " + string(strategy))
	options := playwright.PageWaitForLoadStateOptions{State: new(playwright.LoadState(strategy))}
	if strategy == template.NetworkIdle {
		options.Timeout = pw.Milliseconds(patience(ctx))
	}
	err := v.front().page.WaitForLoadState(options)
	if errors.Is(err, playwright.ErrTimeout) {
		v.events.warn("The network never went idle, so the script ran without waiting further. A readySelector is quicker and surer.")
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
