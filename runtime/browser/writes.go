package browser

import (
	"cmp"
	"context"
	"time"

	"github.com/mxschmitt/playwright-go"

	"apimemcp/runtime/browser/pw"
)

// writeGrace is how long after a click its request may take to appear.
const writeGrace = 50 * time.Millisecond

// extractWriting runs a script that may write. It gets only one evaluation, and the page
// is kept until what the script sent has been answered.
func (v *visit) extractWriting(ctx context.Context) (report, error) {
	// Only now may a page that replaces itself be followed.
	if checked, err := v.check(); err != nil || checked.Answer != "" {
		return checked, err
	}
	if !v.waited {
		if err := v.catchUp(ctx); err != nil {
			return report{}, err
		}
	}
	began := time.Now()
	v.waited = false
	v.act(v.actions + 1)
	ran, err := v.runScript(ctx)
	if err != nil {
		return ran, err
	}
	v.doing.Store("waiting for the script's requests")
	time.Sleep(writeGrace)
	// Even a GET may be what the script is there to send.
	_, err = pw.Poll(ctx, patience(ctx), func() (bool, error) {
		return !v.flights.has(func(sent *flight) bool { return !sent.IsScript && sent.began.After(began) }), nil
	})
	return ran, cmp.Or(err, v.awaitWrites(ctx, began, 0))
}

// awaitWrites waits for the answers to the writes since a time: as long as the run allows, and at least so long.
func (v *visit) awaitWrites(ctx context.Context, since time.Time, least time.Duration) error {
	if !v.job.Template.MayWrite() {
		return nil
	}
	_, err := pw.Poll(ctx, max(withinRun(ctx, least), v.requestTime(ctx)), func() (bool, error) { return !v.flights.writing(since), nil })
	return err
}

// blockWrites lets only GET and HEAD requests leave the context from now on.
func (v *visit) blockWrites() error {
	return v.context.Route("**/*", func(route playwright.Route) {
		request := route.Request()
		if pw.IsRead(request) {
			_ = route.Continue()
			return
		}
		if request.ResourceType() != "ping" {
			if v.job.Repeat && !v.lasting && interacts(v.job) {
				v.events.warn("This run was an automatic repeat, so the page's %s requests were not sent. The data may lack what they would have brought.", request.Method())
			}
			if v.isOwnSite(request.URL()) {
				v.withheld.Store(true)
			}
		}
		_ = route.Abort("blockedbyclient")
	})
}
