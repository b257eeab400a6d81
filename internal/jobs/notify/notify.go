// Package notify posts a message to a webhook. Whoever knows a webhook's path can post to
// it, so nothing here shows more of its URL than the origin.
package notify

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

const (
	// MaxMessageBytes limits a message before any service's own limit cuts it.
	MaxMessageBytes = 1 << 20
	// Timeout limits each attempt.
	Timeout = 15 * time.Second
	// maxPause is the longest Retry-After that is waited out.
	maxPause = 10 * time.Second
)

// Webhook is a checked endpoint. It prints as its origin.
type Webhook struct {
	target  *url.URL
	service service
	// Proxy, if not nil, carries the request.
	Proxy *url.URL
}

// Parse checks a webhook's URL without contacting it.
func Parse(rawURL string) (Webhook, error) {
	target, err := web.ParseURL(rawURL)
	if err != nil {
		return Webhook{}, fault.New(fault.InvalidInput, "The webhook's address is not an absolute http:// or https:// URL.")
	}
	found := serviceAt(target)
	if found.address != nil {
		found.address(target)
	}
	return Webhook{target: target, service: found}, nil
}

func (w Webhook) String() string {
	return web.Origin(w.target)
}

// Send delivers a message. It returns a warning if the service took only its beginning.
func (w Webhook) Send(ctx context.Context, client *web.Client, message string) (warning string, err error) {
	if strings.TrimSpace(message) == "" {
		return "", fault.New(fault.InvalidInput, "The message is empty.")
	}
	if len(message) > MaxMessageBytes {
		return "", fault.New(fault.TooLarge, "The message is longer than %d MB.", MaxMessageBytes>>20)
	}
	fitted := w.service.fit(message)
	if fitted != message {
		warning = fmt.Sprintf("The message was cut to the %d characters that %s takes.", w.service.maxLength, w.service.name)
	}
	payload := map[string]any{"message": fitted, "timestamp": template.Timestamp(time.Now())}
	if w.service.extend != nil {
		w.service.extend(payload, fitted)
	}
	body, err := json.Marshal(payload)
	if err != nil {
		return "", err
	}
	pause, err := w.post(ctx, client, body)
	if pause >= 0 && pause <= maxPause {
		select {
		case <-time.After(pause):
			_, err = w.post(ctx, client, body)
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	if err != nil {
		return "", err
	}
	return warning, nil
}

// noRetry is the pause after any outcome but an invitation to come back: a request that
// failed in another way may have been posted all the same.
const noRetry time.Duration = -1

func (w Webhook) post(ctx context.Context, client *web.Client, body []byte) (pause time.Duration, err error) {
	const maxReplyBytes = 4 << 10
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	target := new(*w.target)
	target.User = nil
	// Discord's edge refuses API calls that claim to come from a browser.
	header := http.Header{"Content-Type": {"application/json"}, "User-Agent": {"apimemcp"}}
	session := client.Session(web.Access{Site: target, Login: w.target.User, Proxy: w.Proxy})
	reply, err := session.Once(ctx, target, web.Request{Method: http.MethodPost, Header: header, Body: body})
	if errors.Is(err, context.DeadlineExceeded) {
		return noRetry, fault.New(fault.Timeout, "%s did not answer in time. The message may have arrived; check before sending it again.", w)
	}
	if err != nil {
		return noRetry, err
	}
	defer reply.Close()
	if reply.Status/100 == 2 {
		return noRetry, nil
	}
	text, _ := io.ReadAll(io.LimitReader(reply, maxReplyBytes))
	pause, advice := noRetry, "Check the webhook's URL."
	switch busy := reply.Status == http.StatusTooManyRequests || reply.Status == http.StatusServiceUnavailable; {
	case busy && reply.Header.Get("Retry-After") != "":
		// The header counts whole seconds, and may have been rounded down.
		pause = max(web.RetryAfter(reply.Header), time.Second)
		advice = fmt.Sprintf("It asks for a pause of %v.", pause.Round(time.Second))
	case busy || reply.Status >= http.StatusInternalServerError:
		advice = "Try again later."
	case reply.Status/100 == 3:
		advice = "Redirects are not followed: give the URL that takes the message."
	}
	return pause, fault.New(fault.HTTP, "The message was not delivered: %s answered HTTP %d%s. %s", w, reply.Status, w.service.quote(text), advice)
}
