package signin

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"apimemcp/internal/signin/connections"
	"apimemcp/internal/signin/loginform"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/logins"
	"apimemcp/runtime/template"
)

const (
	loginRequestsState = "login-requests"
	loginLinkLifetime  = 10 * time.Minute
	maxOpenLinks       = 20
)

// LoginList is everything that signs runs in, with no secret.
type LoginList struct {
	Connections []connections.Entry `json:"connections"`
	Logins      []ListedLogin       `json:"logins"`
	Cookies     []ListedCookies     `json:"cookies"`
	Requests    []LoginRequest      `json:"loginRequests"`
	// Problems say what could not be read.
	Problems []string `json:"problems,omitempty"`
}

// ListedLogin is a saved login, masked.
type ListedLogin struct {
	Origin      string `json:"origin"`
	Username    string `json:"username,omitempty"`
	Email       string `json:"email,omitempty"`
	HasPassword bool   `json:"hasPassword"`
	HasTOTP     bool   `json:"hasTotp"`
	// Tokens has their names.
	Tokens    []string `json:"tokens,omitempty"`
	UpdatedAt string   `json:"updatedAt"`
}

// LoginRequest is the last link that was made for an origin.
type LoginRequest struct {
	Origin string `json:"origin"`
	// Status is pending, fulfilled or expired.
	Status    string `json:"status"`
	ExpiresAt string `json:"expiresAt"`
}

// ListLogins lists as much as can be read.
func (s *Service) ListLogins() LoginList {
	list := LoginList{Logins: []ListedLogin{}, Cookies: []ListedCookies{}, Requests: []LoginRequest{}}
	note := func(err error) {
		if err != nil && !slices.Contains(list.Problems, err.Error()) {
			list.Problems = append(list.Problems, err.Error())
		}
	}
	note(s.Catalog.SealClearCookies())
	var err error
	list.Connections, err = s.Connections.List()
	note(err)

	saved, err := s.Logins.Logins.All()
	note(err)
	for _, login := range saved {
		list.Logins = append(list.Logins, ListedLogin{
			login.Origin, mask(login.Username), mask(login.Email), login.Password != "", login.TOTP != "", slices.Sorted(maps.Keys(login.Tokens)), login.UpdatedAt,
		})
	}
	slices.SortFunc(list.Logins, func(a, b ListedLogin) int { return strings.Compare(a.Origin, b.Origin) })

	cookies, err := s.Logins.Cookies.All()
	note(err)
	for _, saved := range cookies {
		list.Cookies = append(list.Cookies, listedCookies(saved))
	}
	slices.SortFunc(list.Cookies, func(a, b ListedCookies) int { return strings.Compare(a.TemplateID, b.TemplateID) })

	note(s.Private.ReadState(loginRequestsState, &list.Requests))
	for i, request := range list.Requests {
		if request.Status == "pending" && request.ExpiresAt < template.Timestamp(time.Now()) {
			list.Requests[i].Status = "expired"
		}
	}
	return list
}

// mask leaves enough of a name for its owner to recognise it.
func mask(name string) string {
	if name == "" {
		return ""
	}
	masked := string([]rune(name)[:1]) + "***"
	if at := strings.LastIndex(name, "@"); at > 0 {
		masked += name[at:]
	}
	return masked
}

// SaveLogin stores a login for its origin. Fields left empty keep their saved values.
func (s *Service) SaveLogin(login logins.Login) error {
	if err := s.Workspace.Init(); err != nil {
		return err
	}
	defer s.workers.ShareLogins("")
	if err := s.Logins.SaveLogin(login); err != nil {
		return err
	}
	// A refusal goes with them, also that of the environment's login.
	origin, _ := logins.ParseOrigin(login.Origin)
	return logins.ForgetSessions(s.Logins.Sessions(), origin)
}

// LoginLink is a page on this machine where a person can type one login.
type LoginLink struct {
	LoginRequest
	URL string `json:"url"`
	// Wait returns when the link is dead, and reports whether a login was saved.
	Wait func() bool `json:"-"`
}

