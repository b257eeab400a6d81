// Package schedule fires runs at set times and tells a webhook when their data changes.
package schedule

import (
	"encoding/json"

	"apimemcp/runtime/crawl"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
)

// Spec is what a caller asks for. It needs Cron, and TargetURL or TemplateID.
type Spec struct {
	TargetURL  string `json:"targetUrl,omitempty"`
	TemplateID string `json:"templateId,omitempty"`
	Cron       string `json:"cronExpression"`
	// Timezone is an IANA name.
	Timezone        string          `json:"timezone,omitempty"`
	Input           json.RawMessage `json:"input,omitempty"`
	ConnectionID    string          `json:"connectionId,omitempty"`
	UseSavedCookies *bool           `json:"useSavedCookies,omitempty"`
	NotifyURL       string          `json:"notifyUrl,omitempty"`
	Select          []string        `json:"select,omitempty"`
	// OutputPath names a file that each firing replaces, or updates by Key. Overwrite admits one that was there before the schedule.
	OutputPath string `json:"outputPath,omitempty"`
	Key        string `json:"key,omitempty"`
	Overwrite  bool   `json:"overwrite,omitempty"`
	// HostRate, if set, replaces the polite limit. Zero lifts it.
	HostRate *float64 `json:"hostRate,omitempty"`
	// Crawl, if set, has each firing crawl from TargetURL with the template.
	Crawl *crawl.Scope `json:"crawl,omitempty"`
}

// Request is what each firing runs.
func (s Spec) Request() engine.Request {
	request := engine.Request{URL: s.TargetURL, Connection: s.ConnectionID, UseSavedCookies: s.UseSavedCookies, Select: s.Select}
	if string(s.Input) != "null" {
		request.Input = s.Input
	}
	return request
}

// Owner is the caller whose schedule it is.
type Owner struct {
	EndUser string
	Remote  bool
}

// Job is a schedule as it is stored and shown: its Spec has the secrets redacted.
type Job struct {
	ID string `json:"jobId"`
	Spec
	CreatedAt string `json:"createdAt"`
	// Remote is set if it was asked for over HTTP, so that its runs may do no more than that caller.
	Remote bool `json:"remote,omitempty"`
	// Sealed holds the secrets. It is never shown.
	Sealed []byte `json:"sealed,omitempty"`
}

// Status is a schedule and how it has fared.
type Status struct {
	Job
	// NextRun is empty for a schedule that cannot fire.
	NextRun string `json:"nextRun,omitempty"`
	// Running is the id of a run that has not ended.
	Running    string   `json:"running,omitempty"`
	LastRun    *LastRun `json:"lastRun,omitempty"`
	LastChange *Change  `json:"lastChange,omitempty"`
	// PendingNotices counts those that the webhook has not taken yet.
	PendingNotices int `json:"pendingNotices,omitempty"`
	// Problem says why the schedule cannot fire, or why its notices wait.
	Problem string `json:"problem,omitempty"`
}

// LastRun is the latest run that has ended. The history has its data, and the error of one that used secrets.
type LastRun struct {
	RunID     string     `json:"runId"`
	At        string     `json:"at"`
	Success   bool       `json:"success"`
	Error     string     `json:"error,omitempty"`
	ErrorCode fault.Code `json:"errorCode,omitempty"`
}

// Change is a run whose data differed from that before it.
type Change struct {
	RunID string `json:"runId"`
	At    string `json:"at"`
	// Summary is like "1 added, 2 changed".
	Summary string `json:"summary"`
	// Difference is lines of plain text. It is not kept for a run that used secrets.
	Difference string `json:"difference,omitempty"`
}
