package request

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/judge"
	"apimemcp/runtime/paging"
	"apimemcp/runtime/script"
	"apimemcp/runtime/shape"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

const maxRowless = 3

// listing repeats the last call for each page.
type listing struct {
	*run
	last template.Call
	// turned is set once the first page has been left.
	turned bool
	// rowless counts the latest pages that had no rows.
	rowless int
}

func (r *run) list(ctx context.Context, last template.Call) error {
	l := &listing{run: r, last: last}
	first, err := l.page(ctx, last)
	paginate := r.Template.Paginate
	if r.Value, r.Evidence.Pages = first.Value, []judge.Page{first.Evidence}; err != nil || paginate == nil {
		return err
	}
	// Only a counted page may be missing without fault.
	rules := template.Paginate{MaxPages: paginate.MaxPages, OnPage: paginate.OnPage, Turn: paginate.Turn}
	if paginate.Cursor == "" {
		rules.Param = paginate.Param
	}
	joined, err := paging.Run(&rules, first)
	if joined.CountsRows && first.Evidence.Position == "1" && r.given[rules.Param] == nil {
		return fault.New(fault.InvalidInput, "%s counts rows, not pages, so starting at 1 may skip one. Declare it in inputSchema with the default 0.", rules.Param)
	}
	r.Value, r.Evidence.Pages, r.Evidence.Ending = joined.Value, joined.Pages, joined.Ending
	return err
}

func (l *listing) page(ctx context.Context, call template.Call) (page paging.Page, err error) {
	paginate := cmp.Or(l.Template.Paginate, &template.Paginate{})
	reply, err := l.call(ctx, call)
	if paginate.Cursor == "" {
		page.Evidence.Position = textOf(l.Values[paginate.Param])
	}
	if l.response != nil {
		page.Evidence.Status, page.RetryAfter = l.response.Status, web.RetryAfter(l.response.Header)
	}
	if err != nil {
		return page, err
	}
	page.Evidence.Asked, page.Evidence.URL, page.Evidence.Reply = reply.asked, reply.URL, reply.evidence(paginate.Cursor)
	if page.Evidence.Reply.IsBlank && l.Template.Paginate != nil {
		page.Value = script.Value{JSON: json.RawMessage("null"), Empty: true}
		return page, nil
	}
	read, err := l.read(ctx, call, reply, script.SummaryOrder{Param: paginate.Param, Always: l.Summarize || (l.Template.Paginate != nil && !l.turned)})
	if err != nil {
		return page, err
	}
	page.Value, page.Evidence.Lookups, page.Evidence.Summary = read.Value, read.Queries, read.Summary
	next := quote(read.Next.URL)
	switch {
	case read.Next.NeedsClick && read.Next.IsButton:
		return page, fault.New(fault.Unsupported, "The next page is reached by a click on %q, not by a link. Page by param instead.", paginate.Next)
	case paginate.Cursor != "":
		next = reply.Cursor(paginate.Cursor)
	case paginate.Param != "":
		position := l.Values[paginate.Param]
		page.Next = func(step int) (paging.Page, error) { return l.count(ctx, position, step) }
		return page, nil
	}
	if shape.IsEmpty(next) || string(next) == "false" {
		return page, nil
	}
	// Some APIs name a next page after one whose rows were all filtered out, and some name one for ever.
	if paging.HasNewRows(script.Value{}, page.Value) {
		l.rowless = 0
	} else if l.rowless++; paginate.Cursor != "" && l.rowless < maxRowless {
		return l.turn(ctx, reply, next)
	}
	page.Next = func(int) (paging.Page, error) { return l.turn(ctx, reply, next) }
	return page, nil
}

// count reads the page for which the param has grown from position by step.
func (l *listing) count(ctx context.Context, position json.RawMessage, step int) (paging.Page, error) {
	number, err := strconv.ParseUint(textOf(position), 10, 53)
	if err != nil {
		return paging.Page{}, fault.New(fault.InvalidInput, "The input %s is not a page number.", l.Template.Paginate.Param)
	}
	next := json.RawMessage(strconv.AppendUint(nil, number+uint64(step), 10))
	if position[0] == '"' {
		next = quote(string(next))
	}
	return l.turn(ctx, nil, next)
}

// turn reads the page that next names: a value for the param, or else a link.
func (l *listing) turn(ctx context.Context, from *Reply, next json.RawMessage) (paging.Page, error) {
	l.turned = true
	if param := l.Template.Paginate.Param; param != "" {
		l.Values[param] = next
		return l.page(ctx, l.last)
	}
	base, err := web.ParseURL(from.URL)
	if err != nil {
		return paging.Page{}, err
	}
	target, err := web.Resolve(base, textOf(next))
	if err != nil {
		return paging.Page{}, err
	}
	if own, _ := web.ParseURL(template.URLPrefix(l.last.URL)); web.Origin(target) != web.Origin(own) {
		return paging.Page{}, fault.New(fault.OffDomain, "The next page is on %s, and the request's headers are only for %s.", web.Origin(target), web.Origin(own))
	}
	// The site's braces are not slots.
	target.Fragment = ""
	address := strings.NewReplacer("{", "%7B", "}", "%7D").Replace(target.String())
	return l.page(ctx, template.Call{Method: http.MethodGet, URL: address, Headers: l.last.Headers, Data: l.last.Data})
}
