package web

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/http/httptrace"
	"net/netip"
	"net/url"

	"apimemcp/runtime/fault"
)

// Once sends a request and follows no redirect, so a 3xx is the reply. Its error holds no
// part of the URL, for callers to whom that is a secret.
func (s *Session) Once(ctx context.Context, target *url.URL, request Request) (*Stream, error) {
	reply, err := s.send(ctx, target, request) //nolint:bodyclose // The Stream closes it.
	if err != nil {
		return nil, explain(ctx, &url.URL{Scheme: target.Scheme, Host: target.Host}, err)
	}
	return newStream(reply, new(*target), request.Purpose, false), nil
}

// send makes one hop.
func (s *Session) send(ctx context.Context, target *url.URL, request Request) (*http.Response, error) {
	trail := s.Trail()
	err := trail.AdmitURL(target)
	if err == nil && s.admit != nil {
		err = s.admit(target.Hostname())
	}
	if err != nil {
		return nil, err
	}
	outgoing, err := s.prepare(target, request)
	if err != nil {
		return nil, err
	}
	proxy := s.access.Proxy
	if proxy == nil && !s.access.Direct {
		if proxy, err = EnvironmentProxy().For(target); err != nil {
			return nil, err
		}
	}
	var peer netip.AddrPort
	if proxy != nil {
		// The caller named the proxy, so it may be private wherever the trail has led.
		trail, ctx = Trail{}, context.WithValue(ctx, proxyKey{}, proxy)
	} else {
		ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) {
			peer, _ = netip.ParseAddrPort(info.Conn.RemoteAddr().String())
		}})
	}
	reply, err := s.client.pools[trail].RoundTrip(outgoing.WithContext(ctx))
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.trail.Pass(target, peer.Addr())
	if changesCookies(reply.Header) {
		s.jar = s.jar.after(target, reply.Header)
		if kept := s.access.Kept; kept != nil {
			kept.received(target, reply.Header)
		}
	}
	return reply, nil
}

func (s *Session) prepare(target *url.URL, request Request) (*http.Request, error) {
	outgoing, err := http.NewRequest(cmp.Or(request.Method, http.MethodGet), target.String(), bytes.NewReader(request.Body))
	if err != nil {
		return nil, err
	}
	outgoing.Header = request.headerFor(target)
	if s.referer != "" {
		outgoing.Header.Set("Referer", s.referer)
	}
	if login := s.access.Login; login != nil && Origin(target) == Origin(s.access.Site) {
		password, _ := login.Password()
		outgoing.SetBasicAuth(login.Username(), password)
	}
	if cookies := s.cookies().header(target); cookies != "" {
		outgoing.Header.Set("Cookie", cookies)
	}
	return outgoing, nil
}

// explain gives a transport's error its code, keeping the policy's own refusals.
func explain(ctx context.Context, target *url.URL, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if refusal, ok := errors.AsType[*fault.Error](err); ok {
		return refusal
	}
	return cmp.Or(malformedReply(target, err), LoadError(target.String(), err))
}
