package browser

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

type traffic struct {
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

func record(alive context.Context, browserContext playwright.BrowserContext, kept *durable) *traffic {
	t := &traffic{alive: alive, kept: kept, open: map[playwright.Request]*Exchange{}}
	browserContext.OnRequest(t.sent)
	browserContext.OnResponse(t.answered)
	browserContext.OnRequestFinished(t.ended)
	browserContext.OnRequestFailed(t.ended)
	return t
}

func (t *traffic) sent(request playwright.Request) {
	if !strings.HasPrefix(request.URL(), "http") {
		return
	}
	exchange := &Exchange{Began: time.Now(), Method: request.Method(), URL: request.URL(), Kind: request.ResourceType(), RequestHeader: toHeader(request.Headers())}
	exchange.afterStep = t.keepsAssets.Load() && isAsset(exchange.Kind)
	body, _ := request.PostDataBuffer()
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.exchanges) == MaxExchanges {
		t.full = true
		return
	}
	exchange.RequestBody = t.admit(body)
	t.exchanges, t.open[request] = append(t.exchanges, exchange), exchange
}

// admit returns the body if there is room for it.
func (t *traffic) admit(body []byte) []byte {
	if len(body) > MaxRecordedBody || t.bytes+len(body) > MaxRecorded {
		return nil
	}
	t.bytes += len(body)
	return body
}

func (t *traffic) answered(response playwright.Response) {
	t.mu.Lock()
	defer t.mu.Unlock()
	request := response.Request()
	exchange := t.open[request]
	if exchange == nil {
		return
	}
	exchange.Status, exchange.Header = response.Status(), headerOf(response)
	if !isDataCall(request) && !request.IsNavigationRequest() && isRead(request) && !exchange.afterStep {
		return
	}
	// Only the headers as they went over the wire have the cookies.
	read(t, request.HeadersArray, func(pairs []playwright.NameValue) { exchange.RequestHeader = wireHeader(pairs) })
	read(t, response.HeadersArray, func(pairs []playwright.NameValue) { exchange.Header = wireHeader(pairs) })
	length, _ := strconv.Atoi(exchange.Header.Get("Content-Length"))
	// Chromium drops an asset that it cannot use, and Playwright would then ask the site for it again.
	if exchange.afterStep && exchange.isSignal() {
		return
	}
	if exchange.Status/100 != 3 && length <= MaxRecordedBody && !strings.HasPrefix(exchange.Header.Get("Content-Type"), "text/event-stream") {
		read(t, func() ([]byte, error) { return t.body(response, exchange) }, func(body []byte) { exchange.Body = t.admit(body) })
	}
}

func (t *traffic) body(response playwright.Response, exchange *Exchange) ([]byte, error) {
	if body, err := response.Body(); err == nil {
		return body, nil
	}
	nth, alike := 0, 0
	t.mu.Lock()
	for _, other := range t.exchanges {
		if other == exchange {
			nth = alike
		}
		if other.Method == exchange.Method && other.URL == exchange.URL {
			alike++
		}
	}
	t.mu.Unlock()
	return t.kept.body(exchange, nth, alike)
}

// read asks Playwright off its dispatch goroutine. The caller holds the lock, and so does keep.
func read[T any](t *traffic, ask func() (T, error), keep func(T)) {
	t.reading++
	go func() {
		value, err := await(t.alive, ask)
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.reading--; err == nil {
			keep(value)
		}
	}()
}

func (t *traffic) ended(request playwright.Request) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if exchange := t.open[request]; exchange != nil && request.Failure() != nil {
		exchange.Failure = fmt.Sprint(request.Failure())
	}
	delete(t.open, request)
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

// RecordAssets has a session that records also keep its images, styles, fonts and scripts from
// now on, so that Playback need not ask for what a step has asked for.
func (s *Session) RecordAssets() {
	if s.traffic != nil {
		s.traffic.keepsAssets.Store(true)
	}
}

// Traffic returns all that was recorded so far, in the order it was sent, also after the session
// has ended. It needs the option Record. Past MaxExchanges there is a warning.
func (s *Session) Traffic(ctx context.Context) ([]Exchange, error) {
	t := s.traffic
	if t == nil {
		return nil, nil
	}
	_, err := poll(ctx, withinRun(ctx, staleAfter), func() (bool, error) {
		t.mu.Lock()
		defer t.mu.Unlock()
		return t.reading == 0, nil
	})
	if err != nil {
		return nil, err
	}
	t.mu.Lock()
	exchanges := make([]Exchange, len(t.exchanges))
	for i, exchange := range t.exchanges {
		exchanges[i] = *exchange
	}
	if t.full {
		s.visit.events.warn("Only the first %d requests were recorded.", MaxExchanges)
	}
	t.mu.Unlock()
	// The page may have gone somewhere since the last call.
	_ = s.do(ctx, func(context.Context) error { return nil })
	if err := s.refusal(); err != nil {
		return nil, err
	}
	return exchanges, nil
}
