package browse

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"apimemcp/compiler"
	"apimemcp/compiler/har"
	"apimemcp/compiler/recording"
	"apimemcp/compiler/site"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/logins"
	"apimemcp/runtime/request"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// asRequest returns the template that needs no browser, or as an error why there is none.
func (l *material) asRequest(ctx context.Context) (*Compiled, error) {
	changes := slices.DeleteFunc(slices.Clone(l.writes), func(write har.Write) bool { return write.SignsIn })
	switch {
	case slices.ContainsFunc(l.done, func(done performed) bool { return done.Vault == template.VaultTOTP }):
		return nil, errors.New("A one-time code was typed, which a replay could not use again.")
	case len(changes) > 1 && l.goal.Kind != AsRequest:
		return nil, fmt.Errorf("The session sent %s and %s, which may both write, and a request would repeat only one. "+
			`Finish with kind "request" to accept that.%s`, changes[0].Title, changes[1].Title, ifHarmless)
	}
	var first error
	// Of several, the last that sends what was typed is the task; the others keep drafts, locks or statistics.
	for _, write := range slices.Backward(changes) {
		made, err := l.asWrite(write)
		if err == nil {
			if len(changes) > 1 {
				made.Reason += fmt.Sprintf(" It leaves out the session's %d other requests that may write.", len(changes)-1)
			}
			return made, nil
		}
		first = cmp.Or(first, err)
	}
	if first != nil {
		return nil, first
	}
	// The replay shows whether the time was needed.
	l.period.DropClocks(l.traffic)
	for _, goal := range l.goals() {
		made, err := l.asRead(ctx, goal)
		if err == nil {
			return made, nil
		}
		first = cmp.Or(first, err)
	}
	return nil, first
}

const ifHarmless = " If that changed nothing, finish with readOnly."

// goals are the data that a request might give, the likeliest first.
func (l *material) goals() []har.Goal {
	if l.goal.Script != "" {
		return []har.Goal{{Data: l.data, Script: l.goal.Script}}
	}
	var goals []har.Goal
	for _, reply := range l.shownReplies() {
		goals = append(goals, har.Goal{Data: reply})
	}
	return append(goals, har.Goal{Data: l.data, Script: har.PageScript})
}

// shownReplies are the few JSON replies that added most to the text of the last page.
func (l *material) shownReplies() []json.RawMessage {
	const mostReplies, mostValues = 3, 500
	var replies []json.RawMessage
	var served []byte
	for _, e := range l.traffic.Exchanges {
		if e.Status != http.StatusOK {
			continue
		}
		// It is read as a run reads it, or the two would differ in their spacing.
		if reply := request.Read(&web.Response{Header: e.ReplyHeader, Body: e.Reply}); reply.JSON != nil {
			replies = slices.Insert(replies, 0, reply.JSON)
		} else if reply.IsHTML && samePage(e.URL, l.browser.Page().URL) {
			replies, served = nil, e.Reply
		}
	}
	// Without an input that must reach it, a reply has to show that it is no side call of a finished page.
	if slices.ContainsFunc(l.steps.typed, func(in recording.Input) bool { return !in.Secret }) {
		served = nil
	}
	text, shown := gjson.GetBytes(l.data, "text").Str, map[string]int{}
	for _, reply := range replies {
		values := map[string]bool{}
		eachLeaf(gjson.ParseBytes(reply), "", func(_ string, leaf gjson.Result) {
			if value := leaf.String(); len(value) > 1 && len(values) < mostValues {
				values[value] = strings.Contains(text, value) && !bytes.Contains(served, []byte(value))
			}
		})
		for value, isShown := range values {
			if isShown {
				shown[string(reply)] += len(value)
			}
		}
	}
	replies = slices.DeleteFunc(replies, func(reply json.RawMessage) bool { return shown[string(reply)] == 0 })
	slices.SortStableFunc(replies, func(a, b json.RawMessage) int { return shown[string(b)] - shown[string(a)] })
	return replies[:min(len(replies), mostReplies)]
}

func samePage(a, b string) bool {
	path := func(address string) string { return address[:strings.IndexAny(address+"?", "?#")] }
	return path(a) == path(b)
}

