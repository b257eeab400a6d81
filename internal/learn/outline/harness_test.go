package outline

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"testing"
	"time"

	"apimemcp/compiler"
	"apimemcp/internal/testsite"
	"apimemcp/runtime/browser"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/job"
	"apimemcp/runtime/template"
)

var pool *browser.Pool

func TestMain(m *testing.M) {
	release, err := testsite.ConfineBrowser()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer release()
	pool = browser.NewPool(browser.Options{Spares: 1})
	defer pool.Close()
	m.Run()
}

func run(t *testing.T, address string, script template.Script, survey bool) job.Outcome {
	t.Helper()
	target, err := url.Parse(address)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	page := &template.Template{Settings: template.Settings{Domain: target.Hostname()}, Script: script}
	outcome, err := pool.Run(ctx, job.Job{Template: page, URL: target, Settle: survey, Survey: survey})
	if err != nil {
		t.Fatal(err)
	}
	return outcome
}

func runStatic(t *testing.T, address string, script template.Script) *engine.Result {
	runner := engine.New(engine.Options{})
	defer runner.Close()
	page := &template.Template{Settings: template.Settings{Domain: "127.0.0.1", Engine: template.Static}, Script: script}
	return runner.Run(t.Context(), page, engine.Request{URL: address})
}

// inspect returns a page's outline, parsed and as text.
func inspect(t *testing.T, address string, fields ...string) (findings, string) {
	t.Helper()
	outcome := run(t, address, Script(), true)
	return describe(t, outcome.JSON, outcome.DataCalls, fields...)
}

func describe(t *testing.T, pageJSON json.RawMessage, calls []job.DataCall, fields ...string) (findings, string) {
	t.Helper()
	text, err := Describe(pageJSON, Options{Calls: calls, Fields: fields})
	if err != nil {
		t.Fatal(err)
	}
	if len(text) > MaxBytes {
		t.Errorf("the outline has %d bytes", len(text))
	}
	var outline findings
	if err := json.Unmarshal(text, &outline); err != nil {
		t.Fatal(err)
	}
	return outline, string(text)
}

// compile holds a suggested script to what the static engine asks of one.
func compile(t *testing.T, source string) template.Script {
	t.Helper()
	script, diagnostics := compiler.CompileScript(source, template.Static)
	if len(diagnostics) > 0 || script.MayWrite {
		t.Fatalf("%s\nmay write: %v, diagnostics: %v", source, script.MayWrite, diagnostics)
	}
	return script
}
