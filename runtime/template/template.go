// Package template defines the checked template: what the compiler produces and what
// every engine, emitter and runner consumes.
package template

import (
	"slices"
	"time"
)

// Engine says what runs a template's script.
type Engine string

// The empty Engine means Browser.
const (
	Browser Engine = "browser"
	Static  Engine = "static"
	Auto    Engine = "auto"
	// Requests is the engine of a template that has Calls, and of no other.
	Requests Engine = "request"
)

// IsBrowserless reports whether the engine never starts a browser.
func (e Engine) IsBrowserless() bool { return e == Static || e == Requests }

// Wait is the page event after which the script runs in Chromium.
type Wait string

// The empty Wait means DOMContentLoaded.
const (
	DOMContentLoaded Wait = "domcontentloaded"
	Load             Wait = "load"
	NetworkIdle      Wait = "networkidle"
)

// Limits on the time of one whole run.
const (
	DefaultTimeout = 30 * time.Second
	MaxTimeout     = 10 * time.Minute
)

// Template is a compiled template. It is not changed once made, so runs may share it.
type Template struct {
	Settings
	// Steps run before the script, starting at FixedTargetURL.
	Steps []Step
	// Calls are set for the kind request. The script, if there is one, reads the last reply.
	Calls []Call
	// Script has no Code in a template that is only steps or calls.
	Script Script
	// Followed has the template of each entry of Follow, once they have been linked.
	Followed []*Template `json:",omitempty"`
	// SignInBy is the template that SignIn names, once it has been linked. That copy has IsSignIn set.
	SignInBy *Template `json:",omitempty"`
	IsSignIn bool      `json:",omitempty"`
	// Shape is that of the samples' results. It may be nil.
	Shape *Shape
	// Known is what the samples showed. It may be nil.
	Known *Knowledge
	// Profile is for the auto engine. It may be nil.
	Profile *Profile
	// Allowlist, unless nil, has the only domains that a run may reach, each with its
	// subdomains. It confines a template that the user did not write.
	Allowlist []string
}

// MayWrite reports whether a run may change something. Such a template is never repeated,
// sampled or compared.
func (t *Template) MayWrite() bool {
	return !t.ReadOnly && (t.Script.MayWrite || len(t.Steps) > 0 || slices.ContainsFunc(t.Calls, Call.MayWrite))
}

// Script is an author's script in runnable form, with what the compiler learned about it.
type Script struct {
	// Code is the expression `async function () {…}`, whose result is the value of the
	// author's script. Its lines are numbered like the author's.
	Code string
	// MayWrite is set unless the script can be seen to only read.
	MayWrite bool
	// ReadsStyles is set when the value depends on CSS, as with innerText and layout.
	ReadsStyles bool
	// ReadsImages is set when the value depends on loaded images or fonts, as with sizes.
	ReadsImages bool
	// UnreadInputs names, with spaces between, the declared inputs that the script is sure not to read.
	UnreadInputs string
	// ReadsGlobals is set when the value depends on the page's variables or storage, which change unseen.
	ReadsGlobals bool
	// NeedsBrowser says what keeps the script off the static engine; empty if nothing was seen.
	NeedsBrowser string
}

// Example is a real run of a template, stored with it so that its guide can show one.
type Example struct {
	URL string `json:"url"`
	// Output is indented JSON, shortened to a few items. It is empty if the run used secrets.
	Output string `json:"output,omitempty"`
}

// Timeout is the limit for a run that names none itself.
func (s *Settings) Timeout() time.Duration {
	if s.TimeoutMs > 0 {
		return time.Duration(s.TimeoutMs) * time.Millisecond
	}
	return DefaultTimeout
}

// Timestamp is the form of every time that we store or return: ISO 8601 in UTC, with milliseconds.
func Timestamp(t time.Time) string {
	return t.UTC().Format("2006-01-02T15:04:05.000Z")
}
