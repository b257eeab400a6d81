// Package outline tells an agent what is worth extracting from a page, in few bytes.
// A script finds the candidates in Chromium, and Describe cuts them to size.
package outline

import (
	"embed"
	"encoding/json"
	"fmt"

	"apimemcp/compiler/locate"
	"apimemcp/runtime/job"
	"apimemcp/runtime/template"
)

const (
	// MaxBytes is the size that no outline exceeds.
	MaxBytes = 12 << 10
	// usualBytes is the size above which an outline gives up its less useful parts.
	usualBytes = 6 << 10
)

//go:embed page/*.js
var sources embed.FS

// Script is the read-only script whose value Describe takes. Run it as a survey.
func Script() template.Script {
	return template.Script{Code: "async function () {\n" + Source() + "return outlinePage();\n}"}
}

// Source declares the functions that look at a page, with those of package locate.
func Source() string {
	return locate.ListSource + locate.Bundle(sources)
}

// Describe makes the outline, a JSON object, from Script's value and the page's JSON calls.
func Describe(pageJSON json.RawMessage, calls []job.DataCall) (json.RawMessage, error) {
	var found findings
	if err := json.Unmarshal(pageJSON, &found); err != nil {
		return nil, fmt.Errorf("The page's own code disturbed the outline script, whose result cannot be read: %w", err)
	}
	found.addData(calls)
	for _, limit := range sizeLevels {
		text, err := template.JSON(limit.apply(&found), "")
		if err != nil {
			return nil, err
		}
		if len(text) < limit.bytes {
			return text, nil
		}
	}
	return nil, fmt.Errorf("The page's own code disturbed the outline script, whose result does not fit in %d bytes.", MaxBytes)
}
