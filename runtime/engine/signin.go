package engine

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/logins"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// doubtPause is how long a login is left alone when the site may or may not have refused it.
const doubtPause = 5 * time.Minute

// SignIn runs a linked sign-in template anew, unless its login has been refused, and returns the session that runs then share.
// Of the request it takes the proxy and the window.
func (e *Engine) SignIn(ctx context.Context, signIn *template.Template, request Request) (logins.Session, error) {
	keeper := e.options.Logins.KeeperOf(signIn)
	session, isNew, err := e.obtain(ctx, keeper, signIn, request)
	if err == nil && !isNew {
		if _, err = keeper.End(session, ""); err == nil {
			session, _, err = e.obtain(ctx, keeper, signIn, request)
		}
	}
	return session, err
}

func (e *Engine) obtain(ctx context.Context, keeper *logins.Keeper, signIn *template.Template, request Request) (logins.Session, bool, error) {
	session, isNew, err := keeper.Obtain(ctx, func() (logins.Session, error) { return e.signIn(ctx, signIn, request) })
	if err != nil && fault.CodeOf(err) == "" {
		err = fault.New(fault.LoginRequired, "%w", err)
	}
	return session, isNew, err
}

// signIn makes the one run of a sign-in template from which a session comes.
func (e *Engine) signIn(ctx context.Context, signIn *template.Template, asked Request) (session logins.Session, err error) {
	var kept *web.Kept
	var made attempt
	var mu sync.Mutex
	request := Request{Proxy: asked.Proxy, Watch: asked.Watch && !signIn.Engine.IsBrowserless(), AllowEmpty: true, FixedSettings: true}
	result := e.runOnce(ctx, signIn, request, watching(e.dispatch, &made), func(p *plan) {
		p.keepCookies()
		kept, p.notes.Renewal = p.Access.Kept, "Check the login."
		if login := p.Login; login != nil {
			p.Login = func(origin string, field template.VaultField) (string, error) {
				value, err := login(origin, field)
				mu.Lock()
				defer mu.Unlock()
				if use := (template.VaultUse{Site: origin, Field: field}); err == nil && !slices.Contains(session.Uses, use) {
					session.Uses = append(session.Uses, use)
				}
				return value, err
			}
		}
	})
	mu.Lock()
	defer mu.Unlock()
	if result.Success {
		session.State, session.Tokens = kept.State(), tokensOf(made)
		if !session.State.Empty() || len(session.Tokens) > 0 {
			session.Landing, session.CheckedAt = e.landingOf(ctx, signIn, result.Meta.FinalURL, request, kept), time.Now()
			return session, nil
		}
		result.fail(fault.New(fault.LoginRequired, "It left no cookie, stored item or token of %s.", signIn.Domain))
	}
	session.Failure, err = failureOf(signIn, session.Uses, result)
	return session, err
}

// tokensOf gives what a sign-in's requests captured, and the texts among the members of its data.
func tokensOf(made attempt) map[string]string {
	tokens := map[string]string{}
	for name, value := range gjson.ParseBytes(made.JSON).Map() {
		if value.Str != "" {
			tokens[name] = value.Str
		}
	}
	maps.Copy(tokens, made.Captured)
	return tokens
}

// failureOf words a failed sign-in. The Failure is nil if the site was sent no secret, so that trying again does no harm.
func failureOf(signIn *template.Template, uses []template.VaultUse, result *Result) (*logins.Failure, error) {
	code, status, what := result.ErrorCode, result.Meta.Status, result.Error
	at := slices.IndexFunc(uses, func(use template.VaultUse) bool { return use.Field == template.VaultPassword || use.Field.IsToken() })
	steps := len(result.Meta.Steps)
	// The step after the password's may be the one that sends it.
	isUnsent := code == fault.StepFailed && steps <= signIn.PasswordStep()+1 && steps < len(signIn.Steps) && signIn.Steps[steps].Type != template.WaitForElement
	if code == fault.StepFailed && signIn.PasswordStep() >= 0 && steps == len(signIn.Steps)-1 {
		// That step is the compiler's.
		what = "The site still asks for it."
	}
	plain := fault.New(code, "Signing in with %q failed. %s", signIn.ID, what)
	switch {
	case at < 0 || isUnsent || code == fault.Cancelled:
		return nil, plain
	case code == fault.Network || code == fault.BrowserUnavailable || status == http.StatusTooManyRequests || status >= http.StatusInternalServerError:
		return &logins.Failure{}, plain
	case slices.Contains([]fault.Code{fault.LoginRequired, fault.NotVerified, fault.StepFailed, fault.Script}, code),
		slices.Contains([]int{http.StatusBadRequest, http.StatusUnauthorized, http.StatusForbidden, http.StatusUnprocessableEntity}, status):
		return &logins.Failure{IsRefusal: true}, fault.New(fault.LoginRequired,
			"%s did not accept the saved login from %q. %s It is not tried again until it is changed, or saved again with request_login or `apimemcp login %[1]s`.",
			uses[at].Site, signIn.ID, what)
	}
	// Whatever became of the sign-in, the run that wanted it did nothing.
	code = cmp.Or(map[fault.Code]fault.Code{fault.OutcomeUnknown: fault.Timeout}[code], code)
	return &logins.Failure{Until: time.Now().Add(doubtPause)},
		fault.New(code, "%s The site may have refused the login, so it is left alone for %v minutes.", plain.Error(), doubtPause.Minutes())
}

// landingOf is the page on which a sign-in ended, if a plain request for it passes for signed in.
func (e *Engine) landingOf(ctx context.Context, signIn *template.Template, address string, request Request, kept *web.Kept) string {
	isPosted := signIn.Calls != nil && signIn.Calls[len(signIn.Calls)-1].MayWrite() && signIn.Calls[len(signIn.Calls)-1].URL == address
	site, err := web.ParseURL(address)
	if err != nil || isPosted || strings.Contains(address, template.Redacted) {
		return ""
	}
	proxy, _ := web.ParseProxy(request.Proxy)
	ctx, cancel := context.WithTimeout(ctx, signIn.Timeout())
	defer cancel()
	if e.probe(ctx, signIn, address, web.Access{Site: site, Kept: kept, Proxy: proxy}) != nil {
		return ""
	}
	return address
}
