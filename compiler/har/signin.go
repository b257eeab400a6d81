package har

import (
	"cmp"
	"maps"
	"net/http"
	"reflect"
	"slices"

	"apimemcp/compiler/words"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// sharedSignIn is the sign-in to one site, which the site's other templates name instead of repeating it.
type sharedSignIn struct {
	// model is the call with the password from which its template is made.
	model *call
	// captures has what the other templates need of each of its calls' replies.
	captures map[*operation]map[string]template.Capture
	// names are those of all that it captures.
	names map[string]bool
}

// takeSignIns takes out of the operations each site's first sign-in that can be repeated with no input.
func (l *learner) takeSignIns(operations []*operation) []*operation {
	l.signIns, l.signInCalls = map[string]*sharedSignIn{}, map[*call]*call{}
	for _, op := range operations {
		for _, c := range op.samples {
			site := siteOf(c.url)
			if !c.signsIn() || !l.mayRepeat(c) || (l.signIns[site] != nil && l.signIns[site].model.operation != op) {
				continue
			}
			shared := &sharedSignIn{model: c, captures: map[*operation]map[string]template.Capture{}}
			if candidate, b := shared.build(l); b.err == nil && candidate.InputSchema == nil {
				shared.names, l.signIns[site] = b.names, cmp.Or(l.signIns[site], shared)
				for part := range b.chain {
					l.signInCalls[part] = c
				}
			}
		}
	}
	return slices.DeleteFunc(operations, func(op *operation) bool {
		return slices.ContainsFunc(op.samples, func(c *call) bool { return l.signInCalls[c] != nil && c.mayWrite() })
	})
}

// signInBefore is that of a call's site, if the call came after it in its recording.
func (l *learner) signInBefore(c *call) *sharedSignIn {
	shared := l.signIns[siteOf(c.url)]
	if shared == nil || l.signInCalls[c] == c || !slices.ContainsFunc(l.calls[c.recording][:c.index], func(earlier *call) bool {
		return l.signInCalls[earlier] == earlier && earlier.operation == shared.model.operation
	}) {
		return nil
	}
	return shared
}

// isShared reports whether the template's sign-in makes a call, so that the template need not.
func (b *builder) isShared(c *call) bool {
	return b.signedInBy != nil && b.signInCalls[c] != nil && b.signInCalls[c].operation == b.signedInBy.model.operation
}

// token has the sign-in capture a value, and returns the slot by which the templates that it signs in send that.
func (s *sharedSignIn) token(found *source, wanted string) string {
	op := found.from.operation
	if s.captures[op] == nil {
		s.captures[op] = map[string]template.Capture{}
	}
	for name, capture := range s.captures[op] {
		if reflect.DeepEqual(capture, found.capture) {
			return "vault:" + name
		}
	}
	name := words.Numbered(wanted, "_", func(name string) bool {
		return s.names[name] || name == "origin" || !template.VaultField(name).IsToken()
	})
	s.names[name], s.captures[op][name] = true, found.capture
	return "vault:" + name
}

// markStages finds the calls that sent only the name, just before one that sent the password.
func markStages(calls []*call) {
	var last *call
	for _, c := range calls {
		if !c.mayWrite() || c.mistyped {
			continue
		}
		if last != nil && c.signsIn() && last.method == http.MethodPost && last.final.Status < http.StatusBadRequest && siteOf(last.url) == siteOf(c.url) &&
			signInWord().MatchString(last.url.RequestURI()) && last.user().key != "" && !slices.ContainsFunc(last.fields, field.isPassword) {
			c.firstStage, last.isFirstStage = last, true
		}
		last = c
	}
}

// build makes the sign-in's template with all that has been asked of it so far.
func (s *sharedSignIn) build(l *learner) (Candidate, *builder) {
	b := l.newBuilder(s.model, Goal{})
	b.signedInBy, b.makes = nil, s
	candidate, _, _ := b.build(s.model.operation, Goal{})
	candidate.ID, candidate.Description = "login", "Sign in with the saved login, by "+candidate.Description
	return candidate, b
}

// shareSignIns adds, before the candidates, each site's sign-in. It takes over the cookies that its users were recorded with.
func (l *learner) shareSignIns(candidates []Candidate) []Candidate {
	var signIns []Candidate
	for _, site := range slices.Sorted(maps.Keys(l.signIns)) {
		signIn, _ := l.signIns[site].build(l)
		for i := range candidates {
			if user := &candidates[i]; user.signedInBy == l.signIns[site] {
				for _, cookie := range user.Cookies {
					if !slices.ContainsFunc(signIn.Cookies, func(other web.Cookie) bool { return other.Name == cookie.Name && other.Domain == cookie.Domain }) {
						signIn.Cookies = append(signIn.Cookies, cookie)
					}
				}
				user.Cookies = nil
			}
		}
		signIns = append(signIns, signIn)
	}
	return append(signIns, candidates...)
}

// nameSignIns is for when the candidates have their ids.
func (l *learner) nameSignIns(candidates []Candidate) {
	for at, site := range slices.Sorted(maps.Keys(l.signIns)) {
		for i := range candidates {
			if candidates[i].signedInBy == l.signIns[site] {
				candidates[i].SignIn = candidates[at].ID
			}
		}
	}
}
