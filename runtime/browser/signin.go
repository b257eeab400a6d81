package browser

import (
	"context"
	"net/http"
	"slices"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/script"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// checkSignedIn keeps the steps from acting on an app that has found its shared session to be over.
func (r *replay) checkSignedIn(ctx context.Context) error {
	if r.job.Template.SignIn == "" {
		return nil
	}
	if err := r.catchUp(ctx); err != nil {
		return err
	}
	// A page that is going away is judged where it leads.
	if how, _ := r.evaluate(script.SignedOutAsShown); how == "form" || how == "offer" {
		return fault.Verdict(fault.LoginRequired, "%s %s.", web.Origin(r.job.URL), script.NobodySignedIn)
	}
	return nil
}

// wasTurnedAway reports whether the site refused the first request that followed an action, and every later one that may write.
func (l *requestLog) wasTurnedAway() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	isRefused := func(sent *loggedRequest) bool { return sent.request.From == nil && template.IsTurnedAway(sent.Status) }
	return l.firstSent != nil && isRefused(l.firstSent) && len(l.entries) < maxLogged &&
		!slices.ContainsFunc(l.entries, func(sent *loggedRequest) bool {
			return sent.Action > 0 && sent.Method != http.MethodGet && sent.Method != http.MethodHead && !isRefused(sent)
		})
}
