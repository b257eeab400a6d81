package browser

import (
	"fmt"
	"strings"

	"github.com/mxschmitt/playwright-go"
)

// catchDisposed is deferred around a call to playwright-go, which panics if its reply names an
// object that is gone by then, as when the page closes just as it loads.
func catchDisposed(err *error) {
	cause := recover()
	if text, _ := cause.(string); strings.HasPrefix(text, "fromChannel:") {
		*err = fmt.Errorf("%w as it answered", playwright.ErrTargetClosed)
	} else if cause != nil {
		panic(cause)
	}
}

func goTo(page playwright.Page, address string, options ...playwright.PageGotoOptions) (err error) {
	defer catchDisposed(&err)
	_, err = page.Goto(address, options...)
	return err
}
