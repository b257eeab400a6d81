package dataset

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"apimemcp/runtime/batch"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// follower is one entry of a list's follow setting, in one run.
type follower struct {
	template.Follow
	list     *list
	followed *template.Template
	items    chan batch.Item
	// unmet has the fields that no row has had so far.
	unmet []string
}

// wanted is what one row asks of a follower. A row without details has no items.
type wanted struct {
	items []batch.Item
	// isList is set if the row's field is a list of URLs.
	isList bool
	err    error
}

func (f *follower) wantedBy(row gjson.Result, page *url.URL) (want wanted) {
	input, isFilled := map[string]json.RawMessage{}, false
	for name, source := range f.Input {
		if _, isPassed := template.PassedInput(source); !isPassed {
			if value := fieldOf(row, source); !isBlank(value) {
				input[name], isFilled = json.RawMessage(value.Raw), true
			}
		}
	}
	var item batch.Item
	if isFilled {
		item.Input, _ = template.JSON(input, "")
	}
	links := fieldOf(row, f.Field)
	switch want.isList = links.IsArray() && f.Field != ""; {
	case f.Field == "" && isFilled:
		return wanted{items: []batch.Item{item}}
	case f.Field == "":
		return want
	case want.isList && f.Into == "":
		return wanted{err: fault.New(fault.InvalidInput, "The field %s is a list, whose details cannot be merged into the row. Give follow an into.", f.Field)}
	}
	for _, link := range links.Array() {
		if isBlank(link) {
			continue
		}
		if item.URL, want.err = f.resolve(link, page); want.err != nil {
			return wanted{err: want.err}
		}
		want.items = append(want.items, item)
	}
	return want
}

func (f *follower) keyOf(item batch.Item) Digest {
	return DigestOf(f.followed.ID, item.URL, string(item.Input), f.list.signer)
}

func isBlank(value gjson.Result) bool {
	return value.Type == gjson.Null || (value.Type == gjson.String && strings.TrimSpace(value.Str) == "")
}

// resolve keeps a page from sending the run to a site that nobody named.
func (f *follower) resolve(link gjson.Result, page *url.URL) (string, error) {
	if link.Type != gjson.String || page == nil {
		return "", fault.New(fault.InvalidInput, "The field %s is not a URL. To pass it as an input, name it in follow's input.", f.Field)
	}
	target, err := web.Resolve(page, link.Str)
	if err != nil {
		return "", err
	}
	if host := target.Hostname(); !template.Covers(f.followed.Domain, host) && host != page.Hostname() {
		return "", fault.New(fault.OffDomain, "%s is neither on the list's host nor on %s, the domain of %q.", web.Show(target), f.followed.Domain, f.Template)
	}
	// Only these fragments tell an app's pages apart.
	if target.User = nil; !strings.HasPrefix(target.Fragment, "/") && !strings.HasPrefix(target.Fragment, "!") {
		target.Fragment, target.RawFragment = "", ""
	}
	return target.String(), nil
}

// withPassed adds the inputs of the list's run that the follower hands on.
func (f *follower) withPassed(item batch.Item) batch.Item {
	for _, name := range slices.Sorted(maps.Keys(f.Input)) {
		passed, _ := template.PassedInput(f.Input[name])
		if value := f.list.inputs[passed]; value != nil {
			item.Input = withMember(gjson.Parse(cmp.Or(string(item.Input), "{}")), name, value)
		}
	}
	return item
}

// inherit gives a detail's request the list's way to the site, and its login if that is for the detail's host.
func (f *follower) inherit(request *engine.Request) {
	from, owner := f.list.request, f.list.loginOwner()
	request.Proxy, request.LowBandwidth, request.Timeout, request.FixedSettings = from.Proxy, from.LowBandwidth, from.Timeout, from.FixedSettings
	start, err := web.ParseURL(cmp.Or(from.URL, f.list.compiled.FixedTargetURL))
	target, invalid := web.ParseURL(cmp.Or(request.URL, f.followed.FixedTargetURL))
	if err != nil || invalid != nil {
		return
	}
	if start.User != nil && request.URL != "" && web.Origin(start) == web.Origin(target) {
		target.User = start.User
		request.URL = target.String()
	}
	isSameSite := target.Hostname() == start.Hostname() || (template.Covers(owner.Domain, start.Hostname()) && template.Covers(owner.Domain, target.Hostname()))
	if f.list.isSigned() && isSameSite {
		request.Cookies, request.Connection, request.UseSavedCookies, request.LoginOf = from.Cookies, from.Connection, from.UseSavedCookies, owner
	}
}

// attach puts the details that a row wanted into it.
func (f *follower) attach(row gjson.Result, want wanted, details []string) (json.RawMessage, error) {
	value := cmp.Or(strings.Join(details, ","), "null")
	if want.isList {
		value = "[" + strings.Join(details, ",") + "]"
	}
	switch detail := gjson.Parse(value); {
	case !row.IsObject() || (f.Into == "" && value == "null"):
		return json.RawMessage(row.Raw), nil
	case f.Into != "":
		return withMember(row, f.Into, []byte(value)), nil
	case detail.IsObject():
		return merged(row, detail), nil
	}
	return nil, fault.New(fault.InvalidInput, "The data of %q is not an object, so it cannot be merged into the row. Give follow an into.", f.Template)
}