func eachLeaf(value gjson.Result, name string, capture func(name string, leaf gjson.Result)) {
	if value.Type != gjson.JSON {
		capture(name, value)
		return
	}
	value.ForEach(func(key, member gjson.Result) bool {
		eachLeaf(member, cmp.Or(key.Str, name), capture)
		return true
	})
}

// learn makes a request template that holds no secret and no moment in time.
func (l *material) learn(traffic har.Recording, goal har.Goal) (*Compiled, *template.Template, error) {
	candidate, err := har.LearnOne([]har.Recording{traffic}, goal)
	if nothing, ok := errors.AsType[*har.NothingLearnedError](err); ok {
		return nil, nil, errors.New(strings.TrimSpace(nothing.Reason + " " + nothing.Advice))
	} else if err != nil {
		return nil, nil, err
	}
	if written := string(candidate.Requests) + string(candidate.InputSchema); l.browser.Conceal(written) != written {
		return nil, nil, errors.New("The request would hold something that was typed in secret.")
	}
	if clock := l.period.ClockIn(string(candidate.Requests) + defaultsOf(candidate.InputSchema)); clock != "" && !strings.Contains(l.request.URL, clock) {
		return nil, nil, fmt.Errorf("The page put the time (%s) into its request, which a template would send unchanged for ever.", clock)
	}
	if candidate.ReadOnly = l.goal.ReadOnly; l.request.Connection != "" {
		candidate.Cookies = nil
	}
	compiled, diagnostics := compiler.Compile(candidate.Definition)
	if compiled == nil {
		return nil, nil, refusal(diagnostics)
	}
	return &Compiled{Candidate: candidate, Data: goal.Data}, compiled, nil
}

func defaultsOf(schema json.RawMessage) string {
	return gjson.GetBytes(schema, "properties|@values|#.default").Raw
}

// asRead proves a request by replaying it: with the session's input, and with nonsense for each text.
func (l *material) asRead(ctx context.Context, goal har.Goal) (*Compiled, error) {
	made, compiled, err := l.learn(l.traffic, goal)
	if err != nil {
		return nil, err
	}
	if compiled.MayWrite() || l.writes != nil {
		return nil, errors.New("A replay would have to sign in or send a POST again, which is not done unasked." + ifHarmless)
	}
	example, title := l.exampleOf(compiled), titleOf(compiled)
	replay := func(changed string) *engine.Result {
		values := map[string]any{}
		for name, value := range example {
			if values[name] = value; name == changed {
				values[name] = site.Nonsense
			}
		}
		input, _ := json.Marshal(values)
		request := engine.Request{Input: input, Connection: l.request.Connection, Proxy: l.request.Proxy, FixedSettings: true, Sample: true, AllowEmpty: true}
		return l.engineFor(made).Run(ctx, compiled, request)
	}
	if differs := l.compare(goal.Data, replay("")); differs != "" {
		hint := ""
		if l.goal.Script == "" {
			hint = " A script for just the data that you need may do better."
		} else if compiled.Script.Code == "" {
			hint = " Without a script, the data would be the site's JSON, which needs no browser."
		}
		return nil, fmt.Errorf("Without a browser, %s %s%s", title, differs, hint)
	}
	made.Verified, made.Reason = true, fmt.Sprintf("Replayed without a browser, %s gave the same data", title)
	for _, in := range l.steps.typed {
		if _, isText := example[in.Name].(string); !isText || in.Secret || in.Chosen || !bytes.Contains(made.Requests, []byte("{"+in.Name)) {
			continue
		}
		if l.compare(goal.Data, replay(in.Name)) == "" {
			return nil, fmt.Errorf("%s gives the same data for a nonsense %s, so it does not depend on that input.", title, in.Name)
		}
		made.Reason += fmt.Sprintf(", and other data for a nonsense %s", in.Name)
	}
	made.Reason += "."
	return made, nil
}

// titleOf names a template's last call.
func titleOf(compiled *template.Template) string {
	last := compiled.Calls[len(compiled.Calls)-1]
	address, _, _ := strings.Cut(last.URL, "?")
	return cmp.Or(last.Method, http.MethodGet) + " " + address
}

