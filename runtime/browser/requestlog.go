package browser

import (
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"apimemcp/runtime/browser/backend"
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
	request *backend.Request
	// response is nil until one has come.
	response *backend.Response
	began    time.Time
}

// requestLog has the requests of all of a run's pages and frames.
type requestLog struct {
	// isRepeat is set if writes are blocked from the start.
	isRepeat atomic.Bool

	mu      sync.Mutex
	pending map[*backend.Request]*loggedRequest
	// entries has those that the judge hears of, in the order they were sent.
	entries []*loggedRequest
	// firstSent is the first request after an action, as it was before any redirect.
	firstSent *loggedRequest
	// action is the number of the last one.
	action                           int
	lastAction, lastPage, lastScript time.Time
}

func (l *requestLog) begin(request *backend.Request) {
	isScript := request.IsScript()
	if !isScript && !request.IsDataCall() && !request.IsNavigation() && request.IsRead() {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	address, _, _ := strings.Cut(request.URL, "#")
	sent := &loggedRequest{request: request, began: time.Now(), Exchange: judge.Exchange{
		Method: request.Method, URL: address, Body: request.Body[:min(len(request.Body), maxBodyChars)], Open: true, IsScript: isScript,
		WantsJSON: strings.HasPrefix(request.Accept, "application/json"),
		Action:    l.action, AtLoad: l.action == 0 || l.lastPage.After(l.lastAction), Elsewhere: !request.InMainFrame,
	}}
	if at := slices.IndexFunc(l.entries, func(logged *loggedRequest) bool { return logged.request == request.From }); at >= 0 {
		// The judge hears of a chain of redirects as one request, with the last answer.
		sent.Exchange, l.entries[at] = l.entries[at].Exchange, sent
		sent.FinalURL, sent.Status, sent.Open = address, 0, true
	} else if isScript || request.IsDataCall() || (request.IsNavigation() && !request.IsRead()) {
		l.keep(sent)
	}
	if l.firstSent == nil && l.action > 0 && !isScript {
		l.firstSent = sent
	}
	if l.pending[request] = sent; request.LoadsPage() {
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

func (l *requestLog) update(request *backend.Request, change func(*loggedRequest)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if sent := l.pending[request]; sent != nil {
		change(sent)
	}
}

func (l *requestLog) answer(response *backend.Response) {
	l.update(response.Request, func(sent *loggedRequest) { sent.response, sent.Status = response, response.Status })
}

func (l *requestLog) end(request *backend.Request, reason string) {
	// The page itself aborts requests, and we block those that come during a script's second run.
	if reason == backend.Aborted || (reason == backend.BlockedByClient && !l.isRepeat.Load()) {
		reason = ""
	}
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
	l.entries, l.firstSent = nil, nil
}

// markArrival is called once the steps have reached the page that has the data.
func (l *requestLog) markArrival() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, sent := range l.entries {
		sent.Elsewhere = sent.Elsewhere || sent.began.Before(l.lastPage)
	}
}

// hasLeftPage reports whether another page was asked for since the last action.
func (l *requestLog) hasLeftPage() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.lastPage.After(l.lastAction)
}

// writing reports whether a write that began after the given time is unanswered.
func (l *requestLog) writing(since time.Time) bool {
	return l.has(func(sent *loggedRequest) bool {
		return !sent.request.IsRead() && !sent.request.IsPing() && !sent.AtLoad && sent.began.After(since)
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
		isUnseen := sent.IsScript || sent.request.IsNavigation() || !sent.request.IsRead()
		return isUnseen && !sent.request.IsPing() && (sent.began.After(lastAction) || time.Since(sent.began) < staleAfter)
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
