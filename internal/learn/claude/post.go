package claude

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"
)

const (
	// apiVersion, the headers and the rules for a retry are those of Anthropic's Go SDK v2.19.
	apiVersion    = "2026-10-21"
	maxReplyBytes = 1 << 20
)

// statusError is the HTTP status with which the API refused a request.
type statusError int

func (s statusError) Error() string { return fmt.Sprintf("HTTP %d", s) }

// post returns the body of the reply. It tries once more after a failure that may pass.
func (c *Client) post(ctx context.Context, request []byte) ([]byte, error) {
	body, header, err := c.postOnce(ctx, request)
	if err == nil || !mayRetry(header, err) {
		return body, err
	}
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-time.After(retryDelay(header)):
	}
	body, _, err = c.postOnce(ctx, request)
	return body, err
}

func (c *Client) postOnce(ctx context.Context, body []byte) ([]byte, http.Header, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url, bytes.NewReader(body))
	if err != nil {
		return nil, nil, err
	}
	request.Header = http.Header{
		"Accept": {"application/json"}, "Content-Type": {"application/json"},
		"Anthropic-Version": {apiVersion}, "Authorization": {"Bearer " + c.key},
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusBadRequest {
		return nil, response.Header, statusError(response.StatusCode)
	}
	reply, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	return reply, response.Header, err
}

func mayRetry(header http.Header, err error) bool {
	if advice := header.Get("X-Should-Retry"); advice == "true" || advice == "false" {
		return advice == "true"
	}
	status, answered := errors.AsType[statusError](err)
	return !answered || status >= http.StatusInternalServerError ||
		status == http.StatusRequestTimeout || status == http.StatusConflict || status == http.StatusTooManyRequests
}

func retryDelay(header http.Header) time.Duration {
	if milliseconds, err := strconv.ParseFloat(header.Get("Retry-After-Ms"), 64); err == nil {
		return time.Duration(milliseconds * float64(time.Millisecond))
	}
	if seconds, err := strconv.ParseFloat(header.Get("Retry-After"), 64); err == nil {
		return time.Duration(seconds * float64(time.Second))
	}
	if moment, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return time.Until(moment)
	}
	return time.Second / 2
}
