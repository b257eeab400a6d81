package browser

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"sync"
	"time"

	"apimemcp/runtime/browser/pw"
	"apimemcp/runtime/judge"
	"apimemcp/runtime/script"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

const (
	// maxReplies counts the latest replies whose words the judge is given, and maxSaidBytes limits one that is not JSON.
	maxReplies, maxSaidBytes = 4, 20_000
	// bodyTimeout is for a stream, whose body never ends.
	bodyTimeout = 500 * time.Millisecond
)

// exchanges reports the pages' requests, with the replies to the last that failed or followed an action.
func (p *pageRun) exchanges(ctx context.Context) []judge.Exchange {
	log := p.requests.logged()
	exchanges := make([]judge.Exchange, len(log))
	var reading sync.WaitGroup
	replies := 0
	for i, sent := range slices.Backward(log) {
		exchanges[i] = sent.Exchange
		if sent.response == nil || !sent.request.IsDataCall() || replies == maxReplies || (sent.wentWell() && (sent.AtLoad || sent.Open)) {
			continue
		}
		replies++
		reading.Go(func() {
			bodyCtx, cancel := context.WithTimeout(ctx, bodyTimeout)
			defer cancel()
			if body, err := pw.Await(bodyCtx, sent.response.Content); err == nil && json.Valid(body) {
				exchanges[i].Said = judge.Envelope(body)
			} else if err == nil {
				exchanges[i].Said, _ = template.JSON(string(body[:min(len(body), maxSaidBytes)]), "")
			}
		})
	}
	reading.Wait()
	return exchanges
}

// evidenceOf describes the page that a report is of.
func (p *pageRun) evidenceOf(read report) judge.Page {
	page := judge.Page{URL: read.URL, Status: read.Status, Observed: read.Observed}
	if p.target != nil {
		page.Asked = p.target.String()
	}
	return page
}

// observeCalls asks the page in front what it knows of its requests. One that is going away has nothing to say.
func (p *pageRun) observeCalls() judge.Observed {
	notes, _ := p.evaluate(fmt.Sprintf("%s.notes(%s)", script.Agent, pw.Literal(p.wait())))
	return judge.Observed{Calls: []byte(pw.Literal(notes))}
}

var endTag = regexp.MustCompile(`(?i)</(body|html)\s*>`)

// checkWhole refuses a compressed page whose stream was cut, which Chromium shows as far as it goes.
func (p *pageRun) checkWhole(read report) error {
	hop := p.lastHop()
	if !read.EndsOpen || hop == nil || hop.Header.Get("Content-Encoding") == "" || hop == p.whole {
		return nil
	}
	p.whole = hop
	// Chromium may have let go of a very large body, and then nothing can be told.
	if markup, _ := hop.Content(); len(markup) == 0 || endTag.Match(markup[max(0, len(markup)-maxSaidBytes):]) || endTag.Match(markup) {
		return nil
	} else if isCut, err := p.evaluate(fmt.Sprintf("%s.isCutShort(%s)", script.Agent, pw.Literal(string(markup)))); isCut != true {
		return err
	}
	return web.LoadError(hop.URL, errors.New("the page breaks off in the middle"))
}
