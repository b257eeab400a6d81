package job

import (
	"encoding/json"
	"time"

	"apimemcp/runtime/judge"
	"apimemcp/runtime/script"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// Outcome is what a run found out, even if it failed.
type Outcome struct {
	script.Value
	FinalURL string
	Status   int
	Warnings []string
	// Trail is where the run has been. Nil counts as public.
	Trail *web.Trail
	// RetryAfter is from the page's response.
	RetryAfter time.Duration
	// Stage is what the run was last doing, such as "loading the page".
	Stage string
	// Started is set once the script was sent to the page, a step has acted, or a call that may write was sent.
	Started bool
	// MayHaveWritten is Started, unless the site turned away all that may write.
	MayHaveWritten bool
	Capture        *Capture
	DataCalls      []DataCall
	// Destinations are the hosts to which the page was sent, in a run with an allowlist.
	Destinations []string
	// Steps lists those that were completed.
	Steps    []StepReport
	Evidence judge.Evidence
	// Tokens are the long values that calls captured, which no message should show.
	Tokens []string
	// Captured has all that they captured, by name.
	Captured map[string]string
}

// StepReport says how a step was done.
type StepReport struct {
	// Step counts from 1.
	Step     int               `json:"step"`
	Type     template.StepType `json:"type"`
	Selector string            `json:"selector,omitempty"`
	// Fallback is set when Selector was not the step's first.
	Fallback bool `json:"fallback,omitempty"`
}

// Capture is the page as it was when a run failed. Either part may be missing.
type Capture struct {
	// Screenshot is a PNG of the viewport.
	Screenshot []byte
	DOM        string
}

// DataCall is a request of the page's that was answered with JSON.
type DataCall struct {
	Method string
	// URL is redacted.
	URL    string
	Status int
	Body   json.RawMessage
}
