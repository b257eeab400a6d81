package browser

import (
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mxschmitt/playwright-go"

	"apimemcp/runtime/browser/pw"
	"apimemcp/runtime/judge"
	"apimemcp/runtime/template"
)

const (
	// staleAfter is the age at which a request from before the last action is taken to hang.
	staleAfter = 2 * time.Second
	// scriptStart is how long a script that has arrived may take to begin running.
	scriptStart = 35 * time.Millisecond
	// maxLogged bounds the requests that are kept, and maxBodyChars what tells two to one address apart.
	maxLogged, maxBodyChars = 400, 1000
)

// loggedRequest is a request that a page's data or an action may depend on.
type loggedRequest struct {
	judge.Exchange
	request playwright.Request
	// response is nil until one has come.
	response playwright.Response
	began    time.Time
}

// requestLog has the requests of all of a run's pages and frames.
type requestLog struct {
	mu      sync.Mutex
	pending map[playwright.Request]*loggedRequest
	// entries has those that the judge hears of, in the order they were sent.
	entries []*loggedRequest
	// action is the number of the last one.
	action                           int
	lastAction, lastPage, lastScript time.Time
}

func (p *pageRun) trackRequests() *requestLog {
	l := &requestLog{pending: map[playwright.Request]*loggedRequest{}}
	p.context.OnRequest(l.begin)
	p.context.OnResponse(func(response playwright.Response) {
		l.update(response.Request(), func(sent *loggedRequest) { sent.response, sent.Status = response, response.Status() })
	})
	p.context.OnRequestFinished(func(request playwright.Request) { l.end(request, "") })
	p.context.OnRequestFailed(func(request playwright.Request) {
		// The page itself aborts requests, and we block those that come during a script's second run.
		if reason := pw.FailureOf(request); reason != pw.Aborted && (reason != pw.BlockedByClient || p.job.Repeat) {
			l.end(request, reason)
		} else {
			l.end(request, "")
		}
	})
	return l
}

func (l *requestLog) begin(request playwright.Request) {
	isScript := request.ResourceType() == "script"
	if !isScript && !pw.IsDataCall(request) && !request.IsNavigationRequest() && pw.IsRead(request) {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	frame := request.Frame()
	address, _, _ := strings.Cut(request.URL(), "#")
	body, _ := request.PostData()
	sent := &loggedRequest{request: request, began: time.Now(), Exchange: judge.Exchange{
		Method: request.Method(), URL: address, Body: body[:min(len(body), maxBodyChars)], Open: true, IsScript: isScript,
		WantsJSON: strings.HasPrefix(request.Headers()["accept"], "application/json"),
		Action:    l.action, AtLoad: l.action == 0 || l.lastPage.After(l.lastAction), Elsewhere: frame == nil || frame.ParentFrame() != nil,
	}}
	if at := slices.IndexFunc(l.entries, func(logged *loggedRequest) bool { return logged.request == request.RedirectedFrom() }); at >= 0 {
		// The judge hears of a chain of redirects as one request, with the last answer.
		sent.Exchange, l.entries[at] = l.entries[at].Exchange, sent
		sent.FinalURL, sent.Status, sent.Open = address, 0, true
	} else if isScript || pw.IsDataCall(request) || (request.IsNavigationRequest() && !pw.IsRead(request)) {
		l.keep(sent)
	}
	if l.pending[request] = sent; pw.LoadsPage(request) {
		l.lastPage = time.Now()
	}
}

// keep makes room by dropping the oldest request that went well.
func (l *requestLog) keep(sent *loggedRequest) {
	if len(l.entries) >= maxLogged {
		at := max(0, slices.IndexFunc(l.entries, (*loggedRequest).wentWell))
		l.entries = slices.Delete(l.entries, at, at+1)
	}
	l.entries = append(l.entries, sent)
}

func (sent *loggedRequest) wentWell() bool {
	return sent.Status > 0 && sent.Status < 400 && sent.Error == ""
}

func (l *requestLog) update(request playwright.Request, change func(*loggedRequest)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if sent := l.pending[request]; sent != nil {
		change(sent)
	}
}

func (l *requestLog) end(request playwright.Request, reason string) {
	l.update(request, func(sent *loggedRequest) {
		if sent.Open, sent.Error = false, reason; sent.IsScript {
			l.lastScript = time.Now()
		}
		delete(l.pending, request)
	})
}

func (p *pageRun) isOwnSite(address string) bool {
	target, err := url.Parse(address)
	return err == nil && (target.Host == p.job.URL.Host || template.Covers(p.job.Template.Domain, target.Hostname()))
}

// markAction is called just before something is done to the page.
func (l *requestLog) markAction(number int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lastAction, l.action = time.Now(), number
}

// restart forgets an earlier run in the same tab.
func (l *requestLog) restart() {
	l.markAction(0)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entries = nil
}

// markArrival is called once the steps have reached the page that has the data.
func (l *requestLog) markArrival() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, sent := range l.entries {
		sent.Elsewhere = sent.Elsewhere || sent.began.Before(l.lastPage)
	}
}

// writing reports whether a write that began after the given time is unanswered.
func (l *requestLog) writing(since time.Time) bool {
	return l.has(func(sent *loggedRequest) bool {
		return !pw.IsRead(sent.request) && sent.request.ResourceType() != "ping" && !sent.AtLoad && sent.began.After(since)
	})
}

// loading reports whether a script of the current page is on its way, or has just come.
func (l *requestLog) loading(counts func(*loggedRequest) bool) bool {
	l.mu.Lock()
	starting, lastPage := time.Since(l.lastScript) < scriptStart, l.lastPage
	l.mu.Unlock()
	return starting || l.has(func(sent *loggedRequest) bool {
		return sent.IsScript && !sent.Elsewhere && sent.began.After(lastPage) && counts(sent)
	})
}

// busy reports whether the page is waiting for something that its agent does not know of, or for a write, which may outlive its document.
func (l *requestLog) busy() bool {
	l.mu.Lock()
	starting, lastAction := time.Since(l.lastScript) < scriptStart, l.lastAction
	l.mu.Unlock()
	return starting || l.has(func(sent *loggedRequest) bool {
		isUnseen := sent.IsScript || sent.request.IsNavigationRequest() || !pw.IsRead(sent.request)
		return isUnseen && sent.request.ResourceType() != "ping" && (sent.began.After(lastAction) || time.Since(sent.began) < staleAfter)
	})
}

// has looks among the requests that are unanswered, and the scripts that are incomplete.
func (l *requestLog) has(matches func(*loggedRequest) bool) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, sent := range l.pending {
		if (sent.response == nil || sent.IsScript) && matches(sent) {
			return true
		}
	}
	return false
}

// logged returns a copy of the log, without the scripts that arrived.
func (l *requestLog) logged() (log []loggedRequest) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, sent := range l.entries {
		if !sent.IsScript || !sent.wentWell() {
			log = append(log, *sent)
		}
	}
	return log
}
