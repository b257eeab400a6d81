package survey

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"apimemcp/compiler/site"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/script"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// asksForLogin is true of a page with a sign-in form, or with its first stage.
const asksForLogin = `document.querySelector("input:is([type=password], [type=email], [autocomplete~=username], [name=username], [name=identifier])") !== null`

// signInLead is what readSignIn returns. At most one of the two is set.
type signInLead struct {
	Form   *site.Form    `json:"form"`
	Opener *site.Element `json:"opener"`
}

func readLead(ctx context.Context, session *engine.Session, isOpened bool) (lead signInLead, err error) {
	err = call(ctx, session, "readSignIn", map[string]any{"words": script.SignInWords, "isOpened": isOpened}, &lead)
	return lead, err
}

// FindSignIn adds the nearest page from which one signs in, with its form, and returns that page.
// open gives a browser that may send a form, in which a dialog is opened and a first stage is passed. No password is typed.
func (s *Survey) FindSignIn(ctx context.Context, target Target, open func(ctx context.Context, address string) (*engine.Session, error)) (*site.Page, error) {
	const mostPages = 6
	scout := New(s.Descriptor, ByWords)
	scout.formIDs, scout.names = s.formIDs, s.names
	w, err := scout.newWalker(ctx, target)
	if err != nil {
		return nil, err
	}
	defer w.close()
	w.Settings = site.Settings{Depth: 2, MaxPages: mostPages, Goal: "login log signin sign account"}
	var found bool
	var failure error
	_, err = w.walk(ctx, func(read *reading) (keep, more bool) {
		read.Forms = slices.DeleteFunc(read.Forms, func(form seenForm) bool { return form.Purpose != site.ForLogin })
		if lead, _ := readLead(ctx, read.session, false); len(read.Forms) == 0 && lead != (signInLead{}) {
			var form *site.Form
			if form, failure = reachPassword(ctx, read.shown.URL, open); form != nil {
				read.Forms = []seenForm{{Form: *form, Key: "sign-in"}}
			}
		}
		if found = len(read.Forms) > 0; found {
			*read = reading{Page: site.Page{Title: read.Title}, Forms: read.Forms[:1], shown: read.shown}
		}
		return found, !found && failure == nil
	})
	switch {
	case err != nil:
		return nil, err
	case failure != nil:
		return nil, failure
	case !found:
		return nil, fault.New(fault.LoginRequired,
			"No sign-in form was found within %d pages of %s. Start at the sign-in page, or crawl with cookies or a connection.", mostPages, web.Show(target.Site.Start))
	}
	page := &s.Pages[len(s.Pages)-1]
	s.signInPage, s.startsThere = page.URL, len(w.visits) == 1
	return page, nil
}

// Enter says where to begin once signing in has led to landing, which may be "". A sign-in page may end the session, and a site's root may always lead there.
func (s *Survey) Enter(start, landing string) string {
	if !s.startsThere || template.URLPrefix(landing) != template.URLPrefix(start) || s.isSignInPage(landing) {
		s.otherStart = landing
		return start
	} else if strings.Count(strings.Trim(site.PathOf(start), "/"), "/") > 0 {
		s.otherStart = start
	}
	return landing
}

// isSignInPage is false where the form shares its address with the site's content.
func (s *Survey) isSignInPage(address string) bool {
	route := s.Things.Route(address)
	return s.signInPage != "" && route == s.Things.Route(s.signInPage) && signInRoute.MatchString(route)
}

var signInRoute = regexp.MustCompile(`(?i)(log|sign)[-_]?[io]n|session|auth`)

// reachPassword follows a page's leads to the form with the password. It returns nil if they end before that.
func reachPassword(ctx context.Context, address string, open func(context.Context, string) (*engine.Session, error)) (*site.Form, error) {
	const mostStages = 4
	session, err := open(ctx, address)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	if shown, err := session.Navigate(ctx, ""); !shown {
		return nil, err
	}
	var before []template.Step
	for range mostStages {
		if err := session.Settle(ctx); err != nil {
			return nil, err
		}
		lead, err := readLead(ctx, session, before != nil)
		var steps []template.Step
		switch isNamed := slices.ContainsFunc(before, func(step template.Step) bool { return step.Vault != "" }); {
		case err != nil || lead == (signInLead{}):
			return nil, err
		case lead.Form != nil && lead.Form.Fields[len(lead.Form.Fields)-1].Type == "password":
			lead.Form.Before = before
			return lead.Form, nil
		case isNamed:
			return nil, fault.New(fault.LoginRequired, "%s did not ask for a password after the saved username. Check that with `apimemcp login`.", session.Location())
		case lead.Form != nil:
			steps = lead.Form.SignInSteps()
		default:
			steps = []template.Step{{Type: template.Click, Selectors: lead.Opener.Selectors.Texts()}}
		}
		if _, err := session.Do(ctx, steps...); err != nil {
			return nil, err
		}
		before = append(before, steps...)
	}
	return nil, nil
}
