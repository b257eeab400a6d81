// Package request runs a template of kind request: HTTP calls in order, with no browser.
package request

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"

	"apimemcp/runtime/allowlist"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/job"
	"apimemcp/runtime/paging"
	"apimemcp/runtime/schema"
	"apimemcp/runtime/script"
	"apimemcp/runtime/static"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// shortestToken spares an id that a message needs to make sense.
const shortestToken = 12

type run struct {
	job.Job
	job.Outcome
	inputs  schema.Inputs
	session *web.Session
	// response is the latest, or nil.
	response *web.Response
	// given is the input alone, without what is captured or counted up.
	given schema.Values
}

// Run makes the calls and reads the data from the last reply.
func Run(ctx context.Context, work job.Job, inputs schema.Inputs, session *web.Session) (job.Outcome, error) {
	r := &run{Job: work, inputs: inputs, session: session, given: work.Values}
	r.Values, r.Captured = known(work, inputs), map[string]string{}
	err := r.perform(ctx)
	if code := fault.CodeOf(err); r.Started && work.Template.MayWrite() &&
		(code == fault.NotVerified || code == fault.Script || code == fault.StepFailed || code == fault.Unsupported) {
		err = fmt.Errorf("%w A request that may write was sent, so check before repeating the run.", err)
	}
	r.Trail = new(session.Trail())
	if r.response != nil {
		r.FinalURL, r.Status, r.RetryAfter = r.response.URL, r.response.Status, web.RetryAfter(r.response.Header)
	}
	return r.Outcome, err
}

// Check says why the job's inputs do not fit its calls, before any of them is sent.
func Check(work job.Job, inputs schema.Inputs) error {
	fill := filler{values: known(work, inputs), vault: func(template.VaultField) (string, error) { return "", nil }}
	for _, call := range work.Template.Calls {
		if _, err := fill.request(call); err != nil {
			return err
		}
	}
	return nil
}

// known is the job's values, with an entry for each input that has none and for the first page.
func known(work job.Job, inputs schema.Inputs) schema.Values {
	values := schema.Values{}
	for name := range inputs.Properties {
		values[name] = work.Values[name]
	}
	if paginate := work.Template.Paginate; paginate != nil && paginate.Param != "" && values[paginate.Param] == nil {
		if values[paginate.Param] = nil; paginate.Cursor == "" {
			values[paginate.Param] = json.RawMessage(paging.FirstPosition(paginate.Param))
		}
	}
	return values
}

func (r *run) perform(ctx context.Context) error {
	if r.Template.Allowlist != nil && r.Template.Script.Code != "" {
		return fault.New(fault.Denied, "The script of a registry template runs only in Chromium, so it cannot follow requests.")
	}
	calls := r.Template.Calls
	for i, call := range calls[:len(calls)-1] {
		reply, err := r.call(ctx, call)
		if err == nil {
			err = r.capture(ctx, call, reply)
		}
		if err != nil {
			return fmt.Errorf("Request %d of %d: %w", i+1, len(calls), err)
		}
	}
	last := calls[len(calls)-1]
	if err := r.list(ctx, last); err != nil || last.Capture == nil {
		return err
	}
	return r.capture(ctx, last, Read(r.response))
}

// Probe asks for a page, and judges it as a template with these settings would. It fails if the reply is no page.
func Probe(ctx context.Context, session *web.Session, settings *template.Settings, address string) error {
	target, err := web.ParseURL(address)
	if err != nil {
		return err
	}
	response, err := session.Get(ctx, address)
	if err != nil {
		return err
	}
	reply := Read(response)
	if err = reply.check(ctx, settings, target); err == nil && !reply.IsHTML {
		err = reply.lacks(ctx, fault.NotVerified, "is not a page.")
	}
	return err
}

