package reader

import (
	"encoding/json"
	"mime"
	"net/http"
	"regexp"
	"strings"
	"sync"

	"apimemcp/internal/read/document"
	"apimemcp/internal/read/markup"
	"apimemcp/runtime/web"
)

// kind is what a reply holds.
type kind int

const (
	binaryKind kind = iota
	documentKind
	htmlKind
	textKind
)

// page is a reply, or what Chromium made of one.
type page struct {
	*web.Response
	engine, mediaType string
	kind              kind
	// text is that of HTML and text. guessed is set if nothing near its start made sure of the encoding.
	text    string
	guessed bool
	// tree is nil unless the page is HTML.
	tree func() (*markup.Page, error)
	// trail is where the way to it led, and frames has the pages of its frames by their addresses.
	trail  web.Trail
	frames map[string]*page
	// sheets is nil if those that the page links are not needed, or were applied by Chromium.
	sheets markup.SheetLoader
}

func newPage(reply *web.Response, wanted Format) *page {
	p := &page{Response: reply, engine: "request", mediaType: reply.MediaType()}
	p.kind, p.tree = kindOf(reply.Body, p.mediaType), sync.OnceValues(p.parse)
	// Many APIs send JSON under their framework's default type.
	if p.kind == htmlKind && wanted == JSON && json.Valid(reply.Body) {
		p.kind = textKind
	}
	if p.kind == htmlKind || p.kind == textKind {
		p.decode()
	}
	return p
}

func kindOf(body []byte, mediaType string) kind {
	if document.Recognizes(body, mediaType) {
		return documentKind
	}
	if mediaType != "" && !isText(mediaType) && strings.HasPrefix(http.DetectContentType(body), "text/") {
		mediaType = "text/plain"
	} else if mediaType == "" {
		mediaType, _, _ = strings.Cut(http.DetectContentType(body), ";")
	}
	switch {
	case mediaType == "text/html" || mediaType == "application/xhtml+xml":
		return htmlKind
	case isText(mediaType):
		return textKind
	}
	return binaryKind
}

func isText(mediaType string) bool {
	return strings.HasPrefix(mediaType, "text/") || strings.HasSuffix(mediaType, "json") || strings.HasSuffix(mediaType, "xml")
}

// isWide reports an encoding that a declaration which we could read as ASCII is wrong to name.
func isWide(encoding string) bool {
	return strings.HasPrefix(strings.ToLower(encoding), "utf-16")
}

// decode leaves the response with a Content-Type by which the verdict reads the same text.
func (p *page) decode() {
	_, parameters, _ := mime.ParseMediaType(p.Header.Get("Content-Type"))
	if wide := map[string]string{"<\x00?\x00": "utf-16le", "\x00<\x00?": "utf-16be"}[string(p.Body[:min(len(p.Body), 4)])]; wide != "" {
		p.Header.Set("Content-Type", "text/plain; charset="+wide)
	} else if named := web.XMLEncoding(p.Body); parameters["charset"] == "" && named != "" && p.mediaType != "text/html" && !isWide(named) {
		p.Header.Set("Content-Type", "text/plain; charset="+named)
	} else if parameters["charset"] == "" && p.kind == textKind {
		// Only HTML has an older default than UTF-8.
		p.Header.Set("Content-Type", "text/plain; charset=utf-8")
	}
	text, encoding, declared := p.Text()
	p.text, p.guessed = text, !declared && encoding != "utf-8"
	if p.kind == htmlKind {
		if p.Header.Set("Content-Type", "text/html"); !p.guessed {
			p.Header.Set("Content-Type", "text/html; charset="+encoding)
		}
	}
}

// selfClosed matches the tags that XML takes to be empty, and that HTML would leave open. A second </br> would be a second break.
var selfClosed = regexp.MustCompile(`<([ac-z][\w:-]*|b|button|blockquote)(\s[^<>]*)?/>`)

func (p *page) parse() (*markup.Page, error) {
	if p.kind != htmlKind {
		return nil, nil
	}
	address, err := web.ParseURL(p.URL)
	if err != nil {
		return nil, err
	}
	text := p.text
	if p.mediaType == "application/xhtml+xml" {
		text = selfClosed.ReplaceAllString(text, "<$1$2></$1>")
	}
	tree, err := markup.Parse(text, address, p.sheets)
	if err == nil {
		p.embedFrames(tree)
	}
	return tree, err
}
