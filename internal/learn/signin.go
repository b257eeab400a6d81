package learn

import (
	"context"
	"encoding/json"
	"slices"

	"apimemcp/compiler"
	"apimemcp/compiler/site"
	"apimemcp/internal/catalog"
	"apimemcp/internal/learn/survey"
	"apimemcp/internal/read"
	"apimemcp/internal/workspace"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/logins"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// signInToSite runs what will be the site's login template, and gives the crawl the session that the learned templates will share.
func (s *Service) signInToSite(ctx context.Context, work *SiteCrawl, found *survey.Survey) error {
	var page *site.Page
	if err := s.withTarget(work, func(target survey.Target) (err error) {
		page, err = found.FindSignIn(ctx, target, func(ctx context.Context, address string) (*engine.Session, error) {
			return s.Engine.Open(ctx, engine.Request{URL: address, Proxy: work.Proxy, Watch: work.Watch}, engine.SessionOptions{})
		})
		return err
	}); err != nil {
		return err
	}
	form := &page.Forms[0]
	origin, _ := logins.ParseOrigin(page.URL)
	code, _ := s.Logins.LoginValue(origin, template.VaultTOTP)
	form.AsksCode = code != ""
	definition := site.SignIn(page, form).Definition
	if definition.Domain = found.Domain; !engine.IsOnSite(&template.Template{Settings: definition.Settings}, page.URL) {
		definition.Domain = read.SiteDomain(page.URL)
	}
	compiled, _, err := catalog.CompileWith(definition, workspace.Proofs{})
	if err != nil {
		return err
	}
	signIn := compiler.AsSignIn(compiled)
	session, err := s.Engine.SignIn(ctx, signIn, work.Request)
	if err != nil {
		return err
	}
	work.signIn, work.state, work.Cookies = signIn, session.State, cookiesOf(session.State)
	work.URL = found.Enter(work.URL, session.Landing)
	return nil
}

func cookiesOf(state web.State) string {
	text, _ := json.Marshal(state) // It holds only texts and numbers.
	return string(text)
}

// giveSignIn has the site's login sign in the other templates of a crawl that signed in.
func giveSignIn(descriptor *site.Descriptor, learned []*tried) {
	at := slices.IndexFunc(learned, func(l *tried) bool { return l.SignsIn })
	for i, l := range learned {
		if descriptor.Settings.SignIn && at >= 0 && i != at {
			l.SignIn = learned[at].ID
		}
	}
}

// keepSignIns puts first the templates that sign in the chosen ones, chosen or not, and gives those their ids.
// offered has the candidates that compile, by the ids that they were learned under.
func (d *Adopted) keepSignIns(offered map[string]Proposed) {
	var first []Proposed
	for i := range d.Templates {
		named := &d.Templates[i].candidate.SignIn
		signIn, isLearned := offered[*named]
		if !isLearned {
			continue
		}
		if *named = signIn.ID; !slices.ContainsFunc(first, func(other Proposed) bool { return other.ID == signIn.ID }) {
			first = append(first, signIn)
		}
		d.Templates[i].SignIn = signIn.ID
	}
	d.Templates = slices.Concat(first, slices.DeleteFunc(d.Templates, func(chosen Proposed) bool {
		return slices.ContainsFunc(first, func(signIn Proposed) bool { return signIn.ID == chosen.ID })
	}))
}
