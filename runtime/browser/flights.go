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

// flight is a request that a page's data or an action may depend on.
type flight struct {
	judge.Exchange
	request playwright.Request
	// response is nil until one has come.
	response playwright.Response
	began    time.Time
}

// flights are the requests of all of a run's pages and frames.
type flights struct {
	mu      sync.Mutex
	pending map[playwright.Request]*flight
	// log has those that the judge hears of, in the order they were sent.
	log []*flight
	// action is the number of the last one.
	action                           int
	lastAction, lastPage, lastScript time.Time
}

func (v *visit) trackRequests() *flights {
	f := &flights{pending: map[playwright.Request]*flight{}}
	v.context.OnRequest(f.begin)
	v.context.OnResponse(func(response playwright.Response) {
		f.update(response.Request(), func(sent *flight) { sent.response, sent.Status = response, response.Status() })
	})
	v.context.OnRequestFinished(func(request playwright.Request) { f.end(request, "") })
	v.context.OnRequestFailed(func(request playwright.Request) {
		// The page itself aborts requests, and we block those that come during a script's second run.
		if reason := pw.FailureOf(request); reason != pw.Aborted && (reason != pw.BlockedByClient || v.job.Repeat) {
			f.end(request, reason)
		} else {
			f.end(request, "")
		}
	})
	return f
}

func (f *flights) begin(request playwright.Request) {
	isScript := request.ResourceType() == "script"
	if !isScript && !pw.IsDataCall(request) && !request.IsNavigationRequest() && pw.IsRead(request) {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	frame := request.Frame()
	address, _, _ := strings.Cut(request.URL(), "#")
	body, _ := request.PostData()
	sent := &flight{request: request, began: time.Now(), Exchange: judge.Exchange{
		Method: request.Method(), URL: address, Body: body[:min(len(body), maxBodyChars)], Open: true, IsScript: isScript,
		Action: f.action, AtLoad: f.action == 0 || f.lastPage.After(f.lastAction), Elsewhere: frame == nil || frame.ParentFrame() != nil,
	}}
	if at := slices.IndexFunc(f.log, func(logged *flight) bool { return logged.request == request.RedirectedFrom() }); at >= 0 {
		// The judge hears of a chain of redirects as one request, with the last answer.
		sent.Exchange, f.log[at] = f.log[at].Exchange, sent
		sent.Status, sent.Open = 0, true
	} else if isScript || pw.IsDataCall(request) || (request.IsNavigationRequest() && !pw.IsRead(request)) {
		f.keep(sent)
	}
	if f.pending[request] = sent; pw.LoadsPage(request) {
		f.lastPage = time.Now()
	}
}

// keep makes room by dropping the oldest request that went well.
func (f *flights) keep(sent *flight) {
	if len(f.log) >= maxLogged {
		at := max(0, slices.IndexFunc(f.log, (*flight).wentWell))
		f.log = slices.Delete(f.log, at, at+1)
	}
	f.log = append(f.log, sent)
}

func (sent *flight) wentWell() bool {
	return sent.Status > 0 && sent.Status < 400 && sent.Error == ""
}

func (f *flights) update(request playwright.Request, change func(*flight)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if sent := f.pending[request]; sent != nil {
		change(sent)
	}
}

func (f *flights) end(request playwright.Request, reason string) {
	f.update(request, func(sent *flight) {
		if sent.Open, sent.Error = false, reason; sent.IsScript {
			f.lastScript = time.Now()
		}
		delete(f.pending, request)
	})
}

func (v *visit) isOwnSite(address string) bool {
	target, err := url.Parse(address)
	return err == nil && (target.Host == v.job.URL.Host || template.Covers(v.job.Template.Domain, target.Hostname()))
}

// markAction is called just before something is done to the page.
func (f *flights) markAction(number int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.lastAction, f.action = time.Now(), number
}

// restart forgets an earlier run in the same tab.
func (f *flights) restart() {
	f.markAction(0)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.log = nil
}

// markArrival is called once the steps have reached the page that has the data.
func (f *flights) markArrival() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, sent := range f.log {
		sent.Elsewhere = sent.Elsewhere || sent.began.Before(f.lastPage)
	}
}

// writing reports whether a write that began after the given time is unanswered.
func (f *flights) writing(since time.Time) bool {
	return f.has(func(sent *flight) bool {
		return !pw.IsRead(sent.request) && sent.request.ResourceType() != "ping" && !sent.AtLoad && sent.began.After(since)
	})
}

// loading reports whether a script of the current page is on its way, or has just come.
func (f *flights) loading(counts func(*flight) bool) bool {
	f.mu.Lock()
	starting, lastPage := time.Since(f.lastScript) < scriptStart, f.lastPage
	f.mu.Unlock()
	return starting || f.has(func(sent *flight) bool {
		return sent.IsScript && !sent.Elsewhere && sent.began.After(lastPage) && counts(sent)
	})
}

// busy reports whether the page is waiting for something that its agent does not know of, or for a write, which may outlive its document.
func (f *flights) busy() bool {
	f.mu.Lock()
	starting, lastAction := time.Since(f.lastScript) < scriptStart, f.lastAction
	f.mu.Unlock()
	return starting || f.has(func(sent *flight) bool {
		isUnseen := sent.IsScript || sent.request.IsNavigationRequest() || !pw.IsRead(sent.request)
		return isUnseen && sent.request.ResourceType() != "ping" && (sent.began.After(lastAction) || time.Since(sent.began) < staleAfter)
	})
}

// has looks among the requests that are unanswered, and the scripts that are incomplete.
func (f *flights) has(matches func(*flight) bool) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, sent := range f.pending {
		if (sent.response == nil || sent.IsScript) && matches(sent) {
			return true
		}
	}
	return false
}

// logged returns a copy of the log, without the scripts that arrived.
func (f *flights) logged() (log []flight) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, sent := range f.log {
		if !sent.IsScript || !sent.wentWell() {
			log = append(log, *sent)
		}
	}
	return log
}
