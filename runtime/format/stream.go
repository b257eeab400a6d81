package format

import (
	"bytes"
	"encoding/json"
	"io"

	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

// Record is the result of one item of a batch. It is printed as it is, so it must hold no secret.
type Record struct {
	URL   string          `json:"url,omitempty"`
	Input json.RawMessage `json:"input,omitempty"`
	// TemplateID is set for a page of a crawl.
	TemplateID string `json:"templateId,omitempty"`
	// Line is where a failed item stands in its file.
	Line      int             `json:"line,omitempty"`
	Success   bool            `json:"success"`
	Data      json.RawMessage `json:"data,omitempty"`
	Error     string          `json:"error,omitempty"`
	ErrorCode fault.Code      `json:"errorCode,omitempty"`
	Missing   []string        `json:"missing,omitempty"`
	Meta      *engine.Meta    `json:"meta,omitempty"`
}

// Lead is the part of a Row that says which item it came from.
func (r Record) Lead() string {
	if r.URL == "" && r.Input == nil {
		return ""
	}
	lead, _ := template.JSON(struct {
		URL        string          `json:"url,omitempty"`
		Input      json.RawMessage `json:"input,omitempty"`
		TemplateID string          `json:"templateId,omitempty"`
	}{r.URL, r.Input, r.TemplateID}, "")
	return string(lead)
}

// Stream prints the records of a batch.
type Stream interface {
	Write(Record) error
	// Close completes the output. CSV and tables print nothing before it, since any record may add a column.
	Close() error
}

// NewStream starts the output of a batch. CSV and tables leave out the records that failed.
func (f Format) NewStream(w io.Writer) Stream {
	switch f {
	case CSV, Table:
		return newSheet(w, f)
	case JSONL:
		return lines{f.encoder(w, "")}
	}
	return &array{w: w}
}

type lines struct{ encoder *json.Encoder }

func (l lines) Write(record Record) error { return l.encoder.Encode(record) }
func (lines) Close() error                { return nil }

// array holds back each record's closing brace until it knows whether a comma follows, so that
// it writes whole lines, between which a terminal can show other things.
type array struct {
	w       io.Writer
	started bool
}

func (a *array) Write(record Record) error {
	before := "[\n  "
	if a.started {
		before = "  },\n  "
	}
	text := bytes.NewBufferString(before)
	if err := JSON.encoder(text, "  ").Encode(record); err != nil {
		return err
	}
	a.started = true
	_, err := a.w.Write(bytes.TrimSuffix(text.Bytes(), []byte("  }\n")))
	return err
}

func (a *array) Close() error {
	end := "[]\n"
	if a.started {
		end = "  }\n]\n"
	}
	_, err := io.WriteString(a.w, end)
	return err
}
