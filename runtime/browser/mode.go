package browser

import (
	"slices"

	"apimemcp/runtime/browser/devtools"
	"apimemcp/runtime/job"
	"apimemcp/runtime/template"
)

// mode is what can only be chosen for a whole Chromium process.
type mode struct {
	driver  driverKind
	display display
	// confined is for templates with an allowlist: only a context's proxy leads anywhere.
	confined bool
}

type driverKind int

const (
	directDriver driverKind = iota
	playwrightDriver
)

type display int

const (
	withoutImages display = iota
	withImages
	inWindow
)

// NeedsPlaywright reports whether a template has steps, or selectors that only Playwright knows. Any other needs nothing but a browser.
func NeedsPlaywright(t *template.Template) bool {
	return len(t.Steps) > 0 || !devtools.CanMatch(t.ReadySelector) || (t.Paginate != nil && !devtools.CanMatch(t.Paginate.Next))
}

// modeOf takes the driver that the caller prefers, unless the job needs Playwright.
func modeOf(work *job.Job, preferred driverKind) mode {
	kind := mode{preferred, withImages, work.Template.Allowlist != nil}
	if work.Watch || NeedsPlaywright(work.Template) {
		kind.driver = playwrightDriver
	}
	if work.Watch {
		kind.display = inWindow
	} else if isLean(work) {
		kind.display = withoutImages
	}
	return kind
}

func isLean(j *job.Job) bool {
	// An image that was not loaded may have no size, and then cannot be pointed at.
	points := slices.ContainsFunc(j.Template.Steps, func(step template.Step) bool {
		return step.Type == template.Click || step.Type == template.Hover || step.Type == template.WaitForElement
	})
	return j.Assets == job.NoAssets || (j.Assets == job.NeededAssets && !j.Template.Script.ReadsImages && !points)
}
