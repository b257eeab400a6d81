package reader

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"apimemcp/internal/read/messages"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/logins"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// Format is the form in which content is wanted.
type Format string

// HTML and Text are both the source. Only HTML has a page's scripts run if it is empty without them.
const (
	HTML      Format = "html"
	JSON      Format = "json"
	Text      Format = "txt"
	Markdown  Format = "markdown"
	PlainText Format = "plaintext"
)

// Formats lists them all.
var Formats = []Format{HTML, JSON, Text, Markdown, PlainText}

// Defaults and limits of a Request.
const (
	DefaultMaxRedirects = 10
	DefaultSelectorWait = 5 * time.Second
	mostRedirects       = 100
	maxHeaderBytes      = 64 << 10
)

// Request says what to read and how. It needs only URL and Format.
type Request struct {
	URL    string
	Format Format
	// Raw asks for the reply's exact bytes, in base64.
	Raw bool

	Headers map[string]string
	// Cookies and Connection are as in logins.Choice.
	Cookies, Connection string
	// Stateless neither sends nor saves the cookies that sites have set.
	Stateless     bool
	Proxy         string
	NoSystemProxy bool
	Timeout       time.Duration
	MaxRedirects  *int
	// NoDelay declines to wait and ask again when the site says to.
	NoDelay bool

	// NoBrowser forbids what Browser demands. With neither, the browser is used if the page needs it.
	Browser, NoBrowser bool
	Selector           string
	SelectorWait       time.Duration
	Scroll             bool
	CloseBrowser       bool

	// Article keeps only a page's main text. If it has none, ArticleOnly makes that a failure.
	Article, ArticleOnly, Metadata bool
}

func invalid(id string, values messages.Values) error {
	return messages.Fault(fault.InvalidInput, id, values)
}

// selector is empty for the body, which every page has.
func (r *Request) selector() string {
	if selector := strings.TrimSpace(r.Selector); selector != "body" {
		return selector
	}
	return ""
}

func (r *Request) demandsBrowser() bool {
	return r.Browser || r.Scroll || r.selector() != ""
}

func (r *Request) check() error {
	isDuration := func(duration time.Duration) bool { return duration >= 0 && duration <= template.MaxTimeout }
	switch {
	case !slices.Contains(Formats, r.Format):
		return invalid("fetch.badFormat", nil)
	case !isDuration(r.Timeout) || !isDuration(r.SelectorWait):
		return invalid("fetch.badTimeout", messages.Values{"Minutes": template.MaxTimeout.Minutes()})
	case r.MaxRedirects != nil && (*r.MaxRedirects < 0 || *r.MaxRedirects > mostRedirects):
		return invalid("fetch.badRedirects", messages.Values{"Limit": mostRedirects})
	case r.demandsBrowser() && (r.NoBrowser || r.Raw):
		return invalid("fetch.browserConflict", nil)
	}
	return nil
}

// plan checks a request, and settles how it reaches the site and who it is there.
func (r *Reader) plan(f *fetch) (err error) {
	if err := f.check(); err != nil {
		return err
	}
	if f.target, err = web.ParseURL(f.URL); err != nil {
		return err
	}
	f.access = web.Access{Site: f.target, Login: f.target.User}
	f.target.User = nil
	if err := f.readHeaders(); err != nil {
		return err
	}
	if err := r.chooseProxy(f); err != nil {
		return err
	}
	notes, err := f.Logins.Grant(&f.access, logins.Choice{Cookies: f.Cookies, Connection: f.Connection, UseSaved: new(false)}, "", f.target.Hostname())
	if f.renewal = notes.Renewal; err == nil && f.access.Kept == nil && !f.Stateless {
		r.openJar(f)
	}
	return err
}

// readHeaders leaves cookies to the jar, which knows where each may go.
func (f *fetch) readHeaders() error {
	f.header = http.Header{}
	size := 0
	for _, given := range slices.Sorted(maps.Keys(f.Headers)) {
		name, value := http.CanonicalHeaderKey(strings.TrimSpace(given)), strings.TrimSpace(f.Headers[given])
		if size += len(name) + len(value); size > maxHeaderBytes {
			return invalid("fetch.longHeaders", messages.Values{"KB": maxHeaderBytes >> 10})
		}
		switch {
		case !httpguts.ValidHeaderFieldName(name):
			return invalid("fetch.badHeaderName", nil)
		case !httpguts.ValidHeaderFieldValue(value):
			return invalid("fetch.badHeaderValue", messages.Values{"Name": name})
		case name == "Cookie" && f.Cookies != "", name == "Proxy-Authorization", name == "Host" && !strings.EqualFold(value, f.target.Host):
			return invalid("fetch.reservedHeader", messages.Values{"Name": name})
		case name == "Cookie":
			f.Cookies = value
		// These come along when headers are copied from a browser, and describe its connection.
		case slices.Contains([]string{"Host", "Accept-Encoding", "Connection", "Content-Length", "Keep-Alive", "Te", "Transfer-Encoding", "Upgrade"}, name):
		default:
			f.header.Set(name, value)
		}
	}
	return nil
}
