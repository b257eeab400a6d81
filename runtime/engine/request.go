package engine

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"apimemcp/runtime/browser"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// Request is what a caller adds to a template for one run. Every field is optional.
type Request struct {
	// URL replaces the template's fixed target.
	URL   string
	Input json.RawMessage
	// Cookies is the text of a Cookie header.
	Cookies string
	Proxy   string
	// LowBandwidth keeps out CSS too when true, and nothing when false.
	LowBandwidth *bool
	// AllowStatus adds to the template's.
	AllowStatus []int
	// Timeout replaces the template's.
	Timeout time.Duration
}

// plan checks a request and turns it into the job that either engine runs.
func plan(compiled *template.Template, request Request) (browser.Job, error) {
	job := browser.Job{Template: compiled, Input: request.Input}
	if request.Timeout < 0 || request.Timeout > template.MaxTimeout {
		return job, fault.New(fault.InvalidInput, "The timeout must be between 1 ms and %d minutes.", int(template.MaxTimeout.Minutes()))
	}
	rawURL := cmp.Or(request.URL, compiled.FixedTargetURL)
	if rawURL == "" {
		return job, fault.New(fault.InvalidInput, "Template %q has no fixedTargetUrl, so it needs the URL of a page on %s.", compiled.ID, compiled.Domain)
	}
	var err error
	if job.URL, err = web.ParseURL(rawURL); err != nil {
		return job, err
	}
	job.Access = web.Access{Site: job.URL, Login: job.URL.User}
	job.URL.User = nil
	if strings.TrimSpace(request.Proxy) != "" {
		if job.Access.Proxy, err = web.ParseProxy(request.Proxy); err != nil {
			return job, err
		}
	}
	if job.Access.Cookies, err = web.ParseCookies(request.Cookies, job.URL, compiled.Domain); err != nil {
		return job, err
	}
	if request.LowBandwidth != nil {
		job.Assets = browser.AllAssets
		if *request.LowBandwidth {
			job.Assets = browser.NoAssets
		}
	}
	if len(request.AllowStatus) > 0 {
		widened := *compiled
		widened.AllowStatus = slices.Concat(compiled.AllowStatus, request.AllowStatus)
		job.Template = &widened
	}
	return job, nil
}
