package crawl

import (
	"bytes"
	"context"
	"time"

	"apimemcp/runtime/dataset"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/format"
	"apimemcp/runtime/script"
	"apimemcp/runtime/template"
)

// Gather is Extract as one run, whose data has the rows of all pages.
func Gather(ctx context.Context, runs *engine.Engine, work Extraction) *engine.Result {
	began, rows := time.Now(), []byte("[")
	report, err := Extract(dataset.Into(ctx, dataset.Records(func(record format.Record) error {
		if !record.Success {
			return nil
		}
		for data := range format.Rows(record.Data) {
			rows = append(append(rows, format.Row{Lead: record.Lead(), Data: data}.JSON()...), ',')
		}
		if len(rows) > script.MaxResultBytes {
			return dataset.ErrTooManyRows
		}
		return nil
	})), runs, work)
	result := work.Result(report, err, began)
	if err == nil || result.ErrorCode == fault.Incomplete {
		result.Data = append(bytes.TrimSuffix(rows, []byte(",")), ']')
	}
	return result
}

// Result is what the history keeps of an extraction that Extract has ended. It has no data.
func (x *Extraction) Result(report Report, err error, began time.Time) *engine.Result {
	id := x.Templates[0].ID
	result := &engine.Result{Success: true, Meta: engine.Meta{URL: template.RedactURL(x.Request.URL), TemplateID: id}}
	if err != nil {
		result = engine.Failure(id, x.Request.URL, err)
	}
	meta := &result.Meta
	meta.RunID, meta.Timestamp, meta.DurationMs = x.Request.RunID, template.Timestamp(began), time.Since(began).Milliseconds()
	meta.Pages, meta.Capped, meta.Warnings = report.Pages, report.StoppedReason != Complete, report.Warnings
	return result
}