// exampleOf is the input with which a learned request repeats the session.
func (l *material) exampleOf(compiled *template.Template) map[string]any {
	example := map[string]any{}
	gjson.GetBytes(compiled.InputSchema, "properties").ForEach(func(name, property gjson.Result) bool {
		if value := property.Get("examples.0"); value.Exists() && value.Type != gjson.String {
			example[name.Str] = json.RawMessage(value.Raw)
		} else if value.Exists() {
			example[name.Str] = value.Str
		} else if at := slices.IndexFunc(l.traffic.Typed, func(typed har.Typed) bool { return typed.Name == name.Str }); at >= 0 {
			example[name.Str] = l.traffic.Typed[at].Value
		}
		return true
	})
	return example
}

// engineFor has in its vault what storing a template would save for it, unless a connection needs the caller's own.
func (l *material) engineFor(made *Compiled) *engine.Engine {
	if l.request.Connection != "" {
		return l.engine
	}
	carried := logins.Carried{Logins: made.Logins}
	if made.Cookies != nil {
		carried.Cookies = &logins.SavedCookies{TemplateID: made.ID, Domain: made.Domain, Recorded: true}
		carried.Cookies.State.Cookies = made.Cookies
	}
	return l.engine.With(func(options *engine.Options) { options.Logins = carried.Store() })
}

// asWrite cannot replay. So unless the goal insists, it takes only a request of which every value
// is accounted for: one that was sent as recorded might be an old state, which a run would put back.
func (l *material) asWrite(write har.Write) (*Compiled, error) {
	const unreplayed = "%s may write, so it was not replayed"
	upToReply := l.traffic
	upToReply.Exchanges = upToReply.Exchanges[:write.End]
	made, compiled, err := l.learn(upToReply, har.Goal{Script: l.goal.Script, Write: true})
	if err != nil {
		return nil, fmt.Errorf(unreplayed+". %w%s", write.Title, err, ifHarmless)
	}
	var doubts []string
	if fixed := l.fixedFields(compiled.Calls[len(compiled.Calls)-1]); fixed != nil {
		doubts = append(doubts, "it would send "+strings.Join(fixed[:min(len(fixed), 10)], ", ")+" as recorded")
	}
	if slices.ContainsFunc(made.Logins, func(login logins.Login) bool { return len(login.Tokens) > 0 }) {
		doubts = append(doubts, "it would send a saved token, which may expire")
	}
	if l.goal.Script != "" {
		doubts = append(doubts, "the script cannot be tried on its reply")
	}
	made.Data = nil
	switch doubt := strings.Join(doubts, ", and "); {
	case doubts == nil:
		made.Reason = fmt.Sprintf(unreplayed+". Each value that it sends is an input, a saved login or fetched afresh, and its reply is the data.", write.Title)
	case l.goal.Kind == AsRequest:
		made.Reason = fmt.Sprintf(unreplayed+". A request was asked for, although %s.", write.Title, doubt)
	default:
		return nil, fmt.Errorf(unreplayed+`, and as a request %s. Finish with kind "request" to accept that.%s`, write.Title, doubt, ifHarmless)
	}
	return made, nil
}

// fixedFields names the values of a call's body that are neither filled in on a run nor a button's that was clicked.
func (l *material) fixedFields(call template.Call) (names []string) {
	note := func(name, value string) {
		isClicked := slices.ContainsFunc(l.done, func(done performed) bool {
			return done.Type == template.Click && done.element != nil && done.element.Role == "button" && done.Name == name
		})
		if _, isSlot := template.WholeSlot(value); !isSlot && !isClicked && !template.IsGraphQL(name, value) && name != "operationName" &&
			!slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	for _, field := range call.Form {
		note(field.Name, field.Value)
	}
	if call.JSON != nil {
		eachLeaf(gjson.ParseBytes(call.JSON), "its body", func(name string, leaf gjson.Result) { note(name, leaf.String()) })
	}
	if call.Body != "" {
		note("its body", call.Body)
	}
	return names
}
