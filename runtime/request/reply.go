package request

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/judge"
	"apimemcp/runtime/schema"
	"apimemcp/runtime/script"
	"apimemcp/runtime/shape"
	"apimemcp/runtime/static"
	"apimemcp/runtime/static/dom"
	"apimemcp/runtime/static/dom/selector"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// Reply is a response, read for what it is rather than for what it is labelled.
type Reply struct {
	*web.Response
	Text string
	// JSON is compact, and nil if the body is not JSON.
	JSON   json.RawMessage
	IsHTML bool

	asked    string
	visit    script.Visit
	document *dom.Document
}

// Read decodes a response.
func Read(response *web.Response) *Reply {
	reply := &Reply{Response: response}
	var declared bool
	if reply.Text, _, declared = response.Text(); !declared && utf8.Valid(response.Body) {
		reply.Text = string(response.Body)
	}
	mediaType := response.MediaType()
	// The prefix keeps other sites from loading the reply as a script.
	text := strings.TrimSpace(reply.Text)
	if rest, guarded := strings.CutPrefix(text, ")]}'"); guarded {
		text = strings.TrimSpace(strings.TrimPrefix(rest, ","))
	}
	if strings.HasSuffix(mediaType, "json") || strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[") {
		reply.JSON = compact([]byte(text))
	}
	opening := strings.ToLower(text[:min(len(text), len("<!doctype html"))])
	reply.IsHTML = reply.JSON == nil && text != "" && (strings.Contains(mediaType, "html") || opening == "<!doctype html" || strings.HasPrefix(opening, "<html"))
	return reply
}

// check refuses an error, a sign-in form, a bot check and a redirect off the site.
func (r *Reply) check(ctx context.Context, settings *template.Settings, target *url.URL) (err error) {
	r.visit = script.NewVisit(settings, target, r.Status, r.Header)
	if !r.IsHTML && r.Status < 400 && !r.Redirected && !r.visit.Challenged {
		return nil
	}
	markup := ""
	if r.IsHTML {
		markup = r.Text
	}
	r.document, err = static.Judge(ctx, r.Response, markup, r.visit)
	if fault.CodeOf(err) == fault.HTTP && r.JSON != nil {
		return fmt.Errorf("%w It said: %.300s", err, r.JSON)
	}
	return err
}

// checkGraphQL refuses a reply that has errors in place of data.
func (r *Reply) checkGraphQL() error {
	first := r.At("errors.0")
	if first == nil || !shape.IsEmpty(r.At("data")) {
		return nil
	}
	const answered = "%s answered with a GraphQL error: %.300s"
	if string(r.At("errors.0.extensions.code")) == `"UNAUTHENTICATED"` {
		return fault.Verdict(fault.LoginRequired, answered, r.place(), first)
	}
	return fault.New(fault.HTTP, answered, r.place(), first)
}

// evidence is what the reply says around its data.
func (r *Reply) evidence(cursor string) *judge.Reply {
	said := &judge.Reply{IsBlank: strings.TrimSpace(r.Text) == "", Total: r.Header.Get("X-Total-Count"), Link: r.Header.Get("Link")}
	if r.JSON != nil {
		said.JSON, said.LacksCursor = judge.Envelope(r.JSON), cursor != "" && r.Cursor(cursor) == nil
	}
	return said
}

// place leaves out the query, which may hold a token.
func (r *Reply) place() string {
	address, _, _ := strings.Cut(r.URL, "?")
	return address
}

var nextLink = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)<([^>]*)>[^<]*;\s*rel\s*=\s*("[^"]*\s|")?next\b`)
})

// Cursor is At, or for template.LinkHeader the next page's URL, which is empty on the last page.
func (r *Reply) Cursor(path string) json.RawMessage {
	if path != template.LinkHeader {
		return r.At(path)
	}
	if found := nextLink().FindStringSubmatch(strings.Join(r.Header.Values("Link"), ",")); found != nil {
		return quote(found[1])
	}
	return quote("")
}

// At returns the value at a path of a JSON reply, or nil.
func (r *Reply) At(path string) json.RawMessage {
	value := gjson.ParseBytes(r.JSON)
	var name []byte
	for i := 0; path != "" && i <= len(path); i++ {
		switch {
		case i == len(path) || path[i] == '.':
			value, name = value.Get(gjson.Escape(string(name))), name[:0]
		case path[i] == '\\' && i+1 < len(path):
			i++
			fallthrough
		default:
			name = append(name, path[i])
		}
	}
	if !value.Exists() {
		return nil
	}
	return json.RawMessage(value.Raw)
}

