package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/judge"
	"apimemcp/runtime/logins"
	calls "apimemcp/runtime/request"
	"apimemcp/runtime/script"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

const (
	// maxTries bounds the attempts of one run whose sessions keep ending.
	maxTries = 4
	// checkEvery is how long requests that only read go by the last look at the landing page.
	checkEvery = time.Minute
	// looksSignedOut is the one sign of expiry with which a run can go on.
	looksSignedOut = "looks signed out"
)

// sharedSession is a site's session, as one attempt has it.
type sharedSession struct {
	logins.Session
	keeper *logins.Keeper
	signIn *template.Template
	// isNew is set if this run has just made it.
	isNew bool
}

// signInFor is the template that signs a run in, or nil. A login that the caller gives comes first.
func signInFor(compiled *template.Template, request Request) *template.Template {
	isGiven := strings.TrimSpace(request.Cookies)+request.Connection != "" || (request.UseSavedCookies != nil && *request.UseSavedCookies)
	if isGiven || request.hasOwnLogin || compiled.Allowlist != nil || (request.URL != "" && !IsOnSite(compiled, request.URL)) {
		return nil
	}
	return cmp.Or(compiled.SignInBy, cmp.Or(request.LoginOf, compiled).SignInBy)
}

// share gives a request the session of the template's site, if it is to have one.
func (e *Engine) share(ctx context.Context, compiled *template.Template, request *Request) (err error) {
	signIn := signInFor(compiled, *request)
	if signIn == nil {
		return nil
	}
	// A run that would be refused does not sign in. A token that it lacks may come with the session.
	if err := e.Check(compiled, *request); err != nil && fault.CodeOf(err) != fault.LoginRequired {
		return err
	}
	shared := &sharedSession{keeper: e.options.Logins.KeeperOf(signIn), signIn: signIn}
	shared.Session, shared.isNew, err = e.obtain(ctx, shared.keeper, signIn, *request)
	request.session = shared
	return err
}

// run is runOnce, and again in a new session if the shared one had ended and nothing can have been written.
func (e *Engine) run(ctx context.Context, compiled *template.Template, request Request, perform performer, adjust func(*plan)) (result *Result) {
	if signInFor(compiled, request) == nil {
		return e.runOnce(ctx, compiled, request, perform, adjust)
	}
	began, pages := time.Now(), &handedPages{take: request.OnPage}
	defer func() { result.Meta.DurationMs = time.Since(began).Milliseconds() }()
	for try := 1; ; try++ {
		if err := e.share(ctx, compiled, &request); err != nil {
			result = Failure(compiled.ID, cmp.Or(request.URL, compiled.FixedTargetURL), err)
			result.MayRetry, result.UsedSecrets, result.Meta.RunID = !compiled.MayWrite(), true, cmp.Or(request.RunID, result.Meta.RunID)
			return result
		}
		var made attempt
		request.OnPage = pages.anew()
		result = e.runOnce(ctx, compiled, request, watching(perform, &made), adjust)
		sign := signOfExpiry(result, made)
		if sign == "" || !request.session.believe(compiled, sign, result) {
			return result
		}
		if compiled.MayWrite() && (made.MayHaveWritten || made.engine == template.Static) {
			result.Error += " What the template sent may have taken effect, so it was not repeated; check before running it again."
			return result
		} else if try == maxTries {
			return result
		}
	}
}

// believe acts on a sign of expiry, and reports whether another attempt may fare better.
func (s *sharedSession) believe(compiled *template.Template, sign string, result *Result) (tryAgain bool) {
	var isFutile bool
	var err error
	if s.isNew {
		isFutile, err = true, s.keeper.NoteFutile(s.Session, compiled.ID+" "+sign)
	} else {
		isFutile, err = s.keeper.End(s.Session, compiled.ID+" "+sign)
	}
	if err != nil {
		result.Meta.Warnings = append(result.Meta.Warnings, "The session could not be renewed: "+err.Error())
	}
	return err == nil && (!isFutile || sign == looksSignedOut)
}

var saysSignedOut = regexp.MustCompile(`(?i)not[ _]?(logged|signed)[ _]?in|unauthenticated|unauthori[sz]ed|assertuserfailed|` +
	`(session|token)[ _](has |is )?(expired|invalid)|(invalid|expired)[ _](session|token)|(log[ _]?in|authentication)[ _](is )?required`)

