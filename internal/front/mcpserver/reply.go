package mcpserver

import (
	"cmp"
	"encoding/json"

	"apimemcp/internal/app"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/mcpserve"
)

// limit sends what is longer than maxChars, or by nil than the default, to a file of the caller's.
func limit(a *app.App, maxChars *int) mcpserve.Limit {
	return mcpserve.Limit{MaxChars: *cmp.Or(maxChars, new(mcpserve.DefaultMaxResultChars)), Save: a.SaveResult}
}

// spill is the default limit for the long part of a reply that is not a run's.
func spill(a *app.App, kind string, part json.RawMessage) (json.RawMessage, mcpserve.Overflow) {
	return limit(a, nil).Spill(kind+"-"+engine.NewRunID(), part)
}
