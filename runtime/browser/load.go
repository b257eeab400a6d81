package browser

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	"apimemcp/runtime/browser/backend"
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
	err := p.front().GoTo(target.String())
	if hop := p.lastHop(); hop != before {
		if refusal := web.CheckPage(hop.URL, hop.Status, hop.Header); refusal != nil {
			return refusal
		}
		// For an error status with no body Chromium shows a page of its own, and calls that a failure.
		if err != nil && hop.Status >= 400 {
			return web.StatusError(hop.URL, hop.Status)
		}
	}
	if err == nil {
		return nil
	}
	if errors.Is(err, backend.ErrDownload) {
		return fault.New(fault.Unsupported, "%s is a download, not a page.", web.Show(target))
	}
	switch reason := backend.NetError(pw.Summarize(err)); reason {
	case "":
		return err
	case backend.UnsafeRedirect:
		return fault.New(fault.Denied, "%s redirects to another scheme, but only http and https URLs are followed.", web.Show(target))
	case backend.BlockedByClient:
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
		err := p.front().WaitFor(selector)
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
	var limit time.Duration
	if strategy == template.NetworkIdle {
		limit = patience(ctx)
	}
	reached, err := p.front().WaitForLoad(strategy, limit)
	if !reached && err == nil {
		p.warn("The network never went idle, so the script ran without waiting further. A readySelector is quicker and surer.")
	}
	return err
}
