package browser_test

import (
	"testing"
	"time"

	"apimemcp/runtime/browser"
)

func TestALaunchWhoseProcessesAreGivenUpStartsAgain(t *testing.T) {
	t.Parallel()
	pool := browser.NewPool(browser.Options{})
	defer pool.Close()
	defer time.AfterFunc(20*time.Millisecond, pool.StopWhenIdle).Stop()
	if _, err := pool.Start(t.Context()); err != nil {
		t.Error(err)
	}
}
