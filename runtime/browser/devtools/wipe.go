package devtools

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/domstorage"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/storage"
	"github.com/chromedp/cdproto/target"

	"apimemcp/runtime/browser/backend"
)

// wipeTimeout gives up on a page that is busy, or whose last requests go unanswered.
const wipeTimeout = 2 * time.Second

var errIndelible = errors.New("the run left something that cannot be removed")

// Wipe ends the visit and removes all that it left, apart from the connections, the cache and compiled code.
// It returns the next visit, and roughly how many bytes the context holds. After an error the context must be closed.
func (v *Visit) Wipe(observer backend.Observer) (next *Visit, bytes int, err error) {
	v.end(backend.ErrClosed)
	ctx, cancel := context.WithTimeout(v.browser.Alive(), wipeTimeout)
	defer cancel()
	for _, step := range []func(context.Context) error{v.halt, v.readScripts, v.closeOthers, v.blankPage, v.clearStorage} {
		if err := step(ctx); err != nil {
			return nil, 0, err
		}
	}
	heap, err := call(ctx, v.firstPage().session, runtime.GetHeapUsage, cdp.Empty{})
	v.change(func() {
		if next = newVisit(v.browserContext, observer); !v.marks.canBeWiped() || len(v.targets) > 1 {
			err = errIndelible
		}
		v.visit, bytes = next, v.cache.bytes+int(heap.TotalSize+heap.EmbedderHeapUsedSize+heap.BackingStorageSize)
	})
	return next, bytes, err
}

// halt keeps the pages and frames from doing any more, also as they unload. A beacon outlives its page and may set a cookie, so it is waited for.
func (v *Visit) halt(ctx context.Context) error {
	var commands []pending
	v.change(func() {
		for t := range v.targets {
			if t.hasDocuments() {
				commands = append(commands, send(ctx, t.session, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true}))
			}
		}
	})
	s := v.firstPage().session
	err := all(append(commands, func() error { return v.reconsider(ctx, func() { v.offline = true }) })...)
	if err != nil {
		return err
	}
	// The second call makes sure that the page's events so far have come.
	if err := all(send(ctx, s, page.StopLoading, cdp.Empty{}), send(ctx, s, runtime.Disable, cdp.Empty{})); err != nil {
		return err
	}
	canBeWiped := true
	err = v.await(ctx, func() bool {
		canBeWiped = v.marks.canBeWiped()
		return !canBeWiped || (v.marks.unknownKeys == 0 && !slices.ContainsFunc(slices.Collect(maps.Values(v.exchanges)), (*exchange).mayOutliveItsPage))
	})
	if err == nil && !canBeWiped {
		return errIndelible
	}
	return err
}

// mayOutliveItsPage cannot tell a call of fetch with keepalive from one without.
func (x *exchange) mayOutliveItsPage() bool {
	return x.response == nil && (x.IsPing() || x.Kind == network.ResourceTypeFetch || x.Kind == network.ResourceTypeCSPViolationReport)
}

// closeOthers closes the pages that the run opened, and the workers that last longer than a page.
func (v *Visit) closeOthers(ctx context.Context) error {
	var closing []pending
	v.change(func() {
		for t := range v.targets {
			if t != v.page && t.parent == nil {
				closing = append(closing, send(ctx, v.browser.root, target.CloseTarget, target.CloseTargetParams{TargetID: t.info.TargetID}))
			}
		}
	})
	// One may have closed by itself. clearStorage waits for the rest.
	_ = all(closing...)
	return nil
}

// blankPage removes what a tab holds: session storage, its name, its history and our scripts for the run.
func (v *Visit) blankPage(ctx context.Context) error {
	shown := &visitedPage{ctx, v, v.firstPage()}
	var keys, hinted []string
	var commands []pending
	v.change(func() {
		if keys = slices.Collect(maps.Keys(v.marks.storageKeys)); v.marks.wantsHints {
			hinted = slices.Collect(maps.Keys(v.marks.origins))
		}
		for _, id := range v.initScripts {
			commands = append(commands,
				send(ctx, shown.target.session, page.RemoveScriptToEvaluateOnNewDocument, page.RemoveScriptToEvaluateOnNewDocumentParams{Identifier: id}))
		}
	})
	for _, key := range keys {
		for _, isLocal := range []bool{false, true} {
			id := &domstorage.StorageID{StorageKey: domstorage.SerializedStorageKey(key), IsLocalStorage: isLocal}
			commands = append(commands, send(ctx, shown.target.session, domstorage.Clear, domstorage.ClearParams{StorageID: id}))
		}
	}
	// Session storage can be cleared only while a frame of its origin is in the page. Failing that, the page goes.
	if all(commands...) != nil {
		v.change(func() { v.page = nil })
		closing := send(ctx, v.browser.root, target.CloseTarget, target.CloseTargetParams{TargetID: shown.target.info.TargetID})
		if err := all(closing, func() error { return v.openPage(ctx) }); err != nil {
			return err
		}
		shown.target = v.firstPage()
	}
	for _, origin := range hinted {
		if err := shown.GoTo(origin); err != nil {
			return err
		}
	}
	if err := shown.leave(); err != nil {
		return err
	}
	enabling := send(ctx, shown.target.session, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{})
	_, err := shown.evaluate(`name = ""; ` + v.evictUnconfirmable())
	return errors.Join(enabling(), err)
}

// clearStorage comes last, when nothing is left that could write.
func (v *Visit) clearStorage(ctx context.Context) error {
	clearKeys := func(types string) (commands []pending) {
		v.change(func() {
			for key := range v.marks.storageKeys {
				params := storage.ClearDataForStorageKeyParams{StorageKey: key, StorageTypes: types}
				commands = append(commands, send(ctx, v.page.session, storage.ClearDataForStorageKey, params))
			}
		})
		return commands
	}
	// A service worker's target ends only with its registration.
	var hasOthers bool
	if v.change(func() { hasOthers = len(v.targets) > 1 }); hasOthers {
		if err := all(clearKeys("service_workers")...); err != nil {
			return err
		}
	}
	if err := v.await(ctx, func() bool { return len(v.targets) == 1 }); err != nil {
		return err
	}
	return all(append(clearKeys("all"), send(ctx, v.browser.root, storage.ClearCookies, storage.ClearCookiesParams{BrowserContextID: v.id}))...)
}
