package browse

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"apimemcp/compiler"
	"apimemcp/compiler/har"
	"apimemcp/compiler/locate"
	"apimemcp/compiler/recording"
	"apimemcp/compiler/site"
	"apimemcp/internal/traffic"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/logins"
	"apimemcp/runtime/shape"
	"apimemcp/runtime/template"
)

// Kinds that a goal may insist on.
const (
	AsSteps   = "steps"
	AsRequest = "request"
)

// Goal is the template that is wanted of a session.
type Goal struct {
	ID, Description string
	// Script reads the data from the last page. Without it the data is the JSON that the page shows, or else its text.
	Script string
	// ReadOnly is the agent's word that nothing was changed, so that even a POST may be replayed.
	ReadOnly bool
	// Kind is AsSteps, AsRequest, or empty for whichever is safe.
	Kind string
}

// Compiled is a template that is yet to be stored.
type Compiled struct {
	har.Candidate
	// Reason says why it is of its kind. Verified is set if a replay gave the session's data.
	Reason   string
	Verified bool
	// Data is a preview, without secrets.
	Data json.RawMessage
	// Elements describes what each step acted on, by its index.
	Elements map[int]locate.Description
	// UsedSecrets is set if the pages may have been private.
	UsedSecrets bool
	// Login has the session's cookies, connection and proxy.
	Login engine.Request
}

// steps are the session's, with inputs in place of what was typed.
type steps struct {
	recording.Imported
	typed []recording.Input
}

// values is the input that repeats the session.
func (st steps) values() json.RawMessage {
	values := map[string]any{}
	for _, in := range st.typed {
		values[in.Name] = in.Value
	}
	text, _ := json.Marshal(values)
	return text
}

func (s *Session) importSteps(start string, taken []performed) (st steps, err error) {
	var all []recording.Performed
	for _, done := range taken {
		// A link to the user's own page is named after them.
		public := slices.DeleteFunc(slices.Clone(done.Selectors), func(selector string) bool { return s.browser.Conceal(selector) != selector })
		if len(public) > 0 {
			done.Selectors = public
		}
		all = append(all, done.Performed)
	}
	st.Imported, st.typed, err = recording.FromPerformed(start, all)
	return st, err
}

// Compile makes a template of what was done: a request if that is seen to be right, and else steps.
// It sends no write, and leaves the session as it is.
func (s *Session) Compile(ctx context.Context, goal Goal) (*Compiled, error) {
	if !slices.Contains([]string{"", AsSteps, AsRequest}, goal.Kind) {
		return nil, fault.New(fault.InvalidInput, "There is no kind %.40q. Use %s or %s, or leave it out.", goal.Kind, AsSteps, AsRequest)
	}
	l := &material{Session: s, goal: goal, done: s.done}
	if err := l.gather(ctx); err != nil {
		return nil, err
	}
	reason := "Steps were asked for."
	if goal.Kind != AsSteps {
		compiled, why := l.asRequest(ctx)
		if why == nil {
			return l.complete(compiled), nil
		}
		if reason = s.browser.Conceal(why.Error()); ctx.Err() != nil {
			return nil, ctx.Err()
		} else if goal.Kind == AsRequest {
			return nil, fault.New(fault.NotVerified, "No request template was made. %s", reason)
		}
	}
	compiled, err := l.asSteps(ctx)
	if err != nil {
		return nil, err
	}
	compiled.Reason = reason + " " + compiled.Reason
	return l.complete(compiled), nil
}

// material is what a template is compiled from.
type material struct {
	*Session
	goal Goal
	// done is the session's, less the way to a page whose subjects have become inputs.
	done     []performed
	subjects []site.Subject
	steps    steps
	// data is the value of the goal's script, or of har.PageScript.
	data    json.RawMessage
	traffic har.Recording
	// writes are those that the goal does not vouch for.
	writes []har.Write
}

func (l *material) script() string { return cmp.Or(l.goal.Script, har.PageScript) }

func (l *material) gather(ctx context.Context) (err error) {
	if l.steps, err = l.importSteps(l.request.URL, l.done); err != nil {
		return err
	}
	if err := l.browser.CatchUp(ctx); err != nil {
		return err
	}
	if l.data, err = l.evaluate(ctx, l.script(), l.steps.values()); err != nil {
		return err
	}
	if err := l.generalise(ctx); err != nil {
		return err
	}
	exchanges, err := l.recorder.Exchanges(ctx)
	if l.traffic = traffic.Recording(exchanges, l.typed()...); !l.goal.ReadOnly {
		l.writes = har.Writes(l.traffic)
	}
	return err
}

