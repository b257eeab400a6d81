package pw

import (
	"errors"
	"testing"

	"github.com/mxschmitt/playwright-go"
)

// closingPage answers as playwright-go does in a race that a test cannot bring about at will.
type closingPage struct{ playwright.Page }

func (closingPage) Goto(string, ...playwright.PageGotoOptions) (playwright.Response, error) {
	panic("fromChannel: expected *channel, got map[string]interface {}: map[guid:response@1]")
}

func TestAPageThatClosesAsItLoadsIsAnError(t *testing.T) {
	_, awaited := Await(t.Context(), func() (playwright.Response, error) { return closingPage{}.Goto("") })
	for _, err := range []error{GoTo(closingPage{}, ""), awaited} {
		if !errors.Is(err, playwright.ErrTargetClosed) {
			t.Error(err)
		}
	}
}
