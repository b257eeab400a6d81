package screenshot

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/mxschmitt/playwright-go"

	"apimemcp/runtime/browser"
	"apimemcp/runtime/browser/backend"
	"apimemcp/runtime/browser/pw"
	"apimemcp/runtime/template"
)

const (
	// maxDiagnostics limits what a session keeps of each level.
	maxDiagnostics = 50
	// A message is cut only after its secrets are concealed, since half of one would not be recognised.
	maxKeptChars, maxShownChars = 20_000, 500
)

// Diagnostic is something that a page logged, or that went wrong in it.
type Diagnostic struct {
	// Type is javascript, console, network or security.
	Type string `json:"type"`
	// Level is error, warning or info.
	Level   string `json:"level"`
	Message string `json:"message"`
	// Source is the script, whose Line and Column count from 1.
	Source string `json:"source,omitempty"`
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
	// URL and StatusCode are those of a request.
	URL        string `json:"url,omitempty"`
	StatusCode int    `json:"statusCode,omitempty"`
	Timestamp  string `json:"timestamp"`
}

// Like reports whether two diagnostics differ only in their time.
func (d Diagnostic) Like(other Diagnostic) bool {
	d.Timestamp = other.Timestamp
	return d == other
}

// diagnostics keeps the console output, errors and failed requests of a session's pages.
type diagnostics struct {
	session *browser.Session

	mu      sync.Mutex
	list    []Diagnostic
	byLevel map[string]int
}

func (d *diagnostics) attach(s *browser.Session, page playwright.Page) error {
	d.session, d.byLevel = s, map[string]int{}
	browserContext := page.Context()
	browserContext.OnConsole(d.console)
	browserContext.OnWebError(func(thrown playwright.WebError) {
		entry := Diagnostic{Type: "javascript", Level: "error", Message: pw.Summarize(thrown.Error())}
		if at := thrown.Location(); at != nil && at.URL != "" {
			entry.Source, entry.Line, entry.Column = at.URL, at.Line+1, at.Column+1
		}
		d.add(entry)
	})
	browserContext.OnResponse(func(response playwright.Response) {
		if status := response.Status(); status >= 400 {
			d.add(Diagnostic{Type: "network", Level: "error", Message: fmt.Sprintf("HTTP %d", status), URL: response.URL(), StatusCode: status})
		}
	})
	browserContext.OnRequestFailed(func(request playwright.Request) {
		// A page aborts the requests that it no longer needs.
		if reason := pw.FailureOf(request); reason != "" && reason != backend.Aborted {
			d.add(Diagnostic{Type: "network", Level: "error", Message: reason, URL: request.URL()})
		}
	})
	return nil
}

func (d *diagnostics) console(message playwright.ConsoleMessage) {
	entry := Diagnostic{Type: "console", Level: "info", Message: message.Text()}
	if pw.LogsFailedLoad(entry.Message) {
		return
	}
	switch message.Type() {
	case "error", "assert":
		entry.Level = "error"
	case "warning":
		entry.Level = "warning"
	}
	if pw.LogsSecurity(entry.Message) {
		entry.Type = "security"
	}
	if at := message.Location(); at != nil && at.URL != "" {
		entry.Source, entry.Line, entry.Column = at.URL, at.Line+1, at.Column+1
	}
	d.add(entry)
}

func (d *diagnostics) add(entry Diagnostic) {
	entry.Message, entry.Timestamp = fmt.Sprintf("%.*s", maxKeptChars, entry.Message), template.Timestamp(time.Now())
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.byLevel[entry.Level] < maxDiagnostics && !slices.ContainsFunc(d.list, entry.Like) {
		d.byLevel[entry.Level]++
		d.list = append(d.list, entry)
	}
}

// take returns, without repeats or secrets, those since it was last asked.
func (d *diagnostics) take() []Diagnostic {
	if d.session.Refusal() != nil {
		return nil
	}
	d.mu.Lock()
	list := d.list
	d.list = nil
	clear(d.byLevel)
	d.mu.Unlock()
	show := func(text string) string { return fmt.Sprintf("%.*s", maxShownChars, d.session.Scrub(text)) }
	for i := range list {
		entry := &list[i]
		entry.Message, entry.Source, entry.URL = show(entry.Message), show(template.RedactURL(entry.Source)), show(template.RedactURL(entry.URL))
	}
	return list
}
