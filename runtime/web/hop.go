package web

import (
	"context"
	"net/url"
)

// Once sends a request and follows no redirect, so a 3xx is the reply. Its error holds no
// part of the URL, for callers to whom that is a secret.
func (s *Session) Once(ctx context.Context, target *url.URL, request Request) (*Stream, error) {
	reply, err := s.send(ctx, target, request) //nolint:bodyclose // The Stream closes it.
	if err != nil {
		return nil, explain(ctx, &url.URL{Scheme: target.Scheme, Host: target.Host}, err)
	}
	return newStream(reply, new(*target), false), nil
}