func (r *run) call(ctx context.Context, call template.Call) (*Reply, error) {
	site, err := web.ParseURL(template.URLPrefix(call.URL))
	if err != nil {
		return nil, err
	}
	fill := filler{values: r.Values, vault: func(field template.VaultField) (string, error) {
		if r.Login == nil {
			return "", fault.New(fault.Denied, "A template from the registry may not read a saved login.")
		}
		return r.Login(web.Origin(site), field)
	}}
	request, err := fill.request(call)
	if err != nil {
		return nil, err
	}
	reply, err := r.send(ctx, request, call.MayWrite())
	switch {
	case reply == nil || (err != nil && fault.CodeOf(err) != fault.HTTP):
	case reply.IsHTML && reply.Status < http.StatusTooManyRequests && call.SignsIn(r.inputs.IsSecret) && reply.asksForPassword(ctx):
		err = fault.New(fault.LoginRequired, "%s did not accept the login, and asks for it again.", reply.place())
	case err == nil && call.GraphQL() != nil:
		err = reply.checkGraphQL()
	}
	return reply, err
}

func (r *run) send(ctx context.Context, request web.Request, writes bool) (*Reply, error) {
	target, err := web.ParseURL(request.URL)
	if err != nil {
		return nil, err
	}
	if err := allowlist.Check(r.Template.Allowlist, target.Hostname()); err != nil {
		return nil, err
	}
	redirected := false
	request.Follow = func(next *url.URL, body []byte) error {
		redirected = true
		isUpgrade := target.Scheme == "http" && web.Origin(next) == "https://"+web.Hostname(target)
		if len(body) > 0 && web.Origin(next) != web.Origin(target) && !isUpgrade {
			return fault.New(fault.OffDomain, "%s asked for the request's body to be sent on to %s, which it was not meant for.", web.Origin(target), web.Origin(next))
		}
		return allowlist.Check(r.Template.Allowlist, next.Hostname())
	}
	r.Stage = "waiting for " + target.Host
	r.response, err = r.session.Do(ctx, request)
	refusal, _ := errors.AsType[*net.OpError](err)
	sent := writes && (redirected || refusal == nil || (refusal.Op != "dial" && refusal.Op != "proxyconnect"))
	r.MayHaveWritten = r.MayHaveWritten || (sent && (err != nil || redirected || !template.IsTurnedAway(r.response.Status)))
	if r.Started = r.Started || sent; sent && r.Template.MayWrite() && fault.CodeOf(err) == fault.Network {
		return nil, fault.New(fault.OutcomeUnknown, "%w The request may have taken effect; check before running it again.", err)
	} else if err != nil {
		return nil, err
	}
	reply := Read(r.response)
	reply.asked = target.String()
	return reply, reply.check(ctx, &r.Template.Settings, target)
}

func (r *run) capture(ctx context.Context, call template.Call, reply *Reply) (err error) {
	for _, name := range slices.Sorted(maps.Keys(call.Capture)) {
		if capture := call.Capture[name]; capture.Cookie != "" {
			r.Values[name] = r.cookie(reply, capture.Cookie)
		} else if r.Values[name], err = reply.Find(ctx, capture); err != nil {
			return err
		}
		if r.Values[name] == nil {
			return reply.lacks(ctx, fault.StepFailed, "has no value to capture as "+name+". The site may have changed.")
		}
		if r.Captured[name] = textOf(r.Values[name]); len(r.Captured[name]) >= shortestToken {
			r.Tokens = append(r.Tokens, r.Captured[name])
		}
	}
	return nil
}

// cookie is decoded, as by the scripts that copy one into a header.
func (r *run) cookie(reply *Reply, name string) json.RawMessage {
	value, found := r.session.Cookie(reply.URL, name)
	if !found {
		return nil
	}
	if decoded, err := url.PathUnescape(value); err == nil {
		value = decoded
	}
	return quote(value)
}

// read gives the data of a last reply, and the link to the page after it.
func (r *run) read(ctx context.Context, call template.Call, reply *Reply, summary script.SummaryOrder) (*static.Result, error) {
	if r.Template.Script.Code == "" && r.Template.IsSignIn && reply.JSON == nil {
		return &static.Result{Value: reply.statusAsData()}, nil
	} else if r.Template.Script.Code == "" {
		value, err := reply.data(ctx, call)
		return &static.Result{Value: value}, err
	}
	r.Stage = "running the script"
	page, err := reply.page(ctx)
	if err != nil {
		return nil, err
	}
	work := static.Call{Code: r.Template.Script.Code, Input: r.given.Argument(), Visit: reply.visit, Summary: summary, Log: r.Log}
	work.Visit.Doubt = r.Doubt
	if r.Template.Paginate != nil {
		work.NextSelector = r.Template.Paginate.Next
	}
	return page.Run(ctx, work)
}
