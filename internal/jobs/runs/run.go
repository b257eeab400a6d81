// Package runs is the history: what each run was, how it ended, and totals for each template.
//
// A plain read is written behind its caller's back. A run that may write, has a key or waits in
// the queue is stored before it starts, and the process that performs it holds a lease on it.
package runs

import (
	"encoding/json"
	"strings"
	"time"

	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

// State is where a run has come to.
type State string

// The states are part of the wire format.
const (
	Queued         State = "queued"
	Running        State = "running"
	InputRequired  State = "input_required"
	Succeeded      State = "succeeded"
	Failed         State = "failed"
	Cancelled      State = "cancelled"
	OutcomeUnknown State = "outcome_unknown"
)

// States lists them all.
var States = []State{Queued, Running, InputRequired, Succeeded, Failed, Cancelled, OutcomeUnknown}

// Pending reports whether a run in this state has no result yet.
func (s State) Pending() bool { return s == Queued || s == Running }

// StateOf is the state of a run that gave this result.
func StateOf(result *engine.Result) State {
	switch {
	case result.Success:
		return Succeeded
	case result.ErrorCode == fault.InputRequired:
		return InputRequired
	case result.ErrorCode == fault.Cancelled:
		return Cancelled
	case result.ErrorCode == fault.OutcomeUnknown:
		return OutcomeUnknown
	}
	return Failed
}

// Run is a line of the history. It holds no secret.
type Run struct {
	ID      string `json:"runId"`
	State   State  `json:"state"`
	EndUser string `json:"-"`
	// Kind names background work that is not a template's run.
	Kind       string `json:"kind,omitempty"`
	TemplateID string `json:"templateId"`
	URL        string `json:"url"`
	// Input lacks the secret inputs, and long values are shortened.
	Input      json.RawMessage `json:"input,omitempty"`
	ScheduleID string          `json:"scheduleId,omitempty"`
	MayWrite   bool            `json:"-"`
	CreatedAt  time.Time       `json:"createdAt"`
	DurationMs int64           `json:"durationMs"`
	Engine     template.Engine `json:"engine,omitempty"`
	ErrorCode  fault.Code      `json:"errorCode,omitempty"`
	// Error is shortened, and left out if the run used secrets.
	Error string `json:"error,omitempty"`
}

const runColumns = "id, state, end_user, kind, template_id, url, schedule_id, may_write, " +
	"created_us, duration_ms, engine, error_code, error"

type scanner interface{ Scan(into ...any) error }

// scan reads runColumns, and any that follow into more.
func (r *Run) scan(row scanner, more ...any) error {
	var created int64
	err := row.Scan(append([]any{
		&r.ID, &r.State, &r.EndUser, &r.Kind, &r.TemplateID, &r.URL, &r.ScheduleID, &r.MayWrite,
		&created, &r.DurationMs, &r.Engine, &r.ErrorCode, &r.Error,
	}, more...)...)
	r.CreatedAt = time.UnixMicro(created).UTC()
	return err
}

// values are those of runColumns.
func (r *Run) values() []any {
	return []any{
		r.ID, string(r.State), r.EndUser, r.Kind, storable(r.TemplateID, maxName), storable(template.RedactURL(r.URL), maxText),
		r.ScheduleID, r.MayWrite,
		r.CreatedAt.UnixMicro(), r.DurationMs, string(r.Engine), string(r.ErrorCode), r.Error,
	}
}

// runParameters stand for values.
const runParameters = "$1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13"

// Envelope is the result of a run that has stored none.
func (r *Run) Envelope() *engine.Result {
	return &engine.Result{
		Success: r.State == Succeeded, Error: r.Error, ErrorCode: r.ErrorCode,
		Meta: engine.Meta{
			RunID: r.ID, TemplateID: r.TemplateID, URL: template.RedactURL(r.URL), Timestamp: template.Timestamp(r.CreatedAt), DurationMs: r.DurationMs,
			Engine: r.Engine,
		},
	}
}

// Detail is a run with its result. That of a pending run has only Meta.
type Detail struct {
	Run
	Result *engine.Result
	// Progress is what background work last said of itself.
	Progress json.RawMessage
}

// Draft is a run that is about to exist. The store sets its State and CreatedAt, and its ID if that is empty.
type Draft struct {
	Run
	Request engine.Request
	// Secret has the request and the result sealed.
	Secret bool
	// SignsIn has the Input sealed from the start, for a run that will take secrets from the vault.
	SignsIn bool
	// Key, if set, makes it the same run as any other of this end user with that key.
	Key string
}

const (
	maxName = 255
	maxText = 2000
)

// storable shortens a text, and takes out what PostgreSQL refuses.
func storable(text string, most int) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text[:min(len(text), most)], "\x00", "\ufffd"), "\ufffd")
}
