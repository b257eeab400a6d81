package web

import (
	"errors"
	"net/url"
	"strings"

	"apimemcp/runtime/fault"
)

// ErrMalformedReply marks a reply that net/http refuses and that Chromium, which is more lenient, may read.
var ErrMalformedReply = errors.New("only Chromium may be able to read it")

// malformations pairs the words of net/http, whose errors have no types, with the part of the reply that they mean.
var malformations = [][2]string{
	{"malformed MIME header", "header"},
	{"invalid header field", "header"},
	{"malformed HTTP", "status line"},
	{"bad Content-Length", "Content-Length"},
	{"invalid empty Content-Length", "Content-Length"},
	{"transfer encoding", "Transfer-Encoding"},
	{"bad trailer key", "trailer"},
	{"chunk length", "chunk"},
	{"chunked line", "chunk"},
	{"chunked encoding", "chunk"},
}

// malformedReply is nil for any other error. It leaves out net/http's words, which may quote a cookie.
func malformedReply(target *url.URL, err error) error {
	for _, malformation := range malformations {
		if strings.Contains(err.Error(), malformation[0]) && !strings.Contains(err.Error(), "net/http: invalid header field") {
			return fault.New(fault.Unsupported, "The reply of %s has a malformed %s, so %w. Read it with the browser engine.",
				Show(target), malformation[1], ErrMalformedReply)
		}
	}
	return nil
}
