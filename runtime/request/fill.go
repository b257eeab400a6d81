package request

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/net/http/httpguts"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/schema"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// filler makes one call into a request, encoding each value for its place.
type filler struct {
	// values has a nil for a name that is known but has no value.
	values schema.Values
	vault  func(template.VaultField) (string, error)
	err    error
}

// separators join a list, by the slot's modifier.
var separators = map[string]string{"text": ",", "spaces": " ", "pipes": "|"}

func (f *filler) refuse(format string, args ...any) {
	f.err = cmp.Or(f.err, fault.New(fault.InvalidInput, format, args...))
}

// lookUp gives a list as it is, whatever is to join it.
func (f *filler) lookUp(slot template.Slot) (value json.RawMessage, known bool) {
	if slot.Vault {
		secret, err := f.vault(template.VaultField(slot.Name))
		value, known, f.err = quote(secret), true, cmp.Or(f.err, err)
	} else {
		value, known = f.values[slot.Name]
	}
	if value != nil && slot.As == "json" {
		value = quote(string(compact(value)))
	}
	return value, known
}

// whole is lookUp for a text that is one slot and nothing else. A value that is to be joined is left to text.
func (f *filler) whole(text string) (value json.RawMessage, known bool) {
	if slot, ok := template.WholeSlot(text); ok {
		value, known = f.lookUp(slot)
		return value, known && (value == nil || separators[slot.As] == "")
	}
	return nil, false
}

func (f *filler) text(pattern string, escape func(string) string) string {
	return template.FillSlots(pattern, func(slot template.Slot) (string, bool) {
		value, known := f.lookUp(slot)
		texts := textsOf(value)
		for i, text := range texts {
			texts[i] = escape(text)
		}
		// A bare comma tells items apart, since one within an item is escaped.
		if separator := separators[slot.As]; separator != "" && separator != "," {
			return strings.Join(texts, escape(separator)), known
		}
		return strings.Join(texts, ","), known
	})
}

// each gives the values of a parameter or field: none for an absent input, and several for a list.
func (f *filler) each(pattern string, escape func(string) string) (texts []string) {
	value, known := f.whole(pattern)
	if !known {
		return []string{f.text(pattern, escape)}
	}
	for _, text := range textsOf(value) {
		texts = append(texts, escape(text))
	}
	return texts
}

// pairs is each, with the name that goes with every value.
func (f *filler) pairs(name, pattern string, escape func(string) string) (pairs template.Form) {
	if slot, _ := template.WholeSlot(pattern); slot.As == "deep" {
		if value, known := f.lookUp(slot); known {
			return deepPairs(name, gjson.ParseBytes(value), escape)
		}
	}
	for _, text := range f.each(pattern, escape) {
		pairs = append(pairs, template.Field{Name: name, Value: text})
	}
	return pairs
}

// deepPairs names members as in a[b], a[] and a[0][b]. Without a name, those of an object stand alone, and a list among them repeats.
func deepPairs(name string, value gjson.Result, escape func(string) string) (pairs template.Form) {
	if value.Type == gjson.Null {
		return nil
	} else if value.Type != gjson.JSON {
		return template.Form{{Name: name, Value: escape(textOf([]byte(value.Raw)))}}
	}
	for key, member := range value.ForEach {
		inner := key.String()
		if name == "" && member.IsArray() && !member.Get("0").IsObject() {
			for _, text := range textsOf([]byte(member.Raw)) {
				pairs = append(pairs, template.Field{Name: escape(inner), Value: escape(text)})
			}
			continue
		}
		if value.IsArray() && member.Type != gjson.JSON {
			inner = ""
		}
		if name != "" {
			inner = "[" + inner + "]"
		}
		pairs = append(pairs, deepPairs(name+escape(inner), member, escape)...)
	}
	return pairs
}

func (f *filler) request(call template.Call) (web.Request, error) {
	request := web.Request{Method: call.Method, URL: f.url(call.URL), Header: http.Header{}}
	contentType := ""
	switch {
	case call.JSON != nil:
		contentType, request.Body = "application/json", f.json("", gjson.ParseBytes(call.JSON))
	case call.Body != "" && strings.Contains(call.ContentType(), "xml") && !call.IsWholeBody():
		request.Body = []byte(f.text(call.Body, html.EscapeString))
	case call.Body != "":
		contentType, request.Body = "text/plain;charset=UTF-8", []byte(f.text(call.Body, verbatim))
	case call.Form != nil:
		contentType, request.Body = "application/x-www-form-urlencoded", f.form(call.Form)
	}
	if contentType != "" {
		request.Header.Set("Content-Type", contentType)
	}
	for name, pattern := range call.Headers {
		if texts := f.each(pattern, verbatim); texts != nil {
			request.Header.Set(name, strings.Join(texts, ","))
		}
		if !httpguts.ValidHeaderFieldValue(request.Header.Get(name)) {
			f.refuse("The value for the header %s has a line break or another control character.", name)
		}
	}
	if call.Form != nil && call.ContentType() == "multipart/form-data" {
		boundary := rand.Text()
		request.Header.Set("Content-Type", "multipart/form-data; boundary="+boundary)
		request.Body = f.multipart(call.Form, boundary)
	}
	return request, f.err
}