// typed lists the inputs, and what came from the vault.
func (l *material) typed() []har.Typed {
	var all []har.Typed
	for _, in := range l.steps.typed {
		all = append(all, har.Typed{Name: in.Name, Value: fmt.Sprint(in.Value), Secret: in.Secret})
	}
	for _, subject := range l.subjects {
		all = append(all, har.Typed{Name: subject.Name, Value: subject.Value, InAddress: true})
	}
	if password := l.steps.Login.Password; password != "" {
		all = append(all, har.Typed{Name: "password", Value: password, Secret: true})
	}
	for value, field := range l.browser.Typed() {
		if field != "" && value != "" && value != l.steps.Login.Password {
			all = append(all, har.Typed{Name: string(field), Value: value, Secret: field == template.VaultPassword})
		}
	}
	return all
}

func (l *material) asSteps(ctx context.Context) (*Compiled, error) {
	made := &Compiled{Data: l.data, Elements: map[int]locate.Description{}}
	made.Settings, made.Source, made.Cookies, made.Notes = l.settings(l.goal.ID), l.script(), l.cookies, l.steps.Warnings
	made.FixedTargetURL, made.InputSchema, made.AllowStatus, made.ReadOnly = l.steps.StartURL, l.steps.InputSchema, l.statuses, l.goal.ReadOnly
	if len(l.done) > 0 {
		made.Steps = l.steps.Steps
	} else {
		// The data was read from a page that had settled.
		made.WaitStrategy = template.NetworkIdle
	}
	if login := l.steps.Login; login.Password != "" {
		made.Logins = []logins.Login{{Origin: login.Origin, Password: login.Password}}
	}
	for i, done := range l.done {
		var description locate.Description
		if text, _ := template.JSON(done.element, ""); done.element != nil && json.Unmarshal(l.conceal(text), &description) == nil {
			made.Elements[i] = description
		}
	}
	compiled, diagnostics := compiler.Compile(made.Definition)
	if compiled == nil {
		return nil, refusal(diagnostics)
	}
	if compiled.MayWrite() {
		made.Reason = "The steps were not replayed, and count as writes unless readOnly is given."
		return made, nil
	}
	request := engine.Request{Input: l.steps.values(), Cookies: l.request.Cookies, Connection: l.request.Connection, Proxy: l.request.Proxy}
	request.FixedSettings, request.Sample, request.AllowEmpty = true, true, true
	runs := l.engine
	if made.Logins != nil {
		runs = l.engineFor(made)
	}
	if differs := l.compare(l.data, runs.Run(ctx, compiled, request)); differs != "" {
		made.Reason = "Replayed in a fresh browser, it " + differs
	} else {
		made.Reason, made.Verified = "Replayed in a fresh browser, it gave the same data.", true
	}
	return made, ctx.Err()
}

// compare completes the sentence "it ..." for a replay that did not give the data.
func (l *material) compare(data json.RawMessage, replay *engine.Result) string {
	if !replay.Success {
		return "failed: " + replay.Error
	}
	was, is := l.period.WithoutClocks(data), l.period.WithoutClocks(replay.Data)
	if difference := shape.FirstDifference(was, is); difference != nil {
		before, now := excerpts(l.conceal(was), l.conceal(is))
		return fmt.Sprintf("gave other data at %s: ‹%s› in place of ‹%s›.", difference.Path, now, before)
	}
	if replay.Empty {
		return "found nothing, as the session did, which is no proof."
	}
	return ""
}

// excerpts quotes two texts around the place where they part.
func excerpts(a, b []byte) (string, string) {
	const lead, length = 20, 80
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	quote := func(text []byte) string {
		text = text[max(0, same-lead):]
		return strings.ToValidUTF8(string(text[:min(len(text), length)]), "")
	}
	return quote(a), quote(b)
}

func (l *material) complete(made *Compiled) *Compiled {
	made.ID, made.Description = cmp.Or(l.goal.ID, made.ID), cmp.Or(l.goal.Description, made.Description)
	made.Data, made.Reason = shape.Shorten(l.conceal(made.Data), shape.PreviewChars), l.browser.Conceal(made.Reason)
	made.Login = engine.Request{Cookies: l.request.Cookies, Connection: l.request.Connection, Proxy: l.request.Proxy}
	made.UsedSecrets = l.request.Cookies+l.request.Connection != "" || len(l.browser.Typed()) > 0
	if l.request.Connection != "" {
		made.Notes = append(made.Notes, fmt.Sprintf("Run it with connectionId %q, as the session was.", l.request.Connection))
	}
	return made
}
