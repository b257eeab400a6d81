// Package reader fetches any URL as text that an agent can read: a page, its article, an API's
// reply or a document, whole or in chunks.
package reader

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"apimemcp/internal/read/document"
	"apimemcp/internal/read/markup"
	"apimemcp/internal/read/messages"
	"apimemcp/internal/read/recent"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/logins"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// Reader holds what outlives a call. It is safe for concurrent use.
type Reader struct {
	contents recent.Cache[chunkKey, *Content]
	// latest has the id of what a request last gave, for a cursor that comes without one.
	latest   recent.Cache[chunkKey, string]
	jars     recent.Cache[jarKey, []web.Cookie]
	gitProxy func() string
}

// New returns a Reader that has started nothing.
func New() *Reader {
	return &Reader{
		contents: recent.Cache[chunkKey, *Content]{MaxWeight: chunkCacheBytes, Lifetime: chunkLifetime},
		latest:   recent.Cache[chunkKey, string]{MaxWeight: maxChunkedContents, Lifetime: chunkLifetime},
		jars:     recent.Cache[jarKey, []web.Cookie]{MaxWeight: jarsBytes, Lifetime: jarLifetime},
		gitProxy: sync.OnceValue(readGitProxy),
	}
}

// Caller is who reads, and with what.
type Caller struct {
	// EndUser has saved cookies and chunks of their own.
	EndUser string
	Engine  *engine.Engine
	Logins  *logins.Store
	Log     *slog.Logger
}

// Content is all that a URL gave.
type Content struct {
	Text string `json:"content"`
	// Encoding is "base64" if Text stands for bytes.
	Encoding    string `json:"encoding,omitempty"`
	URL         string `json:"url"`
	FinalURL    string `json:"finalUrl,omitempty"`
	Status      int    `json:"status,omitempty"`
	ContentType string `json:"contentType,omitempty"`
	// Engine is "request" or "browser". EngineReason says why we chose the browser ourselves.
	Engine       string           `json:"engine,omitempty"`
	EngineReason string           `json:"engineReason,omitempty"`
	Metadata     *markup.Metadata `json:"metadata,omitempty"`
	Document     *document.Info   `json:"document,omitempty"`
	Warnings     []string         `json:"warnings,omitempty"`
}

// fetch is the course of one request.
type fetch struct {
	Request
	Caller
	target *url.URL
	header http.Header
	access web.Access
	// trail is that of the page around a frame, and scrollsIfBrowsed is set if that page was scrolled.
	trail            web.Trail
	scrollsIfBrowsed bool
	renewal          string
	content          Content
	// browserErr is why a page that needed the browser is read as it was served.
	browserErr error
}

// Fetch reads a URL whole.
func (r *Reader) Fetch(ctx context.Context, caller Caller, request Request) (*Content, error) {
	if request.CloseBrowser {
		defer caller.Engine.Browser.StopWhenIdle()
		if request.URL == "about:blank" {
			return &Content{URL: request.URL, Text: messages.Text("fetch.browserClosed", nil)}, nil
		}
	}
	began, f := time.Now(), &fetch{Request: request, Caller: caller}
	f.Log.Info("fetch", "url", template.RedactURL(request.URL), "format", request.Format)
	if err := r.plan(f); err != nil {
		return nil, f.explain(err)
	}
	ctx, cancel := context.WithTimeout(ctx, f.timeout())
	defer cancel()
	if err := guard(ctx, f.run); err != nil {
		return nil, f.explain(err)
	}
	f.Log.Info("done", "engine", f.content.Engine, "bytes", len(f.content.Text), "ms", time.Since(began).Milliseconds())
	return &f.content, nil
}

// guard answers on time and survives a panic, whatever a page makes the converters do.
func guard(ctx context.Context, work func(context.Context) error) error {
	done := make(chan error, 1)
	go func() { done <- recovering(ctx, work) }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func recovering(ctx context.Context, work func(context.Context) error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = messages.Fault(fault.Unsupported, "markup.unreadable", messages.Values{"Cause": cause})
		}
	}()
	return work(ctx)
}

func (f *fetch) run(ctx context.Context) error {
	f.content.URL = web.Show(f.target)
	loaded, err := f.load(ctx)
	if err != nil {
		return err
	}
	if f.needsTree() {
		f.loadFrames(ctx, loaded, new(atomic.Int32))
	}
	f.content.FinalURL, f.content.Status = template.RedactURL(loaded.URL), loaded.Status
	f.content.ContentType, f.content.Engine = loaded.mediaType, loaded.engine
	if f.content.Text, err = f.convert(ctx, loaded); err != nil {
		return err
	}
	if f.content.Text == "" {
		if f.browserErr != nil {
			return f.browserErr
		}
		f.warn("fetch.empty", nil)
	}
	if kept := f.access.Kept; kept != nil && kept.Err() != nil {
		f.warn("fetch.loginNotSaved", messages.Values{"Cause": kept.Err()})
	}
	return nil
}

func (f *fetch) timeout() time.Duration {
	return cmp.Or(f.Timeout, template.DefaultTimeout)
}

func (f *fetch) warn(id string, values messages.Values) {
	f.content.Warnings = append(f.content.Warnings, messages.Text(id, values))
}

func (f *fetch) explain(err error) error {
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		err = messages.Fault(fault.Timeout, "fetch.timeout", messages.Values{"Limit": f.timeout()})
	case errors.Is(err, context.Canceled):
		err = messages.Fault(fault.Cancelled, "fetch.cancelled", nil)
	default:
		err = fault.Advise(err, fault.Advice{fault.LoginRequired: f.renewal})
	}
	f.Log.Info("failed", "code", fault.CodeOf(err), "error", err)
	return messages.Explain(err)
}
