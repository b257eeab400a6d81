// Package job is what every engine is given for one run, and what it gives back.
package job

import (
	"encoding/json"
	"net/http"
	"net/url"
	"time"

	"apimemcp/runtime/schema"
	"apimemcp/runtime/script"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// Assets says what a page may load besides documents and scripts.
type Assets int

const (
	// NeededAssets loads CSS, and images, media and fonts only if the script's value depends on them.
	NeededAssets Assets = iota
	// NoAssets loads none of those.
	NoAssets
	// AllAssets loads what a person's browser would.
	AllAssets
)

// Job is one run of a template on one page.
type Job struct {
	Template *template.Template
	URL      *url.URL
	Access   web.Access
	// Visitor names the end user and the connection, if any. Runs of different visitors share no browser context.
	Visitor [2]string
	// Input is the script's argument, and Values are the inputs one by one.
	Input  json.RawMessage
	Values schema.Values
	Assets Assets
	Doubt  script.Doubt
	// Header is added to the page's requests to URL's origin, and to no others.
	Header http.Header
	// Repeat marks a run that the caller did not ask for, so it may send only GET and HEAD.
	Repeat bool
	// Capture asks for a screenshot and the DOM if the run fails.
	Capture bool
	// Settle lets the page finish loading and changing before the script runs.
	Settle bool
	// Survey reports the page's data calls.
	Survey bool
	// Known says what need not be waited for.
	Known template.Knowledge
	// Study finds that out, and Summarize reports what the page says even if it has data.
	Study, Summarize bool
	// KeepSource asks for the first page's markup, which Chromium gives with the summary.
	KeepSource bool
	// IsSample has the page watched for longer, since it is studied only once.
	IsSample bool
	// RequestWait limits the wait for the site's requests. Zero means nearly all of the run's time.
	RequestWait time.Duration
	// Watch shows the run in a window.
	Watch bool
	// Login gives a vault step its value for an origin. It is nil if the run may type none.
	Login func(origin string, field template.VaultField) (string, error)
	// Log receives the page's console output. It may be nil.
	Log func(line string)
}
