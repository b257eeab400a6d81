package crawl

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"
	"sync"

	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/web"
)

// MaxPageBytes is how much of a page is searched for links.
const MaxPageBytes = 16 << 20

// Loader loads a page for a crawl.
type Loader func(ctx context.Context, target *url.URL) (*Page, error)

// Barred is the failure of a page that redirects to where the crawl does not go.
type Barred struct {
	Reason Reason
}

func (b *Barred) Error() string {
	return fmt.Sprintf("It redirects to a page that is not followed (%s).", b.Reason)
}

// Fetch is the Loader that needs no browser. It judges each redirect as it would a link.
func (s *Site) Fetch(ctx context.Context, target *url.URL) (*Page, error) {
	return s.fetch(ctx, target, func(*url.URL) bool { return false })
}

var errMoved = errors.New("moved")

// fetch does not follow a redirect to where stopsAt is true.
func (s *Site) fetch(ctx context.Context, target *url.URL, stopsAt func(*url.URL) bool) (*Page, error) {
	var moved *Page
	follow := func(next *url.URL, _ []byte) error {
		if s.Home() == nil {
			return s.checkRobots(ctx, next)
		}
		if next := resolve(target, next.String()); next != nil && stopsAt(next) {
			moved = &Page{URL: target, Links: []Link{{URL: next}}, isMoved: true}
			return errMoved
		}
		// A calendar may send us to its current month, and leads no further for that.
		if reason := s.Judge(ctx, Link{URL: next}, target); reason != "" && reason != Document && reason != Endless {
			return &Barred{reason}
		}
		return nil
	}
	stream, err := s.Web.Open(ctx, web.Request{URL: target.String(), Purpose: web.Navigation, Follow: follow})
	if moved != nil {
		return moved, nil
	} else if err != nil {
		return nil, err
	}
	defer stream.Close()
	if err := checkStatus(&stream.Response); err != nil {
		return nil, err
	}
	if mediaType := stream.MediaType(); mediaType == "" || strings.Contains(mediaType, "html") {
		if stream.Body, err = io.ReadAll(io.LimitReader(stream, MaxPageBytes)); err != nil {
			return nil, web.LoadError(stream.URL, err)
		}
	}
	text, _, _ := stream.Text()
	return parseAt(target, stream.URL, text), nil
}

func parseAt(target *url.URL, landed, source string) *Page {
	if final := resolve(target, landed); final != nil {
		target = final
	}
	return ParsePage(target, source)
}

// InBrowser is the Loader for a site whose scripts make its links. It loads one page at a time.
func InBrowser(session *engine.Session) Loader {
	var turn sync.Mutex
	return func(ctx context.Context, target *url.URL) (*Page, error) {
		turn.Lock()
		defer turn.Unlock()
		if _, err := session.Navigate(ctx, target.String()); err != nil {
			return nil, Failure(session, err)
		}
		return Shown(ctx, session, target)
	}
}

// Shown waits for the page that a session has loaded from target to settle, and finds its links.
func Shown(ctx context.Context, session *engine.Session, target *url.URL) (*Page, error) {
	if err := session.Settle(ctx); err != nil {
		return nil, err
	}
	answer, err := session.Evaluate(ctx, fmt.Sprintf("document.documentElement.outerHTML.slice(0, %d).toWellFormed()", MaxPageBytes))
	if err != nil {
		return nil, err
	}
	var source string
	err = json.Unmarshal(answer, &source)
	return parseAt(target, session.Page().URL, source), err
}

// Failure gives the error of a session's navigation the status by which a crawl knows to slow down.
func Failure(session *engine.Session, err error) error {
	if fault.CodeOf(err) == fault.HTTP {
		return fault.WithStatus(session.Page().Status, err)
	}
	return err
}
