package engine

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"apimemcp/runtime/auto"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/job"
	"apimemcp/runtime/template"
)

// After this many fruitless static tries in a row, only every probeEvery-th run makes one,
// so that a site whose pages never fit is not asked for each of them twice.
const (
	patientMisses = 5
	probeEvery    = 20
)

// counters are one auto template's, in this process.
type counters struct {
	misses, staticAnswers atomic.Int64
}

func (e *Engine) countersOf(compiled *template.Template) *counters {
	version := [2]string{compiled.ID, compiled.Script.Code}
	count, known := e.counters.Get(version)
	if !known {
		count = &counters{}
		e.counters.Add(version, count)
	}
	return count
}

// underGuards answers without a browser if the page fits the profile, and else in Chromium.
func (e *Engine) underGuards(ctx context.Context, work job.Job) attempt {
	lessons, count := e.options.Memory.Recall(work.Template), e.countersOf(work.Template)
	if reason := reasonNotToTry(work, lessons, count); reason != "" {
		return e.inBrowser(ctx, work).because(reason)
	}
	quiet := work
	quiet.Capture = false
	// Some sites stall a client that is no browser, so half of the time is kept for Chromium.
	deadline, _ := ctx.Deadline()
	hurried, cancel := withTimeout(ctx, work.Template.Paginate, time.Until(deadline)/2)
	defer cancel()
	fast := e.fastWay(hurried, quiet, true)
	code := fault.CodeOf(fast.err)
	if code == fault.Timeout && hurried.Err() != nil {
		e.leaveToChromium(work)
	}
	if ctx.Err() != nil || code == fault.Denied {
		return fast
	}
	if fast.err != nil {
		slow := e.inBrowser(ctx, work)
		if slow.err == nil {
			count.misses.Add(1)
			if slices.Contains([]fault.Code{fault.HTTP, fault.Blocked, fault.LoginRequired, fault.OffDomain}, code) {
				e.leaveToChromium(work)
			}
		}
		return slow.because(fmt.Sprintf("without a browser: %v", fast.err))
	}
	doubt := auto.Doubt(lessons.Profile, fast.guarded)
	if doubt == "" {
		count.misses.Store(0)
		if every := int64(e.options.AuditEvery); every > 0 && count.staticAnswers.Add(1)%every == 0 {
			e.startAudit(quiet, fast)
		}
		return fast.because("the page fits the profile")
	}
	slow := e.inBrowser(ctx, work)
	if slow.err == nil && auto.CanTeach(lessons.Profile, fast.guarded) && e.teach(ctx, quiet, fast, slow) {
		count.misses.Store(0)
	} else {
		count.misses.Add(1)
	}
	return slow.because(doubt)
}

func reasonNotToTry(work job.Job, lessons auto.Lessons, count *counters) string {
	switch obstacle := obstacleTo(work); {
	case obstacle != "":
		return obstacle
	case lessons.Profile.Demoted != nil:
		// The page is not named, since it may be another caller's.
		return "the engines disagreed on an earlier page; check the template to see where, or optimize it to try again"
	case lessons.Refuses(work.URL.Host):
		return "the site lately served Chromium but not our HTTP client"
	}
	if misses := count.misses.Load(); misses >= patientMisses && misses%probeEvery != 0 {
		count.misses.Add(1)
		return "the last pages all needed Chromium"
	}
	return ""
}

const writesOnce = "the template may write, so it runs once, in Chromium"

// Obstacle says what keeps a template off the static engine on every page, or "".
func Obstacle(compiled *template.Template) string {
	if compiled.MayWrite() {
		return writesOnce
	}
	return compiled.Script.NeedsBrowser
}

func (e *Engine) leaveToChromium(work job.Job) {
	e.options.Memory.Learn(work.Template, func(lessons auto.Lessons) auto.Lessons { return lessons.RefusedBy(work.URL.Host) })
}

func (e *Engine) reviseProfile(compiled *template.Template, revise func(*template.Profile) *template.Profile) {
	e.options.Memory.Learn(compiled, func(lessons auto.Lessons) auto.Lessons {
		lessons.Profile = revise(lessons.Profile)
		return lessons
	})
}

// teach learns from both engines' answers, and reports whether this page will now pass the guards.
func (e *Engine) teach(ctx context.Context, work job.Job, fast, slow attempt) (fits bool) {
	if fast.guarded.Empty || (fast.sameData(slow) && slow.dataRequest() != "") {
		return false
	}
	lesson := auto.Agreed
	if !fast.sameData(slow) {
		if e.pageChanged(ctx, work, fast) {
			return false
		}
		lesson = auto.Disagreed
	}
	e.reviseProfile(work.Template, func(profile *template.Profile) *template.Profile {
		profile = lesson(profile, fast.guarded)
		fits = auto.Doubt(profile, fast.guarded) == ""
		return profile
	})
	return fits
}

// audits run in the background until the engine is closed.
type audits struct {
	ctx  context.Context
	stop context.CancelFunc
	// running is held by the one that is under way.
	running sync.Mutex
}

func newAudits() *audits {
	ctx, stop := context.WithCancel(context.Background())
	return &audits{ctx: ctx, stop: stop}
}

// end returns once no audit can store anything.
func (a *audits) end() {
	a.stop()
	a.running.Lock()
	defer a.running.Unlock()
}

// startAudit checks a static answer in Chromium, off the caller's path and one at a time.
func (e *Engine) startAudit(work job.Job, fast attempt) {
	if !e.audits.running.TryLock() {
		return
	}
	go func() {
		defer e.audits.running.Unlock()
		ctx, cancel := context.WithTimeout(e.audits.ctx, work.Template.Timeout())
		defer cancel()
		work.Repeat, work.Settle = true, true
		if compared := e.compare(ctx, work, fast, e.inBrowser(ctx, work)); compared.Verdict == Differs && e.audits.ctx.Err() == nil {
			e.Demote(work.Template, compared)
		}
	}()
}

// Demote takes a template back to Chromium because of a comparison that differed.
func (e *Engine) Demote(compiled *template.Template, compared Comparison) {
	if e.options.PrivatePages {
		compared.URL = ""
	}
	e.reviseProfile(compiled, func(*template.Profile) *template.Profile { return compared.Demotion() })
	if e.options.OnDemotion != nil {
		e.options.OnDemotion(compiled.ID, compared.Demotion().Demoted)
	}
}
