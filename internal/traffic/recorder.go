// Package traffic counts, records and plays back the requests of a browser session.
package traffic

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mxschmitt/playwright-go"

	"apimemcp/runtime/browser"
	"apimemcp/runtime/browser/backend"
	"apimemcp/runtime/browser/pw"
)

// Limits on what a session records.
const (
	MaxExchanges    = 10_000
	MaxRecordedBody = 4 << 20
	MaxRecorded     = 128 << 20
)

// Exchange is one request and its reply. Each hop of a redirect is one. Nothing in it is redacted.
type Exchange struct {
	Began       time.Time
	Method, URL string
	// Kind is Playwright's resource type, such as document, fetch, xhr, script or image.
	Kind          string
	RequestHeader http.Header
	RequestBody   []byte
	// Status is zero if no reply has come. Failure is then Chromium's reason, if there is one.
	Status  int
	Failure string
	Header  http.Header
	// Body is decompressed. It is kept for documents and data calls, within the limits, if
	// Chromium still had it; otherwise it is nil.
	Body []byte
	// afterStep marks an asset that is kept because a step may have asked for it.
	afterStep bool
}

// Recorder keeps the traffic of the session that has its Attach as a hook.
type Recorder struct {
	session     *browser.Session
	alive       context.Context
	keepsAssets atomic.Bool
	kept        *durable

	mu        sync.Mutex
	exchanges []*Exchange
	open      map[playwright.Request]*Exchange
	bytes     int
	// reading counts the headers and bodies that are on their way from Playwright.
	reading int
	full    bool
}

// Attach is a browser.Hook.
func (r *Recorder) Attach(s *browser.Session, page playwright.Page) (err error) {
	if r.kept, err = keepReplies(page); err != nil {
		return err
	}
	alive, end := context.WithCancel(context.Background())
	go func() {
		<-s.Done()
		end()
	}()
	r.session, r.alive, r.open = s, alive, map[playwright.Request]*Exchange{}
	browserContext := page.Context()
	browserContext.OnRequest(r.sent)
	browserContext.OnResponse(r.answered)
	browserContext.OnRequestFinished(r.ended)
	browserContext.OnRequestFailed(r.ended)
	return nil
}

func (r *Recorder) sent(request playwright.Request) {
	if !strings.HasPrefix(request.URL(), "http") {
		return
	}
	exchange := &Exchange{
		Began: time.Now(), Method: request.Method(), URL: request.URL(), Kind: request.ResourceType(), RequestHeader: backend.HeaderOf(request.Headers()),
	}
	exchange.afterStep = r.keepsAssets.Load() && isAsset(exchange.Kind)
	body, _ := request.PostDataBuffer()
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.exchanges) == MaxExchanges {
		r.full = true
		return
	}
	exchange.RequestBody = r.admit(body)
	r.exchanges, r.open[request] = append(r.exchanges, exchange), exchange
}

// admit returns the body if there is room for it.
func (r *Recorder) admit(body []byte) []byte {
	if len(body) > MaxRecordedBody || r.bytes+len(body) > MaxRecorded {
		return nil
	}
	r.bytes += len(body)
	return body
}

func (r *Recorder) answered(response playwright.Response) {
	r.mu.Lock()
	defer r.mu.Unlock()
	request := response.Request()
	exchange := r.open[request]
	if exchange == nil {
		return
	}
	exchange.Status, exchange.Header = response.Status(), pw.HeaderOf(response)
	if !pw.IsDataCall(request) && !request.IsNavigationRequest() && pw.IsRead(request) && !exchange.afterStep {
		return
	}
	// Only the headers as they went over the wire have the cookies.
	read(r, request.HeadersArray, func(pairs []playwright.NameValue) { exchange.RequestHeader = wireHeader(pairs) })
	read(r, response.HeadersArray, func(pairs []playwright.NameValue) { exchange.Header = wireHeader(pairs) })
	length, _ := strconv.Atoi(exchange.Header.Get("Content-Length"))
	// Chromium drops an asset that it cannot use, and Playwright would then ask the site for it again.
	if exchange.afterStep && exchange.isSignal() {
		return
	}
	if exchange.Status/100 != 3 && length <= MaxRecordedBody && !strings.HasPrefix(exchange.Header.Get("Content-Type"), "text/event-stream") {
		read(r, func() ([]byte, error) { return r.body(response, exchange) }, func(body []byte) { exchange.Body = r.admit(body) })
	}
}

func (r *Recorder) body(response playwright.Response, exchange *Exchange) ([]byte, error) {
	if body, err := response.Body(); err == nil {
		return body, nil
	}
	nth, alike := 0, 0
	r.mu.Lock()
	for _, other := range r.exchanges {
		if other == exchange {
			nth = alike
		}
		if other.Method == exchange.Method && other.URL == exchange.URL {
			alike++
		}
	}
	r.mu.Unlock()
	return r.kept.body(exchange, nth, alike)
}

// read asks Playwright off its dispatch goroutine. The caller holds the lock, and so does keep.
func read[T any](r *Recorder, ask func() (T, error), keep func(T)) {
	r.reading++
	go func() {
		value, err := pw.Await(r.alive, ask)
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.reading--; err == nil {
			keep(value)
		}
	}()
}

func (r *Recorder) ended(request playwright.Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if exchange := r.open[request]; exchange != nil && request.Failure() != nil {
		exchange.Failure = fmt.Sprint(request.Failure())
	}
	delete(r.open, request)
}

func wireHeader(pairs []playwright.NameValue) http.Header {
	header := http.Header{}
	for _, pair := range pairs {
		if !strings.HasPrefix(pair.Name, ":") {
			header.Add(pair.Name, pair.Value)
		}
	}
	return header
}

// KeepAssets also keeps images, styles, fonts and scripts from now on, so that Playback need not
// ask for what a step has asked for.
func (r *Recorder) KeepAssets() { r.keepsAssets.Store(true) }

// Take is Exchanges, after which the recording starts afresh.
func (r *Recorder) Take(ctx context.Context) ([]Exchange, error) {
	exchanges, err := r.Exchanges(ctx)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.exchanges, r.bytes = r.exchanges[len(exchanges):], 0
	return exchanges, err
}

// Exchanges returns all that was recorded so far, in the order it was sent, also after the session
// has ended. Past MaxExchanges there is a warning.
func (r *Recorder) Exchanges(ctx context.Context) ([]Exchange, error) {
	s, patience := r.session, 2*time.Second
	if deadline, ok := ctx.Deadline(); ok {
		patience = min(patience, time.Until(deadline)/2)
	}
	_, err := pw.Poll(ctx, patience, func() (bool, error) {
		r.mu.Lock()
		defer r.mu.Unlock()
		return r.reading == 0, nil
	})
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	exchanges := make([]Exchange, len(r.exchanges))
	for i, exchange := range r.exchanges {
		exchanges[i] = *exchange
	}
	if r.full {
		s.Warn("Only the first %d requests were recorded.", MaxExchanges)
	}
	r.mu.Unlock()
	// The page may have gone somewhere since the last call.
	_ = s.WithPage(ctx, func(context.Context, playwright.Page) error { return nil })
	if err := s.Refusal(); err != nil {
		return nil, err
	}
	return exchanges, nil
}
