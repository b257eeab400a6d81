package derived

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"apimemcp/runtime/job"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// These stand for the time in a call's address.
const (
	Seconds      = "{seconds}"
	Milliseconds = "{milliseconds}"
)

// Page is the parts of a page's address by name, with its href, its origin and the inputs that the script may read.
type Page map[string]string

// PageOf describes the page of a job.
func PageOf(work job.Job) Page {
	var inputs []string
	unread := " " + work.Template.Script.UnreadInputs + " "
	for name, value := range gjson.ParseBytes(work.Input).ForEach {
		if !strings.Contains(unread, " "+name.Str+" ") {
			inputs = append(inputs, name.Raw+":"+value.Get("@ugly").Raw)
		}
	}
	page := Page{"href": work.URL.String(), "origin": web.Origin(work.URL), "input": strings.Join(inputs, ",")}
	MapParts(page["href"], func(name, value string) string {
		page[name] = value
		return value
	})
	return page
}

// MapParts rewrites the segments and parameters of an address, as they are spelled in it. They are named path1, query.id, hash1 and hashquery.id.
func MapParts(href string, change func(name, value string) string) string {
	address, fragment, hasFragment := strings.Cut(href, "#")
	pieces := strings.SplitN(address, "/", 4)
	if len(pieces) == 4 {
		pieces[3] = mapReference(pieces[3], "path", "query.", change)
	}
	if address = strings.Join(pieces, "/"); hasFragment {
		address += "#" + mapReference(fragment, "hash", "hashquery.", change)
	}
	return address
}

func mapReference(reference, segmentName, parameterName string, change func(name, value string) string) string {
	path, query, hasQuery := strings.Cut(reference, "?")
	segments := strings.Split(path, "/")
	for i, segment := range segments {
		segments[i] = change(segmentName+strconv.Itoa(i+1), segment)
	}
	if path = strings.Join(segments, "/"); !hasQuery {
		return path
	}
	pairs, counts := strings.Split(query, "&"), map[string]int{}
	for i, pair := range pairs {
		key, value, hasValue := strings.Cut(pair, "=")
		name := parameterName + key + strings.Repeat("&", counts[key])
		if counts[key]++; hasValue {
			pairs[i] = key + "=" + change(name, value)
		} else {
			change(name+"=", "")
		}
	}
	return path + "?" + strings.Join(pairs, "&")
}

// Source is the JSON that a derivation's scripts read and that its bounds are about.
func Source(page Page, replies ...[]byte) json.RawMessage {
	source, _ := template.JSON(map[string]Page{"page": page}, "")
	source = source[:len(source)-1]
	for i, reply := range replies {
		source = fmt.Appendf(source, `,"%s":%s`, ReplyName(i), reply)
	}
	return append(source, '}')
}

// ReplyName is the member of a source that has the reply to a call.
func ReplyName(call int) string { return "reply" + strconv.Itoa(call+1) }

func atTime(address string, now time.Time) string {
	return strings.NewReplacer(Seconds, fmt.Sprint(now.Unix()), Milliseconds, fmt.Sprint(now.UnixMilli())).Replace(address)
}

// describe words a place for people.
func describe(place string) string {
	top, rest, _ := strings.Cut(place[1:], "/")
	if top == "page" {
		return "the address's " + cmp.Or(rest, "form")
	}
	return strings.TrimSuffix(top+"'s /"+rest, "'s /")
}
