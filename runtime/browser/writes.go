package browser

import (
	"context"
	"sync"
	"time"

	"github.com/mxschmitt/playwright-go"
)

// writeGrace is how long after a click its request may take to appear.
const writeGrace = 50 * time.Millisecond

// extractWriting runs a script that may write. It gets only one evaluation, and the page
// is kept until what the script sent has been answered.
func (v *visit) extractWriting(ctx context.Context) (report, error) {
	flights := v.trackRequests()
	ran, err := v.runScript(ctx)
	if err != nil {
		return ran, err
	}
	v.doing.Store("waiting for the script's requests")
	if !flights.land(ctx) {
		v.events.warn("A request was still unanswered when the page was closed.")
	}
	return ran, nil
}

// flights are the requests in the air that could carry a write.
type flights struct {
	mu      sync.Mutex
	pending map[playwright.Request]bool
}

func (t *tab) trackRequests() *flights {
	tracked := &flights{pending: map[playwright.Request]bool{}}
	t.context.OnRequest(func(request playwright.Request) {
		if kind := request.ResourceType(); !isRead(request) || kind == "document" || kind == "fetch" || kind == "xhr" {
			tracked.mu.Lock()
			defer tracked.mu.Unlock()
			tracked.pending[request] = true
		}
	})
	landed := func(request playwright.Request) {
		tracked.mu.Lock()
		defer tracked.mu.Unlock()
		delete(tracked.pending, request)
	}
	t.context.OnResponse(func(response playwright.Response) { landed(response.Request()) })
	t.context.OnRequestFailed(landed)
	return tracked
}

// land waits, within the run's patience, until no request is in the air.
func (f *flights) land(ctx context.Context) bool {
	deadline := time.Now().Add(time.Duration(patienceMs(ctx)) * time.Millisecond)
	for pause := writeGrace; time.Now().Before(deadline) && ctx.Err() == nil; pause = 10 * time.Millisecond {
		time.Sleep(pause)
		f.mu.Lock()
		pending := len(f.pending)
		f.mu.Unlock()
		if pending == 0 {
			return true
		}
	}
	return false
}
