// Package compiler turns an author's definition into a checked template. It writes no files,
// and reports every problem that it can find at once.
package compiler

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"apimemcp/compiler/diag"
	"apimemcp/compiler/internal/analysis"
	"apimemcp/compiler/internal/syntax"
	"apimemcp/runtime/template"
)

// MaxScriptLength is the longest script, in characters.
const MaxScriptLength = 100_000

// Definition is a template as its author gave it.
type Definition struct {
	template.Settings
	// Source is the script exactly as given. It may be empty when there are steps.
	Source string
	// Steps is the author's array of steps, and nil for a template that only runs a script.
	Steps json.RawMessage
	// Requests is the author's array of HTTP calls, and nil for the other kinds.
	Requests json.RawMessage
	// AllowLiteralPasswords makes a password among the steps a warning, so that a stored
	// recording still runs. Package emit leaves such a value out of its files.
	AllowLiteralPasswords bool
	// StoredSchemas names the settings, inputSchema or outputSchema, in which a keyword that
	// checks nothing is only a warning, so that a stored template still runs.
	StoredSchemas []string
}

type (
	// Diagnostic is one finding about a template.
	Diagnostic = diag.Diagnostic
	// Diagnostics are all the findings about a template: settings first, then in source order.
	Diagnostics = diag.List
)

// Compile checks a definition and normalises its settings.
// The template is nil exactly when the diagnostics have errors.
func Compile(def Definition) (*template.Template, Diagnostics) {
	if !absent(def.Requests) {
		return compileRequests(def)
	}
	c := settingsCheck{storedSchemas: def.StoredSchemas}
	compiled := &template.Template{Settings: c.settings(def.Settings)}
	hasSteps := !absent(def.Steps)
	if hasSteps {
		compiled.Steps = c.steps(def)
	}
	var more Diagnostics
	if !hasSteps || strings.TrimSpace(def.Source) != "" {
		compiled.Script, more = compileScript(def.Source, compiled.Engine, c.inputNames())
	} else if compiled.Paginate != nil {
		c.refuse(diag.InvalidSetting, "paginate", "Pagination joins what a script gives on each page, and there is no script.", "Add one that returns an array.")
	}
	if compiled.Paginate != nil && compiled.Paginate.Scroll {
		c.needsBrowser(compiled, "paginate.scroll", "The static engine cannot scroll")
	}
	if hasSteps {
		c.needsBrowser(compiled, "steps", "The static engine cannot run steps")
	}
	if compiled.ReadOnly {
		more = slices.DeleteFunc(more, func(d Diagnostic) bool { return d.Code == diag.MayWrite })
	}
	if compiled.MayWrite() && len(compiled.SampleURLs) > 0 {
		c.report(diag.Warning, diag.SamplesNotRun, "sampleUrls", "The samples will not be run, because the template may write.",
			"Run it yourself to try it, or set readOnly if it changes nothing on the site.")
	}
	diagnostics := append(c.diagnostics, more...).Tidy()
	if diagnostics.HasErrors() {
		return nil, diagnostics
	}
	return compiled, diagnostics
}

func (c *settingsCheck) needsBrowser(compiled *template.Template, field, obstacle string) {
	compiled.Script.NeedsBrowser = obstacle
	if severity := obstacleSeverity(compiled.Engine); severity != "" {
		c.report(severity, diag.NeedsBrowser, field, obstacle+".", `Set the template's engine to "browser".`)
	}
}

// CompileScript checks a script alone, for a dry run. The script is empty if there are errors.
func CompileScript(source string, engine template.Engine) (template.Script, Diagnostics) {
	var c settingsCheck
	script, diagnostics := compileScript(source, c.engine(engine), nil)
	if diagnostics = append(c.diagnostics, diagnostics...).Tidy(); diagnostics.HasErrors() {
		return template.Script{}, diagnostics
	}
	return script, diagnostics
}

func compileScript(text string, engine template.Engine, inputs []string) (template.Script, Diagnostics) {
	source := syntax.NewSource(text)
	if refusal, refused := checkText(string(source)); refused {
		return template.Script{}, Diagnostics{refusal}
	}
	var script template.Script
	parsed, findings := syntax.Parse(source)
	if parsed != nil {
		report := analysis.Analyze(parsed.Tree, inputs)
		findings = append(findings, report.Findings...)
		script = template.Script{Code: parsed.Code, MayWrite: report.MayWrite, ReadsStyles: report.ReadsStyles, ReadsImages: report.ReadsImages}
		script.ReadsGlobals, script.UnreadInputs = report.ReadsGlobals, strings.Join(report.UnreadInputs, " ")
	}
	var diagnostics Diagnostics
	for _, finding := range findings {
		if finding.Code == diag.NeedsBrowser {
			if script.NeedsBrowser == "" {
				line, _ := source.Position(finding.Offset)
				script.NeedsBrowser = fmt.Sprintf("%s (line %d)", strings.TrimSuffix(finding.Message, "."), line)
			}
			if finding.Severity = obstacleSeverity(engine); finding.Severity == "" {
				continue
			}
		}
		diagnostics = append(diagnostics, source.Diagnose(finding))
	}
	if diagnostics.HasErrors() {
		// Notes say how the script will run, and this one will not.
		return template.Script{}, slices.DeleteFunc(diagnostics, func(d Diagnostic) bool { return d.Severity == diag.Note })
	}
	return script, diagnostics
}

// obstacleSeverity is how much it matters that a script needs a browser.
func obstacleSeverity(engine template.Engine) diag.Severity {
	switch engine {
	case template.Static:
		return diag.Error
	case template.Auto:
		return diag.Warning
	}
	return ""
}

func checkText(text string) (Diagnostic, bool) {
	refusal := Diagnostic{Severity: diag.Error, Field: diag.ScriptField}
	switch length := utf8.RuneCountInString(text); {
	case length > MaxScriptLength:
		refusal.Code = diag.ScriptTooLong
		refusal.Message = fmt.Sprintf("The script has %d characters; the limit is %d.", length, MaxScriptLength)
		refusal.Suggestion = "Remove bundled libraries and embedded data."
	case !utf8.ValidString(text):
		refusal.Code, refusal.Message, refusal.Suggestion = diag.BadEncoding, "The script is not valid UTF-8.", "Save it as UTF-8."
	}
	return refusal, refusal.Code != ""
}
