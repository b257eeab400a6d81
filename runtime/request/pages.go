package request

import (
	"context"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/paging"
	"apimemcp/runtime/script"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

const cursorDoubt = "Paging stopped at a page that added no rows but named another, so there may be more."

// listing repeats the last call for each page.
type listing struct {
	*run
	last template.Call
	// onward is set while the latest page names one that has not been read.
	onward bool
	seen   map[string]bool
}

func (r *run) list(ctx context.Context, last template.Call) error {
	l := &listing{run: r, last: last, seen: map[string]bool{}}
	first, err := l.page(ctx, last)
	paginate := r.Template.Paginate
	if r.Value = first.Value; err != nil || paginate == nil {
		return err
	}
	// Only a counted page may be missing without fault.
	rules := template.Paginate{MaxPages: paginate.MaxPages}
	if paginate.Cursor == "" {
		rules.Param = paginate.Param
	}
	joined, err := paging.Run(&rules, first)
	if r.Value, r.Pages, r.Capped = joined.Value, joined.Pages, joined.Capped; err == nil && l.onward && !joined.Capped {
		r.Warnings = []string{cursorDoubt}
	}
	return err
}

func (l *listing) page(ctx context.Context, call template.Call) (page paging.Page, err error) {
	reply, err := l.call(ctx, call)
	if l.onward = false; l.Last != nil {
		page.Status = l.Last.Status
	}
	paginate := l.Template.Paginate
	if err != nil || (paginate != nil && strings.TrimSpace(reply.Text) == "") {
		return paging.Page{Value: script.Value{JSON: json.RawMessage("[]"), Empty: true}, Status: page.Status}, err
	}
	value, link, err := l.read(ctx, call, reply)
	if page.Value = value; err != nil || paginate == nil {
		return page, err
	}
	next := quote(link.URL)
	switch {
	case link.NeedsClick && link.IsButton:
		return page, fault.New(fault.Unsupported, "The next page is reached by a click on %q, not by a link. Page by param instead.", paginate.Next)
	case paginate.Cursor != "":
		next = reply.At(paginate.Cursor)
	case paginate.Param != "":
		number, err := strconv.ParseUint(textOf(l.Values[paginate.Param]), 10, 53)
		if err != nil {
			return page, fault.New(fault.InvalidInput, "The input %s is not a page number.", paginate.Param)
		}
		if next = strconv.AppendUint(nil, number+1, 10); l.Values[paginate.Param][0] == '"' {
			next = quote(string(next))
		}
	}
	if isEmpty(next) || string(next) == "false" || l.seen[string(next)] {
		return page, nil
	}
	l.seen[string(next)], l.onward = true, paginate.Cursor != "" || paginate.Next != ""
	page.Next = func() (paging.Page, error) { return l.turn(ctx, reply, next) }
	return page, nil
}

// turn reads the page that next names: a value for the param, or else a link.
func (l *listing) turn(ctx context.Context, from *Reply, next json.RawMessage) (paging.Page, error) {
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
