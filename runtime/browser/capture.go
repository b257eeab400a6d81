package browser

import (
	"context"
	"encoding/json"
	"time"

	"apimemcp/runtime/browser/pw"
	"apimemcp/runtime/job"
	"apimemcp/runtime/template"
)

const (
	captureTimeout   = 2 * time.Second
	maxCapturedChars = 8 << 20
	maxDataCallBytes = 4 << 20
)

// capture returns nil if there is no page to show.
func (t *tab) capture() *job.Capture {
	if t.lastHop() == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(t.alive, captureTimeout)
	defer cancel()
	dom, err := pw.Await(ctx, func() (string, error) {
		if err := t.stopScript(); err != nil {
			return "", err
		}
		value, err := t.evaluate("document.documentElement.outerHTML.slice(0, " + pw.Literal(maxCapturedChars) + ")")
		text, _ := value.(string)
		return text, err
	})
	if err != nil {
		return nil
	}
	screenshot, _ := pw.Await(ctx, func() ([]byte, error) { return t.photograph(Shot{}) })
	return &job.Capture{Screenshot: screenshot, DOM: dom}
}

// stopScript ends a script in an endless loop, which would keep the page from answering.
func (t *tab) stopScript() error {
	_, err := t.front().Send("Runtime.terminateExecution", nil)
	if err == nil {
		// If none was running, Chromium may end the next one instead, so that one is expendable.
		_, _ = t.evaluate("0")
	}
	return err
}

func (t *tab) dataCalls(ctx context.Context) []job.DataCall {
	_, responses := t.snapshot()
	var calls []job.DataCall
	for _, response := range responses {
		bodyCtx, cancel := context.WithTimeout(ctx, bodyTimeout)
		body, err := pw.Await(bodyCtx, response.Content)
		cancel()
		if err == nil && len(body) <= maxDataCallBytes && json.Valid(body) {
			calls = append(calls, job.DataCall{Method: response.Method, URL: template.RedactURL(response.URL), Status: response.Status, Body: body})
		}
	}
	return calls
}