// RequestLogin makes a link that works once, for ten minutes or until ctx or the process ends.
func (s *Service) RequestLogin(ctx context.Context, origin string) (link LoginLink, err error) {
	if origin, err = logins.ParseOrigin(origin); err != nil {
		return link, err
	}
	// A key that cannot seal should stop us before the person types, not after.
	if _, err := s.Logins.Logins.Vault.Key(); err != nil {
		return link, err
	}
	defer func() {
		if err != nil {
			s.OpenLinks.Add(-1)
		}
	}()
	if s.OpenLinks.Add(1) > maxOpenLinks {
		return link, fault.New(fault.InvalidInput, "%d login links are open, which is the limit. Use one of them, or wait ten minutes for them to expire.",
			maxOpenLinks)
	}
	expiry := time.Now().Add(loginLinkLifetime)
	request := LoginRequest{Origin: origin, Status: "pending", ExpiresAt: template.Timestamp(expiry)}
	if err := s.noteRequest(origin, request); err != nil {
		return link, err
	}
	ctx, cancel := context.WithDeadline(ctx, expiry)
	form, err := loginform.Serve(ctx, origin, func(login logins.Login) error {
		if err := s.SaveLogin(login); err != nil {
			return err
		}
		return s.noteRequest(origin, LoginRequest{origin, "fulfilled", request.ExpiresAt})
	})
	if err != nil {
		cancel()
		return link, err
	}
	s.links.Store(request, s)
	go func() {
		form.Wait()
		cancel()
		s.OpenLinks.Add(-1)
		s.expireLink(request)
	}()
	return LoginLink{LoginRequest: request, URL: form.URL, Wait: form.Wait}, nil
}

// expireLink tells other processes that a link of ours is dead, unless it was used.
func (s *Service) expireLink(link LoginRequest) {
	defer s.links.Delete(link)
	var requests []LoginRequest
	err := s.Private.UpdateState(loginRequestsState, &requests, func() error {
		if at := slices.Index(requests, link); at >= 0 {
			requests[at].Status = "expired"
		}
		return nil
	})
	if err != nil {
		s.Log.Warn("could not mark a login link as expired", "error", err)
	}
}

// noteRequest replaces an origin's request with the one given, if any.
func (s *Service) noteRequest(origin string, with ...LoginRequest) error {
	requests := []LoginRequest{}
	return s.Private.UpdateState(loginRequestsState, &requests, func() error {
		requests = append(slices.DeleteFunc(requests, func(request LoginRequest) bool { return request.Origin == origin }), with...)
		return nil
	})
}

// ForgetLogin deletes an origin's login, and the sessions that were made with it.
func (s *Service) ForgetLogin(origin string) error {
	origin, err := logins.ParseOrigin(origin)
	if err != nil {
		return err
	}
	if found, err := s.Logins.Logins.Delete(origin); err != nil || !found {
		return NothingSaved(err, "login for", origin)
	}
	s.workers.ShareLogins("")
	return errors.Join(logins.ForgetSessions(s.Logins.Sessions(), origin), s.workers.ForgetSessions(origin), s.noteRequest(origin))
}

// ForgetCookies deletes a template's saved cookies.
func (s *Service) ForgetCookies(id string) error {
	// Otherwise a clear copy would bring them back.
	unsealed := s.Catalog.SealClearCookies()
	if found, err := s.Logins.Cookies.Delete(id); err != nil || !found {
		return NothingSaved(cmp.Or(err, unsealed), "set of cookies for", id)
	}
	s.workers.ShareLogins(id)
	return unsealed
}

// ForgetConnection deletes an app connection, with its sign-in and its profile.
func (s *Service) ForgetConnection(ctx context.Context, id string) error {
	defer s.workers.SyncConnections(ctx)
	if found, err := s.Connections.Forget(ctx, id); err != nil || !found {
		return NothingSaved(err, "app connection", id)
	}
	return nil
}

// ResumeLogins is for a server that starts. It may take as long as opening windows does.
func (s *Service) ResumeLogins(ctx context.Context) {
	if err := s.Catalog.SealClearCookies(); err != nil {
		s.Log.Warn("could not move clear cookies into the vault", "error", err)
	}
	if err := s.Catalog.SealTemplates(); err != nil {
		s.Log.Warn("could not move the templates' secrets into the vault", "error", err)
	}
	s.Connections.Resume(ctx)
}