func (r *Reply) find(ctx context.Context, css string) ([]*dom.Node, error) {
	if !r.IsHTML {
		return nil, nil
	}
	compiled, err := selector.Compile(css)
	if err == nil && r.document == nil {
		r.document, err = dom.Parse(r.Text, dom.Options{Interrupt: ctx.Err})
	}
	if err != nil {
		return nil, err
	}
	return compiled.All(ctx, &r.document.Node)
}

// asksForPassword is true of a sign-in form, and not of one that changes a password.
func (r *Reply) asksForPassword(ctx context.Context) bool {
	fields, _ := r.find(ctx, "input[type=password]")
	return len(fields) == 1
}

// Find returns what a capture names in the reply's body or headers, or nil.
func (r *Reply) Find(ctx context.Context, capture template.Capture) (json.RawMessage, error) {
	switch {
	case capture.JSON != "":
		if value := r.At(capture.JSON); string(value) != "null" {
			return value, nil
		}
	case capture.Header != "":
		if values := r.Header.Values(capture.Header); values != nil {
			return quote(values[0]), nil
		}
	case capture.Between != nil:
		_, rest, _ := strings.Cut(r.Text, capture.Between[0])
		if value, _, found := strings.Cut(rest, capture.Between[1]); found {
			return quote(value), nil
		}
	default:
		elements, err := r.find(ctx, capture.Selector)
		if len(elements) == 0 {
			return nil, err
		}
		return valueOf(elements[0], capture.Attribute), nil
	}
	return nil, nil
}

func valueOf(element *dom.Node, attribute string) json.RawMessage {
	names := []string{attribute}
	if attribute == "" {
		names = []string{"value", "content"}
	}
	for _, name := range names {
		if value, ok := element.GetAttribute(name); ok {
			return quote(value)
		}
	}
	if attribute != "" {
		return nil
	}
	return quote(strings.Trim(element.TextContent(), " \t\r\n"))
}

// lacks is the failure of a reply without what the template wants of it.
func (r *Reply) lacks(ctx context.Context, code fault.Code, what string) error {
	if r.asksForPassword(ctx) {
		return fault.Verdict(fault.LoginRequired, "%s answered with a sign-in form.", r.place())
	}
	return fault.New(code, "The reply of %s %s", r.place(), what)
}

// data is the value of a template that has no script.
func (r *Reply) data(ctx context.Context, call template.Call) (value script.Value, err error) {
	switch path := call.Data; {
	case path != "" && r.JSON != nil:
		if value.JSON = r.At(path); value.JSON == nil {
			err = r.lacks(ctx, fault.NotVerified, fmt.Sprintf("has nothing at %s. It said: %.300s", path, r.JSON))
		}
	case r.JSON != nil:
		value.JSON = r.JSON
	case r.IsHTML:
		err = r.lacks(ctx, fault.NotVerified, "is an HTML page, not data. If that is the page you want, give the template a script that reads it.")
	case strings.TrimSpace(r.Text) == "" && path == "" && (call.MayWrite() || call.Method == http.MethodHead || call.Method == http.MethodOptions):
		// Such a request is answered by its status.
		return r.statusAsData(), nil
	case strings.TrimSpace(r.Text) == "":
		value.JSON = json.RawMessage("null")
	case path != "" || strings.HasSuffix(r.MediaType(), "/json") || strings.HasSuffix(r.MediaType(), "+json"):
		err = r.lacks(ctx, fault.NotVerified, "is not valid JSON.")
	case strings.ContainsAny(r.Text, "\x00\x01\x02\x03\x1a"):
		err = r.lacks(ctx, fault.Unsupported, "is a file, not data. Save it with batch_download_assets or `apimemcp download`.")
	default:
		value.JSON = quote(r.Text)
	}
	if schema.CheckDepth(value.JSON) != nil {
		return script.Value{}, r.lacks(ctx, fault.TooLarge, fmt.Sprintf("nests more than %d levels deep.", schema.MaxDepth))
	}
	value.Empty = shape.IsEmpty(value.JSON)
	return value, err
}

func (r *Reply) statusAsData() script.Value {
	return script.Value{JSON: fmt.Appendf(nil, `{"status":%d}`, r.Status)}
}

// page is the reply as a script sees it.
func (r *Reply) page(ctx context.Context) (*static.Page, error) {
	shown := *r.Response
	shown.Header, shown.Body = r.Header.Clone(), []byte(r.Text)
	switch {
	case r.IsHTML && !utf8.Valid(r.Body):
		// The engine declines such a page unless it declares its encoding.
		return static.Load(ctx, r.Response)
	case r.IsHTML || strings.TrimSpace(r.Text) == "":
		shown.Header.Set("Content-Type", "text/html; charset=utf-8")
	case r.JSON != nil:
		shown.Body = r.JSON
		fallthrough
	default:
		shown.Header.Set("Content-Type", "text/plain; charset=utf-8")
	}
	return static.Load(ctx, &shown)
}
