package mcpserve

import (
	"encoding/json"
	"time"

	"apimemcp/runtime/engine"
	"apimemcp/runtime/shape"
)

// DefaultMaxResultChars leaves room for the rest of a reply within MaxReplyChars.
const DefaultMaxResultChars = 45_000

// SpillLifetime is how long the part of a reply that went to a file stays. It cannot be sealed,
// since the caller must read it, and it may show a page behind a login.
const SpillLifetime = time.Hour

// maxFailedRows is how many a reply lists. Its error counts them all.
const maxFailedRows = 20

// Limit keeps replies to a size that a model can read.
type Limit struct {
	// MaxChars of zero lifts the limit.
	MaxChars int
	// Save stores what is too long, and returns the path.
	Save func(name string, data []byte) (string, error)
}

// Overflow stands in a reply for data that went to a file.
type Overflow struct {
	Truncated bool            `json:"truncated,omitempty"`
	Preview   json.RawMessage `json:"preview,omitempty"`
	DataFile  string          `json:"dataFile,omitempty"`
}

// Spill returns data if it fits, and else the Overflow that replaces it. If the file
// cannot be written it returns data after all: a long reply is better than a lost one.
func (l Limit) Spill(name string, data json.RawMessage) (json.RawMessage, Overflow) {
	if l.MaxChars <= 0 || fits(data, l.MaxChars) {
		return data, Overflow{}
	}
	path, err := l.Save(name+".json", data)
	if err != nil {
		return data, Overflow{}
	}
	return nil, Overflow{Truncated: true, Preview: shape.Shorten(data, min(l.MaxChars, shape.PreviewChars)), DataFile: path}
}

// Bounded is a result that fits in a reply.
type Bounded struct {
	engine.Result
	Overflow
}

// Bound applies the limit to a result's data.
func (l Limit) Bound(result *engine.Result) Bounded {
	bounded := Bounded{Result: *result}
	bounded.Data, bounded.Overflow = l.Spill(result.Meta.RunID, result.Data)
	if l.MaxChars > 0 {
		bounded.FailedRows = result.FailedRows[:min(len(result.FailedRows), maxFailedRows)]
	}
	return bounded
}
