package engine

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/job"
	"apimemcp/runtime/judge"
	"apimemcp/runtime/schema"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// Result is the envelope that every front end returns.
type Result struct {
	Success bool `json:"success"`
	// Data is exactly what the script returned, never redacted. A not_verified failure has it too, and an incomplete one has the rows that are whole.
	Data      json.RawMessage `json:"data,omitempty"`
	Error     string          `json:"error,omitempty"`
	ErrorCode fault.Code      `json:"errorCode,omitempty"`
	// Missing names the inputs that an input_required run lacks.
	Missing []string `json:"missing,omitempty"`
	// FailedRows are those that an incomplete run lacks.
	FailedRows []FailedRow `json:"failedRows,omitempty"`
	Meta       Meta        `json:"meta"`

	// MayRetry is set if the template only reads.
	MayRetry bool `json:"-"`
	// Acted is set if the run got far enough to have written.
	Acted bool `json:"-"`
	// Empty is set if Data has no content.
	Empty bool `json:"-"`
	// RowsWritten counts the rows that went into a file in place of Data.
	RowsWritten int `json:"-"`
	// UsedSecrets is set if Data may be private to the caller.
	UsedSecrets bool `json:"-"`
	// Lesson is what a good run with data showed of its template.
	Lesson *template.Knowledge `json:"-"`
	// Via is how to fetch the URLs in Data. A successful run has it if KeepVia asked for it.
	Via *web.Via `json:"-"`
	// Source is the markup of the first page, if KeepSource asked for it and the script has run there. SourceURL is that page's address, not redacted.
	Source, SourceURL string `json:"-"`
	// Pages are those that Data came from, if the request had an OnPage.
	Pages []judge.Page `json:"-"`
}

// FailedRow is a row of a list whose details could not be had.
type FailedRow struct {
	// Row counts from 1, and Data is what the list had there.
	Row  int             `json:"row"`
	Data json.RawMessage `json:"data"`
	// URL is the detail's, redacted.
	URL        string     `json:"url,omitempty"`
	TemplateID string     `json:"templateId,omitempty"`
	Error      string     `json:"error"`
	ErrorCode  fault.Code `json:"errorCode"`
}

// Meta describes a run. Its URLs are redacted.
type Meta struct {
	URL        string `json:"url"`
	TemplateID string `json:"templateId"`
	// DomainMatched is empty when the URL is outside the template's domain.
	DomainMatched string `json:"domainMatched"`
	DurationMs    int64  `json:"durationMs"`
	Timestamp     string `json:"timestamp"`
	FinalURL      string `json:"finalUrl,omitempty"`
	Status        int    `json:"status,omitempty"`
	// Engine is the one that produced the data or the failure, so never "auto".
	Engine template.Engine `json:"engine,omitempty"`
	// EngineReason says why the auto engine chose Engine.
	EngineReason string   `json:"engineReason,omitempty"`
	RunID        string   `json:"runId"`
	Warnings     []string `json:"warnings,omitempty"`
	// Captures are the paths of a failed page's screenshot and DOM.
	Captures []string `json:"captures,omitempty"`
	// Steps says which selector each completed step used.
	Steps []job.StepReport `json:"steps,omitempty"`
	// Pages counts those that were joined. Capped is set if maxPages ended the run.
	Pages  int  `json:"pages,omitempty"`
	Capped bool `json:"capped,omitempty"`
	// Drift lists how the data is unlike that of the template's samples.
	Drift []string `json:"drift,omitempty"`
	// SelectMissing lists the selected paths that matched nothing.
	SelectMissing []string `json:"selectMissing,omitempty"`
	// RetryAfter is how long the site asked us to stay away.
	RetryAfter time.Duration `json:"-"`
}

func (m *Meta) describe(made attempt, verdict judge.Verdict) {
	m.Engine, m.EngineReason, m.Steps = made.engine, made.reason, made.Steps
	m.Status, m.FinalURL, m.RetryAfter = made.Status, made.FinalURL, made.RetryAfter
	m.Warnings = slices.Concat(made.Warnings, verdict.Warnings)
	if ending := made.Evidence.Ending; ending != nil {
		m.Pages, m.Capped = len(made.Evidence.Pages), ending.Reason == judge.Capped
	}
	// A batch goes by the status, to ease off from a site that is busy.
	if verdict.Failure != nil {
		m.Status = cmp.Or(verdict.Failure.Status, m.Status)
	}
}

// Failure is the result of a run that could not start.
func Failure(templateID, rawURL string, err error) *Result {
	result := newResult(templateID, rawURL)
	result.fail(err)
	return result
}

// Err is the failure as an error with its code, or nil.
func (r *Result) Err() error {
	if r.Success {
		return nil
	}
	return fault.New(r.ErrorCode, "%s", r.Error)
}

func newResult(templateID, rawURL string) *Result {
	return &Result{Meta: Meta{
		URL:        template.RedactURL(rawURL),
		TemplateID: templateID,
		Timestamp:  template.Timestamp(time.Now()),
		RunID:      NewRunID(),
	}}
}

// NewRunID names a run.
func NewRunID() string {
	return strings.ToLower(rand.Text()[:16])
}

func (r *Result) fail(err error) {
	r.Success, r.Data = false, nil
	r.Error, r.ErrorCode = err.Error(), cmp.Or(fault.CodeOf(err), fault.InvalidInput)
	if missing, ok := errors.AsType[*schema.MissingError](err); ok {
		r.Missing = missing.Names
	}
}
