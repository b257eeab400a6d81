package outfile

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"apimemcp/runtime/batch"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/format"
	"apimemcp/runtime/shape"
)

const (
	previewRows    = 3
	listedFailures = 10
)

// Summary says what a file holds. Its counts include the runs that this one has resumed.
type Summary struct {
	// Success is set if nothing failed or was left undone.
	Success    bool   `json:"success"`
	OutputPath string `json:"outputPath"`
	Rows       int    `json:"rows"`
	// Done counts the items of a batch, the rows of a list or the pages of a crawl, and Resumed those of them that earlier runs did.
	Done    int `json:"-"`
	Resumed int `json:"resumed,omitempty"`
	Failed  int `json:"failed,omitempty"`
	// Failures are the first few.
	Failures []Failure `json:"failures,omitempty"`
	// Capped is set if a limit on pages has left rows out.
	Capped  bool     `json:"capped,omitempty"`
	Changes *Changes `json:"changes,omitempty"`
	// IsWritten is unset if there were no rows to write, or they could not be.
	IsWritten bool `json:"-"`
	// Resumable is set if the checkpoint was kept.
	Resumable bool            `json:"resumable,omitempty"`
	Preview   json.RawMessage `json:"preview,omitempty"`
}

// Failure is an item, a row or a page that the file lacks.
type Failure struct {
	URL       string     `json:"url,omitempty"`
	Error     string     `json:"error"`
	ErrorCode fault.Code `json:"errorCode"`
}

// Changes count rows by their keys.
type Changes struct {
	Added   int `json:"added"`
	Changed int `json:"changed"`
	Removed int `json:"removed"`
	// Rows are all that the file then has.
	Rows int `json:"-"`
}

func (c Changes) String() string {
	return fmt.Sprintf("%d added, %d changed, %d removed", c.Added, c.Changed, c.Removed)
}

func (s *Summary) fail(url string, err error) {
	if s.Failed++; len(s.Failures) < listedFailures {
		s.Failures = append(s.Failures, Failure{url, err.Error(), fault.CodeOf(err)})
	}
}

// Progress has no total, which only the caller can know.
func (f *File) Progress() batch.Progress {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return batch.Progress{Done: f.summary.Done + f.summary.Failed, Failed: f.summary.Failed, Resumed: f.summary.Resumed, Rows: f.summary.Rows}
}

// Data is the rows so far as a JSON array or, if that would pass limit, their number and a digest, which changes as they do.
func (f *File) Data(limit int) json.RawMessage {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	text, digest := []byte("["), sha256.New()
	_ = f.rowsIn(f.slots)(func(row format.Row) error {
		if _, _ = io.WriteString(digest, row.JSON()); len(text) <= limit {
			text = append(append(text, row.JSON()...), ',')
		}
		return nil
	})
	if len(text) > limit {
		return fmt.Appendf(nil, `{"rows":%d,"sha256":"%x"}`, f.summary.Rows, digest.Sum(nil))
	}
	return append(bytes.TrimSuffix(text, []byte(",")), ']')
}

func preview(all Rows) json.RawMessage {
	var first []string
	_ = all(func(row format.Row) error {
		if first = append(first, row.JSON()); len(first) == previewRows {
			return errors.New("enough")
		}
		return nil
	})
	return shape.Shorten([]byte("["+strings.Join(first, ",")+"]"), shape.PreviewChars)
}
