package engine

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"apimemcp/runtime/auto"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/job"
	"apimemcp/runtime/shape"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// Verdict is what running both engines on one page showed.
type Verdict string

const (
	// Agrees means the same data, with something in it.
	Agrees Verdict = "agrees"
	// Differs means that the static engine gave other data than Chromium.
	Differs Verdict = "differs"
	// NeedsBrowser means that the static engine gave no data at all, so it cannot mislead.
	NeedsBrowser Verdict = "needs_browser"
	// Inconclusive means that nothing can be learned from this page now.
	Inconclusive Verdict = "inconclusive"
)

// Comparison is the outcome of running both engines on one page.
type Comparison struct {
	URL     string  `json:"url"`
	Verdict Verdict `json:"verdict"`
	// Field is the first that differed.
	Field  string `json:"field,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Evidence is the static run's.
	Evidence auto.Evidence `json:"-"`
}

// Demotion is the profile of a template that this comparison keeps in Chromium.
func (c Comparison) Demotion() *template.Profile {
	return &template.Profile{Demoted: &template.Disagreement{URL: c.URL, Field: c.Field}}
}

// Compare runs a template that only reads in Chromium, then without it, and returns
// Chromium's result. With settle the page first gets time for changes that come late.
func (e *Engine) Compare(ctx context.Context, compiled *template.Template, request Request, settle bool) (*Result, Comparison) {
	var compared Comparison
	result := e.run(ctx, compiled, request, func(ctx context.Context, p *plan) attempt {
		work := p.Job
		work.Settle = settle
		slow := e.inBrowser(ctx, work)
		work.Capture = false
		if p.isControl {
			return slow
		} else if reason := obstacleTo(work); reason != "" {
			compared = Comparison{Verdict: NeedsBrowser, Reason: reason}
		} else if slow.err == nil {
			compared = e.compare(ctx, work, e.fastWay(ctx, work, true), slow)
		}
		return slow
	}, nil)
	if compared.Verdict == "" || (!result.Success && compared.Verdict != Inconclusive && Obstacle(compiled) == "") {
		compared = Comparison{Verdict: Inconclusive, Reason: result.Error}
	}
	compared.URL = result.Meta.URL
	return result, compared
}

func (e *Engine) compare(ctx context.Context, work job.Job, fast, slow attempt) Comparison {
	compared := Comparison{URL: web.Show(work.URL), Verdict: Inconclusive, Evidence: fast.guarded}
	switch code := fault.CodeOf(fast.err); {
	case slow.err != nil:
		compared.Reason = fmt.Sprintf("in Chromium: %v", slow.err)
	case fast.err != nil:
		compared.Reason = fmt.Sprintf("without a browser: %v", fast.err)
		if code != fault.Network && code != fault.Timeout && code != fault.Cancelled && fast.Status < 500 && fast.Status != 429 {
			compared.Verdict = NeedsBrowser
		}
	case fast.sameData(slow) && fast.Empty:
		compared.Reason = "both engines found nothing, which is no proof"
	case fast.sameData(slow) && fast.engine == template.Static && slow.dataRequest() != "":
		compared.Verdict, compared.Reason = NeedsBrowser, "the page asks for "+slow.dataRequest()+", which may change the data of other pages, or later"
	case fast.sameData(slow):
		compared.Verdict = Agrees
	default:
		difference := shape.FirstDifference(slow.JSON, fast.JSON)
		compared.Field = difference.Path
		if e.pageChanged(ctx, work, fast) || e.browserWavers(ctx, work, fast) {
			compared.Reason = difference.Path + " changes from one load to the next, like a clock, so the engines cannot be compared"
			break
		}
		compared.Verdict = Differs
		compared.Reason = fmt.Sprintf("%s is %s in Chromium but %s in the page as served: the page's scripts change it, or the site serves browsers another page",
			difference.Path, difference.A, difference.B)
		if fast.engine == template.Requests {
			compared.Reason = fmt.Sprintf("%s is %s in Chromium but %s from the page's JSON", difference.Path, difference.A, difference.B)
		}
	}
	return compared
}

// dataRequest names a request that a study of the page could not tell to be harmless, or is "".
func (a attempt) dataRequest() string {
	for _, page := range a.Evidence.Pages {
		for _, key := range slices.Sorted(maps.Keys(page.Activity)) {
			if role := page.Activity[key]; strings.Contains(key, "/") && (role == template.Awaited || role == template.Needed) {
				return key
			}
		}
	}
	return ""
}

func (a attempt) sameData(other attempt) bool {
	return a.err == nil && other.err == nil && bytes.Equal(a.JSON, other.JSON)
}

// pageChanged asks again, to tell a page that changes from engines that differ.
func (e *Engine) pageChanged(ctx context.Context, work job.Job, fast attempt) bool {
	return !fast.sameData(e.fastWay(ctx, work, false))
}

// browserWavers catches a page that changed just after Chromium had read it: asked again,
// Chromium gives what the static engine gave.
func (e *Engine) browserWavers(ctx context.Context, work job.Job, fast attempt) bool {
	work.Repeat = true
	return fast.sameData(e.inBrowser(ctx, work))
}
