package browser

import (
	"cmp"
	"context"
	"time"

	"apimemcp/runtime/browser/backend"
	"apimemcp/runtime/browser/pw"
)

// writeGrace is how long after a click its request usually takes to appear.
const writeGrace = 50 * time.Millisecond

// extractWriting runs a script that may write. It gets only one evaluation, and the page
// is kept until what the script sent has been answered.
func (p *pageRun) extractWriting(ctx context.Context) (report, error) {
	// Only now may a page that replaces itself be followed.
	if checked, err := p.check(); err != nil || checked.Answer != "" {
		return checked, err
	}
	if !p.waited {
		if err := p.catchUp(ctx); err != nil {
			return report{}, err
		}
	}
	began := time.Now()
	p.waited = false
	p.act(p.actions + 1)
	ran, err := p.runScript(ctx)
	if err != nil {
		return ran, err
	}
	p.doing.Store("waiting for the script's requests")
	time.Sleep(writeGrace)
	// A timer may send it later, and on a busy machine so may a form.
	if _, err := pw.Poll(ctx, patience(ctx), func() (bool, error) {
		if p.requests.hasLeftPage() {
			return true, nil
		}
		return p.isCalm()
	}); err != nil {
		return ran, err
	}
	// Even a GET may be what the script is there to send.
	_, err = pw.Poll(ctx, patience(ctx), func() (bool, error) {
		return !p.requests.has(func(sent *loggedRequest) bool { return !sent.IsScript && sent.began.After(began) }), nil
	})
	return ran, cmp.Or(err, p.awaitWrites(ctx, began, 0))
}

// awaitWrites waits for the answers to the writes since a time: as long as the run allows, and at least so long.
func (p *pageRun) awaitWrites(ctx context.Context, since time.Time, least time.Duration) error {
	if !p.job.Template.MayWrite() {
		return nil
	}
	_, err := pw.Poll(ctx, max(withinRun(ctx, least), p.requestTime(ctx)), func() (bool, error) { return !p.requests.writing(since), nil })
	return err
}

// blockWrites lets only GET and HEAD requests leave the context from now on, or with nil all again.
func (p *pageRun) blockWrites(onWrite func(*backend.Request)) error {
	p.rules.OnWrite = onWrite
	return p.context.Enforce(p.rules)
}

func (p *pageRun) noteWithheld(write *backend.Request) {
	if write.IsPing() {
		return
	}
	if p.job.Repeat && !p.lasting && interacts(p.job) {
		p.warn("This run was an automatic repeat, so the page's %s requests were not sent. The data may lack what they would have brought.", write.Method)
	}
	if p.isOwnSite(write.URL) {
		p.withheld.Store(true)
	}
}
