package web

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

// MaxBodyBytes limits a reply that is read into memory, after decompression.
const MaxBodyBytes = 64 << 20

// Response is the last reply of a chain of redirects.
type Response struct {
	// URL is where the chain ended.
	URL        string
	Status     int
	Header     http.Header
	Redirected bool
	// Body is decompressed, but still in the page's encoding.
	Body []byte
}

// MediaType is the Content-Type in lower case, without parameters.
func (r *Response) MediaType() string {
	return firstToken(r.Header.Get("Content-Type"))
}

// Text decodes Body. The encoding has its WHATWG name in lower case; declared says that a
// header or BOM gave it, rather than a <meta> or a default.
func (r *Response) Text() (text, encoding string, declared bool) {
	codec, encoding, declared := charset.DetermineEncoding(r.Body, r.Header.Get("Content-Type"))
	if encoding == "utf-8" {
		// The guess from the first bytes comes with a decoder that would let invalid ones through.
		codec = unicode.UTF8
	}
	// Decoders replace what they cannot read, so there is no error to handle.
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(codec.NewDecoder()), r.Body)
	return string(decoded), encoding, declared
}

// Stream is a Response whose body is read, decompressed, from the network.
type Stream struct {
	Response
	io.ReadCloser
	target *url.URL
	length int64
}

func newStream(reply *http.Response, target *url.URL, purpose Purpose, redirected bool) *Stream {
	target.User = nil
	forPage := purpose == Navigation || purpose == ScriptFetch
	return &Stream{
		Response:   Response{URL: target.String(), Status: reply.StatusCode, Header: reply.Header, Redirected: redirected},
		ReadCloser: &decompressor{body: reply.Body, encodings: reply.Header.Values("Content-Encoding"), allMembers: !forPage},
		target:     target,
		length:     reply.ContentLength,
	}
}

func (s *Stream) readAll(ctx context.Context) (*Response, error) {
	if s.length <= MaxBodyBytes {
		body := bytes.NewBuffer(make([]byte, 0, max(s.length, 0)+bytes.MinRead))
		if _, err := body.ReadFrom(io.LimitReader(s, MaxBodyBytes+1)); err != nil {
			return nil, explain(ctx, s.target, err)
		}
		if s.Body = body.Bytes(); len(s.Body) <= MaxBodyBytes {
			return &s.Response, nil
		}
	}
	return nil, fault.New(fault.TooLarge, "%s is larger than %d MB.", Show(s.target), MaxBodyBytes>>20)
}

// RetryAfter reads the header of that name, in either of its forms; zero if there is none.
func RetryAfter(header http.Header) time.Duration {
	text := strings.TrimSpace(header.Get("Retry-After"))
	if seconds, err := strconv.ParseUint(text, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if when, err := http.ParseTime(text); err == nil {
		return max(time.Until(when), 0)
	}
	return 0
}

// LoadError is the failure of a page that did not arrive, in any engine.
func LoadError(rawURL string, cause error) error {
	return fault.New(fault.Network, "Could not load %s: %w. Check the address, the network and the proxy.", template.RedactURL(rawURL), cause)
}

// StatusError is the failure for an error status that came with no page to judge, and which no setting
// can therefore allow. That for 401 is a fault.Verdict.
func StatusError(rawURL string, status int) error {
	if status == http.StatusUnauthorized {
		return fault.Verdict(fault.LoginRequired, "%s answered HTTP 401.", template.RedactURL(rawURL))
	}
	return fault.WithStatus(status, fault.New(fault.HTTP, "%s answered HTTP %d. %s", template.RedactURL(rawURL), status, fault.StatusAdvice(status, false)))
}

// CheckPage refuses a reply that a browser would not show as a document.
func CheckPage(rawURL string, status int, header http.Header) error {
	if status == http.StatusNoContent || status == http.StatusResetContent {
		return fault.New(fault.HTTP, "%s answered HTTP %d, which carries no page.", template.RedactURL(rawURL), status)
	}
	mediaType := firstToken(header.Get("Content-Type"))
	if status >= http.StatusMultipleChoices || (isDocument(mediaType) && firstToken(header.Get("Content-Disposition")) != "attachment") {
		return nil
	}
	return fault.New(fault.Unsupported,
		"%s is a download (%s), not a page. Save it with batch_download_assets or `apimemcp download`, or run the template on the page that links to it.",
		template.RedactURL(rawURL), mediaType)
}

func isDocument(mediaType string) bool {
	if subtype, ok := strings.CutPrefix(mediaType, "text/"); ok {
		return !slices.Contains([]string{"csv", "tab-separated-values", "tsv", "calendar", "vcard", "x-vcard", "rtf"}, subtype)
	}
	return mediaType == "" || mediaType == "application/javascript" ||
		strings.HasSuffix(mediaType, "json") || strings.HasSuffix(mediaType, "xml")
}

func firstToken(header string) string {
	token, _, _ := strings.Cut(header, ";")
	return strings.ToLower(strings.TrimSpace(token))
}
