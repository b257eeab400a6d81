package browser_test

import (
	"context"
	"errors"
	"net/http"
	"os"
	"sync"
	"testing"
	"time"

	"apimemcp/internal/testsite"
	"apimemcp/runtime/browser"
	"apimemcp/runtime/chrome"
)

func TestAHostThatHangsHoldsUpOnlyItself(t *testing.T) {
	const limit = 2
	small := browser.NewPool(browser.Options{Executable: os.Getenv(chrome.PathVariable), Concurrency: limit})
	defer small.Close()
	hung, healthy := testsite.New(t), testsite.New(t)
	hung.Mux.HandleFunc("/never", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	var stuck sync.WaitGroup
	defer stuck.Wait()
	defer cancel()
	for range 3 * limit {
		job := newJob(t, hung.URL+"/never", "1")
		stuck.Go(func() { _, _ = small.Run(ctx, job) })
	}
	testsite.Eventually(t, "the pool is full", func() bool { return len(hung.Requests("/never")) == limit })

	t.Run("another host's run is made", func(t *testing.T) {
		outcome, err := small.Run(ctx, newJob(t, healthy.URL+"/shop", "document.title"))
		result{outcome, err}.wantData(t, `"Shop"`)
	})
	t.Run("its own further runs wait", func(t *testing.T) {
		brief, stop := context.WithTimeout(ctx, 50*time.Millisecond)
		defer stop()
		_, err := small.Run(brief, newJob(t, hung.URL+"/shop", "1"))
		if sent := len(hung.Requests("/never")); !errors.Is(err, context.DeadlineExceeded) || sent != limit {
			t.Errorf("%d were sent, and the last gave %v", sent, err)
		}
	})
	t.Run("they are made once the others end", func(t *testing.T) {
		cancel()
		later, stop := context.WithTimeout(t.Context(), time.Minute)
		defer stop()
		outcome, err := small.Run(later, newJob(t, hung.URL+"/shop", "document.title"))
		result{outcome, err}.wantData(t, `"Shop"`)
	})
}
