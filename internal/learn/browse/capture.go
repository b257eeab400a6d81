package browse

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/html"

	"apimemcp/compiler/har"
	"apimemcp/internal/traffic"
	"apimemcp/runtime/browser"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/web"
)

// MaxPaths limits Capture.Navigate.
const MaxPaths = 200

// Capture says which traffic to record and learn from.
type Capture struct {
	// Request has the URL. With Watch a person has the window until they close it or Timeout passes.
	engine.Request
	// Navigate lists addresses to load after the first. They may be relative.
	Navigate []string
	// Ready is called once the window is the person's.
	Ready func()
}

// Record captures traffic and learns from it. The end of ctx ends the recording, and loses nothing of it.
func Record(ctx context.Context, e *engine.Engine, domain string, capture Capture) (learned har.Learned, err error) {
	if len(capture.Navigate) > MaxPaths {
		return learned, fault.New(fault.InvalidInput, "Give at most %d addresses to navigate to.", MaxPaths)
	}
	// A person may take longer than any run.
	request := capture.Request
	request.Timeout = 0
	var network traffic.Monitor
	var recorder traffic.Recorder
	hooks := []browser.Hook{network.Attach, recorder.Attach}
	s, err := e.Open(ctx, request, engine.SessionOptions{Domain: domain, SessionOptions: browser.SessionOptions{Hooks: hooks, Attended: capture.Watch}})
	if err != nil {
		return learned, explain(err)
	}
	defer s.Close()
	recorded := har.Period{Began: time.Now()}
	stay := ctx
	if capture.Timeout > 0 {
		var cancel func()
		stay, cancel = context.WithTimeout(ctx, capture.Timeout)
		defer cancel()
	}
	warnings, err := loadAll(stay, s, &network, capture)
	if err != nil {
		return learned, explain(err)
	}
	if capture.Watch {
		capture.Ready()
		select {
		case <-s.Done():
		case <-stay.Done():
		}
	}
	const windUp = 15 * time.Second
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), windUp)
	defer cancel()
	exchanges, err := recorder.Exchanges(ctx)
	if err != nil {
		return learned, explain(err)
	}
	warnings = append(warnings, s.Warnings()...)
	recording := traffic.Recording(exchanges)
	if names := recorded.DropClocks(recording); names != nil {
		warnings = append(warnings, fmt.Sprintf("The parameters %s held the present time and are left out, so that no run asks for that moment again.",
			strings.Join(names, ", ")))
	}
	learned, err = har.Learn([]har.Recording{recording}, har.Options{})
	// A form that is sent by GET passes for a plain page, unless the learner knows what was typed.
	if searches, none := har.Learn([]har.Recording{searchesIn(exchanges)}, har.Options{}); none == nil {
		learned.Candidates, err = append(learned.Candidates, searches.Candidates...), nil
	}
	if nothing, ok := errors.AsType[*har.NothingLearnedError](err); ok {
		advice := "Run it again, and before you close the window do what the templates should do."
		if !capture.Watch {
			advice = "Add --navigate with paths whose pages call an API, or leave out --headless and use the site yourself."
		}
		nothing = &har.NothingLearnedError{Reason: nothing.Reason, Advice: advice + " For a site without an API, try `apimemcp from website`."}
		return learned, fault.New(fault.NoTemplate, "%s", strings.Join(append(warnings, nothing.Error()), " "))
	} else if err != nil {
		return learned, err
	}
	learned.Warnings = append(warnings, learned.Warnings...)
	return learned, nil
}

// loadAll loads the addresses. Only the first must be there.
func loadAll(ctx context.Context, s *engine.Session, network *traffic.Monitor, capture Capture) (warnings []string, err error) {
	site, _ := web.ParseURL(capture.URL) // The session opened.
	origins := []string{web.Origin(site)}
	for i, path := range append([]string{capture.URL}, capture.Navigate...) {
		address, err := web.Resolve(site, strings.TrimSpace(path))
		switch {
		case err != nil:
			warnings = append(warnings, fmt.Sprintf("An address was skipped. %v", err))
			continue
		case !slices.Contains(origins, web.Origin(address)):
			warnings = append(warnings, fmt.Sprintf("%s was skipped, since it is not on %s.", web.Show(address), origins[0]))
			continue
		case ctx.Err() != nil || s.Err() != nil:
			return append(warnings, fmt.Sprintf("The recording ended before %s.", web.Show(address))), nil //nolint:nilerr // What was recorded is kept.
		}
		shown, err := load(ctx, s, network, address.String(), !capture.Watch || i < len(capture.Navigate))
		// A person may end the recording before we have seen its first page load.
		endedByPerson := capture.Watch && (ctx.Err() != nil || s.Err() != nil)
		if i == 0 && !shown && !endedByPerson {
			return nil, err
		} else if err != nil && (!capture.Watch || fault.CodeOf(err) != fault.LoginRequired) {
			warning := err.Error()
			if !strings.HasPrefix(warning, web.Show(address)) {
				warning = web.Show(address) + ": " + warning
			}
			warnings = append(warnings, warning)
		}
		// The site may have moved the first address to https or to www.
		if landed, unparsed := web.ParseURL(s.Page().URL); i == 0 && err == nil && unparsed == nil {
			origins = append(origins, web.Origin(landed))
		}
	}
	return warnings, nil
}

func load(ctx context.Context, s *engine.Session, network *traffic.Monitor, address string, settle bool) (shown bool, err error) {
	const limit = 45 * time.Second
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	if shown, err = s.Navigate(ctx, address); shown && settle {
		// An address that differs in its fragment loads no page, so only its requests tell when it is done.
		_, waited := network.WaitForNetwork(ctx, 0, 5*time.Second)
		err = cmp.Or(err, waited, s.Settle(ctx))
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = fault.New(fault.Timeout, "The page did not load in time.")
	}
	return shown, err
}

// searchesIn keeps the pages that were asked for with a value for a text field of an earlier page.
func searchesIn(exchanges []traffic.Exchange) har.Recording {
	var pages []traffic.Exchange
	var typed []har.Typed
	fields := map[string]bool{}
	for _, e := range exchanges {
		address, err := web.ParseURL(e.URL)
		if err != nil || e.Kind != "document" {
			continue
		}
		before := len(typed)
		for name, values := range address.Query() {
			if fields[name] && values[0] != "" && e.Method == http.MethodGet && e.Status == http.StatusOK {
				typed = append(typed, har.Typed{Name: name, Value: values[0]})
			}
		}
		if len(typed) > before {
			pages = append(pages, e)
		}
		noteTextFields(e.Body, fields)
	}
	return traffic.Recording(pages, typed...)
}

func noteTextFields(page []byte, names map[string]bool) {
	for tokens := html.NewTokenizer(bytes.NewReader(page)); tokens.Next() != html.ErrorToken; {
		if token := tokens.Token(); token.Data == "input" {
			attributes := map[string]string{}
			for _, attribute := range token.Attr {
				attributes[attribute.Key] = attribute.Val
			}
			if slices.Contains([]string{"", "text", "search"}, strings.ToLower(attributes["type"])) {
				names[attributes["name"]] = true
			}
		}
	}
}