// signOfExpiry names what in a failure may mean that the session has ended, or is "".
func signOfExpiry(result *Result, made attempt) string {
	isTurnedAway := func(sent judge.Exchange) bool { return sent.Status == 401 }
	switch code := result.ErrorCode; {
	case result.Success || made.engine == "":
		return ""
	case code == fault.LoginRequired && strings.Contains(result.Error, script.NobodySignedIn):
		return looksSignedOut
	case code == fault.LoginRequired || slices.ContainsFunc(made.Evidence.Requests, isTurnedAway):
		return string(fault.LoginRequired)
	case code == fault.HTTP && template.IsTurnedAway(result.Meta.Status):
		return fmt.Sprint(result.Meta.Status)
	case (code == fault.HTTP || code == fault.NotVerified) && saysSignedOut.MatchString(result.Error):
		return string(code)
	}
	return ""
}

// watching has perform leave its last attempt, other than a control run, in made.
func watching(perform performer, made *attempt) performer {
	return func(ctx context.Context, p *plan) attempt {
		this := perform(ctx, p)
		if !p.isControl {
			*made = this
		}
		return this
	}
}

// handedPages keeps a listing that is read again from handing over a page twice.
type handedPages struct {
	take  func(value []byte, pageURL string) bool
	taken []bool
}

func (h *handedPages) anew() func(value []byte, pageURL string) bool {
	if h.take == nil {
		return nil
	}
	page := -1
	return func(value []byte, pageURL string) bool {
		if page++; page == len(h.taken) {
			h.taken = append(h.taken, h.take(value, pageURL))
		}
		return h.taken[page]
	}
}

// grantSession gives a plan the request's shared session.
func (p *plan) grantSession(shared *sharedSession) {
	p.Access.Kept, p.Template.SignIn = shared.keeper.Keep(shared.Session, p.Template.Domain), shared.signIn.ID
	p.notes.Renewal = fmt.Sprintf("The run was signed in by %q. Check that this template signs in, and that the account may do this.", shared.signIn.ID)
	if shared.IsFutile(p.Template.ID + " " + looksSignedOut) {
		p.Template.SignIn = ""
		p.notes.Warning = fmt.Sprintf("The site offers to sign in even after %q has run. Check that the data is the account's.", shared.signIn.ID)
	}
}

// token is the session's own of that name, which only its site is sent. s may be nil.
func (s *sharedSession) token(origin string, field template.VaultField) string {
	if s == nil || !field.IsToken() || !IsOnSite(s.signIn, origin) {
		return ""
	}
	return s.Tokens[string(field)]
}

// checkSession asks the landing page before a template's requests, whose replies need not show that nobody is signed in.
func (e *Engine) checkSession(ctx context.Context, p *plan) error {
	shared := p.request.session
	if shared == nil || shared.isNew || shared.Landing == "" || p.Template.SignIn == "" || p.isControl {
		return nil
	}
	isDue := time.Since(shared.CheckedAt) > checkEvery
	if !isDue && !p.Template.MayWrite() {
		return nil
	}
	access := p.Access
	access.Kept = shared.keeper.Keep(shared.Session, shared.signIn.Domain)
	if err := e.probe(ctx, shared.signIn, shared.Landing, access); fault.CodeOf(err) == fault.LoginRequired {
		return err
	}
	p.Access.Kept.Refresh(p.Access.Current(), access.Current())
	if isDue {
		// At worst the next run asks again.
		_ = shared.keeper.NoteChecked(shared.Session)
	}
	return nil
}

func (e *Engine) probe(ctx context.Context, signIn *template.Template, landing string, access web.Access) error {
	return calls.Probe(ctx, e.Web.Session(access), &template.Settings{Domain: signIn.Domain, SignIn: signIn.ID}, landing)
}

// CookiesFor gives what a request's Cookies must be for a visit to its URL to be signed in as a run of one of the templates would be.
func (e *Engine) CookiesFor(ctx context.Context, templates []*template.Template, request Request) (string, error) {
	at := slices.IndexFunc(templates, func(each *template.Template) bool { return signInFor(each, request) != nil })
	if at < 0 {
		return request.Cookies, nil
	}
	visit := &template.Template{Settings: template.Settings{ID: templates[at].ID, Domain: templates[at].Domain}, SignInBy: templates[at].SignInBy}
	var kept *web.Kept
	result := e.run(ctx, visit, Request{URL: request.URL, Proxy: request.Proxy}, func(ctx context.Context, p *plan) attempt {
		kept = p.Access.Kept
		// Any other failure is for the visit to meet.
		err := calls.Probe(ctx, e.Web.Session(p.Access), &p.Template.Settings, p.URL.String())
		return attempt{engine: template.Requests, err: cmp.Or(err, errProbed)}
	}, nil)
	if kept == nil || result.ErrorCode == fault.LoginRequired {
		return "", result.Err()
	} else if kept.State().Empty() {
		return "", nil
	}
	text, err := json.Marshal(kept.State())
	return string(text), err
}

// errProbed ends a run that was made only for its session, so that nothing is judged or learned.
var errProbed = fault.New(fault.Cancelled, "The page was only probed.")
