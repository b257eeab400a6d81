package traffic

import (
	"encoding/base64"
	"errors"
	"sync"

	"github.com/mxschmitt/playwright-go"

	"apimemcp/runtime/browser/pw"
)

// durable has Chromium keep the first tab's replies outside its renderer. Playwright cannot read
// a reply once the page has left, which is just what a page does after a sign-in call.
type durable struct {
	devtools playwright.CDPSession

	mu sync.Mutex
	// ids has Chromium's name for each request, by method and URL.
	ids map[string][]string
}

func keepReplies(page playwright.Page) (*durable, error) {
	devtools, err := page.Context().NewCDPSession(page)
	if err != nil {
		return nil, err
	}
	d := &durable{devtools: devtools, ids: map[string][]string{}}
	devtools.On("Network.requestWillBeSent", func(event map[string]any) {
		request := pw.RequestOf(event)
		d.mu.Lock()
		defer d.mu.Unlock()
		if key := request.Method + " " + request.URL; len(d.ids) < MaxExchanges && len(d.ids[key]) < MaxExchanges {
			d.ids[key] = append(d.ids[key], request.ID)
		}
	})
	_, err = devtools.Send("Network.enable", map[string]any{
		"enableDurableMessages": true, "maxTotalBufferSize": 4 * MaxRecordedBody, "maxResourceBufferSize": MaxRecordedBody,
	})
	return d, err
}

// body is the reply to the nth of so many like requests. If another tab or frame made some, it cannot be told.
func (d *durable) body(e *Exchange, nth, of int) ([]byte, error) {
	d.mu.Lock()
	ids := d.ids[e.Method+" "+e.URL]
	d.mu.Unlock()
	if len(ids) != of {
		return nil, errors.New("the reply is not known")
	}
	answer, err := d.devtools.Send("Network.getResponseBody", map[string]any{"requestId": ids[nth]})
	if err != nil {
		return nil, err
	}
	reply, _ := answer.(map[string]any)
	text, _ := reply["body"].(string)
	if reply["base64Encoded"] == true {
		return base64.StdEncoding.DecodeString(text)
	}
	return []byte(text), nil
}