func (f *filler) url(pattern string) string {
	path, query, _ := strings.Cut(pattern, "?")
	segments := strings.Split(path, "/")
	for i, segment := range segments {
		// Each would name another resource, however it was escaped.
		if segments[i] = f.text(segment, escapeComponent); segments[i] != segment && len(segments[i]) <= 2 && strings.Trim(segments[i], ".") == "" {
			f.refuse(`A value in a URL's path cannot be empty, "." or "..".`)
		}
	}
	var pairs []string
	for pair := range strings.SplitSeq(query, "&") {
		name, value, hasValue := strings.Cut(pair, "=")
		if name = f.text(name, escapeComponent); !hasValue {
			pairs = append(pairs, name)
			continue
		}
		for _, filled := range f.pairs(name, value, escapeComponent) {
			pairs = append(pairs, filled.Name+"="+filled.Value)
		}
	}
	return strings.TrimSuffix(strings.Join(segments, "/")+"?"+strings.Join(pairs, "&"), "?")
}

// json is nil for a value that is left out.
func (f *filler) json(name string, value gjson.Result) []byte {
	if value.Type == gjson.String && !template.IsGraphQL(name, value.Str) {
		if typed, known := f.whole(value.Str); known {
			return compact(typed)
		}
		if filled := f.text(value.Str, verbatim); filled != value.Str {
			return quote(filled)
		}
	}
	if value.Type != gjson.JSON {
		return []byte(value.Raw)
	}
	var members [][]byte
	value.ForEach(func(name, member gjson.Result) bool {
		if filled := f.json(name.Str, member); filled != nil && value.IsObject() {
			members = append(members, append([]byte(name.Raw+":"), filled...))
		} else if filled != nil {
			members = append(members, filled)
		}
		return true
	})
	return append(append([]byte{value.Raw[0]}, bytes.Join(members, []byte(","))...), value.Raw[len(value.Raw)-1])
}

func (f *filler) form(form template.Form) []byte {
	var pairs []string
	for _, field := range form {
		for _, filled := range f.pairs(field.Name, field.Value, verbatim) {
			pairs = append(pairs, url.QueryEscape(filled.Name)+"="+url.QueryEscape(filled.Value))
		}
	}
	return []byte(strings.Join(pairs, "&"))
}

func (f *filler) multipart(form template.Form, boundary string) (body []byte) {
	escapeName := strings.NewReplacer("\n", "%0A", "\r", "%0D", `"`, "%22").Replace
	for _, field := range form {
		slot, _ := template.WholeSlot(field.Value)
		more := map[string]string{"file": `; filename="` + slot.Name + `.txt"`, "json": "\r\nContent-Type: application/json"}[slot.As]
		for _, filled := range f.pairs(field.Name, field.Value, verbatim) {
			body = fmt.Appendf(body, "--%s\r\nContent-Disposition: form-data; name=\"%s\"%s\r\n\r\n%s\r\n", boundary, escapeName(filled.Name), more, filled.Value)
		}
	}
	return append(body, "--"+boundary+"--\r\n"...)
}

func verbatim(text string) string { return text }

func escapeComponent(text string) string {
	return strings.ReplaceAll(url.QueryEscape(text), "+", "%20")
}

func textsOf(value json.RawMessage) []string {
	if value == nil {
		return nil
	}
	return schema.TextsOf(compact(value))
}

func textOf(value json.RawMessage) string {
	return strings.Join(textsOf(value), ",")
}

func quote(text string) json.RawMessage {
	quoted, _ := template.JSON(text, "") // A string always encodes.
	return quoted
}

// compact is nil for what is not JSON.
func compact(text []byte) json.RawMessage {
	var compacted bytes.Buffer
	if json.Compact(&compacted, text) != nil {
		return nil
	}
	return compacted.Bytes()
}
