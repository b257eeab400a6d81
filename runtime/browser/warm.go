package browser

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"apimemcp/runtime/browser/backend"
	"apimemcp/runtime/browser/devtools"
	"apimemcp/runtime/browser/pw"
	"apimemcp/runtime/job"
	"apimemcp/runtime/web"
)

// These bound the warm tabs of one Chromium. The age also bounds how long a library whose validators lie can go unnoticed.
const (
	maxWarmTabs           = 12
	maxWarmBytes          = 768 << 20
	maxWarmIdle           = 2 * time.Minute
	maxWarmAge            = 15 * time.Minute
	maxBytesOfOneWarmTab  = maxWarmBytes / 2
	patienceForWipingTabs = 250 * time.Millisecond
)

// warmth says whom a context serves, and since when.
type warmth struct {
	key   [sha256.Size]byte
	since time.Time
}

// warmthOf is nil for a run whose context no other may have had, or have after it.
func warmthOf(work *job.Job) *warmth {
	access := work.Access
	// Chromium never forgets a password. An allowlist's proxy has one too.
	hasPassword := access.Login != nil || (access.Proxy != nil && access.Proxy.User != nil)
	if work.Template.MayWrite() || work.Template.Allowlist != nil || hasPassword || handsOverPages(work) {
		return nil
	}
	// A connection or a sign-in is the same visitor while the site renews its cookies. Any other is known only by them.
	signIn := work.Template.SignIn
	if access.Kept != nil && (work.Visitor[1] != "" || signIn != "") {
		access.State = web.State{}
	}
	visitor, _ := json.Marshal([]any{web.Origin(work.URL), work.Visitor, signIn, access.State, fmt.Sprint(access.Proxy), access.Direct, work.Header, work.Assets})
	return &warmth{sha256.Sum256(visitor), time.Now()}
}

// handsOverPages reports whether rows leave the run before it ends. They could not be taken back if the cache turned out to be stale.
func handsOverPages(work *job.Job) bool {
	return work.Template.Paginate != nil && work.Template.Paginate.OnPage != nil
}

// warmTabs keeps the contexts of earlier runs, wiped, with their connections, cache and compiled scripts.
type warmTabs struct {
	mu sync.Mutex
	// kept is in the order in which the runs ended.
	kept []*keptTab
}

type keptTab struct {
	*warmth
	// wiped is closed once tab and bytes are set. The tab is nil if the wipe failed.
	wiped chan struct{}
	tab   *tab
	bytes int
}

func (k *keptTab) isWiped() bool {
	select {
	case <-k.wiped:
		return true
	default:
		return false
	}
}

// keep lists a used tab at once, so that the caller's next run can wait for it. The returned function wipes or closes it.
func (w *warmTabs) keep(used *tab) (finish func()) {
	if used.warm == nil || time.Since(used.warm.since) > maxWarmAge {
		return used.close
	}
	k := &keptTab{warmth: used.warm, wiped: make(chan struct{})}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.kept = append(w.kept, k)
	return func() {
		next, err := newTab(used.chromium, func(observer backend.Observer) (next backend.Context, err error) {
			next, k.bytes, err = used.context.(*devtools.Visit).Wipe(observer)
			return next, err
		})
		if err != nil || k.bytes > maxBytesOfOneWarmTab {
			k.bytes = 0
			defer used.close()
		} else {
			k.tab, next.warm = next, k.warmth
		}
		close(k.wiped)
		w.trim(nil)
		time.AfterFunc(maxWarmIdle, func() { w.trim(k) })
	}
}

// trim closes the idle tab, if it is still kept, and the oldest that are past the limits.
func (w *warmTabs) trim(idle *keptTab) {
	w.mu.Lock()
	defer w.mu.Unlock()
	var count, bytes int
	for i, k := range slices.Backward(w.kept) {
		if !k.isWiped() {
			continue
		}
		if k == idle || k.tab == nil || count == maxWarmTabs || bytes+k.bytes > maxWarmBytes {
			w.kept = slices.Delete(w.kept, i, i+1)
			go made{tab: k.tab}.discard()
		} else {
			count, bytes = count+1, bytes+k.bytes
		}
	}
}

// take returns a tab of the same visitor with this local storage, or nil.
func (w *warmTabs) take(ctx context.Context, wanted *warmth, storage []web.Storage) (*tab, error) {
	found := w.find(ctx, wanted)
	if found == nil {
		return nil, nil
	}
	if _, err := pw.Await(ctx, func() (any, error) { return nil, found.context.(*devtools.Visit).SetStorage(storage) }); err != nil {
		go found.close()
		return nil, err
	}
	return found, nil
}

// find prefers the tab that was used last, and waits a little for one that is being wiped.
func (w *warmTabs) find(ctx context.Context, wanted *warmth) (found *tab) {
	_, _ = pw.PollEvery(ctx, time.Millisecond, patienceForWipingTabs, func() (done bool, _ error) {
		w.mu.Lock()
		defer w.mu.Unlock()
		done = true
		for i, k := range slices.Backward(w.kept) {
			if k.key == wanted.key && !k.isWiped() {
				done = false
			} else if k.key == wanted.key && k.tab != nil && k.tab.alive.Err() == nil {
				found, w.kept = k.tab, slices.Delete(w.kept, i, i+1)
				return true, nil
			}
		}
		return done, nil
	})
	return found
}

// confirmCache fails with backend.ErrStale unless the site has confirmed all that the run took from the cache.
func (t *tab) confirmCache(ctx context.Context) error {
	if t.warm == nil {
		return nil
	}
	return t.context.(*devtools.Visit).Confirm(ctx)
}
